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

template <Index M, Index N>
[[gnu::flatten]] void dot_block(const Tile& a, const Tile& b, double* out, Index out_stride) {
  using namespace simd;
  Pack sums[M * N];
  unroll<M * N>([&](auto k) { sums[k] = broadcast(0); });
  unroll<M>([&](auto i) { __builtin_prefetch(out + i * out_stride + N - 1); });
  for (Index c = 0; c < a.columns; c += width) {
    Pack right[N];
    unroll<N>([&](auto j) { right[j] = load(b.row(j) + c); });
    unroll<M>([&](auto i) {
      const Pack left = load(a.row(i) + c);
      unroll<N>([&](auto j) { sums[i * N + j] = pmadd(left, right[j], sums[i * N + j]); });
    });
  }
  if constexpr (M * N < width) {
    return unroll<M * N>([&](auto k) { out[k / N * out_stride + k % N] += predux(sums[k]); });
  }
  // Transposing a square of sums adds them all up at once.
  double totals[round_up(M * N, width)];
  unroll<ceil_div(M * N, width)>([&](auto square) {
    Square block;
    unroll<width>([&](auto k) { block.packet[k] = sums[std::min(square * width + k, M * N - 1)]; });
    ptranspose(block);
    for (Index half = width / 2; half > 0; half /= 2)
      for (Index k = 0; k < half; ++k)
        block.packet[k] = padd(block.packet[k], block.packet[k + half]);
    store(totals + square * width, block.packet[0]);
  });
  using Row = Eigen::Array<double, N, 1>;
  unroll<M>([&](auto i) { Row::Map(out + i * out_stride) += Row::Map(totals + i * N); });
}

template <Index M, Index N>
[[gnu::flatten]] void mix_block(const double* weights, Index stride, const Tile& in,
                                const Tile& out) {
  using namespace simd;
  Pack sums[M][N];
  unroll<M * N>([&](auto k) { sums[k / N][k % N] = load(out.row(k / N) + k % N * width); });
  for (Index r = 0; r < in.rows; ++r) {
    Pack weight[M];
    unroll<M>([&](auto i) { weight[i] = broadcast(weights[i * stride + r]); });
    unroll<N>([&](auto j) {
      const Pack value = load(in.row(r) + j * width);
      unroll<M>([&](auto i) { sums[i][j] = pmadd(weight[i], value, sums[i][j]); });
    });
  }
  unroll<M * N>([&](auto k) { store(out.row(k / N) + k % N * width, sums[k / N][k % N]); });
}

}  // namespace detail

// out += a * b^T. The columns past the end of a's or b's rows must be zero. With `upper`, entries
// well below the diagonal are skipped and the rest of the lower triangle is scratch.
inline void add_dots(const Tile& a, const Tile& b, View out, bool upper = false) {
  using namespace detail;
  // A few rows of a stay in the first-level cache while a band of b streams from the second.
  constexpr Index band_values = 32768;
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
inline void add_mix(ConstView weights, const Tile& in, const Tile& out) {
  using namespace detail;
  if (in.columns == 1 && in.stride == 1) {
    const Index whole = in.rows / simd::width * simd::width;
    const Tile column{in.data, 1, whole, 0};
    in_runs<short_side>(0, out.rows, [&](auto m, Index i) {
      const Tile rows{const_cast<double*>(weights.row(i).data()), m, whole, weights.outerStride()};
      dot_block<m, 1>(rows, column, out.row(i), out.stride);
    });
    for (Index i = 0; i < out.rows; ++i)
      for (Index r = whole; r < in.rows; ++r) *out.row(i) += weights(i, r) * in.data[r];
    return;
  }
  in_runs<short_side>(0, out.rows, [&](auto m, Index i) {
    in_runs<long_side>(0, ceil_div(in.columns, simd::width), [&](auto n, Index pack) {
      const Index first = pack * simd::width, count = n * simd::width;
      mix_block<m, n>(weights.data() + i * weights.outerStride(), weights.outerStride(),
                      in.window(first, count), out.slice(i, m).window(first, count));
    });
  });
}

template <class Dense>
ConstView view(const Dense& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), Eigen::OuterStride<>(matrix.outerStride())};
}

template <class Dense>
View writable(Dense&& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), Eigen::OuterStride<>(matrix.outerStride())};
}

}  // namespace echocast
