// The open loop for live data: one row in, one prediction out, with nothing allocated.
#pragma once

#include "echocast/engine/forecast.hpp"

namespace echocast {

class Stepper {
 public:
  // `recent` holds the last rows seen and `state` the state before the very last. Both belong to
  // the caller and are kept up to date.
  Stepper(Features features, Readout readout, Scaling scaling, std::span<double> state, View recent)
      : features_(std::move(features)),
        readout_(std::move(readout)),
        scaling_(std::move(scaling)),
        loop_(features_, readout_, scaling_, 1),
        state_(state),
        recent_(recent) {
    require(std::ssize(state) == features_.state_size && recent.rows() > 0 &&
                recent.cols() == features_.inputs && recent.outerStride() == recent.cols(),
            "the state does not match the model");
    loop_.set_state(0, state.data());
    feed_last_row();
  }

  // Returns false, and changes nothing, if the row is NaN or so far out that features may overflow.
  bool step(const double* row) {
    const Index inputs = features_.inputs;
    for (Index i = 0; i < inputs; ++i)
      if (!(std::abs(row[i] - scaling_.centre(i)) / max_scaled_input < scaling_.spread(i)))
        return false;
    loop_.get_state(0, state_.data());
    std::copy_n(row, inputs,
                std::shift_left(recent_.data(), recent_.data() + recent_.size(), inputs));
    feed_last_row();
    return true;
  }

  Index outputs() const { return readout_.size(); }
  double output(Index i) const { return readout_.restore(i, *loop_.outputs.row(i)); }

 private:
  // In standard deviations. Monomials of such a value are finite up to degree 10.
  static constexpr double max_scaled_input = 1e30;

  void feed_last_row() const {
    for (Index i = 0; i < features_.inputs; ++i)
      *loop_.inputs.row(i) = scaling_.scale(i, recent_(recent_.rows() - 1, i));
    loop_.step();
  }

  Features features_;
  Readout readout_;
  Scaling scaling_;
  Loop loop_;
  std::span<double> state_;
  View recent_;
};

}  // namespace echocast
