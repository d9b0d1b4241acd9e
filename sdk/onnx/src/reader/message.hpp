// The fields of a protobuf message. protozero has no registry of types, so it cannot clash with an
// application's own protobuf or ONNX.
#pragma once

#include <graft/types/error.hpp>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace graft::onnx::detail {

/// What is wrong with a file. Its reader adds the file's name.
class Malformed : public Error {
 public:
  using Error::Error;
};

/// protozero's reader, with each field's wire type checked where it would only be asserted.
class Message {
 public:
  explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

  /// Moves to the next field, past this one if it was not read.
  bool next() {
    if (unread_) reader_.skip();
    unread_ = reader_.next();
    field_ = reader_.tag();
    return unread_;
  }
  std::uint32_t field() const { return field_; }

  std::int64_t integer() { return as(Wire::varint).get_int64(); }
  float real() { return as(Wire::fixed32).get_float(); }
  /// A text or a message.
  std::string_view bytes() {
    const protozero::data_view view = as(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  /// Calls `take` with each number of a repeated field, packed or not.
  template <class T, class Take>
  void each(const Take& take) {
    const bool packed = reader_.wire_type() == Wire::length_delimited;
    const auto take_all = [&](const auto& values) {
      for (const T value : values) {
        take(value);
      }
    };
    if constexpr (std::is_same_v<T, float>) {
      packed ? take_all(as(Wire::length_delimited).get_packed_float()) : take(real());
    } else if constexpr (std::is_same_v<T, double>) {
      packed ? take_all(as(Wire::length_delimited).get_packed_double())
             : take(as(Wire::fixed64).get_double());
    } else {
      packed ? take_all(as(Wire::length_delimited).get_packed_int64()) : take(integer());
    }
  }

 private:
  using Wire = protozero::pbf_wire_type;

  protozero::pbf_reader& as(Wire type) {
    if (reader_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
    unread_ = false;
    return reader_;
  }

  protozero::pbf_reader reader_;
  std::uint32_t field_ = 0;  ///< With assertions on, protozero forgets it once the value is read.
  bool unread_ = false;
};

}  // namespace graft::onnx::detail
