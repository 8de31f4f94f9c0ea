// The hybrid strategy: the recursive forecast moves towards a direct one, which has a ridge
// regression for each of the steps 1, 2, 3 to 4, 5 to 8, and so on.
#pragma once

#include <bit>

#include "echocast/auto/blend.hpp"

namespace echocast::automatic {

// A direct regression reads how far the means of these many rows lie from the last one.
inline constexpr Index direct_means[] = {2, 4, 12, 48};
inline constexpr Index min_direct_samples = 16;  // two or three for each weight
// The weight that held-out errors give the direct forecast is halved if the span of their origins
// holds this many forecasts end to end.
inline constexpr double direct_weight_trials = 60;

class Direct {
 public:
  // Fits the ranges of steps up to `horizon` for which the adjusted series `x` has samples.
  Direct(const Blend& blend, Values x, Index horizon) {
    for (const Season& season : blend.seasons) periods_.push_back(season.period());
    const Index size = std::ssize(direct_means) + std::ssize(periods_);
    for (Index first = 0, end = 1; first < horizon; first = std::exchange(end, 2 * end)) {
      const Index count = x.size() - end;
      if (count < std::max(min_direct_samples, end)) break;
      const TileBuffer samples(size + 1, count);
      for (Index k = 0; k < count; ++k) {
        const Index step = first + k % (end - first);
        samples.matrix().col(k) << features(x.head(k + 1), step), x[k + 1 + step] - x[k];
      }
      readouts_.push_back(ridge_by_gcv(samples, Vector::Ones(size)).weights);
    }
  }

  // The direct forecast less the recursive `path`, on the model's scale; 0 past the last range.
  Vector departures(const Decomposition& parts, Values path) const {
    const Vector& x = parts.adjusted;
    Vector result = Vector::Zero(path.size());
    for (Index step = 0; step < path.size(); ++step) {
      const std::size_t range = std::bit_width(std::size_t(step));
      if (range >= readouts_.size()) break;
      const Vector& weights = readouts_[range];
      const Index size = weights.size() - 1, row = x.size() + step;
      const double move = weights.head(size).dot(features(x, step)) + weights[size];
      result[step] = x[x.size() - 1] + move + parts.seasonal[row] + parts.effect[row] - path[step];
    }
    return result;
  }

 private:
  // After the means, for each season: the move over the same steps in the latest cycle with both.
  Vector features(Values x, Index step) const {
    const Index last = x.size() - 1;
    Vector values(std::ssize(direct_means) + std::ssize(periods_));
    Index i = 0;
    for (const Index rows : direct_means)
      values[i++] = x.tail(std::min(rows, x.size())).mean() - x[last];
    for (const Index period : periods_) {
      const Index from = last - round_up(step + 1, period);
      values[i++] = from < 0 ? 0 : x[from + step + 1] - x[from];
    }
    return values;
  }

  std::vector<Index> periods_;
  std::vector<Vector> readouts_;
};

// The share of its departure that corrects each step: by least squares on the held-out `errors` of
// that step and the half before it, shrunk where they are few. Later steps are not corrected.
inline Vector direct_weights(const Matrix& errors, const Matrix& departures, Index span) {
  Vector cross = Vector::Zero(errors.cols() + 1), power = cross, weights(errors.cols());
  for (Index step = 0; step < errors.cols(); ++step) {
    cross[step + 1] = cross[step], power[step + 1] = power[step];
    for (Index k = 0; k < errors.rows(); ++k)
      if (std::isfinite(errors(k, step))) {
        cross[step + 1] += errors(k, step) * departures(k, step);
        power[step + 1] += square(departures(k, step));
      }
    const double best =
        (cross[step + 1] - cross[step / 2]) / (power[step + 1] - power[step / 2] + exact_error);
    const double trials = double(span) / double(step + 1);
    weights[step] = std::clamp(best, 0.0, 1.0) * trials / (trials + direct_weight_trials);
  }
  return weights;
}

}  // namespace echocast::automatic
