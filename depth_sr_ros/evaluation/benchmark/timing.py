"""Timing jobs against each other."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable
from time import perf_counter

Job = Callable[[], object]
Table = tuple[list[str], list[list[str]]]  # the header, and the rows
ROUNDS, WARM_UP_ROUNDS = 15, 3


def side_by_side(*jobs: Job, seconds: float = math.inf) -> list[float]:
    """Median milliseconds of each job. They take turns, so that the machine's noise hits them alike.

    A job sits out once it has used `seconds`. Its first fifth of runs, at most three, are the warm-up.
    """
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(WARM_UP_ROUNDS + ROUNDS):
        for job, samples in zip(jobs, times, strict=True):
            if sum(samples) < seconds:
                start = perf_counter()
                job()
                samples.append(perf_counter() - start)
    return [1000 * statistics.median(each[min(WARM_UP_ROUNDS, (len(each) + 3) // 5) :]) for each in times]


def figure(value: float) -> str:
    """About three significant digits, and never an exponent."""
    return "-" if math.isnan(value) else f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def size_name(height: int, width: int, *levels: int) -> str:
    return "x".join(map(str, (width, height, *levels)))
