// A moving level, seasonal profiles and a trend for each input: additive Holt-Winters smoothing
// with any number of seasons. It learns them from the rows as they pass, starting from zeros.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "echocast/support/tile.hpp"

namespace echocast {

// One input's state is its trend, then a profile for each period. The level has period 1.
class Smoother {
 public:
  // A profile takes `rates` of each error, the longest first. The longest, and the trend, are plain
  // means of all they have seen until their rates are the larger. A negative rate means no trend.
  Smoother(std::vector<Index> periods, std::vector<double> rates, double trend_rate)
      : periods_(std::move(periods)), rates_(std::move(rates)), trend_rate_(trend_rate) {
    require(!periods_.empty() && periods_.size() <= max_periods && periods_.front() == 1 &&
                std::ranges::is_sorted(periods_) && periods_.back() <= max_period &&
                rates_.size() == periods_.size() && trend_rate <= 1 &&
                std::ranges::all_of(rates_, [](double rate) { return rate >= 0 && rate <= 1; }),
            "the baseline has periods or rates out of range");
    for (const Index period : periods_) starts_.push_back(size_), size_ += period;
  }

  Index state_size() const { return size_; }

  // The forecast `lead` rows after the first `seen`, of which there is at least one.
  double forecast(const double* state, Index seen, Index lead = 1) const {
    Index last = std::ssize(periods_) - 1;
    if (seen < periods_[last]) {  // repeat the longest season that has been seen whole
      const double* rows = state + starts_[last];
      while (periods_[last] > seen) --last;
      return rows[seen - periods_[last] + (lead - 1) % periods_[last]];
    }
    double sum = state[level] + trend_rows(lead) * state[trend];
    for (Index j = 1; j <= last; ++j) sum += state[place(j, seen + lead - 1)];
    return sum;
  }

  // Takes in the row after the first `seen`, and returns its error.
  double update(double* state, Index seen, double value) const {
    const Index last = std::ssize(periods_) - 1, longest = periods_[last];
    const double error = seen ? value - forecast(state, seen) : 0;
    if (seen < longest) return state[starts_[last] + seen] = value, error;

    double rest = error, rise = 0;
    for (Index j = last; j >= 0; --j) {
      const double mean_rate = j == last ? 1 / double(seen / longest + 1) : 0;
      const double change = rest * std::max(rates_[j], mean_rate);
      state[place(j, seen)] += change, rest -= change, rise += change / double(periods_[j]);
    }
    state[level] += state[trend], state[trend] *= 1 - damping();
    if (trend_rate_ >= 0) state[trend] += rise * std::max(trend_rate_, 1 / double(seen));
    return error;
  }

 private:
  static constexpr Index trend = 0, level = 1, max_period = 1 << 20;
  static constexpr std::size_t max_periods = 8;

  // A trend that changes quickly will not last, so it fades at half its rate.
  double damping() const { return std::max(trend_rate_, 0.0) / 2; }

  double trend_rows(Index lead) const {
    if (lead == 1 || damping() == 0) return double(lead);
    return (1 - std::pow(1 - damping(), double(lead))) / damping();
  }

  Index place(Index j, Index row) const { return starts_[j] + (j ? row % periods_[j] : 0); }

  std::vector<Index> periods_, starts_;
  std::vector<double> rates_;
  double trend_rate_;
  Index size_ = level;
};

// The smoother of every input. Its state is the number of rows seen, then that of each input.
struct Baseline {
  Smoother smoother;
  Vector gains;  // for each input, what scales its errors to a usual size of 1

  Index state_size() const { return 1 + gains.size() * smoother.state_size(); }

  // A saved state may hold any number there.
  static Index rows_seen(const double* state) {
    constexpr double most = 0x1p53;
    return *state >= 0 && *state < most ? Index(*state) : 0;
  }

  // Writes the scaled errors of one column of `rows`, and replaces it by the forecast of the next.
  template <class T>
  void step(double* state, Index seen, const TileOf<T>& rows, const TileOf<T>& errors,
            Index column) const {
    for (Index i = 0; i < gains.size(); ++i) {
      double* own = state + 1 + i * smoother.state_size();
      T& value = rows.row(i)[column];
      errors.row(i)[column] = gains(i) * smoother.update(own, seen, value);
      value = smoother.forecast(own, seen + 1);
    }
  }
};

// The root mean square error of forecasts from the rows after `first`, averaged over the rising
// `leads`. Later origins weigh more. A readout can carry the last error forward, so each forecast
// adds it, fading at the best of these rates for each row.
inline double smoothing_error(const Smoother& smoother, std::span<const double> series, Index first,
                              std::span<const Index> leads, std::span<const double> fadings) {
  constexpr Index most_origins = 1500;
  const Index rows = std::ssize(series), count = std::ssize(leads);
  require(first > 0 && count > 0 && std::ranges::is_sorted(leads) && leads.front() > 0 &&
              leads.back() <= rows - first,
          "the leads do not fit in the series");
  // Origins 11 rows apart pass through every phase of the calendar's seasons.
  const Index stride = rows - first > most_origins ? 11 : 1;

  std::vector<double> state(smoother.state_size());
  Eigen::Array4Xd sums = Eigen::Array4Xd::Zero(4, count);
  for (Index seen = 1; seen < rows; ++seen) {
    const double last = smoother.update(state.data(), seen - 1, series[seen - 1]);
    if (seen < first || (seen - first) % stride) continue;
    for (Index k = 0; k < count && seen + leads[k] <= rows; ++k) {
      const double error =
          series[seen + leads[k] - 1] - smoother.forecast(state.data(), seen, leads[k]);
      sums.col(k) += double(seen) * Eigen::Array4d(1, error * error, error * last, last * last);
    }
  }
  double least = INFINITY;
  for (const double fading : fadings) {
    double total = 0;
    for (Index k = 0; k < count; ++k) {
      const double share = std::pow(fading, double(leads[k]));
      const double squares = sums(1, k) - share * (2 * sums(2, k) - share * sums(3, k));
      total += std::sqrt(std::max(squares, 0.0) / sums(0, k));
    }
    least = std::min(least, total / double(count));
  }
  return least;
}

}  // namespace echocast
