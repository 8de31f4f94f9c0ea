#include "common.hpp"

void echocast::bindings::register_datasets(py::module_) {}
