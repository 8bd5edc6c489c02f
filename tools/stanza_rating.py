"""Blind ratings of rewritten stanzas.

    python -m tools.stanza_rating answer tools/data/stanzas-en-tuning.tsv --out default.json [--options JSON]
    python -m tools.stanza_rating sheet tools/data/stanzas-en-tuning.tsv default.json other.json > sheet.txt
    python -m tools.stanza_rating report tools/data/stanzas-en-tuning.tsv default.json other.json --ratings ratings.txt

The table has a `theme` and a `text`, whose lines are separated by ` / `. An answer file is a JSON list of the
rewritten texts. Give only the sheet to a rater who knows nothing of the systems. The original stanzas are among its
items, as the ceiling. All the stanzas in `tools/data` are model-written.
"""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from versebeat.utils.text_files import read_table, read_text
lazy from versebeat.pipelines.thematic_transform import load_transform

REFERENCE_SYSTEM = "the writer's own words"
INSTRUCTION = """\
Rate as a working songwriter. Each item is a stanza and a theme. Its rhythm is known to fit. Read each line with its
neighbours, and rate each stanza alone, not against others that are like it.

keep: the line is grammatical and idiomatic, and makes sense here. You could sing it in this song as it stands, even
  if it is plain.
edit: the idea suits the song, but one word has to change.
no: it is ungrammatical, unfinished, senseless, off the subject, or out of place in tone.

A line need not mention the theme to be a keep. After the lines, say whether the stanza is plainly about its theme.
Answer with one line for each item: its number, a rating for each of its lines in order, and then `on` or `off` for the
theme, as in `7 keep no keep edit on`.
"""

type Systems = dict[str, list[str]]
"""Each system's rewrite of each stanza."""


class ThemedStanza(NamedTuple):
    """A stanza, and the theme to rewrite it toward or to rate it by."""

    theme: str
    text: str


def read_stanzas(path: Path) -> list[ThemedStanza]:
    """Read a table with `theme` and `text`."""
    return [ThemedStanza(row["theme"], row["text"].replace(" / ", "\n")) for row in read_table(path, "theme").values()]


def shuffle_items(stanzas: Sequence[ThemedStanza], systems: Systems) -> list[ThemedStanza]:
    """Return each distinct rewrite once, shuffled with a fixed seed."""
    pairs = [pair for texts in systems.values() for pair in zip(stanzas, texts, strict=True)]
    items = sorted({ThemedStanza(stanza.theme, text) for stanza, text in pairs})
    random.Random(0).shuffle(items)
    return items


def format_sheet(stanzas: Sequence[ThemedStanza], systems: Systems) -> str:
    """Return the rating sheet, which does not show the system behind a stanza."""
    items = enumerate(shuffle_items(stanzas, systems), 1)
    return "\n".join([INSTRUCTION, *(f"{number} (theme: {theme})\n{text}\n" for number, (theme, text) in items)])


def format_report(stanzas: Sequence[ThemedStanza], systems: Systems, ratings: str) -> str:
    """Return each system's rates of `keep` and `no` in changed lines, and of stanzas on the theme and kept whole."""
    replies = {int(row[0]): row[1:] for row in map(str.split, ratings.splitlines()) if row and row[0].isdigit()}
    item_ratings = {item: replies[number] for number, item in enumerate(shuffle_items(stanzas, systems), 1)}
    rows = []
    for name, texts in systems.items():
        changed, on_theme, is_whole_keep = [], [], []
        for stanza, text in zip(stanzas, texts, strict=True):
            *labels, theme_label = item_ratings[ThemedStanza(stanza.theme, text)]
            lines = zip(stanza.text.splitlines(), text.splitlines(), labels, strict=True)
            changed += [label for old, new, label in lines if old != new or name == REFERENCE_SYSTEM]
            on_theme.append(theme_label == "on")
            is_whole_keep.append(on_theme[-1] and set(labels) == {"keep"})
        keep, no = (changed.count(label) / max(len(changed), 1) for label in ("keep", "no"))
        rows.append(
            f"{name:24} lines {len(changed):3}  keep {keep:4.0%}  no {no:4.0%}  on theme {fmean(on_theme):4.0%}"
            f"  whole stanza {fmean(is_whole_keep):4.0%}"
        )
    return "\n".join(rows)


def rewrite_stanzas(stanzas: Sequence[ThemedStanza], language: str, model: str | None, options: str) -> list[str]:
    """Rewrite each stanza toward its theme."""
    pipeline = load_transform(language, model)
    return [pipeline(text, theme=theme, language=language, **json.loads(options))["text"] for theme, text in stanzas]


def main() -> None:
    """Run one step."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["answer", "sheet", "report"])
    parser.add_argument("stanzas", type=Path)
    parser.add_argument("answers", type=Path, nargs="*", help="what the answer step wrote, for each system")
    parser.add_argument("--out", type=Path, help="a new file for the answers")
    parser.add_argument("--lang", default="en", help="the stanzas' language")
    parser.add_argument("--model", help="the masked model")
    parser.add_argument("--options", default="{}", help='pipeline arguments, such as {"method": "parody"}')
    parser.add_argument("--ratings", type=Path, help="the rater's reply")
    arguments = parser.parse_args()
    stanzas = read_stanzas(arguments.stanzas)
    if arguments.step == "answer":
        with arguments.out.open("x", encoding="utf-8") as file:
            json.dump(
                rewrite_stanzas(stanzas, arguments.lang, arguments.model, arguments.options), file, ensure_ascii=False
            )
        return
    systems = {path.stem: json.loads(read_text(path)) for path in arguments.answers}
    systems[REFERENCE_SYSTEM] = [stanza.text for stanza in stanzas]
    if arguments.step == "sheet":
        print(format_sheet(stanzas, systems))
    else:
        print(format_report(stanzas, systems, read_text(arguments.ratings)))


if __name__ == "__main__":
    main()
