// What a model may hold.
#pragma once

#include <cstdint>
#include <graft/types/error.hpp>
#include <string>

namespace graft::onnx {

inline constexpr std::int64_t kNewestOpset = 29;

/// Protobuf's own limit. External data does not count.
inline constexpr std::uint64_t kMaxModelBytes = std::uint64_t{2} << 30;
/// Nodes, names, attributes and their numbers, with a function's counted at each call.
inline constexpr std::int64_t kMaxFields = 1'000'000;
/// Of subgraphs and functions.
inline constexpr int kMaxNesting = 32;
/// Nodes applied in one trace, with a Loop's counted at each turn, and one that becomes many
/// operations as several.
inline constexpr std::int64_t kMaxNodes = 100'000;
/// Of any one value, and of one of its axes.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 36;
inline constexpr std::int64_t kMaxExtent = std::int64_t{1} << 32;
/// Of a value that depends on no input, beyond the elements that the model stores.
inline constexpr std::int64_t kMaxConstantElements = std::int64_t{1} << 26;

/// The operators and the attributes that each takes, by family, as Markdown tables.
GRAFT_API std::string operator_tables();

}  // namespace graft::onnx
