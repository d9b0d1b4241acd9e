#include "safetensors_header.hpp"

#include <nlohmann/json.hpp>
#include <set>

namespace graft::io {
namespace {

/// Follows the parser's events. A document tree would hide repeated keys, and take a hundred times
/// the memory of a header that is nothing but brackets.
class HeaderReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit HeaderReader(const InputFile& file) : file_(file) {}

  SafetensorsHeader take() { return std::move(header_); }

  bool start_object(std::size_t /*size*/) override {
    require(depth_ < kInEntry);
    if (++depth_ == kInEntry && !in_metadata()) {
      header_.entries.push_back({{}, name_, {}});
      missing_ = {"dtype", "shape", "data_offsets"};
    }
    return true;
  }

  bool end_object() override {
    if (depth_-- != kInEntry || in_metadata()) return true;
    if (!missing_.empty()) refuse(fmt::format("has no {}", missing_[0]));
    if (entry().offsets.size() != 2) refuse("needs two data_offsets");
    return true;
  }

  bool key(std::string& text) override {
    if (names_.size() + header_.metadata.size() > kMaxHeaderEntries) {
      file_.refuse(fmt::format("its header is over the limit of {} entries", kMaxHeaderEntries));
    }
    if (depth_ < kInEntry) {
      name_ = text;
      if (!names_.insert(name_).second) refuse("appears twice");
      return true;
    }
    field_ = text;
    const bool is_new =
        in_metadata() ? !header_.metadata.contains(field_) : std::erase(missing_, field_) != 0;
    if (!is_new) refuse(fmt::format("has an unknown or repeated key, {:?}", field_.substr(0, 99)));
    return true;
  }

  bool string(std::string& text) override {
    require(depth_ == kInEntry && (in_metadata() || field_ == "dtype"));
    if (in_metadata()) {
      header_.metadata.emplace(field_, std::move(text));
      return true;
    }
    const auto* known =
        std::ranges::find(kSafetensorsDTypes, text, [](auto pair) { return pair.first; });
    if (known == std::end(kSafetensorsDTypes)) {
      refuse(fmt::format("has the dtype {:?}, which a tensor cannot hold", text.substr(0, 16)));
    }
    entry().dtype = known->second;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    return require(depth_++ == kInEntry && !in_metadata() && field_ != "dtype");
  }

  bool end_array() override {
    --depth_;
    return true;
  }

  bool number_unsigned(std::uint64_t number) override {
    require(depth_ > kInEntry && std::in_range<std::int64_t>(number));
    if (field_ == "shape") {
      if (entry().shape.size() == kMaxRank) refuse("has more than the 8 axes that a tensor has");
      entry().shape.push_back(static_cast<std::int64_t>(number));
    } else {
      if (entry().offsets.size() == 2) refuse("needs two data_offsets");
      entry().offsets.push_back(number);
    }
    return true;
  }

  bool null() override { return require(depth_ < kInEntry && in_metadata()); }
  bool boolean(bool /*value*/) override { return require(false); }
  bool number_integer(std::int64_t /*negative*/) override { return require(false); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return require(false);
  }
  bool binary(binary_t& /*bytes*/) override { return require(false); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    file_.refuse(fmt::format("its header is not valid JSON in UTF-8, at byte {}", position));
  }

 private:
  static constexpr int kInEntry = 2;

  bool in_metadata() const { return name_ == kMetadataKey; }
  SafetensorsHeader::Entry& entry() { return header_.entries.back(); }

  [[noreturn]] void refuse(std::string_view cause) const {
    file_.refuse(fmt::format("in its header, {:?} {}", name_.substr(0, 200), cause));
  }

  bool require(bool fits) const {
    if (fits) return true;
    refuse(in_metadata() ? "must map names to strings"
                         : "must have a dtype, and sizes for its shape and data_offsets");
  }

  const InputFile& file_;
  SafetensorsHeader header_;
  std::set<std::string> names_;
  std::vector<std::string_view> missing_;
  std::string name_;
  std::string field_;
  int depth_ = 0;
};

}  // namespace

SafetensorsHeader parse_safetensors_header(const InputFile& file, std::string_view json) {
  HeaderReader reader(file);
  nlohmann::json::sax_parse(json, &reader);
  return reader.take();
}

}  // namespace graft::io
