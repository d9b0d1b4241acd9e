// The commands that show and start backends.
#include "site.hpp"

namespace {

using graft::test::contents_of;
using graft::test::Json;
using graft::test::Site;

Json named(const Json& list, const std::string& name) {
  for (const Json& entry : list) {
    if (entry.at("name") == name) return entry;
  }
  return nullptr;
}

}  // namespace

TEST_CASE_METHOD(Site, "graft names its commands and its version") {
  CHECK(graft("--help") == 0);
  CHECK_THAT(out(), ContainsSubstring("new-plugin") && ContainsSubstring("capabilities"));
  CHECK(graft("help") == 0);
  CHECK(graft("help run") == 0);
  CHECK_THAT(out(), ContainsSubstring("Usage: graft run"));
  CHECK(graft("--version") == 0);
  CHECK(out() == "graft " GRAFT_VERSION "\n");
  CHECK(graft("") == 2);
  CHECK(graft("plugin") == 2);
  CHECK_THAT(err(), ContainsSubstring(R"(unknown command "plugin")"));
  CHECK(graft("--json plugins") == 2);
  CHECK_THAT(err(), ContainsSubstring("put the command first"));
}

TEST_CASE_METHOD(Site, "a result that cannot be written is a failure") {
  CHECK(graft("plugins >/dev/full") == 1);
  CHECK(graft("plugins --json >/dev/full") == 1);
}

TEST_CASE_METHOD(Site, "graft plugins shows good and bad files, whatever bytes name them") {
  write("plugins/graft-caf\xE9.so", "text");
  const Json plugins = json("plugins").at("plugins");
  const Json sample = named(plugins, "sample");
  CHECK(sample.at("status") == "loaded");
  CHECK(sample.at("path") == (path() / "plugins/graft-sample.so").string());
  CHECK(sample.at("devices").at(0).at("name") == "Acme One");
  CHECK(sample.at("capabilities") == Json::array({"tanh", "acme.swish|fast"}));
  CHECK(sample.at("tolerances").at("tanh") == 0.25);
  const Json bad = named(plugins, "caf\uFFFD");
  CHECK(bad.at("status") == "rejected");
  CHECK(bad.at("reason") == "it is not a shared library: it has no ELF header");

  CHECK(graft("plugins") == 0);
  CHECK_THAT(out(), ContainsSubstring("sample 2.1: loaded") &&
                        ContainsSubstring("Acme One (accelerator, 8 compute units, 1024 MiB)") &&
                        ContainsSubstring("tanh has a relative error of up to 0.25") &&
                        ContainsSubstring("rejected") && ContainsSubstring("no ELF header"));
}

TEST_CASE_METHOD(Site, "a plugin that crashes as it starts is rejected, and stops no command") {
  write("a.ini", "plugin.sample.device = cursed");
  const Json plugins = json("plugins --config a.ini").at("plugins");
  CHECK(named(plugins, "sample").at("status") == "rejected");
  CHECK(named(plugins, "sample").at("reason") == "while loading, it crashed with SIGABRT");
  CHECK(named(plugins, "mine").at("status") == "loaded");
  CHECK(graft("capabilities --config a.ini") == 0);
}

TEST_CASE_METHOD(Site, "nothing is picked up from the working directory") {
  write("graft.ini", "threads = nonsense");
  write("graft-stray.so", contents_of(path() / "plugins/graft-mine.so"));
  CHECK(graft("plugins", "GRAFT_PLUGIN_PATH=:plugins::") == 0);
  CHECK_THAT(out(), ContainsSubstring("mine") && !ContainsSubstring("stray"));
}

TEST_CASE_METHOD(Site, "graft capabilities shows what each backend accepts") {
  CHECK(graft("capabilities --markdown --backends mine,sample") == 0);
  CHECK_THAT(out(), ContainsSubstring("| Capability | mine | sample |\n| --- | --- | --- |\n") &&
                        ContainsSubstring("| sigmoid | f32 | - |\n") &&
                        ContainsSubstring("| tanh | - | f64 (error 0.25) |\n") &&
                        ContainsSubstring("| acme.swish\\|fast | - | offered (error 0.25) |\n"));

  write("plugins/graft-native.so", contents_of(path() / "plugins/graft-mine.so"));
  const Json table = json("capabilities");
  const Json sigmoid = named(table.at("capabilities"), "sigmoid").at("backends");
  CHECK(table.at("backends").at(0) == "native");
  CHECK(sigmoid.at("mine").at("dtypes") == Json::array({"float32"}));
  CHECK(sigmoid.contains("reference"));
  CHECK(!sigmoid.contains("sample"));
}

TEST_CASE_METHOD(Site, "graft config shows the settings in force and their origins") {
  write("a.ini",
        "backends = absent?, Sample, reference\nthreads = 3\n[route]\nsigmoid = absent, mine\n"
        "[plugin.absent]\nany = 1\n[plugin.sample]\ndevice = 0\n");
  const Json config = json("config --config a.ini");
  CHECK(config.at("backends") == Json::array({"sample", "reference"}));
  CHECK(config.at("threads") == 3);
  CHECK(config.at("routes") == Json::parse(R"({"sigmoid": ["mine"]})"));
  CHECK(config.at("origins").at("plugin.sample.device") == "a.ini:8");
  CHECK_THAT(named(config.at("plugins"), "absent").at("reason").get<std::string>(),
             ContainsSubstring("there is no graft-absent.so"));

  CHECK(graft("config --config a.ini --threads 1") == 0);
  CHECK_THAT(out(), ContainsSubstring("--threads\n") && ContainsSubstring("a.ini:4\n") &&
                        ContainsSubstring("absent: missing") && ContainsSubstring("remedy: "));
  const Json replaced = json("config --config a.ini --backends absent?,mine");
  CHECK(replaced.at("routes").empty());
  CHECK(replaced.at("plugin_settings") == Json::parse(R"({"absent": {"any": "1"}})"));
  CHECK(json("config --config a.ini --backends mine").at("backends") == Json::array({"mine"}));

  write("b.ini", "backends = absent\n[plugin.absent]\nany = 1\n");
  CHECK(graft("config --config b.ini") == 1);
  CHECK(graft("config --config b.ini --backends mine") == 0);
}

TEST_CASE_METHOD(Site, "an unknown name in a config gives its line and the nearest one") {
  const auto [lines, cause] = GENERATE(table<std::string, std::string>({
      {"\nbackends = referense", R"(did you mean "reference"?)"},
      {"\nbackends = referense, mine", "Searched: "},
      {"plugin_path = a.ini\nbackends = absent", R"(a.ini" is not a folder)"},
      {"backends = mine\nlower = softmux", R"(capability "softmux"; did you mean "softmax"?)"},
      {"backends = mine\nroute.gem = mine", R"(capability "gem"; did you mean "gemm"?)"},
      {"backends = mine\nroute.gemm = smaple", R"(did you mean "sample"?)"},
      {"backends = mine\n[plugin.smaple]", R"(did you mean "sample"?)"},
      {"backends = sample\nplugin.sample.devise = 1", R"(did you mean "device"?)"},
  }));
  write("a.ini", lines);
  CHECK(graft("config --config a.ini") == 1);
  CHECK(out().empty());
  CHECK_THAT(err(), ContainsSubstring("a.ini:2: ") && ContainsSubstring(cause));
}

TEST_CASE_METHOD(Site, "a file that is no config is refused with what it holds") {
  const auto [bytes, cause] = GENERATE(table<std::string, std::string>({
      {"version https://git-lfs.github.com/spec/v1\n", "run git lfs pull"},
      {std::string("\x1F\x8B\x08\0", 4), "binary"},
      {"backends = mine\n[plugin.sa", "a section's heading ends"},
  }));
  write("a.ini", bytes);
  CHECK(graft("config --config a.ini") == 1);
  CHECK_THAT(err(), ContainsSubstring("a.ini:") && ContainsSubstring(cause));
}

TEST_CASE_METHOD(Site, "graft new-plugin writes a short project, and never over anything") {
  CHECK(json("new-plugin my-chip2").at("path") == (path() / "my-chip2").string());
  const std::string source = contents_of(path() / "my-chip2/plugin.cpp");
  CHECK_THAT(source, ContainsSubstring(R"(GRAFT_PLUGIN("my-chip2")"));
  CHECK(std::ranges::count(source, '\n') < 50);

  write("my-chip2/plugin.cpp", "my work");
  write("file", "my notes");
  for (const std::string name : {"my-chip2", "file"}) {
    CHECK(graft("new-plugin " + name) == 1);
    CHECK_THAT(err(), ContainsSubstring("exists already"));
  }
  CHECK(contents_of(path() / "my-chip2/plugin.cpp") == "my work");
  CHECK(contents_of(path() / "file") == "my notes");
}

TEST_CASE_METHOD(Site, "graft new-plugin refuses a name that is unsafe in a file, code or config") {
  const std::string name = GENERATE("", "Mine", "2x", "a b", "plugins/x", "a\"b", "a.b", "zoë");
  CHECK(graft("new-plugin '" + name + "'") == 2);
  CHECK_THAT(err(), ContainsSubstring("cannot name a plugin"));
  CHECK((name.empty() || !exists(path() / name)));
}
