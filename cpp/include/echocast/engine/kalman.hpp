// An extended Kalman filter and smoother for noisy rows that show the whole state of a learned map.
// The vectors run over the map's units, so a single stream is as quick as many.
#pragma once

#include <array>
#include <cmath>

#include "echocast/support/products.hpp"
#include "echocast/support/scaling.hpp"
#include "echocast/support/team.hpp"

namespace echocast::kalman {

// The map x -> x + weights [tanh(input_weights x + bias), x] + intercept of scaled rows, and the
// variances of the noise in each channel.
struct Model {
  Model(ConstView input_weights, const Vector& bias, ConstView weights, const Vector& intercept,
        Scaling scaling, ConstView limits, ConstView noise)
      : channels(input_weights.cols()),
        units(round_up(input_weights.rows(), lanes)),
        scaling(std::move(scaling)) {
    const Index d = channels, given = input_weights.rows();
    require(d > 0 && d <= max_channels && bias.size() == given && weights.rows() == d &&
                weights.cols() == given + d && intercept.size() == d && this->scaling.size() == d &&
                limits.rows() == 2 && limits.cols() == d && noise.rows() == 2 && noise.cols() == d,
            "the parts of the filter differ in size");
    entry.setZero(d + 1, units), values.setZero(d, units), slopes.setZero(d * d, units);
    linear.resize(d, d + 1), low.resize(d), high.resize(d), observation.resize(d),
        process.resize(d);
    for (Index i = 0; i < d; ++i) {
      for (Index u = 0; u < given; ++u) {
        entry(i, u) = input_weights(u, i), entry(d, u) = bias(u), values(i, u) = weights(i, u);
        for (Index j = 0; j < d; ++j) slopes(i * d + j, u) = weights(i, u) * input_weights(u, j);
      }
      for (Index j = 0; j < d; ++j) linear(i, j) = weights(i, given + j) + (i == j);
      linear(i, d) = intercept(i), observation(i) = noise(0, i), process(i) = noise(1, i);
      low(i) = this->scaling.scale(i, limits(0, i)), high(i) = this->scaling.scale(i, limits(1, i));
    }
  }

  double restore(Index i, double scaled) const {
    return scaled * scaling.spread(i) + scaling.centre(i);
  }

  // A step costs the cube of this.
  static constexpr Index max_channels = 16;

  Index channels, units;  // the units are padded to whole vectors
  Scaling scaling;
  Matrix entry;           // the input weights of each channel, then the bias
  Matrix values, slopes;  // what the units add to the next row, and their slopes to its Jacobian
  Matrix linear;          // the rest of the map: the weights of x, then the intercept
  Vector low, high;       // predictions stay within these, also over a long gap
  Vector observation, process;
};

// What is known of the state after the last row: a scaled mean and its covariance.
class Filter {
 public:
  // That of the data, and so of a state about which nothing is known.
  static constexpr double unknown_variance = 1;
  // An innovation whose square is this many times its variance is no noise: the state has jumped.
  static constexpr double surprise = 25;
  // The share of a lone surprise's square that puts it two standard deviations away.
  static constexpr double doubt = 0.25;

  explicit Filter(const Model& model)
      : model(model),
        d(model.channels),
        mean(Vector::Zero(d)),
        covariance(Matrix::Constant(d, d, INFINITY)),
        jacobian(d, d),
        gains(d, d),
        corrections(d),
        innovations(d),
        variances(d),
        activations_(model.units, 1),
        derivatives_(model.units, 1),
        next_(d),
        product_(d, d) {}

  // Moves on by one row, which is yet to be observed.
  void predict() {
    linearise();
    for (Index i = 0; i < d; ++i) {
      mean(i) = std::min(std::max(next_(i), model.low(i)), model.high(i));
      for (Index j = 0; j < d; ++j) product_(i, j) = dot(&jacobian(i, 0), &covariance(j, 0));
    }
    bool is_known = true;
    for (Index i = 0; i < d; ++i) {
      for (Index j = 0; j <= i; ++j)
        covariance(i, j) = covariance(j, i) = dot(&product_(i, 0), &jacobian(j, 0));
      covariance(i, i) += model.process(i);
      is_known &= covariance(i, i) >= 0 && covariance(i, i) < unknown_variance;
    }
    if (!is_known) {  // nothing links this row to those before
      covariance.setZero(), jacobian.setZero();
      for (Index i = 0; i < d; ++i) covariance(i, i) = unknown_variance;
    }
  }

  // Compares a row with the prediction. After a jump, it widens the covariance to cover the row.
  // A surprise in one channel alone is more likely a faulty reading. It is left out, but the
  // covariance widens enough for the filter to follow if the next row says the same.
  void compare(const Rows& rows, Index t) {
    double jump = 0;
    Index surprised = 0, expected = 0, odd = 0;
    for (Index i = 0; i < d; ++i) {
      innovations(i) = (row_[i] = model.scaling.scale(i, rows(t, i))) - mean(i);
      variances(i) = covariance(i, i) + model.observation(i);
      const double square = innovations(i) * innovations(i);
      if (square > surprise * variances(i)) jump += square, ++surprised, odd = i;
      expected += square <= surprise * variances(i);
    }
    if (surprised == 1 && expected > 0) {
      row_[odd] = NAN, covariance(odd, odd) += doubt * jump;
      return;
    }
    for (Index i = 0; i < d; ++i) covariance(i, i) += jump;
  }

  // Learns from that row one channel at a time, which needs no inverse and can leave any out.
  void correct() {
    for (Index i = 0; i < d; ++i) {
      if (std::isnan(row_[i])) {
        gains.row(i).setZero(), corrections(i) = 0;
        continue;
      }
      const double precision = 1 / (covariance(i, i) + model.observation(i));
      corrections(i) = (row_[i] - mean(i)) * precision;
      for (Index j = 0; j < d; ++j) next_(j) = covariance(i, j);
      for (Index j = 0; j < d; ++j) {
        gains(i, j) = next_(j) * precision, mean(j) += next_(j) * corrections(i);
        for (Index k = 0; k <= j; ++k)
          covariance(k, j) = covariance(j, k) -= gains(i, j) * next_(k);
      }
      // The same as the difference above, without its rounding.
      for (Index j = 0; j < d; ++j)
        covariance(i, j) = covariance(j, i) = gains(i, j) * model.observation(i);
    }
  }

  double dot(const double* a, const double* b) const {
    double sum = 0;
    for (Index i = 0; i < d; ++i) sum += a[i] * b[i];
    return sum;
  }

  const Model& model;
  const Index d;
  Vector mean;
  Matrix covariance;
  Matrix jacobian, gains;         // of the last row; each channel has a row of gains
  Vector corrections;             // what each channel's correction saw, over its variance
  Vector innovations, variances;  // the last row minus its prediction, and the expected squares

 private:
  // The map and its Jacobian at the mean.
  void linearise() {
    using namespace simd;
    for (Index u = 0; u < model.units; u += width) {
      Pack sum = load(&model.entry(d, u));
      for (Index i = 0; i < d; ++i) sum = pmadd(broadcast(mean(i)), load(&model.entry(i, u)), sum);
      store(activations_.data + u, sum);
    }
    for (Index u = 0; u < model.units; u += width) {
      const Pack value = Eigen::internal::ptanh_double(load(activations_.data + u));
      store(activations_.data + u, value);
      store(derivatives_.data + u, psub(broadcast(1), pmul(value, value)));
    }
    for (Index i = 0; i < d; ++i) {
      next_(i) = model.linear(i, d) + dot(&model.linear(i, 0), mean.data());
      for (Index j = 0; j < d; ++j) jacobian(i, j) = model.linear(i, j);
    }
    add_mix(view(model.values), activations_, {next_.data(), d, 1, 1});
    add_mix(view(model.slopes), derivatives_, {jacobian.data(), d * d, 1, 1});
  }

  const TileBuffer activations_, derivatives_;
  Vector next_;
  Matrix product_;
  double row_[Model::max_channels];
};

// Rows between two checks for an interruption, and in one task of the smoother.
inline constexpr Index stretch_rows = 2048;

// Filters the rows, in which NaN is a missing value. For each it writes the estimate of the state,
// unscaled, and the scaled variances of that estimate.
inline void filter(Filter& state, const Rows& rows, double* estimates, double* variances,
                   Team& team) {
  require(rows.columns == state.d, "the rows do not match the filter");
  for (Index t = 0; t < rows.rows; ++t) {
    state.predict(), state.compare(rows, t), state.correct();
    for (Index i = 0; i < state.d; ++i)
      *estimates++ = state.model.restore(i, state.mean(i)), *variances++ = state.covariance(i, i);
    if (t % stretch_rows == stretch_rows - 1) team.checkpoint();
  }
}

// Smooths rows [begin, end) by the modified Bryson-Frazier recursion, and writes them to `out`.
// `sums` gains two values a channel: the squared innovations over their variances, and the logs of
// those variances. Together they are minus twice the log-likelihood.
inline void smooth_stretch(const Model& model, const Rows& rows, Index begin, Index end,
                           double* out, double* sums) {
  constexpr Index overlap = 128;  // rows; those further off say next to nothing about a state
  const Index d = model.channels, area = d * d, record = 3 * area + 2 * d;
  const Index first = std::max<Index>(0, begin - overlap),
              last = std::min(rows.rows, end + overlap);
  Filter state(model);
  const Buffer records((last - first) * record);
  double* next = records.data();
  const auto keep = [&](const auto& part) { next = std::copy_n(part.data(), part.size(), next); };
  for (Index t = first; t < last; ++t) {
    state.predict(), state.compare(rows, t);
    keep(state.mean), keep(state.covariance), keep(state.jacobian);
    state.correct();
    keep(state.gains), keep(state.corrections);
    for (Index i = 0; t >= begin && t < end && i < d; ++i) {
      const double square = state.innovations(i) * state.innovations(i) / state.variances(i);
      sums[i] += std::min(square, Filter::surprise), sums[d + i] += std::log(state.variances(i));
    }
  }

  // How the rows from t on pull at the prediction of row t.
  std::array<double, Model::max_channels> pull{}, earlier;
  for (Index t = last - 1; t >= begin; --t) {
    const double *mean = &records[(t - first) * record], *covariance = mean + d,
                 *jacobian = covariance + area, *gains = jacobian + area,
                 *corrections = gains + area;
    for (Index i = d - 1; i >= 0; --i)
      pull[i] += corrections[i] - state.dot(gains + i * d, pull.data());
    earlier.fill(0);
    for (Index i = 0; i < d; ++i) {
      if (t < end)
        out[t * d + i] = model.restore(i, mean[i] + state.dot(covariance + i * d, pull.data()));
      for (Index j = 0; j < d; ++j) earlier[j] += jacobian[i * d + j] * pull[i];
    }
    pull = earlier;
  }
}

// Writes the smoothed rows of the sequences in turn. Returns the `sums` of each stretch.
inline Matrix smooth(const Model& model, const std::vector<Rows>& sequences, double* out,
                     Team& team) {
  struct Stretch {
    const Rows* rows;
    Index begin, end;
    double* out;
  };
  std::vector<Stretch> stretches;
  for (const Rows& rows : sequences) {
    require(rows.columns == model.channels, "the rows do not match the filter");
    const Index count = ceil_div(rows.rows, stretch_rows);
    for (Index i = 0; i < count; ++i)
      stretches.push_back({&rows, rows.rows * i / count, rows.rows * (i + 1) / count, out});
    out += rows.rows * rows.columns;
  }
  Matrix sums = Matrix::Zero(std::ssize(stretches), 2 * model.channels);
  team.for_each(sums.rows(), [&](Index i) {
    const Stretch& own = stretches[i];
    double local[2 * Model::max_channels] = {};  // threads would fight over rows of `sums`
    smooth_stretch(model, *own.rows, own.begin, own.end, own.out, local);
    std::copy_n(local, sums.cols(), &sums(i, 0));
  });
  return sums;
}

}  // namespace echocast::kalman
