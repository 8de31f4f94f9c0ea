// A model without its trained weights: what its fits, predictions and forecasts have in common.
#pragma once

#include "echocast/engine/fit.hpp"
#include "echocast/engine/predict.hpp"
#include "echocast/readout/ridge.hpp"

namespace echocast {

// The least and the greatest value of each output, before scaling.
struct Bounds {
  Vector low, high;

  bool has_size(Index size) const { return low.size() == size && high.size() == size; }
};

// Inputs are [row, regressors]. Outputs are [next row, separate targets].
struct Network {
  Features features;
  Index channels;  // of a row
  Scaling inputs, outputs;
  Bounds bounds;  // of the outputs
  bool standardize, intercept;
  bool increments;      // whether the next row is learned as a change
  bool single = false;  // whether the long loops run in single precision

  Network checked() && {
    require(inputs.size() == features.inputs && channels > 0 &&
                channels <= std::min(inputs.size(), outputs.size()) &&
                bounds.has_size(outputs.size()),
            "the parts of the network differ in size");
    return std::move(*this);
  }

  Index moments_size() const { return features.size + outputs.size(); }

  // Adds the rows to `moments`, whose earlier samples fade as if the last sequence followed them.
  template <class T = double>
  void learn(Input& input, std::vector<Table> target_rows, Index washout, double forgetting,
             Moments& moments, Team& team, bool single_products = false) const {
    if (forgetting < 1 && !input.sequences.empty())
      moments.discount(std::pow(forgetting, input.length(std::ssize(input.sequences) - 1)));
    const Targets targets{
        std::move(target_rows), outputs, channels * increments, washout, forgetting,
        single_products};
    accumulate<T>(features, input, targets, moments, team);
    check_finite(moments);
  }

  std::vector<Affine> solve(Moments moments, std::span<const double> ridges, Team& team) const {
    require(moments.size() == moments_size(), "the moments do not match the network");
    check_finite(moments);
    if (!intercept) moments.uncentre();
    if (single && !moments.factored) allow_for_rounding(moments);
    std::vector<Affine> fits(ridges.size());
    const auto fit = [&](Index i) {
      fits[i] = solve_ridge(moments, features.size, ridges[i], standardize, team);
    };
    team.for_each(std::ssize(ridges), fit, features.size < min_threaded_features);
    return fits;
  }

  // The readout of `count` outputs from `first` on, held `within` these bounds on all outputs.
  Readout readout(const Affine& fit, const Bounds& within, Index first, Index count) const {
    require(within.has_size(outputs.size()), "the bounds do not match the network");
    require(fit.weights.rows() == outputs.size() && fit.weights.cols() == features.size &&
                fit.intercept.size() == outputs.size(),
            "the weights do not match the network");
    const auto part = [&](const Vector& all) -> Vector { return all.segment(first, count); };
    return {fit.weights.middleRows(first, count),
            part(fit.intercept),
            {part(outputs.centre), part(outputs.spread)},
            part(within.low),
            part(within.high),
            first == 0 ? channels * increments : 0};
  }

  // The readout of the separate targets or, if there are none, of the next row.
  Readout prediction_readout(const Affine& fit) const {
    const Index first = outputs.size() > channels ? channels : 0;
    return readout(fit, bounds, first, outputs.size() - first);
  }

 private:
  // A smaller system is solved before a thread has started.
  static constexpr Index min_threaded_features = 96;

  // A feature in single precision is good to this share of its size: eight rounding errors.
  static constexpr double single_rounding = 1e-6;

  // Counts that rounding as noise on each feature. Otherwise one that hardly varies, such as a
  // saturated unit, would be standardised until the readout leaned on its last bits.
  void allow_for_rounding(Moments& moments) const {
    for (Index i = 0; i < features.size; ++i) {
      const double squares =
          moments.scatter(i, i) + moments.weight * moments.mean(i) * moments.mean(i);
      moments.scatter(i, i) += single_rounding * single_rounding * squares;
    }
  }

  static void check_finite(const Moments& moments) {
    require((moments.mean + moments.scatter.diagonal()).allFinite(),
            "the features overflow; standardise the data or lower the degree");
  }
};

}  // namespace echocast
