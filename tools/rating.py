"""Blind ratings of the fill's suggestions.

    python -m tools.rating answer tools/data/requests-tuning.tsv --out default.json [fill options]
    python -m tools.rating sheet tools/data/requests-tuning.tsv default.json other.json > sheet.txt
    python -m tools.rating report tools/data/requests-tuning.tsv default.json other.json --ratings ratings.txt

A request is a few lines separated by ` / `, with the reference words in braces: `{morning light|night}` also has to
rhyme with `night`. Give only the sheet to a rater who knows nothing of the systems.
"""

import argparse
import json
import random
import re
from collections.abc import Sequence, Sized
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from versebeat import scan
from versebeat.commands import _options
from versebeat.prosody.tokenization import split_words
from versebeat.utils.text_files import read_table, read_text

REFERENCE_SYSTEM = "the writer's own words"
INSTRUCTION = """\
Rate as a working songwriter. Each item is part of a lyric with a gap, ____, and candidates for the gap. Their rhythm
is known to fit. Read each candidate in its place, with the lines around it, and rate it alone, not against the others.

keep: it is grammatical and idiomatic, and makes sense here. You could sing it in this song as it stands, if plainly.
edit: the idea suits the song, but one word has to change.
no: it is ungrammatical, unfinished, senseless, off the subject, or out of place in tone.

Answer with one line for each item: its number, then each candidate's letter and rating, as in `7 a:keep b:no c:edit`.
"""
_ANSWER = re.compile(r"(.*)\{([^|}]*)\|?([^}]*)\}(.*)", re.DOTALL)

type Systems = dict[str, list[list[str]]]
"""Each system's candidates for each request."""


class RatedRequest(NamedTuple):
    """Lines with one gap, the reference words for it, and any rhyme target."""

    kind: str
    before: str
    reference: str
    rhyme: str
    after: str

    def format_with_gap(self) -> str:
        """Return the text with a gap whose pattern is the stress that `scan` gives `reference` in its line."""
        left, right = self.before.rpartition("\n")[2], self.after.partition("\n")[0]
        words = scan(left + self.reference + right)["lines"][0]["words"][len(split_words(left)) :]
        stress = "".join(word["stress"] for word in words[: len(split_words(self.reference))])
        return f"{self.before}<{stress}{f' rhyme={self.rhyme}' if self.rhyme else ''}>{self.after}"


def read_requests(path: Path) -> list[RatedRequest]:
    """Read a table with `kind` and `text`."""
    rows = read_table(path, "kind").values()
    parts = [_ANSWER.findall(row["text"].replace(" / ", "\n"))[0] for row in rows]
    return [RatedRequest(row["kind"], *fields) for row, fields in zip(rows, parts, strict=True)]


def assign_letters(requests: Sized, systems: Systems) -> list[dict[str, str]]:
    """Assign a letter to each distinct candidate of each request, shuffled with a fixed seed."""
    items = []
    for index in range(len(requests)):
        texts = sorted({text for rows in systems.values() for text in rows[index]})
        random.Random(index).shuffle(texts)
        items.append({text: chr(ord("a") + position) for position, text in enumerate(texts)})
    return items


def format_sheet(requests: Sequence[RatedRequest], systems: Systems) -> str:
    """Return the rating sheet, which does not show the system behind a candidate."""
    blocks = [INSTRUCTION]
    for number, (request, letters) in enumerate(zip(requests, assign_letters(requests, systems), strict=True), 1):
        candidates = "".join(f"  {letter}: {text}\n" for text, letter in letters.items())
        blocks.append(f"{number}\n{request.before}____{request.after}\n{candidates}")
    return "\n".join(blocks)


def read_ratings(reply: str) -> dict[int, dict[str, str]]:
    """Parse `reply` into the rating of each letter, keyed by item number."""
    lines = filter(str.strip, reply.splitlines())
    return {int(line.split()[0]): dict(re.findall(r"(\w):(\w+)", line)) for line in lines}


def format_report(requests: Sequence[RatedRequest], systems: Systems, ratings: str) -> str:
    """Return, per system and kind, the rates of `keep` at rank 1 and in the top five, and the rate of `no`."""
    item_ratings, letters = read_ratings(ratings), assign_letters(requests, systems)
    lines = []
    for name, rows in systems.items():
        rated = [[item_ratings[index + 1][letters[index][text]] for text in row] for index, row in enumerate(rows)]
        for kind in [*dict.fromkeys(request.kind for request in requests), "all"]:
            selected = [row for row, request in zip(rated, requests, strict=True) if kind in (request.kind, "all")]
            top1_rate, top5_rate = (
                fmean(row[:1] == ["keep"] for row in selected),
                fmean("keep" in row for row in selected),
            )
            rejection_rate = fmean(rating == "no" for row in selected for rating in row)
            lines.append(
                f"{name:24} {kind:7} first {top1_rate:4.0%}  among five {top5_rate:4.0%}  no {rejection_rate:4.0%}"
            )
    return "\n".join(lines)


def parse_arguments(description: str | None) -> argparse.Namespace:
    """Parse the command line of a rating tool with the steps `answer`, `sheet` and `report`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["answer", "sheet", "report"])
    parser.add_argument("requests", type=Path)
    parser.add_argument("answers", type=Path, nargs="*", help="what the answer step wrote, for each system")
    parser.add_argument("--out", type=Path, help="a new file for the answers")
    parser.add_argument("--ratings", type=Path, help="the rater's reply")
    _options.add_fill_model(parser)
    return parser.parse_args()


def main() -> None:
    """Run one step."""
    arguments = parse_arguments(__doc__)
    requests = read_requests(arguments.requests)
    if arguments.step == "answer":
        with arguments.out.open("x", encoding="utf-8") as file:
            results = _options.load_fill(arguments)(
                [request.format_with_gap() for request in requests], scorers=arguments.scorers
            )
            json.dump([[candidate["fills"][0]["text"] for candidate in row] for row in results], file)
        return
    systems = {path.stem: json.loads(read_text(path)) for path in arguments.answers}
    systems[REFERENCE_SYSTEM] = [[request.reference] for request in requests]
    print(
        format_sheet(requests, systems)
        if arguments.step == "sheet"
        else format_report(requests, systems, read_text(arguments.ratings))
    )


if __name__ == "__main__":
    main()
