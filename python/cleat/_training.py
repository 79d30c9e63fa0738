"""Training from a model file, or from a dict of its form."""

import ctypes
import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cleat import _library
from cleat._calls import Call
from cleat._description import Description
from cleat._library import Context, PathName, Progress, TrainOptions, encode_optional, encode_path, lib
from cleat._messages import Error, decode, warn
from cleat._model import Model, load
from cleat._progress import Display
from cleat._sources import is_path, source_array


def _stamp_of_model(folder: Path) -> tuple[int, int] | None:
    path = folder / "model.safetensors"
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


@dataclass(frozen=True)
class Run:
    """A finished run.

    Attributes:
        folder: Where its files are.
        history: The lines of its `metrics.jsonl`, one for each epoch.
        device: The one that was asked for.
    """

    __module__ = "cleat"

    folder: Path
    history: list[dict[str, Any]] = field(repr=False)
    device: str | int | None = field(repr=False)
    _saved: tuple[int, int] | None = field(repr=False)

    @cached_property
    def model(self) -> Model:
        """The last epoch's model."""
        if _stamp_of_model(self.folder) != self._saved:
            raise Error(f"{self.folder} no longer holds this run's model; give each run a folder of its own")
        return load(self.folder / "model.safetensors", device=self.device)


def train(
    config: PathName | Mapping[str, Any],
    out: PathName,
    *,
    overrides: Mapping[str, Any] | None = None,
    init: PathName | None = None,
    replace_head: bool = False,
    resume: bool = False,
    overwrite: bool = False,
    device: str | int | None = None,
    progress: bool = True,
) -> Run:
    """Trains a model, as `cleat train` does. Ctrl-C saves a checkpoint, and then raises KeyboardInterrupt.

    Args:
        config: A model file, a saved model to fine-tune, or a dict in a model file's form. In a dict, arrays and
            pandas frames may stand for their files.
        out: The folder for the model, checkpoint and metrics.
        overrides: Values for dotted keys, such as `{"optimizer.lr": 0.01}`. They too may be arrays and frames.
        init: A safetensors file to start from.
        replace_head: With `init`, starts the last layer with weights afresh.
        resume: Goes on from the folder's checkpoint, if it has one.
        overwrite: Replaces a run that the folder already holds.
        device: An index, "cpu", "gpu" or part of a name. The default is the best one.
        progress: Whether to print how far the run is.
    """
    options = TrainOptions(resume=resume, overwrite=overwrite, init=encode_optional(init), replace_head=replace_head)
    return Training(Description(), options, Display(progress)).run(config, overrides or {}, out, device)


class Training:
    """One call of the library's training, with what it calls back."""

    def __init__(self, description: Description, options: TrainOptions, display: Display) -> None:
        self._description = description
        self._display = display
        self._call = Call()
        self._options = options
        self.has_saved = False  # a checkpoint of its last step, whether it finished or was stopped
        options.size = ctypes.sizeof(options)
        options.progress = _library.ProgressFunction(lambda _, now: self._report(now.contents))
        options.notice = _library.NoticeFunction(lambda _, message: self._notice(message))
        options.news = _library.NoticeFunction(lambda _, message: self._say(decode(message)))

    def run(self, config: Any, overrides: Mapping[str, Any], out: PathName, device: str | int | None) -> Run:
        if isinstance(config, Mapping):
            function, described = lib.cleat_train_text, self._description.text(config)
        elif is_path(config):
            function, described = lib.cleat_train, encode_path(config)
        else:
            raise Error(f"config: it must be a path or a dict, not a {type(config).__name__}")
        assignments = [self._description.override(key, value) for key, value in overrides.items()]
        self._options.overrides = (ctypes.c_char_p * (len(assignments) + 1))(*assignments)
        self._options.sources = source_array(self._description.sources)
        self._options.source_count = len(self._description.sources)
        folder = Path(out).absolute()

        def work() -> None:
            with closing(Context(device)) as context:
                context.check()
                self._say(f"device: {decode(lib.cleat_device_name(context.handle))}")
                function(context.handle, described, encode_path(out), self._options)
                for message in context.new_warnings():
                    self._notice(message)
                context.check()
                self.has_saved = True

        try:
            with self._description.explaining():
                self._call.run(work)
        finally:
            self._display.clear()
        history = [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
        return Run(folder, history, device, _stamp_of_model(folder))

    def _report(self, now: Progress) -> bool:
        kept = Progress.from_buffer_copy(now)
        self._call.post(lambda: self._display.show(kept))
        return self._call.goes_on

    def _say(self, line: str) -> None:
        self._call.post(lambda: self._display.say(line))

    def _notice(self, message: bytes) -> None:
        self._call.post(self._display.clear)
        self._call.post(lambda: warn(self._description.explain(decode(message))))
