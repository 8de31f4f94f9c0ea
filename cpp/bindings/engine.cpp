#include "common.hpp"

void echocast::bindings::register_engine(py::module_) {}
