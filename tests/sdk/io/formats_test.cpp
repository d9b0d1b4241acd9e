// npy and safetensors, beside the files that make_fixtures.py had their own libraries write.
#include <graft/io.hpp>
#include <numeric>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace {

constexpr const char* kLfsPointer = "version https://git-lfs.github.com/spec/v1\n";

using namespace graft;
using namespace std::string_literals;
using test::contents_of;
using test::ScratchFolder;

std::filesystem::path fixture(const std::string& name) { return GRAFT_FIXTURES "/" + name; }

/// 0 to 23, or for bools their parity.
Tensor counting(DType dtype) {
  std::vector<std::int32_t> values(24);
  std::ranges::iota(values, 0);
  for (std::int32_t& value : values) {
    if (dtype == DType::boolean) value %= 2;
  }
  return io::convert(Tensor::from<std::int32_t>({2, 3, 4}, values), dtype);
}

io::TensorFile all_tensors() {
  io::TensorFile file{.metadata = {{"note", "a \"naïve\"\nline"}}};
  for (const auto& facts : detail::kDTypeFacts) {
    file.tensors.emplace(facts.name, counting(facts.dtype));
  }
  file.tensors.emplace("scalar", Tensor::from<float>({}, {7}));
  file.tensors.emplace("empty", Tensor::zeros(DType::f32, {0}));
  return file;
}

bool same(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         std::ranges::equal(a.read_bytes(), b.read_bytes());
}

std::string npy(const std::string& header, const std::string& data = "") {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string npy_of(const std::string& descr, const std::string& shape, const std::string& data) {
  return npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}", data);
}

std::string safetensors(const std::string& json, const std::string& data = "") {
  const std::uint64_t length = json.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + json + data;
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets,
                  const std::string& dtype = "U8") {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

}  // namespace

TEST_CASE("npy files are read as NumPy writes them, and written to the same bytes") {
  const ScratchFolder folder;
  for (const auto& [name, tensor] : all_tensors().tensors) {
    CAPTURE(name);
    const auto theirs = fixture((name == "bfloat16" ? "float32" : name) + ".npy");
    if (name != "bfloat16") CHECK(same(io::read_npy(theirs), tensor));
    io::write_npy(folder.path() / "ours.npy", tensor);
    CHECK(contents_of(folder.path() / "ours.npy") == contents_of(theirs));
  }
}

TEST_CASE("however NumPy saved an array, it becomes the same float32 tensor") {
  const std::string name = GENERATE("fortran", "big_endian", "version_2", "version_3", "float64");
  const Tensor tensor = io::convert(io::read_npy(fixture(name + ".npy")), DType::f32);
  CHECK(same(tensor, counting(DType::f32)));
}

TEST_CASE("an npy header may be spelt in any way that Python reads") {
  const ScratchFolder folder;
  const std::string bytes =
      npy(R"({ "shape":(2L,),"fortran_order" : True, "descr":"b1"})", "\0\7"s);
  const Tensor tensor = io::read_npy(folder.write("a.npy", bytes));
  CHECK(same(tensor, Tensor::from<bool>({2}, {false, true})));
}

TEST_CASE("an npy file that is wrong is refused with the cause") {
  const auto [bytes, cause] = GENERATE(table<std::string, std::string>({
      {"PK\3\4 and so on", "such as an npz"},
      {kLfsPointer, "git lfs pull"},
      {npy_of("'<f4'", "(4000000000,)", "1234"), "but only 4 follow"},
      {"\x93NUMPY\x04\x00"s, "version 4"},
      {"\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF"s, "4294967295 bytes, over the limit"},
      {npy_of("[('a', '<f4')]", "(1,)", "1234"), "a structured dtype"},
      {npy_of("'|O'", "(1,)", "1234"), "Python objects"},
      {npy_of("'<c8'", "(1,)", "12345678"), "the dtype \"c8\""},
      {npy_of("'<f4'", "(-1,)", ""), "not a size"},
      {npy_of("'<f4'", "(99999999999999999999,)", ""), "not a size"},
      {npy_of("'<f4'", "(4294967296, 4294967296)", ""), "over the limit"},
      {npy_of("'<f4'", "(1,1,1,1,1,1,1,1,1)", "1234"), "more than the 8 axes"},
      {npy_of("'<f4'", "(2,)", "1234"), "truncated: the header gives float32 [2]"},
      {npy_of("'<f4'", "()", "12345"), "but more follow"},
      {npy("{'descr': '<f4', 'shape': ()}"), "has no 'fortran_order'"},
      {npy("{'shape': (), 'shape': ()}"), "repeated key"},
      {npy("{'descr"), "is damaged"},
  }));
  const ScratchFolder folder;
  CHECK_THROWS_WITH(io::read_npy(folder.write("a.npy", bytes)),
                    ContainsSubstring("a.npy: ") && ContainsSubstring(cause));
}

TEST_CASE("safetensors files are read as the package writes them, and written to the same bytes") {
  const io::TensorFile expected = all_tensors();
  const io::TensorFile read = io::read_safetensors(fixture("all.safetensors"));
  CHECK(read.metadata == expected.metadata);
  CHECK(read.tensors.size() == expected.tensors.size());
  for (const auto& [name, tensor] : expected.tensors) {
    CHECK(same(read.tensors.at(name), tensor));
  }
  const ScratchFolder folder;
  io::write_safetensors(folder.path() / "ours", expected);
  CHECK(contents_of(folder.path() / "ours") == contents_of(fixture("all.safetensors")));
}

TEST_CASE("a view is written in row-major order, under any name") {
  const ScratchFolder folder;
  const Tensor view = Tensor::from<float>({2, 2}, {1, 2, 3, 4}).transpose({1, 0});
  const std::string name = "a\":{},\"b\\\n";
  io::write_safetensors(folder.path() / "a", {{{name, view}}});
  io::write_npy(folder.path() / "b", view);
  const Tensor expected = Tensor::from<float>({2, 2}, {1, 3, 2, 4});
  CHECK(same(io::read_safetensors(folder.path() / "a").tensors.at(name), expected));
  CHECK(same(io::read_npy(folder.path() / "b"), expected));

  CHECK_THROWS_WITH(io::write_safetensors(folder.path() / "a", {{{"\xFF", view}}}),
                    ContainsSubstring("not UTF-8"));
  CHECK_THROWS_WITH(io::write_safetensors(folder.path() / "a", {{{"__metadata__", view}}}),
                    ContainsSubstring("keeps the name"));
}

TEST_CASE("safetensors data may be unaligned and in any order") {
  const ScratchFolder folder;
  const std::string json = "{" + entry("a", "1", "1,3", "I16") + "," + entry("b", "", "0,1") +
                           R"(,"__metadata__":null})";
  const auto read = io::read_safetensors(folder.write("a", safetensors(json, "\7\2\1")));
  CHECK(same(read.tensors.at("a"), Tensor::from<std::int16_t>({1}, {258})));
  CHECK(same(read.tensors.at("b"), Tensor::from<std::uint8_t>({}, {7})));
}

TEST_CASE("a safetensors file that is wrong is refused with the cause") {
  const auto of = [](const std::string& entries, const std::string& data = "") {
    return safetensors("{" + entries + "}", data);
  };
  const std::string a = entry("a", "2", "0,2");
  const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
      {"PK\3\4 and so on", "torch.save"},
      {kLfsPointer, "git lfs pull"},
      {of(entry("a", "4000000000", "0,4000000000"), "1"), "but 1 follow"},
      {"\xFF\xFF\xFF\xFF\0\0\0\0{"s, "over the limit"},
      {of(a, "1"), "truncated: the header gives 2 bytes of data, but 1 follow"},
      {of(a, "123"), "but 3 follow"},
      {of(a + "," + a, "12"), "\"a\" appears twice"},
      {of(a + "," + entry("b", "2", "1,3"), "123"), "\"b\" overlaps"},
      {of(a + "," + entry("b", "2", "3,5"), "12345"), "\"b\" leaves a gap"},
      {of(entry("a", "3", "0,2"), "12"), "uint8 [3], which is 3 bytes, but its data_offsets"},
      {of(entry("a", "4294967296,4294967296", "0,0")), "but its data_offsets"},
      {of(entry("a", "0,4294967296,4294967296", "0,0")), "too many elements"},
      {of(entry("a", "-1", "0,0")), "sizes for its shape"},
      {of(entry("a", "1", "0")), "two data_offsets"},
      {of(entry("a", "1", "0,1", "F8_E4M3"), "1"), "the dtype \"F8_E4M3\""},
      {of(R"("a":{"dtype":"U8","shape":[]})"), "has no data_offsets"},
      {of(R"("a":)" + std::string(1 << 20, '[')), "must have a dtype"},
      {of(R"("__metadata__":{"step":1})"), "must map names to strings"},
      {of("\"\xFF\":{}"), "not valid JSON"},
  }));
  const ScratchFolder folder;
  CHECK_THROWS_WITH(io::read_safetensors(folder.write("weights", bytes)),
                    ContainsSubstring("weights: ") && ContainsSubstring(cause));
}

TEST_CASE("a safetensors header may not have endless entries") {
  std::string entries = R"({"__metadata__":{"":"")";
  for (int i = 0; i <= 200'000; ++i) {
    entries.append(",\"").append(std::to_string(i)).append(R"(":"")");
  }
  const ScratchFolder folder;
  CHECK_THROWS_WITH(io::read_safetensors(folder.write("a", safetensors(entries + "}}", ""))),
                    ContainsSubstring("over the limit of 200000 entries"));
}

TEST_CASE("a file that is cut anywhere is refused") {
  const ScratchFolder folder;
  const std::string array = contents_of(fixture("int16.npy"));
  for (std::size_t size = 0; size < array.size(); ++size) {
    CHECK_THROWS_AS(io::read_npy(folder.write("a", array.substr(0, size))), io::FileError);
  }
  const std::string tensors = contents_of(fixture("all.safetensors"));
  for (std::size_t size = 0; size < tensors.size(); size += 7) {
    CHECK_THROWS_AS(io::read_safetensors(folder.write("a", tensors.substr(0, size))),
                    io::FileError);
  }
}
