"""Rewrite lyrics toward a theme, keeping their syllables, stress and rhymes.

The exit status is 1 if a line of a parody cannot be rewritten and keeps its original words.
"""

import argparse

from versebeat.commands import _options
from versebeat.lyrics.sheet import Sheet
from versebeat.prosody.language import LANGUAGES
from versebeat.utils.errors import InputError
lazy from versebeat.service import TransformRequest

_CONFIGURATIONS = {"basic": [], "morphology": ["morphology"], "metre": ["metre"], "both": ["morphology", "metre"]}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    _options.add_text(parser)
    add = parser.add_argument
    add("--theme", required=True, help="a word or a phrase to move toward")
    add("--lang", choices=LANGUAGES, help="the language (default: told from the text)")
    add("--model", help="a masked language model (default: ModernBERT for en, BERTimbau for pt)")
    add("--theme-model", metavar="MODEL", help="a sentence embedder (default: a MiniLM)")
    add("--sense-model", metavar="MODEL", help="reads English lines (default: SmolLM2-135M), or none")
    add("--device", help="where the models run, such as cpu or cuda (default: a GPU if there is one)")
    add("--dtype", choices=["float32", "bfloat16"], default="float32", help="the masked model's")
    add("--strength", type=float, default=1.0, help="0.5 is a hint, 2 changes more (default: 1)")
    add("--lock", action="append", metavar="WORDS", help="keep these words; may be repeated")
    add("--lock-line", action="append", type=int, default=[], metavar="N", help="keep line N, from 1; may be repeated")
    add("--choose", action="append", default=[], metavar="OLD=NEW", help="lock your own new word; may be repeated")
    add("--alternatives", type=int, default=5, metavar="N", help="for each word in --json (default: 5)")
    _options.add_pronunciations(parser)
    _options.add_chat_model(parser)
    add(
        "--method",
        choices=["default", "parody", "zorro"],
        default="default",
        help="parody writes whole lines, and zorro is the paper's",
    )
    add("--with", action="append", dest="with_words", metavar="WORDS", help="words to get into a parody")
    add("--new-rhymes", action="store_false", dest="keep_rhymes", help="let a parody rhyme on other sounds")
    add("--new-hook", action="store_false", dest="keep_hook", help="let a parody's hook take any shape")
    add("--constraints", choices=_CONFIGURATIONS, help="Zorro's configuration (default: both)")
    add("--candidates", type=int, metavar="N", help="tokens that Zorro considers (default: 500)")


def run(arguments: argparse.Namespace) -> int:
    """Print the rewritten lyrics."""
    text = _options.get_text(arguments)
    for line_number in arguments.lock_line:
        if not 1 <= line_number <= (line_count := len(Sheet(text).lines)):
            raise InputError(f"cannot lock line {line_number}: the text has lines 1 to {line_count}")
    request = _options.build_request(
        TransformRequest,
        arguments,
        text=text,
        language=arguments.lang,
        locked_words=arguments.lock,
        locked_lines=[line_number - 1 for line_number in arguments.lock_line],
        constraints=_CONFIGURATIONS.get(arguments.constraints),
        chosen=dict(map(_parse_choice, arguments.choose)),
    )
    masked_model = {"transform_model": arguments.model, "transform_dtype": arguments.dtype}
    service = _options.build_service(arguments, model=None, dtype="float32", **masked_model)
    result = service.transform_lyrics(request)
    if arguments.json:
        _options.print_json(result)
    else:
        _options.print_text(result["text"])
    if request.method == "parody" and result["replacements"] and not service.chat_model:
        _options.suggest_chat_model()
    return _options.report_errors(result)


def _parse_choice(text: str) -> tuple[str, str]:
    old, _, new = map(str.strip, text.partition("="))
    if not old or not new:
        raise InputError(f"--choose takes an old word and a new one, as in lantern=rocket, not {text!r}")
    return old, new
