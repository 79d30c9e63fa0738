"""The `cleat` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Replaces this process by the command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # which Python ignores, and the command would inherit
    os.execv(Path(__file__).with_name("bin") / "cleat", ["cleat", *sys.argv[1:]])


if __name__ == "__main__":
    main()
