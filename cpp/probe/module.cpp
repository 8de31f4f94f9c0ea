// Built for the baseline, so it can ask any CPU which builds of the extension it runs.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "echocast/support/cpu.hpp"

PYBIND11_MODULE(_cpu, module) { module.attr("supported") = echocast::supported_instruction_sets(); }
