// The kit for writing a plugin in C++. It is header-only, and a plugin never links the core.
#pragma once

#include <graft/capabilities.hpp>
#include <graft/plugin/as_gemm.hpp>
#include <graft/plugin/as_map.hpp>
#include <graft/plugin/as_reduce.hpp>
#include <graft/plugin/entry.hpp>
#include <graft/plugin/offer.hpp>
