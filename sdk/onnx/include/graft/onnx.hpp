// Models in the ONNX format, as graph functions.
#pragma once

#include <graft/graph.hpp>
#include <graft/onnx/model.hpp>
#include <graft/onnx/session.hpp>
#include <graft/onnx/support.hpp>
