"""One module for each command, with `add_arguments(parser)` and `run(arguments)`.

A module's docstring is its help. Slow imports are lazy, so that `--help` stays fast.
"""

import argparse
import importlib
import pkgutil
from types import ModuleType
from typing import NoReturn


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors take one line."""

    def error(self, message: str) -> NoReturn:
        """Print the cause and exit with status 2."""
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def add_commands(parser: argparse.ArgumentParser, package: ModuleType) -> None:
    """Make each public module of `package` a subcommand, and each subpackage a group of them."""
    group = parser.add_subparsers(required=True, metavar="COMMAND")
    for module_info in pkgutil.iter_modules(package.__path__):
        if module_info.name.startswith("_"):
            continue
        module = importlib.import_module(f"{package.__name__}.{module_info.name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = group.add_parser(module_info.name.replace("_", "-"), help=summary, description=module.__doc__)
        if module_info.ispkg:
            add_commands(command, module)
        else:
            module.add_arguments(command)
            command.set_defaults(run=module.run)
