// sin(2 pi k u) and cos(2 pi k u) for k = 1..terms, channel by channel.
#pragma once

#include <numbers>

#include "echocast/features/block.hpp"

namespace echocast {

class Fourier final : public DualBlock<Fourier> {
 public:
  Fourier(Index channels, Index terms) : terms_(terms) {
    constexpr double limit = 1 << 25;  // far above any model, and far below an overflow
    require(channels > 0 && terms > 0 && double(channels) * terms < limit,
            "the Fourier features have sizes out of range");
    inputs = channels;
    size = 2 * terms * channels;
  }

  Index cost() const override { return 2 * size + 40 * inputs; }

  template <class T>
  void run(const TileOf<T>& in, const TileOf<T>& out, T*, Index) const {
    using namespace simd;
    using namespace Eigen::internal;
    for (Index c = 0; c < inputs; ++c)
      for_each_pack<T>(in.columns, [&]<class V>(V, Index column) {
        const V turns = load<V>(in.row(c) + column);
        const V angle = pmul(psub(turns, print(turns)), broadcast<V>(tau));
        const V first_sine = psin(angle), first_cosine = pcos(angle);
        V sine = first_sine, cosine = first_cosine;
        // Each further harmonic is the last one turned by the angle.
        for (Index row = 2 * terms_ * c; row < 2 * terms_ * (c + 1); row += 2) {
          store(out.row(row) + column, sine);
          store(out.row(row + 1) + column, cosine);
          const V turned = pmadd(sine, first_cosine, pmul(cosine, first_sine));
          cosine = psub(pmul(cosine, first_cosine), pmul(sine, first_sine));
          sine = turned;
        }
      });
  }

  void advance_tangents(const Step& at, const Tile& in, const Tile& out, double*) const override {
    for (Index row = 0; row < size; row += 2) {
      const auto change = tau * (row / 2 % terms_ + 1) * in.matrix().row(row / 2 / terms_);
      out.matrix().row(row) = at.features[row + 1] * change;
      out.matrix().row(row + 1) = -at.features[row] * change;
    }
  }

 private:
  static constexpr double tau = 2 * std::numbers::pi;
  Index terms_;
};

}  // namespace echocast
