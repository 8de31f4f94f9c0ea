#include "common.hpp"

namespace echocast::bindings {
void register_auto(py::module_ module);
void register_calendar(py::module_ module);
void register_classify(py::module_ module);
void register_datasets(py::module_ module);
void register_direct(py::module_ module);
void register_engine(py::module_ module);
void register_features(py::module_ module);
void register_intervals(py::module_ module);
void register_kalman(py::module_ module);
void register_long(py::module_ module);
void register_lrnn(py::module_ module);
void register_measures(py::module_ module);
void register_online(py::module_ module);
void register_readout(py::module_ module);
void register_rows(py::module_ module);
void register_spatial(py::module_ module);
}  // namespace echocast::bindings

PYBIND11_MODULE(ECHOCAST_MODULE, module) {
  using namespace echocast::bindings;
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      std::rethrow_exception(error);
    } catch (const std::bad_alloc&) {
      py::set_error(PyExc_MemoryError, "out of memory; try a smaller model or fewer rows");
    }
  });
  module.attr("compiler") = __VERSION__;
  module.attr("eigen") = EIGEN_VERSION_STRING;
  module.def("default_threads", echocast::default_threads);
  register_rows(module.def_submodule("rows"));
  register_features(module.def_submodule("features"));
  register_readout(module.def_submodule("readout"));
  register_engine(module.def_submodule("engine"));
  register_online(module.def_submodule("online"));
  register_auto(module.def_submodule("auto"));
  register_calendar(module.def_submodule("calendar"));
  register_classify(module.def_submodule("classify"));
  register_intervals(module.def_submodule("intervals"));
  register_datasets(module.def_submodule("datasets"));
  register_kalman(module.def_submodule("kalman"));
  register_long(module.def_submodule("long"));
  register_lrnn(module.def_submodule("lrnn"));
  register_measures(module.def_submodule("measures"));
  register_direct(module.def_submodule("direct"));
  register_spatial(module.def_submodule("spatial"));
}
