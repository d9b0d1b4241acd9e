// Map programs as source text, for Map itself, for prologues and for epilogues.
#pragma once

#include <functional>
#include <graft/capabilities/map_builder.hpp>
#include <graft/plugin/as_map.hpp>

#include "language/writer.hpp"

namespace graft::kernel_source {

/// A program with its inputs.
struct Expression {
  MapProgram program;
  std::vector<View> inputs;

  /// The streams that the program reads over this shape: the offset of each input, and the number
  /// that each index or coordinate instruction gives.
  Streams streams(const Shape& shape) const;
};

/// The name of an input's buffer and stream.
std::string input_name(std::size_t input);
bool is_input(const std::string& stream);

/// Gives the text of a stream's value: an input's element, or else the stream's own number.
using StreamReader = std::function<std::string(const std::string& stream)>;

/// The plain way to read a stream that stands at this offset.
std::string element_text(const std::string& stream, const std::string& offset);

/// Statements that compute the program.
std::string program_text(KernelWriter& writer, const MapProgram& program, const StreamReader& read);

/// What holds an instruction's value after those statements, and what holds an output.
std::string value_name(std::size_t value);
std::string output_text(const MapProgram& program, std::size_t output);

using plugin::widened_input;

}  // namespace graft::kernel_source
