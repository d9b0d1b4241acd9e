// What Graft's programs share: the four common flags, help, JSON results and exit statuses.
//
//     int train(graft::CommandLine& line) {
//       const auto& epochs = line.integer("epochs", 5, "passes over the data");
//       line.parse();
//       const graft::Runtime runtime{line.config()};
//       ...
//       if (line.json()) graft::print_json({{"epochs", epochs}, {"accuracy", 0.9}});
//       return 0;
//     }
//
//     int main(int argc, char** argv) {
//       return graft::run_program({"trainer", "Trains a network.", train}, argc, argv);
//     }
#pragma once

#include <cstdint>
#include <graft/core/config.hpp>
#include <memory>
#include <variant>

namespace graft {

/// The program was called wrongly. Its exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

class CommandLine;

struct Application {
  std::string_view name;
  std::string_view summary;
  /// Declares its options, calls `parse`, does its work and returns the exit status.
  int (*run)(CommandLine& line);
};

/// Runs a program on main's arguments. An exception becomes a message on stderr and the status 1,
/// or 2 for a UsageError.
int run_program(const Application& program, int argc, const char* const* argv) noexcept;

/// A program's arguments. Declaring an option returns a reference to its value, which holds the
/// default until `parse` and lives as long as this object: keep it with `const auto&`.
class CommandLine {
 public:
  CommandLine(const Application& program, std::vector<std::string> arguments);
  ~CommandLine();

  /// --NAME N, a whole number of at least `minimum`.
  const std::int64_t& integer(const std::string& name, std::int64_t fallback,
                              const std::string& help, std::int64_t minimum = 1);
  /// --NAME X, a finite number that is not negative.
  const double& number(const std::string& name, double fallback, const std::string& help);
  /// --NAME TEXT.
  const std::string& text(const std::string& name, const std::string& fallback,
                          const std::string& help);
  /// --NAME PATH.
  const std::filesystem::path& path(const std::string& name, const std::filesystem::path& fallback,
                                    const std::string& help);
  /// --NAME VALUE, any number of times. Help shows the value as `placeholder`.
  const std::vector<std::string>& list(const std::string& name, const char* placeholder,
                                       const std::string& help);
  /// --NAME, with no value.
  const bool& flag(const std::string& name, const std::string& help);
  /// The next positional argument, which must be given. Help shows its name, such as "FILE".
  const std::string& argument(const std::string& name, const std::string& help);

  /// Reads the arguments, or throws UsageError. After --help or --version it does not return, and
  /// `run_program` gives 0.
  void parse();

  /// The config that --config, --backends, --threads and the GRAFT_ variables choose.
  Config config() const;
  /// Those three flags as they were typed.
  const ConfigFlags& config_flags() const;
  bool json() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct JsonField {
  std::string name;
  std::variant<bool, std::int64_t, std::uint64_t, double, std::string> value;
};

/// Prints one JSON object, on one line of stdout. A number that is not finite becomes null.
void print_json(const std::vector<JsonField>& fields);

}  // namespace graft
