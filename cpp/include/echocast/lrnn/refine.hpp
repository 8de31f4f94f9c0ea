// Variable projection: Levenberg-Marquardt steps on the logarithms of the eigenvalues, with the
// readout solved exactly at each and Kaufman's approximation of the Jacobian.
#pragma once

#include "echocast/lrnn/projection.hpp"

namespace echocast::lrnn {

struct Stopping {
  int steps = 50;
  // Below this squared error, a rejected step is put down to rounding.
  double rounding = 0;
  // If positive: stop as soon as the squared error is this low, or plainly will not be.
  double goal = 0;
};

struct Fit {
  Blocks blocks;
  double squared_error = 0;
};

// The squared error, and the triangular factor of [Jacobian | residual].
struct Linearisation : Fit {
  Index parameters = 0;
  Matrix factor;

  Linearisation(Blocks start, const Sequences& sequences, Team& team) : Fit{std::move(start)} {
    for (const Block& block : blocks) parameters += block.parameters();
    factor.setZero(parameters + 1, parameters + 1);
    for (const ConstView& series : sequences) {
      const Projection fit(Basis(blocks, series.rows(), true), series, rounding_ridge, team);
      squared_error += fit.squared_error();
      const Matrix weights = fit.weights();
      for (Index channel = 0; channel < fit.channels; ++channel)
        team.checkpoint(), absorb_rows(writable(factor), view(rows_for(fit, weights, channel)));
    }
  }

  // What a full Gauss-Newton step promises.
  double promised_gain() const { return factor.col(parameters).head(parameters).squaredNorm(); }

  // The blocks after one damped step.
  Blocks stepped(double damping) const {
    Matrix damped = factor;
    add_ridge(damped, parameters, std::sqrt(damping));
    const Matrix step = back_substitute(damped, damped.topRightCorner(parameters, 1));
    Blocks moved = blocks;
    for (Index next = 0; Block& block : moved) {
      if (!block.parameters()) continue;
      // The limit keeps a mode with almost no weight from leaping to zero or infinity.
      const auto take = [&] { return std::clamp(step(next++), -1.0, 1.0); };
      const bool pair = block.parts() == 2;
      if (block.freedom == Freedom::all) block.value *= std::exp(take());
      if (!pair) continue;
      const Complex turned = block.value * std::polar(1.0, take());
      block.value = {turned.real(), std::max(std::abs(turned.imag()), 1e-300)};
    }
    return moved;
  }

 private:
  // Below the states, the factor holds the slopes and the series with the states projected out.
  Matrix rows_for(const Projection& fit, const Matrix& weights, Index channel) const {
    const auto column = [&](Index j) {
      return fit.factor.col(fit.states + j).segment(fit.states, fit.slopes);
    };
    Matrix rows(fit.slopes, parameters + 1);
    for (Index state = 0, slope = 0, next = 0; const Block& block : blocks) {
      state += block.states();
      if (!block.parameters()) continue;
      const double a = weights(state - block.parts(), channel), b = weights(state - 1, channel);
      if (block.parts() == 1) {
        rows.col(next++) = a * column(slope);
      } else {
        if (block.freedom == Freedom::all)
          rows.col(next++) = a * column(slope) + b * column(slope + 1);
        rows.col(next++) = b * column(slope) - a * column(slope + 1);
      }
      slope += block.parts();
    }
    rows.col(parameters) = column(fit.slopes + channel);
    return rows;
  }
};

inline Fit refine(const Blocks& blocks, const Sequences& sequences, Stopping stop, Team& team) {
  double values = 0;
  for (const ConstView& series : sequences) values += series.size();
  Linearisation best(blocks, sequences, team);
  double damping = 1e-4;
  for (int step = 0; step < stop.steps && damping < 1e4; ++step) {
    // A gain far below the variance of one value cannot be told from noise.
    const double negligible = 1e-4 * best.squared_error / values, promised = best.promised_gain();
    const double excess = best.squared_error - stop.goal;
    if (!(promised > negligible) || (stop.goal > 0 && (excess <= 0 || 4 * promised < excess)))
      break;
    Linearisation trial(best.stepped(damping), sequences, team);
    const double gain = best.squared_error - trial.squared_error;
    if (gain > 0) {
      best = std::move(trial);
      if (gain < negligible && damping < 1e-12) break;
      damping = std::max(damping / 30, 1e-26);
    } else {
      if (best.squared_error <= stop.rounding) break;
      damping *= damping < 1e-8 ? 1000 : 10;
    }
  }
  return best;
}

}  // namespace echocast::lrnn
