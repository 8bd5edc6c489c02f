"""Render the card and file templates for one publisher."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CardData, RepoCard
from jinja2 import StrictUndefined, Template, UndefinedError

from versebeat.model_cards.package import WHEEL
from versebeat.model_cards.repository import REMOTE_CODE
from versebeat.utils.errors import InputError
from versebeat.version import __version__

NAMES = {
    "model": "byt5-beat",
    "writer": "song-writer",
    "dataset": "poem-beats",
    "songs": "model-written-songs",
    "transform": "thematic-transform",
    "package": "versebeat-package",
    "demo": "versebeat-demo",
}
"""The default repository name of each part."""
METRICS = {"beat_alignment": ("BeatAlignment", "Beat alignment"), "t5_coherence": ("T5Coherence", "T5 coherence")}
"""Each metric's class name and title, by repository name."""
TAGS = ("versebeat", "poetry", "lyrics")

_TEMPLATES = Path(__file__).parent / "templates"
_NAME = re.compile(r"(?!.*(?:--|\.\.|\.git$))[A-Za-z0-9](?:[\w.-]{0,94}[A-Za-z0-9])?", re.ASCII)
_URL = re.compile(r"(?:git\+)?https://[\w.-]+(?::\d+)?/[\w./@%+~#=-]+", re.ASCII)


def check_name(name: str, option: str) -> None:
    """Raise `InputError`, naming `option`, if `name` is not a valid Hub account or repository name."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{option} must be a Hub name of letters, digits, '-', '_' and '.', not {name!r}")


def escape_markdown(value: object) -> str:
    """Return `value` as one line of text, with Markdown and HTML syntax escaped.

    >>> escape_markdown("<b>a|b</b>")
    '&#60;b&#62;a&#124;b&#60;/b&#62;'
    """
    line = " ".join(str(value).encode("utf-8", "replace").decode().split())
    return re.sub(r"[&<>|`*\[\]\\~$]|(?<!\w)_|_(?!\w)", lambda match: f"&#{ord(match[0])};", line)


@dataclass(frozen=True)
class Publisher:
    """A Hub account, and the names that its cards refer to.

    Attributes:
        org: The user or organization.
        package_url: The URL to install versebeat from. `None` means the wheel in the release.
        dataset_name: The dataset repository in the release, if any, which a model card's training example loads.

    """

    org: str
    package_url: str | None = None
    dataset_name: str | None = None

    def __post_init__(self) -> None:
        check_name(self.org, "--org")
        if self.package_url is not None and not _URL.fullmatch(self.package_url):
            raise InputError("--package-url must be an https:// or git+https:// address, with no password or query")

    @property
    def install_commands(self) -> list[str]:
        """The commands that install versebeat. None resolves it by name on a package index."""
        if self.package_url:
            return [f'pip install "versebeat[train,eval] @ {self.package_url}"']
        return [
            f"hf download {self.org}/{NAMES['package']} {WHEEL} --local-dir .",
            f'pip install "./{WHEEL}[train,eval]"',
        ]

    def render_card(self, card_class: type[RepoCard], data: CardData, template: str, **values: Any) -> bytes:
        """Render a README from `template`, which may use the macros in `common.md`."""
        source = _read_template("common.md") + "---\n{{ card_data }}\n---\n\n" + _read_template(template) + "\n"
        values |= {"org": self.org, "install": self.install_commands, "remote_code": REMOTE_CODE, "names": NAMES}
        values |= {"version": __version__, "text": escape_markdown, "count": "{:,}".format, "flat": _flatten_settings}
        card = card_class.from_template(data, template_str=source, **values)
        return re.sub(r"\n{3,}", "\n\n", card.content).encode()

    def render_file(self, template: str, **values: Any) -> bytes:
        """Render `template`, which is not a card, with `values`."""
        source = Template(_read_template(template), undefined=StrictUndefined, keep_trailing_newline=True)
        return str(source.render(install=repr(" && ".join(self.install_commands)), **values)).encode()


@contextmanager
def wrap_record_errors(directory: Path) -> Iterator[None]:
    """Convert a rendering error, caused by a malformed JSON record in `directory`, to `InputError`."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, UndefinedError) as error:
        raise InputError(f"training.json or evaluation.json in {directory} is malformed") from error


def _flatten_settings(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested `settings` to the dotted keys of `versebeat train --set`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten_settings(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _read_template(template: str) -> str:
    return (_TEMPLATES / template).read_text(encoding="utf-8")
