#include "echocast/datasets.hpp"

#include "common.hpp"

namespace echocast::bindings {
namespace {

using datasets::Point;

// Runs a job that gives a series of this shape.
template <class Job>
Matrix sampled(Index rows, Index channels, Job&& job) try {
  return run(1, job);
} catch (const std::bad_alloc&) {
  raise_memory_error(rows, channels);
}

// Binds a vector field as name(start, rows, dt, substeps, parameters...).
template <class State, class... Parameters>
void def_flow(py::module_& module, const char* name, State (*field)(const State&, Parameters...)) {
  module.def(name,
             [=](const State& start, Index rows, double dt, Index substeps, Parameters... with) {
               const auto bound = [&](const State& x) { return field(x, with...); };
               return sampled(rows, start.size(), [&](Team& team) {
                 return datasets::flow(start, rows, dt, substeps, bound, team);
               });
             });
}

}  // namespace

void register_datasets(py::module_ module) {
  def_flow(module, "lorenz63", datasets::lorenz63);
  def_flow(module, "lorenz96", datasets::lorenz96);
  def_flow(module, "rossler", datasets::rossler);
  def_flow(module, "double_scroll", datasets::double_scroll);
  module.def("mackey_glass", [](double start, Index rows, double dt, double delay, Index lag) {
    return sampled(rows, 1, [&](Team& team) {
      return datasets::mackey_glass(start, rows, dt, delay, lag, team);
    });
  });
  module.def("henon", [](const Eigen::Vector2d& start, Index rows, double a, double b) {
    return sampled(rows, 2, [&](Team& team) { return datasets::henon(start, rows, a, b, team); });
  });
  module.def("logistic", [](double start, Index rows, double r) {
    return sampled(rows, 1, [&](Team& team) { return datasets::logistic(start, rows, r, team); });
  });
  module.def("narma", datasets::narma);
}

}  // namespace echocast::bindings
