// Fits and forecasts many series of different lengths, in parallel.
#pragma once

#include "echocast/auto/record.hpp"
#include "echocast/auto/rolling.hpp"
#include "echocast/auto/selection.hpp"

namespace echocast::automatic {

// Runs of numbers laid end to end: run i is values[bounds[i]] up to values[bounds[i + 1]].
struct Ragged {
  std::span<const double> values;
  std::span<const Index> bounds;

  Index count() const { return std::ssize(bounds) - 1; }
  std::span<const double> operator[](Index i) const {
    require(0 <= i && i < count() && 0 <= bounds[i] && bounds[i] <= bounds[i + 1] &&
                bounds[i + 1] <= std::ssize(values),
            "the bounds of a series lie outside its array");
    return values.subspan(bounds[i], bounds[i + 1] - bounds[i]);
  }
};

struct Panel {
  Ragged series;
  ConstView exog;  // one row a value

  Rows operator[](Index i) const {
    const auto y = series[i];
    require(std::ssize(y) >= min_rows, "a series has too few rows");
    return {{y.data(), std::ssize(y)}, view(exog.middleRows(series.bounds[i], std::ssize(y)))};
  }
};

// What was chosen for one series, and the measures that decided it.
struct Summary {
  Index kind, log, rows_needed, periods[max_seasons];
  double strengths[max_seasons], log_evidence, noise, nonlinearity;
  double weights[5];  // level, theta, damped trend, linear autoregressions, reservoirs

  static Summary of(const Choice& choice) {
    const Blend& blend = choice.blend;
    Summary summary{Index(choice.kind),  blend.scale.log, blend.rows_needed(), {}, {},
                    choice.log_evidence, choice.noise,    choice.nonlinearity, {}};
    for (Index i = 0; const Season& season : blend.seasons)
      summary.periods[i] = season.period(), summary.strengths[i++] = season.strength;
    for (const Member& member : blend.members)
      summary.weights[Index(member.method) + (member.ensemble.units > 0)] += member.weight;
    return summary;
  }
};

// Returns the records of the models in consecutive batches, and sets the size of each record.
inline std::vector<std::vector<double>> fit_panel(const Panel& panel, const Settings& settings,
                                                  Summary* summaries, Index* sizes, Team& team) {
  require(std::ssize(settings.periods) <= max_seasons && std::ranges::is_sorted(settings.periods) &&
              (settings.periods.empty() || settings.periods[0] >= 2),
          "the season lengths must be few, rising and at least 2");
  const Index count = panel.series.count(), batch = std::clamp<Index>(count / 64, 1, 1024);
  std::vector<std::vector<double>> records(ceil_div(count, batch));
  team.for_each(std::ssize(records), [&](Index b) {
    for (Index i = b * batch; i < std::min(count, (b + 1) * batch); ++i) {
      Choice choice = choose(panel[i], settings, team);
      summaries[i] = Summary::of(choice);
      const Index before = std::ssize(records[b]);
      RecordWriter{records[b]}(choice.blend);
      sizes[i] = std::ssize(records[b]) - before;
    }
    records[b].shrink_to_fit();
  });
  return records;
}

// Where `history` starts in the seasons: known if it opens or ends as the training rows do.
inline Index locate(const Blend& blend, Rows training, Rows history) {
  const Index shared = std::min(training.size(), history.size());
  if (training.y.head(shared) == history.y.head(shared)) return 0;
  if (history.size() == shared && training.y.tail(shared) == history.y)
    return training.size() - shared;
  return blend.align(history);
}

// Writes the forecast that follows `history`, then a lower and an upper bound for each share.
inline void forecast_series(std::span<const double> record, Rows training, Rows history,
                            ConstView future, Values shares, bool hybrid, const Draws& draws,
                            View out, Team& team) {
  Blend blend;
  RecordReader{record}(blend);
  RecordReader::check(blend.is_sound(future.cols()) && training.size() >= blend.rows_needed());
  require(history.size() >= blend.rows_needed(), "history has too few rows");
  history.start = locate(blend, training, history);

  const Index horizon = future.rows();
  const Rows past = history.tail(blend.window);
  Matrix exog(past.size() + horizon, future.cols());
  exog.topRows(past.size()) = past.exog, exog.bottomRows(horizon) = future;
  out.row(0) = blend.forecast({past.y, view(exog), past.start}, horizon, draws);
  if (!hybrid && !shares.size()) return;

  const Scale& scale = blend.scale;
  const auto restore = [&](Values x) -> Vector {
    return scale.undo(x).cwiseMax(std::min(scale.floor, 0.0));
  };
  const RollingErrors errors(blend, training, horizon, draws, team);
  Vector path = scale.apply(out.row(0).transpose());
  if (hybrid) out.row(0) = restore(path += errors.corrections(scale.apply(past.tail(12).y), path));
  const Matrix widths = errors.half_widths(shares, horizon);
  for (Index i = 0; i < shares.size(); ++i) {
    const Vector width = widths.row(i);
    out.row(2 * i + 1) = restore(path - width).transpose().cwiseMin(out.row(0));
    out.row(2 * i + 2) = restore(path + width).transpose().cwiseMax(out.row(0));
  }
}

}  // namespace echocast::automatic
