// The largest eigenvalue modulus of a sparse matrix.
#pragma once

#include <Eigen/Eigenvalues>
#include <random>

#include "echocast/features/links.hpp"
#include "echocast/support/team.hpp"

namespace echocast {

namespace detail {

inline double ritz_radius(const Eigen::MatrixXd& hessenberg, Index size) {
  Eigen::RealSchur<Eigen::MatrixXd> schur(size);
  schur.computeFromHessenberg(Eigen::MatrixXd(hessenberg.topLeftCorner(size, size)),
                              Eigen::MatrixXd(), false);
  const auto& t = schur.matrixT();
  double radius = 0;
  for (Index i = 0; i < size; ++i) {
    if (i + 1 == size || t(i + 1, i) == 0) {
      radius = std::max(radius, std::abs(t(i, i)));
    } else {  // a conjugate pair, whose product is the block's determinant
      radius = std::max(radius, std::sqrt(t(i, i) * t(i + 1, i + 1) - t(i, i + 1) * t(i + 1, i)));
      ++i;
    }
  }
  return radius;
}

}  // namespace detail

// The outer eigenvalues of a random matrix nearly tie, so neither method works alone: powers leave
// only those few, and a short Arnoldi run tells them apart. NaN if the estimate does not settle.
inline double spectral_radius(const Links& links, Team& team) {
  // Most random matrices settle in the first round. One whose outer eigenvalues tie never does.
  constexpr Index min_powers = 256, max_powers = 16384;
  // A new Arnoldi vector that keeps less than this share of its length is rounding noise.
  constexpr double breakdown = 1e-10;
  // The estimate has settled when three vectors fewer give the same to this share.
  constexpr double tolerance = 1e-7;
  const Index units = links.units(), extent = links.extent();
  const Index depth = std::min<Index>(units, units <= 256 ? 12 : 24);
  Matrix basis = Matrix::Zero(depth + 1, extent);
  const auto vector = [&](Index i) { return basis.row(i).head(units); };
  const auto multiply = [&](Index from, Index to) {
    links.wrap<1>(&basis(from, 0));
    basis.row(to).setZero();
    links.add_product(&basis(from, 0), &basis(to, 0));
  };
  std::minstd_rand random;
  for (double& value : vector(0)) value = double(random()) / random.max() - 0.5;

  for (Index powers = min_powers; powers <= max_powers; powers += powers / 2) {
    for (Index i = 0; i < powers; i += 2) {
      multiply(0, 1), multiply(1, 0);
      const double norm = vector(0).norm();
      if (!(norm > 0)) return norm;
      vector(0) *= 1 / norm;
      if (i % 32 == 0) team.checkpoint();
    }
    Eigen::MatrixXd hessenberg = Eigen::MatrixXd::Zero(depth + 1, depth);
    Index size = 0;
    bool exact = false;  // the vectors so far span an invariant subspace
    while (size < depth) {
      multiply(size, size + 1);
      auto column = hessenberg.col(size++);
      for (Index i = 0; i < 2 * size; ++i) {
        const double overlap = vector(i % size).dot(vector(size));
        column(i % size) += overlap;
        vector(size) -= overlap * vector(i % size);
      }
      column(size) = vector(size).norm();
      if ((exact = size == units || column(size) <= breakdown * column.norm())) break;
      vector(size) /= column(size);
    }
    const double radius = detail::ritz_radius(hessenberg, size);
    if (exact || std::abs(radius - detail::ritz_radius(hessenberg, size - 3)) <= tolerance * radius)
      return radius;
  }
  return NAN;
}

}  // namespace echocast
