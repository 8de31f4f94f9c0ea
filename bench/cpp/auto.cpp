// The kernels of AutoForecaster, on series whose parts are known.
#include <numbers>
#include <random>

#include "echocast/auto/forecast.hpp"
#include "echocast/auto/selection.hpp"
#include "echocast/calendar/fit.hpp"
#include "echocast/long/shocks.hpp"
#include "harness.hpp"

namespace {

using namespace echocast;

Vector wave(Index rows, double period) {
  return Vector::NullaryExpr(
      rows, [=](Index t) { return 100 + 10 * std::sin(2 * std::numbers::pi * t / period); });
}

// Uniform in [-1, 1], and the same on every platform.
Vector noise(Index rows) {
  std::mt19937 random;
  Vector values(rows);
  for (double& value : values) value = 2.0 * random() / random.max() - 1;
  return values;
}

void blend(Index rows) {
  using namespace automatic;
  const Index horizon = 12;
  const Vector truth = wave(rows + horizon, 12), draws = noise(draw_count);
  Vector y = truth.head(rows) + noise(rows);
  y(rows - 20) += 200;
  const Matrix none(rows, 0), future(horizon, 0);
  const Series series{{y.data(), rows}, view(none)};
  const Settings settings{{}, true, true, true, {draws.data(), draw_count}};
  const std::string name = "blend with quantiles, " + std::to_string(rows) + " rows and a spike";
  Matrix out;
  Team team;
  bench::time(name, 0, [&] {
    Calibrations calibrations;
    const Request request{Eigen::Vector2d(0.1, 0.9), false, settings.draws, calibrations};
    const Blend fitted = select_blend(series, settings, team).blend;
    out = forecast_with_quantiles(fitted, 0, series, series, view(future), request, team);
  });
  bench::expect(name, (out.row(0).transpose() - truth.tail(horizon)).cwiseAbs().mean(), 0.5);
  bench::expect("the quantiles span the noise", std::abs((out.row(2) - out.row(1)).mean() - 2), 1);
}

void calendar_effects() {
  const Index rows = 1200;
  const Vector days = Vector::LinSpaced(rows, 0, rows - 1), usual = wave(rows, calendar::year);
  Vector truth = usual;
  for (Index t = 0; t < rows; ++t) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(t))};
    truth(t) += 30 * (unsigned(date.day()) == 15);
  }
  const Matrix none(rows, 0);
  const calendar::Times times(days.data(), rows);
  const Vector y = truth + noise(rows);
  const std::string name = "yearly cycle and payday, 1,200 days";
  calendar::Effects effects;
  bench::time(name, 0, [&] { effects = calendar::fit(times, y, view(none), true); });
  const Vector rest = effects.remove(times, truth, Vector::Constant(7, NAN));
  bench::expect(name, rest.maxCoeff() - rest.minCoeff(), 3);
}

void long_filters() {
  using namespace long_series;
  const Index rows = bench::size(1'000'000, 3000), lag = 24, last = rows - 1;
  const Vector usual = wave(rows, lag) + noise(rows);
  Vector y = usual, out(rows);
  const Values in(y.data(), rows);
  const Output to(out.data(), rows);

  bench::time("leaky mean", 3.0 * rows, [&] { leaky_mean(in, 4, lag, nullptr, to); });
  bench::expect("leaky mean", std::abs(out(last) - 0.75 * out(last - lag) - y(last) / 4), 1e-12);
  bench::time("moving mean", 3.0 * rows, [&] { moving_mean(in, lag, to); });
  bench::expect("moving mean", std::abs(out(last) - y.tail(lag).mean()), 1e-9);
  bench::time("moving median", 0, [&] { moving_median(in, lag, to); });
  const Vector cycles = y(Eigen::seqN(last, median_cycles, -lag));
  bench::expect("moving median", std::abs(out(last) - median(cycles)), 0);

  y(rows / 3) += 200, y.head(rows / 2).array() -= 50;
  bench::time("removing a spike and a shift", 0, [&] { remove_shocks(in, lag, to); });
  bench::expect("removing a spike and a shift", (out - usual).cwiseAbs().maxCoeff(), 2.5);
}

const bench::Topic topic("auto", [] { blend(96), blend(600), calendar_effects(), long_filters(); });

}  // namespace
