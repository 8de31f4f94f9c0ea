// Where a closed loop runs away.
#pragma once

#include <cmath>

#include "echocast/support/types.hpp"

namespace echocast {

// The range of some rows, widened by what a sound forecast of them might add.
class PlausibleRange {
 public:
  // In widths of the range, on each side. A trend may go on for twice as long as it was seen.
  static constexpr double usual_margin = 2;

  explicit PlausibleRange(ConstView rows, double margin = usual_margin) {
    require(rows.rows() > 0, "a range needs a row");
    const Eigen::ArrayXd low = rows.colwise().minCoeff(), high = rows.colwise().maxCoeff();
    middle_ = (low + high) / 2;
    reach_ = (0.5 + margin) * (high - low) + rounding * high.abs();
  }

  // The first row of `run` that lies outside or is NaN; the number of rows if none does.
  Index first_outside(ConstView run) const {
    require(run.cols() == middle_.size(), "the run does not match the range");
    for (Index step = 0; step < run.rows(); ++step)
      for (Index c = 0; c < run.cols(); ++c)
        if (!(std::abs(run(step, c) - middle_(c)) <= reach_(c))) return step;
    return run.rows();
  }

 private:
  // A constant has no width, but its forecast may be off by this share of its value.
  static constexpr double rounding = 1e-12;

  Eigen::ArrayXd middle_, reach_;
};

}  // namespace echocast
