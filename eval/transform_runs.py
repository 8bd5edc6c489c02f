"""Sampling stanzas, and rewriting them under each setting in a resumable run."""

import gzip
import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from versebeat.pipelines.thematic_transform import ThematicTransformPipeline
from versebeat.prosody.language import Language, get_language
from versebeat.prosody.tokenization import split_words
from versebeat.utils.errors import InputError
from versebeat.utils.text_files import read_text

THEMES = {
    "pt": (
        "criatividade computacional",
        "portal das finanças",
        "liga dos campeões",
        "festival da eurovisão",
        "plano de vacinação",
    ),
    "en": ("computational creativity", "tax portal", "champions league", "Eurovision song contest", "vaccination plan"),
}
"""The paper's five themes, and their translations."""

_CONFIGURATIONS = {"Basic": [], "Morphology": ["morphology"], "Metre": ["metre"], "MM": ["morphology", "metre"]}
SETTINGS: dict[str, dict[str, Any]] = {
    f"Zorro {name}-{count}": {"method": "zorro", "constraints": constraints, "candidates": count}
    for name, constraints in _CONFIGURATIONS.items()
    for count in (500, 5000)
} | {"Default at strength 2": {"strength": 2}, "Default": {}}
SLOW_SETTINGS = ("Zorro Basic-5000", "Zorro Morphology-5000", "Zorro Metre-5000")


class Rewrite(NamedTuple):
    """One stanza rewritten toward one theme, with its CPU time."""

    setting: str
    stanza: str
    theme: str
    result: dict[str, Any]
    seconds: float


def sample_stanzas(
    path: str | PathLike[str], language: str, count: int, max_words: int = 40, tuning: bool = False
) -> list[str]:
    """Return `count` rhymed quatrains of up to `max_words` words, at most one per poem, in hash order.

    `path` is a JSON Lines file, optionally gzipped, with a poem in each row's `text`. Stanzas with an out-of-vocabulary
    word are skipped. `tuning` selects the half of the poems that is reserved for tuning.
    """
    prosody, quatrains = get_language(language), []
    for poem in sorted(set(_read_poems(path)), key=_hash_text):
        if _hash_text(poem)[-1] % 2 == tuning:
            stanzas = sorted(map(str.strip, re.split(r"\n\s*\n", poem)), key=_hash_text)
            quatrains += [stanza for stanza in stanzas if _is_rhymed_quatrain(stanza, prosody, max_words)][:1]
        if len(quatrains) == count:
            return quatrains
    raise InputError(f"{path} has {len(quatrains)} poems with a rhymed quatrain within {max_words} words, not {count}")


def run_rewrites(
    pipeline: ThematicTransformPipeline,
    language: str,
    stanzas: Sequence[str],
    plan: Mapping[str, int | None],
    log_path: Path,
    **options: Any,
) -> list[Rewrite]:
    """Rewrite each stanza toward each theme, appending to `log_path` and skipping the records that it has.

    `plan` maps each setting to its number of (stanza, theme) pairs, or `None` for all. The settings are interleaved, so
    that they are timed under the same load.
    """
    model = [pipeline.model.name_or_path, str(pipeline.model.dtype), options.get("theme_model")]
    pairs = list(product(stanzas, THEMES[language]))
    jobs = [(setting, *pair) for pair in pairs for setting, count in plan.items() if pair in pairs[:count]]
    completed = {rewrite[:3]: rewrite for rewrite in _read_log(log_path, model)}
    log_path.parent.mkdir(parents=True, exist_ok=True)
    if pending := [job for job in jobs if job not in completed]:
        for setting in ("Default", "Zorro MM-500"):  # Loading is not timed.
            pipeline(pending[0][1], theme="0", language=language, **SETTINGS[setting], **options)
    for setting, stanza, theme in tqdm(pending, "Rewriting", disable=None):
        start = time.process_time()
        result = pipeline(stanza, theme=theme, language=language, **SETTINGS[setting], **options)
        rewrite = Rewrite(setting, stanza, theme, result, time.process_time() - start)
        completed[setting, stanza, theme] = rewrite
        with log_path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps({"model": model, **rewrite._asdict()}, ensure_ascii=False))
    return [completed[job] for job in jobs]


def _read_log(log_path: Path, model: list[Any]) -> Iterator[Rewrite]:
    """Yield the records of `model`. A truncated record is skipped, and so run again."""
    for line in log_path.read_bytes().splitlines() if log_path.exists() else ():
        with suppress(ValueError):
            record = json.loads(line)
            if record.pop("model") == model:
                yield Rewrite(**record)


def _read_poems(path: str | PathLike[str]) -> Iterator[str]:
    is_gzipped = Path(path).suffix == ".gz"
    text = gzip.decompress(Path(path).read_bytes()).decode(errors="replace") if is_gzipped else read_text(path)
    for record_number, line in enumerate(re.split("[\r\n]+", text), 1):
        try:
            yield from [json.loads(line)["text"].strip()] if line.strip() else []
        except ValueError, KeyError, TypeError, AttributeError:
            raise InputError(f"{path}, record {record_number}: expected JSON with a poem's 'text'") from None


def _is_rhymed_quatrain(stanza: str, language: Language, max_words: int) -> bool:
    lines = [split_words(line) for line in stanza.splitlines()]
    if len(lines) != 4 or not all(lines) or sum(map(len, lines)) > max_words:
        return False
    if not all(language.lexicon.get_known_pronunciations(word) for line in lines for word in line):
        return False
    return len({language.lexicon.reading(line[-1]).rhyme for line in lines}) < len({line[-1] for line in lines})


def _hash_text(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()
