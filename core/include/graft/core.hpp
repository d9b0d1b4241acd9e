// All that an application needs to load backends and call capabilities.
#pragma once

#include <graft/capabilities.hpp>
#include <graft/core/runtime.hpp>
