"""Showing how far a run is."""

import sys

from cleat._library import Progress

_BAR_WIDTH = 20


class Display:
    """Prints a line for each epoch, and between those a bar if anyone is watching."""

    def __init__(self, is_shown: bool) -> None:
        in_notebook = "ipykernel" in sys.modules
        self._stream = sys.stdout if in_notebook else sys.stderr  # a notebook shows the second as errors
        self._is_shown = is_shown and self._stream is not None
        self._has_bar = self._is_shown and (in_notebook or self._stream.isatty())
        self._bar_length = 0

    def say(self, line: str) -> None:
        self._write(line, "\n")
        self._bar_length = 0

    def show(self, now: Progress) -> None:
        if now.epoch_ended:
            self.say(_epoch_line(now))
        elif self._has_bar:
            bar = _bar(now)
            self._write(bar, "")
            self._bar_length = len(bar)

    def clear(self) -> None:
        if self._bar_length:
            self._write("", "\r")
        self._bar_length = 0

    def _write(self, text: str, end: str) -> None:
        if self._is_shown:
            start = "\r" if self._bar_length else ""
            print(start + text.ljust(self._bar_length), end=end, file=self._stream, flush=True)


def _epoch_line(now: Progress) -> str:
    line = f"epoch {now.epoch}/{now.epochs}  {now.seconds:.2f} s  loss {now.loss:.4f}"
    if now.metric:
        line += f"  valid_loss {now.valid_loss:.4f}  valid_{now.metric.decode()} {now.valid_metric:.4f}"
    if now.nonfinite_steps:
        line += f"  non-finite steps {now.nonfinite_steps}"
    return line


def _bar(now: Progress) -> str:
    done = now.examples_done / now.examples
    epochs_left = now.epochs - now.epoch + 1 - done
    minutes, seconds = divmod(int(epochs_left * now.seconds / done), 60)
    filled = "#" * int(done * _BAR_WIDTH)
    return f"epoch {now.epoch}/{now.epochs} [{filled:{_BAR_WIDTH}}] {minutes}:{seconds:02} left, loss {now.loss:.4g}"
