#pragma once

#include <map>

#include "row.hpp"

namespace bench {

/// Work for bench/python/worker.py, which says what each name and input means.
struct PythonWork {
  std::string library;  ///< "torch" or "jax".
  std::string work;
  std::string variant;
  std::function<std::vector<graft::Tensor>()> inputs;
};

/// A Python process for each library, started at its first use. Each times its own work.
class PythonPeers {
 public:
  /// `script` is the path of worker.py.
  PythonPeers(std::filesystem::path python, std::filesystem::path script, std::size_t threads);
  ~PythonPeers();

  Contender contender(std::string name, PythonWork work);

 private:
  class Worker;
  Worker& worker(const std::string& library);

  std::filesystem::path python_, script_;
  std::size_t threads_;
  std::map<std::string, std::unique_ptr<Worker>> workers_;
};

}  // namespace bench
