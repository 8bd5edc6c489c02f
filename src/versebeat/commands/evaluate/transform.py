"""Compare the default rewrite with Zorro on the paper's five themes: novelty, theme, fluency, form and time."""

import argparse
from pathlib import Path

from versebeat.commands import _options
from versebeat.utils.errors import InputError
lazy from versebeat.eval.transform import RewriteEvaluator, format_table
lazy from versebeat.eval.transform_runs import SETTINGS, SLOW_SETTINGS, run_rewrites, sample_stanzas
lazy from versebeat.pipelines.thematic_transform import load_transform


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("poems", help="JSON lines with a poem's 'text' on each, to draw quatrains from")
    parser.add_argument("--lang", choices=["en", "pt"], required=True, help="their language")
    parser.add_argument("--log", type=Path, required=True, help="the log of rewrites; run again to resume")
    parser.add_argument("--paper", action="store_true", help="run all eight of Zorro's settings, not MM-500 alone")
    parser.add_argument("--stanzas", type=int, metavar="N", help="stanza count (default: 20, or 5 with --paper)")
    parser.add_argument(
        "--slow", type=int, default=5, metavar="N", help="rewrites in each top-5000 row other than MM (default: 5)"
    )
    parser.add_argument("--max-words", type=int, default=40, metavar="N", help="in a stanza (default: 40)")
    parser.add_argument("--tuning", action="store_true", help="draw from the poems set aside for tuning")
    parser.add_argument("--model", help="the masked language model of both methods")
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32", help="its precision")
    parser.add_argument("--theme-model", metavar="MODEL", help="the default method's sentence embedder")
    parser.add_argument("--theme-judge", metavar="MODEL", help="another sentence embedder, which judges theme")
    parser.add_argument("--fluency-judge", metavar="MODEL", help="a causal language model, which judges fluency")


def run(arguments: argparse.Namespace) -> None:
    """Print the table."""
    stanza_count = arguments.stanzas if arguments.stanzas is not None else 5 if arguments.paper else 20
    if min(stanza_count, arguments.slow) < 1:
        raise InputError("--stanzas and --slow must be at least 1")
    stanzas = sample_stanzas(arguments.poems, arguments.lang, stanza_count, arguments.max_words, arguments.tuning)
    settings = SETTINGS if arguments.paper else ("Zorro MM-500", "Default at strength 2", "Default")
    plan = {name: arguments.slow if name in SLOW_SETTINGS else None for name in settings}
    _options.hide_loading_bar()
    evaluator = RewriteEvaluator(arguments.lang, arguments.theme_judge, arguments.fluency_judge)
    pipeline = load_transform(arguments.lang, arguments.model, dtype=arguments.dtype)
    rewrites = run_rewrites(pipeline, arguments.lang, stanzas, plan, arguments.log, theme_model=arguments.theme_model)
    _options.print_text(format_table(rewrites, evaluator))
