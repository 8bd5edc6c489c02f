"""Compile the Portuguese word list: `python -m tools.portuguese_words HUNSPELL_DIR`.

It contains the words of `wordfreq` that the pt_BR or pt_PT dictionary accepts in lower case, so no names.
The `hunspell` program must be installed.
"""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

from wordfreq import iter_wordlist, zipf_frequency

from versebeat.prosody.portuguese.words import DATA_DIRECTORY


def compile_words(dictionaries: Path, output_directory: Path = DATA_DIRECTORY) -> None:
    """Write `words.txt.gz`."""
    words = [word for word in iter_wordlist("pt") if re.fullmatch("[a-záéíóúâêôãõàç]+", word)]
    entries = [path.read_text(encoding="utf-8", errors="replace") for path in dictionaries.glob("pt_??.dic")]
    names = {name.lower() for text in entries for name in re.findall(r"^\w+", text, re.MULTILINE) if name[0].isupper()}
    # The Brazilian dictionary also accepts lower-case names, English, and the stems of forms such as amá-lo.
    brazilian = {
        word
        for word in _filter_with_hunspell(words, dictionaries / "pt_BR") - names
        if zipf_frequency(word, "pt") > zipf_frequency(word, "en") + 1 and not word.endswith(("á", "ê", "í", "ô"))
    }
    kept = sorted(brazilian | _filter_with_hunspell(words, dictionaries / "pt_PT"))
    (output_directory / "words.txt.gz").write_bytes(gzip.compress("\n".join(kept).encode(), mtime=0))


def _filter_with_hunspell(words: list[str], dictionary: Path) -> set[str]:
    command = ["hunspell", "-i", "utf-8", "-G", "-d", str(dictionary)]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    output = subprocess.check_output(command, input="\n".join(words), encoding="utf-8", env=environment, timeout=3600)
    return set(output.split()) & set(words)


if __name__ == "__main__":
    compile_words(Path(sys.argv[1]))
