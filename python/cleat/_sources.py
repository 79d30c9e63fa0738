"""Arrays, frames and paths as the library's sources. A Source keeps alive what it points to."""

import csv
import ctypes
import io
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cleat._library import Form, PathName, Source, encode_path
from cleat._messages import Error

_INT32 = np.iinfo(np.int32)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_paths(value: object) -> bool:
    """Whether it is a path, or a list of them."""
    return is_path(value) or (isinstance(value, list | tuple) and all(map(is_path, value)))


def is_frame(value: object) -> bool:
    return hasattr(value, "to_csv") and hasattr(value, "columns")


def as_array(name: str, value: object) -> NDArray[Any]:
    try:
        if isinstance(value, np.ma.MaskedArray):
            return np.where(value.mask, np.nan, value.data)
        return np.asarray(value)
    except ValueError as cause:
        raise Error(f"{name}: it is no array; pad any sequences to one length, and give `lengths` ({cause})") from cause
    except (TypeError, RuntimeError) as cause:
        raise Error(f"{name}: it is no array ({cause})") from cause


def holds_text(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "UST" or (array.dtype == object and any(isinstance(item, str) for item in array.flat))


def _texts(name: str, array: NDArray[Any]) -> NDArray[np.str_]:
    for position, item in enumerate(array.flat if array.dtype == object else ()):
        if not isinstance(item, str):
            raise Error(f"{name}: element {position} is {item!r}, among names of classes")
    return np.array(array.tolist(), dtype=str)


def class_names(name: str, targets: NDArray[Any]) -> list[str]:
    return [str(text) for text in np.unique(_texts(name, targets))]


def class_numbers(name: str, targets: NDArray[Any], classes: Sequence[str] | None) -> NDArray[np.int32]:
    if classes is None:
        raise Error(f"{name}: it holds text, but the model's classes have no names")
    found, positions = np.unique(_texts(name, targets), return_inverse=True)
    numbers = {text: number for number, text in enumerate(classes)}
    for text in found:
        if text not in numbers:
            raise Error(f"{name}: the class {str(text)!r} is not among those of the training data")
    return np.array([numbers[text] for text in found], np.int32)[positions].reshape(targets.shape)


def _in_memory(name: str, form: Form, array: NDArray[Any]) -> Source:
    if any(size > _INT32.max for size in array.shape):
        raise Error(f"{name}: its shape {array.shape} has an axis of over {_INT32.max}")
    dims = (ctypes.c_int * array.ndim)(*array.shape)
    source = Source(name.encode(), form, array.ctypes.data, array.ndim, dims)
    source.array = array
    return source


def _fits_int32(array: NDArray[Any]) -> bool:
    return array.size == 0 or bool(_INT32.min <= int(array.min()) and int(array.max()) <= _INT32.max)


def array_source(name: str, value: object) -> Source:
    """A contiguous array of float32, int32 or uint8 is not copied."""
    array = as_array(name, value)
    if array.dtype.kind not in "biufO" or holds_text(array):
        raise Error(f"{name}: it holds {'text' if holds_text(array) else array.dtype}, and real numbers are needed")
    form, dtype = Form.FLOATS, "float32"
    if array.dtype == np.uint8:
        form, dtype = Form.BYTES, "uint8"
    elif array.dtype.kind in "biu" and _fits_int32(array):
        form, dtype = Form.INTEGERS, "int32"
    try:
        return _in_memory(name, form, np.require(array, dtype, ["C", "A"]))
    except (ValueError, TypeError) as cause:
        raise Error(f"{name}: it is no array of numbers ({cause})") from cause


def image_source(name: str, value: object) -> Source:
    """From an array, or one of Pillow's images."""
    array = as_array(name, value)
    if array.dtype != np.uint8 or array.ndim != 2 or getattr(value, "mode", "L") != "L":
        raise Error(f"{name}: a line must be a grey image, as uint8 [height, width], not {array.dtype} {array.shape}")
    return _in_memory(name, Form.GREY_IMAGE, np.ascontiguousarray(array))


def _spell_float(number: float) -> str:
    """1.234 could be read as thousands, and 1.2340 cannot."""
    text = str(number)
    return text + "0" if re.search(r"\.\d{3}$", text) else text


def frame_source(name: str, frame: Any) -> Source:
    if frame.columns.nlevels > 1:
        raise Error(f"{name}: its columns have several levels; give each one name")
    text = frame.to_csv(sep="\t", index=False, na_rep="<NA>", float_format=_spell_float, quoting=csv.QUOTE_ALL)
    if "\0" in text:
        raise Error(f"{name}: a cell holds a NUL character")
    # A row of empty cells would be taken for a blank line.
    text = re.sub(r'(?m)^" *"(?=(\t" *")*$)', '"<NA>"', text)
    return _text_in_memory(name, Form.TABLE_TEXT, text)


def _text_in_memory(name: str, form: Form, text: str) -> Source:
    return _in_memory(name, form, np.frombuffer(text.encode(errors="replace") + b"\0", np.uint8))


def names_files_of_texts(value: object) -> bool:
    """To a model of texts, a list of strings is otherwise the texts themselves."""
    if not is_paths(value) or not isinstance(value, list | tuple):
        return is_path(value)
    return all(not isinstance(item, str) or item.lower().endswith((".csv", ".tsv", ".txt")) for item in value)


def _is_missing(item: object) -> bool:
    """pandas need not be installed, so its NA goes by name."""
    if isinstance(item, float | np.floating):
        return bool(np.isnan(item))
    return item is None or type(item).__name__ == "NAType"


def _as_lines(name: str, texts: Any) -> list[str]:
    """From a list, an array or a series of strings. A missing one is empty."""
    items = np.array(texts, object)
    if items.ndim != 1:
        raise Error(f"{name}: its shape is {items.shape}, and a list of texts is needed")
    for position, item in enumerate(items):
        if not isinstance(item, str) and not _is_missing(item):
            raise Error(f"{name}: element {position} is {item!r}, among texts")
    return [re.sub(r"[\0\r\n]", " ", item) if isinstance(item, str) else "" for item in items]


def texts_source(name: str, texts: Any) -> Source:
    return _text_in_memory(name, Form.TEXT, "".join(line + "\n" for line in _as_lines(name, texts)))


def labelled_texts(texts: Any, targets: Any, schema: Mapping[str, Any]) -> Source:
    """As a table like that of a model's training."""
    lines, column = _as_lines("texts", texts), as_array("targets", targets)
    if column.shape != (len(lines),):
        raise Error(f"targets: its shape is {column.shape}, and there are {len(lines)} texts")
    cells = [_spell_float(item) if isinstance(item, float) else item for item in column.tolist()]
    columns = {schema["inputs"][0]["name"]: lines, schema["target"]["name"]: cells}
    has_header = schema["header"] == "true"
    names = list(columns) if has_header else [str(number + 1) for number in range(int(schema["width"]))]
    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n")
    if has_header:
        writer.writerow(names)
    writer.writerows(zip(*(columns.get(name, [""] * len(lines)) for name in names), strict=True))
    return _text_in_memory("texts", Form.TABLE_TEXT, table.getvalue())


def file_source(path: PathName) -> Source:
    return Source(encode_path(path), Form.FILE)


def source_array(sources: Sequence[Source]) -> "ctypes.Array[Source]":
    array = (Source * len(sources))(*sources)
    vars(array)["originals"] = sources
    return array
