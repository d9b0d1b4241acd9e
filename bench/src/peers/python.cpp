#include "peers/python.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "process.hpp"

namespace bench {

using Json = nlohmann::json;

/// Messages both ways are a 64-bit length and so many bytes, on a socket that is the worker's
/// stdin.
class PythonPeers::Worker {
 public:
  explicit Worker(std::vector<std::string> command) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    socket_ = ends[0];
    process_ = spawn(std::move(command), ends[1], STDERR_FILENO);
    close(ends[1]);
    receive();  // It has imported its library.
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    close(socket_);
    waitpid(process_, nullptr, 0);
  }

  pid_t process() const { return process_; }

  std::string ask(const Json& request, std::span<const graft::Tensor> attached = {}) const {
    const std::string text = request.dump();
    transmit(std::as_bytes(std::span(text)));
    for (const graft::Tensor& tensor : attached) {
      transmit(tensor.clone().read_bytes());
    }
    return receive();
  }

 private:
  static void expect_whole(ssize_t moved, std::size_t wanted) {
    if (moved == static_cast<ssize_t>(wanted)) return;
    throw std::runtime_error("a Python peer has stopped; bench/run installs what it needs");
  }

  void transmit(std::span<const std::byte> bytes) const {
    const std::uint64_t size = bytes.size();
    expect_whole(send(socket_, &size, sizeof(size), MSG_NOSIGNAL), sizeof(size));
    expect_whole(send(socket_, bytes.data(), size, MSG_NOSIGNAL), size);
  }

  std::string receive() const {
    std::uint64_t size = 0;
    expect_whole(recv(socket_, &size, sizeof(size), MSG_WAITALL), sizeof(size));
    std::string bytes(size, '\0');
    if (size > 0) expect_whole(recv(socket_, bytes.data(), size, MSG_WAITALL), size);
    return bytes;
  }

  int socket_ = -1;
  pid_t process_ = 0;
};

PythonPeers::PythonPeers(std::filesystem::path python, std::filesystem::path script,
                         std::size_t threads)
    : python_(std::move(python)), script_(std::move(script)), threads_(threads) {}

PythonPeers::~PythonPeers() = default;

PythonPeers::Worker& PythonPeers::worker(const std::string& library) {
  std::unique_ptr<Worker>& worker = workers_[library];
  if (!worker) {
    worker = std::make_unique<Worker>(
        std::vector<std::string>{python_, script_, library, std::to_string(threads_)});
  }
  return *worker;
}

Contender PythonPeers::contender(std::string name, PythonWork work) {
  const auto process = [this, library = work.library] { return worker(library).process(); };
  const auto set_up = [this, work = std::move(work)] {
    const Worker* peer = &worker(work.library);
    const std::vector<graft::Tensor> inputs = work.inputs();
    Json request{{"do", "set_up"}, {"work", work.work}, {"variant", work.variant}};
    for (const graft::Tensor& input : inputs) {
      request["inputs"].push_back(
          {{"dtype", name_of(input.dtype())},
           {"shape", std::vector(input.shape().begin(), input.shape().end())}});
    }
    const int id = std::stoi(peer->ask(request, inputs));
    const auto time = [=](std::int64_t repeats) {
      return std::stod(peer->ask({{"do", "time"}, {"id", id}, {"repeats", repeats}}));
    };
    const auto output = [=] {
      const std::string bytes = peer->ask({{"do", "output"}, {"id", id}});
      std::vector<float> values(bytes.size() / sizeof(float));
      std::memcpy(values.data(), bytes.data(), bytes.size());
      return values;
    };
    return Runner{time, output};
  };
  return {std::move(name), set_up, process};
}

}  // namespace bench
