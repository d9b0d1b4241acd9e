// The manual's blocks of code, each among the names that its page takes for granted.
#include <cmath>
#include <graft/io.hpp>
#include <graft/nn.hpp>
#include <graft/nn/typed.hpp>
#include <graft/onnx.hpp>
#include <graft/plugin.hpp>
#include <graft/scalar.hpp>
#include <iostream>

// NOLINTBEGIN(misc-use-internal-linkage,misc-unused-parameters): compiled, and never called.
// clang-format off
#include <README_2.inc>

void calling_an_operation() {
#include <README_1.inc>
}

void multiplying() {
#include <tensors_1.inc>
}

void configuring() {
#include <configuration_1.inc>
}

void reading_a_file() {
#include <files_1.inc>
}

void differentiating_scalars() {
#include <scalar_1.inc>
#include <scalar_2.inc>
#include <scalar_3.inc>
}

void compiling() {
#include <arrays_1.inc>
}

void importing(const graft::Runtime& runtime) {
#include <onnx_1.inc>
#include <onnx_2.inc>
}

namespace graft::manual {

void looping(const Array& w, const Array& u, const Array& xs, int batch, int hidden) {
#include <arrays_2.inc>
#include <arrays_3.inc>
}

void typing_vectors() {
#include <arrays_4.inc>
}

void differentiating(const Runtime& runtime) {
#include <derivatives_1.inc>
#include <derivatives_2.inc>
#include <derivatives_3.inc>
}

void training(const Runtime& runtime, const Tensor& images, const Tensor& labels) {
#include <training_1.inc>
}

void saving(nn::Trainer& trainer, const nn::Dataset& data, nn::Network& network) {
#include <checkpoints_1.inc>
#include <checkpoints_2.inc>
}

void assembling(const Runtime& runtime, const Array& images, const Array& prompt, const Array& last) {
#include <layers_1.inc>
#include <layers_3.inc>
}

}  // namespace graft::manual

namespace typed_manual {

namespace nn = graft::nn;  // NOLINT(misc-unused-alias-decls): the blocks use both.
using graft::Array;        // NOLINT(misc-unused-using-decls)

#include <layers_2.inc>
#include <layers_4.inc>
#include <layers_5.inc>

}  // namespace typed_manual
// clang-format on
// NOLINTEND(misc-use-internal-linkage,misc-unused-parameters)
