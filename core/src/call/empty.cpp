#include "call/empty.hpp"

#include "tensor/storage.hpp"

namespace graft::detail {

void run_empty(const AnyProblem& problem, TensorList tensors) {
  const EmptyResult result = problem.capability().empty_result(problem.params().data());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Operand& operand = problem.operands()[i];
    if (!operand.is_written() || operand.size() == 0) continue;
    if (result.scale == 1 && result.fill == 0) continue;  // Integers stay exact.
    const graft_buffer buffer =
        TensorAccess::acquire(*tensors[i], nullptr, operand.access, true).buffer;
    visit_dtype(operand.dtype, [&]<class T>(std::type_identity<T>) {
      using Wide = std::conditional_t<std::is_class_v<T>, float, double>;
      T* first = reinterpret_cast<T*>(static_cast<std::byte*>(buffer.memory) + buffer.offset);
      for_each_offset(operand, [&](std::int64_t offset) {
        const double kept = result.scale == 0 ? 0 : result.scale * static_cast<Wide>(first[offset]);
        first[offset] = static_cast<T>(static_cast<Wide>(result.fill + kept));
      });
    });
    TensorAccess::storage(*tensors[i])->commit(nullptr, nullptr);
  }
}

}  // namespace graft::detail
