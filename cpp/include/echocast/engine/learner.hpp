// The open loop that learns as it goes: each row is predicted, and then joins the regression.
#pragma once

#include "echocast/engine/network.hpp"
#include "echocast/readout/online.hpp"

namespace echocast {

// A sample is the features of a row, with the next row and the row's y as its outputs. So the
// sample of the last row is always predicted, but not yet learned.
class Learner {
 public:
  // A call with no more rows than this is taken whole or not at all.
  static constexpr Index few_rows = 64;

  // `state` is that before `last`, which holds the last row and its y. The first `washout` samples
  // are not learned, and that row's is the first.
  Learner(Network network, OnlineRidge ridge, Vector state, const Vector& last, Index washout,
          Team& team)
      : network_(std::move(network)),
        ridge_(std::move(ridge)),
        streams_(network_.features, 1, 1),
        state_(std::move(state)),
        before_last_(state_),
        trial_(state_),
        last_(last),
        expected_(last),
        base_(Vector::Zero(last.size())),
        taught_(last.size()),
        washout_(washout) {
    require(state_.size() == network_.features.state_size && washout >= 0 &&
                last.size() == network_.outputs.size() &&
                ridge_.size() == network_.moments_size() &&
                network_.inputs.size() == network_.channels,
            "the state does not match the model");
    streams_.set_state(0, state_.data());
    const Matrix row = last.head(network_.channels).transpose();
    require(featurise(Rows::of(row), 0, 1), "the features of the last row overflow");
    predict(1, team);
    restore(0, expected_);
  }

  const Network& network() const { return network_; }
  const OnlineRidge& ridge() const { return ridge_; }
  const Vector& state_before_last_row() const { return before_last_; }
  // The outputs that the user asked for.
  Index shown() const { return targets() ? targets() : network_.channels; }
  Index targets() const { return network_.outputs.size() - network_.channels; }

  // Writes a prediction for each row: of its y or, if `y` is null, of the row itself. Returns false
  // at a value that is NaN or so large that the sums could overflow.
  bool learn(const Rows& rows, const Rows* y, double* out, Team& team) {
    const Index channels = network_.channels, features = network_.features.size;
    require(rows.columns == channels &&
                (y ? y->rows == rows.rows && y->columns == shown() : targets() == 0),
            "the rows do not match the model");
    // A chunk ends one row past a block, whose samples are then all complete.
    for (Index first = 0, count; first < rows.rows; first += count, team.checkpoint()) {
      count = std::min(rows.rows - first, std::max(few_rows, ridge_.room() + 1));
      if (!is_near(rows, first, count, 0) || (y && !is_near(*y, first, count, offset())) ||
          !featurise(rows, first, count))
        return false;
      for (Index i = 0; i < count; ++i) {
        double* outputs = i > 0 ? &samples_(i - 1, features) : taught_.data();
        const double* base = i > 0 ? &bases_(i - 1, 0) : base_.data();
        for (Index j = 0; j < last_.size(); ++j) {
          const double value = j < channels ? rows(first + i, j) : last_(j);
          outputs[j] = network_.outputs.scale(j, value) - base[j];
          naive_(i, j) = last_(j) = value;
          if (j >= channels) last_(j) = (*y)(first + i, j - channels);
        }
      }
      ridge_.teach(taught_.data());
      predict(count, team);
      for (Index i = 0; i < count; ++i, out += shown()) {
        if (!y) std::copy_n(expected_.data(), shown(), out);
        restore(i, expected_);
        if (y) std::copy_n(expected_.data() + offset(), shown(), out);
      }
    }
    return true;
  }

 private:
  // In standard deviations, as in `Stepper`.
  static constexpr double max_scaled_input = 1e30;
  // The square of a larger feature could overflow once it is whitened.
  static constexpr double max_feature = 1e100;

  Index offset() const { return network_.outputs.size() - shown(); }

  bool is_near(const Rows& rows, Index first, Index count, Index variable) const {
    const Scaling& scaling = network_.outputs;
    bool near = true;
    for (Index c = 0; c < rows.columns; ++c, ++variable)
      for (Index i = first; i < first + count; ++i)
        near &= std::abs(rows(i, c) - scaling.centre(variable)) <
                max_scaled_input * scaling.spread(variable);
    return near;
  }

  // Feeds the rows, and keeps their features. If those overflow, the state stays where it was.
  bool featurise(const Rows& inputs, Index first, Index count) {
    const Index features = network_.features.size, channels = network_.channels;
    if (samples_.rows() < count) {
      samples_.setZero(count, ridge_.size());
      for (Matrix* own : {&bases_, &predictions_, &naive_}) own->setZero(count, last_.size());
      naive_.row(0) = last_;
    }
    for (Index i = 0; i < count; ++i) {
      if (i == count - 1) streams_.get_state(0, trial_.data());
      for (Index c = 0; c < channels; ++c)
        *streams_.inputs.row(c) = network_.inputs.scale(c, inputs(first + i, c));
      streams_.advance(0, 1);
      std::copy_n(streams_.tile.data, features, &samples_(i, 0));
      if (network_.increments) std::copy_n(streams_.inputs.data, channels, &bases_(i, 0));
      if (!(samples_.row(i).head(features).cwiseAbs().sum() < max_feature)) {
        streams_.set_state(0, state_.data());
        return false;
      }
    }
    before_last_.swap(trial_);
    streams_.get_state(0, state_.data());
    return true;
  }

  void predict(Index count, Team& team) {
    const Index skipped = std::min(washout_, count), rest = count - skipped;
    washout_ -= skipped;
    predictions_.topRows(skipped).setConstant(NAN);
    ridge_.run(view(samples_.middleRows(skipped, rest)),
               writable(predictions_.middleRows(skipped, rest)), team);
    base_ = bases_.row(count - 1);
  }

  // A prediction as the user sees it. Until there is one, the last value known stands in.
  void restore(Index i, Vector& out) const {
    const Scaling& scaling = network_.outputs;
    for (Index j = 0; j < out.size(); ++j) {
      const double scaled = predictions_(i, j) + bases_(i, j);
      const double value =
          std::isnan(scaled) ? naive_(i, j) : scaled * scaling.spread(j) + scaling.centre(j);
      out(j) = std::min(std::max(value, network_.bounds.low(j)), network_.bounds.high(j));
    }
  }

  Network network_;
  OnlineRidge ridge_;
  Streams streams_;
  Vector state_, before_last_, trial_;
  Vector last_, expected_;  // the last row and its y, and the outputs predicted from that row
  Vector base_, taught_;    // of the last sample: what its outputs are changes from, and those
  Index washout_;
  Matrix samples_, bases_, predictions_, naive_;  // a row for each row of a chunk
};

}  // namespace echocast
