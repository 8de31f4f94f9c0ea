// Jacobians of the dynamics fitted to neighbours, and the exponents of their product.
#pragma once

#include <cmath>

#include "echocast/measures/delays.hpp"
#include "echocast/support/simd.hpp"
#include "echocast/support/team.hpp"

namespace echocast::measures {

// Gaussian-kernel ridge regression of the values one lag ahead on the points of a neighbourhood.
// A local polynomial explains the attractor's curvature by steep slopes across it, which show up as
// spurious exponents. The smoothest interpolant leaves those directions flat.
class LocalModel {
 public:
  // `width` is the kernel's length in units of the neighbourhood's radius.
  LocalModel(const DelayVectors& points, Index neighbours, double width, double ridge)
      : points_(points),
        size_(neighbours + 1),
        dim_(points.dim()),
        channels_(points.channels()),
        width_(width),
        ridge_(ridge),
        offsets_(Matrix::Zero(dim_, round_up(size_, simd::width))),
        system_(size_, offsets_.cols() + round_up(channels_ + dim_, simd::width)) {}

  // Writes the Jacobian at `time`, and the error of predicting that point from its neighbours.
  void fit(Index time, const Index* neighbours, View jacobian, double* error) {
    const Index targets = offsets_.cols(), slopes = targets + channels_, kept = dim_ - channels_;
    system_.setZero();
    // The point itself comes last, with zero offset and target, so that elimination leaves its
    // leave-one-out residual in the last row.
    for (Index j = 0; j + 1 < size_; ++j) {
      for (Index k = 0; k < dim_; ++k)
        offsets_(k, j) = points_(neighbours[j], k) - points_(time, k);
      for (Index c = 0; c < channels_; ++c) {
        const double* ahead = points_.coordinate(kept + c) + points_.lag();
        system_(j, targets + c) = ahead[neighbours[j]] - ahead[time];
      }
    }
    const double rate = size_ / (width_ * width_ * offsets_.squaredNorm() + 1e-200);
    for (Index j = 0; j < size_; ++j) fill_kernel_row(j, rate);
    for (Index j = 0; j < size_; ++j)
      for (Index k = 0; k < dim_; ++k)
        system_(j, slopes + k) = rate * offsets_(k, j) * (system_(j, size_ - 1) - constant_term);
    eliminate();

    // The older coordinates of a delay vector only shift.
    jacobian.setZero();
    for (Index k = 0; k < kept; ++k) jacobian(k, channels_ + k) = 1;
    for (Index c = 0; c < channels_; ++c) {
      for (Index j = 0; j < size_; ++j)
        jacobian.row(kept + c) +=
            system_(j, targets + c) / system_(j, j) * system_.row(j).segment(slopes, dim_);
      error[c] = system_(size_ - 1, targets + c);
    }
  }

 private:
  static constexpr double constant_term =
      10;  // added to the kernel, so that the mean is fitted freely

  static Index aligned(Index column) { return column / simd::width * simd::width; }

  void fill_kernel_row(Index row, double rate) {
    using namespace simd;
    for (Index j = aligned(row); j < offsets_.cols(); j += width) {
      Pack square = broadcast(0);
      for (Index k = 0; k < dim_; ++k) {
        const Pack gap = psub(load(&offsets_(k, j)), broadcast(offsets_(k, row)));
        square = pmadd(gap, gap, square);
      }
      const Pack kernel = Eigen::internal::pexp(pmul(square, broadcast(-rate / 2)));
      store(&system_(row, j), padd(kernel, broadcast(constant_term)));
    }
    system_(row, row) += ridge_;
  }

  // With K = L D L^T, turns [K | Y | G] into [D L^T | L^-1 Y | L^-1 G]; the Jacobian is Y^T K^-1 G.
  void eliminate() {
    using namespace simd;
    const Index columns = system_.cols();
    for (Index pivot = 0; pivot < size_; ++pivot) {
      const double* from = &system_(pivot, 0);
      const double scale = -1 / from[pivot];
      for (Index row = pivot + 1; row < size_; ++row) {
        const Pack factor = broadcast(scale * from[row]);
        double* to = &system_(row, 0);
        for (Index j = aligned(row); j < columns; j += width)
          store(to + j, pmadd(factor, load(from + j), load(to + j)));
      }
    }
  }

  const DelayVectors& points_;
  Index size_, dim_, channels_;
  double width_, ridge_;
  Matrix offsets_, system_;
};

struct LocalFits {
  Matrix jacobians;  // one flattened row-major matrix a row
  Matrix errors;     // one for each channel
};

inline LocalFits local_jacobians(const DelayVectors& points, Times times,
                                 const TimeRows& neighbours, double width, double ridge,
                                 Team& team) {
  const Index count = std::ssize(times), dim = points.dim(), batch = 128;
  require(neighbours.rows() == count && neighbours.cols() > 0, "each time needs neighbours");
  points.require_within(times, points.lag());
  points.require_within(neighbours, points.lag());
  LocalFits fits{Matrix(count, dim * dim), Matrix(count, points.channels())};
  team.for_each(ceil_div(count, batch), [&](Index task) {
    LocalModel model(points, neighbours.cols(), width, ridge);
    for (Index i = task * batch; i < std::min(count, (task + 1) * batch); ++i)
      model.fit(times[i], neighbours.row(i).data(),
                View(&fits.jacobians(i, 0), dim, dim, Eigen::OuterStride<>(dim)),
                &fits.errors(i, 0));
  });
  return fits;
}

// Carries `count` orthonormal vectors through the Jacobians. Row i holds the log of the diagonal of
// R in the QR factorisation after Jacobian i; the column means are the Lyapunov exponents.
inline Matrix log_stretches(ConstView jacobians, Index dim, Index count, Team& team) {
  require(count > 0 && count <= dim && jacobians.cols() / dim == dim, "the shapes do not match");
  Matrix stretches(jacobians.rows(), count), next(count, dim);
  const Matrix start = Matrix::Identity(count, dim).array() + 0.1;
  Matrix vectors = start;
  for (Index i = 0; i < jacobians.rows(); ++i) {
    if (i % 1024 == 0) team.checkpoint();
    next = vectors.lazyProduct(Matrix::Map(jacobians.row(i).data(), dim, dim).transpose());
    for (Index v = 0; v < count; ++v) {
      for (Index u = 0; u < v; ++u) next.row(v) -= next.row(v).dot(vectors.row(u)) * vectors.row(u);
      const double length = next.row(v).norm();
      // A singular Jacobian can annihilate a vector, which then starts afresh.
      vectors.row(v) = length > 1e-100 ? next.row(v).normalized() : start.row(v).normalized();
      stretches(i, v) = std::log(std::max(length, 1e-100));
    }
  }
  return stretches;
}

}  // namespace echocast::measures
