"""Fail if the default fill, with its pretrained models, has regressed: `python -m tools.quality_floor`."""

import sys
from pathlib import Path
from statistics import fmean

from tools.rating import read_requests
from versebeat import check
from versebeat.pipelines.base import load_pipeline

REQUESTS = Path(__file__).parent / "data" / "requests-tuning.tsv"
# The reference words are in the default's top five about 60% of the time. Int8 and bfloat16 differ by a few points.
MIN_TOP5_RATE = 0.5


def main() -> None:
    """Fill the tuning set's word and ending requests, and verify the candidates for one whole line."""
    fill, requests = load_pipeline("beat-infill"), read_requests(REQUESTS)
    short_requests = [request for request in requests if request.kind in ("word", "ending")]
    if missing := set(fill.registry.names) - set(fill.registry.get_ensemble().list_available_scorers()):
        sys.exit(f"Cannot load the scorers: {', '.join(sorted(missing))}")
    results = fill([request.format_with_gap() for request in short_requests])
    texts = [[candidate["fills"][0]["text"] for candidate in row] for row in results]
    rate = fmean(request.reference in row for request, row in zip(short_requests, texts, strict=True))
    print(f"Top-5 accuracy: {rate:.0%} on {len(short_requests)} requests; the floor is {MIN_TOP5_RATE:.0%}.")
    lines = [candidate["fills"][0]["text"] for candidate in fill("We drove all night\n<x/x/x/x/ rhyme=night>")]
    if not all(check(line, "x/x/x/x/")["fits"] for line in lines):
        sys.exit(f"A line does not pass check: {lines}")
    if rate < MIN_TOP5_RATE:
        sys.exit("The fill is below its floor.")


if __name__ == "__main__":
    main()
