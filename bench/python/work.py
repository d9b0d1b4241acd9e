"""What a library's module gives the worker: for each name in WORK, a function that sets it up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Work:
    run: Callable[[], Any]
    """Does the work once, and returns when its result is ready."""

    output: Callable[[], Any]
    """The numbers that are compared with Graft's, after one run."""


SetUp = Callable[[str, list[Any]], Work]
"""Takes the variant's name and the inputs as NumPy arrays."""


def returning(run: Callable[[], Any]) -> Work:
    """Work whose output is what it returns."""
    return Work(run, run)


def training(step: Callable[[], float]) -> Work:
    """Work whose output is the losses of its next three steps."""
    return Work(step, lambda: [step() for _ in range(3)])
