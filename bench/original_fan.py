"""ESN-F as its paper's repository describes it, in dense NumPy and scikit-learn.

chaotic_library is not on PyPI, so this stands in for it. It keeps the behaviour that echocast
leaves out: raw inputs through weights drawn from the data's mean and spread, and generation from a
zero state with the last seed row fed twice.
"""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from echocast._checks import Array


class OriginalFAN:
    def __init__(
        self,
        input_dim: int,
        reservoir_size: int = 100,
        spectral_radius: float = 0.9,
        sparsity: float = 0.1,
        ridge_alpha: float = 1.0,
        leaking_rate: float = 1.0,
        poly_order: int = 2,
        fan_terms: int = 5,
        random_state: int = 42,
        clip_value: float = 3.0,
    ) -> None:
        self.units, self.radius, self.sparsity = reservoir_size, spectral_radius, sparsity
        self.leak, self.terms, self.clip = leaking_rate, fan_terms, clip_value
        self.random = np.random.default_rng(random_state)
        self.polynomial = PolynomialFeatures(poly_order, include_bias=False)
        self.input_scaler, self.feature_scaler = StandardScaler(), StandardScaler()
        self.ridge = Ridge(ridge_alpha)

    def fit(self, X: Array, y: Array) -> "OriginalFAN":
        shape = (self.units, self.units)
        self.W = self.random.uniform(-1, 1, shape) * (self.random.random(shape) < self.sparsity)
        self.W *= self.radius / np.abs(np.linalg.eigvals(self.W)).max()
        self.Win = self.random.normal(X.mean(), X.std(), (self.units, 1 + X.shape[1]))
        self.powers = self.polynomial.fit(self.input_scaler.fit_transform(X)).powers_
        features = self._features(self._states(X, np.zeros(self.units)), X)
        self.ridge.fit(self.feature_scaler.fit_transform(features), y)
        return self

    def predict(self, X: Array, generative_steps: int) -> Array:
        states, row, outputs = self._states(X, np.zeros(self.units)), X[-1:], []
        # scikit-learn's calls would take thirty times as long as the step itself.
        weights = self.ridge.coef_ / self.feature_scaler.scale_
        intercept = self.ridge.intercept_ - self.feature_scaler.mean_ @ weights
        for _ in range(generative_steps):
            states = self._states(row, states[-1])
            row = (self._features(states, row) @ weights + intercept)[None]
            outputs.append(row[0, 0])
        return np.array(outputs)

    def _states(self, X: Array, state: Array) -> Array:
        states = np.empty((len(X), self.units))
        for t, drive in enumerate(self.Win[:, 0] + X @ self.Win[:, 1:].T):
            states[t] = state = (1 - self.leak) * state + self.leak * np.tanh(
                self.W @ state + drive
            )
        return states

    def _features(self, states: Array, X: Array) -> Array:
        u = ((X - self.input_scaler.mean_) / self.input_scaler.scale_).clip(-self.clip, self.clip)
        angles = (2 * np.pi * np.arange(1, self.terms + 1)[:, None] * u[:, None]).reshape(
            len(u), -1
        )
        monomials = (u[:, None] ** self.powers).prod(axis=2)
        return np.hstack([states, monomials, np.sin(angles), np.cos(angles)])
