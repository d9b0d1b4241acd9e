// Layers, losses, optimisers and training.
#pragma once

#include <graft/graph.hpp>
#include <graft/nn/layers.hpp>
#include <graft/nn/losses.hpp>
#include <graft/nn/progress.hpp>
#include <graft/nn/trainer.hpp>
