#include "common.hpp"
#include "echocast/auto/panel.hpp"

namespace echocast::bindings {
namespace {

using namespace automatic;
using PanelArrays = std::tuple<Array<>, Array<Index>, Array<>>;  // values, bounds, exog

template <class T>
std::span<const T> flat(const Array<T>& array) {
  return {array.data(), size_t(array.size())};
}

Ragged as_ragged(const Array<>& values, const Array<Index>& bounds) {
  require(bounds.size() > 0, "bounds must not be empty");
  return {flat(values), flat(bounds)};
}

Panel as_panel(const PanelArrays& arrays) {
  const auto& [values, bounds, exog] = arrays;
  require(exog.ndim() == 2 && exog.shape(0) == values.size(), "exog must have one row a value");
  return {as_ragged(values, bounds), matrix_of(exog)};
}

Draws as_draws(const Array<>& draws) {
  require(draws.size() == max_units * draws_per_unit * lanes, "draws has the wrong size");
  return {draws.data(), max_units * draws_per_unit, lanes};
}

py::tuple fit(const PanelArrays& training, std::vector<Index> periods, bool detect, bool reservoirs,
              bool others, const Array<>& draws, int threads) {
  require(reservoirs || others, "some members must take part");
  const Panel panel = as_panel(training);
  const Settings settings{std::move(periods), detect, reservoirs, others, as_draws(draws)};
  const Index count = panel.series.count();
  Array<Summary> summaries(count);
  Array<Index> bounds(count + 1);
  Summary* const summary = summaries.mutable_data();
  Index* const bound = bounds.mutable_data();
  bound[0] = 0;
  auto batches = run(
      threads, [&](Team& team) { return fit_panel(panel, settings, summary, bound + 1, team); });
  std::partial_sum(bound, bound + count + 1, bound);
  Array<> records(bound[count]);
  double* next = records.mutable_data();
  for (auto& batch : batches) next = std::ranges::copy(std::vector(std::move(batch)), next).out;
  return py::make_tuple(records, bounds, summaries);
}

Array<> forecast(const Array<>& record_values, const Array<Index>& record_bounds,
                 const PanelArrays& training_arrays, const Array<Index>& model_indices,
                 const std::optional<PanelArrays>& history_arrays, const Array<>& future,
                 const Vector& shares, bool hybrid, const Array<>& draw_values, int threads) {
  const Ragged records = as_ragged(record_values, record_bounds);
  const Panel training = as_panel(training_arrays);
  const Panel history = history_arrays ? as_panel(*history_arrays) : training;
  const Draws draws = as_draws(draw_values);
  const auto models = flat(model_indices);
  const Index count = std::ssize(models), width = training.exog.cols();
  require(future.ndim() == 3 && future.shape(0) == count && future.shape(1) > 0 &&
              future.shape(2) == width && history.exog.cols() == width,
          "exog must have the columns given to fit, and one row a step");
  require((shares.array() > 0 && shares.array() < 1).all(), "shares must lie between 0 and 1");
  const Index horizon = future.shape(1), lines = 1 + 2 * shares.size();
  Array<> result({count, lines, horizon});
  double* const out = result.mutable_data();
  const double* const ahead = future.data();
  run(threads, [&](Team& team) {
    team.for_each(count, [&](Index i) {
      using Stride = Eigen::OuterStride<>;
      forecast_series(records[models[i]], training[models[i]],
                      history[history_arrays ? i : models[i]],
                      {ahead + i * horizon * width, horizon, width, Stride(width)}, shares, hybrid,
                      draws, {out + i * lines * horizon, lines, horizon, Stride(horizon)}, team);
    });
  });
  return result;
}

}  // namespace

void register_auto(py::module_ module) {
  PYBIND11_NUMPY_DTYPE(Summary, kind, log, rows_needed, periods, strengths, log_evidence, noise,
                       nonlinearity, weights);
  module.attr("min_rows") = min_rows;
  module.attr("chaos_rows") = chaos_rows;
  module.attr("max_seasons") = max_seasons;
  module.attr("draw_count") = max_units * draws_per_unit * lanes;
  module.def("fit", fit, "training"_a, "periods"_a, "detect"_a, "reservoirs"_a, "others"_a,
             "draws"_a, "threads"_a);
  module.def("forecast", forecast, "records"_a, "record_bounds"_a, "training"_a, "models"_a,
             "history"_a, "future"_a, "shares"_a, "hybrid"_a, "draws"_a, "threads"_a);
}

}  // namespace echocast::bindings
