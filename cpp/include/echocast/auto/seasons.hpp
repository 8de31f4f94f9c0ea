// The repeating part of a series, as a Fourier series whose weak harmonics are shrunk away.
#pragma once

#include <numbers>

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// A harmonic is halved where its power is `shrinkage` times what noise would give. The many
// harmonics of a long season give noise many chances, so they are shrunk harder.
inline constexpr Index long_period = 60;
inline constexpr double harmonic_shrinkage = 0.5, long_harmonic_shrinkage = 2;
// The whole profile is shrunk too, after James and Stein, so that one of pure noise all but goes.
inline constexpr double profile_shrinkage = 0.8;
inline constexpr Index max_harmonics = 200;  // bounds the cost, which is this times the period
// Noise is taken as less persistent than a random walk, whose spectrum would be 0 / 0.
inline constexpr double max_noise_persistence = 0.995;
// Noise is measured about the phase means only if half the phases are seen twice.
inline constexpr double min_cycles_for_residuals = 1.5;

// One cycle of cosines and sines. Harmonic k at phase j is entry k j modulo the period.
class Harmonics {
 public:
  explicit Harmonics(Index period) : period_(period) {
    const Vector angles = Vector::LinSpaced(period + 1, 0, 2 * std::numbers::pi).head(period);
    cosines_ = angles.array().cos(), sines_ = angles.array().sin();
  }

  // The part of `cycle` that harmonic k explains.
  Vector part(Values cycle, Index k) const {
    Vector cosine(period_), sine(period_);
    for (Index j = 0, at = 0; j < period_; ++j, at += at + k < period_ ? k : k - period_)
      cosine[j] = cosines_[at], sine[j] = sines_[at];
    return (cosine.dot(cycle) * cosine + sine.dot(cycle) * sine) * (terms(k) / double(period_));
  }

  double cosine(Index k) const { return cosines_[k]; }
  double terms(Index k) const { return 2 * k == period_ ? 1 : 2; }

 private:
  Index period_;
  Vector cosines_, sines_;
};

// The means of x by phase. Each cycle back counts `memory` times as much as the one after it.
struct PhaseMeans {
  Vector means;
  double cycles;  // the effective number behind each mean

  PhaseMeans(Values x, Index period, double memory = 1) : means(Vector::Zero(period)) {
    Vector weights = Vector::Zero(period);
    for (Index first = 0; first < x.size(); first += period) {
      const Index count = std::min(period, x.size() - first);
      means.head(count) = memory * means.head(count) + x.segment(first, count);
      weights.head(count) = memory * weights.head(count).array() + 1;
    }
    means.array() /= weights.array().max(1);
    cycles = weights.mean();
  }

  Vector residuals(Values x) const {
    const Vector repeated = means.replicate(ceil_div(x.size(), means.size()), 1);
    return x - repeated.head(x.size());
  }
};

// x less its centred moving average over one period, from row period / 2 on.
inline Vector without_level(Values x, Index period) {
  const Index half = period / 2;
  Vector sums(x.size() + 1), rest(x.size() - 2 * half);
  sums[0] = 0;
  for (Index t = 0; t < x.size(); ++t) sums[t + 1] = sums[t] + x[t];
  for (Index t = 0; t < rest.size(); ++t) {
    const double ends = period % 2 ? 0 : (x[t] + x[t + period]) / 2;
    rest[t] = x[t + half] - (sums[t + 2 * half + 1] - sums[t] - ends) / double(period);
  }
  return rest;
}

// The forgetting factor with which the earlier cycles best predict each next one.
inline double best_memory(Values x, Index period) {
  using Trial = Eigen::Array<double, 8, 1>;
  const Trial memory{1, 0.95, 0.9, 0.82, 0.73, 0.62, 0.5, 0.35};
  Trial squares = Trial::Constant(variance_floor);
  for (Index phase = 0; phase < period; ++phase) {
    Trial mean = Trial::Zero(), weight = Trial::Zero();
    for (Index t = phase; t < x.size(); t += period) {
      const Trial miss = x[t] - mean;
      if (t >= period) squares += miss.square();
      weight = memory * weight + 1;
      mean += miss / weight;
    }
  }
  return (likelihoods(squares, x.size() - period) * memory).sum();
}

struct Season {
  Vector profile;       // one cycle, which starts at the first training row
  double strength = 0;  // the share of the variance about the local level that it explains
  double evidence = 0;  // how far it stands above noise, in standard deviations

  void fields(auto& visit) { visit("profile", profile), visit("strength", strength); }
  Index period() const { return profile.size(); }
  Index phase_of(Index row) const { return (row % period() + period()) % period(); }

  // Needs two whole cycles.
  static Season fit(Values x, Index period) {
    const Vector rest = without_level(x, period);
    const PhaseMeans plain(rest, period), recent(rest, period, best_memory(rest, period));
    // With few phases seen twice, the change from one cycle to the next measures the noise.
    const bool repeats = double(rest.size()) >= min_cycles_for_residuals * double(period);
    const Vector noise = repeats ? plain.residuals(rest) : differences(x, period);
    const double variance =
        square(deviation(noise)) * (repeats ? plain.cycles / (plain.cycles - 1) : 0.5) +
        variance_floor;
    // Noise that is correlated in time fakes slow harmonics more readily than fast ones.
    const double rho = std::clamp(autocorrelation(noise, 1), 0.0, max_noise_persistence);

    const Harmonics harmonics(period);
    const double shrinkage = period > long_period ? long_harmonic_shrinkage : harmonic_shrinkage;
    Vector cycle = Vector::Zero(period);
    double ratios = 0, terms = 0;
    for (Index k = 1; k <= std::min(period / 2, max_harmonics); ++k) {
      const Vector part = harmonics.part(recent.means, k);
      const double colour = (1 - rho * rho) / (1 + rho * rho - 2 * rho * harmonics.cosine(k));
      const double ratio = part.squaredNorm() * recent.cycles / (variance * colour);
      cycle += ratio / (ratio + shrinkage * harmonics.terms(k)) * part;
      ratios += ratio, terms += harmonics.terms(k);
    }
    cycle *= std::max(0.0, 1 - profile_shrinkage * terms / (ratios + variance_floor));
    Season season{Vector(period),
                  std::max(0.0, 1 - variance / (square(deviation(rest)) + variance_floor)),
                  (ratios - terms) / std::sqrt(2 * terms)};
    for (Index j = 0; j < period; ++j) season.profile[(j + period / 2) % period] = cycle[j];
    return season;
  }

  // Adds `factor` times the profile to x, whose first row is row `start` of the training series.
  void add_to(Vector& x, Index start, double factor = 1) const {
    for (Index t = 0, phase = phase_of(start); t < x.size(); ++t) {
      x[t] += factor * profile[phase];
      if (++phase == period()) phase = 0;
    }
  }
};

}  // namespace echocast::automatic
