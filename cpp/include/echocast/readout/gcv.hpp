// Ridge regression whose penalty is chosen by generalised cross-validation (Golub, Heath and
// Wahba, 1979). One reduction to tridiagonal form makes each further penalty cost O(features).
#pragma once

#include <vector>

#include "echocast/readout/moments.hpp"

namespace echocast {

struct GcvFit {
  Vector weights;  // one a feature, then the intercept
  double error;    // the estimated mean squared error on new rows
};

namespace gcv {

// A feature that varies less is a constant and its rounding. Callers bring their data to order one.
inline constexpr double min_deviation = 1e-9;
// Plain GCV now and then fits noise. Counting each degree of freedom 1.4 times prevents that (Kim
// and Gu, 2004), as does leaving a share of the samples spare.
inline constexpr double freedom_cost = 1.4, min_spare_share = 0.1;
// A residual is a difference of sums, and below this share of them it is only rounding.
inline constexpr double min_residual_share = 1e-14;

// Reduces the symmetric `a` to Q^T a Q, tridiagonal, and `b` to Q^T b. Row j of `a` keeps
// reflector j to the right of the diagonal, and the off-diagonal is returned.
inline Vector tridiagonalize(Matrix& a, Vector& b) {
  const Index size = a.rows();
  Vector off = Vector::Zero(size), work(size);
  for (Index j = 0; j + 1 < size; ++j) {
    const Index rest = size - j - 1;
    Eigen::Map<Vector> v(&a(j, j + 1), rest), w(work.data(), rest);
    off[j] = -std::copysign(v.norm(), v[0]);
    v[0] -= off[j];
    constexpr double min_norm = 1e-100;  // whose square does not underflow
    v *= std::abs(off[j]) > min_norm ? std::sqrt(2 / v.squaredNorm()) : 0;
    const auto row = [&](Index i) { return Eigen::Map<Vector>(&a(j + 1 + i, j + 1), rest); };
    for (Index i = 0; i < rest; ++i) w[i] = row(i).dot(v);
    w -= 0.5 * w.dot(v) * v;
    for (Index i = 0; i < rest; ++i) row(i) -= v[i] * w + w[i] * v;
    b.tail(rest) -= v.dot(b.tail(rest)) * v;
  }
  return off;
}

}  // namespace gcv

// Regresses the last variable on the others. The weights of the samples count as their number.
// Features are standardised and multiplied by `emphasis`, so less emphasis means a larger penalty.
inline GcvFit ridge_by_gcv(const Moments& moments, const Vector& emphasis) {
  require(!moments.factored, "cross-validation needs the scatter itself");
  const Index size = moments.size() - 1;
  const double count = moments.weight, total = moments.scatter(size, size);
  Vector scales(size), cross(size);
  Matrix gram(size, size);
  for (Index i = 0; i < size; ++i) {
    const double deviation = std::sqrt(moments.scatter(i, i) / count);
    scales[i] = deviation > gcv::min_deviation ? emphasis[i] / deviation : 0;
    cross[i] = scales[i] * moments.scatter(i, size);
    for (Index j = 0; j <= i; ++j)
      gram(i, j) = gram(j, i) = scales[i] * scales[j] * moments.scatter(j, i);
  }
  const Vector off = gcv::tridiagonalize(gram, cross);

  // All penalties side by side, from 1e-10 to 1e3 a row.
  constexpr Index penalties = 32;
  using Trial = Eigen::Array<double, penalties, 1>;
  static const Trial grid = Trial::LinSpaced(-23, 7).exp();
  const Trial penalty = count * grid;
  // With pivots p of T + penalty, the trace of the inverse is the sum of p' / p.
  std::vector<Trial> inverse(size), solution(size);
  Trial growth = Trial::Zero(), trace = Trial::Zero();
  for (Index i = 0; i < size; ++i) {
    const Trial ratio = i ? Trial(off[i - 1] * inverse[i - 1]) : Trial::Zero();
    inverse[i] = (gram(i, i) + penalty - (i ? off[i - 1] : 0) * ratio).inverse();
    solution[i] = cross[i] - (i ? Trial(ratio * solution[i - 1]) : Trial::Zero());
    growth = 1 + ratio.square() * growth;
    trace += growth * inverse[i];
  }
  Trial residual = Trial::Constant(total);
  for (Index i = size - 1; i >= 0; --i) {
    if (i + 1 < size) solution[i] -= off[i] * solution[i + 1];
    solution[i] *= inverse[i];
    residual -= solution[i] * (cross[i] + penalty * solution[i]);
  }
  const Trial spare = count - 1 - gcv::freedom_cost * (double(size) - penalty * trace);
  const Trial errors = count * residual.max(gcv::min_residual_share * total) / spare.square();
  Index best = penalties - 1;
  for (Index k = best - 1; k >= 0 && spare[k] > gcv::min_spare_share * count; --k)
    if (errors[k] < errors[best]) best = k;

  Vector weights(size + 1);
  for (Index i = 0; i < size; ++i) weights[i] = solution[i][best];
  for (Index j = size - 2; j >= 0; --j) {
    const Eigen::Map<Vector> v(&gram(j, j + 1), size - j - 1);
    weights.segment(j + 1, v.size()) -= v.dot(weights.segment(j + 1, v.size())) * v;
  }
  weights.head(size).array() *= scales.array();
  weights[size] = moments.mean[size] - weights.head(size).dot(moments.mean.head(size));
  return {weights, errors[best]};
}

// The same for the columns of a tile, which is overwritten.
inline GcvFit ridge_by_gcv(const Tile& samples, const Vector& emphasis) {
  std::vector<double> roots(round_up(samples.columns, lanes));
  std::fill_n(roots.begin(), samples.columns, 1);
  Moments moments(samples.rows, false);
  Team alone;
  moments.add(samples, roots.data(), alone);
  return ridge_by_gcv(moments, emphasis);
}

}  // namespace echocast
