// The leaky reservoir x <- (1 - a) x + a f(W x + W_in u + b), where f is the activation.
#pragma once

#include <mutex>
#include <random>

#include "echocast/features/activation.hpp"
#include "echocast/features/block.hpp"
#include "echocast/features/links.hpp"

namespace echocast {

class Reservoir final : public DualBlock<Reservoir> {
 public:
  Reservoir(Links links, const Eigen::Ref<const Matrix>& input_weights,
            const Eigen::Ref<const Vector>& bias, double leak,
            Activation activation = Activation::tanh)
      : links_(std::move(links)), leak_(leak), activation_(activation) {
    inputs = input_weights.cols(), recurrent = true;
    size = state_size = links_.units();
    require(input_weights.rows() == size && bias.size() == size,
            "the input weights and the bias need one row for each unit");
    input_weights_ = DualBuffer(round_up(size, height) * (inputs + 1));
    for (Index row = 0; row < size; ++row) {
      input_weights_.set(place_of(row), bias(row));
      for (Index c = 0; c < inputs; ++c)
        input_weights_.set(place_of(row) + (c + 1) * height, input_weights(row, c));
    }
  }

  Index cost() const override { return links_.count() + size * (inputs + 24); }
  Index workspace(Index width, Index) const override { return 2 * links_.extent() * width; }

  Index memory(Index max_rows) const override {
    const std::scoped_lock lock(probing_);
    if (memory_ == 0 && max_rows > probed_) memory_ = measure_memory(max_rows), probed_ = max_rows;
    return memory_ == 0 || memory_ > max_rows ? never_forgets : memory_;
  }

  template <class T>
  void run(const TileOf<T>& in, const TileOf<T>& out, T* workspace, Index width) const {
    if (width == 1) {
      for (Index t = 0; t < in.columns; ++t)
        step_alone(in.window(t, 1), out.window(t, 1), workspace);
      return;
    }
    T *state = workspace, *next = workspace + links_.extent() * lanes_of<T>;
    with_activation<T>(activation_, [&](auto activate) {
      for (Index t = 0; t < in.columns; t += lanes_of<T>, std::swap(state, next))
        step_lanes(in.window(t, lanes_of<T>), out.window(t, lanes_of<T>), state, next, 1,
                   [&](Index, simd::PackOf<T> sum) { return activate(sum); });
    });
    if (state != workspace) std::copy_n(state, size * lanes_of<T>, workspace);
  }

  void advance_tangents(const Step& at, const Tile& in, const Tile& out,
                        double* workspace) const override {
    double* next = workspace + links_.extent() * lanes;
    step_lanes<double>(in, out, workspace, next, 0, [&](Index unit, simd::Pack sum) {
      // A unit that is off must give exactly 0, which a fused multiply-add would miss.
      const double kept = (1 - leak_) * at.state[unit], mixed = at.features[unit];
      const double value = mixed == kept ? 0 : (mixed - kept) / leak_;
      return simd::pmul(sum, simd::broadcast(slope_at(activation_, value)));
    });
    std::copy_n(next, size * lanes, workspace);
  }

 private:
  static constexpr Index height = Links::height;

  // The bias of a unit. Its input weights follow at intervals of `height`.
  Index place_of(Index row) const { return row / height * height * (inputs + 1) + row % height; }

  template <class V>
  EIGEN_ALWAYS_INLINE static V leaky_mix(double leak, V old, V fresh) {
    using namespace simd;
    return pmadd(broadcast<V>(leak), fresh, pmul(broadcast<V>(1 - leak), old));
  }

  template <class T>
  [[gnu::flatten]] void step_alone(const TileOf<T>& in, const TileOf<T>& out, T* state) const {
    using namespace simd;
    using Pack = Links::SlicePack<T>;
    constexpr Index width = Links::slice_width<T>;
    const Index units = size;
    const double leak = leak_;
    T* sums = state + links_.extent();
    links_.wrap<1>(state);
    for (Index row = 0; row < units; row += height) {
      const T* weights = input_weights_.data<T>() + place_of(row);
      unroll<height / width>([&](auto p) {
        const auto add = [&](Index c, Pack sum) {
          return pmadd(load<Pack>(weights + (c + 1) * height + p * width),
                       broadcast<Pack>(*in.row(c)), sum);
        };
        Pack even = load<Pack>(weights + p * width), odd = broadcast<Pack>(0);
        Index c = 0;
        for (; c + 1 < in.rows; c += 2) even = add(c, even), odd = add(c + 1, odd);
        store(sums + row + p * width, padd(c < in.rows ? add(c, even) : even, odd));
      });
    }
    links_.add_product(state, sums);
    with_activation<T, Pack>(activation_, [&](auto activate) {
      for (Index row = 0; row < units; row += width)
        store(state + row,
              leaky_mix(leak, load<Pack>(state + row), activate(load<Pack>(sums + row))));
    });
    if (out.stride == 1) return void(std::copy_n(state, units, out.data));
    for (Index row = 0; row < units; ++row) *out.row(row) = state[row];
  }

  template <class T, class Activate>
  [[gnu::flatten]] void step_lanes(const TileOf<T> in, const TileOf<T> out, T* state, T* next,
                                   std::type_identity_t<T> bias, Activate&& activate) const {
    using namespace simd;
    constexpr Index packs = lanes_of<T> / width_of<T>, rows = 8 / packs;  // eight sums in flight
    const Index units = size;
    const double leak = leak_;
    links_.wrap<lanes_of<T>>(state);
    for (Index row = 0; row < units; row += rows) {
      const T* weights = input_weights_.data<T>() + place_of(row);
      PackOf<T> sums[8];
      unroll<8>([&](auto k) { sums[k] = broadcast<PackOf<T>>(bias * weights[k / packs]); });
      for (Index c = 0; c < in.rows; ++c)
        unroll<8>([&](auto k) {
          sums[k] = pmadd(broadcast<PackOf<T>>(weights[(c + 1) * height + k / packs]),
                          load(in.row(c) + k % packs * width_of<T>), sums[k]);
        });
      links_.add_rows<rows>(row, state, sums);
      unroll<8>([&](auto k) {
        const Index unit = row + k / packs, lane = k % packs * width_of<T>;
        if (unit >= units) return;
        const PackOf<T> value =
            leaky_mix(leak, load(state + unit * lanes_of<T> + lane), activate(unit, sums[k]));
        store(next + unit * lanes_of<T> + lane, value);
        store(out.row(unit) + lane, value);
      });
    }
  }

  // Drives two copies with the same noise until they agree. Only speed depends on the answer,
  // because the engine checks every seam. 0 if they still differ after `max_rows` steps.
  Index measure_memory(Index max_rows) const {
    constexpr Index longest = 1 << 14;   // a longer warm-up would cost more than lanes save
    constexpr double forgotten = 1e-14;  // a gap well within what a seam allows
    constexpr Index transient = 256;     // steps before the gap shrinks at a steady rate
    Buffer first(workspace(1, 1)), second(workspace(1, 1));
    TileBuffer in(inputs, 1), out(size, 1);
    std::minstd_rand random;
    const auto noise = [&] { return double(random()) / random.max() - 0.5; };
    std::generate_n(second.data(), size, noise);
    for (Index steps = 1; steps <= longest; ++steps) {
      if (steps > max_rows) return 0;
      std::generate_n(in.data, inputs, noise);
      step_alone(in, out, first.data()), step_alone(in, out, second.data());
      if (steps % 4) continue;
      const auto state = [&](Buffer& of) { return Eigen::Map<Vector>(of.data(), size); };
      const double gap = (state(first) - state(second)).cwiseAbs().maxCoeff();
      if (gap < forgotten) return steps + steps / 8;
      // Give up early if, at this rate, the gap will still be there after `longest` steps.
      if (steps >= transient && !(std::log(gap) < std::log(forgotten) * steps / longest)) break;
    }
    return never_forgets;
  }

  Links links_;
  DualBuffer input_weights_;
  double leak_;
  Activation activation_;
  mutable std::mutex probing_;
  mutable Index memory_ = 0, probed_ = 0;
};

}  // namespace echocast
