// The repeating part of a series, as a Fourier series whose weak harmonics are shrunk away.
#pragma once

#include <numbers>

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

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
  Trial squares = Trial::Constant(1e-24);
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

  void fields(auto& visit) { visit("profile", profile); }
  Index period() const { return profile.size(); }

  // Needs two whole cycles.
  static Season fit(Values x, Index period) {
    const Vector rest = without_level(x, period);
    const PhaseMeans plain(rest, period), recent(rest, period, best_memory(rest, period));
    // With few phases seen twice, the change from one cycle to the next measures the noise.
    const bool repeats = 2 * rest.size() >= 3 * period;
    const Vector noise = repeats ? plain.residuals(rest) : differences(x, period);
    const double variance =
        square(deviation(noise)) * (repeats ? plain.cycles / (plain.cycles - 1) : 0.5) + 1e-24;
    // Noise that is correlated in time fakes slow harmonics more readily than fast ones.
    const double rho = std::clamp(autocorrelation(noise, 1), 0.0, 0.995);

    const Harmonics harmonics(period);
    const double caution = period > 60 ? 2 : 0.5;  // many harmonics give noise many chances
    Vector cycle = Vector::Zero(period);
    double ratios = 0, terms = 0;
    for (Index k = 1; k <= std::min<Index>(period / 2, 200); ++k) {
      const Vector part = harmonics.part(recent.means, k);
      const double colour = (1 - rho * rho) / (1 + rho * rho - 2 * rho * harmonics.cosine(k));
      const double ratio = part.squaredNorm() * recent.cycles / (variance * colour);
      cycle += ratio / (ratio + caution * harmonics.terms(k)) * part;
      ratios += ratio, terms += harmonics.terms(k);
    }
    cycle *= std::max(0.0, 1 - 0.8 * terms / (ratios + 1e-24));
    Season season{Vector(period), std::max(0.0, 1 - variance / (square(deviation(rest)) + 1e-24)),
                  (ratios - terms) / std::sqrt(2 * terms)};
    for (Index j = 0; j < period; ++j) season.profile[(j + period / 2) % period] = cycle[j];
    return season;
  }

  // Adds `factor` times the profile to x, whose first row is row `start` of the training series.
  void add_to(Vector& x, Index start, double factor = 1) const {
    for (Index t = 0, phase = start % period(); t < x.size(); ++t) {
      x[t] += factor * profile[phase];
      if (++phase == period()) phase = 0;
    }
  }
};

}  // namespace echocast::automatic
