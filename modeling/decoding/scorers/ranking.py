"""The ranking weights, which a checkpoint stores in its configuration."""

from collections.abc import Collection, Mapping
from typing import Any

from versebeat.modeling.decoding.scorer import GAP_KINDS
from versebeat.modeling.shipped import load_shipped_settings

SHAPE_FEATURES = ("words", "frequency", "echoes")
"""A fill's word count, summed log frequency, and count of content words repeated from its context."""
SCALE = "scale"

type Ranking = Mapping[str, Mapping[str, float]]
"""For each kind of request, the weight of each scorer and shape feature, and the `SCALE`.

The active scorers share the scale in proportion to their weights, so one set serves any ensemble.
"""


def compute_feature_weights(ranking: Mapping[str, float], scorers: Collection[str]) -> dict[str, float]:
    """Return each feature's weight, given the `ranking` of one kind of request and the active `scorers`.

    >>> ranking = {"scale": 1.0, "byt5": 0.1, "prior": 0.3, "writer": 0.6, "words": -1.0}
    >>> compute_feature_weights(ranking, ["byt5", "prior"])
    {'byt5': 0.25, 'prior': 0.75, 'words': -1.0, 'frequency': 0.0, 'echoes': 0.0}
    """
    shares = {name: ranking.get(name) or 1.0 for name in scorers}
    weights = {name: round(ranking[SCALE] * share / sum(shares.values()), 6) for name, share in shares.items()}
    return weights | {name: ranking.get(name, 0.0) for name in SHAPE_FEATURES}


def read_ranking(settings: Mapping[str, Any]) -> Ranking:
    """Return the weights in a checkpoint's `settings`. A missing kind of request gets the shipped weights."""
    legacy_ranking = _convert_legacy_weights(settings.get("weights", {}))
    return {**load_shipped_settings()["ranking"], **legacy_ranking, **settings.get("ranking", {})}


def _convert_legacy_weights(ensembles: Mapping[str, Mapping[str, float]]) -> Ranking:
    """Convert the `weights` of versebeat 0.1, which has one set per ensemble, such as `byt5+prior`."""
    if not ensembles:
        return {}
    largest = max(ensembles, key=len)
    total = sum(ensembles[largest][name] for name in largest.split("+"))
    shipped = load_shipped_settings()["ranking"]
    return {kind: {**shipped[kind], **ensembles[largest], SCALE: total} for kind in GAP_KINDS}
