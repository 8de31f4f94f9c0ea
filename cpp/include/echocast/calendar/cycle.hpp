// The yearly cycle: harmonics fitted to weekly means, beside a trend that may wander and break.
#pragma once

#include "echocast/calendar/days.hpp"

namespace echocast::calendar {

// How much the level and the slope of a local linear trend move in a week, as variances relative to
// that of the noise. They run from a straight line to a random walk, and to a smooth curve.
struct Drift {
  double level, slope;
};
inline constexpr Drift drifts[] = {{0, 0},    {0.004, 0}, {0.03, 0}, {0.2, 0}, {1.5, 0}, {30, 0},
                                   {0, 1e-5}, {0, 3e-4},  {0, 0.01}, {0, 0.5}, {0, 1e3}};

class CycleSearch {
 public:
  // x has a value for each of the days.
  CycleSearch(const Days& days, const Vector& x) {
    const Index count = days.size() / days.week;
    times_.resize(count), means_.resize(count), swings_.resize(count);
    for (Index w = 0; w < count; ++w) {
      const auto week = Eigen::seqN(days.size() - (count - w) * days.week, days.week);
      times_[w] = days.times(week).mean(), means_[w] = x(week).mean();
      swings_[w] = (x(week).array() - means_[w]).abs().mean() + days.swings(week).mean();
    }
    step_ = (times_[count - 1] - times_[0]) / double(count - 1);
    is_averaged_ = days.week > 1;
  }

  Cycle best() const {
    constexpr double two_years = 720;  // less the days that fill no week
    if (!(step_ * double(means_.size()) >= two_years) || harmonic_limit() < 1) return {};
    // Logs change little unless the values span a wide range, so one scale is enough for the test.
    const bool is_positive = means_.minCoeff() > 0;
    const bool is_wide = is_positive && means_.maxCoeff() > 3 * means_.minCoeff();
    const Fit first = fit(is_wide);
    if (!first.is_borne_out) return {};
    if (!is_positive) return first.cycle;
    const Fit second = fit(!is_wide);
    const Fit &logs = is_wide ? first : second, &plain = is_wide ? second : first;
    return logs.cost + swing_cost(logs.cycle) < plain.cost + swing_cost({}) ? logs.cycle
                                                                            : plain.cycle;
  }

 private:
  // The harmonics, and then the series.
  static constexpr Index last = 2 * max_harmonics;
  using Row = Eigen::Matrix<double, 1, last + 1>;
  using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

  struct Fit {
    Cycle cycle;
    double cost = INFINITY;  // Schwarz's criterion
    bool has_slow_waves = false, is_borne_out = false;
  };

  Vector times_, means_, swings_;
  double step_;
  bool is_averaged_;

  Index harmonic_limit() const { return Index(std::min<double>(max_harmonics, year / step_ / 4)); }

  Fit fit(bool logs) const {
    constexpr double margin = 12;  // in Schwarz's criterion: odds of 400 to 1
    const Vector y = logs ? Vector(means_.array().log()) : means_;
    const Flags breaks = breaks_in(y);
    Matrix columns(y.size(), last + 1), surprises(y.size(), last + 1), kept;
    for (Index w = 0; w < y.size(); ++w) columns.row(w) << harmonics_at(times_[w]), y[w] - y[0];
    const double count = double(y.size() - breaks.count());
    if (count < 2 * last) return {};
    const double jacobian = logs ? 2 * breaks.select(0, y.array()).sum() : 0;

    Fit best;
    double cost_of_none = INFINITY;
    Matrix gram(last + 1, last + 1);
    for (const Drift drift : drifts) {
      const double base = jacobian + filter(columns, breaks, drift, surprises);
      gram.setZero().selfadjointView<Eigen::Lower>().rankUpdate(surprises.transpose());
      gram.diagonal() *= 1 + rounding;
      gram.diagonal().array() += count * rounding * rounding;
      // The last row of the factor holds what each harmonic adds to those before it.
      const Matrix factor = gram.llt().matrixL();
      const auto cost_of = [&](Index size) {
        const double error = factor.row(last).tail(last + 1 - size).squaredNorm();
        return base + count * std::log(error) + double(size) * std::log(count);
      };
      cost_of_none = std::min(cost_of_none, cost_of(0));
      for (Index size = 2; size <= 2 * harmonic_limit(); size += 2)
        if (const double cost = cost_of(size); cost < best.cost)
          best = {{weights_of(factor, size, count), logs},
                  cost,
                  has_slow_waves(factor, size, count)},
          kept = surprises;
    }
    if (!std::isfinite(best.cost)) return {};
    best.is_borne_out = best.has_slow_waves && best.cost + margin < cost_of_none &&
                        recurs(kept, best.cycle.weights);
    // A week's mean flattens the quicker waves.
    for (Index k = 0; is_averaged_ && k < last; ++k) {
      const double angle = std::numbers::pi * double(k / 2 + 1) * step_ / year;
      best.cycle.weights[k] *= 7 * std::sin(angle / 7) / std::sin(angle);
    }
    return best;
  }

  // Quick waves alone are some shorter season whose length lies near a fraction of the year.
  static bool has_slow_waves(const Matrix& factor, Index size, double count) {
    constexpr double significant = 13.3;  // chi-squared of two harmonics, at 1%
    const double noise = factor.row(last).tail(last + 1 - size).squaredNorm() / count;
    return factor.row(last).head<4>().squaredNorm() > significant * noise;
  }

  // Least squares on the first `size` waves, with each harmonic shrunk by its share of noise.
  static Harmonics weights_of(const Matrix& factor, Index size, double count) {
    const double noise = factor.row(last).tail(last + 1 - size).squaredNorm() / count;
    Harmonics weights = Harmonics::Zero();
    for (Index k = 0; k < size; k += 2) {
      const auto pair = factor.row(last).segment<2>(k);
      if (pair.squaredNorm() > 2 * noise)
        weights.segment<2>(k) = pair * (1 - 2 * noise / pair.squaredNorm());
    }
    for (Index k = size - 1; k >= 0; --k) {
      weights[k] /= factor(k, k);
      weights.head(k) -= weights[k] * factor.row(k).head(k);
    }
    return weights;
  }

  // One bump is no cycle: taking it out must help both the earlier and the later half.
  static bool recurs(const Matrix& surprises, const Harmonics& weights) {
    const Vector with = surprises.col(last);
    const Vector without = with - surprises.leftCols(last) * weights.transpose();
    const Vector gains = with.cwiseAbs2() - without.cwiseAbs2();
    const double earlier = gains.head(gains.size() / 2).sum(), all = gains.sum();
    constexpr double least_share = 0.05;
    return std::min(earlier, all - earlier) > least_share * all;
  }

  // The weeks at which the level starts afresh: the first two, and those around a jump that has no
  // like in the year before or after.
  Flags breaks_in(const Vector& y) const {
    constexpr double jump = 4, alike = 0.4;  // in deviations; as a share of the jump
    const Index count = y.size() - 1, lag = Index(std::lround(year / step_));
    Vector rises = y.tail(count) - y.head(count);
    rises.array() -= median(rises);
    const double limit = jump * robust_deviation(rises) + rounding;
    Flags breaks = Flags::Zero(y.size());
    breaks.head(2) = true;
    for (Index w = 0; w < count; ++w) {
      bool is_break = std::abs(rises[w]) > limit;
      for (const Index other : {w - lag, w + lag})
        for (Index i = std::max<Index>(other - 1, 0); is_break && i <= other + 1 && i < count; ++i)
          is_break = rises[i] / rises[w] < alike;
      if (is_break) breaks.segment(w, std::min<Index>(3, y.size() - w)) = true;
    }
    return breaks;
  }

  // Runs the Kalman filter of the trend down all columns at once. Their standardised one-step
  // errors go to `surprises`; returns the sum of the logs of those errors' variances.
  static double filter(const Matrix& columns, const Flags& breaks, Drift drift, Matrix& surprises) {
    constexpr double unknown = 1e8;
    Row level = Row::Zero(), slope = Row::Zero();
    double level_variance = 0, covariance = 0, slope_variance = unknown, logs = 0;
    for (Index w = 0; w < columns.rows(); ++w) {
      level += slope;
      level_variance += 2 * covariance + slope_variance + drift.level;
      if (breaks[w] && w != 1) level_variance += unknown;
      covariance += slope_variance, slope_variance += drift.slope;

      const double variance = level_variance + 1;
      const Row error = Row::Map(columns.row(w).data()) - level;
      Row::Map(surprises.row(w).data()) = error * (breaks[w] ? 0 : 1 / std::sqrt(variance));
      if (!breaks[w]) logs += std::log(variance);
      level += level_variance / variance * error, slope += covariance / variance * error;
      slope_variance -= covariance * covariance / variance;
      covariance /= variance, level_variance /= variance;
    }
    return logs;
  }

  // A cycle that multiplies also scales the swings within each week. This is how badly `cycle`
  // accounts for their change over a quarter, in the units of `Fit::cost`.
  double swing_cost(const Cycle& cycle) const {
    if (swings_.minCoeff() <= rounding) return 0;
    Vector logs(swings_.size());
    for (Index w = 0; w < logs.size(); ++w) logs[w] = std::log(cycle.at(times_[w]).off(swings_[w]));
    const Index count = logs.size() - Index(year / 4 / step_);
    constexpr double least_change = 0.1;  // exact swings must not outvote the means
    const double change = (logs.tail(count) - logs.head(count)).squaredNorm() / double(count);
    return double(count) * std::log(change + least_change * least_change);
  }
};

}  // namespace echocast::calendar
