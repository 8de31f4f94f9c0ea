// Errors from rolling origins, and the intervals and direct corrections that they give.
#pragma once

#include "echocast/auto/blend.hpp"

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
  RollingErrors(const Blend& blend, Rows rows, Index horizon, const Draws& draws, Team& team) {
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
      const Rows known = rows.head(origin_of(k));
      refits.emplace_back(blend).fit_pattern(known);
      refits.back().fit_members(known, draws, team);
    }
    const auto measure = [&](Index k) {
      const Index origin = origin_of(k);
      const Rows known = rows.head(origin);
      const Index steps = std::min(reach_, rows.size() - origin);
      const Vector path = blend.scale.apply(refits[k / third].forecast(known, steps, draws));
      const Vector past = blend.scale.apply(known.tail(12).y);
      errors_.row(k).head(steps) = blend.scale.apply(rows.y.segment(origin, steps)) - path;
      moves_.row(k).head(steps) = path.array() - past[past.size() - 1];
      recent_.row(k) = recent_moves(past);
    };
    team.for_each(origins, measure, size < 64);
  }

  // Half the width of the interval at each step, one row for each of `shares`.
  Matrix half_widths(Values shares, Index horizon) const {
    const Vector sizes = typical_sizes(horizon);
    std::vector<double> ratios;
    for (Index h = 0; h < reach_; ++h)
      for (Index k = 0; k < count(h); ++k)
        ratios.push_back(std::abs(errors_(k, h)) / (sizes[h] + 1e-300));
    const double seen = double(ratios.size());
    Matrix widths(shares.size(), horizon);
    for (Index i = 0; i < shares.size(); ++i) {
      // Past the quantiles that the errors can show, the tail is taken as exponential.
      const double share =
          std::min(shares[i], std::max(0.5, 1 - 12 / std::min(seen, 3.0 * double(span_))));
      const double tail = std::log((1 - share) / (1 - shares[i]));
      const double ratio =
          ratios.size() < 8
              ? -std::log(1 - shares[i])
              : quantile(Eigen::Map<Vector>(ratios.data(), ratios.size()), share) + 0.8 * tail;
      // Errors of overlapping forecasts are few independent ones, which understate the next.
      for (Index h = 0; h < horizon; ++h) {
        const double overlap = double(std::min(h, reach_) + 4) / double(std::max<Index>(span_, 2));
        widths(i, h) = ratio * sizes[h] * (1 + 0.4 * std::min(overlap, 1.5));
      }
    }
    return widths;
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

  // The mean absolute error by step, pooled until it never falls, then continued as a power law.
  Vector typical_sizes(Index horizon) const {
    struct Pool {
      double sum, count;
      Index steps;
    };
    std::vector<Pool> pools;
    for (Index h = 0; h < reach_ && count(h); ++h) {
      Pool pool{errors_.col(h).head(count(h)).cwiseAbs().sum(), double(count(h)), 1};
      for (; !pools.empty() && pools.back().sum * pool.count > pool.sum * pools.back().count;
           pools.pop_back())
        pool = {pool.sum + pools.back().sum, pool.count + pools.back().count,
                pool.steps + pools.back().steps};
      pools.push_back(pool);
    }
    if (pools.empty()) pools.push_back({fallback_, 1, 1});
    Vector sizes(horizon);
    Index known = 0;
    for (const Pool& pool : pools)
      sizes.segment(std::exchange(known, known + pool.steps), pool.steps)
          .setConstant(pool.sum / pool.count);
    // A random walk's power of one half stands in where few steps were seen.
    const double growth = std::log((sizes[known - 1] + 1e-300) / (sizes[0] + 1e-300));
    const double power = std::min((growth + 0.5) / (std::log(double(known)) + 1), 1.0);
    for (Index h = known; h < horizon; ++h)
      sizes[h] = sizes[known - 1] * std::pow(double(h + 1) / double(known), power);
    return sizes;
  }

  Index span_, reach_;
  double fallback_;
  Matrix errors_, moves_, recent_;  // one row an origin
};

}  // namespace echocast::automatic
