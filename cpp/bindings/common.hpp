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

inline Eigen::Map<const Vector> vector_of(const Array<>& array) {
  require(array.ndim() == 1, "a 1-D array is needed");
  return {array.data(), array.shape(0)};
}

inline ConstView matrix_of(const Array<>& array) {
  require(array.ndim() == 2, "a 2-D array is needed");
  return {array.data(), array.shape(0), array.shape(1), Eigen::OuterStride<>(array.shape(1))};
}

// Hands a result to NumPy. A small one is quicker to copy than to wrap.
template <class Dense>
py::object array_of(Dense values) {
  if (values.size() > 4096) return py::cast(std::move(values));
  Array<> array = Dense::IsVectorAtCompileTime ? Array<>(values.size())
                                               : Array<>({values.rows(), values.cols()});
  std::copy_n(values.data(), values.size(), array.mutable_data());
  return array;
}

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

}  // namespace echocast::bindings
