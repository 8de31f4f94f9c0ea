// What every binding file needs: array arguments, and running a kernel without the GIL.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "echocast/support/team.hpp"

namespace echocast::bindings {

namespace py = pybind11;
using namespace py::literals;

template <class T = double>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast |
                                 py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

// Runs job(team) with the GIL released. Ctrl-C stops it, and `report` is called as it goes.
template <class Job>
auto run(int threads, Job&& job, const std::function<void()>& report = {}) {
  Team team(threads, [&] {
    py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (report) report();
  });
  py::gil_scoped_release unlocked;
  return job(team);
}

void register_auto(py::module_ module);
void register_datasets(py::module_ module);
void register_engine(py::module_ module);
void register_features(py::module_ module);
void register_lrnn(py::module_ module);
void register_measures(py::module_ module);
void register_readout(py::module_ module);

}  // namespace echocast::bindings
