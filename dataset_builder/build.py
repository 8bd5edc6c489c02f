"""The dataset build: filter, deduplicate, annotate and write the lines of the sources."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from versebeat.dataset_builder.decontamination import Decontaminator, read_test_lines
from versebeat.dataset_builder.filtering import DroppedLine, filter_poems
from versebeat.dataset_builder.language_filter import LanguageDetector
from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.pronunciation import PronunciationAnnotator
from versebeat.dataset_builder.report import DROPPED_FILE, SKIPPED_FILE, infer_digests_from_report, write_card
from versebeat.dataset_builder.shards import ShardWriter
from versebeat.dataset_builder.sources import SkippedFile, find_sources, read_sources
from versebeat.dataset_builder.splits import SPLITS, fill_empty_splits
from versebeat.dataset_builder.staging import check_replaceable, stage_directory
from versebeat.utils.errors import InputError
from versebeat.utils.validation import coerce_to_list
from versebeat.version import __version__

DROP_REASONS = ("garbled", "prose", "heading", "gap", "short", "excluded", "duplicate", "language", "unpronounceable")


def build_dataset(
    sources: Iterable[str | PathLike[str]] | str | PathLike[str],
    out: str | PathLike[str],
    options: Options | None = None,
) -> dict[str, Any]:
    """Build a dataset in the directory `out`.

    Args:
        sources: Files, directories, or the names `books`, `haider` and `songs`. If empty, `options.corpus` is used.
        out: A new or empty directory, or an earlier dataset, which is replaced only once the new one is complete.
        options: The build settings. `None` selects the default preset.

    Returns:
        The line counts by split, licence and drop reason, also saved as `report.json` in `out`.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     _ = Path(directory, "song.txt").write_text("The ferry is late")
    ...     build_dataset(Path(directory, "song.txt"), Path(directory, "dataset"))["lines"]
    1

    """
    options, out = options or Options(), Path(out).resolve()
    decontaminator = Decontaminator(line for path in coerce_to_list(options.exclude) for line in read_test_lines(path))
    check_replaceable(out, "build", infer_digests_from_report)
    files, skipped = find_sources(coerce_to_list(sources) or [options.corpus], out, options)
    start_time = time.perf_counter()
    try:
        with stage_directory(out, "build", infer_digests_from_report) as directory, ExitStack() as exit_stack:
            writer = _DatasetWriter(directory, options, exit_stack)
            _write_rows(exit_stack.enter_context(_open_log(directory / SKIPPED_FILE)), skipped)
            poems = exit_stack.enter_context(closing(read_sources(files, options)))
            for table, dropped in exit_stack.enter_context(closing(filter_poems(poems, options, decontaminator))):
                writer.add_chunk(table, dropped)
            report = {
                "versebeat": __version__,
                "options": options.summarize_settings(),
                "files": len(files),
                "files_skipped": len(skipped),
                "test_lines": len(decontaminator),
                **writer.finalize_dataset(),
                "seconds": round(time.perf_counter() - start_time, 1),
            }
            write_card(directory, report)
    except sqlite3.Error as error:
        raise InputError(f"cannot write {out}: {error}") from error
    return report


def _open_log(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace")


def _write_rows(file: TextIO, rows: Iterable[DroppedLine | SkippedFile]) -> None:
    file.writelines(json.dumps(row._asdict(), ensure_ascii=False) + "\n" for row in rows)


class _DatasetWriter:
    """The sequential build steps. Fingerprints for deduplication are stored on disk, to bound memory."""

    def __init__(self, directory: Path, options: Options, exit_stack: ExitStack) -> None:
        self._options = options
        self._detector = LanguageDetector(options.detector)
        self._annotator = PronunciationAnnotator(options)
        self._shards = exit_stack.enter_context(closing(ShardWriter(directory)))
        self._dropped_file = exit_stack.enter_context(_open_log(directory / DROPPED_FILE))
        self._database = exit_stack.enter_context(closing(sqlite3.connect(directory.parent / "seen.sqlite")))
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;"
            "CREATE TABLE seen (fingerprint INTEGER PRIMARY KEY)"
        )
        self._drop_counts: Counter[str] = Counter()
        self._licence_counts: Counter[str] = Counter()
        self._classified_count = self._slur_count = self._song_line_count = 0

    def add_chunk(self, table: pa.Table, dropped: list[DroppedLine]) -> None:
        """Deduplicate, language-filter, annotate and write `table`, and log the `dropped` lines."""
        self._log_dropped(dropped)
        table = self._filter_rows(table, self._mark_first_occurrences(table), "duplicate")
        table = self._filter_rows(table, self._mark_english_rows(table), "language")
        if not len(table):
            return
        table = self._filter_rows(*self._annotator.annotate_table(table), "unpronounceable")
        self._shards.write_rows(table)
        licences = table["licence"].value_counts().to_pylist()
        self._licence_counts.update({item["values"]: item["counts"] for item in licences})
        self._slur_count += table["has_slur"].combine_chunks().true_count
        self._song_line_count += table["is_song"].combine_chunks().true_count

    def finalize_dataset(self) -> dict[str, Any]:
        """Fill any empty split, finalize the shards, and return the report's counts."""
        if not self._licence_counts:
            causes = ", ".join(f"{count} {reason}" for reason, count in self._drop_counts.items())
            raise InputError("the sources have no line of English verse" + (f" (dropped: {causes})" if causes else ""))
        rule = self._options.split
        if rule in ("auto", "song") and len(self._shards.summarize_splits()) < len(SPLITS):
            authors = self._shards.read_authors()
            # Neither the `--author` default nor, under the rule `song`, any author determines a split.
            by_poem = {poem: name for poem, name in authors.items() if rule == "auto" and name != self._options.author}
            self._shards.reassign_splits(fill_empty_splits(dict.fromkeys(authors, "") | by_poem))
            rule = "song"
        return {
            "digest": self._shards.finalize_shards(),
            "lines_read": self._licence_counts.total() + self._drop_counts.total(),
            "lines": self._licence_counts.total(),
            "lines_from_books": self._licence_counts.total() - self._song_line_count,
            "split_rule": rule,
            "splits": self._shards.summarize_splits(),
            "dropped": {reason: self._drop_counts[reason] for reason in DROP_REASONS},
            "licences": dict(self._licence_counts.most_common()),
            "lines_with_slurs": self._slur_count,
            "lines_sent_to_detector": self._classified_count,
            "words_guessed": len(self._annotator.guessed_words),
        }

    def _log_dropped(self, lines: list[DroppedLine]) -> None:
        self._drop_counts.update(line.reason for line in lines)
        _write_rows(self._dropped_file, lines)

    def _filter_rows(self, table: pa.Table, keep_mask: list[bool], reason: str) -> pa.Table:
        """Return the rows of `table` that `keep_mask` selects, and log the others with `reason`."""
        if all(keep_mask):
            return table
        rejected = table.select(["source", "title", "text"]).filter([not is_kept for is_kept in keep_mask])
        self._log_dropped([DroppedLine(reason=reason, **row) for row in rejected.to_pylist()])
        return table.filter(keep_mask)

    def _mark_first_occurrences(self, table: pa.Table) -> list[bool]:
        execute, insert = self._database.cursor().execute, "INSERT OR IGNORE INTO seen VALUES (?)"
        return [execute(insert, (value,)).rowcount == 1 for value in table["fingerprint"].to_pylist()]

    def _mark_english_rows(self, table: pa.Table) -> list[bool]:
        """Return a mask of English rows. The detector may overrule `doubtful` for a book, but not for a song."""
        doubtful, is_song = table["doubtful"].to_pylist(), table["is_song"].to_pylist()
        mode, row_indices = self._options.language_filter, list(range(len(table)))
        if mode != "every-line":
            row_indices = [row for row in row_indices if mode == "doubtful" and doubtful[row] and not is_song[row]]
        texts = table["text"].take(pa.array(row_indices, pa.int64())).to_pylist()
        predictions = dict(zip(row_indices, self._detector.classify_english(texts), strict=True))
        self._classified_count += len(row_indices)
        return [predictions.get(row, not is_doubtful) for row, is_doubtful in enumerate(doubtful)]
