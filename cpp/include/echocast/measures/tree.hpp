// The spatial index of all the measures: a k-d tree whose leaves hold 32 points.
#pragma once

#include <limits>
#include <numeric>

#include "echocast/measures/delays.hpp"
#include "echocast/support/simd.hpp"
#include "echocast/support/team.hpp"

namespace echocast::measures {

class KdTree {
 public:
  static constexpr Index leaf_size = 32;

  // Covers the leaves [first, last). Its children are the next node and `right`.
  struct Node {
    Index first, last, right, axis, earliest, latest;
    double split;
    bool is_leaf() const { return last - first == 1; }
  };

  // Indexes the points at the given times.
  KdTree(const DelayVectors& points, Times times, Team& team)
      : dim_(points.dim()),
        box_width_(round_up(dim_, simd::width)),
        size_(std::ssize(times)),
        times_(times.begin(), times.end()) {
    require(size_ > 0, "there are no points to index");
    points.require_within(times);
    nodes_.resize(2 * leaves() - 1);
    leaf_nodes_.resize(leaves());
    boxes_.resize(2 * nodes_.size() * box_width_);
    // NaN fails every comparison, so the padding of the last leaf is never near anything.
    leaf_points_.resize(leaves() * dim_ * leaf_size, std::numeric_limits<double>::quiet_NaN());
    std::vector<SortKey> keys(size_);
    nodes_[0].last = leaves();
    build(0, points, keys, team);
  }

  Index dim() const { return dim_; }
  Index leaves() const { return ceil_div(size_, leaf_size); }
  const Node& node(Index id) const { return nodes_[id]; }
  Index node_of(Index leaf) const { return leaf_nodes_[leaf]; }
  Index size(const Node& node) const {
    return std::min(node.last * leaf_size, size_) - node.first * leaf_size;
  }

  // The corners of a node's bounding box, padded with zeros to `box_width`.
  Index box_width() const { return box_width_; }
  const double* low(Index id) const { return &boxes_[2 * id * box_width_]; }
  const double* high(Index id) const { return low(id) + box_width_; }

  // A leaf's points, one coordinate after another, and their times.
  const double* leaf_points(Index leaf) const { return &leaf_points_[leaf * dim_ * leaf_size]; }
  const Index* times(Index leaf) const { return &times_[leaf * leaf_size]; }

 private:
  struct SortKey {
    double key;
    Index time;
  };

  void build(Index id, const DelayVectors& points, std::vector<SortKey>& keys, Team& team) {
    Node& node = nodes_[id];
    if (node.is_leaf()) return fill_leaf(id, points);
    const Index begin = node.first * leaf_size, end = begin + size(node);
    const Index middle = std::midpoint(node.first, node.last);
    node.axis = widest_axis(points, begin, end);
    for (Index i = begin; i < end; ++i) keys[i] = {points(times_[i], node.axis), times_[i]};
    select(keys.data() + begin, keys.data() + middle * leaf_size, keys.data() + end);
    for (Index i = begin; i < end; ++i) times_[i] = keys[i].time;
    node.split = keys[middle * leaf_size].key;

    node.right = id + 2 * (middle - node.first);
    Node &left = nodes_[id + 1], &right = nodes_[node.right];
    left.first = node.first, left.last = right.first = middle, right.last = node.last;
    const auto child = [&](Index side) { build(side ? node.right : id + 1, points, keys, team); };
    end - begin > 8192 ? team.for_each(2, child) : (child(0), child(1));

    node.earliest = std::min(left.earliest, right.earliest);
    node.latest = std::max(left.latest, right.latest);
    for (Index k = 0; k < dim_; ++k) {
      boxes_[2 * id * box_width_ + k] = std::min(low(id + 1)[k], low(node.right)[k]);
      boxes_[(2 * id + 1) * box_width_ + k] = std::max(high(id + 1)[k], high(node.right)[k]);
    }
  }

  // std::nth_element, but with branch-free partitions, which take a third of the time.
  static void select(SortKey* begin, SortKey* nth, SortKey* end) {
    for (int round = 0; round < 32 && end - begin > 8; ++round) {
      const Index quarter = (end - begin) / 4;
      const double a = begin[quarter].key, b = begin[2 * quarter].key, c = begin[3 * quarter].key;
      const double pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
      SortKey* cut = begin;
      for (SortKey* next = begin; next < end; ++next) {
        const SortKey moved = *next;
        *next = *cut, *cut = moved;
        cut += moved.key < pivot;
      }
      if (cut == begin) break;
      (nth < cut ? end : begin) = cut;
    }
    std::nth_element(begin, nth, end, [](auto& a, auto& b) { return a.key < b.key; });
  }

  // Judged on a sample of the points.
  Index widest_axis(const DelayVectors& points, Index begin, Index end) const {
    Index axis = 0;
    double widest = 0;
    for (Index k = 0, stride = std::max<Index>(1, (end - begin) / 24); k < dim_; ++k) {
      double least = points(times_[begin], k), most = least;
      for (Index i = begin; i < end; i += stride) {
        least = std::min(least, points(times_[i], k));
        most = std::max(most, points(times_[i], k));
      }
      if (most - least > widest) widest = most - least, axis = k;
    }
    return axis;
  }

  void fill_leaf(Index id, const DelayVectors& points) {
    Node& node = nodes_[id];
    const Times own(times(node.first), size(node));
    leaf_nodes_[node.first] = id;
    node.earliest = std::ranges::min(own), node.latest = std::ranges::max(own);
    for (Index k = 0; k < dim_; ++k) {
      Eigen::Map<Vector> values(&leaf_points_[(node.first * dim_ + k) * leaf_size], size(node));
      for (Index i = 0; i < values.size(); ++i) values[i] = points(own[i], k);
      boxes_[2 * id * box_width_ + k] = values.minCoeff();
      boxes_[(2 * id + 1) * box_width_ + k] = values.maxCoeff();
    }
  }

  Index dim_, box_width_, size_;
  std::vector<Index> times_, leaf_nodes_;
  std::vector<Node> nodes_;
  std::vector<double> boxes_, leaf_points_;
};

}  // namespace echocast::measures
