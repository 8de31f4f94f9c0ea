// The Gram matrix of all windows of some series, without building a window.
//
// Neighbouring windows share all but a value, so each entry of the matrix is its upper left
// neighbour plus a term from either end of the series. Only the first row needs a pass over the
// data. All of this is done on the series' differences, in which no offset can cancel digits.
#pragma once

#include <cmath>

#include "echocast/support/products.hpp"
#include "echocast/support/rows.hpp"
#include "echocast/support/team.hpp"

namespace echocast::direct {

// One channel of one sequence, divided by `scale`.
struct Series {
  Rows rows;
  Index channel;
  double scale;

  void read_differences(Index first, Index count, double* to) const {
    double before = rows(first, channel);
    rows.read(channel, first + 1, count, [&, gain = 1 / scale](Index i, double value) {
      to[i] = (value - std::exchange(before, value)) * gain;
    });
  }
};

namespace detail {

// Packs of lags, and of rows, that one step holds in registers.
inline constexpr Index lag_packs = 8, row_packs = 4;
inline constexpr Index lag_run = lag_packs * simd::width, row_run = row_packs * simd::width;
inline constexpr Index block_rows = 1024;  // with their lags, they stay in the first-level cache
inline constexpr Index task_rows = 64 * block_rows;
inline constexpr Index min_threaded_products = 4'000'000;  // fewer do not pay for a thread
// A window forgotten this far counts as zero. Its products would soon be subnormal, which is slow.
inline constexpr double negligible_weight = 1e-200;

inline double weight_at(Index age, double forgetting) {
  const double weight = std::pow(forgetting, age);
  return weight > negligible_weight ? weight : 0;
}

// sums[k] += left[t] right[t + k] for `lag_run` lags. Rows a pack apart share their loads.
[[gnu::flatten]] inline void add_lag_run(const double* left, const double* right, Index rows,
                                         double* sums) {
  using namespace simd;
  Pack total[lag_packs];
  unroll<lag_packs>([&](auto k) { total[k] = load(sums + k * width); });
  for (Index first = 0; first < rows; first += row_run)
    for (Index t = first; t < first + width; ++t) {
      Pack factor[row_packs];
      unroll<row_packs>([&](auto i) { factor[i] = broadcast(left[t + i * width]); });
      unroll<lag_packs + row_packs - 1>([&](auto j) {
        Pack value = load(right + t + j * width);
        EIGEN_OPTIMIZATION_BARRIER(value)  // or the compiler loads it again for each use
        unroll<row_packs>([&](auto i) {
          if constexpr (j - i >= 0 && j - i < lag_packs)
            total[j - i] = pmadd(factor[i], value, total[j - i]);
        });
      });
    }
  unroll<lag_packs>([&](auto k) { store(sums + k * width, total[k]); });
}

// The weighted sums of d[t] d[t + k] over the windows t, for k below `span`.
inline Vector lagged_products(const std::vector<Series>& all, Index span, double forgetting,
                              Team& team) {
  struct Piece {
    const Series* series;
    Index first, last;
  };
  std::vector<Piece> pieces;
  Index products = 0;
  for (const Series& series : all) {
    const Index windows = series.rows.rows - span;
    for (Index first = 0; first < windows; first += task_rows)
      pieces.push_back({&series, first, std::min(first + task_rows, windows)});
    products += windows * span;
  }

  const Index padded = round_up(span, lag_run);
  const auto work = [&](Index i) {
    const auto [series, begin, end] = pieces[i];
    const Index most = round_up(std::min(block_rows, end - begin), row_run);
    const Buffer left(most), right(most + padded);
    Vector sums = Vector::Zero(padded);
    for (Index first = begin; first < end; first += block_rows, team.checkpoint()) {
      const Index count = std::min(block_rows, end - first);
      series->read_differences(first, count + span - 1, right.data());
      std::fill(std::copy_n(right.data(), count, left.data()), left.data() + most, 0.0);
      if (forgetting < 1)
        for (Index t = 0; t < count; ++t)
          left[t] *= weight_at(series->rows.rows - span - 1 - first - t, forgetting);
      for (Index k = 0; k < span; k += lag_run)
        add_lag_run(left.data(), right.data() + k, count, sums.data() + k);
    }
    return sums;
  };
  Vector total = Vector::Zero(padded);
  const auto add = [&](Index, const Vector& sums) { return total += sums, true; };
  if (products >= min_threaded_products)
    team.in_order(std::ssize(pieces), work, add);
  else
    for (Index i = 0; i < std::ssize(pieces); ++i) add(i, work(i));
  return total.head(span);
}

}  // namespace detail

// gram(i, j) = the sum over all windows x, of gram.cols() values, of (x[i] - x[0]) (x[j] - x[0]).
// A window weighs `forgetting` times as much as the next one of its series.
inline void window_gram(std::vector<Series> all, double forgetting, View gram, Team& team) {
  const Index span = gram.cols() - 1;  // differences in a window
  require(gram.rows() > 0 && gram.rows() <= span, "a window needs a lag and a target");
  std::erase_if(all, [&](const Series& series) { return series.rows.rows <= span; });
  const Vector first_row = detail::lagged_products(all, span, forgetting, team);

  // A step down a diagonal drops each series' first window, and adds the one after its last.
  const TileBuffer ends(2 * std::ssize(all), span);
  Vector end_weights(ends.rows);
  for (Index i = 0; const Series& series : all) {
    const Index windows = series.rows.rows - span;
    series.read_differences(0, span - 1, ends.row(i));
    end_weights(i++) = -detail::weight_at(windows, forgetting);
    series.read_differences(windows, span - 1, ends.row(i));
    end_weights(i++) = 1;
  }

  constexpr Index band = 12;  // rows whose end terms make one matrix product
  const TileBuffer terms(band, span);
  Vector row = first_row, next(span);  // of the differences' Gram matrix
  gram.row(0).setZero();
  for (Index i = 0; i + 1 < gram.rows(); ++i, row.swap(next)) {
    // Sums along both axes turn differences back into values.
    double sum = gram(i + 1, 0) = 0;
    for (Index j = 0; j < span; ++j) gram(i + 1, j + 1) = gram(i, j + 1) + (sum += row(j));
    if (i % band == 0) {
      team.checkpoint();
      const Index count = std::min(band, span - i);
      const Matrix weighted =
          ends.matrix().middleCols(i, count).transpose() * end_weights.asDiagonal();
      terms.matrix().setZero();
      add_mix(view(weighted), ends, terms.slice(0, count));
    }
    next(0) = first_row(i + 1);
    next.tail(span - 1) =
        forgetting * row.head(span - 1) + Vector::Map(terms.row(i % band), span - 1);
  }
}

}  // namespace echocast::direct
