"""Blind ratings of fitted drafts.

    python -m tools.fit_rating answer tools/data/drafts-tuning.tsv --out default.json [fill options]
    python -m tools.fit_rating sheet tools/data/drafts-tuning.tsv default.json other.json > sheet.txt
    python -m tools.fit_rating report tools/data/drafts-tuning.tsv default.json other.json --ratings ratings.txt

The table has a `draft` and a `pattern`. The drafts in `tools/data` are model-written. Give only the sheet to a rater
who knows nothing of the systems.
"""

import json
from argparse import Namespace
from collections.abc import Sequence
from statistics import fmean

from tools.rating import Systems, assign_letters, parse_arguments, read_ratings
from versebeat import check
from versebeat.commands import _options
from versebeat.utils.errors import UnfillableError
from versebeat.utils.text_files import read_table, read_text

INSTRUCTION = """\
Rate as a working songwriter. Each item is a draft line, and candidates that say it again in another rhythm. Their
rhythm is known to fit. Rate each candidate alone, not against the others.

keep: it is grammatical and idiomatic, and has the draft's meaning, give or take a shade or a small detail. You could
  sing it in the draft's place as it stands, even if it is plain.
edit: it has the draft's idea, but one word has to change.
no: it is ungrammatical, unfinished or senseless, or it means something else.

Answer with one line for each item: its number, then each candidate's letter and rating, as in `7 a:keep b:no c:edit`.
"""

type Drafts = Sequence[dict[str, str]]


def generate_candidates(drafts: Drafts, arguments: Namespace) -> list[list[str]]:
    """Return the candidates for each draft, or an empty list if it cannot be fitted."""
    fill, candidates = _options.load_fill(arguments), []
    for row in drafts:
        try:
            candidates.append(
                [
                    candidate["sequence"]
                    for candidate in fill(row["draft"], fit=row["pattern"], scorers=arguments.scorers)
                ]
            )
        except UnfillableError:
            candidates.append([])
    return candidates


def format_sheet(drafts: Drafts, systems: Systems) -> str:
    """Return the rating sheet, which does not show the system behind a candidate."""
    blocks = [INSTRUCTION]
    for index, (row, letters) in enumerate(zip(drafts, assign_letters(drafts, systems), strict=True), 1):
        candidates = "".join(f"  {letter}: {text}\n" for text, letter in letters.items())
        blocks.append(f"{index} {row['draft']}\n{candidates}")
    return "\n".join(blocks)


def format_report(drafts: Drafts, systems: Systems, ratings: str) -> str:
    """Return each system's rates of `keep` at rank 1 and in the top five, of `no`, and of passing `check`."""
    item_ratings, letters = read_ratings(ratings), assign_letters(drafts, systems)
    lines = []
    for name, rows in systems.items():
        rated = [[item_ratings[index + 1][letters[index][text]] for text in row] for index, row in enumerate(rows)]
        top1_rate, top5_rate = fmean(row[:1] == ["keep"] for row in rated), fmean("keep" in row for row in rated)
        rejection_rate = fmean(rating == "no" for row in rated for rating in row)
        fits = [check(text, draft["pattern"])["fits"] for draft, row in zip(drafts, rows, strict=True) for text in row]
        summary = f"first {top1_rate:4.0%}  among five {top5_rate:4.0%}  no {rejection_rate:4.0%}"
        lines.append(f"{name:24} {summary}  pass check {sum(fits)} of {len(fits)}")
    return "\n".join(lines)


def main() -> None:
    """Run one step."""
    arguments = parse_arguments(__doc__)
    drafts = list(read_table(arguments.requests, "draft").values())
    if arguments.step == "answer":
        with arguments.out.open("x", encoding="utf-8") as file:
            json.dump(generate_candidates(drafts, arguments), file)
        return
    systems = {path.stem: json.loads(read_text(path)) for path in arguments.answers}
    print(
        format_sheet(drafts, systems)
        if arguments.step == "sheet"
        else format_report(drafts, systems, read_text(arguments.ratings))
    )


if __name__ == "__main__":
    main()
