// Layers, and all that trains them. <graft/nn/typed.hpp> adds networks whose shapes are types.
#pragma once

#include <graft/graph.hpp>
#include <graft/nn/checkpoint.hpp>
#include <graft/nn/layers.hpp>
#include <graft/nn/losses.hpp>
#include <graft/nn/metrics.hpp>
#include <graft/nn/progress.hpp>
#include <graft/nn/schedules.hpp>
#include <graft/nn/stepper.hpp>
#include <graft/nn/trainer.hpp>
