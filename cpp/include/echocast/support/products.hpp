// The two matrix products of the engine. Both work on tiles in place, with no packing step.
#pragma once

#include "echocast/support/tile.hpp"

namespace echocast {
namespace detail {

// Register blocks: 32 vector registers on AVX-512 and ARM64, 16 elsewhere.
inline constexpr bool many_registers = EIGEN_ARCH_DEFAULT_NUMBER_OF_REGISTERS >= 32;
inline constexpr Index short_side = many_registers ? 4 : 3;
inline constexpr Index long_side = many_registers ? 6 : 4;

// Calls body(N, first) on runs of N = Most items, then on one shorter run.
template <Index Most, class Body>
EIGEN_ALWAYS_INLINE void in_runs(Index first, Index last, Body&& body) {
  for (; first + Most <= last; first += Most) body(std::integral_constant<Index, Most>{}, first);
  if constexpr (Most > 1)
    if (first < last) in_runs<(Most + 1) / 2>(first, last, body);
}

template <Index M, Index N, class T, class Sum>
[[gnu::flatten]] void dot_block(const TileOf<T>& a, const TileOf<T>& b, Sum* out,
                                Index out_stride) {
  using namespace simd;
  PackOf<T> sums[M * N];
  unroll<M * N>([&](auto k) { sums[k] = broadcast<PackOf<T>>(0); });
  unroll<M>([&](auto i) { __builtin_prefetch(out + i * out_stride + N - 1); });
  for (Index c = 0; c < a.columns; c += width_of<T>) {
    PackOf<T> right[N];
    unroll<N>([&](auto j) { right[j] = load(b.row(j) + c); });
    unroll<M>([&](auto i) {
      const PackOf<T> left = load(a.row(i) + c);
      unroll<N>([&](auto j) { sums[i * N + j] = pmadd(left, right[j], sums[i * N + j]); });
    });
  }
  if constexpr (M * N < width_of<T>) {
    return unroll<M * N>([&](auto k) { out[k / N * out_stride + k % N] += predux(sums[k]); });
  }
  // Transposing a square of sums adds them all up at once.
  T totals[round_up(M * N, width_of<T>)];
  unroll<ceil_div(M * N, width_of<T>)>([&](auto square) {
    SquareOf<T> block;
    unroll<width_of<T>>(
        [&](auto k) { block.packet[k] = sums[std::min(square * width_of<T> + k, M * N - 1)]; });
    ptranspose(block);
    for (Index half = width_of<T> / 2; half > 0; half /= 2)
      for (Index k = 0; k < half; ++k)
        block.packet[k] = padd(block.packet[k], block.packet[k + half]);
    store(totals + square * width_of<T>, block.packet[0]);
  });
  unroll<M>([&](auto i) {
    Eigen::Array<Sum, N, 1>::Map(out + i * out_stride) +=
        Eigen::Array<T, N, 1>::Map(totals + i * N).template cast<Sum>();
  });
}

template <Index M, Index N, class T>
[[gnu::flatten]] void mix_block(const T* weights, Index stride, const TileOf<T>& in,
                                const TileOf<T>& out) {
  using namespace simd;
  PackOf<T> sums[M][N];
  unroll<M * N>([&](auto k) { sums[k / N][k % N] = load(out.row(k / N) + k % N * width_of<T>); });
  for (Index r = 0; r < in.rows; ++r) {
    PackOf<T> weight[M];
    unroll<M>([&](auto i) { weight[i] = broadcast<PackOf<T>>(weights[i * stride + r]); });
    unroll<N>([&](auto j) {
      const PackOf<T> value = load(in.row(r) + j * width_of<T>);
      unroll<M>([&](auto i) { sums[i][j] = pmadd(weight[i], value, sums[i][j]); });
    });
  }
  unroll<M * N>([&](auto k) { store(out.row(k / N) + k % N * width_of<T>, sums[k / N][k % N]); });
}

}  // namespace detail

// out += a * b^T, in double whatever the tiles hold.
// The columns past the end of a's or b's rows must be zero. With `upper`, entries
// well below the diagonal are skipped and the rest of the lower triangle is scratch.
template <class T = double>
void add_dots(const TileOf<T>& a, const TileOf<T>& b, View out, bool upper = false) {
  using namespace detail;
  // A few rows of a stay in the first-level cache while a band of b streams from the second.
  constexpr Index band_values = 262144 / sizeof(T);
  const Index band = round_up(ceil_div(band_values, std::max<Index>(b.columns, 1)), 12);
  for (Index first = 0; first < b.rows; first += band) {
    const Index last = std::min(first + band, b.rows);
    in_runs<long_side>(0, upper ? std::min(last, a.rows) : a.rows, [&](auto m, Index i) {
      in_runs<short_side>(upper ? std::max(first, i) : first, last, [&](auto n, Index j) {
        dot_block<m, n>(a.slice(i, m), b.slice(j, n), &out(i, j), out.outerStride());
      });
    });
  }
}

// out += weights * in.
template <class T = double>
void add_mix(std::type_identity_t<ConstViewOf<T>> weights, const TileOf<T>& in,
             const TileOf<T>& out) {
  using namespace detail;
  if (in.columns == 1 && in.stride == 1) {
    const Index whole = in.rows / simd::width_of<T> * simd::width_of<T>;
    const TileOf<T> column{in.data, 1, whole, 0};
    in_runs<short_side>(0, out.rows, [&](auto m, Index i) {
      const TileOf<T> rows{const_cast<T*>(weights.row(i).data()), m, whole, weights.outerStride()};
      dot_block<m, 1>(rows, column, out.row(i), out.stride);
    });
    for (Index i = 0; i < out.rows; ++i)
      for (Index r = whole; r < in.rows; ++r) *out.row(i) += weights(i, r) * in.data[r];
    return;
  }
  in_runs<short_side>(0, out.rows, [&](auto m, Index i) {
    in_runs<long_side>(0, ceil_div(in.columns, simd::width_of<T>), [&](auto n, Index pack) {
      const Index first = pack * simd::width_of<T>, count = n * simd::width_of<T>;
      mix_block<m, n>(weights.data() + i * weights.outerStride(), weights.outerStride(),
                      in.window(first, count), out.slice(i, m).window(first, count));
    });
  });
}

template <class Dense>
ConstViewOf<typename Dense::Scalar> view(const Dense& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), Eigen::OuterStride<>(matrix.outerStride())};
}

template <class Dense>
View writable(Dense&& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), Eigen::OuterStride<>(matrix.outerStride())};
}

}  // namespace echocast
