"""The public C API, through ctypes, which releases the GIL in each call. The structs follow include/cleat."""

import ctypes
import enum
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from pathlib import Path
from typing import Any

from cleat._messages import Error, decode

PathName = str | os.PathLike[str]


class Form(enum.IntEnum):
    FILE, FLOATS, INTEGERS, BYTES, TABLE_TEXT, GREY_IMAGE, TEXT = range(7)


INT32 = 1


class Source(Structure):
    _fields_ = [("name", c_char_p), ("form", c_int), ("data", c_void_p), ("rank", c_int), ("dims", POINTER(c_int))]


class Progress(Structure):
    _fields_ = [
        ("epoch", c_int),
        ("epochs", c_int),
        ("examples_done", c_int),
        ("examples", c_int),
        ("seconds", c_double),
        ("loss", c_double),
        ("epoch_ended", c_bool),
        ("nonfinite_steps", c_int),
        ("metric", c_char_p),
        ("valid_loss", c_double),
        ("valid_metric", c_double),
    ]


ProgressFunction = CFUNCTYPE(c_bool, c_void_p, POINTER(Progress))
NoticeFunction = CFUNCTYPE(None, c_void_p, c_char_p)


class TrainOptions(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("resume", c_bool),
        ("overwrite", c_bool),
        ("init", c_char_p),
        ("overrides", POINTER(c_char_p)),
        ("progress", ProgressFunction),
        ("notice", NoticeFunction),
        ("user", c_void_p),
        ("team", c_void_p),
        ("replace_head", c_bool),
        ("sources", POINTER(Source)),
        ("source_count", c_int),
        ("news", NoticeFunction),
    ]


class PredictOptions(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("batch_size", c_int),
        ("beam_width", c_int),
        ("outputs_only", c_bool),
        ("lengths", POINTER(Source)),
        ("target_lengths", POINTER(Source)),
        ("encoding", c_char_p),
        ("out_folder", c_char_p),
        ("report", c_char_p),
    ]


class Prediction(Structure):
    _fields_ = [
        ("text", c_char_p),
        ("confidence", c_double),
        ("count", c_int),
        ("values", POINTER(c_double)),
        ("output_count", c_size_t),
        ("outputs", POINTER(c_float)),
        ("output_rank", c_int),
        ("output_dims", POINTER(c_int)),
        ("input", c_int),
        ("source", c_char_p),
        ("index", c_int),
        ("problem", c_char_p),
        ("is_named", c_bool),
        ("confidences", POINTER(c_double)),
        ("transcript", c_void_p),
        ("symbols", POINTER(c_char_p)),
    ]


PredictionFunction = CFUNCTYPE(c_bool, c_void_p, POINTER(Prediction))


class GenerateOptions(Structure):
    _fields_ = [("size", c_size_t), ("count", c_int), ("top_k", c_int), ("seed", c_int), ("temperature", c_double)]


TokenFunction = CFUNCTYPE(c_bool, c_void_p, c_char_p)


class ClassFigures(Structure):
    _fields_ = [("name", c_char_p), ("precision", c_double), ("recall", c_double), ("count", c_int64)]


class Confusion(Structure):
    _fields_ = [("wanted", c_char_p), ("got", c_char_p), ("count", c_int)]


class Evaluation(Structure):
    _fields_ = [
        ("examples", c_int),
        ("loss", c_double),
        ("metric_name", c_char_p),
        ("metric", c_double),
        ("confusion_count", c_int),
        ("confusions", POINTER(Confusion)),
        ("skipped", c_int),
        ("class_count", c_int),
        ("classes", POINTER(ClassFigures)),
        ("word_error_rate", c_double),
    ]


_Handle = c_void_p

# The result, and then the arguments.
_SIGNATURES: dict[str, list[Any]] = {
    "cleat_version": [c_char_p],
    "cleat_open": [_Handle, c_char_p],
    "cleat_close": [None, _Handle],
    "cleat_device_name": [c_char_p, _Handle],
    "cleat_ok": [c_bool, _Handle],
    "cleat_error": [c_char_p, _Handle],
    "cleat_warnings": [c_char_p, _Handle],
    "cleat_clear_error": [c_bool, _Handle],
    "cleat_train": [c_int, _Handle, c_char_p, c_char_p, POINTER(TrainOptions)],
    "cleat_train_text": [c_int, _Handle, c_char_p, c_char_p, POINTER(TrainOptions)],
    "cleat_model_load": [_Handle, _Handle, c_char_p],
    "cleat_model_create": [_Handle, _Handle, c_char_p],
    "cleat_model_description": [c_char_p, _Handle],
    "cleat_model_save": [c_bool, _Handle, c_char_p],
    "cleat_model_export_onnx": [c_bool, _Handle, c_char_p],
    "cleat_model_listen": [None, _Handle, NoticeFunction, c_void_p],
    "cleat_model_params": [_Handle, _Handle],
    "cleat_predict": [c_bool, _Handle, POINTER(Source), c_int, POINTER(PredictOptions), PredictionFunction, c_void_p],
    "cleat_evaluate": [POINTER(Evaluation), _Handle, POINTER(Source), POINTER(Source), POINTER(PredictOptions)],
    "cleat_evaluate_all": [POINTER(Evaluation), _Handle, POINTER(Source), c_int, POINTER(PredictOptions)],
    "cleat_generate": [c_bool, _Handle, c_char_p, POINTER(GenerateOptions), TokenFunction, c_void_p],
    "cleat_load_shared": [c_int, _Handle, c_char_p, c_void_p],
    "cleat_params_count": [c_int, _Handle],
    "cleat_param": [_Handle, _Handle, c_char_p],
    "cleat_param_name": [c_char_p, _Handle, c_int],
    "cleat_tensor_type": [c_int, _Handle],
    "cleat_rank": [c_int, _Handle],
    "cleat_dim": [c_int, _Handle, c_int],
    "cleat_read": [c_bool, _Handle, c_void_p, c_size_t],
    "cleat_write": [c_bool, _Handle, c_void_p, c_size_t],
}

lib = ctypes.CDLL(str(Path(__file__).with_name("lib") / "libcleat.so"))
for _name, (_result, *_arguments) in _SIGNATURES.items():
    getattr(lib, _name).restype = _result
    getattr(lib, _name).argtypes = _arguments


def version() -> str:
    return decode(lib.cleat_version())


def encode_path(path: PathName) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error(f"{path!r}: a path cannot hold a NUL character")
    return encoded


def encode_optional(path: PathName | None) -> bytes | None:
    return None if path is None else encode_path(path)


class Context:
    """One device. It belongs to one thread at a time."""

    def __init__(self, device: str | int | None) -> None:
        self.handle = lib.cleat_open(None if device is None else str(device).encode())
        self._warnings_taken = 0

    def check(self) -> None:
        """Raises any error, and clears it."""
        if lib.cleat_ok(self.handle):
            return
        message = decode(lib.cleat_error(self.handle))
        lib.cleat_clear_error(self.handle)
        raise Error(message)

    def new_warnings(self) -> list[bytes]:
        lines: list[bytes] = lib.cleat_warnings(self.handle).splitlines()[self._warnings_taken :]
        self._warnings_taken += len(lines)
        return lines

    def close(self) -> None:
        lib.cleat_close(self.handle)
