"""The tool that fits the verifier's stress costs and limit."""

from tools.stress_costs import FEATURES, fit_costs, fit_limit

LINES = [
    f"the {first} {verb} in the {last}"
    for first in ("moon", "wind", "rain", "light")
    for verb in ("is", "was")
    for last in ("trees", "fields", "street", "dark")
]


def test_a_mismatch_that_only_shuffles_have_costs_more_than_one_that_every_line_has():
    costs = fit_costs((line, "x/x/x/") for line in LINES)
    assert list(costs) == FEATURES
    assert costs["promoted article"] > costs["promoted weak word"] > 0


def test_a_lower_shuffled_rate_gives_a_lower_limit():
    pairs = [(line, "the night is long and cold") for line in LINES]
    assert 0 < fit_limit(pairs, 0.3) < fit_limit(pairs, 0.7)
