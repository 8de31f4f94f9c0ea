#include "common.hpp"

void echocast::bindings::register_lrnn(py::module_) {}
