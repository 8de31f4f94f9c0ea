// The linear map from features to outputs, the same in every loop.
#pragma once

#include "echocast/support/products.hpp"
#include "echocast/support/scaling.hpp"

namespace echocast {

struct Readout {
  Matrix weights;  // outputs x features, from scaled to scaled
  Vector intercept;
  Scaling scaling;   // of the outputs
  Vector low, high;  // bounds, before scaling
  Index increments;  // this many leading outputs are changes from the input in the same place

  Readout(Matrix weights, Vector intercept, Scaling scaling, Vector low, Vector high,
          Index increments)
      : weights(std::move(weights)),
        intercept(std::move(intercept)),
        scaling(std::move(scaling)),
        low(std::move(low)),
        high(std::move(high)),
        increments(increments),
        single_weights_(this->weights.cast<float>()) {
    require(this->intercept.size() == size() && this->scaling.size() == size() &&
                this->low.size() == size() && this->high.size() == size() && increments >= 0 &&
                increments <= size(),
            "the parts of the readout differ in size");
  }

  Index size() const { return weights.rows(); }

  // Scaled outputs, before the bounds.
  template <class T>
  void apply(const TileOf<T>& inputs, const TileOf<T>& features, const TileOf<T>& out) const {
    using namespace simd;
    for (Index i = 0; i < size(); ++i)
      for_each_pack<T>(out.columns, [&]<class V>(V, Index c) {
        store(out.row(i) + c, broadcast<V>(intercept(i)));
      });
    add_mix(view(weights_as<T>()), features.slice(0, weights.cols()), out);
    for (Index i = 0; i < increments; ++i)
      for_each_pack<T>(out.columns, [&]<class V>(V, Index c) {
        store(out.row(i) + c, padd(load<V>(out.row(i) + c), load<V>(inputs.row(i) + c)));
      });
  }

  // A scaled output as the user sees it, within the bounds. NaN stays NaN.
  double restore(Index i, double scaled) const {
    return std::min(std::max(scaled * scaling.spread(i) + scaling.centre(i), low(i)), high(i));
  }

  // The bounded output, still scaled. A round trip would lose digits to a large offset.
  double bound(Index i, double scaled) const {
    const double value = scaled * scaling.spread(i) + scaling.centre(i);
    if (value < low(i) || value > high(i)) [[unlikely]]
      return (restore(i, scaled) - scaling.centre(i)) / scaling.spread(i);
    return scaled;
  }

 private:
  template <class T>
  const MatrixOf<T>& weights_as() const {
    if constexpr (is_single<T>)
      return single_weights_;
    else
      return weights;
  }

  MatrixOf<float> single_weights_;
};

}  // namespace echocast
