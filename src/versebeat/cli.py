"""The `versebeat` command: dispatch, and one-line errors."""

import os
import sys
from collections.abc import Sequence

from versebeat import __version__, commands
from versebeat.utils.errors import InputError
from versebeat.utils.gc_tuning import raise_gc_threshold

EXTRAS = dict.fromkeys(["accelerate", "datasets", "ijson", "pyarrow"], "train") | {
    "evaluate": "eval",
    "gradio": "app",
    "mcp": "mcp",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. `None` reads the process's arguments."""
    if argv is None:
        raise_gc_threshold()
    parser = commands.Parser(prog="versebeat", description="Write words to a rhythm.")
    parser.add_argument("--version", action="version", version=__version__)
    commands.add_commands(parser, commands)
    arguments = parser.parse_args(argv)
    for name in ("TRANSFORMERS_VERBOSITY", "HF_HUB_VERBOSITY"):
        os.environ.setdefault(name, "error")
    try:
        return int(arguments.run(arguments) or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        return _report_error(str(error))
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        command = f'pip install ".[{EXTRAS[error.name]}]"'
        return _report_error(f"this needs {error.name}: run {command} in your versebeat clone")


def _report_error(message: str) -> int:
    print("versebeat: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 2
