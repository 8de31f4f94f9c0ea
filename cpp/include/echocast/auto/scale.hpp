// What is settled before the seasons: lone spikes, the scale, and the direct effect of regressors.
#pragma once

#include "echocast/auto/gcv.hpp"

namespace echocast::automatic {

// Replaces lone spikes by what their neighbours and the same phase of other cycles suggest.
inline Vector without_spikes(Vector x, Index period) {
  if (x.size() < 16) return x;
  Vector bends = -0.5 * differences(differences(x));
  for (Index phase = 0; phase < period; ++phase) {
    auto same = bends(Eigen::seq(phase, bends.size() - 1, period));
    same.array() -= median(same);
  }
  const double limit = 4 * quantile(bends.cwiseAbs(), 0.9) + 1e-9;
  for (Index t = 1; t + 1 < bends.size(); ++t)
    if (std::abs(bends[t]) > limit &&
        std::max(bends[t - 1] / bends[t], bends[t + 1] / bends[t]) < -0.3)
      x[t + 1] -= bends[t];
  // The last bend has one neighbour, which is -1/2 of it for a spike and -1 for a new level.
  // With less to confirm it, the spike must be larger.
  if (const Index t = bends.size() - 1;
      std::abs(bends[t]) > 3 * limit && std::abs(bends[t - 1] / bends[t] + 0.5) < 0.1)
    x[t + 1] -= bends[t];
  return x;
}

// Standardised values, or centred logarithms.
struct Scale {
  bool log = false;
  double centre = 0, spread = 1;
  double floor = -INFINITY;  // forecasts of a series that was never negative stop here

  void fields(auto& visit) {
    visit("log", log), visit("centre", centre), visit("spread", spread), visit("floor", floor);
  }

  static Scale fit(Values y, bool log) {
    const double least = y.minCoeff();
    if (log) return {true, y.array().log().mean(), 1, least / 20};
    // Dividing first avoids overflow, and subtracting first keeps a constant exact.
    const double centre = y[0] + ((y.array() - y[0]) / double(y.size())).sum();
    const double reach = (y.array() - centre).abs().maxCoeff();
    return {false, centre, reach > 0 ? reach * deviation((y.array() - centre).matrix() / reach) : 1,
            least >= 0 ? 0 : -INFINITY};
  }

  Vector apply(Values y) const {
    if (log) return y.array().max(floor).log() - centre;
    return (y.array() - centre) / spread;
  }

  Vector undo(Values x) const {
    if (log) return (x.array() + centre).min(700).exp();
    return x.array() * spread + centre;
  }
};

// Standardises exogenous columns, and holds the effect that each has in the same row.
struct Regressors {
  Vector centres, inverse_spreads, effects;

  void fields(auto& visit) {
    visit("centres", centres), visit("inverse_spreads", inverse_spreads), visit("effects", effects);
  }

  Matrix standardize(ConstView exog) const {
    return (exog.rowwise() - centres.transpose()) * inverse_spreads.asDiagonal();
  }

  // Regresses y on the regressors and on the two rows before of both, all differenced at `period`,
  // so that neither a shared season nor a shared trend passes for an effect.
  static Regressors fit(Values y, ConstView exog, Index period) {
    const Index width = exog.cols();
    Regressors regressors{Vector(width), Vector(width), Vector::Zero(width)};
    for (Index j = 0; j < width; ++j) {
      const Vector column = exog.col(j);
      const Scale scale = Scale::fit(column, false);
      regressors.centres[j] = scale.centre;
      regressors.inverse_spreads[j] = column.minCoeff() < column.maxCoeff() ? 1 / scale.spread : 0;
    }
    const Index count = y.size() - period - 2;
    if (!width || count < 6) return regressors;

    const Matrix standard = regressors.standardize(exog);
    const TileBuffer samples(3 * (width + 1), count);
    Vector novelty(width + 1);
    for (Index j = 0; j <= width; ++j) {
      const Vector x = differences(j < width ? Vector(standard.col(j)) : Vector(y), period);
      for (Index i = 0; i < 3; ++i) samples.matrix().row(3 * j + i) = x.segment(i, count);
      novelty[j] = std::min(deviation(x), deviation(differences(x)));
    }
    const RidgeFit fit = ridge_by_gcv(samples, Vector::Ones(samples.rows - 1));
    for (Index j = 0; j < width; ++j) {
      // An effect within its own standard error is dropped, and a larger one shrunk.
      const double effect = fit.weights[3 * j + 2];
      const double signal = square(effect * novelty[j]) * double(count);
      if (signal > fit.error) regressors.effects[j] = effect * (1 - fit.error / signal);
    }
    return regressors;
  }
};

}  // namespace echocast::automatic
