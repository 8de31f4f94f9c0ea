// A daily profile for each of some inputs: the input, and its products with harmonics of the day.
#pragma once

#include <vector>

#include "echocast/features/block.hpp"

namespace echocast::direct {

// Inputs 0 and 1 are the cosine and the sine of the time of day.
class Profiles final : public Block {
 public:
  Profiles(Index input_count, std::vector<Index> factors, Index harmonics)
      : factors_(std::move(factors)), terms_(2 * harmonics + 1) {
    constexpr Index most = 1 << 10;  // far above any model, and far below an overflow
    require(input_count >= 2 && !factors_.empty() && harmonics >= 0 && harmonics < most,
            "the profiles have sizes out of range");
    for (const Index factor : factors_)
      require(factor >= 0 && factor < input_count, "a profile names no input");
    inputs = input_count, size = terms_ * std::ssize(factors_);
  }

  Index cost() const override { return 2 * size; }

  void advance(const Tile& in, const Tile& out, double*, Index) const override {
    using namespace simd;
    for (Index first = 0; const Index factor : factors_) {
      std::copy_n(in.row(factor), in.columns, out.row(first));
      // Each harmonic is the last one turned by the time of day.
      for (Index row = first + 1; row < first + terms_; row += 2)
        for_each_pack(in.columns, [&, opening = row == first + 1]<class V>(V, Index c) {
          const V cosine = load<V>(in.row(0) + c), sine = load<V>(in.row(1) + c);
          const V x = load<V>(out.row(opening ? first : row - 2) + c);
          const V y = opening ? broadcast<V>(0) : load<V>(out.row(row - 1) + c);
          store(out.row(row) + c, psub(pmul(x, cosine), pmul(y, sine)));
          store(out.row(row + 1) + c, pmadd(x, sine, pmul(y, cosine)));
        });
      first += terms_;
    }
  }

  void advance_tangents(const Step&, const Tile&, const Tile&, double*) const override {
    throw std::logic_error("profiles read known inputs, so no closed loop runs through them");
  }

 private:
  std::vector<Index> factors_;
  Index terms_;
};

}  // namespace echocast::direct
