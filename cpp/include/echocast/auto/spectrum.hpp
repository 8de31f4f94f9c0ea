// The power of a series at every frequency, from which all periods can be screened at once.
#pragma once

#include <bit>
#include <complex>
#include <numbers>

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// The discrete Fourier transform of x, padded with zeros to `size`, which is a power of two.
inline Eigen::VectorXcd fourier_transform(Values x, Index size) {
  Eigen::VectorXcd from = Eigen::VectorXcd::Zero(size), to(size), turns(size / 2);
  from.head(x.size()).real() = x;
  turns[0] = 1;
  for (Index k = 1; k < size / 2; k *= 2)
    turns.segment(k, k) =
        turns.head(k) * std::polar(1.0, -2 * std::numbers::pi * double(k) / double(size));
  // Stockham's order of the butterflies needs no reversal of bits.
  for (Index run = 1; run < size; run *= 2, from.swap(to))
    for (Index k = 0; k < size / 2; k += run) {
      const auto a = from.segment(k, run), b = from.segment(k + size / 2, run);
      to.segment(2 * k, run) = a + b;
      to.segment(2 * k + run, run) = (a - b) * turns[k];
    }
  return from;
}

class Spectrum {
 public:
  // Twice the rows keep the ends of the series from meeting.
  explicit Spectrum(Values x)
      : power_(fourier_transform(x, Index(std::bit_ceil(std::size_t(2 * x.size())))).cwiseAbs2() /
               double(x.size())) {}

  // Half the sum of squares that a wave of this many cycles a row explains.
  double power(double frequency) const {
    return power_[Index(frequency * double(power_.size()) + 0.5)];
  }

  // The mean product of rows at each lag, times the share of the rows that have a partner.
  Vector autocovariances() const {
    return fourier_transform(power_, power_.size()).real() / double(power_.size());
  }

 private:
  Vector power_;
};

}  // namespace echocast::automatic
