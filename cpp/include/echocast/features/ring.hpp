// Small reservoirs side by side, one a lane, each with weights of its own. The units of each form a
// ring (Rodan and Tino, 2011), so its spectral radius is its one link weight.
#pragma once

#include <cmath>

#include "echocast/support/tile.hpp"

namespace echocast {

struct RingReservoirs {
  static constexpr Index group = 4;            // units whose sums run side by side
  static constexpr Index draws_per_unit = 32;  // a bias and input weights; more inputs reuse them

  // Uniform numbers in [-1, 1], as (size, draws_per_unit, lanes). Many reservoirs may share them.
  const double* draws;
  Index size;  // the units in each ring, a multiple of `group`
  double spectral_radius, input_scaling, bias_scaling;

  // One step in place. `in` is (inputs, lanes) and `state` is (size, lanes).
  [[gnu::flatten]] void step(const double* in, Index inputs, double* state) const {
    using namespace simd;
    constexpr Index packs = lanes / width;
    const Pack link = broadcast(spectral_radius), bias = broadcast(bias_scaling);
    const Pack scaling = broadcast(input_scaling / std::sqrt(double(inputs)));
    // The ring is walked backwards, so that each unit reads its neighbour's old state.
    double last[lanes];
    std::copy_n(state + (size - 1) * lanes, lanes, last);
    for (Index first = size - group; first >= 0; first -= group) {
      const double* const weights = draws + first * draws_per_unit * lanes;
      const auto weight = [&](Index k, Index j) {
        return load(weights + (k / packs * draws_per_unit + j) * lanes + k % packs * width);
      };
      Pack sums[group * packs];
      unroll<group * packs>([&](auto k) {
        const Index unit = first + k / packs;
        const double* const neighbour = unit ? state + (unit - 1) * lanes : last;
        sums[k] = pmadd(link, load(neighbour + k % packs * width), pmul(bias, weight(k, 0)));
      });
      for (Index j = 0; j < inputs; ++j)
        unroll<group * packs>([&](auto k) {
          const Pack input = pmul(scaling, load(in + j * lanes + k % packs * width));
          sums[k] = pmadd(weight(k, (j + 1) & (draws_per_unit - 1)), input, sums[k]);
        });
      unroll<group * packs>([&](auto k) {
        store(state + first * lanes + k * width, Eigen::internal::ptanh_double(sums[k]));
      });
    }
  }
};

}  // namespace echocast
