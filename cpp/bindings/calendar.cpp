#include "common.hpp"
#include "echocast/calendar/fit.hpp"

// Inside `calendar`, so that these names meet those of no other binding file.
namespace echocast::calendar::binding {

namespace py = pybind11;
using bindings::Array, bindings::matrix_of, bindings::run, bindings::vector_of;
using Arrays = std::vector<Array<>>;

constexpr Index cycle_size = 2 * max_harmonics + 1;  // the weights, and whether they multiply

// The rows of all series, with their times. A job is one channel of one series.
struct Panel {
  std::vector<ConstView> rows;
  std::vector<Times> times;
  Index channels;

  Panel(const Arrays& arrays, const Array<>& day_array, const Array<Index>& ends) {
    const Times days = vector_of(day_array);
    constexpr double farthest = 1e15;  // whole days are still exact
    require((days.array().abs() < farthest).all(), "the days must be finite");
    require(!arrays.empty() && ends.size() == std::ssize(arrays), "each series needs an end");
    for (const Array<>& array : arrays) {
      const Index end = ends.data()[rows.size()];
      const ConstView own = rows.emplace_back(matrix_of(array));
      require(own.rows() <= end && end <= days.size(), "a series has more rows than days");
      require(own.cols() == rows[0].cols(), "all series must have the same channels");
      times.emplace_back(days.data() + end - own.rows(), own.rows());
    }
    channels = rows[0].cols();
  }

  Index jobs() const { return std::ssize(rows) * channels; }
};

py::tuple fit_panel(const Arrays& rows, const std::optional<Arrays>& exog, const Array<>& days,
                    const Array<Index>& ends, bool daily, int threads) {
  const Panel panel(rows, days, ends);
  require(!exog || exog->size() == rows.size(), "exog must have one array a series");
  std::vector<ConstView> regressors;
  for (const ConstView& own : panel.rows) {
    const ConstView none{own.data(), own.rows(), 0, Eigen::OuterStride<>(0)};
    regressors.push_back(exog ? matrix_of((*exog)[regressors.size()]) : none);
    require(regressors.back().rows() == own.rows(), "exog must have as many rows as its series");
  }
  Array<> cycles({std::ssize(rows), panel.channels, cycle_size});
  double* const out = cycles.mutable_data();
  std::vector<std::vector<double>> found(panel.jobs());
  run(threads, [&](Team& team) {
    team.for_each(panel.jobs(), [&](Index job) {
      const Index i = job / panel.channels, c = job % panel.channels;
      const Effects effects = fit(panel.times[i], panel.rows[i].col(c), regressors[i], daily);
      Vector::Map(out + job * cycle_size, cycle_size) << effects.cycle.weights.transpose(),
          double(effects.cycle.multiplies);
      for (int event = 0; event < event_count; ++event)
        if (const Effect effect = effects.events[event]; effect.exists())
          found[job].insert(found[job].end(), {double(event), effect.factor, effect.offset});
    });
  });
  Array<Index> spans({std::ssize(rows), panel.channels, Index(2)});
  std::vector<double> events;
  for (Index job = 0; job < panel.jobs(); ++job) {
    spans.mutable_data()[2 * job] = std::ssize(events) / 3;
    events.insert(events.end(), found[job].begin(), found[job].end());
    spans.mutable_data()[2 * job + 1] = std::ssize(events) / 3;
  }
  return py::make_tuple(cycles, spans, Array<>({std::ssize(events) / 3, Index(3)}, events.data()));
}

// Removes the effects if the week `before` each series is given, and else restores them.
Arrays apply(const Arrays& rows, const Array<>& days, const Array<Index>& ends,
             const Array<>& cycles, const Array<Index>& spans, const Array<>& event_array,
             const std::optional<Array<>>& before, int threads) {
  const Panel panel(rows, days, ends);
  const ConstView events = matrix_of(event_array);
  require(cycles.size() == panel.jobs() * cycle_size && spans.size() == 2 * panel.jobs() &&
              events.cols() == 3 && (events.col(0).array() >= 0).all() &&
              (events.col(0).array() < event_count).all(),
          "the calendar's effects do not fit the series");
  require(!before || (before->ndim() == 3 && before->shape(0) == std::ssize(rows) &&
                      before->shape(1) > 0 && before->shape(2) == panel.channels),
          "before must be (series, week, channels)");
  const Index week = before ? before->shape(1) : 0;
  Arrays results;
  std::vector<View> out;
  for (const ConstView& own : panel.rows) {
    results.push_back(Array<>({own.rows(), own.cols()}));
    out.emplace_back(results.back().mutable_data(), own.rows(), own.cols(),
                     Eigen::OuterStride<>(own.cols()));
  }
  run(threads, [&](Team& team) {
    team.for_each(panel.jobs(), [&](Index job) {
      const Index i = job / panel.channels, c = job % panel.channels;
      const double* const saved = cycles.data() + job * cycle_size;
      const Cycle cycle{Harmonics::Map(saved), saved[cycle_size - 1] != 0};
      const Index from = spans.data()[2 * job], to = spans.data()[2 * job + 1];
      require(0 <= from && from <= to && to <= events.rows(), "a span lies outside the events");
      out[i].col(c) = panel.rows[i].col(c);
      if (from == to && !cycle.exists()) return;
      Effects effects{cycle, {}};
      for (Index e = from; e < to; ++e)
        effects.events[Index(events(e, 0))] = {events(e, 1), events(e, 2)};
      if (before) {
        const double* const own = before->data() + i * week * panel.channels;
        const Vector last_week = Matrix::Map(own, week, panel.channels).col(c);
        out[i].col(c) = effects.remove(panel.times[i], out[i].col(c), last_week);
      } else {
        out[i].col(c) = effects.restore(panel.times[i], out[i].col(c));
      }
    });
  });
  return results;
}

}  // namespace echocast::calendar::binding

namespace echocast::bindings {

void register_calendar(py::module_ module) {
  module.attr("min_days") = calendar::min_days;
  module.def("fit", calendar::binding::fit_panel, "rows"_a, "exog"_a, "days"_a, "ends"_a, "daily"_a,
             "threads"_a);
  module.def("apply", calendar::binding::apply, "rows"_a, "days"_a, "ends"_a, "cycles"_a, "spans"_a,
             "events"_a, "before"_a, "threads"_a);
}

}  // namespace echocast::bindings
