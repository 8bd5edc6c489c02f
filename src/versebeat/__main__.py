"""Run the command line as `python -m versebeat`, which is what `torchrun -m` needs."""

from versebeat.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
