"""The decoding options that the tasks share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

MAX_ALTERNATIVES = 20
REGISTERS = {"auto": None, "modern": 0.0, "classic": 1.0}
"""The archaism score of each register. `auto` estimates it from the text."""


class InfillConfig(NamedTuple):
    """Validated decoding options. `FillRequest` documents each."""

    top_k: int = 5
    theme: str = ""
    strength: float = 1.0
    register: str = "auto"
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    scorers: Sequence[str] | None = None
    theme_model: str | None = None
    generation_kwargs: Mapping[str, Any] | None = None
    brief: str = ""
