// Ridge regression from moments, with an unpenalised intercept.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/QR>

#include "echocast/readout/moments.hpp"

namespace echocast {

struct Affine {
  Matrix weights;  // outputs x features
  Vector intercept;
};

namespace detail {

// The first `size` rows of the upper triangle [A B] become [R, R^-T B], where R^T R = A.
// Returns false if A is not positive definite at working precision.
inline bool cholesky(Matrix& system, Index size, Team& team) {
  constexpr Index panel = 64, band = 192;
  const Vector diagonal = system.diagonal();
  for (Index first = 0; first < size; first += panel) {
    const Index count = std::min(panel, size - first), end = first + count;
    const Eigen::LLT<Matrix, Eigen::Upper> corner(system.block(first, first, count, count));
    const auto pivots = corner.matrixLLT().diagonal().array().square();
    if (corner.info() != Eigen::Success ||
        !(pivots > 4e-16 * diagonal.segment(first, count).array()).all())
      return false;
    system.block(first, first, count, count) = corner.matrixU();
    auto side = system.block(first, end, count, system.cols() - end);
    corner.matrixL().solveInPlace(side);
    const auto update = [&](Index i) {
      const Index rows = std::min(band, size - end - i * band), rest = side.cols() - i * band;
      system.block(end + i * band, end + i * band, rows, rest).noalias() -=
          side.middleCols(i * band, rows).transpose() * side.rightCols(rest);
    };
    team.for_each(ceil_div(size - end, band), update);
  }
  return true;
}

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
    const bool varies = spread > 1e-14 * std::abs(moments.mean(i)) && spread > 1e-140;
    scale(i) = !varies ? 0 : standardize ? 1 / spread : 1;
  }
  const auto scaled = [&] {
    Matrix system = Matrix::Zero(size, size);
    for (Index i = 0; i < features; ++i)
      system.row(i).tail(size - i) = moments.scatter.row(i).tail(size - i).cwiseProduct(
          (moments.factored ? 1 : scale(i)) * scale.tail(size - i).transpose());
    if (!moments.factored) system.diagonal().head(features).array() += ridge;
    return system;
  };

  Matrix system = scaled(), solution;
  bool triangular =
      !moments.factored ? detail::cholesky(system, features, team) : ridge > 1e-28 * moments.weight;
  if (moments.factored && triangular) {
    const Matrix penalty = std::sqrt(ridge) * Matrix::Identity(features, size);
    for (Index first = 0; first < features; first += 192, team.checkpoint())
      absorb_rows(writable(system),
                  view(penalty.middleRows(first, std::min<Index>(192, features - first))));
  }
  if (triangular) {
    solution = system.topRightCorner(features, outputs);
    system.topLeftCorner(features, features).triangularView<Eigen::Upper>().solveInPlace(solution);
  } else {
    if (!moments.factored) system = scaled().selfadjointView<Eigen::Upper>();
    solution = detail::minimum_norm(system.topLeftCorner(features, features),
                                    system.topRightCorner(features, outputs));
  }
  Matrix weights = solution.transpose() * scale.head(features).asDiagonal();
  Vector intercept = moments.mean.tail(outputs) - weights.lazyProduct(moments.mean.head(features));
  return {std::move(weights), std::move(intercept)};
}

}  // namespace echocast
