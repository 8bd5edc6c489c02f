"""Fill gaps such as <110>, <da-DUM> or <x/ rhyme=light> with words that fit."""

import argparse

from versebeat.commands import _melody, _options
from versebeat.prosody.tokenization import split_words
lazy from versebeat.service import FillRequest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    _options.add_text(parser)
    add = parser.add_argument
    add("-k", "--top-k", type=int, default=5, metavar="N", help="how many candidates (default: 5)")
    add("--theme", help="a word or a phrase to lean toward")
    add("--strength", type=float, default=1.0, help="the theme's: 0.5 is a hint, 2 is all theme (default: 1)")
    add("--ban", action="append", metavar="WORDS", help="never offer these words; may be repeated")
    add("--near-rhyme", action="store_true", help="accept rhymes that share only their vowels")
    add("--new-verse", action="store_true", help="write another verse to the stress and rhyme scheme of the text")
    add("--register", choices=["auto", "modern", "classic"], default="auto", help="modern avoids thy and doth")
    add("--temperature", type=float, help="sample, more wildly the higher it is; try 0.7")
    add("--seed", type=int, help="make samples repeatable")
    add("--unconstrained", action="store_true", help="the paper's decoding, which may miss the beat")
    _melody.add_melody_options(parser)
    _melody.add_output_options(parser)
    _options.add_pronunciations(parser)
    add("--phonemizer", metavar="PATH", help="a DeepPhonemizer checkpoint for unknown words")
    _options.add_chat_model(parser)
    _options.add_fill_model(parser)
    add("--theme-model", metavar="MODEL", help="a sentence embedder (default: all-MiniLM-L6-v2)")


def run(arguments: argparse.Namespace) -> None:
    """Print the candidates, the best first."""
    if _melody.has_tune_options(arguments):
        _melody.fill_tune(arguments, _fill_text)
    else:
        _fill_text(_options.get_text(arguments), arguments)


def _fill_text(text: str, arguments: argparse.Namespace) -> str:
    """Print the candidates for `text`, and return the best."""
    request = _options.build_request(FillRequest, arguments, text=text, constrained=not arguments.unconstrained)
    service, (template,) = _options.build_service(arguments), request.build_templates([text])
    (candidates,) = service.fill_templates([template], request)
    _options.print_candidates(candidates, arguments)
    has_whole_line = any(line.gap_indices and not split_words(line.text) for line in template.lines)
    if has_whole_line and request.constrained and not service.chat_model:
        _options.suggest_chat_model()
    return candidates[0]["sequence"]
