#include <fmt/format.h>

#include <boost/program_options.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <graft/command_line.hpp>
#include <iostream>

namespace graft {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpColumns = 100;

/// Leaves a program that has printed its help or its version.
struct Answered : std::exception {};

template <class Number>
std::optional<Number> number_in(const std::string& text) {
  Number number{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc{} || end != last) return std::nullopt;
  return number;
}

/// Boost would take the next option as the value that was forgotten.
void expect_values(const po::parsed_options& parsed) {
  for (const po::option& option : parsed.options) {
    const std::vector<std::string>& words = option.original_tokens;
    if (words.size() == 2 && words[1].starts_with("--")) {
      throw UsageError(fmt::format("the value of '{}' is missing", words[0]));
    }
  }
}

std::string with_default(const std::string& help, const std::string& fallback) {
  return fallback.empty() ? help : fmt::format("{} (default: {})", help, fallback);
}

}  // namespace

struct CommandLine::State {
  struct Argument {
    std::string name;
    std::string help;
    std::string* value;
  };

  Application program;
  std::vector<std::string> words;
  po::options_description options{"Options", kHelpColumns};
  std::vector<Argument> arguments{};
  std::vector<std::shared_ptr<void>> values{};
  ConfigFlags flags{};
  bool json = false;

  template <class T>
  T& keep(T value) {
    return *static_cast<T*>(values.emplace_back(std::make_shared<T>(std::move(value))).get());
  }

  void add(const std::string& name, const char* placeholder, const std::string& help,
           const std::function<void(const std::string&)>& store) {
    options.add_options()(name.c_str(),
                          po::value<std::string>()->value_name(placeholder)->notifier(store),
                          help.c_str());
  }

  void add_common_options() {
    add("config", "FILE", "the config file, in place of GRAFT_CONFIG",
        [this](const std::string& text) { flags.config = text; });
    add("backends", "LIST", "backends in order of preference, such as cuda?,native",
        [this](const std::string& text) { flags.backends = text; });
    add("threads", "N", "threads to compute on (default: every CPU available)",
        [this](const std::string& text) { flags.threads = text; });
    options.add_options()("json", po::bool_switch(&json), "print the result as JSON");
    options.add_options()("help,h", "print this help");
    options.add_options()("version", "print the version");
  }

  void print_help() const {
    std::cout << "Usage: " << program.name;
    for (const Argument& argument : arguments) {
      std::cout << ' ' << argument.name;
    }
    std::cout << " [options]\n\n" << program.summary << "\n\n";
    for (const Argument& argument : arguments) {
      std::cout << "  " << argument.name << "  " << argument.help << "\n\n";
    }
    std::cout << options;
  }

  void store_arguments(const std::vector<std::string>& given) const {
    if (given.size() > arguments.size()) {
      throw UsageError(fmt::format(R"(unexpected argument "{}")", given[arguments.size()]));
    }
    if (given.size() < arguments.size()) {
      const Argument& missing = arguments[given.size()];
      throw UsageError(fmt::format("{} is missing: {}", missing.name, missing.help));
    }
    for (std::size_t i = 0; i < given.size(); ++i) {
      *arguments[i].value = given[i];
    }
  }
};

CommandLine::CommandLine(const Application& program, std::vector<std::string> arguments)
    : state_(new State{program, std::move(arguments)}) {}

CommandLine::~CommandLine() = default;

const std::int64_t& CommandLine::integer(const std::string& name, std::int64_t fallback,
                                         const std::string& help, std::int64_t minimum) {
  std::int64_t& value = state_->keep(fallback);
  const auto store = [&value, name, minimum](const std::string& text) {
    const auto number = number_in<std::int64_t>(text);
    if (!number || *number < minimum) {
      throw UsageError(fmt::format(R"(--{} takes a whole number of at least {}, not "{}")", name,
                                   minimum, text));
    }
    value = *number;
  };
  state_->add(name, "N", with_default(help, std::to_string(fallback)), store);
  return value;
}

const double& CommandLine::number(const std::string& name, double fallback,
                                  const std::string& help) {
  double& value = state_->keep(fallback);
  const auto store = [&value, name](const std::string& text) {
    const auto number = number_in<double>(text);
    if (!number || !std::isfinite(*number) || *number < 0) {
      throw UsageError(fmt::format(R"(--{} takes a number of at least 0, not "{}")", name, text));
    }
    value = *number;
  };
  state_->add(name, "X", with_default(help, fmt::to_string(fallback)), store);
  return value;
}

const std::string& CommandLine::text(const std::string& name, const std::string& fallback,
                                     const std::string& help) {
  std::string& value = state_->keep(fallback);
  state_->add(name, "TEXT", with_default(help, fallback),
              [&value](const std::string& text) { value = text; });
  return value;
}

const std::filesystem::path& CommandLine::path(const std::string& name,
                                               const std::filesystem::path& fallback,
                                               const std::string& help) {
  std::filesystem::path& value = state_->keep(fallback);
  const auto store = [&value, name](const std::string& text) {
    if (text.empty()) throw UsageError(fmt::format("--{} takes a path, and this is empty", name));
    value = text;
  };
  state_->add(name, "PATH", with_default(help, fallback.string()), store);
  return value;
}

const std::vector<std::string>& CommandLine::list(const std::string& name, const char* placeholder,
                                                  const std::string& help) {
  auto& values = state_->keep(std::vector<std::string>());
  state_->options.add_options()(name.c_str(), po::value(&values)->value_name(placeholder),
                                help.c_str());
  return values;
}

const bool& CommandLine::flag(const std::string& name, const std::string& help) {
  bool& value = state_->keep(false);
  state_->options.add_options()(name.c_str(), po::bool_switch(&value), help.c_str());
  return value;
}

const std::string& CommandLine::argument(const std::string& name, const std::string& help) {
  std::string& value = state_->keep(std::string());
  state_->arguments.push_back({name, help, &value});
  return value;
}

void CommandLine::parse() try {
  state_->add_common_options();
  // An abbreviation would stop working when a later version adds an option.
  constexpr int kStyle =
      po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::parsed_options parsed =
      po::command_line_parser(state_->words).options(state_->options).style(kStyle).run();
  expect_values(parsed);
  po::variables_map given;
  po::store(parsed, given);
  if (given.contains("help")) {
    state_->print_help();
    throw Answered();
  }
  if (given.contains("version")) {
    std::cout << "graft " GRAFT_VERSION "\n";
    throw Answered();
  }
  po::notify(given);
  state_->store_arguments(po::collect_unrecognized(parsed.options, po::include_positional));
} catch (const po::error& error) {
  throw UsageError(error.what());
}

Config CommandLine::config() const try {
  return Config::load(state_->flags);
} catch (const ConfigError& error) {
  // The text starts with the setting's origin.
  const std::string_view text = error.what();
  if (text.starts_with("--backends: ") || text.starts_with("--threads: ")) {
    throw UsageError(error.what());
  }
  throw;
}

const ConfigFlags& CommandLine::config_flags() const { return state_->flags; }

bool CommandLine::json() const { return state_->json; }

int run_program(const Application& program, int argc, const char* const* argv) noexcept {
  try {
    CommandLine line(program, {argv + std::min(argc, 1), argv + argc});
    const int status = program.run(line);
    if (!std::cout.flush() || std::fflush(stdout) != 0) throw Error("cannot write to stdout");
    return status;
  } catch (const Answered&) {
    return 0;
  } catch (const UsageError& error) {
    std::cerr << program.name << ": " << error.what() << "\nSee " << program.name << " --help.\n";
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr << program.name << ": out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << program.name << ": " << error.what() << '\n';
  }
  return 1;
}

}  // namespace graft
