// Fallback readouts for states unlike those of training, such as the first of a sequence.
//
// A readout with a small ridge is the most accurate on familiar states and the wildest on others.
// So the outputs start from the largest ridge, and each smaller one is believed only as far as it
// agrees with the result so far, within that result's usual error (after Lepski, 1990).
#pragma once

#include <cmath>

#include "echocast/readout/readout.hpp"

namespace echocast {

struct Fallbacks {
  std::vector<Readout> readouts;  // the largest ridge first
  Matrix tolerances;              // for each of them and each output, scaled
  Index rows = 0;                 // the first rows of each sequence, to which they apply

  // `value(k)` is the scaled output of readout k. Full belief fades to none at twice the tolerance.
  template <class Value>
  double mend(Index output, double own, Value&& value) const {
    const Index count = std::ssize(readouts);
    double result = value(0);
    for (Index k = 0; k < count; ++k) {
      const double next = k + 1 < count ? value(k + 1) : own;
      const double gap = std::abs(next - result), tolerance = tolerances(k, output);
      if (!(gap <= tolerance))
        return gap < 2 * tolerance ? result + std::copysign(2 * tolerance - gap, next - result)
                                   : result;
      result = next;
    }
    return result;
  }
};

}  // namespace echocast
