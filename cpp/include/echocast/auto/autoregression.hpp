// An autoregression on seasonal lags, alone or widened by Fourier features and reservoirs.
#pragma once

#include <span>

#include "echocast/auto/statistics.hpp"
#include "echocast/features/ring.hpp"
#include "echocast/readout/gcv.hpp"

namespace echocast::automatic {

using LaneRow = Eigen::Array<double, 1, lanes>;
using LaneRows = Eigen::Array<double, Eigen::Dynamic, lanes, Eigen::RowMajor>;

// The random numbers behind the reservoirs' weights, which all series of a panel share.
using Draws = std::span<const double>;
inline constexpr Index max_reservoir_size = 24;
inline constexpr Index draw_count = max_reservoir_size * RingReservoirs::draws_per_unit * lanes;

// A ring forgets its first state within the warm-up: 0.8^48 is 2e-5.
inline constexpr double ring_radius = 0.8, ring_bias = 0.5;
inline constexpr Index ring_warm_up = 48;
// The ridge holds nonlinear features back more than lags, so that they must earn their weight.
inline constexpr double nonlinear_emphasis = 0.5;
// A closed loop may leave the range of the values seen by this share of it, and no further.
inline constexpr double output_margin = 0.5;

// The fewest rows to train a readout on, and the fewest that can spare some to rank the members.
inline constexpr Index min_autoregression_rows = 12, long_rows = 200;
// The first rows, whose lags are unknown, are not learnt from: up to half of a long series, but
// only a twentieth of a shorter one.
inline constexpr Index short_skipped_parts = 20;
// Bounds the cost where long seasons widen the window.
inline constexpr Index max_learnt_rows = 8000;

// A few regressors act with delays too; many would swamp the readout.
inline constexpr Index max_delayed_regressors = 4, regressor_rows = 4;
// A regressor's square stops at three deviations, so that one wild value cannot rule the fit.
inline constexpr double max_regressor_square = 9;

// With reservoirs, each lane has its own, with its own ridge readout and closed loop.
struct Autoregression {
  Index difference = 0;  // the lag at which the series is differenced, if not 0
  std::vector<Index> lags;
  Index reservoir_size = 0;     // 0 leaves a plain linear autoregression
  double input_scaling = 0.25;  // of the reservoirs: the higher, the less linear
  double centre = 0, spread = 1, low = 0, high = 0;
  Vector readouts = {};

  void fields(auto& visit) {
    visit("difference", difference), visit("lags", lags), visit("reservoir_size", reservoir_size);
    visit("input_scaling", input_scaling), visit("centre", centre), visit("spread", spread);
    visit("low", low), visit("high", high), visit("readouts", readouts);
  }

  Index copies() const { return reservoir_size ? lanes : 1; }
  Index inputs(Index regressors) const {
    return std::ssize(lags) + regressors * (delays(regressors) + 1);
  }
  Index features(Index regressors) const {
    return inputs(regressors) + (reservoir_size ? 2 + reservoir_size : 0);
  }
  Index rows_needed() const { return difference + lags.back(); }

  bool is_sound(Index regressors) const {
    return !lags.empty() && lags[0] > 0 && std::ranges::is_sorted(lags) &&
           reservoir_size <= max_reservoir_size && reservoir_size % RingReservoirs::group == 0 &&
           readouts.size() == copies() * (features(regressors) + 1);
  }

  // Returns the mean squared error one step ahead. Row t of `regressors` goes with y[t].
  double fit(Values y, ConstView regressors, const Draws& draws) {
    Vector z = differences(y, difference);
    centre = z.mean(), spread = std::max(deviation(z), rounding);
    z = (z.array() - centre) / spread;
    const double margin = output_margin * (z.maxCoeff() - z.minCoeff());
    low = z.minCoeff() - margin, high = z.maxCoeff() + margin;

    const Index size = features(regressors.cols());
    const Index skipped =
        std::min(lags.back(), z.size() / (z.size() < long_rows ? short_skipped_parts : 2));
    const Index count = std::min(z.size() - skipped, max_learnt_rows), first = z.size() - count;
    const TileBuffer samples(copies() * (size + 1), count);
    const LaneRows series = z.array().replicate<1, lanes>();
    LaneRows column = LaneRows::Zero(size + 1, lanes);
    for (Index t = std::max<Index>(first - ring_warm_up, 0); t < z.size(); ++t) {
      advance(column, series, t, regressors, t + difference, draws);
      column.row(size) = z[t];
      if (t < first) continue;
      for (Index lane = 0; lane < copies(); ++lane)
        for (Index i = 0; i <= size; ++i)
          samples.row(lane * (size + 1) + i)[t - first] = column(i, lane);
    }

    Vector emphasis = Vector::Constant(size, nonlinear_emphasis);
    emphasis.head(inputs(regressors.cols())).setOnes();
    readouts.resize(copies() * (size + 1));
    double error = 0;
    for (Index lane = 0; lane < copies(); ++lane) {
      const GcvFit fit = ridge_by_gcv(samples.slice(lane * (size + 1), size + 1), emphasis);
      Eigen::Map<Matrix>(readouts.data(), size + 1, copies()).col(lane) = fit.weights;
      error += fit.error * square(spread) / double(copies());
    }
    return error;
  }

  // The median of the closed loops. `regressors` runs on through the horizon.
  Vector forecast(Values y, ConstView regressors, Index horizon, const Draws& draws) const {
    const Index known = std::min(y.size() - difference, lags.back() + ring_warm_up);
    const Index size = features(regressors.cols()), offset = y.size() - known;
    LaneRows series(known + horizon, lanes), column = LaneRows::Zero(size + 1, lanes);
    series.topRows(known) =
        ((differences(y.tail(known + difference), difference).array() - centre) / spread)
            .replicate<1, lanes>();
    column.row(size) = 1;
    // Newer rows may have left the training range, and the bounds give way to them.
    const double margin = (high - low) * output_margin / (1 + 2 * output_margin);
    const double least = std::min(low, series.col(0).head(known).minCoeff() - margin);
    const double most = std::max(high, series.col(0).head(known).maxCoeff() + margin);
    const LaneRows weights = Eigen::Map<const Matrix>(readouts.data(), size + 1, copies())
                                 .replicate(1, lanes / copies());
    for (Index t = reservoir_size ? std::max<Index>(known - ring_warm_up, 0) : known;
         t < known + horizon; ++t) {
      advance(column, series, t, regressors, t + offset, draws);
      if (t < known) continue;
      LaneRow next = LaneRow::Zero();
      for (Index i = 0; i <= size; ++i) next += weights.row(i) * column.row(i);
      series.row(t) = next.max(least).min(most);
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
  static Index delays(Index regressors) {
    return regressors <= max_delayed_regressors ? regressor_rows : 1;
  }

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
      // A square, for effects such as that of cold and heat alike on a load.
      const auto bowl = [&](Index by) { return std::min(square(back(by)), max_regressor_square); };
      column.row(row++) = bowl(0) - (difference ? bowl(difference) : 0);
    }
    if (!reservoir_size) return;
    const Index count = row;
    const LaneRow angle = column.row(0);
    column.row(row++) = angle.sin(), column.row(row++) = angle.cos();
    const RingReservoirs rings{draws.data(), reservoir_size, ring_radius, input_scaling, ring_bias};
    rings.step(column.data(), count, &column(row, 0));
  }
};

}  // namespace echocast::automatic
