"""The functions of src/derivatives/functions.hpp, for any library with NumPy's names."""

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Function = Callable[[Any, Any], Any]
"""Of x and the data."""

LIST_PRODUCTS: dict[str, Function] = {
    "left-list": lambda x, _data: functools.reduce(operator.mul, x),
    "right-list": lambda x, _data: functools.reduce(lambda y, factor: factor * y, reversed(x)),
    "shared-list": lambda x, _data: functools.reduce(lambda y, factor: (y + y) * (factor * 0.5), x),
}


@dataclass
class Library:
    module: Any
    log_sum_exp: Callable[[Any], Any]
    fold: Callable[[Callable[[Any, Any], Any], Any, Any], Any]
    """Takes the body, the first state and the elements."""

    def least_squares(self, x: Any, data: Any) -> Any:
        fitted = x[0]
        for k in range(1, len(x)):
            fitted = fitted * data[:, 0] + x[k]
        return ((fitted - data[:, 1]) ** 2).sum()

    def mixture(self, x: Any, data: Any) -> Any:
        exp, log = self.module.exp, self.module.log
        p = x.reshape(-1, 5).T[..., None]
        heights = p[0] + log(p[3] * p[4] / exp(p[0]).sum())
        u = (data[:, 0] - p[1]) * p[3]
        v = (data[:, 1] - p[2]) * p[4]
        return log(exp(heights - 0.5 * (u * u + v * v)).sum(0)).sum()

    def integration(self, x: Any, data: Any) -> Any:
        birth, predation, growth, death, *start = x

        def slope(prey: Any, hunters: Any) -> Any:
            return prey * (birth - predation * hunters), hunters * (growth * prey - death)

        def step(y: Any, h: Any) -> Any:
            a = slope(*y)
            b = slope(y[0] + h / 2 * a[0], y[1] + h / 2 * a[1])
            c = slope(y[0] + h / 2 * b[0], y[1] + h / 2 * b[1])
            d = slope(y[0] + h * c[0], y[1] + h * c[1])
            return [y[i] + h / 6 * (a[i] + 2 * (b[i] + c[i]) + d[i]) for i in range(2)]

        return sum(self.fold(step, start, data))

    def recurrence(self, x: Any, _data: Any) -> Any:
        def step(state: Any, value: Any) -> Any:
            h = self.module.tanh(0.9 * state[0] + value)
            return h, state[1] + h * h

        return self.fold(step, (0.0, 0.0), x)[1]

    def functions(self) -> dict[str, Function]:
        return {
            "least squares": self.least_squares,
            "log-sum-exp": lambda x, _data: self.log_sum_exp(x),
            "Gaussian mixture": self.mixture,
            "RK4": self.integration,
            "recurrence": self.recurrence,
        }
