// Ridge regression whose penalty is chosen by generalised cross-validation (Golub, Heath and
// Wahba, 1979). One reduction to tridiagonal form makes each further penalty cost O(features).
#pragma once

#include "echocast/auto/statistics.hpp"
#include "echocast/support/products.hpp"

namespace echocast::automatic {

struct RidgeFit {
  Vector weights;  // one a feature, then the intercept
  double error;    // the estimated mean squared error on new rows
};

namespace detail {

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
    v *= std::abs(off[j]) > 1e-100 ? std::sqrt(2 / v.squaredNorm()) : 0;
    const auto row = [&](Index i) { return Eigen::Map<Vector>(&a(j + 1 + i, j + 1), rest); };
    for (Index i = 0; i < rest; ++i) w[i] = row(i).dot(v);
    w -= 0.5 * w.dot(v) * v;
    for (Index i = 0; i < rest; ++i) row(i) -= v[i] * w + w[i] * v;
    b.tail(rest) -= v.dot(b.tail(rest)) * v;
  }
  return off;
}

}  // namespace detail

// Regresses the last row of `samples` on the others, and overwrites them all. Features are
// standardised and then multiplied by `emphasis`, so a smaller emphasis means a larger penalty.
inline RidgeFit ridge_by_gcv(const Tile& samples, Values emphasis) {
  const Index size = samples.rows - 1;
  const double count = double(samples.columns);
  Vector means(size + 1), scales(size + 1);
  for (Index i = 0; i <= size; ++i) {
    Eigen::Map<Vector> row(samples.row(i), samples.columns);
    row.array() -= means[i] = row.mean();
    const double spread = std::sqrt(row.squaredNorm() / count);
    row *= scales[i] = i == size ? 1 : spread > 1e-9 ? emphasis[i] / spread : 0;
  }
  Matrix moments = Matrix::Zero(size + 1, size + 1);
  add_dots(samples, samples, writable(moments), true);
  Matrix gram = moments.topLeftCorner(size, size).selfadjointView<Eigen::Upper>();
  Vector cross = moments.col(size).head(size);
  const Vector off = detail::tridiagonalize(gram, cross);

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
  Trial residual = Trial::Constant(moments(size, size));
  for (Index i = size - 1; i >= 0; --i) {
    if (i + 1 < size) solution[i] -= off[i] * solution[i + 1];
    solution[i] *= inverse[i];
    residual -= solution[i] * (cross[i] + penalty * solution[i]);
  }
  // Plain GCV now and then fits noise; counting each degree of freedom 1.4 times prevents that
  // (Kim and Gu, 2004).
  const Trial spare = count - 1 - 1.4 * (double(size) - penalty * trace);
  const Trial errors = count * residual.max(1e-14 * moments(size, size)) / spare.square();
  Index best = penalties - 1;
  for (Index k = best - 1; k >= 0 && spare[k] > 0.1 * count; --k)
    if (errors[k] < errors[best]) best = k;

  Vector weights(size + 1);
  for (Index i = 0; i < size; ++i) weights[i] = solution[i][best];
  for (Index j = size - 2; j >= 0; --j) {
    const Eigen::Map<Vector> v(&gram(j, j + 1), size - j - 1);
    weights.segment(j + 1, v.size()) -= v.dot(weights.segment(j + 1, v.size())) * v;
  }
  weights.head(size).array() *= scales.head(size).array();
  weights[size] = means[size] - weights.head(size).dot(means.head(size));
  return {weights, errors[best]};
}

}  // namespace echocast::automatic
