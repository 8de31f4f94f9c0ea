// The errors of a blend's forecasts from rolling origins in the later training rows.
#pragma once

#include "echocast/auto/blend.hpp"

namespace echocast::automatic {

// The origins lie in the last third of the rows, or the last four horizons if that is more, but
// leave half the rows before them.
inline constexpr Index span_parts = 3, span_horizons = 4;
// They leave an autoregression some rows to learn from, or its errors make the bounds absurd.
inline constexpr Index min_learning_rows = 4;
// They also leave two cycles of a season, unless under a sixth of the rows would remain.
inline constexpr Index min_span_parts = 6;
// These bound the cost. More origins in few rows would only repeat each other.
inline constexpr Index few_origins = 24, many_origins = 60, rows_for_many_origins = 400;
// The parameters are estimated again this many times, so that every error is out of sample.
inline constexpr Index refit_count = 3;
// Forecasts from fewer rows take less time than the start of a thread.
inline constexpr Index min_threaded_rows = 64;

// On the model's scale, with one row an origin and one column a step.
struct RollingErrors {
  Index span;                  // the number of rows in which the origins lie
  std::vector<Index> origins;  // the first row of each forecast, rising
  Matrix forecasts, errors;    // errors are truth minus forecast, and NaN past the last row

  RollingErrors(const Blend& blend, Series rows, Index horizon, const Draws& draws, Team& team) {
    const Index size = std::min(rows.size(), blend.window);
    const Index learning_rows = size >= min_autoregression_rows ? min_learning_rows : 0;
    Index before = std::max(blend.rows_needed() + learning_rows, size / 2);
    for (const Season& season : blend.seasons)
      if (2 * season.period() + size / min_span_parts <= size)
        before = std::max(before, 2 * season.period());
    span = std::min(size - before, std::max(span_horizons * horizon, size / span_parts));
    const Index count =
        std::clamp<Index>(span, 0, size < rows_for_many_origins ? few_origins : many_origins);
    // An uneven offset keeps the origins from all falling on one phase of a season.
    for (Index k = 0; k < count; ++k)
      origins.push_back(rows.size() - span + k * span / count + k * k % (span / count));
    // A third of the origins reach the last step that is measured.
    const Index reach = std::min(horizon, std::max<Index>(2 * span / 3, 1));
    forecasts.resize(count, reach), errors.setConstant(count, reach, NAN);

    const Index per_refit = ceil_div(count, refit_count);
    std::vector<Blend> refits;
    for (Index k = 0; k < count; k += per_refit) {
      refits.emplace_back(blend).fit_pattern(rows.head(origins[k]));
      refits.back().fit_members(rows.head(origins[k]), draws, team);
    }
    const auto measure = [&](Index k) {
      const Index origin = origins[k], steps = std::min(reach, rows.size() - origin);
      const Vector path =
          blend.scale.apply(refits[k / per_refit].forecast(rows.head(origin), steps, draws));
      forecasts.row(k).head(steps) = path;
      errors.row(k).head(steps) = blend.scale.apply(rows.y.segment(origin, steps)) - path;
    };
    team.for_each(count, measure, size < min_threaded_rows);
  }
};

}  // namespace echocast::automatic
