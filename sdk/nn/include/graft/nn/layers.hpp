// Variables have PyTorch's names, layouts and initial ranges.
#pragma once

#include <graft/nn/layers/activations.hpp>
#include <graft/nn/layers/attention.hpp>
#include <graft/nn/layers/combinators.hpp>
#include <graft/nn/layers/image.hpp>
#include <graft/nn/layers/linear.hpp>
#include <graft/nn/layers/normalization.hpp>
#include <graft/nn/layers/recurrent.hpp>
#include <graft/nn/layers/shapes.hpp>
