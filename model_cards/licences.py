"""Decide which licences allow publishing, and express them as Hub card metadata."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from versebeat.model_cards.repository import Files
from versebeat.utils.errors import InputError

PACKAGE_LICENCE: dict[str, Any] = {
    "license": "other",
    "license_name": "apache-2.0-and-cc-by-sa-4.0",
    "license_link": "NOTICE",
}
"""The card metadata of a repository that contains the package's code and its share-alike data."""

_HUB_LICENCE = re.compile(r"cc0-1\.0|mit|apache-2\.0|bsd-[23]-clause|odbl|odc-by|cc-by(?:-nc)?(?:-sa|-nd)?-4\.0")
_OPEN = re.compile(
    r"(?:cc-?0|cc-by(?:-nc)?(?:-sa|-nd)?|mit|apache|bsd-[23]-clause|odbl|odc-by|pddl|gfdl|unlicense)"
    r"(?:-\d(?:\.\d)?)?(?:-[a-z]{2}|-international|-universal)?(?:-licen[cs]e)?|public-domain(?:-in-the-usa)?"
)
_UNSTATED = re.compile(r"\W*(?:unknown|unstated|unspecified|none(?: stated)?|null|n/a|no licen[cs]e.*)?\W*", re.I)
_RESTRICTIVE = re.compile(r"reserved|copyright|©|\(c\)|proprietary|confidential|private|unlicensed", re.I)


def is_unstated(licence: str) -> bool:
    """Return whether `licence` is a placeholder, such as `unknown` or an empty string."""
    return bool(_UNSTATED.fullmatch(licence))


def check_stated(licence: str | None, option: str) -> None:
    """Raise `InputError`, naming `option`, if `licence` is a placeholder."""
    if licence is not None and is_unstated(licence):
        raise InputError(f"{option} must name a licence, such as CC-BY-4.0, not {licence!r}")


def is_publishable(licence: str, stated: str | None) -> bool:
    """Return whether `licence` is a known open licence, or equals `stated` and has no restrictive wording.

    >>> [is_publishable(name, None) for name in ("CC BY-SA 3.0", "All rights reserved", "Ask my label")]
    [True, False, False]
    """
    is_stated = stated is not None and licence.casefold() == stated.casefold()
    return bool(_OPEN.fullmatch(_slugify_licence(licence))) or (is_stated and not _RESTRICTIVE.search(licence))


@dataclass(frozen=True)
class Licensing:
    """A card's licence metadata, and the LICENSE file that it links to, if any."""

    header: dict[str, Any]
    files: Files = field(default_factory=dict)


def build_licensing(licences: Collection[str], terms: str = "") -> Licensing:
    """Return the metadata for `licences`. One that the Hub does not list gets a LICENSE file containing `terms`."""
    slugs = {"unknown" if is_unstated(name) else _slugify_licence(name) for name in licences}
    slug = slugs.pop() if len(slugs) == 1 else "mixed"
    if slug == "unknown" or _HUB_LICENCE.fullmatch(slug):
        return Licensing({"license": slug}, {"LICENSE": terms.encode()} if terms else {})
    heading = "Each row is under the licence in its licence column:" if slug == "mixed" else "This work's licence is:"
    text = "\n".join([heading, "", *(f"- {' '.join(name.split())}" for name in sorted(licences)), "", terms])
    header = {"license": "other", "license_name": slug or "custom", "license_link": "LICENSE"}
    return Licensing(header, {"LICENSE": text.encode()})


def build_model_licensing(stated: str | None, terms: str, shipped: bool) -> tuple[Licensing, str]:
    """Return a model's licence metadata, and the reason that it must be private, if any. No licence is assumed."""
    is_restricted = stated is not None and not is_publishable(stated, stated)
    reason = f"its licence, {stated!r}, does not allow that" if is_restricted else ""
    return build_licensing([stated or ("Apache-2.0" if shipped else "unknown")], terms), reason


def _slugify_licence(licence: str) -> str:
    return re.sub(r"[^\w.]+|_", "-", licence.lower(), flags=re.ASCII).strip("-.")
