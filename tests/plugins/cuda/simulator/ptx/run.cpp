#include <algorithm>
#include <cstring>
#include <utility>

#include "module.hpp"

namespace graft::test::ptx {
namespace {

using Kind = Instruction::Kind;

struct Thread {
  std::vector<std::uint64_t> registers;
  std::vector<std::byte> memory;
  std::vector<std::size_t> calls{};  ///< The places of those that it is inside.
  std::size_t place = 0;
  bool carry = false;

  std::uint64_t operator[](const Value& value) const {
    return registers[value.slot] + value.addend;
  }
};

class Block {
 public:
  Block(const Module& module, const Launch& launch, GlobalMemory global)
      : module_(module), launch_(launch), global_(global), constants_(module.memory[2]) {
    for (std::size_t i = 0; i < launch.parameters.size(); ++i) {
      const Variable& parameter = module.variable_at(launch.entry->parameters[i]);
      std::ranges::copy(launch.parameters[i], &constants_[parameter.offset]);
    }
  }

  void run(unsigned number) {
    shared_ = module_.memory[1];
    std::size_t waiting = 0;
    for (unsigned i = 0; i < launch_.threads; ++i) {
      // Every other block goes backwards, so that no kernel can lean on one order.
      if (advance(start(waiting, number, number % 2 == 0 ? i : launch_.threads - 1 - i))) ++waiting;
    }
    while (waiting > 0) {
      const std::span all = std::span(threads_).first(waiting);
      const auto is_apart = [&](const Thread& thread) { return thread.place != all[0].place; };
      if (all.size() != launch_.threads || std::ranges::any_of(all, is_apart)) {
        throw Error("the threads of a block do not all reach one barrier");
      }
      waiting = std::ranges::count_if(all, [&](Thread& thread) { return advance(thread); });
    }
  }

 private:
  /// A thread that finishes leaves its registers to the next.
  Thread& start(std::size_t index, unsigned block, unsigned number) {
    if (index == threads_.size()) {
      threads_.push_back({std::vector<std::uint64_t>(module_.register_count), module_.memory[0]});
    }
    Thread& thread = threads_[index];
    thread.place = launch_.entry->start;
    thread.registers[thread_number] = number;
    thread.registers[block_number] = block;
    thread.registers[block_size] = launch_.threads;
    return thread;
  }

  /// True at a barrier, and false at the end.
  bool advance(Thread& thread) {
    while (true) {
      const Instruction& now = module_.code[thread.place++];
      if (((thread[now.guard] & 1) != 0) == now.is_guard_negated) continue;
      const auto& [a, b, c, d] = now.sources;
      switch (now.kind) {
        case Kind::compute:
          thread.registers[now.elements[0].slot] =
              now.arithmetic({thread[a], thread[b], thread[c], thread[d], thread.carry});
          break;
        case Kind::load:
        case Kind::store:
          access(thread, now);
          break;
        case Kind::pack:
        case Kind::unpack:
          regroup(thread, now);
          break;
        case Kind::branch:
          thread.place = now.target;
          break;
        case Kind::call:
          enter(thread, now);
          break;
        case Kind::leave:
          if (thread.calls.empty()) return false;
          leave(thread);
          break;
        case Kind::barrier:
          return true;
      }
    }
  }

  std::byte* locate(Thread& thread, std::uint64_t address, std::size_t bytes) {
    if (address / kVariableSpan >= module_.variables.size()) return global_(address, bytes);
    const Variable& variable = module_.variable_at(address);
    if (address % kVariableSpan + bytes > variable.bytes) {
      throw Error("an access lies outside a kernel's array");
    }
    std::byte* const scopes[] = {thread.memory.data(), shared_.data(), constants_.data()};
    return scopes[static_cast<std::size_t>(variable.scope)] + variable.offset +
           address % kVariableSpan;
  }

  void access(Thread& thread, const Instruction& now) {
    visit_dtype(now.type, [&]<class T>(std::type_identity<T>) {
      const std::size_t bytes = sizeof(T) * now.elements.size();
      const std::uint64_t address = thread[now.sources[0]];
      if ((address & (bytes - 1)) != 0) throw Error("an access is misaligned");
      std::byte* place = locate(thread, address, bytes);
      for (const Value& element : now.elements) {
        std::uint64_t bits = now.kind == Kind::store ? thread[element] : 0;
        if (now.kind == Kind::store) {
          std::memcpy(place, &bits, sizeof(T));
        } else {
          std::memcpy(&bits, place, sizeof(T));
          if constexpr (std::is_integral_v<T>) bits = +static_cast<T>(bits);
          thread.registers[element.slot] = bits;
        }
        place += sizeof(T);
      }
    });
  }

  /// Joins registers into a wider one, or splits one.
  static void regroup(Thread& thread, const Instruction& now) {
    const std::size_t count = now.kind == Kind::pack ? now.target : now.elements.size();
    const std::size_t width = 8 * size_of(now.type) / count;
    const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
    std::uint64_t whole = now.kind == Kind::pack ? 0 : thread[now.sources[0]];
    for (std::size_t i = 0; i < count; ++i) {
      if (now.kind == Kind::pack) {
        whole |= (thread[now.sources[i]] & mask) << i * width;
      } else {
        thread.registers[now.elements[i].slot] = whole >> i * width & mask;
      }
    }
    if (now.kind == Kind::pack) thread.registers[now.elements[0].slot] = whole;
  }

  void copy_variable(Thread& thread, std::uint64_t target, std::uint64_t source) {
    const std::size_t bytes = module_.variable_at(source).bytes;
    std::memcpy(locate(thread, target, bytes), locate(thread, source, bytes), bytes);
  }

  void enter(Thread& thread, const Instruction& call) {
    const Function& callee = module_.functions[call.target];
    for (std::size_t i = 0; i < call.elements.size(); ++i) {
      copy_variable(thread, callee.parameters.at(i), call.elements[i].addend);
    }
    thread.calls.push_back(std::exchange(thread.place, callee.start));
  }

  void leave(Thread& thread) {
    thread.place = thread.calls.back();
    thread.calls.pop_back();
    const Instruction& call = module_.code[thread.place - 1];
    const Function& callee = module_.functions[call.target];
    if (callee.has_result) copy_variable(thread, call.elements[0].addend, callee.parameters[0]);
  }

  const Module& module_;
  const Launch& launch_;
  GlobalMemory global_;
  std::vector<std::byte> constants_, shared_;
  std::vector<Thread> threads_;
};

}  // namespace

void run(const Module& module, const Launch& launch, GlobalMemory global) {
  Block block(module, launch, global);
  for (unsigned number = 0; number < launch.blocks; ++number) {
    block.run(number);
  }
}

}  // namespace graft::test::ptx
