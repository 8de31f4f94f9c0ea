// Eigen's packets under short names. Each operation also takes a plain scalar.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "echocast/support/types.hpp"

namespace echocast::simd {

template <class T>
using PackOf = typename Eigen::internal::packet_traits<T>::type;
template <class T>
inline constexpr Index width_of = Eigen::internal::packet_traits<T>::size;
template <class T>
using SquareOf = Eigen::internal::PacketBlock<PackOf<T>, width_of<T>>;

using Pack = PackOf<double>;
inline constexpr Index width = width_of<double>;
using Square = SquareOf<double>;

// A whole pack, unless V names another type.
template <class V = void, class T>
EIGEN_ALWAYS_INLINE auto load(const T* from) {
  if constexpr (std::is_void_v<V>)
    return Eigen::internal::ploadu<PackOf<T>>(from);
  else
    return Eigen::internal::ploadu<V>(from);
}

template <class T, class V>
EIGEN_ALWAYS_INLINE void store(T* to, const V& value) {
  Eigen::internal::pstoreu(to, value);
}

template <class V = Pack>
EIGEN_ALWAYS_INLINE V broadcast(typename Eigen::internal::unpacket_traits<V>::type value) {
  return Eigen::internal::pset1<V>(value);
}

// Separate loads, which beat the gather instructions on most CPUs.
template <class V = Pack, class T>
EIGEN_ALWAYS_INLINE V gather(const T* values, const std::int32_t* places) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return V{values[places[I]]...};
  }(std::make_index_sequence<sizeof(V) / sizeof(T)>{});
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
