"""Validation of user-supplied options."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

from versebeat.utils.errors import InputError

MAX_THEME_LENGTH = 1000


def coerce_to_list(value: Any) -> list[Any]:
    """Return `value` as a list: `None` is empty, and a string or other scalar is one element."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def check_number(name: str, value: Any, number_type: type, minimum: float, maximum: float = math.inf) -> None:
    """Raise `InputError` unless `value` is a finite `number_type` (`Real` or `Integral`) in `[minimum, maximum]`."""
    number: Any = value
    is_number = isinstance(value, number_type) and not isinstance(value, bool)
    if not is_number or not minimum <= number <= maximum or number == math.inf:
        bounds = f"from {minimum}" + f" to {maximum}" * (maximum != math.inf)
        raise InputError(f"{name} must be a {'whole ' * (number_type is Integral)}number {bounds}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value` is in `choices`."""
    if not isinstance(value, str) or value not in choices:
        *others, last = choices
        raise InputError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")


def check_theme(theme: object) -> str:
    """Return `theme` with normalized whitespace, or raise `InputError` if it is empty or too long."""
    if not isinstance(theme, str) or not any(map(str.isalnum, theme)):
        raise InputError("the theme is empty: give a word or a phrase, such as 'the sea'")
    if len(theme) > MAX_THEME_LENGTH:
        raise InputError(f"the theme is over the limit of {MAX_THEME_LENGTH:,} characters")
    return " ".join(theme.encode("utf-8", "replace").decode().split())
