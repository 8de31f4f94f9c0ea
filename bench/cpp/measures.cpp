#include "echocast/measures/divergence_curve.hpp"
#include "echocast/measures/hurst.hpp"
#include "echocast/measures/jacobians.hpp"
#include "echocast/measures/neighbours.hpp"
#include "echocast/measures/pairs.hpp"
#include "echocast/measures/patterns.hpp"
#include "harness.hpp"

namespace {

using namespace echocast;
using namespace echocast::measures;

constexpr Index dim = 5, lag = 6, theiler = 50;

// Lorenz x, scaled to order one and sampled every 0.01.
Matrix lorenz(Index rows) {
  Matrix series(1, rows);
  Eigen::Vector3d s(-9, -15, 20);
  for (double& value : series.reshaped()) {
    for (int step = 0; step < 50; ++step)
      s += 2e-4 * Eigen::Vector3d(10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1],
                                  s[0] * s[1] - 8.0 / 3 * s[2]);
    value = s[0] / 8;
  }
  return series;
}

ConstView rows_of(const Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), Eigen::OuterStride<>(matrix.cols())};
}

std::vector<Index> times_below(Index end) {
  std::vector<Index> times;
  for (Index time = 0; time < end; ++time) times.push_back(time);
  return times;
}

template <Norm norm>
double distance(const DelayVectors& points, Index i, Index j) {
  double sum = 0, largest = 0;
  for (Index k = 0; k < points.dim(); ++k) {
    const double gap = std::abs(points(i, k) - points(j, k));
    sum += gap * gap, largest = std::max(largest, gap);
  }
  return norm == Norm::euclidean ? std::sqrt(sum) : largest;
}

// The flops are those of brute force, so a share above 100% is work that the tree avoids.
template <Norm norm>
void pair_counts(const std::string& name) {
  const Matrix series = lorenz(bench::size(30'000, 700)), start = series.leftCols(700);
  std::vector<double> radii;
  for (int r = 0; r < 24; ++r) radii.push_back(0.01 * std::pow(1.3, r));
  Team team;
  const DelayVectors points(rows_of(series), dim, lag), few(rows_of(start), dim, lag);
  bench::time(name, 1.5 * dim * points.size() * points.size(),
              [&] { count_pairs<norm>(points, radii, theiler, team); });

  Counts missed = count_pairs<norm>(few, radii, theiler, team);
  for (Index j = 0; j < few.size(); ++j)
    for (Index i = 0; i < j - theiler; ++i)
      for (Index r = 0; r < missed.size(); ++r) missed[r] -= distance<norm>(few, i, j) <= radii[r];
  bench::expect(name, missed.abs().maxCoeff(), 0);
}

void ordinal_patterns() {
  const Matrix series = lorenz(bench::size(100'000, 700));
  const DelayVectors points(rows_of(series), 3, lag);
  Team team;
  Counts missed;
  const std::string name = "ordinal patterns of 3 values, 100,000 points";
  bench::time(name, 0, [&] { missed = OrdinalPatterns(points).counts(team); });
  for (Index t = 0; t < points.size(); ++t) {
    const double a = points(t, 0), b = points(t, 1), c = points(t, 2);
    --missed[2 * ((b < a) + (c < a)) + (c < b)];
  }
  bench::expect(name, missed.abs().maxCoeff(), 0);
}

void rosenstein() {
  constexpr Index horizon = 100;
  const Matrix series = lorenz(bench::size(20'000, 700));
  const DelayVectors points(rows_of(series), dim, lag);
  const std::vector<Index> times = times_below(points.size() - horizon);
  const double count = times.size();
  Team team;

  TimeTable nearest;
  const std::string search = "nearest neighbour, 20,000 points in 5-D";
  bench::time(search, 0,
              [&] { nearest = nearest_neighbours(points, times, times, 1, theiler, team); });
  double nearer = 0;
  for (Index i = 0; i < std::ssize(times); i += 97)
    for (const Index j : times)
      if (std::abs(i - j) > theiler)
        nearer = std::max(nearer, distance<Norm::euclidean>(points, i, nearest(i, 0)) -
                                      distance<Norm::euclidean>(points, i, j));
  bench::expect(search, nearer, 1e-14);

  DivergenceCurves result;
  const std::string curve = "divergence, 20,000 pairs for 100 steps";
  bench::time(curve, 3 * dim * horizon * count,
              [&] { result = follow_neighbours(points, times, nearest, horizon, 0, 1, 1, team); });
  double last = 0;
  for (const Index i : times)
    last += std::log(distance<Norm::euclidean>(points, i + horizon, nearest(i, 0) + horizon));
  bench::expect(curve, std::abs(result.log_distance(0, horizon) - last / count), 1e-10);
}

// The Henon map has the exponents 0.419 and log(0.3) - 0.419.
void jacobians() {
  constexpr Index neighbours = 39;
  Matrix series = Matrix::Zero(1, bench::size(20'000, 1500));
  for (Index t = 2; t < series.cols(); ++t)
    series(t) = 1 - 1.4 * series(t - 1) * series(t - 1) + 0.3 * series(t - 2);
  const DelayVectors points(rows_of(series), 2, 1);
  const std::vector<Index> times = times_below(points.size() - 1);
  Team team;
  const TimeTable nearest = nearest_neighbours(points, times, times, neighbours, 0, team);

  Vector exponents;
  const std::string name = "local Jacobians with QR, 20,000 points";
  bench::time(name, std::pow(neighbours + 1, 3) / 3 * times.size(), [&] {
    const LocalFits fits = local_jacobians(points, times, nearest, 3, 1e-9, team);
    exponents = log_stretches(rows_of(fits.jacobians), 2, 2, team).colwise().mean();
  });
  bench::expect(name, (exponents - Eigen::Vector2d(0.419, -1.623)).cwiseAbs().maxCoeff(), 0.05);
}

void rescaled_ranges() {
  const Vector series = Vector::Random(bench::size(1'000'000, 700));
  Team team;
  Vector ratios;
  const std::string name = "rescaled range of 1,000,000 prefixes";
  bench::time(name, 0, [&] {
    ratios = prefix_rescaled_ranges({series.data(), size_t(series.size())}, team);
  });
  Vector profile = series.array() - series.mean();
  const double deviation = profile.norm() / std::sqrt(series.size() - 1);
  std::partial_sum(profile.begin(), profile.end(), profile.begin());
  const double last = (profile.maxCoeff() - profile.minCoeff()) / deviation;
  bench::expect(name, std::abs(ratios[series.size() - 1] / last - 1), 1e-9);

  const Matrix row = series.transpose();
  const std::string windows = "R/S and DFA in windows, 1,000,000 points";
  WindowStatistics statistics;
  bench::time(windows, 12.0 * row.size(),
              [&] { statistics = window_statistics(rows_of(row), row.size(), team); });
  const double without_ddof = last * std::sqrt(row.size() / (row.size() - 1.0));
  bench::expect(windows, std::abs(statistics.rescaled_range / without_ddof - 1), 1e-9);
}

bench::Topic topic("measures", [] {
  pair_counts<Norm::euclidean>("pair counts, 30,000 points in 5-D, 24 radii");
  pair_counts<Norm::maximum>("the same in the maximum norm");
  ordinal_patterns();
  rosenstein();
  jacobians();
  rescaled_ranges();
});

}  // namespace
