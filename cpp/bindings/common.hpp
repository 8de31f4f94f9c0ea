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

// Python before 3.14 ends a daemon thread that asks for the GIL during shutdown, by unwinding its
// stack, which C++ answers with an abort. Such a thread sleeps here instead, as it does in 3.14.
// Not inlined, since a caller that may not throw would abort before the sleep.
template <class Call>
[[gnu::noinline]] void sleep_if_ended(Call&& call) {
  struct Guard {
    bool ended = true;
    ~Guard() {
      while (ended) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  try {
    call();
  } catch (const std::exception&) {
    guard.ended = false;
    throw;
  }
  guard.ended = false;
}

// Runs job(team) with the GIL released. Ctrl-C stops it, and `report` is called as it goes.
template <class Job>
auto run(int threads, Job&& job, const std::function<void()>& report = {}) {
  struct Unlocked {
    PyThreadState* thread = PyEval_SaveThread();
    ~Unlocked() {
      sleep_if_ended([this] { PyEval_RestoreThread(thread); });
    }
  } unlocked;
  Team team(threads, [&] {
    sleep_if_ended([&] { PyEval_RestoreThread(unlocked.thread); });
    const std::unique_ptr<PyThreadState, void (*)(PyThreadState*)> locked(unlocked.thread,
                                                                          PyEval_ReleaseThread);
    sleep_if_ended([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (report) report();
    });
  });
  return job(team);
}

// For a kernel that has run out of memory, and whose largest matrices have this shape.
[[noreturn]] inline void raise_memory_error(Index rows, Index columns) {
  const py::str text("out of memory: the job needs {:,} by {:,} matrices, {:.3g} GB each");
  py::set_error(PyExc_MemoryError, text.format(rows, columns, 8e-9 * rows * columns));
  throw py::error_already_set();
}

}  // namespace echocast::bindings

// An array argument may have to be copied, during which NumPy releases the GIL and may run out of
// memory. pybind11's own conversion would report that as an argument of the wrong type.
template <class T>
struct pybind11::detail::pyobject_caster<echocast::bindings::Array<T>> {
  using type = echocast::bindings::Array<T>;
  PYBIND11_TYPE_CASTER(type, handle_type_name<type>::name);

  bool load(handle source, bool convert) try {
    if (!convert && !type::check_(source)) return false;
    const auto given = reinterpret_borrow<object>(source);
    echocast::bindings::sleep_if_ended([&] { value = type(given); });
    return true;
  } catch (const error_already_set& error) {
    if (error.matches(PyExc_MemoryError)) throw;
    return false;
  }

  static handle cast(const handle& array, return_value_policy, handle) { return array.inc_ref(); }
};
