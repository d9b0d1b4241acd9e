// Automatic differentiation of ordinary generic C++ on scalars. It needs nothing else of Graft.
#pragma once

#include <graft/scalar/derivatives.hpp>
#include <graft/scalar/loops.hpp>
