"""Trained models."""

import ctypes
import json
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleat import _library, _results, _sources
from cleat._calls import Call, Result
from cleat._library import (
    Context,
    GenerateOptions,
    PathName,
    Prediction,
    PredictOptions,
    Source,
    encode_optional,
    encode_path,
    lib,
)
from cleat._messages import Error, decode, warn

Data = Any
"""A path, a list of paths, an array, or a pandas frame."""


def load(path: PathName, *, device: str | int | None = None) -> "Model":
    """Opens a saved model, such as a run's `model.safetensors`, on a device or else on the best one."""
    return Model(device, lambda context: lib.cleat_model_load(context.handle, encode_path(path)))


def _close(context: Context, lock: threading.Lock) -> None:
    with lock:
        context.close()


class Model:
    """A model on a device, with its preprocessing and decoding. `cleat.load` makes one.

    Its inputs are what it was trained on, as paths or in memory: an array with examples on its first axis, a pandas
    frame, a list of texts, or one or more text lines as uint8 [height, width].
    Threads may share it, and then take turns.

    Attributes:
        description: Its layers, loss and preprocessing, as a saved model keeps them. Every scalar is a string.
    """

    __module__ = "cleat"

    def __init__(self, device: str | int | None, open_on: Callable[[Context], int]) -> None:
        self._context = Context(device)
        self._lock = threading.Lock()
        self._finalizer = weakref.finalize(self, _close, self._context, self._lock)
        self._handle = open_on(self._context)
        described = lib.cleat_model_description(self._handle)
        self._context.check()
        self.description: dict[str, Any] = json.loads(described)
        self._classes: list[str] | None = self.description["input"].get("classes")
        self._table: dict[str, Any] | None = self.description.get("texts", self.description).get("table")

    def close(self) -> None:
        """Gives back the device's memory now. So does leaving a `with` block."""
        self._finalizer()

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def predict(
        self,
        inputs: Data,
        *,
        lengths: Data = None,
        batch_size: int = 32,
        beam_width: int = 0,
        encoding: str | None = None,
        out_dir: PathName | None = None,
        strict: bool = True,
    ) -> list[Any]:
        """Gives each example's class, value or text, or a list where it has several.

        Args:
            inputs: The examples.
            lengths: Of padded sequences.
            batch_size: Examples at a time.
            beam_width: Of CTC's search. 0 decodes as the model's loss says.
            encoding: Of text files, as iconv names it.
            out_dir: Where to write each page again with its text, and each line image's text.
            strict: If false, an example that gets no answer is None and a warning, and no error.
        """
        options = _options(lengths, batch_size, beam_width, encoding)
        options.out_folder = encode_optional(out_dir)
        return self._predict(inputs, options, lambda one: _results.answer(one, self._classes), strict)

    def outputs(
        self, inputs: Data, *, lengths: Data = None, batch_size: int = 32, encoding: str | None = None
    ) -> NDArray[np.float32]:
        """Gives the last layer's outputs. Sequences are padded with zeros. The arguments are those of `predict`."""
        options = _options(lengths, batch_size, 0, encoding)
        options.outputs_only = True
        return _results.stack(self._predict(inputs, options, _results.outputs, strict=True))

    def evaluate(
        self,
        inputs: Data,
        targets: Data = None,
        *,
        lengths: Data = None,
        target_lengths: Data = None,
        batch_size: int = 32,
        beam_width: int = 0,
        encoding: str | None = None,
        report: PathName | None = None,
    ) -> dict[str, Any]:
        """Gives the figures of `cleat eval --json`.

        All data but arrays holds its own targets, though those of a frame or a list of texts may be given apart.
        `report` is an .html file for the worst-read lines. The other arguments are those of `predict`.
        """
        options = _options(lengths, batch_size, beam_width, encoding)
        options.target_lengths = _optional_array("target_lengths", target_lengths)
        options.report = encode_optional(report)
        if self._table and _sources.is_frame(inputs) and targets is not None:
            inputs, targets = _with_target_column(inputs, targets, self._table["target"]["name"]), None
        if self._table and self._are_texts(inputs):
            if targets is None:
                raise Error("targets: a list of texts needs them")
            sources, targets = _sources.source_array([_sources.labelled_texts(inputs, targets, self._table)]), None
        else:
            sources = self._sources(inputs, may_be_images=targets is None)
        wanted = _optional_array("targets", self._numbered(targets))
        if wanted and len(sources) != 1:
            raise Error(f"targets go with exactly one input, not {len(sources)}")

        def work() -> dict[str, Any]:
            if wanted:
                result = lib.cleat_evaluate(self._handle, sources, wanted, options)
            else:
                result = lib.cleat_evaluate_all(self._handle, sources, len(sources), options)
            return _results.figures(result.contents) if result else {}

        return self._run(Call(), work)

    def generate(
        self, prompt: str = "", count: int = 200, *, temperature: float = 1, top_k: int = 0, seed: int = 0
    ) -> str:
        """Gives the prompt and `count` more tokens, from a model of a corpus.

        Args:
            prompt: The text to go on from.
            count: Of tokens to add.
            temperature: Divides the logits. 0 takes the likeliest token.
            top_k: Draws among only so many of the likeliest. 0 is all of them.
            seed: Of the draws.
        """
        if "\0" in prompt:
            raise Error("prompt: it holds a NUL character")
        options = GenerateOptions(ctypes.sizeof(GenerateOptions), count, top_k, seed, temperature)
        if (options.count, options.top_k, options.seed) != (count, top_k, seed):
            raise Error("count, top_k and seed must be from 0 to 2147483647")
        call = Call()
        tokens: list[bytes] = []

        def take(_: object, token: bytes) -> bool:
            tokens.append(token)
            return call.goes_on

        function = _library.TokenFunction(take)
        utf8 = prompt.encode(errors="replace")
        self._run(call, lambda: lib.cleat_generate(self._handle, utf8, options, function, None))
        return prompt + b"".join(tokens).decode()

    def export_onnx(self, path: PathName) -> None:
        """Writes the model as `cleat export --onnx` does."""
        self._run(Call(), lambda: lib.cleat_model_export_onnx(self._handle, encode_path(path)))

    def save(self, path: PathName) -> None:
        """Writes a file that `load` opens."""
        self._run(Call(), lambda: lib.cleat_model_save(self._handle, encode_path(path)))

    def weights(self) -> dict[str, NDArray[Any]]:
        """Gives a copy of each tensor, by PyTorch's names and layouts."""

        def work() -> dict[str, NDArray[Any]]:
            params = lib.cleat_model_params(self._handle)
            names = [lib.cleat_param_name(params, index) for index in range(lib.cleat_params_count(params))]
            return {name.decode(): _read(lib.cleat_param(params, name)) for name in names}

        return self._run(Call(), work)

    def _assign(self, weights: Mapping[str, NDArray[Any]]) -> None:
        """Each may have any shape with the right count of elements."""

        def work() -> None:
            for name, values in weights.items():
                tensor = lib.cleat_param(lib.cleat_model_params(self._handle), name.encode())
                packed = np.ascontiguousarray(values, _dtype(tensor))
                lib.cleat_write(tensor, packed.ctypes.data, packed.size)

        self._run(Call(), work)

    def _load_weights(self, path: PathName) -> None:
        self._run(Call(), lambda: lib.cleat_load_shared(lib.cleat_model_params(self._handle), encode_path(path), None))

    def _run(self, call: Call, work: Callable[[], Result]) -> Result:
        def notice(message: bytes) -> None:
            call.post(lambda: warn(decode(message)))

        def work_in_turn() -> Result:
            listener = _library.NoticeFunction(lambda _, message: notice(message))
            with self._lock:
                if not self._finalizer.alive:
                    raise Error("the model is closed")
                lib.cleat_model_listen(self._handle, listener, None)
                result = work()
                for message in self._context.new_warnings():
                    notice(message)
                self._context.check()
                return result

        return call.run(work_in_turn)

    def _predict(
        self, inputs: Data, options: PredictOptions, read: Callable[[Prediction], Any], strict: bool
    ) -> list[Any]:
        sources = self._sources(inputs, may_be_images=True)
        call = Call()
        answers = []
        failures: list[Exception] = []

        def take(prediction: Prediction) -> None:
            if not prediction.problem:
                answers.append(read(prediction))
                return
            problem = decode(prediction.problem)
            if strict:
                raise Error(problem)
            answers.append(None)
            call.post(lambda: warn(problem))

        def goes_on(prediction: Prediction) -> bool:
            try:
                take(prediction)
            except Exception as failure:  # which cannot pass through C
                failures.append(failure)
            return call.goes_on and not failures

        function = _library.PredictionFunction(lambda _, prediction: goes_on(prediction.contents))
        self._run(call, lambda: lib.cleat_predict(self._handle, sources, len(sources), options, function, None))
        if failures:
            raise failures[0]
        return answers

    def _are_texts(self, inputs: Data) -> bool:
        return (
            "texts" in self.description and not _sources.is_frame(inputs) and not _sources.names_files_of_texts(inputs)
        )

    def _sources(self, inputs: Data, may_be_images: bool) -> "ctypes.Array[Source]":
        if self._are_texts(inputs):
            sources = [_sources.texts_source("texts", inputs)]
        elif _sources.is_path(inputs):
            sources = [_sources.file_source(inputs)]
        elif _sources.is_paths(inputs):
            sources = [_sources.file_source(path) for path in inputs]
        elif self._table and _sources.is_frame(inputs):
            sources = [_sources.frame_source("the frame", inputs)]
        elif "alphabet" in self.description and may_be_images:
            are_several = isinstance(inputs, list | tuple) or (np.ndim(inputs) == 3 and np.shape(inputs)[2] > 4)
            lines = inputs if are_several else [inputs]
            sources = [_sources.image_source(f"line {index}", line) for index, line in enumerate(lines)]
        else:
            sources = [_sources.array_source("inputs", inputs)]
        return _sources.source_array(sources)

    def _numbered(self, targets: Data) -> Data:
        if targets is None or _sources.is_path(targets):
            return targets
        array = _sources.as_array("targets", targets)
        return _sources.class_numbers("targets", array, self._classes) if _sources.holds_text(array) else array


def _with_target_column(frame: Data, targets: Data, name: str) -> Data:
    column = _sources.as_array("targets", targets)
    if column.shape != (len(frame),):
        raise Error(f"targets: its shape is {column.shape}, and the frame has {len(frame)} rows")
    return frame.rename(columns=str).assign(**{name: column})


def _optional_array(name: str, value: Data) -> "ctypes.Array[Source] | None":
    if value is None:
        return None
    source = _sources.file_source(value) if _sources.is_path(value) else _sources.array_source(name, value)
    return _sources.source_array([source])


def _options(lengths: Data, batch_size: int, beam_width: int, encoding: str | None) -> PredictOptions:
    options = PredictOptions(ctypes.sizeof(PredictOptions), batch_size, beam_width)
    options.lengths = _optional_array("lengths", lengths)
    options.encoding = encode_optional(encoding)
    return options


def _dtype(tensor: int) -> str:
    return "int32" if lib.cleat_tensor_type(tensor) == _library.INT32 else "float32"


def _read(tensor: int) -> NDArray[Any]:
    values = np.empty([lib.cleat_dim(tensor, axis) for axis in range(lib.cleat_rank(tensor))], _dtype(tensor))
    lib.cleat_read(tensor, values.ctypes.data, values.size)
    return values
