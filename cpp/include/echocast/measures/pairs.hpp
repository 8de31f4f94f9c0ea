// Exact counts of the pairs of points within each of several radii, in one pass.
#pragma once

#include <cmath>

#include "echocast/measures/distances.hpp"

namespace echocast::measures {

// Bounding boxes settle most radii for whole nodes. The radii left in doubt between two leaves are
// counted in single precision, just inside and just outside the radius; only where those two counts
// differ is the count redone in double precision.
template <Norm norm>
class PairCounter {
 public:
  PairCounter(const KdTree& tree, std::span<const double> radii) : tree_(tree) {
    const Index dim = tree.dim();
    const auto low = Vector::Map(tree.low(0), dim), high = Vector::Map(tree.high(0), dim);
    const double extent = std::max((high - low).maxCoeff(), 1e-300);
    rounded_.resize(tree.leaves() * dim * KdTree::leaf_size);
    for (Index row = 0; row < tree.leaves() * dim; ++row)
      for (Index i = row * KdTree::leaf_size, k = row % dim; i < (row + 1) * KdTree::leaf_size; ++i)
        rounded_[i] = float((tree.leaf_points(0)[i] - low[k]) / extent - 0.5);

    const auto stored = [](double r) { return norm == Norm::euclidean ? r * std::abs(r) : r; };
    for (const double radius : radii) {
      // Rounding moves a coordinate by 2^-26 at most, and each later operation by 2^-24 of itself.
      const double scaled = std::min(radius / extent, 2.0 * dim);
      const double margin = 0x1p-24 * (std::sqrt(dim) + (dim + 6) * scaled);
      inside_.push_back(float(stored(scaled - margin)));
      outside_.push_back(float(stored(scaled + margin)));
      limits_.push_back(norm == Norm::euclidean ? largest_square_within(radius) : radius);
    }
  }

  // Entry r of `histogram` gains the pairs within radius r but not within radius r - 1.
  void add_pairs_from(Index leaf, Counts& histogram) const {
    visit(leaf, 0, 0, std::ssize(limits_), histogram);
  }

  // The same for up to 1,024 pairs that are `offset` steps apart in time.
  void add_pairs_along(const DelayVectors& points, Index start, Index offset,
                       Counts& histogram) const {
    Distances<norm, double> distances;
    distances.along(points, start, offset);
    for (Index r = std::ssize(limits_) - 1, within = 1; r >= 0 && within > 0; --r) {
      within = distances.count_within(limits_[r]);
      histogram[r] += within, histogram[r + 1] -= within;
    }
  }

 private:
  static double largest_square_within(double radius) {
    double square = std::min(radius * radius, 1e300);
    while (std::sqrt(square) > radius) square = std::nextafter(square, 0);
    for (double next; (next = std::nextafter(square, 1e300)) > square && std::sqrt(next) <= radius;)
      square = next;
    return square;
  }

  // Bounds on the distance between two nodes' points, widened to cover rounding.
  std::pair<double, double> bounds(Index a, Index b) const {
    using namespace simd;
    Pack near = broadcast(0), far = near;
    for (Index k = 0; k < tree_.box_width(); k += width) {
      const Pack up = psub(load(tree_.high(b) + k), load(tree_.low(a) + k));
      const Pack down = psub(load(tree_.high(a) + k), load(tree_.low(b) + k));
      const Pack least = psub(broadcast(0), pmin(pmin(up, down), broadcast(0)));
      const Pack most = pmax(up, down);
      near = norm == Norm::euclidean ? pmadd(least, least, near) : pmax(least, near);
      far = norm == Norm::euclidean ? pmadd(most, most, far) : pmax(most, far);
    }
    if (norm == Norm::euclidean) return {predux(near) * (1 - 1e-9), predux(far) * (1 + 1e-9)};
    return {Eigen::internal::predux_max(near), Eigen::internal::predux_max(far)};
  }

  // Pairs a leaf with itself and with the later leaves under a node, for the radii [first, last).
  void visit(Index leaf, Index id, Index first, Index last, Counts& histogram) const {
    const KdTree::Node& node = tree_.node(id);
    if (node.last <= leaf) return;
    if (node.first > leaf) {
      const Index own = tree_.node_of(leaf), pairs = tree_.size(tree_.node(own)) * tree_.size(node);
      const auto [near, far] = bounds(own, id);
      while (first < last && limits_[first] < near) ++first;
      histogram[last] -= pairs;
      while (first < last && limits_[last - 1] >= far) --last;
      histogram[last] += pairs;
      if (first == last) return;
    }
    if (node.is_leaf()) return count_leaves(leaf, node, first, last, histogram);
    visit(leaf, id + 1, first, last, histogram);
    visit(leaf, node.right, first, last, histogram);
  }

  void count_leaves(Index leaf, const KdTree::Node& other, Index first, Index last,
                    Counts& histogram) const {
    const Index dim = tree_.dim(), leaf_values = dim * KdTree::leaf_size;
    Distances<norm, float> single;
    Distances<norm, double> exact;
    bool have_exact = false;
    single.between(&rounded_[leaf * leaf_values], &rounded_[other.first * leaf_values], dim);
    for (Index r = last - 1; r >= first; --r) {
      auto [within, at_most] = single.count_within(inside_[r], outside_[r]);
      if (at_most == 0) break;
      if (within != at_most) {
        if (!std::exchange(have_exact, true))
          exact.between(tree_.leaf_points(leaf), tree_.leaf_points(other.first), dim);
        within = exact.count_within(limits_[r]);
      }
      if (other.first == leaf) within = (within - tree_.size(other)) / 2;
      histogram[r] += within, histogram[r + 1] -= within;
    }
  }

  const KdTree& tree_;
  std::vector<float> rounded_, inside_, outside_;
  std::vector<double> limits_;
};

// For each of the ascending radii, the pairs i < j - theiler whose distance is at most the radius.
template <Norm norm>
Counts count_pairs(const DelayVectors& points, std::span<const double> radii, Index theiler,
                   Team& team) {
  require(
      std::ranges::all_of(radii, [](double r) { return r >= 0; }) && std::ranges::is_sorted(radii),
      "the radii must ascend from zero or more");
  std::vector<Index> times(points.size());
  std::iota(times.begin(), times.end(), 0);
  const KdTree tree(points, times, team);
  const PairCounter<norm> counter(tree, radii);

  // Interleaved shares balance the load, and integer sums do not depend on the order.
  const Index shares = std::min<Index>(ceil_div(tree.leaves(), 32), 16 * team.threads());
  std::vector<Counts> histogram(shares);
  team.for_each(shares, [&](Index share) {
    Counts all = Counts::Zero(radii.size() + 1), excluded = all;
    for (Index leaf = share; leaf < tree.leaves(); leaf += shares)
      team.checkpoint(), counter.add_pairs_from(leaf, all);
    for (Index offset = 1 + share; offset <= std::min(theiler, points.size()); offset += shares) {
      team.checkpoint();
      for (Index start = 0; start + offset < points.size(); start += Distances<norm, double>::size)
        counter.add_pairs_along(points, start, offset, excluded);
    }
    histogram[share] = all - excluded;
  });
  Counts counts = Counts::Zero(radii.size());
  for (const Counts& share : histogram) counts += share.head(counts.size());
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

}  // namespace echocast::measures
