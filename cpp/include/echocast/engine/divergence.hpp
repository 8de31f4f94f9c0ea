// Where a closed loop runs away.
#pragma once

#include <cmath>

#include "echocast/support/types.hpp"

namespace echocast {

// The values within two widths of the range of some rows.
class Neighbourhood {
 public:
  explicit Neighbourhood(ConstView rows) {
    require(rows.rows() > 0, "a range needs a row");
    const Eigen::ArrayXd low = rows.colwise().minCoeff(), high = rows.colwise().maxCoeff();
    middle_ = (low + high) / 2, reach_ = 2.5 * (high - low) + 1e-12 * high.abs();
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
  Eigen::ArrayXd middle_, reach_;
};

}  // namespace echocast
