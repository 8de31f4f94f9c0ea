// All that least squares needs of any number of samples: weight, mean and centred scatter.
#pragma once

#include "echocast/readout/qr.hpp"
#include "echocast/support/pages.hpp"
#include "echocast/support/team.hpp"

namespace echocast {

struct Moments {
  // Holds the scatter's QR factor in place of the scatter: twice the work, twice the digits.
  bool factored;
  double weight = 0;
  Vector mean;
  Matrix scatter;  // only the upper triangle counts

  Moments(Index size, bool factored)
      : factored(factored), mean(Vector::Zero(size)), scatter(size, size) {
    ask_for_huge_pages(scatter.data(), scatter.size());
    scatter.setZero();
  }

  Index size() const { return mean.size(); }

  // Adds the columns of a tile, which is overwritten. `root_weights` holds the square root of
  // each column's weight, and zeros up to the next multiple of `lanes`.
  template <class T = double>
  void add(TileOf<T> samples, const T* root_weights, Team& team) {
    using namespace simd;
    samples.columns = round_up(samples.columns, lanes_of<T>);
    using Column = Eigen::VectorX<T>;
    const Column weights = Column::Map(root_weights, samples.columns).cwiseAbs2();
    const double added = weights.template cast<double>().sum(), share = added / (weight + added);
    if (added == 0) return;
    // Centring part of the way towards the old mean adds exactly the scatter between the means.
    const double pull = std::sqrt(weight / (weight + added));
    for (Index i = 0; i < size(); ++i) {
      T* row = samples.row(i);
      const double own = Column::Map(row, samples.columns).dot(weights) / added;
      const PackOf<T> centre = broadcast<PackOf<T>>(own + pull * (mean(i) - own));
      for (Index c = 0; c < samples.columns; c += width_of<T>)
        store(row + c, pmul(psub(load(row + c), centre), load(root_weights + c)));
      mean(i) += share * (own - mean(i));
    }
    weight += added;
    if constexpr (is_single<T>)
      require(!factored, "a QR factor needs samples in double precision");
    else if (factored)
      return absorb(writable(scatter), samples);

    // Bands give threads something to share when the rows cannot be split.
    constexpr Index band_rows = 240;
    const Index band = size() < 2 * band_rows ? size() : band_rows;
    team.for_each(ceil_div(size(), band), [&](Index i) {
      const Index rest = size() - i * band, count = std::min(band, rest);
      add_dots(samples.slice(i * band, count), samples.slice(i * band, rest),
               writable(scatter.bottomRightCorner(rest, rest)), true);
    });
  }

  void merge(const Moments& other) {
    require(other.size() == size() && other.factored == factored, "these moments do not match");
    if (weight == 0)
      *this = other;
    else if (other.weight > 0) {
      factored ? absorb_rows(writable(scatter), view(other.scatter))
               : void(scatter += other.scatter);
      const double share = other.weight / (weight + other.weight);
      add_to_scatter(std::sqrt(weight * share) * (other.mean - mean));
      mean += share * (other.mean - mean);
      weight += other.weight;
    }
  }

  // Multiplies the weight of every sample so far.
  void discount(double factor) {
    weight *= factor;
    scatter *= factored ? std::sqrt(factor) : factor;
  }

  // Takes the scatter about zero, for a fit with no intercept.
  void uncentre() {
    add_to_scatter(std::sqrt(weight) * mean);
    mean.setZero();
  }

  double sum_of_squares(Index i) const {
    return factored ? scatter.col(i).head(i + 1).squaredNorm() : scatter(i, i);
  }

 private:
  void add_to_scatter(const Vector& sample) {
    if (factored)
      return absorb_rows(writable(scatter),
                         {sample.data(), 1, size(), Eigen::OuterStride<>(size())});
    for (Index i = 0; i < size(); ++i)
      scatter.row(i).tail(size() - i) += sample(i) * sample.tail(size() - i).transpose();
  }
};

}  // namespace echocast
