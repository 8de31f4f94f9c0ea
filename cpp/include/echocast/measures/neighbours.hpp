// Nearest neighbours in the Euclidean norm, outside a Theiler window.
#pragma once

#include <bit>
#include <cstdint>

#include "echocast/measures/tree.hpp"

namespace echocast::measures {

class NeighbourSearch {
 public:
  NeighbourSearch(const KdTree& tree, Index count, Index theiler)
      : tree_(tree), theiler_(theiler), query_(tree.box_width()), squares_(count) {}

  // Writes the times of the nearest points more than `theiler` steps from `time`, nearest first.
  void find(const DelayVectors& points, Index time, Index* found) {
    for (Index k = 0; k < points.dim(); ++k) query_[k] = points(time, k);
    std::ranges::fill(squares_, infinity);
    time_ = time, found_ = found;
    visit(0);
    require(squares_.back() < infinity, "too few points lie outside the Theiler window");
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  void visit(Index id) {
    const KdTree::Node& node = tree_.node(id);
    if (time_ - node.earliest <= theiler_ && node.latest - time_ <= theiler_) return;
    if (node.is_leaf()) return scan(node.first);
    const double beyond = query_[node.axis] - node.split;
    const Index near = beyond < 0 ? id + 1 : node.right, far = id + 1 + node.right - near;
    if (squares_.back() == infinity || square_to_box(near) < squares_.back()) visit(near);
    if (beyond * beyond < squares_.back() && square_to_box(far) < squares_.back()) visit(far);
  }

  double square_to_box(Index id) const {
    using namespace simd;
    Pack sum = broadcast(0);
    for (Index k = 0; k < tree_.box_width(); k += width) {
      const Pack x = load(&query_[k]);
      const Pack gap = psub(x, pmin(pmax(x, load(tree_.low(id) + k)), load(tree_.high(id) + k)));
      sum = pmadd(gap, gap, sum);
    }
    return predux(sum);
  }

  void scan(Index leaf) {
    using LeafValues = Eigen::Array<double, KdTree::leaf_size, 1>;
    LeafValues squares = LeafValues::Zero();
    for (Index k = 0; k < tree_.dim(); ++k)
      squares +=
          (LeafValues::Map(tree_.leaf_points(leaf) + k * KdTree::leaf_size) - query_[k]).square();
    std::uint32_t nearer = 0;
    const double worst = squares_.back();
    for (std::uint32_t i = 0; i < KdTree::leaf_size; ++i)
      nearer |= squares[i] < worst ? 1u << i : 0;
    for (; nearer; nearer &= nearer - 1) {
      const int i = std::countr_zero(nearer);
      const Index time = tree_.times(leaf)[i];
      if (squares[i] < squares_.back() && std::abs(time - time_) > theiler_)
        insert(squares[i], time);
    }
  }

  void insert(double square, Index time) {
    Index place = std::ssize(squares_) - 1;
    for (; place > 0 && squares_[place - 1] > square; --place)
      squares_[place] = squares_[place - 1], found_[place] = found_[place - 1];
    squares_[place] = square, found_[place] = time;
  }

  const KdTree& tree_;
  Index theiler_, time_ = 0;
  Index* found_ = nullptr;
  std::vector<double> query_, squares_;
};

// Row i holds the `count` times of `library` whose points are nearest the one at queries[i].
inline TimeTable nearest_neighbours(const DelayVectors& points, Times library, Times queries,
                                    Index count, Index theiler, Team& team) {
  require(count > 0 && count <= std::ssize(library), "there are fewer points than neighbours");
  points.require_within(queries);
  const KdTree tree(points, library, team);
  TimeTable found = TimeTable::Zero(std::ssize(queries), count);
  const Index batch = std::max<Index>(8, 256 / count);
  team.for_each(ceil_div(found.rows(), batch), [&](Index task) {
    NeighbourSearch search(tree, count, theiler);
    for (Index i = task * batch; i < std::min(found.rows(), (task + 1) * batch); ++i)
      search.find(points, queries[i], &found(i, 0));
  });
  return found;
}

}  // namespace echocast::measures
