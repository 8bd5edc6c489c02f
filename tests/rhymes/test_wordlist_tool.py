import json
import subprocess
import sys
from pathlib import Path

from versebeat.modeling.decoding.vocabulary.entries import get_entries_path, read_entries


def test_wordlist_tool_builds_words_and_phrases_from_corpora(tmp_path):
    def write_corpus(name, lines):
        (tmp_path / name).write_text(json.dumps({"text": "\n".join(lines)}) + "\n", encoding="utf-8")
        return [f"--{name}", str(tmp_path / name)]

    verse = write_corpus("verse", [f"Vejo a lua {number} vezes, merda, no mar calmo" for number in range(50)])
    prose = write_corpus("prose", [f"Dia {number}, mar calmo." for number in range(20)])
    command = [sys.executable, "-m", "tools.wordlist", "--lang", "pt", *verse, *prose, "--out", str(tmp_path)]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, capture_output=True, timeout=300)
    words = {entry.word: entry for entry in read_entries(get_entries_path("words", "pt", tmp_path))}
    assert "merda" not in words and words["lua"].frequency > words["sol"].frequency
    assert words["calmo"].line_end_frequency > words["lua"].line_end_frequency
    assert "lua cheia" in [entry.word for entry in read_entries(get_entries_path("phrases", "pt", tmp_path))]
