// The one list of commands. Each is defined in the file of its name.
#pragma once

#include <graft/command_line.hpp>

namespace graft::cli {

int plugins(CommandLine& line);
int capabilities(CommandLine& line);
int config(CommandLine& line);
int new_plugin(CommandLine& line);
int check(CommandLine& line);
int run(CommandLine& line);
int explain(CommandLine& line);
int bench(CommandLine& line);
int verify(CommandLine& line);
int tune(CommandLine& line);

inline constexpr Application kCommands[] = {
    {"graft plugins", "List every plugin file found, and whether it loads.", plugins},
    {"graft capabilities", "Show which backend runs which capability, in which dtypes.",
     capabilities},
    {"graft config", "Show the settings in force, and where each came from.", config},
    {"graft new-plugin", "Write the folder NAME, with a working plugin to start from.", new_plugin},
    {"graft check", "Compare a plugin with the reference on seeded cases.", check},
    {"graft run", "Run an ONNX model, and store every output under its name.", run},
    {"graft explain", "Show a model's plan: each step, its backend, and who declined it.", explain},
    {"graft bench", "Time a model, on random inputs unless they are given.", bench},
    {"graft verify",
     "Run each step of a model beside the reference, and name the first that diverges.", verify},
    {"graft tune", "Measure a model's candidate routes, and write the fastest as a config.", tune},
};

}  // namespace graft::cli
