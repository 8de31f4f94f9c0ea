#include "common.hpp"
#include "echocast/auto/panel.hpp"

// Inside `automatic`, so that these names meet those of no other binding file.
namespace echocast::automatic::binding {

namespace py = pybind11;
using bindings::Array, bindings::matrix_of, bindings::run, bindings::vector_of;
using columns::Column;
using Arrays = std::vector<Array<>>;

Draws as_draws(const Array<>& draws) {
  require(draws.size() == draw_count, "draws has the wrong size");
  return {draws.data(), draw_count};
}

ConstView no_exog(Index rows) {
  static constexpr double nothing = 0;
  return {&nothing, rows, 0, Eigen::OuterStride<>(0)};
}

std::vector<Channels> as_panel(const Arrays& rows, const std::optional<Arrays>& exog) {
  require(!rows.empty(), "there must be at least one series");
  require(!exog || exog->size() == rows.size(), "exog must have one array a series");
  std::vector<Channels> panel;
  panel.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ConstView values = matrix_of(rows[i]);
    const ConstView regressors = exog ? matrix_of((*exog)[i]) : no_exog(values.rows());
    panel.push_back({values, regressors});
    require(values.rows() >= min_rows, "a series has too few rows");
    require(regressors.rows() == values.rows(), "exog must have as many rows as its series");
    require(values.cols() == panel[0].values.cols() && regressors.cols() == panel[0].exog.cols(),
            "all series must have the same channels and regressors");
  }
  return panel;
}

void check_periods(const std::vector<Index>& periods) {
  require(std::ssize(periods) <= max_seasons && std::ranges::is_sorted(periods) &&
              (periods.empty() || periods[0] >= 2),
          "the season lengths must be few, rising and at least 2");
}

py::dtype dtype_of(const Column& column) {
  return column.type == Column::Type::real   ? py::dtype::of<double>()
         : column.type == Column::Type::byte ? py::dtype::of<std::uint8_t>()
                                             : py::dtype::of<Index>();
}

// Joins the batches into one array a name, and frees each as it goes.
py::dict to_arrays(std::vector<Column>& batches) {
  std::vector<std::vector<Column*>> pieces;
  for (Column& batch : batches) pieces.push_back(batch.arrays());
  py::dict models;
  for (std::size_t k = 0; k < pieces[0].size(); ++k) {
    const Column& column = *pieces[0][k];
    const bool offsets = column.type == Column::Type::offsets;
    Index size = offsets;
    for (const auto& piece : pieces) size += std::ssize(piece[k]->written) / column.entry_size();
    py::array array(dtype_of(column), std::vector{size});
    Index* const start = static_cast<Index*>(array.mutable_data());
    char* next = reinterpret_cast<char*>(start + offsets);
    for (const auto& piece : pieces)
      next = std::ranges::copy(std::exchange(piece[k]->written, {}), next).out;
    if (offsets) start[0] = 0, std::partial_sum(start, start + size, start);
    models[column.name.c_str()] = array;
  }
  return models;
}

// Points the columns at the arrays of `models`, and returns those to keep them alive.
std::vector<py::array> attach(Column& blends, const py::dict& models) {
  std::vector<py::array> arrays;
  for (Column* column : blends.arrays()) {
    const char* const name = column->name.c_str();
    columns::require_intact(models.contains(name));
    const auto array = py::array::ensure(models[name], py::array::c_style);
    columns::require_intact(array && array.ndim() == 1 && array.dtype().equal(dtype_of(*column)));
    column->stored = {static_cast<const char*>(array.data()), std::size_t(array.nbytes())};
    arrays.push_back(array);
  }
  return arrays;
}

py::tuple fit(const Arrays& rows, const std::optional<Arrays>& exog,
              const std::vector<Index>& periods, bool detect, bool reservoirs, bool others,
              const Array<>& draws, int threads) {
  require(reservoirs || others, "some members must take part");
  check_periods(periods);
  const std::vector<Channels> panel = as_panel(rows, exog);
  const Index channels = panel[0].values.cols();
  require(channels > 0, "a series needs at least one channel");
  const Settings settings{periods, detect, reservoirs, others, as_draws(draws)};
  Array<Summary> summaries({std::ssize(panel), channels});
  Summary* const out = summaries.mutable_data();
  auto batches =
      run(threads, [&](Team& team) { return fit_panel(panel, channels, settings, out, team); });
  return py::make_tuple(to_arrays(batches), summaries);
}

// The fitted blends, and where each of `owners` stands.
struct Fitted {
  Column blends = columns::schema<Blend>();
  std::vector<py::array> attached;
  std::vector<Position> positions;
  Index count, channels, regressors;

  Fitted(const py::dict& models, const Arrays& rows, const std::optional<Arrays>& exog,
         const Array<Index>& owners, const std::optional<Arrays>& history,
         const std::optional<Arrays>& history_exog) {
    const std::vector<Channels> training = as_panel(rows, exog);
    const auto given = history ? as_panel(*history, history_exog) : std::vector<Channels>();
    count = owners.size();
    channels = training[0].values.cols(), regressors = training[0].exog.cols();
    require(count > 0, "there must be at least one owner");
    require(!history || (std::ssize(given) == count && given[0].values.cols() == channels),
            "history must have an array for each owner, with the channels given to fit");
    require(!history || given[0].exog.cols() == regressors,
            "exog must have the columns given to fit");
    attached = attach(blends, models);
    columns::require_intact(blends.size() == std::ssize(training) * channels);
    positions.reserve(count);
    for (Index i = 0; i < count; ++i) {
      const Index owner = owners.data()[i];
      require(0 <= owner && owner < std::ssize(training), "an owner is not a fitted series");
      positions.push_back({owner, training[owner], history ? given[i] : training[owner]});
    }
  }
};

Array<Index> find_starts(const py::dict& models, const Arrays& rows,
                         const std::optional<Arrays>& exog, const Array<Index>& owners,
                         const Arrays& history, const std::optional<Arrays>& history_exog,
                         int threads) {
  const Fitted fitted(models, rows, exog, owners, history, history_exog);
  Array<Index> starts({fitted.count, fitted.channels});
  Index* const out = starts.mutable_data();
  run(threads, [&](Team& team) {
    for_each_channel(fitted.blends, fitted.positions, team,
                     [&](Index i, Index c, const Blend& blend, Series training, Series past) {
                       out[i * fitted.channels + c] = find_start(blend, training, past);
                     });
  });
  return starts;
}

Array<> forecast(const py::dict& models, const Arrays& rows, const std::optional<Arrays>& exog,
                 const Array<Index>& owners, const std::optional<Arrays>& history,
                 const std::optional<Arrays>& history_exog, const Array<Index>& starts,
                 const Array<>& future, const Array<>& probabilities, bool hybrid,
                 const Array<>& draws, Calibrations& calibrations, int threads) {
  const Fitted fitted(models, rows, exog, owners, history, history_exog);
  const Index count = fitted.count, channels = fitted.channels, width = fitted.regressors;
  require(future.ndim() == 3 && future.shape(0) == count && future.shape(1) > 0 &&
              future.shape(2) == width,
          "exog must have the columns given to fit, and one row a step");
  constexpr Index max_start = Index{1} << 62;  // adding rows to it cannot overflow
  columns::require_intact(
      starts.size() == count * channels &&
      std::all_of(starts.data(), starts.data() + starts.size(),
                  [](Index start) { return -max_start < start && start < max_start; }));
  const Index horizon = future.shape(1);
  const Request request{vector_of(probabilities), hybrid, as_draws(draws), calibrations};
  Array<> result({1 + probabilities.size(), count, horizon, channels});
  double* const out = result.mutable_data();
  run(threads, [&](Team& team) {
    const auto write = [&](Index i, Index c, const Blend& blend, Series training, Series past) {
      past.start = starts.data()[i * channels + c];
      const ConstView ahead(future.data() + i * horizon * width, horizon, width,
                            Eigen::OuterStride<>(width));
      const Index number = fitted.positions[i].owner * channels + c;
      const Matrix lines =
          forecast_with_quantiles(blend, number, training, past, ahead, request, team);
      for (Index line = 0; line < lines.rows(); ++line)
        for (Index h = 0; h < horizon; ++h)
          out[((line * count + i) * horizon + h) * channels + c] = lines(line, h);
    };
    for_each_channel(fitted.blends, fitted.positions, team, write);
  });
  return result;
}

std::vector<Index> seasons_of(const Array<>& series, const std::vector<Index>& suggested) {
  check_periods(suggested);
  const auto y = vector_of(series);
  require(y.allFinite(), "the series must be finite");
  return run(1, [&](Team&) { return find_seasons({y, no_exog(y.size())}, suggested); });
}

Cleaned without_shocks(const Array<>& series, const std::vector<Index>& periods,
                       const std::optional<Array<>>& exog) {
  check_periods(periods);
  const auto y = vector_of(series);
  const ConstView regressors = exog ? matrix_of(*exog) : no_exog(y.size());
  require(y.size() > 0 && y.allFinite(), "the series must be finite and not empty");
  require(regressors.rows() == y.size(), "exog must have as many rows as its series");
  return {{y, regressors}, seen_twice(periods, y.size()), false};
}

}  // namespace echocast::automatic::binding

namespace echocast::bindings {

void register_auto(py::module_ module) {
  namespace binding = automatic::binding;
  PYBIND11_NUMPY_DTYPE(automatic::Summary, kind, log, rows_needed, open_rows, periods, strengths,
                       log_evidence, noise, nonlinearity, followed, weights);
  module.attr("min_rows") = automatic::min_rows;
  module.attr("chaos_rows") = automatic::chaos_rows;
  module.attr("max_seasons") = automatic::max_seasons;
  module.attr("draw_count") = automatic::draw_count;
  py::class_<automatic::Calibrations>(module, "Calibrations", py::module_local())
      .def(py::init())
      .def_property_readonly("runs", &automatic::Calibrations::runs);
  using automatic::Cleaned;
  py::class_<Cleaned>(module, "Cleaned", py::module_local())
      .def_property_readonly("values",
                             [](const Cleaned& c) { return Array<>(c.y.size(), c.y.data()); })
      .def_property_readonly("open_rows", [](const Cleaned& c) { return c.shocks.open_rows; })
      .def_property_readonly("followed", [](const Cleaned& c) { return c.shocks.followed; })
      .def("reach",
           [](const Cleaned& c, double probability) { return c.shocks.reach(probability); });
  module.def("fit", binding::fit, "rows"_a, "exog"_a, "periods"_a, "detect"_a, "reservoirs"_a,
             "others"_a, "draws"_a, "threads"_a);
  module.def("forecast", binding::forecast, "models"_a, "rows"_a, "exog"_a, "owners"_a, "history"_a,
             "history_exog"_a, "starts"_a, "future"_a, "probabilities"_a, "hybrid"_a, "draws"_a,
             "calibrations"_a, "threads"_a);
  module.def("find_starts", binding::find_starts, "models"_a, "rows"_a, "exog"_a, "owners"_a,
             "history"_a, "history_exog"_a, "threads"_a);
  module.def("without_shocks", binding::without_shocks, "series"_a, "periods"_a,
             "exog"_a = py::none());
  module.def("find_seasons", binding::seasons_of, "series"_a, "suggested"_a);
}

}  // namespace echocast::bindings
