"""The tools: which fields of each request a caller may set, and their schemas."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from types import NoneType
from typing import Any, TypeAliasType, Union, get_args, get_origin

from mcp import types
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from versebeat.mcp import formatting
from versebeat.service import FillRequest, TransformRequest, songs
from versebeat.service.songs import SongService
from versebeat.utils.errors import InputError

_TUNE_FIELDS = "melody track verse tune"
_PRONUNCIATIONS = next(field for field in fields(songs.LyricsRequest) if field.name == "pronunciations")
"""Replaces every request's field of this name, which may also accept a path."""


@dataclass
class Tool:
    """Runs `method` on a `request_class`. A caller can set only `required_fields` and `optional_fields`.

    Both are space-separated names. A `method` that `is_generative` uses models, and takes a progress callback.
    """

    name: str
    description: str
    request_class: type[Any]
    method: Callable[..., Any]
    format_result: Callable[[Any], Iterable[str]]
    required_fields: str
    optional_fields: str
    is_generative: bool = False
    is_read_only: bool = True

    @cached_property
    def _arguments_model(self) -> type[BaseModel]:
        declared = {field.name: field for field in fields(self.request_class)} | {"pronunciations": _PRONUNCIATIONS}
        definitions: dict[str, Any] = {}
        for name in f"{self.required_fields} {self.optional_fields}".split():
            field = declared[name]
            default: Any = ... if name in self.required_fields.split() else field.default
            definitions[name] = _strip_none(field.type), Field(default, description=field.doc)
        return create_model(self.name, __config__=ConfigDict(extra="forbid", strict=True), **definitions)

    def build_definition(self, chat_host: str | None) -> types.Tool:
        """Return the entry for `tools/list`. `chat_host` is where generative tools send lyrics, if anywhere."""
        schema = self._arguments_model.model_json_schema()
        for entry in [schema, *schema["properties"].values()]:
            del entry["title"]
            if entry.get("default") is None:
                entry.pop("default", None)
        if not chat_host:
            schema["properties"].pop("brief", None)
        is_remote = self.is_generative and bool(chat_host)
        return types.Tool(
            name=self.name,
            description=self.description + f" It may send the lyrics to the chat model at {chat_host}." * is_remote,
            input_schema=schema,
            annotations=types.ToolAnnotations(read_only_hint=self.is_read_only, open_world_hint=is_remote),
        )

    def build_request(self, arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> Any:
        """Return the request for a caller's `arguments`, over the server's `settings`. A null counts as omitted."""
        arguments = {name: value for name, value in arguments.items() if value is not None}
        try:
            self._arguments_model.model_validate(arguments)
        except ValidationError as error:
            raise InputError(self._describe_error(error)) from None
        names = {field.name for field in fields(self.request_class)}
        if self.request_class is TransformRequest and arguments.get("method") != "parody":
            names -= {"scorers", "brief"}
        values = {name: value for name, value in settings.items() if name in names and value is not None} | arguments
        if "pronunciations" in arguments:
            values["pronunciations"] = settings.get("pronunciations", {}) | arguments["pronunciations"]
        return self.request_class(**values)

    def _describe_error(self, error: ValidationError) -> str:
        details = error.errors()
        name = details[0]["loc"][0]
        if details[0]["type"] == "extra_forbidden":
            return f"{self.name} has no argument {name!r}; it takes {', '.join(self._arguments_model.model_fields)}"
        causes = dict.fromkeys(detail["msg"].lower() for detail in details if detail["loc"][0] == name)
        return f"{name}: {', or '.join(causes)}"


def _strip_none(annotation: Any) -> Any:
    """Return `annotation` without `None` or an alias, so that its schema has no null type and no `$ref`."""
    if isinstance(annotation, TypeAliasType):
        return _strip_none(annotation.__value__)
    if get_origin(annotation) is not Union:
        return annotation
    return reduce(operator.or_, (member for member in get_args(annotation) if member is not NoneType))


TOOLS = (
    Tool(
        "scan_lyrics",
        "Get the syllable count and stress pattern of each line: / is stressed and x unstressed. "
        "Use it to get the rhythm of an existing verse.",
        songs.ScanRequest,
        SongService.scan_lyrics,
        formatting.format_scansion,
        "text",
        "language pronunciations",
    ),
    Tool(
        "check_lyrics",
        "Check English lyrics against exactly one of template, pattern, against and melody, and get what to change in "
        "each failing line. Only a template checks rhymes and required words too, as in "
        "'I found your jacket in my car\\n<x/x/x/x/ rhyme=car>'. Call it after every edit.",
        songs.CheckRequest,
        SongService.check_lyrics,
        formatting.format_check,
        "text",
        f"template pattern against {_TUNE_FIELDS} pronunciations",
    ),
    Tool(
        "find_rhymes",
        "List the words and phrases that rhyme with a word, the most usable first.",
        songs.RhymeRequest,
        SongService.find_rhymes,
        formatting.format_rhymes,
        "text",
        "near syllables pattern theme limit language pronunciations",
    ),
    Tool(
        "fill_gaps",
        "Fill each gap in English lyrics with words that fit its rhythm, as in 'I walk the <x/ rhyme=light> home'. "
        "/ is stressed, x unstressed and ? either; rhyme= takes a word or a shared label such as A; with= requires a "
        "word. It is best for a word or two: write whole lines yourself, and call check_lyrics.",
        FillRequest,
        SongService.fill_gaps,
        formatting.format_candidates,
        "text",
        "top_k theme strength banned_words near_rhyme new_verse temperature seed brief pronunciations",
        is_generative=True,
    ),
    Tool(
        "fit_lyrics",
        "Reword an English draft as little as possible to fit exactly one of pattern, against and melody. Lines that "
        "fit are kept. A pattern may add a rhyme or a word to keep, as in 'x/x/x/ rhyme=light with=jacket'.",
        songs.SongFitRequest,
        SongService.fit_song,
        formatting.format_candidates,
        "text",
        f"pattern against {_TUNE_FIELDS} top_k banned_words near_rhyme brief pronunciations",
        is_generative=True,
    ),
    Tool(
        "transform_lyrics",
        "Rewrite lyrics toward a theme, keeping their syllables, stress and rhymes. "
        "banned_words, with_words, keep_rhymes and keep_hook need the method parody.",
        TransformRequest,
        SongService.transform_lyrics,
        formatting.format_transform,
        "text theme",
        "method language strength locked_words locked_lines chosen alternatives "
        "banned_words with_words keep_rhymes keep_hook brief pronunciations",
        is_generative=True,
    ),
    Tool(
        "read_melody",
        "Read a tune as a template with one gap per line, and get any lyrics that it has. In a gap, / is a stressed "
        "syllable, x unstressed and ? either; _ follows a long note; a comma is a rest, which no word may cross; "
        "and rhyme=A is a suggested rhyme.",
        songs.MelodyRequest,
        SongService.read_melody,
        formatting.format_melody,
        "melody",
        "track verse tune",
    ),
    Tool(
        "write_melody",
        "Save a copy of a tune with lyrics under its notes. Each line needs the tune's syllable count: ~ after a word "
        "holds it over one more note, and ^ between two words splits a note. The tune's own file is never overwritten.",
        songs.WriteMelodyRequest,
        SongService.write_melody,
        formatting.format_saved_song,
        "text melody out",
        "track verse tune pronunciations",
        is_read_only=False,
    ),
)
