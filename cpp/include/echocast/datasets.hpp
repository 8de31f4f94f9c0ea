// The time loops behind the standard test systems.
#pragma once

#include <cmath>
#include <vector>

#include "echocast/support/team.hpp"

namespace echocast::datasets {

// `rows` states, from `state` on, with `move` applied between one and the next.
template <class State, class Move>
Matrix orbit(State state, Index rows, Move&& move, Team& team) {
  Matrix out(rows, state.size());
  for (Index row = 0; row < rows; ++row, move(state)) {
    out.row(row) = state.transpose();
    if (row % 256 == 0) team.checkpoint();
  }
  return out;
}

// Classical Runge-Kutta with `substeps` steps to each sample of length dt.
template <class State, class Field>
Matrix flow(const State& start, Index rows, double dt, Index substeps, Field&& field, Team& team) {
  const double h = dt / substeps;
  const auto move = [&](State& x) {
    for (Index i = 0; i < substeps; ++i) {
      const State a = field(x), b = field(x + h / 2 * a), c = field(x + h / 2 * b),
                  d = field(x + h * c);
      x += h / 6 * (a + 2 * b + 2 * c + d);
    }
  };
  return orbit(start, rows, move, team);
}

using Point = Eigen::Vector3d;

inline Point lorenz63(const Point& p, double sigma, double rho, double beta) {
  return {sigma * (p.y() - p.x()), p.x() * (rho - p.z()) - p.y(), p.x() * p.y() - beta * p.z()};
}

inline Point rossler(const Point& p, double a, double b, double c) {
  return {-p.y() - p.z(), p.x() + a * p.y(), b + p.z() * (p.x() - c)};
}

inline Point double_scroll(const Point& p) {
  const double drop = p(0) - p(1), diodes = drop / 3.44 + 4.5e-5 * std::sinh(11.6 * drop);
  return {p(0) / 1.2 - diodes, diodes - p(2), p(1) - 0.193 * p(2)};
}

inline Vector lorenz96(const Vector& x, double forcing) {
  const Index n = x.size();
  return Vector::NullaryExpr(n, [&](Index i) {
    return (x((i + 1) % n) - x((i + 2 * n - 2) % n)) * x((i + n - 1) % n) - x(i) + forcing;
  });
}

inline Matrix henon(const Eigen::Vector2d& start, Index rows, double a, double b, Team& team) {
  const auto move = [&](auto& p) { p = Eigen::Vector2d(1 - a * p.x() * p.x() + p.y(), b * p.x()); };
  return orbit(start, rows, move, team);
}

inline Matrix logistic(double start, Index rows, double r, Team& team) {
  const auto move = [&](auto& x) { x(0) = r * x(0) * (1 - x(0)); };
  return orbit(Eigen::Matrix<double, 1, 1>(start), rows, move, team);
}

// x' = 0.2 x(t - delay) / (1 + x(t - delay)^10) - 0.1 x from a constant past, by Runge-Kutta with
// `lag` steps to the delay. Values between steps come from cubic Hermite interpolation.
inline Matrix mackey_glass(double start, Index rows, double dt, double delay, Index lag,
                           Team& team) {
  require(lag > 1 && dt > 0 && delay > 0, "the delay and the steps must be positive");
  const double h = delay / lag;
  std::vector<double> values(lag + 1, start), slopes(lag + 1, 0.0);
  Index now = lag;
  const auto at = [&](Index step, double part) {
    const Index i = step % (lag + 1), j = (step + 1) % (lag + 1);
    const double gap = values[j] - values[i];
    const double bend = (1 - part) * (h * slopes[i] - gap) - part * (h * slopes[j] - gap);
    return values[i] + part * (gap + (1 - part) * bend);
  };
  const auto drive = [](double x) {
    const double square = x * x, fourth = square * square;
    return 0.2 * x / (1 + fourth * fourth * square);
  };
  Index row = 0;
  const auto move = [&](Eigen::Matrix<double, 1, 1>& sample) {
    const double position = lag + ++row * dt / h;
    while (now <= position) {
      const double x = at(now, 0), early = drive(at(now - lag, 0));
      const double middle = drive(at(now - lag, 0.5)), late = drive(at(now - lag, 1));
      const double a = early - 0.1 * x, b = middle - 0.1 * (x + h / 2 * a);
      const double c = middle - 0.1 * (x + h / 2 * b), d = late - 0.1 * (x + h * c);
      const Index next = ++now % (lag + 1);
      values[next] = x + h / 6 * (a + 2 * b + 2 * c + d);
      slopes[next] = late - 0.1 * values[next];
    }
    sample(0) = at(now - 1, position - (now - 1));
  };
  return orbit(Eigen::Matrix<double, 1, 1>(start), rows, move, team);
}

// y[t] = a y[t-1] + b y[t-1] (y[t-1] + ... + y[t-order]) + 1.5 u[t-order] u[t-1] + c, or its tanh.
inline Vector narma(const Eigen::Ref<const Vector>& u, Index order, double a, double b, double c,
                    bool saturates) {
  require(order > 0, "the order must be positive");
  Vector y = Vector::Zero(u.size());
  for (Index t = order; t < u.size(); ++t) {
    y(t) =
        y(t - 1) * (a + b * y.segment(t - order, order).sum()) + 1.5 * u(t - order) * u(t - 1) + c;
    if (saturates) y(t) = std::tanh(y(t));
  }
  return y;
}

}  // namespace echocast::datasets
