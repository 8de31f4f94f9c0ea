// The rate of intermittent demand, and its quantiles.
#pragma once

#include "echocast/auto/statistics.hpp"

namespace echocast::automatic {

// Demand is smoothed at this rate in blocks of 1, 2, ... rows, up to the mean wait for a sale.
inline constexpr double block_smoothing = 0.2;
inline constexpr Index max_block_sizes = 24;
// A long series can afford longer blocks, and so has at most this many.
inline constexpr Index max_blocks = 50;
// Quantiles are read from the latest rows, as many as show a rare sale often enough.
inline constexpr Index demand_rows = 500;

// The mean of the smoothed rates at each block size, as in IMAPA (Petropoulos and Kourentzes,
// 2015). Smoothing starts from the overall mean.
inline double aggregated_rate(Values x, Index sizes) {
  const Index unit = ceil_div(x.size(), max_blocks);
  double total = 0;
  for (Index size = unit; size <= sizes * unit; size += unit) {
    double rate = x.mean();
    for (Index t = x.size() % size; t < x.size(); t += size)
      rate += block_smoothing * (x.segment(t, size).mean() - rate);
    total += rate;
  }
  return total / double(sizes);
}

inline Index block_sizes_for(Values y) {
  const Index sales = std::max<Index>((y.array() > negligible * y.maxCoeff()).count(), 1);
  return std::min(y.size() / sales, max_block_sizes);
}

// The quantiles of past demand, one row a probability, at each of the forecast `rates`. A higher
// rate makes sales more frequent and larger in equal parts.
inline Matrix demand_quantiles(Values all, Values rates, const Vector& probabilities) {
  Vector y = all.tail(std::min(all.size(), demand_rows));
  std::ranges::sort(y, less_with_nan_last);
  const double rows = double(y.size());
  const double sale = y.sum() / double(std::max<Index>((y.array() > 0).count(), 1));
  Matrix lines(probabilities.size(), rates.size());
  for (Index i = 0; i < lines.rows(); ++i) {
    const double p = probabilities[i];
    require(0 < p && p < 1, "probabilities must lie between 0 and 1");
    for (Index h = 0; h < lines.cols(); ++h) {
      const double root = y.mean() > 0 && rates[h] > 0 ? std::sqrt(rates[h] / y.mean()) : 0;
      const double above = root > 0 ? std::min(rows, rows * (1 - p) / root) : rows;
      const double place = (rows - 1) * (1 - above / rows);
      const Index below = Index(place);
      const double seen =
          std::lerp(y[below], y[std::min(below + 1, y.size() - 1)], place - double(below));
      // Past the largest sale, the tail is exponential.
      lines(i, h) = root * (seen + sale * std::max(-std::log(above), 0.0));
    }
  }
  return lines;
}

}  // namespace echocast::automatic
