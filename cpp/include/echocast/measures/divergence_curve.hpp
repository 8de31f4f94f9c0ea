// How neighbouring trajectories part.
#pragma once

#include "echocast/measures/delays.hpp"
#include "echocast/support/simd.hpp"
#include "echocast/support/team.hpp"

namespace echocast::measures {

struct DivergenceCurves {
  Matrix log_distance;  // one mean curve for each consecutive group of references
  Matrix parted;        // the share of the group that is farther than `far` from its neighbours
};

// The sum over `partners` of the squared distance from the point at `time`, for N values V of
// consecutive steps from `step` on.
template <class V, Index N>
EIGEN_ALWAYS_INLINE void sum_squares(const DelayVectors& points, Index time, Times partners,
                                     Index step, double* out) {
  using namespace simd;
  constexpr Index size = sizeof(V) / sizeof(double);
  V sums[N];
  unroll<N>([&](auto v) { sums[v] = broadcast<V>(0); });
  for (const Index partner : partners)
    for (Index k = 0; k < points.dim(); ++k) {
      const double* x = points.coordinate(k) + step;
      unroll<N>([&](auto v) {
        const V gap = psub(load<V>(x + time + v * size), load<V>(x + partner + v * size));
        sums[v] = pmadd(gap, gap, sums[v]);
      });
    }
  unroll<N>([&](auto v) { store(out + step + v * size, sums[v]); });
}

// The same for `steps` steps. The last vector overlaps the one before, so as not to overrun.
inline void sum_squares(const DelayVectors& points, Index time, Times partners, Index steps,
                        double* out) {
  using simd::Pack, simd::width;
  Index step = 0;
  for (; step + 4 * width <= steps; step += 4 * width)
    sum_squares<Pack, 4>(points, time, partners, step, out);
  for (; step < steps && steps >= width; step += width)
    sum_squares<Pack, 1>(points, time, partners, std::min(step, steps - width), out);
  for (; step < steps; ++step) sum_squares<double, 1>(points, time, partners, step, out);
}

// Follows each reference and its row of neighbours for steps 0..horizon. A reference's distance is
// the root of floor^2 plus its mean squared distance to them. Points must be of order one.
inline DivergenceCurves follow_neighbours(const DelayVectors& points, Times references,
                                          const TimeRows& neighbours, Index horizon, double floor,
                                          double far, Index groups, Team& team) {
  using Curve = Eigen::ArrayXd;
  const Index count = std::ssize(references), steps = horizon + 1;
  require(neighbours.rows() == count && neighbours.cols() > 0 && groups > 0 && groups <= count,
          "each reference needs neighbours, and each group a reference");
  points.require_within(references, horizon);
  points.require_within(neighbours, horizon);

  DivergenceCurves result{Matrix(groups, steps), Matrix(groups, steps)};
  team.for_each(groups, [&](Index group) {
    const Index begin = count * group / groups, end = count * (group + 1) / groups;
    const Index padded = round_up(steps, simd::width), partners = neighbours.cols();
    Curve squares = Curve::Ones(padded), product = squares;
    Curve logs = Curve::Zero(padded), parted = logs;
    for (Index i = begin; i < end; ++i) {
      sum_squares(points, references[i], {neighbours.row(i).data(), size_t(partners)}, steps,
                  squares.data());
      const auto mean_square = squares * (1.0 / partners) + floor * floor;
      parted += (mean_square.cwiseTypedGreater(far * far)).select(Curve::Ones(padded), 0);
      // One logarithm serves a product of sixteen, which stays in range for a floor of 1e-9.
      product *= mean_square;
      if ((end - 1 - i) % 16 == 0) logs += product.log(), product.setOnes(), team.checkpoint();
    }
    result.log_distance.row(group) = logs.head(steps) / double(2 * (end - begin));
    result.parted.row(group) = parted.head(steps) / double(end - begin);
  });
  return result;
}

}  // namespace echocast::measures
