// Ridge regression from moments, with an unpenalised intercept.
#pragma once

#include <Eigen/QR>

#include "echocast/readout/cholesky.hpp"
#include "echocast/readout/moments.hpp"

namespace echocast {

struct Affine {
  Matrix weights;  // outputs x features
  Vector intercept;
};

namespace detail {

// A feature that varies by less than this share of its mean varies only by rounding.
inline constexpr double min_relative_spread = 1e-14;
// Standardising divides by the square of the spread, which must stay well clear of underflow.
inline constexpr double min_spread = 1e-140;
// For each sample. The root of a smaller ridge is lost in the rounding of a QR factor, so it cannot
// make the system regular, and the solution of least norm is taken.
inline constexpr double min_factored_ridge = 1e-28;
inline Matrix minimum_norm(const Eigen::MatrixXd& system, const Eigen::MatrixXd& targets) {
  return system.completeOrthogonalDecomposition().solve(targets);
}

}  // namespace detail

// Minimises |Y - Z w|^2 + ridge |w|^2, where Z is the first `features` variables and Y the rest.
// With `standardize`, the penalty is on the weights of features scaled to unit variance.
inline Affine solve_ridge(const Moments& moments, Index features, double ridge, bool standardize,
                          Team& team) {
  const Index size = moments.size(), outputs = size - features;
  require(features > 0 && outputs > 0 && moments.weight > 0, "there is nothing to fit");

  // A feature that varies only by rounding is left out.
  Vector scale = Vector::Ones(size);
  for (Index i = 0; i < features; ++i) {
    const double spread = std::sqrt(moments.sum_of_squares(i) / moments.weight);
    const bool varies = spread > detail::min_relative_spread * std::abs(moments.mean(i)) &&
                        spread > detail::min_spread;
    scale(i) = !varies ? 0 : standardize ? 1 / spread : 1;
  }
  const TileBuffer buffer(size, size);
  View system = buffer.matrix();
  const auto fill = [&] {
    for (Index i = 0; i < features; ++i)
      system.row(i).tail(size - i) = moments.scatter.row(i).tail(size - i).cwiseProduct(
          (moments.factored ? 1 : scale(i)) * scale.tail(size - i).transpose());
    if (!moments.factored) system.diagonal().head(features).array() += ridge;
  };

  fill();
  const bool triangular = !moments.factored ? detail::cholesky(buffer, features, team)
                                            : ridge > detail::min_factored_ridge * moments.weight;
  if (moments.factored && triangular) {
    const Matrix penalty = std::sqrt(ridge) * Matrix::Identity(features, size);
    constexpr Index band = 192;  // rows between two chances to stop
    for (Index first = 0; first < features; first += band, team.checkpoint())
      absorb_rows(system, view(penalty.middleRows(first, std::min(band, features - first))));
  }
  if (!moments.factored && !triangular) {
    fill();
    system = Matrix(system.selfadjointView<Eigen::Upper>());
  }
  const Matrix solution = triangular
                              ? detail::back_substitute(view(system), features)
                              : detail::minimum_norm(system.topLeftCorner(features, features),
                                                     system.topRightCorner(features, outputs));
  Matrix weights = solution.transpose() * scale.head(features).asDiagonal();
  Vector intercept = moments.mean.tail(outputs) - weights.lazyProduct(moments.mean.head(features));
  return {std::move(weights), std::move(intercept)};
}

// The root mean square of each output's error on the samples that `moments` holds.
inline Vector training_errors(const Moments& moments, const Affine& fit) {
  const Index size = moments.size(), features = fit.weights.cols(), outputs = fit.weights.rows();
  require(features + outputs == size && fit.intercept.size() == outputs && moments.weight > 0,
          "the weights do not match the moments");
  Vector errors(outputs), mix(size);
  for (Index j = 0; j < outputs; ++j) {
    mix.setZero();
    mix.head(features) = fit.weights.row(j), mix(features + j) = -1;
    double squares = 0;
    for (Index i = 0; i < size; ++i) {
      const double sum = moments.scatter.row(i).tail(size - i).dot(mix.tail(size - i));
      squares += moments.factored ? sum * sum : mix(i) * (2 * sum - moments.scatter(i, i) * mix(i));
    }
    const double bias = moments.mean.dot(mix) + fit.intercept(j);
    errors(j) = std::sqrt(std::max(squares, 0.0) / moments.weight + bias * bias);
  }
  return errors;
}

}  // namespace echocast
