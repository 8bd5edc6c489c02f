"""Routing the script's requests. Each names its `action` and carries the whole `song`."""

import logging
from collections.abc import Callable
from typing import Any

from versebeat.app import analysis, constraints, files, rhymes, search, transform, tunes
from versebeat.app.shared_service import SharedService
from versebeat.app.song import Song
from versebeat.lyrics.scansion import JsonObject
from versebeat.service.jobs import Job
from versebeat.utils.errors import ServiceError

_SONG_ACTIONS: dict[str, Callable[..., JsonObject]] = {
    "read": analysis.analyze_song,
    "rhythm": constraints.check_pattern,
    "gap": search.insert_gap,
    "put": search.insert_words,
    "rhymes": rhymes.find_rhymes,
    "tune": tunes.import_tune,
    "restress": tunes.set_stress,
    "rebreak": tunes.set_line_break,
    "split": tunes.split_note,
    "underlay": tunes.export_underlay,
}
_MODEL_ACTIONS: dict[str, Callable[..., JsonObject]] = {
    "fill": search.fill_selection,
    "verse": search.append_verse,
    "mend": search.repair_selection,
    "transform": transform.transform_song,
}


def create_request_handler(shared: SharedService) -> Callable[[JsonObject], JsonObject]:
    """Return the plain function that Gradio exposes to the script as `server.handle_request`."""
    jobs: dict[str, Job] = {}

    def dispatch_action(action: str, job_id: str = "", **request: Any) -> JsonObject:
        if action in ("progress", "cancel"):
            return jobs.get(job_id, Job()).poll_progress(cancel=action == "cancel")
        if action == "open":
            return files.open_file(**request)
        song = Song(request.pop("song"))
        if action in _SONG_ACTIONS:
            return _SONG_ACTIONS[action](song, **request)
        job = jobs[job_id] = Job()
        try:
            return _MODEL_ACTIONS[action](song, shared=shared, job=job, **request)
        finally:
            jobs.pop(job_id, None)

    def handle_request(request: JsonObject) -> JsonObject:
        try:
            return dispatch_action(**request)
        except ServiceError as error:
            return {"error": error.message, "code": error.code}
        except Exception:  # Without a response, the script would assume that the server stopped, and keep retrying.
            logging.getLogger("versebeat").exception("versebeat: a request failed")
            return {"error": "the server failed at this; your song is still here", "code": ServiceError.code}

    return handle_request
