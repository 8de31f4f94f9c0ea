#include "common.hpp"

void echocast::bindings::register_measures(py::module_) {}
