// The conformance suite: compares a plugin with `reference` on seeded cases.
#pragma once

#include <graft/check/suite.hpp>
#include <graft/check/survey.hpp>
#include <graft/check/trials.hpp>
