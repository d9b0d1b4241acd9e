// What the commands that take a model share: its file, its inputs, and timing it on a runtime.
#pragma once

#include <graft/command_line.hpp>
#include <graft/onnx/session.hpp>

namespace graft::cli {

/// A model, and inputs for it.
struct Workload {
  onnx::Model model;
  onnx::NamedArrays inputs;
  double load_seconds = 0;
};

/// The argument MODEL, and the options --input and --shape.
class ModelOptions {
 public:
  enum class Absent { refused, random };

  /// `absent` says what becomes of an input that has no file.
  ModelOptions(CommandLine& line, Absent absent);

  Workload load() const;
  /// Throws UsageError if writing this file would replace the model, its data, an input or
  /// `config`.
  void protect_from(const std::filesystem::path& output, const onnx::Model& model,
                    const std::filesystem::path& config = {}) const;

  const std::string& file;

 private:
  const std::vector<std::string>& inputs_;
  const std::vector<std::string>& shapes_;
  Absent absent_;
};

/// A workload, compiled and run once. Each run takes its inputs from the host and brings its
/// outputs back, as an application's would.
class Trial {
 public:
  Trial(const Runtime& runtime, const Workload& workload);

  /// Runs it once more, and returns the seconds that took.
  double run();

  const onnx::Session::Call& call() const { return call_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }

 private:
  onnx::Session::Call call_;
  std::vector<Tensor> outputs_;
};

double median(std::vector<double> values);

/// Seconds since some fixed moment.
double now();

}  // namespace graft::cli
