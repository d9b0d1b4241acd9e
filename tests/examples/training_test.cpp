// The examples that train, run as a user would, at a small size.
#include <png.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "sdk/nn/fixtures.hpp"
#include "support/scratch.hpp"

using namespace graft;
using namespace graft::test;

namespace {

struct Desk : ScratchFolder {
  /// Runs a shell's command here, with the examples on its path. Returns the exit status.
  int run(const std::string& command) const {
    const std::string line = "cd '" + path().string() + "' && PATH='" GRAFT_PROGRAMS "':$PATH" +
                             " GRAFT_THREADS=1 " + command + " >out 2>err";
    // NOLINTNEXTLINE(bugprone-command-processor,concurrency-mt-unsafe): our own, on one thread.
    return WEXITSTATUS(std::system(line.c_str()));
  }

  std::string text(const std::string& name) const { return contents_of(path() / name); }

  nlohmann::json json(const std::string& command) const {
    const int status = run(command + " --json");
    CAPTURE(command, text("err"));
    REQUIRE(status == 0);
    return nlohmann::json::parse(text("out"));
  }

  Doubles weights_in(const std::string& name) const {
    std::vector<Array> arrays;
    for (const auto& [key, tensor] : io::read_safetensors(path() / name).tensors) {
      arrays.emplace_back(tensor);
    }
    return elements_of(arrays);
  }
};

/// Has IDX files of 201 images, each a bright row whose height is its label.
struct Images : Desk {
  Images() {
    using namespace std::string_literals;
    std::string images = "\0\0\x08\x03\0\0\0\xC9\0\0\0\x1C\0\0\0\x1C"s;
    std::string labels = "\0\0\x08\x01\0\0\0\xC9"s;
    for (int i = 0; i < 201; ++i) {
      labels += static_cast<char>(i % 10);
      for (int pixel = 0; pixel < 28 * 28; ++pixel) {
        images += static_cast<char>(pixel / 56 == 2 + i % 10 ? 250 : (pixel * pixel + i) % 31);
      }
    }
    for (const std::string part : {"train", "t10k"}) {
      write(part + "-images-idx3-ubyte", images);
      write(part + "-labels-idx1-ubyte", labels);
    }
  }

  const std::string mnist = "graft-mnist --data . --batch 25 ";
};

constexpr const char* kMpirun = "timeout 60 mpirun --allow-run-as-root --oversubscribe -n 2 ";

}  // namespace

TEST_CASE_METHOD(Desk, "graft-circles learns its circles, and draws them") {
  CHECK(json("graft-circles --epochs 20")["test_accuracy"] > 0.98);
  CHECK(run("graft-circles --epochs 10") == 0);
  CHECK_THAT(text("out"), ContainsSubstring("541 parameters") && ContainsSubstring("..########"));
}

TEST_CASE_METHOD(Images, "graft-mnist, killed at any moment, resumes to the same bits") {
  const std::string whole = mnist + "--epochs 30 --checkpoint ";
  CHECK(json(whole + "unbroken")["test_accuracy"] > 0.9);
  CHECK(text("err").find_first_of("\r\x1b") == std::string::npos);

  REQUIRE(run(mnist + "--epochs 2 --checkpoint broken") == 0);
  int kills = 0;
  for (int time = 20;
       run("timeout -s KILL " + std::to_string(time) + "e-3 " + whole + "broken") != 0;
       time += time / 4) {
    CAPTURE(text("err"));
    REQUIRE(!text("err").contains("broken:"));
    REQUIRE(++kills < 35);
  }
  CHECK(kills > 0);
  CHECK((text("broken") == text("unbroken")));
  CHECK(json(whole + "broken")["samples_per_second"] == 0);
}

TEST_CASE_METHOD(Images, "graft-mnist leaves alone a file that is not its checkpoint") {
  write("notes", "a year's work");
  CHECK(run(mnist + "--checkpoint notes") == 1);
  CHECK(text("notes") == "a year's work");
}

#ifdef GRAFT_HAS_MPI
TEST_CASE_METHOD(Images, "under mpirun graft-mnist trains as one process does, and one prints") {
  const std::string joined = kMpirun + mnist + "--backends native,mpi ";
  const double loss = json(mnist + "--epochs 2 --checkpoint one")["loss"];
  REQUIRE(run(joined + "--epochs 1 --checkpoint two") == 0);
  CHECK(json(joined + "--epochs 2 --checkpoint two")["loss"] == Approx(loss).epsilon(1e-4));
  CHECK(text("err").find("epoch") == text("err").rfind("epoch"));
  CHECK(distance(weights_in("two"), weights_in("one")) < 1e-4);

  // Only the first process reads the file, so the second would wait for ever.
  write("damaged", "no checkpoint");
  CHECK(run(joined + "--checkpoint damaged") == 1);
  CHECK(run(kMpirun + mnist) == 1);
  CHECK_THAT(text("err"), ContainsSubstring("--backends native,mpi"));
}
#endif

TEST_CASE_METHOD(Desk, "graft-text learns a text, however it was saved") {
  std::string plain;
  std::string windows = "\xEF\xBB\xBF";
  for (int i = 0; i < 100; ++i) {
    plain += "le café est très bon\n";
    windows += "le café est très bon\r\n";
  }
  write("plain", plain);
  write("windows", windows);
  const std::string program = "graft-text --hidden 32 --batch 2 --epochs 12 --sample 100 ";
  const nlohmann::json result = json(program + "plain");
  CHECK(result["held_out_loss"] < 0.1);
  CHECK_THAT(result["sample"].get<std::string>(), ContainsSubstring("\nle café est très bon\n"));
  CHECK(json(program + "windows") == result);

  write("wide", std::string("\xFF\xFEh\0i\0", 6));
  CHECK(run(program + "wide") == 1);
  CHECK_THAT(text("err"), ContainsSubstring("save it as UTF-8"));
  write("monotone", std::string(100, 'a'));
  CHECK(run(program + "monotone") == 1);
  CHECK_THAT(text("err"), ContainsSubstring("two different characters"));
}

TEST_CASE_METHOD(Images, "graft-gan draws pictures as dark as its data") {
  json("graft-gan --data . --steps 60 --output made.png");
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  REQUIRE(png_image_begin_read_from_file(&png, (path() / "made.png").c_str()) != 0);
  REQUIRE(png.format == PNG_FORMAT_GRAY);
  std::vector<std::uint8_t> pixels(PNG_IMAGE_SIZE(png));
  REQUIRE(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) != 0);
  REQUIRE(pixels.size() == 224 * 224);
  // The data's mean is 32, and an untrained generator's about 128.
  CHECK(std::accumulate(pixels.begin(), pixels.end(), 0.0) / (224 * 224) < 64);
}
