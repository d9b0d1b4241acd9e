#include <algorithm>
#include <cctype>
#include <cstring>
#include <ranges>

#include "module.hpp"

namespace graft::test::ptx {
namespace {

using Kind = Instruction::Kind;
using Scope = Variable::Scope;

bool is_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || std::string_view("_$%.").contains(letter);
}

std::vector<std::string> tokens_of(const std::string& text) {
  std::vector<std::string> tokens;
  for (std::size_t i = 0; i < text.size() && text[i] != 0;) {
    std::size_t end = i + 1;
    if (text.compare(i, 2, "//") == 0) {
      end = text.find('\n', i);
    } else if (std::isspace(text[i]) == 0) {
      while (is_word(text[i]) && is_word(text[end])) {
        ++end;
      }
      tokens.push_back(text.substr(i, end - i));
    }
    i = end;
  }
  return tokens;
}

class Parser {
 public:
  explicit Parser(const std::string& text) : tokens_(tokens_of(text)) {}

  Module module() && {
    while (position_ < tokens_.size()) {
      if (accept(".entry")) {
        function(Scope::module);
      } else if (accept(".func")) {
        function(Scope::thread);
      } else if (accept(".global") || accept(".const")) {
        variable(Scope::module);
      } else {
        ++position_;
      }
    }
    for (Instruction& instruction : module_.code) {
      if (!instruction.label.empty()) instruction.target = labels_.at(instruction.label);
    }
    return std::move(module_);
  }

 private:
  const std::string& peek() const { return tokens_.at(position_); }
  const std::string& next() { return tokens_.at(position_++); }
  bool accept(std::string_view token) { return peek() == token && !next().empty(); }

  void skip_past(std::string_view token) {
    while (next() != token) {
    }
  }

  /// Returns its address.
  std::uint64_t variable(Scope scope) {
    std::size_t element = 1;
    while (peek().starts_with('.')) {
      const Opcode word(next());
      if (word.has("align")) next();
      if (!word.types().empty()) element = size_of(word.types()[0]);
    }
    const std::uint64_t address = symbols_[next()] = module_.variables.size() * kVariableSpan;
    std::size_t count = 1;
    if (accept("[")) {
      count = number();
      skip_past("]");
    }
    std::vector<std::byte>& memory = module_.memory[static_cast<std::size_t>(scope)];
    std::size_t offset = memory.size();
    module_.variables.push_back({scope, offset, count * element});
    // As a float, what was never written is NaN.
    memory.resize(offset + count * element, peek() == "=" ? std::byte{0} : std::byte{0xff});
    for (bool more = accept("=") && accept("{"); more; more = accept(","), offset += element) {
      const std::uint64_t bits = number();
      std::memcpy(&memory.at(offset), &bits, element);
    }
    return address;
  }

  void parameters(Function& owner, Scope scope) {
    if (!accept("(") || accept(")")) return;
    do {
      owner.parameters.push_back(variable(scope));
    } while (next() == ",");
  }

  void function(Scope scope) {
    Function read{{}, module_.code.size()};
    parameters(read, scope);
    read.has_result = !read.parameters.empty();
    name_ = read.name = next();
    parameters(read, scope);
    while (peek() != "{" && peek() != ";") {
      if (next() == ".maxntid") read.most_threads = number();
    }
    if (next() == ";") return;
    labels_[name_] = module_.functions.size();
    module_.functions.push_back(read);
    for (registers_.emplace_back(); !registers_.empty();) {
      if (accept("{")) {
        registers_.emplace_back();
      } else if (accept("}")) {
        registers_.pop_back();
      } else {
        statement();
      }
    }
  }

  void statement() {
    if (peek() == ".shared" || peek() == ".local" || peek() == ".param") {
      variable(peek() == ".shared" ? Scope::block : Scope::thread);
    } else if (tokens_.at(position_ + 1) == ":") {
      labels_[name_ + next()] = module_.code.size();
      next();
      return;
    } else if (accept(".reg")) {
      // In braces, these hide any outer ones of the same names.
      for (next(); peek() != ";" && peek() != "<"; accept(",")) {
        registers_.back()[next()] = module_.register_count++;
      }
    } else if (!peek().starts_with('.')) {
      module_.code.push_back(instruction());
    }
    skip_past(";");
  }

  Instruction instruction() {
    Instruction read;
    if (accept("@")) {
      read.is_guard_negated = accept("!");
      read.guard = value();
    }
    const Opcode opcode(next());
    if (opcode.name() == "bra") {
      read.kind = Kind::branch;
      read.label = name_ + next();
    } else if (opcode.name() == "ret") {
      read.kind = Kind::leave;
    } else if (opcode.name() == "bar" && opcode.has("sync")) {
      read.kind = Kind::barrier;
    } else if (opcode.name() == "call") {
      call(read);
    } else {
      operands(read, opcode);
    }
    return read;
  }

  void call(Instruction& read) {
    read.kind = Kind::call;
    if (peek() == "(") {
      read.elements = values();
      next();
    }
    read.label = next();
    if (accept(",")) std::ranges::copy(values(), std::back_inserter(read.elements));
  }

  void operands(Instruction& read, const Opcode& opcode) {
    std::vector<std::vector<Value>> all;
    do {
      all.push_back(values());
    } while (accept(","));
    if (opcode.name() == "st") std::swap(all.at(0), all.at(1));
    read.type = opcode.types().at(0);
    read.elements = all[0];
    for (std::size_t i = 1; i < all.size(); ++i) {
      std::ranges::copy(all[i], &read.sources.at(i - 1));
    }
    if (opcode.name() == "ld" || opcode.name() == "st") {
      read.kind = opcode.name() == "ld" ? Kind::load : Kind::store;
    } else if (all[0].size() > 1) {
      read.kind = Kind::unpack;
    } else if (all.at(1).size() > 1) {
      read.kind = Kind::pack;
      read.target = all[1].size();
    } else {
      read.arithmetic = arithmetic_of(opcode);
    }
  }

  /// One, or a list in any brackets.
  std::vector<Value> values() {
    if (!accept("{") && !accept("(") && !accept("[")) return {value()};
    std::vector<Value> list;
    do {
      list.push_back(value());
    } while (next() == ",");
    return list;
  }

  Value value() {
    if (peek() == "-" || std::isdigit(peek()[0]) != 0) return {zero, number()};
    const std::string& name = next();
    Value read{};
    if (symbols_.contains(name)) {
      read.addend = symbols_[name];
    } else {
      read.slot = register_of(name);
    }
    if (accept("+")) read.addend += number();
    return read;
  }

  std::uint32_t register_of(const std::string& name) {
    if (name == "%tid.x") return thread_number;
    if (name == "%ctaid.x") return block_number;
    if (name == "%ntid.x") return block_size;
    if (name.contains('.')) throw Error("the interpreter lacks " + name);
    for (const auto& scope : std::views::reverse(registers_)) {
      if (scope.contains(name)) return scope.at(name);
    }
    // One of a numbered range.
    return registers_.front()[name] = module_.register_count++;
  }

  /// Floats are written as their bits, after 0f or 0d.
  std::uint64_t number() {
    if (accept("-")) return 0 - number();
    const std::string& word = next();
    const bool is_bits = word.size() > 2 && std::string_view("fFdD").contains(word[1]);
    return is_bits ? std::stoull(word.substr(2), nullptr, 16) : std::stoull(word, nullptr, 0);
  }

  std::vector<std::string> tokens_;
  std::size_t position_ = 0;
  Module module_;
  std::string name_;  ///< Of the function being read.
  std::map<std::string, std::uint64_t> symbols_;
  std::vector<std::map<std::string, std::uint32_t>> registers_;  ///< By the depth of braces.
  std::map<std::string, std::size_t> labels_;
};

}  // namespace

Opcode::Opcode(std::string text) : text_(std::move(text)) {
  using enum DType;
  static const std::map<std::string, DType> types{
      {"pred", boolean}, {"s8", i8},   {"s16", i16}, {"s32", i32}, {"s64", i64}, {"u8", u8},
      {"u16", u16},      {"u32", u32}, {"u64", u64}, {"b8", u8},   {"b16", u16}, {"b32", u32},
      {"b64", u64},      {"f16", f16}, {"f32", f32}, {"f64", f64}};
  for (std::size_t start = 0; start <= text_.size(); start += parts_.back().size() + 1) {
    parts_.push_back(text_.substr(start, text_.find('.', start) - start));
    if (types.contains(parts_.back())) types_.push_back(types.at(parts_.back()));
  }
}

bool Opcode::has(std::string_view modifier) const {
  return std::ranges::contains(parts_, modifier);
}

Module parse(const std::string& text) { return Parser(text).module(); }

}  // namespace graft::test::ptx
