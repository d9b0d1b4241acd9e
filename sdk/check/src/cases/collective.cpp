// The suite is one process, and in a group of one each collective is a copy.
#include <graft/capabilities/collective.hpp>

#include "generators.hpp"

namespace graft::check {

void add_collective_trials(Trials& trials) {
  for (const DType dtype : kComputed) {
    for (const Shape& shape : {Shape{}, Shape{3, 67}}) {
      const Data data{dtype, shape, Values::wide()};
      const Trial trial{label_of(dtype, label_of(shape)), {data, data}};
      trials.add<Broadcast>({}, trial, identity_program);
      if (dtype != DType::boolean) trials.add<AllReduce>({}, trial, identity_program);
    }
  }
}

}  // namespace graft::check
