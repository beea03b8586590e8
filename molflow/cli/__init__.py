"""The command line: one small file for each command. Each imports its workflow only when it runs."""

import signal
import sys


def main() -> None:
    from molflow.cli.app import app
    from molflow.parallel import collect_garbage_rarely

    collect_garbage_rarely()
    # Leave as on Ctrl-C, so that workers stop and unfinished files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="molflow")
