// Which blocks matter, from one factorisation and no refits.
#pragma once

#include <numeric>

#include "echocast/lrnn/projection.hpp"

namespace echocast::lrnn {

// Entry j is the squared error of the first j blocks alone.
inline Vector prefix_errors(const JordanBlocks& blocks, const Sequences& sequences, Team& team) {
  Vector errors = Vector::Zero(blocks.size() + 1);
  for (const ConstView& series : sequences) {
    const Projection fit(Trajectories(blocks, series.rows()), series, rounding_ridge, team);
    double error = fit.squared_error();
    for (Index j = std::ssize(blocks), end = fit.states; j >= 0; --j) {
      errors(j) += error;
      const Index states = j ? blocks[j - 1].states() : 0;
      error += fit.explained().middleRows(end -= states, states).squaredNorm();
    }
  }
  return errors;
}

// With Y = Q R, the rows of R^-1 that belong to a block span the directions of Q that no other
// block reaches. Omitting the block loses the series' part in those directions.
class Omission {
 public:
  Omission(const JordanBlocks& blocks, const Sequences& sequences, double ridge, Team& team)
      : starts_{0} {
    for (const JordanBlock& block : blocks) starts_.push_back(starts_.back() + block.states());
    for (const ConstView& series : sequences) {
      const Projection fit(Trajectories(blocks, series.rows()), series, ridge, team);
      parts_.push_back({back_substitute(fit.factor, Matrix::Identity(fit.states, fit.states)),
                        fit.explained().transpose()});
    }
  }

  // The rise in squared error if the block is omitted and the readout refitted.
  double loss(Index block) {
    double sum = 0;
    for (auto& [duals, series] : parts_)
      for (Index i = starts_[block]; i < starts_[block + 1]; ++i) {
        for (Index j = starts_[block]; j < i; ++j) project_out(duals, j, duals.row(i));
        duals.row(i).normalize();
        sum += series.lazyProduct(duals.row(i).transpose()).squaredNorm();
      }
    return sum;
  }

  // Omits a block for good, in O(states^2). Its loss must have been taken since the last removal.
  void remove(Index block) {
    for (auto& [duals, series] : parts_)
      for (Index i = starts_[block]; i < starts_[block + 1]; ++i) {
        for (Index j = 0; j < duals.rows(); ++j)
          if (j < starts_[block] || j >= starts_[block + 1]) project_out(duals, i, duals.row(j));
        for (Index j = 0; j < series.rows(); ++j) project_out(duals, i, series.row(j));
      }
  }

 private:
  static void project_out(Matrix& duals, Index unit, Matrix::RowXpr row) {
    row -= row.dot(duals.row(unit)) * duals.row(unit);
  }

  struct Part {
    Matrix duals, series;
  };
  std::vector<Index> starts_;
  std::vector<Part> parts_;
};

inline Vector omission_losses(const JordanBlocks& blocks, const Sequences& sequences, double ridge,
                              Team& team) {
  Omission omission(blocks, sequences, ridge, team);
  Vector losses(blocks.size());
  for (Index block = 0; block < losses.size(); ++block) losses(block) = omission.loss(block);
  return losses;
}

// Backward elimination: the blocks in order of survival when the least important goes each time.
// The first `kept` blocks stay in front.
inline std::vector<Index> elimination_order(const JordanBlocks& blocks, const Sequences& sequences,
                                            Index kept, double ridge, Team& team) {
  Omission omission(blocks, sequences, ridge, team);
  std::vector<Index> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  for (Index alive = std::ssize(order); alive > kept + 1; --alive) {
    team.checkpoint();
    Vector losses(alive - kept);
    for (Index i = kept; i < alive; ++i)
      losses(i - kept) = omission.loss(order[i]) / blocks[order[i]].states();
    const Index least = std::min_element(losses.begin(), losses.end()) - losses.begin();
    std::swap(order[kept + least], order[alive - 1]);
    omission.remove(order[alive - 1]);
  }
  return order;
}

}  // namespace echocast::lrnn
