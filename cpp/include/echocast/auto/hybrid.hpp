// The hybrid strategy: at steps 1, 2, 4, ..., a ridge regression predicts the error of the
// recursive forecast from what its origin knew. Steps between are interpolated.
#pragma once

#include "echocast/auto/rolling.hpp"

namespace echocast::automatic {

// A correction reads two changes, the distance from a recent mean, and the forecast's own move.
inline constexpr Index correction_features = 4, recent_mean_rows = 12;
inline constexpr Index min_correction_origins = 10;  // two for each weight

inline Eigen::Vector4d features_at_origin(const Scale& scale, Series past, double forecast) {
  const Vector x = scale.apply(past.tail(recent_mean_rows).y);
  const Index last = x.size() - 1;
  return {x[last] - x[last - 1], x[last - 1] - x[last - 2], x[last] - x.mean(), forecast - x[last]};
}

// What to add to `path`, the forecast on the model's scale that follows `history`.
inline Vector direct_corrections(const RollingErrors& rolling, const Scale& scale, Series training,
                                 Series history, Values path) {
  Vector corrections = Vector::Zero(path.size());
  for (Index h = 0, before = 0; h < rolling.errors.cols(); before = std::exchange(h, 2 * h + 1)) {
    // The origins come in order, so those that reach step h are the first.
    const Index count = std::ranges::count_if(
        rolling.origins, [&](Index origin) { return origin + h < training.size(); });
    if (count < min_correction_origins) break;
    const TileBuffer samples(correction_features + 1, count);
    for (Index k = 0; k < count; ++k) {
      const auto features =
          features_at_origin(scale, training.head(rolling.origins[k]), rolling.forecasts(k, h));
      for (Index i = 0; i < correction_features; ++i) samples.row(i)[k] = features[i];
      samples.row(correction_features)[k] = rolling.errors(k, h);
    }
    const Vector weights = ridge_by_gcv(samples, Vector::Ones(correction_features)).weights;
    const double correction =
        weights.head(correction_features).dot(features_at_origin(scale, history, path[h])) +
        weights[correction_features];
    corrections.segment(before, h - before + 1).setLinSpaced(corrections[before], correction);
    corrections.tail(path.size() - h).setConstant(correction);
  }
  return corrections;
}

}  // namespace echocast::automatic
