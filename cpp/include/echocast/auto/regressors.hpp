// The direct effect of the regressors.
#pragma once

#include "echocast/auto/scale.hpp"
#include "echocast/readout/gcv.hpp"

namespace echocast::automatic {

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
      regressors.inverse_spreads[j] = is_constant_up_to_rounding(column) ? 0 : 1 / scale.spread;
    }
    const Index count = y.size() - period - 2;
    if (!width || count < 2) return regressors;

    const Matrix standard = regressors.standardize(exog);
    const TileBuffer samples(3 * (width + 1), count);
    Vector novelty(width + 1);
    for (Index j = 0; j <= width; ++j) {
      const Vector x = differences(j < width ? Vector(standard.col(j)) : Vector(y), period);
      for (Index i = 0; i < 3; ++i) samples.matrix().row(3 * j + i) = x.segment(i, count);
      novelty[j] = std::min(deviation(x), deviation(differences(x)));
    }
    const GcvFit fit = ridge_by_gcv(samples, Vector::Ones(samples.rows - 1));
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
