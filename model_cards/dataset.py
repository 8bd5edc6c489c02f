"""The dataset repositories: a built dataset, and the model-written songs."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import DatasetCard, DatasetCardData

from versebeat.dataset_builder import songs
from versebeat.dataset_builder.catalogue import HAIDER, load_books
from versebeat.dataset_builder.options import Options
from versebeat.dataset_builder.readers import gutenberg
from versebeat.dataset_builder.report import REPORT_FILE, build_card_header
from versebeat.dataset_builder.shards import list_verified_shards
from versebeat.dataset_builder.sources import list_shipped_songs, read_sources
from versebeat.dataset_builder.splits import SPLITS, get_song_split
from versebeat.model_cards.cards import NAMES, Publisher
from versebeat.model_cards.licences import build_licensing, is_publishable, is_unstated
from versebeat.model_cards.repository import Files, Repository, read_public_json, serialize_json
from versebeat.utils.errors import InputError


def build_dataset_repository(
    publisher: Publisher, directory: Path, name: str, licence: str | None, terms: str
) -> Repository:
    """Assemble the dataset in `directory` after verifying its digest. `licence` applies to rows that have none."""
    if not (directory / REPORT_FILE).is_file():
        raise InputError(f"{directory} is not a dataset: build one with 'versebeat dataset SOURCE --out DIR'")
    report = read_public_json(directory / REPORT_FILE)
    if not (shards := list_verified_shards(directory, report)):
        raise InputError(f"the Parquet files of {directory} are missing or changed since it was built: build it again")
    licences, sources = _count_values(shards, "licence"), _count_values(shards, "source")
    unknown = sum(licences.pop(row_licence) for row_licence in list(licences) if is_unstated(row_licence))
    effective_licences = licences + Counter({licence or "unknown": unknown})
    stated = build_licensing(effective_licences, terms)
    listed = sources.keys() & load_books().keys()
    has_books = listed or HAIDER.source in sources or gutenberg.LICENCE in licences
    card = publisher.render_card(
        DatasetCard,
        DatasetCardData(**stated.header, **build_card_header(report, name)),
        "dataset.md",
        name=name,
        report=report,
        licences=licences.most_common(),
        unknown=unknown,
        stated=licence,
        sources=len(sources),
        listed=len(listed),
        from_books=report.get("lines_from_books") or has_books,
        model_written=sources[songs.SOURCE],
        has_themes="theme" in pq.read_schema(shards[0]).names,
    )
    files: Files = {"README.md": card, REPORT_FILE: serialize_json(report), **stated.files}
    files |= {f"data/{path.name}": path for path in shards}
    return Repository(name, "dataset", files, private_reason=_get_private_reason(effective_licences, licence))


def build_songs_repository(publisher: Publisher) -> Repository:
    """Assemble the model-written songs, one per row, in the splits that `versebeat dataset songs` assigns."""
    rows: dict[str, list[dict[str, str]]] = {split: [] for split in SPLITS}
    stanzas = 0
    for song in read_sources(list_shipped_songs(), Options(progress=False)):
        text = "\n\n".join(map("\n".join, song.stanzas))
        row = {"poem_id": song.id, "genre": song.genre, "theme": song.theme, "text": text}
        rows[get_song_split(song.id)].append(row)
        stanzas += len(song.stanzas)
    files: Files = {}
    for split in SPLITS:
        pq.write_table(pa.Table.from_pylist(rows[split]), stream := pa.BufferOutputStream(), compression="zstd")
        files[f"data/{split}.parquet"] = stream.getvalue().to_pybytes()
    data_files = [{"split": split, "path": f"data/{split}.parquet"} for split in SPLITS]
    data = DatasetCardData(
        pretty_name="Model-written songs",
        language=["en"],
        license=songs.LICENCE.lower(),
        language_creators=["machine-generated"],
        task_categories=["text-generation"],
        tags=["lyrics", "synthetic", "versebeat"],
        configs=[{"config_name": "default", "data_files": data_files}],
    )
    sizes = {split: len(rows[split]) for split in SPLITS}
    files["README.md"] = publisher.render_card(DatasetCard, data, "songs.md", sizes=sizes, stanzas=stanzas)
    return Repository(NAMES["songs"], "dataset", files)


def _get_private_reason(licences: Counter[str], stated: str | None) -> str:
    for name, rows in licences.most_common():
        if is_unstated(name):
            return f"{rows:,} of its rows have no known licence; state theirs with --licence"
        if not is_publishable(name, stated):
            advice = "leave them out, or if they are yours, build them under an open licence"
            return f"{rows:,} of its rows are under {name!r}, which is not known to allow that; {advice}"
    return ""


def _count_values(shards: list[Path], column: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for shard in shards:
        for item in pq.read_table(shard, columns=[column])[column].value_counts().to_pylist():
            counts[item["values"]] += item["counts"]
    return counts
