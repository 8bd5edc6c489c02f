import subprocess
import sys

# A native library reports a leak on standard error if a reference cycle that holds its objects survives exit.
SCRIPT = """
import os, sys
from versebeat.cli import main

class Cycle:
    def __del__(self, write=os.write):
        write(1, b"finalized")

cycle = Cycle()
cycle.reference = cycle
sys.argv = ["versebeat", "--version"]
main()
"""


def test_reference_cycles_are_collected_when_a_command_exits():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True, timeout=120)
    assert result.stdout.endswith("finalized") and result.stderr == ""
