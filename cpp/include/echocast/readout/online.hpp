// Recursive least squares: each sample is predicted by the ridge regression on those before it.
//
// Samples come in blocks. A block starts from the Cholesky factor of the moments before it, so no
// rounding is carried along. That factor whitens the block's features to Z. The Cholesky factor of
// I + Z^T Z, which grows by a row with each sample, then corrects each prediction by the errors
// before it. Within a block the ridge fades with the samples; the next block restores it.
#pragma once

#include "echocast/readout/ridge.hpp"

namespace echocast {

// The rows of a lower-triangular matrix, in the form that forward substitution reads.
struct LowerFactor {
  Matrix negated;  // only the entries left of the diagonal count
  Vector gains;    // the inverses of the diagonal

  LowerFactor(Index rows, Index columns) : negated(rows, round_up(columns, lanes)), gains(rows) {}

  // Replaces each column x of the tile by L^-1 x.
  void substitute(const Tile& tile) const {
    constexpr Index panel = 12;
    for (Index first = 0; first < tile.rows; first += panel) {
      const Index count = std::min(panel, tile.rows - first);
      subtract(tile, first, count);
      for (Index i = first; i < first + count; ++i) finish(tile, i, first);
    }
  }

  // Takes from `count` rows of the tile the share of all the rows above them.
  void subtract(const Tile& tile, Index first, Index count) const {
    add_mix(view(negated.block(first, 0, count, first)), tile.slice(0, first),
            tile.slice(first, count));
  }

  // Completes row i, which has lost the share of the rows above `first`.
  void finish(const Tile& tile, Index i, Index first) const {
    using namespace simd;
    const double *own = negated.row(i).data(), gain = gains(i);
    for_each_pack(tile.columns, [&, tile]<class V>(V, Index c) {
      V sum = load<V>(tile.row(i) + c);
      for (Index j = first; j < i; ++j)
        sum = pmadd(broadcast<V>(own[j]), load<V>(tile.row(j) + c), sum);
      store(tile.row(i) + c, pmul(sum, broadcast<V>(gain)));
    });
  }
};

class OnlineRidge {
 public:
  struct Settings {
    Vector spreads;  // of the features: the penalty is on each weight times its spread
    Vector origin;   // empty, or [features, outputs] of a point through which the fit must pass
    double ridge, forgetting;
  };

  // `learned` counts the earlier samples that came this way. It fixes where blocks begin.
  OnlineRidge(Moments moments, Settings settings, Index learned, Team& team)
      : settings_(checked(std::move(settings), moments, learned)),
        features_(settings_.spreads.size()),
        outputs_(moments.size() - features_),
        block_(block_length(features_, settings_.forgetting)),
        moments_(std::move(moments)),
        learned_(learned),
        start_(size(), features_),
        next_(size(), features_),
        corrections_(block_, block_),
        samples_(block_, size()),
        whitened_(block_, features_ + 1),
        predictions_(block_, outputs_),
        errors_(outputs_, block_),
        system_(size(), size()),
        added_(size(), round_up(block_, lanes)),
        wide_(size() + block_, strip),
        narrow_(size() + block_, 1) {
    factor(start_, team);
  }

  Index size() const { return features_ + outputs_; }
  // The samples that still fit in the current block.
  Index room() const { return start_.length - count_; }
  // These two leave out the last sample, whose outputs are still to come.
  Index learned() const { return learned_ + std::max<Index>(count_ - 1, 0); }
  Moments moments(Team& team) const {
    Moments all = moments_;
    add_samples(all, learned() - learned_, team);
    all.scatter.triangularView<Eigen::StrictlyLower>().setZero();
    return all;
  }

  // Gives the outputs of the last sample, which must come before more samples do.
  void teach(const double* outputs) {
    if (count_ > 0) std::copy_n(outputs, outputs_, &samples_(count_ - 1, features_));
  }

  // Predicts each row of [features, outputs] and then learns from it, but for the last, which
  // waits for `teach`. A prediction is NaN if no sample came before it.
  void run(ConstView samples, View predictions, Team& team) {
    for (Index done = 0; done < samples.rows();) {
      const Index first = count_, count = std::min(samples.rows() - done, room());
      const bool is_full = done + count < samples.rows();
      samples_.middleRows(first, count) = samples.middleRows(done, count);
      count_ += count;
      const auto work = [&](Index task) {
        if (task == 0) {
          for (Index at = first; at < count_; at += strip, team.checkpoint())
            predict(at, std::min(strip, count_ - at));
          predictions.middleRows(done, count) = predictions_.middleRows(first, count);
        } else {
          add_samples(moments_, count_, team);
          learned_ += count_;
          factor(next_, team);
        }
      };
      if (is_full) {
        team.for_each(2, work, count * features_ * features_ < min_threaded_cost);
        std::swap(start_, next_), count_ = 0;
      } else {
        work(0);
      }
      done += count;
    }
  }

 private:
  // Samples that are predicted together: one register block of `add_mix`.
  static constexpr Index strip = detail::long_side * simd::width;
  // Less work is done before a thread has started.
  static constexpr Index min_threaded_cost = 2'000'000;
  // A block ends before forgetting has left less than this share of the ridge.
  static constexpr double min_ridge_share = 0.5;
  // The root of a smaller ridge would magnify the rounding of a feature to over a millionth.
  static constexpr double min_ridge = 1e-20;
  // This share of a Gram matrix's diagonal outweighs the rounding in its other entries.
  static constexpr double gram_rounding = 1e-14;
  // What is forgotten this far counts as zero. Its products would soon be subnormal, which is slow.
  static constexpr double negligible = 1e-100;

  // The regression on all the samples before a block.
  struct Start {
    LowerFactor factor;  // of the features, above a row for each output
    Vector centre;
    double constant = 0;  // the intercept's feature, whitened
    bool has_samples = false;
    Index length = 0;  // of the block

    Start(Index size, Index features) : factor(size, features) {}
  };

  static Settings checked(Settings settings, const Moments& moments, Index learned) {
    const auto& [spreads, origin, ridge, forgetting] = settings;
    require(spreads.size() > 0 && spreads.size() < moments.size() && (spreads.array() > 0).all() &&
                (origin.size() == 0 || origin.size() == moments.size()) && ridge >= 0 &&
                forgetting > 0 && forgetting <= 1 && learned >= 0 && learned < Index{1} << 62,
            "the settings of online learning are not valid");
    return settings;
  }

  // Half the features balances the cost of a block's start against that of its corrections.
  static Index block_length(Index features, double forgetting) {
    const double best = std::clamp<Index>(round_up(features / 2, 16), 32, 512);
    if (std::pow(forgetting, best) >= min_ridge_share) return best;
    return std::max(1.0, std::log(min_ridge_share) / std::log(forgetting));
  }

  void add_samples(Moments& moments, Index count, Team& team) const {
    const Tile tile = added_.window(0, round_up(count, lanes));
    tile.matrix().leftCols(count) = samples_.topRows(count).transpose();
    tile.matrix().rightCols(tile.columns - count).setZero();
    Vector root_weights = Vector::Zero(tile.columns);
    const double decay = std::sqrt(settings_.forgetting);
    double root = 1;
    for (Index i = count - 1; i >= 0; --i, root *= decay) root_weights(i) = root;
    if (decay < 1) {
      moments.discount(root * root);
      for (const std::span values : {std::span(moments.scatter.data(), size() * size()),
                                     std::span(moments.mean.data(), size())})
        for (double& value : values) value = std::abs(value) < negligible ? 0 : value;
    }
    moments.add(tile, root_weights.data(), team);
  }

  void factor(Start& start, Team& team) const {
    const Index phase = learned_ % block_;
    const double ridge =
        std::max(settings_.ridge, min_ridge) * std::pow(settings_.forgetting, phase);
    const bool has_intercept = settings_.origin.size() == 0;
    start.has_samples = moments_.weight > 0;
    start.length = start.has_samples ? block_ - phase : 1;
    start.centre = has_intercept ? moments_.mean : settings_.origin;
    start.constant = has_intercept && start.has_samples ? 1 / std::sqrt(moments_.weight) : 0;
    if (has_intercept) {
      triangulate(moments_, ridge, team);
    } else {
      Moments about_origin = moments_;
      about_origin.mean -= settings_.origin;
      about_origin.uncentre();
      triangulate(about_origin, ridge, team);
    }
    const View upper = system_.matrix();
    for (Index i = 0; i < size(); ++i) {
      const Index count = std::min(i, features_);
      start.factor.negated.row(i).head(count) = -upper.col(i).head(count).transpose();
    }
    start.factor.gains.head(features_) = upper.diagonal().head(features_).cwiseInverse();
  }

  // Leaves [R, R^-T B] in `system_`, where R^T R is the features' scatter with the penalty.
  void triangulate(const Moments& moments, double ridge, Team& team) const {
    View system = system_.matrix();
    if (moments.factored) {
      system = moments.scatter;
      constexpr Index band = 192;  // rows between two chances to stop
      for (Index first = 0; first < features_; first += band, team.checkpoint()) {
        Matrix penalty = Matrix::Zero(std::min(band, features_ - first), size());
        penalty.diagonal(first).head(penalty.rows()) =
            std::sqrt(ridge) * settings_.spreads.segment(first, penalty.rows());
        absorb_rows(system, view(penalty));
      }
      return;
    }
    // After very many samples, rounding in the scatter can outweigh the ridge.
    for (double margin = 0;; margin = std::max(10 * margin, gram_rounding)) {
      require(margin < 1, "the training statistics are not valid");
      system = moments.scatter;
      for (Index i = 0; i < features_; ++i)
        system(i, i) += margin * system(i, i) + ridge * settings_.spreads(i) * settings_.spreads(i);
      if (detail::cholesky(system_, features_, team)) return;
    }
  }

  // Predicts `count` samples of the block, from `first` on.
  void predict(Index first, Index count) {
    const Tile all = count == 1 ? Tile(narrow_) : wide_.window(0, count);
    const Tile own = all.slice(0, size()), products = all.slice(size(), first + count);
    const Index used = size() + first + count;
    std::fill_n(all.data, used * all.stride, 0.0);
    own.matrix().topRows(features_) =
        (samples_.block(first, 0, count, features_).transpose().colwise() -
         start_.centre.head(features_));
    start_.factor.substitute(own.slice(0, features_));
    start_.factor.subtract(own, features_, outputs_);
    for (Index c = 0; c < count; ++c)
      for (Index j = 0; j < outputs_; ++j)
        predictions_(first + c, j) =
            start_.has_samples ? start_.centre(features_ + j) - own.row(features_ + j)[c] : NAN;

    const Tile whitened = own.slice(0, features_ + 1);
    std::fill_n(whitened.row(features_), count, start_.constant);
    whitened_.middleRows(first, count) = whitened.matrix().transpose();
    add_mix(view(whitened_.topRows(first + count)), whitened, products);
    corrections_.substitute(products.slice(0, first));

    // As the weights of the past stay put, a sample's noise variance shrinks instead.
    double variance = std::pow(settings_.forgetting, first);
    for (Index i = first; i < first + count; ++i) {
      const Index c = i - first;
      variance *= settings_.forgetting;
      const double least = variance + gram_rounding * products.row(i)[c];
      auto shares = corrections_.negated.row(i).head(i);
      shares = -products.matrix().col(c).head(i).transpose();
      corrections_.subtract(products, i, 1);
      corrections_.gains(i) = 1 / std::sqrt(least + std::max(products.row(i)[c], 0.0));
      corrections_.finish(products, i, i);
      for (Index j = 0; j < outputs_ && i > 0; ++j) {
        errors_(j, i - 1) =
            (samples_(i - 1, features_ + j) - predictions_(i - 1, j)) * corrections_.gains(i - 1);
        predictions_(i, j) -= shares.dot(errors_.row(j).head(i));
      }
    }
  }

  Settings settings_;
  Index features_, outputs_, block_;
  Moments moments_;  // of the samples before the block
  Index learned_;    // before the block
  Index count_ = 0;  // of samples in the block
  Start start_, next_;
  LowerFactor corrections_;
  Matrix samples_, whitened_, predictions_;  // a row for each sample of the block
  Matrix errors_;                            // a column for each, whitened
  TileBuffer system_, added_, wide_, narrow_;
};

}  // namespace echocast
