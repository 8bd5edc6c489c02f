"""95% confidence intervals for the mean of per-item scores."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

import numpy as np

_TAIL_PROBABILITY = 0.025
_RESAMPLE_COUNT = 2000


def compute_wilson_interval(outcomes: Sequence[float]) -> tuple[float, float]:
    """Return the Wilson score interval of 0/1 `outcomes`. Unlike a bootstrap, it is not empty when all are equal."""
    proportion, ratio = fmean(outcomes), NormalDist().inv_cdf(_TAIL_PROBABILITY) ** 2 / len(outcomes)
    center = (proportion + ratio / 2) / (1 + ratio)
    radius = math.sqrt(ratio * proportion * (1 - proportion) + ratio**2 / 4) / (1 + ratio)
    return 0.0 if proportion == 0 else center - radius, 1.0 if proportion == 1 else center + radius


def compute_bootstrap_interval(groups: Sequence[Sequence[float]], seed: int) -> tuple[float, float]:
    """Return the percentile bootstrap interval of the mean of all values. Each of `groups` is resampled as a unit."""
    totals = np.array([(sum(group), len(group)) for group in groups if group])
    rng = np.random.default_rng(seed)
    samples = np.array([rng.choice(totals, len(totals)).sum(0) for _ in range(_RESAMPLE_COUNT)])
    low, high = np.quantile(samples[:, 0] / samples[:, 1], [_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY])
    return float(low), float(high)
