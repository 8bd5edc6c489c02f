import numpy as np
import pytest

from versebeat.eval.intervals import compute_bootstrap_interval, compute_wilson_interval


@pytest.mark.parametrize(
    ("successes", "total", "expected"), [(5, 10, (0.2366, 0.7634)), (0, 20, (0.0, 0.1611)), (81, 263, (0.2553, 0.3662))]
)
def test_wilson_interval_matches_known_values(successes, total, expected):
    assert compute_wilson_interval([1.0] * successes + [0.0] * (total - successes)) == pytest.approx(expected, abs=1e-4)


def test_bootstrap_interval_matches_the_standard_error_and_follows_its_seed():
    values = np.random.default_rng(0).normal(4, 2, 400)
    groups, radius = [[value] for value in values], 1.96 * values.std() / 20
    interval = compute_bootstrap_interval(groups, seed=0)
    assert interval == pytest.approx((values.mean() - radius, values.mean() + radius), abs=radius / 10)
    assert compute_bootstrap_interval(groups, seed=0) == interval != compute_bootstrap_interval(groups, seed=1)


def test_repeated_values_within_a_group_do_not_narrow_the_bootstrap_interval():
    groups = [[float(index % 3)] for index in range(30)]
    repeated = [group * 5 for group in groups] + [[]]
    assert compute_bootstrap_interval(repeated, 0) == pytest.approx(compute_bootstrap_interval(groups, 0))
