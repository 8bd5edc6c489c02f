"""The Transform tab: selectable changes toward a theme, and the version of the song that they produce."""

from versebeat.app.segments import map_edits_to_output, split_segments
from versebeat.app.shared_service import SharedService
from versebeat.app.song import Selection, Song
from versebeat.lyrics.scansion import JsonObject
from versebeat.lyrics.sheet import Edit
from versebeat.prosody.tokenization import extract_normalized_words, normalize_word
from versebeat.service import TransformRequest
from versebeat.service.jobs import Job
from versebeat.service.results import describe_errors
from versebeat.utils.errors import InputError

_ALTERNATIVE_COUNT = 8


def transform_song(song: Song, shared: SharedService, job: Job) -> JsonObject:
    """Return the song's new `changes`, which include those that the user picked, and any `notice`."""
    document = song.document
    if not any(song.form.words.values()):
        raise InputError("write or paste the lyrics to transform first")
    if not document["theme"].strip():
        raise InputError("give a theme: a word or a phrase to move toward")
    picked = [change for change in document["changes"] if change["picked"]]
    options = {key: document[key] for key in ("theme", "method", "strength")}
    options |= {"text": song.pronounceable.render(), "language": song.language.code, "pronunciations": song.overrides}
    options |= {"locked_words": document["lockedWords"], "locked_lines": sorted(song.locked_lines)}
    options["alternatives"] = _ALTERNATIVE_COUNT
    if document["method"] == "parody":
        song.require_default_language("a parody")
        options |= {"with_words": document["include"], "banned_words": document.get("ban")}
        request = TransformRequest(**options, brief=document.get("brief"))
        with shared.start_request(request, job) as (service, request, progress, status):
            result = service.transform_lyrics(request, progress)
        notices = [shared.describe_fallback([result]), status["notice"]]
    else:
        swaps = [change for change in _get_unlocked_changes(song).values() if change in picked]
        chosen = [change | {"replacement": _get_choice(change)} for change in swaps if change["method"] == "default"]
        request = TransformRequest(**options, chosen=chosen)
        notices = [shared.prepare_substitution(song.language.code, job)]
        with shared.lock.hold_lock(job, "Rewriting") as progress:
            result = shared.service.transform_lyrics(request, progress)
    proposed = [_build_change(song, replacement) for replacement in result["replacements"]]
    changes = picked + [change for change in proposed if not any(_has_overlap(change, other) for other in picked)]
    changes.sort(key=lambda change: (change["line"], change["start"]))
    return {"changes": changes, "notice": "; ".join(filter(None, [*notices, *describe_errors(result)]))}


def render_version(song: Song) -> JsonObject | None:
    """Return the changed `text`, and its `lines` as segments. A changed segment has the index of its `change`."""
    if not song.document.get("changes"):
        return None
    changes = _get_unlocked_changes(song)
    edits = song.expand_edits(Edit(one["line"], one["start"], one["end"], _get_choice(one)) for one in changes.values())
    for index, change in enumerate(changes.values()):
        if _get_choice(change) == change["original"]:  # Keep its spelling, and the exact position of any chord.
            line = song.sheet.lines[change["line"]]
            edits[index] = edits[index]._replace(text=line.text[change["start"] : change["end"]])
    text, pairs = song.sheet.render(edits), zip(changes, map_edits_to_output(edits), strict=False)
    spans = [(edit.line, {"start": edit.start, "end": edit.end, "change": index}) for index, edit in pairs]
    lines = [
        split_segments(line, [span for span_line, span in spans if span_line == line_index])
        for line_index, line in enumerate(text.splitlines())
    ]
    return {"text": text, "lines": lines}


def _get_unlocked_changes(song: Song) -> dict[int, JsonObject]:
    """Return the changes that affect no locked line or word, by index."""
    locked_words, unlocked = set(song.document.get("lockedWords", [])), {}
    for index, change in enumerate(song.document["changes"]):
        words = song.get_selected_words(Selection(line=change["line"], start=change["start"], end=change["end"]))
        removed = {normalize_word(word.span.text) for word in words} - extract_normalized_words(_get_choice(change))
        if words and change["line"] not in song.locked_lines and not removed & locked_words:
            unlocked[index] = change
    return unlocked


def _get_choice(change: JsonObject) -> str:
    return str([*change["options"], change["original"]][change["choice"]])


def _has_overlap(first: JsonObject, second: JsonObject) -> bool:
    return bool(first["line"] == second["line"] and first["start"] < second["end"] and second["start"] < first["end"])


def _build_change(song: Song, replacement: JsonObject) -> JsonObject:
    """Convert `replacement` to a change. Repeats share a `group`, and follow one pick."""
    line_index, options = replacement["line"], [replacement["replacement"], *replacement["alternatives"]]
    group = "|".join([str(song.form.repeats.get(line_index, line_index)), replacement["original"], *options]).lower()
    change = {key: replacement[key] for key in ("line", "start", "end", "original")}
    return change | {
        "method": song.document["method"],
        "options": options,
        "choice": 0,
        "picked": False,
        "group": group,
    }
