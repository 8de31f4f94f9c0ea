// An autoregression on seasonal lags, alone or widened by Fourier features and reservoirs.
#pragma once

#include "echocast/auto/gcv.hpp"

namespace echocast::automatic {

using LaneRow = Eigen::Array<double, 1, lanes>;
using LaneRows = Eigen::Array<double, Eigen::Dynamic, lanes, Eigen::RowMajor>;

// Uniform numbers in [-1, 1], one column a reservoir, which all series of a panel share.
using Draws = Eigen::Map<const LaneRows>;
inline constexpr Index max_units = 24, draws_per_unit = 32;
inline constexpr Index unit_group = 4;  // units come in groups, whose sums run side by side

// One reservoir a lane, each with its own weights, ridge readout and closed loop. The units of a
// reservoir form a ring (Rodan and Tino, 2011), which needs no eigenvalue to set its radius.
struct Autoregression {
  Index difference = 0;  // the lag at which the series is differenced, if not 0
  std::vector<Index> lags;
  Index units = 0;     // 0 leaves a plain linear autoregression
  double gain = 0.25;  // of the reservoirs' inputs: the higher, the less linear
  double centre = 0, spread = 1, low = 0, high = 0;
  Vector readouts = {};

  void fields(auto& visit) {
    visit("difference", difference), visit("lags", lags), visit("reservoir_size", units);
    visit("input_scaling", gain), visit("centre", centre), visit("spread", spread);
    visit("low", low), visit("high", high), visit("readouts", readouts);
  }

  Index copies() const { return units ? lanes : 1; }
  Index inputs(Index regressors) const {
    return std::ssize(lags) + regressors * (delays(regressors) + 1);
  }
  Index features(Index regressors) const { return inputs(regressors) + (units ? 2 + units : 0); }
  Index rows_needed() const { return difference + lags.back(); }

  bool is_sound(Index regressors) const {
    return !lags.empty() && lags[0] > 0 && std::ranges::is_sorted(lags) && units <= max_units &&
           units % unit_group == 0 && readouts.size() == copies() * (features(regressors) + 1);
  }

  // Returns the mean squared error one step ahead. Row t of `regressors` goes with y[t].
  double fit(Values y, ConstView regressors, const Draws& draws) {
    Vector z = differences(y, difference);
    centre = z.mean(), spread = std::max(deviation(z), 1e-12);
    z = (z.array() - centre) / spread;
    const double margin = 0.5 * (z.maxCoeff() - z.minCoeff());
    low = z.minCoeff() - margin, high = z.maxCoeff() + margin;

    const Index size = features(regressors.cols());
    // A short series cannot spare the rows whose seasonal lags are unknown.
    const Index spared = std::min(lags.back(), z.size() / (z.size() < 200 ? 20 : 2));
    const Index count = std::min<Index>(z.size() - spared, 8000), first = z.size() - count;
    const TileBuffer samples(copies() * (size + 1), count);
    const LaneRows series = z.array().replicate<1, lanes>();
    LaneRows column = LaneRows::Zero(size + 1, lanes);
    for (Index t = std::max<Index>(first - warm_up, 0); t < z.size(); ++t) {
      advance(column, series, t, regressors, t + difference, draws);
      column.row(size) = z[t];
      if (t < first) continue;
      for (Index lane = 0; lane < copies(); ++lane)
        for (Index i = 0; i <= size; ++i)
          samples.row(lane * (size + 1) + i)[t - first] = column(i, lane);
    }

    Vector emphasis = Vector::Constant(size, 0.5);
    emphasis.head(inputs(regressors.cols())).setOnes();
    readouts.resize(copies() * (size + 1));
    double error = 0;
    for (Index lane = 0; lane < copies(); ++lane) {
      const RidgeFit fit = ridge_by_gcv(samples.slice(lane * (size + 1), size + 1), emphasis);
      Eigen::Map<Matrix>(readouts.data(), size + 1, copies()).col(lane) = fit.weights;
      error += fit.error * square(spread) / double(copies());
    }
    return error;
  }

  // The median of the closed loops. `regressors` runs on through the horizon.
  Vector forecast(Values y, ConstView regressors, Index horizon, const Draws& draws) const {
    const Index known = std::min(y.size() - difference, lags.back() + warm_up);
    const Index size = features(regressors.cols()), offset = y.size() - known;
    LaneRows series(known + horizon, lanes), column = LaneRows::Zero(size + 1, lanes);
    series.topRows(known) =
        ((differences(y.tail(known + difference), difference).array() - centre) / spread)
            .replicate<1, lanes>();
    column.row(size) = 1;
    const LaneRows weights = Eigen::Map<const Matrix>(readouts.data(), size + 1, copies())
                                 .replicate(1, lanes / copies());
    for (Index t = units ? std::max<Index>(known - warm_up, 0) : known; t < known + horizon; ++t) {
      advance(column, series, t, regressors, t + offset, draws);
      if (t < known) continue;
      LaneRow next = LaneRow::Zero();
      for (Index i = 0; i <= size; ++i) next += weights.row(i) * column.row(i);
      series.row(t) = next.max(low).min(high);
    }
    auto paths = series.bottomRows(horizon);
    paths = paths * spread + centre;
    Vector path(horizon);
    for (Index h = 0; h < horizon; ++h) {
      if (difference && h < difference) paths.row(h) += y[y.size() + h - difference];
      if (difference && h >= difference) paths.row(h) += paths.row(h - difference);
      path[h] = median(paths.row(h).head(copies()).transpose());
    }
    return path;
  }

 private:
  static constexpr Index warm_up = 48;

  // A few regressors act with delays too.
  static Index delays(Index regressors) { return regressors <= 4 ? 4 : 1; }

  // Turns the features for row t - 1 into those for row t: lags, regressors, Fourier terms of the
  // newest value, reservoir state. Rows before the first count as average.
  [[gnu::flatten]] void advance(LaneRows& column, const LaneRows& series, Index t,
                                ConstView regressors, Index exog_row, const Draws& draws) const {
    Index row = 0;
    for (const Index lag : lags)
      column.row(row++) = t < lag ? LaneRow::Zero() : LaneRow(series.row(t - lag));
    for (Index j = 0; j < regressors.cols(); ++j) {
      const auto back = [&](Index by) { return regressors(std::max<Index>(exog_row - by, 0), j); };
      for (Index delay = 0; delay < delays(regressors.cols()); ++delay)
        column.row(row++) = back(delay) - (difference ? back(delay + difference) : 0);
      // A bounded square, for effects such as that of cold and heat alike on a load.
      const auto bowl = [&](Index by) { return std::min(square(back(by)), 9.0); };
      column.row(row++) = bowl(0) - (difference ? bowl(difference) : 0);
    }
    if (!units) return;
    const Index count = row;
    const LaneRow angle = column.row(0);
    column.row(row++) = angle.sin(), column.row(row++) = angle.cos();
    const double scaling = gain / std::sqrt(double(count));
    // The ring is walked backwards, so that each unit reads its neighbour's old state.
    const LaneRow closing = column.row(row + units - 1);
    for (Index first = units - unit_group; first >= 0; first -= unit_group) {
      const auto draw = [&](Index k, Index j) {
        return draws.row((first + k) * draws_per_unit + (j & (draws_per_unit - 1)));
      };
      LaneRow sums[unit_group];
      simd::unroll<unit_group>([&](Index k) {
        const LaneRow neighbour = first + k ? LaneRow(column.row(row + first + k - 1)) : closing;
        sums[k] = 0.8 * neighbour + 0.5 * draw(k, 0);
      });
      for (Index j = 0; j < count; ++j) {
        const LaneRow input = scaling * column.row(j);
        simd::unroll<unit_group>([&](Index k) { sums[k] += draw(k, j + 1) * input; });
      }
      simd::unroll<unit_group>([&](Index k) { column.row(row + first + k) = sums[k].tanh(); });
    }
  }
};

}  // namespace echocast::automatic
