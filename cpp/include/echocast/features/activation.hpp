// The functions that a reservoir's units may apply, and their slopes.
#pragma once

#include "echocast/support/simd.hpp"

namespace echocast {

enum class Activation { tanh, identity, relu, sigmoid };

// Calls body(f), where f applies the activation to a pack. The loops in `body` are thus compiled
// for each activation, and hold no branch.
template <class Body>
EIGEN_ALWAYS_INLINE void with_activation(Activation activation, Body&& body) {
  using namespace simd;
  using Eigen::internal::ptanh_double;
  switch (activation) {
    case Activation::tanh:
      return body([](Pack sum) { return ptanh_double(sum); });
    case Activation::sigmoid:
      return body([half = broadcast(0.5)](Pack sum) {
        return pmadd(half, ptanh_double(pmul(half, sum)), half);
      });
    case Activation::identity:
    case Activation::relu:
      const Pack least = broadcast(activation == Activation::relu ? 0 : -INFINITY);
      return body([least](Pack sum) { return pmax(sum, least); });
  }
}

// The derivative at the point where the activation gives `value`.
inline double slope_at(Activation activation, double value) {
  if (activation == Activation::tanh) return 1 - value * value;
  if (activation == Activation::sigmoid) return value * (1 - value);
  return activation == Activation::identity || value > 0;
}

}  // namespace echocast
