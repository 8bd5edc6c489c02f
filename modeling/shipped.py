"""The paths and settings of the models that ship in the package."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

_DATA_DIRECTORY = Path(__file__).parent / "data"
PRIOR_FILE = "prior.safetensors"
"""The name of the verse prior in a model's directory."""
SHIPPED_MODEL = _DATA_DIRECTORY / "byt5-beat"
SHIPPED_PRIOR = _DATA_DIRECTORY / PRIOR_FILE
SHIPPED_ADAPTER = _DATA_DIRECTORY / "writer"
SHIPPED_LANGUAGE = "en"


@cache
def load_shipped_settings() -> Mapping[str, Any]:
    """Return the `versebeat` section of the shipped checkpoint's configuration."""
    return dict(json.loads((SHIPPED_MODEL / "config.json").read_bytes())["versebeat"])
