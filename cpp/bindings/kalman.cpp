#include "echocast/engine/kalman.hpp"

#include "echocast/engine/missing.hpp"
#include "echocast/engine/network.hpp"
#include "rows.hpp"

namespace echocast::bindings {
namespace {

kalman::Model kalman_model(const Array<>& input_weights, const Array<>& bias,
                           const Array<>& weights, const Array<>& intercept, const Array<>& centre,
                           const Array<>& spread, const Array<>& limits, const Array<>& noise) {
  return {matrix_of(input_weights),
          vector_of(bias),
          matrix_of(weights),
          vector_of(intercept),
          {vector_of(centre), vector_of(spread)},
          matrix_of(limits),
          matrix_of(noise)};
}

// The estimates and their variances, and the covariance after the last row.
py::tuple kalman_filter(const kalman::Model& model, const py::array& array, const Array<>& mean,
                        const Array<>& covariance) {
  const Index d = model.channels;
  require(mean.size() == d && covariance.size() == d * d, "the state does not match the filter");
  kalman::Filter state(model);
  for (Index i = 0; i < d; ++i) state.mean(i) = model.scaling.scale(i, mean.data()[i]);
  std::copy_n(covariance.data(), d * d, state.covariance.data());
  const Rows rows = rows_of(array);
  Array<> estimates({rows.rows, d}), variances({rows.rows, d});
  double *first = estimates.mutable_data(), *second = variances.mutable_data();
  run(1, [&](Team& team) { kalman::filter(state, rows, first, second, team); });
  return py::make_tuple(estimates, variances, array_of(std::move(state.covariance)));
}

py::tuple kalman_smooth(const kalman::Model& model, const std::vector<py::array>& arrays,
                        int threads) {
  std::vector<Rows> sequences;
  Index total = 0;
  for (const auto& array : arrays) total += sequences.emplace_back(rows_of(array)).rows;
  Array<> smoothed({total, model.channels});
  double* out = smoothed.mutable_data();
  Matrix sums =
      run(threads, [&](Team& team) { return kalman::smooth(model, sequences, out, team); });
  return py::make_tuple(smoothed, array_of(std::move(sums)));
}

py::object filled_rows(const Network& network, const Array<>& weights, const Array<>& intercept,
                       const Fallbacks* fallbacks, const Array<>& tolerance, bool settled,
                       const Array<>& state, const Array<>& given, const Array<>& regressor_array) {
  static const Fallbacks none;
  const Readout readout = network.readout({matrix_of(weights), vector_of(intercept)},
                                          network.bounds, 0, network.channels);
  require(state.size() == network.features.state_size, "the state does not match the model");
  const Loop loop(network.features, readout, network.inputs, 1);
  loop.set_state(0, state.data());
  Matrix rows = matrix_of(given);
  const ConstView regressors = matrix_of(regressor_array);
  const Vector allowed = vector_of(tolerance);
  run(1, [&](Team& team) {
    fill_missing(loop, fallbacks ? *fallbacks : none, allowed, settled, regressors, writable(rows),
                 team);
  });
  return array_of(std::move(rows));
}

}  // namespace

void register_kalman(py::module_ module) {
  py::class_<kalman::Model>(module, "Model", py::module_local())
      .def(py::init(&kalman_model))
      .def("filter", kalman_filter)
      .def("smooth", kalman_smooth);
  module.attr("unknown_variance") = kalman::Filter::unknown_variance;
  module.def("fill_missing", filled_rows);
}

}  // namespace echocast::bindings
