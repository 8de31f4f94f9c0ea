// A series as one value a day, and what each day would be without the calendar.
#pragma once

#include <Eigen/Cholesky>
#include <vector>

#include "echocast/calendar/effects.hpp"
#include "echocast/support/quantile.hpp"

namespace echocast::calendar {

inline constexpr Index min_days = 118;    // four months, less a part of a day at each end
inline constexpr double rounding = 1e-9;  // of values that were scaled to at most 1

// The standard deviation of normal noise about zero, whatever the outliers.
inline double robust_deviation(const Vector& x) { return 1.4826 * median(x.cwiseAbs()); }

// The means of whole days. Rows that lie a day or more apart stay as they are.
struct Days {
  Vector times, values;
  Vector swings;  // how far a day's rows lie from their mean
  Matrix exog;    // standardised, and then squared as well: demand rises with heat and with cold
  Index week;     // days with rows in a week; 1 if rows are further apart than days

  Index size() const { return values.size(); }

  static Days of(Times times, const Vector& y, ConstView exog) {
    std::vector<Index> starts{0};
    double today = std::floor(times[0]);
    for (Index t = 1; t < y.size(); ++t)
      if (times[t] >= today + 1) starts.push_back(t), today = std::floor(times[t]);
    starts.push_back(y.size());
    // The first and the last day may lack some hours.
    const Index skip = std::ssize(starts) <= y.size();
    const Index count = std::max<Index>(std::ssize(starts) - 1 - 2 * skip, 0), width = exog.cols();

    Days days{Vector(count), Vector(count), Vector(count), Matrix(count, 2 * width), 0};
    for (Index d = 0; d < count; ++d) {
      const Index start = starts[d + skip], rows = starts[d + skip + 1] - start;
      days.times[d] = times.segment(start, rows).mean();
      days.values[d] = y.segment(start, rows).mean();
      days.swings[d] = (y.segment(start, rows).array() - days.values[d]).abs().mean();
      days.week += std::floor(days.times[d]) < std::floor(days.times[0]) + 7;
    }
    for (Index j = 0; j < width; ++j) {
      const Vector column = standardized(exog.col(j)), squares = standardized(column.cwiseAbs2());
      for (Index d = 0; d < count; ++d) {
        const Index start = starts[d + skip], rows = starts[d + skip + 1] - start;
        days.exog(d, j) = column.segment(start, rows).mean();
        days.exog(d, width + j) = squares.segment(start, rows).mean();
      }
    }
    return days;
  }

  // The part of x that the regressors explain. Each day is compared with the weeks before and after
  // it, so that no shared trend or season passes for an effect.
  Vector explained(const Vector& x) const {
    constexpr double ridge = 0.002;  // silences a regressor that barely moves within weeks
    if (!exog.cols()) return Vector::Zero(size());
    const Index count = size() - 2 * week;
    const auto contrast = [&](const auto& z) -> Matrix {
      return z.middleRows(week, count) - (z.topRows(count) + z.bottomRows(count)) / 2;
    };
    const Matrix design = contrast(exog);
    Matrix gram = design.transpose() * design;
    gram.diagonal().array() += ridge * double(count);
    return exog * gram.llt().solve(Vector(design.transpose() * contrast(x)));
  }

  // For each day, the median of the same weekday in the six nearest other weeks. It follows trends,
  // level shifts and the weekly season, but no run of days that is shorter than three weeks.
  Vector usual(const Vector& x) const {
    constexpr Index reach = 3;
    // Near an end the other weeks lie on one side, and must be moved along the trend.
    const Index lag = 4 * week, span = 8 * week;
    const Vector rises = (x.tail(size() - lag) - x.head(size() - lag)) / 4;
    const double first_slope = median(rises.head(span)), last_slope = median(rises.tail(span));

    Vector result(size());
    for (Index d = 0; d < size(); ++d) {
      Index from = -reach;
      while (d + from * week < 0) ++from;
      while (d + (from + 2 * reach) * week >= size()) --from;
      const double slope = from > -reach ? first_slope : (from < -reach ? last_slope : 0);
      std::array<double, 2 * reach> near;
      for (Index i = 0; i < 2 * reach; ++i) {
        const Index weeks = from + i + (from + i >= 0);
        near[i] = x[d + weeks * week] - slope * double(weeks);
      }
      result[d] = median_of_six(near);
    }
    return result;
  }

  // The size of the noise on each day, which may change with the weekday and over the months.
  Vector noise(const Vector& errors) const {
    constexpr double least_share = 0.25;  // of the mean error, as most errors may be exactly zero
    const double least = least_share * errors.cwiseAbs().mean() + rounding;
    const auto deviation = [&](const Vector& x) { return std::max(robust_deviation(x), least); };
    Vector result(size());
    for (Index weekday = 0; weekday < week; ++weekday) {
      const auto same = Eigen::seq(weekday, size() - 1, week);
      result(same).setConstant(deviation(errors(same)));
    }
    const double overall = result.head(week).mean();
    result /= overall;
    const Index blocks = std::max<Index>(size() / (10 * week), 1);
    for (Index b = 0; b < blocks; ++b) {
      const auto block = Eigen::seq(b * size() / blocks, (b + 1) * size() / blocks - 1);
      result(block) *= deviation(errors(block).cwiseQuotient(result(block)));
    }
    return result;
  }

 private:
  static Vector standardized(Vector x) {
    x /= std::max(x.cwiseAbs().maxCoeff(), 1e-300);
    x.array() -= x.mean();
    return x / std::max(x.norm() / std::sqrt(double(x.size())), rounding);
  }

  // By a sorting network, which has no branches to mispredict.
  static double median_of_six(std::array<double, 6> x) {
    const auto order = [&](int i, int j) {
      const double low = std::min(x[i], x[j]);
      x[j] = std::max(x[i], x[j]), x[i] = low;
    };
    order(0, 5), order(1, 3), order(2, 4), order(1, 2), order(3, 4), order(0, 3), order(2, 5);
    order(0, 1), order(2, 3), order(4, 5), order(1, 2), order(3, 4);
    return (x[2] + x[3]) / 2;
  }
};

}  // namespace echocast::calendar
