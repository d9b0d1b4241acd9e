// Lazy arrays, their derivatives and the compiler.
#pragma once

#include <graft/core.hpp>
#include <graft/graph/activations.hpp>
#include <graft/graph/batching.hpp>
#include <graft/graph/collectives.hpp>
#include <graft/graph/compile.hpp>
#include <graft/graph/control.hpp>
#include <graft/graph/derivatives.hpp>
#include <graft/graph/elementwise.hpp>
#include <graft/graph/explain.hpp>
#include <graft/graph/image.hpp>
#include <graft/graph/indexing.hpp>
#include <graft/graph/joining.hpp>
#include <graft/graph/known.hpp>
#include <graft/graph/products.hpp>
#include <graft/graph/quantised.hpp>
#include <graft/graph/random.hpp>
#include <graft/graph/reductions.hpp>
#include <graft/graph/sorting.hpp>
#include <graft/graph/symbolic.hpp>
#include <graft/graph/typed.hpp>
#include <graft/graph/views.hpp>
#include <graft/graph/watch.hpp>
