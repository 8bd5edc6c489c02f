"""A dataset's card and report."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from versebeat.dataset_builder.shards import list_verified_shards
from versebeat.dataset_builder.staging import Digests, digest_file

REPORT_FILE, DROPPED_FILE, SKIPPED_FILE = "report.json", "dropped.jsonl", "skipped.jsonl"


def build_card_header(report: dict[str, Any], title: str = "Poem beats") -> dict[str, Any]:
    """Return the card's YAML metadata. It lists only non-empty splits, because `load_dataset` rejects an empty one."""
    files = [{"split": split, "path": f"data/{split}-*-{report['digest']}.parquet"} for split in report["splits"]]
    return {
        "pretty_name": title,
        "language": ["en"],
        "task_categories": ["text-generation", "fill-mask"],
        "tags": ["poetry", "lyrics", "prosody", "versebeat"],
        "configs": [{"config_name": "default", "default": True, "data_files": files}],
    }


def write_card(directory: Path, report: dict[str, Any]) -> None:
    """Write `report` and the dataset card to `directory`."""
    for name, text in _render_files(report).items():
        (directory / name).write_text(text, encoding="utf-8")


def infer_digests_from_report(directory: Path) -> Digests:
    """Return the digests of the files that a build wrote, for a dataset that predates manifests."""
    report = json.loads((directory / REPORT_FILE).read_bytes())
    texts = _render_files(report)
    digests = {name: digest_file(text.replace("\n", os.linesep).encode()) for name, text in texts.items()}
    return digests | {f"data/{path.name}": digest_file(path) for path in list_verified_shards(directory, report)}


def _render_files(report: dict[str, Any]) -> dict[str, str]:
    rows = [f"| {split} | {size['lines']:,} | {size['poems']:,} |" for split, size in report["splits"].items()]
    body = [
        "# Poem beats\n",
        "Lines of English verse with their phonemes, consonant-vowel patterns, beats and stress, built by versebeat.",
        "Each row names its source and licence, and `has_slur` flags slurs. "
        f"`{REPORT_FILE}` counts the dropped lines.\n",
        "| Split | Lines | Poems |\n|---|---|---|",
        *rows,
    ]
    card = f"---\n{yaml.safe_dump(build_card_header(report), sort_keys=False)}---\n\n" + "\n".join(body) + "\n"
    return {"README.md": card, REPORT_FILE: json.dumps(report, indent=1, ensure_ascii=False) + "\n"}
