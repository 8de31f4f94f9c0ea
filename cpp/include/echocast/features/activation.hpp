// The functions that a reservoir's units may apply, and their slopes.
#pragma once

#include "echocast/support/simd.hpp"

namespace echocast {

enum class Activation { tanh, identity, relu, sigmoid };

template <class T, class V>
EIGEN_ALWAYS_INLINE V tanh_of(V values) {
  if constexpr (is_single<T>)
    return Eigen::internal::ptanh_float(values);
  else
    return Eigen::internal::ptanh_double(values);
}

// Calls body(f), where f applies the activation to a pack. The loops in `body` are thus compiled
// for each activation, and hold no branch.
template <class T, class V = simd::PackOf<T>, class Body>
EIGEN_ALWAYS_INLINE void with_activation(Activation activation, Body&& body) {
  using namespace simd;
  switch (activation) {
    case Activation::tanh:
      return body([](V sum) { return tanh_of<T>(sum); });
    case Activation::sigmoid:
      return body([half = broadcast<V>(0.5)](V sum) {
        return pmadd(half, tanh_of<T>(pmul(half, sum)), half);
      });
    case Activation::identity:
    case Activation::relu:
      const V least = broadcast<V>(activation == Activation::relu ? 0 : -INFINITY);
      return body([least](V sum) { return pmax(sum, least); });
  }
}

// The derivative at the point where the activation gives `value`.
inline double slope_at(Activation activation, double value) {
  if (activation == Activation::tanh) return 1 - value * value;
  if (activation == Activation::sigmoid) return value * (1 - value);
  return activation == Activation::identity || value > 0;
}

}  // namespace echocast
