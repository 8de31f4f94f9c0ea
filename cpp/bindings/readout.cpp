#include "echocast/readout/readout.hpp"

#include "common.hpp"
#include "echocast/readout/ridge.hpp"

void echocast::bindings::register_readout(py::module_ module) {
  py::class_<Scaling>(module, "Scaling", py::module_local())
      .def(py::init<Vector, Vector, double>());
  py::class_<Readout>(module, "Readout", py::module_local())
      .def(py::init<Matrix, Vector, Scaling, Vector, Vector, Index>());

  py::class_<Moments>(module, "Moments", py::module_local())
      .def(py::init<Index, bool>())
      .def(py::init([](bool factored, double weight, const Vector& mean, Matrix scatter) {
        require(scatter.rows() == mean.size() && scatter.cols() == mean.size(),
                "the scatter does not match the mean");
        Moments moments(0, factored);
        moments.weight = weight, moments.mean = mean, moments.scatter = std::move(scatter);
        return moments;
      }))
      .def_readonly("factored", &Moments::factored)
      .def_readonly("weight", &Moments::weight)
      .def_readonly("mean", &Moments::mean)
      .def_readonly("scatter", &Moments::scatter)
      .def("merge", &Moments::merge, py::call_guard<py::gil_scoped_release>())
      .def("discount", &Moments::discount)
      .def("uncentre", &Moments::uncentre)
      .def("solve", [](const Moments& moments, Index features, const std::vector<double>& ridges,
                       bool standardize, int threads) {
        std::vector<std::pair<Matrix, Vector>> fits(ridges.size());
        run(features < 96 ? 1 : threads, [&](Team& team) {
          team.for_each(std::ssize(ridges), [&](Index i) {
            auto [weights, intercept] =
                solve_ridge(moments, features, ridges[i], standardize, team);
            fits[i] = {std::move(weights), std::move(intercept)};
          });
        });
        return fits;
      });
}
