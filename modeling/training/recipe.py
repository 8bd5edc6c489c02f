"""Training recipes: one YAML file for each model."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import Enum
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml

from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text
from versebeat.utils.validation import check_choice, check_number

RECIPE_DIRECTORY = Path(__file__).parent / "recipes"
_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text", dict: "a mapping"}


@dataclass(frozen=True)
class Recipe:
    """The settings of one training run; docs/training.md describes each."""

    model: str | None = None
    architecture: dict[str, Any] = field(default_factory=dict)
    adapter: dict[str, Any] = field(default_factory=dict)
    patterns: dict[str, float] = field(default_factory=dict)
    rich: bool = False
    blind: bool = False
    marks_vowels: bool = False
    partners: str = "inherited"
    long_spans: float = 0.0
    whole_lines: float = 0.0
    neighbours: float = 0.25
    epochs: float = 1.0
    batch_size: int = 128
    sort_batches: int = 1
    optimizer: str = "adamw"
    compile: bool = False
    validation_lines: int = 1000
    trainer: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_types(vars(self), Recipe)
        if self.epochs <= 0:
            raise InputError(f"the recipe's epochs must be a positive number, not {self.epochs!r}")
        for name in ("batch_size", "sort_batches", "validation_lines"):
            check_number(f"the recipe's {name}", getattr(self, name), Integral, 1)
        for name in ("long_spans", "whole_lines", "neighbours"):
            check_number(f"the recipe's {name}", getattr(self, name), Real, 0, 1)
        for kind, weight in self.patterns.items():
            check_choice("each of the recipe's patterns", kind, ("beat", "cv", "stress"))
            check_number(f"the recipe's patterns.{kind}", weight, Real, 0, 1)
        if self.patterns and not any(self.patterns.values()):
            raise InputError("one of the recipe's patterns must have a share above 0")
        check_choice("the recipe's optimizer", self.optimizer, ("adamw", "muon"))
        check_choice("the recipe's partners", self.partners, ("inherited", "shipped", "none"))
        if self.adapter and (not self.model or self.architecture or self.optimizer != "adamw"):
            raise InputError("a recipe with an adapter needs a causal model, no architecture, and the optimizer adamw")


def load_recipe(name: str, overrides: list[str] | None = None) -> Recipe:
    """Load the shipped recipe or YAML file `name`, and apply `overrides` such as `trainer.max_steps=10`."""
    shipped = {path.stem: path for path in sorted(RECIPE_DIRECTORY.glob("*.yaml"))}
    if name not in shipped and not Path(name).is_file():
        raise InputError(f"{name} is neither a file nor one of the recipes {', '.join(shipped)}")
    settings = _parse_yaml(read_text(shipped.get(name, name)).replace("\xa0", " "), name)
    if not isinstance(settings, dict):
        raise InputError(f"{name} must contain a mapping, such as 'epochs: 4'")
    for override in overrides or []:
        key, equals, value = override.partition("=")
        section, _, key = key.strip().rpartition(".")
        target = settings.setdefault(section, {}) if section else settings
        if not equals or not isinstance(target, dict):
            raise InputError(f"--set takes KEY=VALUE, such as trainer.max_steps=10, not {override!r}")
        target[key] = _parse_yaml(value, override)
    check_types(settings, Recipe)
    return Recipe(**settings)


def check_types(settings: Mapping[str, Any], target: type, section: str = "") -> None:
    """Raise `InputError` for a key of `settings` that is not a field of the dataclass `target`, or has a wrong type."""
    if unknown := settings.keys() - {setting.name for setting in fields(target)}:
        raise InputError(f"the recipe has unknown settings: {', '.join(sorted(f'{section}{key}' for key in unknown))}")
    hints = get_type_hints(target)
    for name, value in settings.items():
        allowed_types = _get_allowed_types(hints[name])
        if not any(_has_type(value, kind) for kind in allowed_types):
            kinds = (kind for kind in allowed_types if kind is not NoneType)
            expected = dict.fromkeys(_TYPE_NAMES.get(kind, f"a {kind.__name__}") for kind in kinds)
            raise InputError(f"the recipe's {section}{name} must be {' or '.join(expected)}, not {value!r}")


def _get_allowed_types(hint: Any) -> list[type]:
    """Return the concrete types that the annotation `hint` allows. An `Enum` maps to `str`."""
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return [kind for part in get_args(hint) for kind in _get_allowed_types(part)]
    if origin is Literal:
        return [type(choice) for choice in get_args(hint)]
    kind = object if hint is Any else origin or hint
    return [str if issubclass(kind, Enum) else kind]


def _has_type(value: Any, kind: type) -> bool:
    if isinstance(value, bool):
        return kind in (bool, object)
    if kind is float:
        return isinstance(value, int | float) and math.isfinite(value)
    return isinstance(value, kind)


class _FloatLoader(yaml.SafeLoader):
    """Parses `3e-4` and `1E4` as floats, which YAML 1.1 does not."""


_FloatLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), None)


def _parse_yaml(text: str, name: str) -> Any:
    try:
        return yaml.load(text, _FloatLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from error
