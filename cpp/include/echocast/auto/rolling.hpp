// Errors from rolling origins, and the intervals and direct corrections that they give.
#pragma once

#include "echocast/auto/blend.hpp"
#include "echocast/intervals.hpp"

namespace echocast::automatic {

// What a direct correction knows at an origin, beside the move that the forecast makes.
inline Eigen::Vector3d recent_moves(Values x) {
  const Index last = x.size() - 1;
  return {x[last] - x[last - 1], x[last - 1] - x[last - 2],
          x[last] - x.tail(std::min<Index>(x.size(), 12)).mean()};
}

// Forecasts from origins in the later training rows, on the model's scale. The parameters are
// estimated again before each third of the origins, so every error is out of sample.
class RollingErrors {
 public:
  RollingErrors(const Blend& blend, Series rows, Index horizon, const Draws& draws, Team& team) {
    const Index size = std::min(rows.size(), blend.window);
    Index least = std::max<Index>(blend.rows_needed() + (size >= 12 ? 4 : 0), size / 2);
    for (const Season& season : blend.seasons)
      if (2 * season.period() + size / 6 <= size) least = std::max(least, 2 * season.period());
    const Index span = std::min(size - least, std::max<Index>(4 * horizon, size / 3));
    const Index origins = std::clamp<Index>(span, 0, size < 400 ? 24 : 60);
    reach_ = std::min(horizon, std::max<Index>(2 * span / 3, 1));
    errors_.setConstant(origins, reach_, NAN), moves_.resize(origins, reach_);
    recent_.resize(origins, 3);
    span_ = span;
    fallback_ = differences(blend.scale.apply(rows.tail(size).y)).cwiseAbs().mean();

    // An uneven offset keeps the origins from all falling on one phase of a season.
    const auto origin_of = [&](Index k) {
      return rows.size() - span + k * span / origins + k * k % (span / origins);
    };
    const Index third = ceil_div(origins, 3);
    std::vector<Blend> refits;
    for (Index k = 0; k < origins; k += third) {
      const Series known = rows.head(origin_of(k));
      refits.emplace_back(blend).fit_pattern(known);
      refits.back().fit_members(known, draws, team);
    }
    const auto measure = [&](Index k) {
      const Index origin = origin_of(k);
      const Series known = rows.head(origin);
      const Index steps = std::min(reach_, rows.size() - origin);
      const Vector path = blend.scale.apply(refits[k / third].forecast(known, steps, draws));
      const Vector past = blend.scale.apply(known.tail(12).y);
      errors_.row(k).head(steps) = blend.scale.apply(rows.y.segment(origin, steps)) - path;
      moves_.row(k).head(steps) = path.array() - past[past.size() - 1];
      recent_.row(k) = recent_moves(past);
    };
    team.for_each(origins, measure, size < 64);
  }

  // Offsets to add to the forecast, one row for each of `probabilities`.
  Matrix quantiles(const Vector& probabilities, Index horizon) const {
    // Where no origin fits in, the mean change from row to row stands in for the errors.
    const Matrix errors = errors_.rows() ? errors_ : Matrix::Constant(1, 1, fallback_);
    return intervals::error_quantiles(view(errors), probabilities, horizon,
                                      std::max<Index>(span_, 2));
  }

  // The hybrid strategy: at steps 1, 2, 4, ..., a ridge regression predicts the error of the
  // recursive forecast from what its origin knew. Steps between are interpolated.
  Vector corrections(Values past, Values path) const {
    Vector result = Vector::Zero(path.size());
    for (Index h = 0, before = 0; h < reach_ && count(h) >= 10;) {
      const TileBuffer samples(5, count(h));
      samples.matrix() << recent_.topRows(count(h)).transpose(),
          moves_.col(h).head(count(h)).transpose(), errors_.col(h).head(count(h)).transpose();
      const Vector weights = ridge_by_gcv(samples, Vector::Ones(4)).weights;
      const double correction = weights.head(3).dot(recent_moves(past)) +
                                weights[3] * (path[h] - past[past.size() - 1]) + weights[4];
      result.segment(before, h - before + 1).setLinSpaced(result[before], correction);
      result.tail(path.size() - h).setConstant(correction);
      before = std::exchange(h, 2 * h + 1);
    }
    return result;
  }

 private:
  // The origins come in order, so those that reach step h are the first rows.
  Index count(Index h) const { return (!errors_.col(h).array().isNaN()).count(); }

  Index span_, reach_;
  double fallback_;
  Matrix errors_, moves_, recent_;  // one row an origin
};

}  // namespace echocast::automatic
