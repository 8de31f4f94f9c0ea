// Delay taps and their monomials (Gauthier et al. 2021), at one multiplication a monomial.
//
// Columns: the constant, the taps (newest first), then each degree from `lowest` to `highest` in
// the order of combinations with replacement. In that order, the monomials that start with tap i
// are tap i times a tail of the list one degree lower.
#pragma once

#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "echocast/features/block.hpp"
#include "echocast/support/products.hpp"
#include "echocast/support/team.hpp"

namespace echocast {

class Monomials final : public DualBlock<Monomials> {
 public:
  Monomials(Index channels, Index taps, Index spacing, Index lowest, Index highest, bool constant,
            bool linear)
      : taps_(taps), spacing_(spacing), constant_(constant) {
    constexpr double limit = 1 << 26;  // far above any model, and far below an overflow
    require(channels > 0 && taps > 0 && spacing > 0 && lowest > 1 && highest > 0 &&
                highest < limit && double(channels) * taps * spacing < limit,
            "the delay features have sizes out of range");
    inputs = channels;
    state_size = (taps - 1) * spacing * channels;
    size = constant;
    const auto place = [&](Index count, bool output) {
      require(size + scratch_rows_ + count < limit, "there are too many monomials");
      Index& used = output ? size : scratch_rows_;
      return Place{output, std::exchange(used, used + count)};
    };
    variables_ = channels * taps;
    linear_ = place(variables_, linear);
    Place lower = linear_;
    std::vector<Index> tails(variables_);  // how many monomials use no tap before i
    std::iota(tails.rbegin(), tails.rend(), 1);
    for (Index degree = 2; degree <= highest; ++degree) {
      const Place all = place(std::reduce(tails.begin(), tails.end()), degree >= lowest);
      Place to = all;
      for (Index i = 0; i < variables_; to.row += tails[i++])
        runs_.push_back({linear_ + i, lower + (tails[0] - tails[i]), to, tails[i]});
      std::partial_sum(tails.rbegin(), tails.rend(), tails.rbegin());
      lower = all;
    }
  }

  Index depth() const { return (taps_ - 1) * spacing_; }
  Index memory(Index) const override { return depth(); }
  Index workspace(Index width, Index stride) const override {
    return round_up(state_size * width, lanes) + scratch_rows_ * stride;
  }

  template <class T>
  void run(const TileOf<T>& in, const TileOf<T>& out, T* workspace, Index width) const {
    if (in.stride == 1 && out.stride == 1) return step_alone(in.data, out.data, workspace);
    const auto terms = terms_of(out, workspace, width);
    delay(in, terms, workspace, width);
    if (constant_) std::fill_n(out.data, out.columns, 1.0);
    const Index columns = out.columns, stride = out.stride;
    for (const Run& run : runs_) {
      const T *tap = terms[run.tap], *from = terms[run.from];
      T* to = terms[run.to];
      for (Index r = 0, count = run.count; r < count; ++r, from += stride, to += stride)
        for_each_pack<T>(columns, [&]<class V>(V, Index c) {
          simd::store(to + c, simd::pmul(simd::load<V>(tap + c), simd::load<V>(from + c)));
        });
    }
  }

  void advance_tangents(const Step& at, const Tile& in, const Tile& out,
                        double* workspace) const override {
    Buffer values(this->workspace(1, 1));
    TileBuffer input(inputs, 1), features(size, 1);
    std::copy_n(at.state, state_size, values.data());
    std::copy_n(at.input, inputs, input.data);
    advance(input, features, values.data(), 1);
    const auto value = terms_of(features, values.data(), 1);
    const auto slope = terms_of(out, workspace, lanes);
    delay(in, slope, workspace, lanes);
    if (constant_) std::fill_n(out.data, lanes, 0.0);
    for (const Run& run : runs_)
      for (Index r = 0; r < run.count; ++r)
        slope.row(run.to + r) =
            *value[run.tap] * slope.row(run.from + r) + *value[run.from + r] * slope.row(run.tap);
  }

  // Backpropagation through `count` sequences that lie one after another. Each opens with depth()
  // rows of history, and `upstream` is the gradient for the features of the `steps` rows after.
  void backward(const double* rows, const double* upstream, Index count, Index steps,
                double* gradient, Team& team) const {
    const Index length = depth() + steps;
    constexpr Index min_task_values = 200'000;  // fewer do not pay for a thread
    const Index tasks = std::min(count, count * steps * size / min_task_values + 1);
    team.for_each(tasks, [&](Index task) {
      for (Index s = count * task / tasks; s < count * (task + 1) / tasks; ++s)
        backward(view(Matrix::Map(rows + s * length * inputs, length, inputs)),
                 view(Matrix::Map(upstream + s * steps * size, steps, size)),
                 writable(Matrix::Map(gradient + s * length * inputs, length, inputs).setZero()));
    });
  }

 private:
  // One step of a single closed loop, where the time goes to bookkeeping and not to arithmetic.
  template <class T>
  [[gnu::flatten]] void step_alone(T* in, T* out, T* workspace) const {
    const auto terms = terms_of<T>({out, size, 1, 1}, workspace, 1);
    delay<T>({in, inputs, 1, 1}, terms, workspace, 1);
    if (constant_) *out = 1;
    for (const Run& run : runs_) {
      const T tap = *terms[run.tap], *from = terms[run.from];
      T* to = terms[run.to];
      for (Index r = 0; r < run.count; ++r) to[r] = tap * from[r];
    }
  }

  void backward(ConstView rows, ConstView upstream, View to) const {
    constexpr Index columns = 32;
    TileBuffer in(inputs, columns), features(size, columns), gradient(size, columns);
    Buffer values(workspace(1, in.stride)), slopes(workspace(1, in.stride));
    View(values.data(), depth(), inputs, Eigen::OuterStride<>(inputs)) = rows.topRows(depth());
    for (Index first = 0; first < upstream.rows(); first += columns) {
      const Index count = std::min(columns, upstream.rows() - first);
      in.window(0, count).matrix() = rows.middleRows(depth() + first, count).transpose();
      gradient.window(0, count).matrix() = upstream.middleRows(first, count).transpose();
      advance(in.window(0, count), features.window(0, count), values.data(), 1);
      const auto value = terms_of(features, values.data(), 1);
      const auto slope = terms_of(gradient, slopes.data(), 1);
      std::fill_n(slope.scratch, scratch_rows_ * in.stride, 0.0);
      for (auto run = runs_.rbegin(); run != runs_.rend(); ++run)
        for (Index r = 0; r < run->count; ++r) {
          const auto incoming = slope.row<columns>(run->to + r);
          slope.row<columns>(run->tap) += incoming * value.row<columns>(run->from + r);
          slope.row<columns>(run->from + r) += incoming * value.row<columns>(run->tap);
        }
      for (Index i = 0; i < variables_; ++i)
        to.col(i % inputs).segment(depth() + first - i / inputs * spacing_, count).array() +=
            slope.row<columns>(linear_ + i).head(count);
    }
  }

  // A row of the output or, for terms that only higher degrees need, of the scratch.
  struct Place {
    bool output;
    Index row;
    Place operator+(Index rows) const { return {output, row + rows}; }
  };
  struct Run {
    Place tap, from, to;
    Index count;
  };
  template <class T>
  struct Terms {
    T *output, *scratch;
    Index stride;
    T* operator[](Place at) const { return (at.output ? output : scratch) + at.row * stride; }
    template <int Columns = lanes_of<T>>
    Eigen::Map<Eigen::Array<T, Columns, 1>> row(Place at) const {
      return Eigen::Map<Eigen::Array<T, Columns, 1>>((*this)[at]);
    }
  };

  template <class T>
  Terms<T> terms_of(const TileOf<T>& out, T* workspace, Index width) const {
    return {out.data, workspace + round_up(state_size * width, lanes), out.stride};
  }

  // Writes the taps, then moves the inputs into the buffer, which holds its oldest row first.
  template <class T>
  void delay(const TileOf<T>& in, const Terms<T>& terms, T* buffer, Index width) const {
    const Index steps = width == 1 ? in.columns : in.columns / lanes_of<T>, depth = this->depth();
    const auto slot = [&](Index age, Index c) {
      return buffer + ((depth - age) * inputs + c) * width;
    };
    const auto copy = [](const T* from, Index count, T* to) {
      count == 1 ? void(*to = *from) : void(std::copy_n(from, count, to));
    };
    for (Index tap = 0; tap < taps_; ++tap)
      for (Index c = 0; c < inputs; ++c) {
        const Index lag = tap * spacing_, early = std::min(lag, steps);
        T* to = terms[linear_ + (tap * inputs + c)];
        for (Index t = 0; t < early; ++t) copy(slot(lag - t, c), width, to + t * width);
        if (steps > early) copy(in.row(c), (steps - early) * width, to + early * width);
      }
    const Index fresh = std::min(steps, depth), row = inputs * width;
    if (depth > fresh)
      std::memmove(buffer, buffer + fresh * row, sizeof(T) * (depth - fresh) * row);
    for (Index age = 1; age <= fresh; ++age)
      for (Index c = 0; c < inputs; ++c)
        copy(in.row(c) + (steps - age) * width, width, slot(age, c));
  }

  Index taps_, spacing_, variables_ = 0, scratch_rows_ = 0;
  bool constant_;
  Place linear_{};
  std::vector<Run> runs_;
};

}  // namespace echocast
