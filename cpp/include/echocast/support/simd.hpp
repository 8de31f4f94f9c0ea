// Eigen's packets under short names. Each operation also takes a plain double.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "echocast/support/types.hpp"

namespace echocast::simd {

using Pack = Eigen::internal::packet_traits<double>::type;
inline constexpr Index width = Eigen::internal::packet_traits<double>::size;
using Square = Eigen::internal::PacketBlock<Pack, width>;

template <class V = Pack>
EIGEN_ALWAYS_INLINE V load(const double* from) {
  return Eigen::internal::ploadu<V>(from);
}

template <class V>
EIGEN_ALWAYS_INLINE void store(double* to, const V& value) {
  Eigen::internal::pstoreu(to, value);
}

template <class V = Pack>
EIGEN_ALWAYS_INLINE V broadcast(double value) {
  return Eigen::internal::pset1<V>(value);
}

// Separate loads, which beat the gather instructions on most CPUs.
EIGEN_ALWAYS_INLINE Pack gather(const double* values, const std::int32_t* places) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return Pack{values[places[I]]...};
  }(std::make_index_sequence<width>{});
}

using Eigen::internal::padd;
using Eigen::internal::pmadd;
using Eigen::internal::pmax;
using Eigen::internal::pmin;
using Eigen::internal::pmul;
using Eigen::internal::predux;
using Eigen::internal::psub;
using Eigen::internal::ptranspose;

// Calls body(i) for i = 0..N-1 as constants, which keeps small arrays in registers.
template <Index N, class Body>
EIGEN_ALWAYS_INLINE void unroll(Body&& body) {
  [&]<Index... I>(std::integer_sequence<Index, I...>) __attribute__((always_inline)) {
    (body(std::integral_constant<Index, I>{}), ...);
  }(std::make_integer_sequence<Index, N>{});
}

}  // namespace echocast::simd
