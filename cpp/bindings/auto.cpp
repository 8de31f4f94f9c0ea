#include "common.hpp"

void echocast::bindings::register_auto(py::module_) {}
