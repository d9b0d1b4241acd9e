// Compiles as it is. With MISFITS defined, each network must give the error that misfits.sh
// expects.
#include <graft/nn/typed.hpp>

namespace graft::nn::typed {
namespace {

using Small = Network<Input<float, 3>, Dense<2>>;
static_assert(std::same_as<Small::Output, Shape<2>>);

#ifdef MISFITS
Network<Input<float, 1, 8, 8>, Conv<4, 5>, MaxPool<2>, Conv<16, 3>, Flatten, Dense<2>> window;
Network<Input<float, 784>, Conv<4, 5>> rank;
Network<Input<float, 6>, Dense<10>, Reshape<3, 3>> count;
Network<Input<float, 5>, Residual<Dense<7>>> branches;
Network<Input<float, 2, 6>, Concatenate<Dense<1>, Relu>> joined;
Network<Input<float, 4, 6>, Residual<Attention<4>>> heads;
Network<Input<float, 4>, Small> nested;
#endif

}  // namespace
}  // namespace graft::nn::typed
