// A model without its trained weights: what its fits, predictions and forecasts have in common.
#pragma once

#include "echocast/engine/fit.hpp"
#include "echocast/engine/predict.hpp"
#include "echocast/readout/ridge.hpp"

namespace echocast {

// Inputs are [row, regressors]. Outputs are [next row, separate targets].
struct Network {
  Features features;
  Index channels;  // of a row
  Scaling inputs, outputs;
  Vector low, high;  // bounds of the outputs
  bool standardize, intercept;
  bool increments;  // whether the next row is learned as a change

  Network checked() && {
    require(inputs.size() == features.inputs && channels > 0 &&
                channels <= std::min(inputs.size(), outputs.size()) &&
                low.size() == outputs.size() && high.size() == outputs.size(),
            "the parts of the network differ in size");
    return std::move(*this);
  }

  Index moments_size() const { return features.size + outputs.size(); }

  // Adds the rows to `moments`, whose earlier samples fade as if the last sequence followed them.
  void learn(Input& input, std::vector<Table> wanted, Index washout, double forgetting,
             Moments& moments, Team& team) const {
    if (forgetting < 1 && !input.sequences.empty())
      moments.discount(std::pow(forgetting, input.length(std::ssize(input.sequences) - 1)));
    const Targets targets{std::move(wanted), outputs, channels * increments, washout, forgetting};
    accumulate(features, input, targets, moments, team);
    check_finite(moments);
  }

  std::vector<Affine> solve(Moments moments, std::span<const double> ridges, Team& team) const {
    require(moments.size() == moments_size(), "the moments do not match the network");
    check_finite(moments);
    if (!intercept) moments.uncentre();
    std::vector<Affine> fits(ridges.size());
    const auto fit = [&](Index i) {
      fits[i] = solve_ridge(moments, features.size, ridges[i], standardize, team);
    };
    team.for_each(std::ssize(ridges), fit, features.size < 96);
    return fits;
  }

  // The readout of `count` outputs from `first` on.
  Readout readout(const Affine& fit, Index first, Index count) const {
    require(fit.weights.rows() == outputs.size() && fit.weights.cols() == features.size &&
                fit.intercept.size() == outputs.size(),
            "the weights do not match the network");
    const auto part = [&](const Vector& all) -> Vector { return all.segment(first, count); };
    return {fit.weights.middleRows(first, count),
            part(fit.intercept),
            {part(outputs.centre), part(outputs.spread)},
            part(low),
            part(high),
            first == 0 ? channels * increments : 0};
  }

  // The readout of the separate targets or, if there are none, of the next row.
  Readout shown(const Affine& fit) const {
    const Index first = outputs.size() > channels ? channels : 0;
    return readout(fit, first, outputs.size() - first);
  }

 private:
  static void check_finite(const Moments& moments) {
    require((moments.mean + moments.scatter.diagonal()).allFinite(),
            "the features overflow; standardise the data or lower the degree");
  }
};

}  // namespace echocast
