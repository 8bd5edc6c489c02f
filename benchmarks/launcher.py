"""`launcher.py TIMEOUT COMMAND...` prints a command's seconds and peak MiB, and exits with its status.

A child's peak resident size includes its parent's, so commands start from this script, which has minimal imports.
"""

import resource
import subprocess
import sys
import time


def main(timeout_seconds: str, *command: str) -> int:
    """Run `command`, discarding its standard output."""
    start = time.perf_counter()
    try:
        # With a pipe, the wait ends when the command does. Without one, it polls.
        process = subprocess.run(command, stdout=subprocess.PIPE, timeout=float(timeout_seconds))
    except subprocess.TimeoutExpired:
        sys.exit(f"\ntimed out after {timeout_seconds} seconds")
    elapsed_seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    print([elapsed_seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 2**20])
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
