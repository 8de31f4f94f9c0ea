// Variable projection: Levenberg-Marquardt steps on the logarithms of the eigenvalues, with the
// readout solved exactly at each and Kaufman's approximation of the Jacobian.
#pragma once

#include "echocast/lrnn/projection.hpp"

namespace echocast::lrnn {

// In the logarithm of an eigenvalue. It keeps a mode with almost no weight from leaping away.
inline constexpr double longest_step = 1;
// Keeps a pair off the real axis, where it would lose a state.
inline constexpr double least_imaginary = 1e-300;
// A gain below this share of one value's variance cannot be told from noise.
inline constexpr double negligible_gain = 1e-4;
// A goal is given up when it lies this many times further than a full step promises to go.
inline constexpr double hopeless_ratio = 4;
// Close eigenvalues need almost no damping. At the most, a step no longer moves anything.
inline constexpr double least_damping = 1e-26, first_damping = 1e-4, most_damping = 1e4;
// Below this damping a step is a full one, so a small gain means convergence.
inline constexpr double full_step_damping = 1e-12;
// Below this one, a rejected step raises the damping faster, so as not to use up the steps.
inline constexpr double slight_damping = 1e-8;

struct Stopping {
  int steps = 50;
  // Below this squared error, a rejected step is put down to rounding.
  double rounding = 0;
  // If positive: stop as soon as the squared error is this low, or plainly will not be.
  double goal = 0;
};

struct BlockFit {
  JordanBlocks blocks;
  double squared_error = 0;
};

// The squared error, and the triangular factor of [Jacobian | residual].
struct Linearisation : BlockFit {
  Index parameters = 0;
  Matrix factor;

  Linearisation(JordanBlocks start, const Sequences& sequences, Team& team)
      : BlockFit{std::move(start)} {
    for (const JordanBlock& block : blocks) parameters += block.parameters();
    factor.setZero(parameters + 1, parameters + 1);
    for (const ConstView& series : sequences) {
      const Projection fit(Trajectories(blocks, series.rows(), true), series, rounding_ridge, team);
      squared_error += fit.squared_error();
      const Matrix weights = fit.weights();
      for (Index channel = 0; channel < fit.channels; ++channel)
        team.checkpoint(), absorb_rows(writable(factor), view(rows_for(fit, weights, channel)));
    }
  }

  // What a full Gauss-Newton step promises.
  double promised_gain() const { return factor.col(parameters).head(parameters).squaredNorm(); }

  // The blocks after one damped step.
  JordanBlocks stepped(double damping) const {
    Matrix damped = factor;
    add_ridge(damped, parameters, std::sqrt(damping));
    const Matrix step = back_substitute(damped, damped.topRightCorner(parameters, 1));
    JordanBlocks moved = blocks;
    for (Index next = 0; JordanBlock& block : moved) {
      if (!block.parameters()) continue;
      const auto take = [&] { return std::clamp(step(next++), -longest_step, longest_step); };
      const bool pair = block.parts() == 2;
      if (block.freedom == Freedom::all) block.value *= std::exp(take());
      if (!pair) continue;
      const Complex turned = block.value * std::polar(1.0, take());
      block.value = {turned.real(), std::max(std::abs(turned.imag()), least_imaginary)};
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
    for (Index state = 0, slope = 0, next = 0; const JordanBlock& block : blocks) {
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

inline BlockFit refine(const JordanBlocks& blocks, const Sequences& sequences, Stopping stop,
                       Team& team) {
  double values = 0;
  for (const ConstView& series : sequences) values += series.size();
  Linearisation best(blocks, sequences, team);
  double damping = first_damping;
  for (int step = 0; step < stop.steps && damping < most_damping; ++step) {
    const double negligible = negligible_gain * best.squared_error / values;
    const double promised = best.promised_gain(), excess = best.squared_error - stop.goal;
    if (!(promised > negligible)) break;
    if (stop.goal > 0 && (excess <= 0 || hopeless_ratio * promised < excess)) break;
    Linearisation trial(best.stepped(damping), sequences, team);
    const double gain = best.squared_error - trial.squared_error;
    if (gain > 0) {
      best = std::move(trial);
      if (gain < negligible && damping < full_step_damping) break;
      damping = std::max(damping / 30, least_damping);
    } else {
      if (best.squared_error <= stop.rounding) break;
      damping *= damping < slight_damping ? 1000 : 10;
    }
  }
  return best;
}

}  // namespace echocast::lrnn
