// The commands that take a model.
#include <graft/io.hpp>

#include "site.hpp"
#include "support/onnx_writer.hpp"

namespace {

using namespace graft::test;
using namespace graft::test::proto;
using graft::Tensor;

/// With the model "m.onnx", the input "x.npy" and the plugin "planted".
struct ModelSite : Site {
  ModelSite() {
    write("m.onnx", perceptron(8));
    write("plugins/graft-planted.so", contents_of(GRAFT_TEST_PLUGIN_DIR "/graft-planted.so"));
    graft::io::write_npy(path() / "x.npy", Tensor::from<float>({3, 8}, spread(24)));
  }

  void plant(const std::string& setting) const {
    write("graft.ini", "backends = planted, native\n[plugin.planted]\n" + setting + "\n");
  }
};

}  // namespace

TEST_CASE_METHOD(ModelSite, "graft run stores every output under its name") {
  write("two.onnx",
        model(graph({port("a=b", {"n"})}, {port("less", {"n"}), port("size/of", {"n"})},
                    {node("Neg", {"a=b"}, {"less"}), node("Abs", {"less"}, {"size/of"})})));
  graft::io::write_npy(path() / "wide.npy", Tensor::from<double>({2}, {1.5, -2}));
  for (const std::string input : {"a=b=wide.npy", "wide.npy"}) {
    CHECK(json("run two.onnx --output y.safetensors --input " + input).at("outputs").size() == 2);
    const auto stored = graft::io::read_safetensors(path() / "y.safetensors").tensors;
    CHECK(stored.at("less").to_vector<float>() == std::vector<float>{-1.5, 2});
    CHECK(stored.at("size/of").to_vector<float>() == std::vector<float>{1.5, 2});
  }
  CHECK(graft("run two.onnx --input wide.npy --output y.npy") == 2);
  CHECK_THAT(err(), ContainsSubstring("has 2 outputs"));
  CHECK_FALSE(exists(path() / "y.npy"));
}

TEST_CASE_METHOD(ModelSite, "graft run writes npy to a file of that name") {
  REQUIRE(graft("run m.onnx --input x.npy --output y.safetensors") == 0);
  const Tensor y = graft::io::read_safetensors(path() / "y.safetensors").tensors.begin()->second;
  for (const std::string file : {"y.npy", "Y.NPY"}) {
    REQUIRE(graft("run m.onnx --input x.npy --output " + file) == 0);
    CHECK(graft::io::read_npy(path() / file).to_vector<float>() == y.to_vector<float>());
  }
}

TEST_CASE_METHOD(ModelSite, "a missing, misnamed or misshapen input says what the model expects") {
  for (const std::string command :
       {"run m.onnx --output y", "run m.onnx --output y --input z=x.npy",
        "bench m.onnx --shape z=1,8", "explain m.onnx --shape x=2,9"}) {
    CHECK(graft(command) == 1);
    CHECK_THAT(err(), ContainsSubstring("m.onnx expects:\n  \"x\" float32 [batch,8]"));
  }
  CHECK_FALSE(exists(path() / "y"));
  write("open.onnx", model(graph({port("x", {"batch", "length"})}, {port("x", {})}, {})));
  CHECK(graft("bench open.onnx") == 1);
  CHECK_THAT(err(),
             ContainsSubstring("[batch,length] has open sizes") && ContainsSubstring("--shape"));
}

TEST_CASE_METHOD(ModelSite, "no command replaces a model's data, or a config's routing unasked") {
  write("weights.bin", "1234");
  write("e.onnx", model(graph({}, {port("w", {"1"})}, {}, {external("w", {1}, "weights.bin")})));
  write("a.ini", "backends = absent?, native\n");
  CHECK(graft("run e.onnx --output weights.bin") == 2);
  CHECK(graft("bench e.onnx --config a.ini --trace a.ini") == 2);
  CHECK(graft("run e.onnx --output a.ini", "GRAFT_CONFIG=a.ini") == 2);
  CHECK(graft("tune m.onnx --output a.ini", "GRAFT_BACKENDS=native") == 2);
  CHECK(contents_of(path() / "weights.bin") == "1234");
  CHECK(contents_of(path() / "a.ini") == "backends = absent?, native\n");
}

TEST_CASE_METHOD(ModelSite, "an input's path may hold an equals sign") {
  write("lr=0.1/x.npy", contents_of(path() / "x.npy"));
  CHECK(graft("run m.onnx --input lr=0.1/x.npy --output y") == 0);
  CHECK(graft("run m.onnx --input x=lr=0.1/x.npy --output y") == 0);
}

TEST_CASE_METHOD(ModelSite, "wrong usage is status 2, and harms no file") {
  for (const std::string command :
       {"run", "run m.onnx --input x=x.npy", "tune m.onnx", "bench m.onnx --shape x=1,eight",
        "run m.onnx --input x=x.npy --output m.onnx", "run m.onnx --input x=x.npy --output x.npy",
        "run m.onnx --input x=x.npy --input x=x.npy --output y", "explain m.onnx --dot --json"}) {
    CAPTURE(command);
    CHECK(graft(command) == 2);
  }
  CHECK(contents_of(path() / "m.onnx") == perceptron(8));
  CHECK(graft("explain absent.onnx") == 1);
  CHECK(graft("tune m.onnx --output x.npy") == 1);
  CHECK(graft::io::read_npy(path() / "x.npy").size() == 24);
}

TEST_CASE_METHOD(ModelSite, "graft explain gives each step's backend, and who declined it") {
  const Json steps = json("explain m.onnx --shape x=5,8 --backends planted,native").at("steps");
  REQUIRE(steps.size() == 3);
  CHECK(steps[0].at("capability") == "gemm");
  CHECK(steps[0].at("backend") == "planted");
  CHECK(steps[0].at("declined").empty());
  CHECK_THAT(steps[0].at("operands"), ContainsSubstring("[5,8]"));
  CHECK(steps[1].at("backend") == "native");
  CHECK(steps[1].at("declined")[0].at("backend") == "planted");
  CHECK_THAT(steps[1].at("declined")[0].at("reason"), ContainsSubstring("does not have it"));
}

TEST_CASE_METHOD(ModelSite, "graft bench times a model and traces its steps") {
  const Json times = json("bench m.onnx --input x=x.npy --runs 7 --trace t.json");
  CHECK(times.at("runs") == 7);
  CHECK(times.at("median_ms") > 0);
  CHECK(times.at("first_ms") > 0);
  CHECK(Json::parse(contents_of(path() / "t.json")).at("traceEvents").size() ==
        json("explain m.onnx --input x=x.npy").at("steps").size());
}

TEST_CASE_METHOD(ModelSite, "graft bench uploads the inputs to a device at each run") {
  write("plugins/graft-async.so", contents_of(GRAFT_TEST_PLUGIN_DIR "/graft-async.so"));
  write("graft.ini", "backends = async\nlog = debug\n");
  write("s.onnx",
        model(graph({port("x", {"5"})}, {port("y", {})}, {node("Sigmoid", {"x"}, {"y"})})));
  const auto uploads_in = [&](const std::string& runs) {
    REQUIRE(graft("bench s.onnx --config graft.ini --runs " + runs) == 0);
    const std::string log = err();
    int count = 0;
    for (std::size_t at = 0; (at = log.find("uploads 20 bytes", at)) != std::string::npos; ++at) {
      ++count;
    }
    return count;
  };
  CHECK(uploads_in("5") - uploads_in("2") == 3);
}

TEST_CASE_METHOD(ModelSite, "graft verify finds the step at which a plugin goes wrong") {
  plant("wrong_width = 0");
  CHECK(json("verify m.onnx --config graft.ini --input x=x.npy").at("ok") == true);

  plant("wrong_width = 4");
  CHECK(graft("verify m.onnx --config graft.ini --input x=x.npy --json") == 1);
  const Json found = Json::parse(out()).at("divergence");
  CHECK(found.at("step") == 2);
  CHECK(found.at("capability") == "gemm");
  CHECK(found.at("backend") == "planted");
  CHECK(found.at("element") == Json{2, 3});
  CHECK(graft("verify m.onnx --config graft.ini --input x=x.npy") == 1);
  CHECK_THAT(out(),
             ContainsSubstring("gemm on planted") && ContainsSubstring(R"(MatMul "second")"));
}

TEST_CASE_METHOD(ModelSite, "graft verify also sees the work on constants") {
  write("folded.onnx", model(graph({port("x", {"4"})}, {port("y", {})},
                                   {node("MatMul", {"w", "w"}, {"p"}),
                                    node("Add", {"x", "p"}, {"s"}), node("Tanh", {"s"}, {"y"})},
                                   {floats("w", {4, 4}, spread(16))})));
  plant("wrong_width = 4");
  CHECK(graft("verify folded.onnx --config graft.ini") == 1);
  CHECK_THAT(out(), ContainsSubstring("gemm on planted") && ContainsSubstring("constants"));
}

TEST_CASE_METHOD(ModelSite,
                 "graft tune routes around a slow plugin, and changes only the routing") {
  const std::string rest = "[plugin.planted]  ; mine\r\npause_ms = 5\r\n";
  write("graft.ini",
        "\xEF\xBB\xBF# Notes\r\nthreads = 1\r\nBackends = planted, absent?, native  # "
        "why\r\n[Route]\r\n"
        "gemm = planted\r\nlrn = planted, native\r\n" +
            rest);
  for (int turn = 0; turn < 2; ++turn) {
    const Json result = json("tune m.onnx --input x=x.npy --output graft.ini");
    const std::string text = contents_of(path() / "graft.ini");
    CHECK(text.starts_with("\xEF\xBB\xBF# Notes\r\nthreads = 1\r\n# why\r\n"));
    CHECK(text.ends_with(rest));
    CHECK(result.at("routes").at("lrn") == Json{"planted", "native"});
    CHECK_THAT(text, ContainsSubstring(" ms  backends = ") && ContainsSubstring("absent?"));
    CHECK(text.find("Measured by") == text.rfind("Measured by"));
    const Json plan = json("explain m.onnx --input x=x.npy --config graft.ini");
    for (const Json& step : plan.at("steps")) {
      CHECK(step.at("backend") == "native");
    }
  }
}

TEST_CASE_METHOD(ModelSite, "graft tune keeps the default unless another is right and faster") {
  write("other.ini", "backends = native, planted\n[plugin.planted]\nwrong_width = 4\n");
  const Json result = json("tune m.onnx --input x=x.npy --config other.ini --output new.ini");
  CHECK(result.at("backends") == Json{"native", "planted"});
  CHECK(result.at("routes").empty());
  CHECK_THAT(contents_of(path() / "new.ini"), ContainsSubstring("its outputs differ"));
  CHECK(json("config --config new.ini").at("plugin_settings").at("planted").at("wrong_width") ==
        "4");
}

TEST_CASE_METHOD(ModelSite, "a model's names stay text in drawings, JSON, traces and configs") {
  const std::string name = "\"]; evil [\\\r\nthreads = 7\n\xFF";
  write("odd.onnx", perceptron(8, name, name));
  CHECK(graft("explain odd.onnx --dot") == 0);
  CHECK_THAT(out(), ContainsSubstring(R"(\"]; evil [\\)") && !ContainsSubstring("\nthreads") &&
                        !ContainsSubstring("\xFF"));
  CHECK_THAT(json("explain odd.onnx").at("steps")[0].at("labels")[0], ContainsSubstring("evil"));
  CHECK(graft("bench odd.onnx --runs 1 --trace t.json") == 0);
  CHECK(Json::parse(contents_of(path() / "t.json")).contains("traceEvents"));
  CHECK(graft("tune odd.onnx --backends native --output odd.ini") == 0);
  CHECK(json("config --config odd.ini").at("origins").at("threads") == "default");
}
