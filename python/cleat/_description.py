"""A dict in the form of a model file, as the text and the sources in memory that the library takes."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cleat import _sources
from cleat._library import Source
from cleat._messages import Error

_ARRAY_KEYS = ("inputs", "targets", "lengths", "target_lengths")
_DEEPEST = 32


def _quoted(text: str) -> str:
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text) + '"'


class Description:
    """Gathers the sources of all that it writes, and remembers which key each line came from."""

    def __init__(self, places: Mapping[str, str] | None = None) -> None:
        """`places` are what messages call some keys, such as "model.3", and all within them."""
        self.sources: list[Source] = []
        self._places = places or {}
        self._keys_of_lines: list[str] = []
        self._classes: list[str] | None = None

    def text(self, config: Mapping[str, Any]) -> bytes:
        lines = list(self._lines("", config, "", 0))
        self._keys_of_lines = [key for key, _ in lines]
        return "\n".join(line for _, line in lines).encode()

    def override(self, key: str, value: object) -> bytes:
        """As for --set."""
        text = " ".join(line for _, line in self._lines(key, value, "", 0))
        return f"{key}={text}".encode()

    def explain(self, message: str) -> str:
        """Names keys in place of the text's lines."""
        return re.sub(r"the description:(\d+)", lambda found: self._place(int(found[1])), message)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Does that to any error."""
        try:
            yield
        except Error as error:
            raise Error(self.explain(str(error))) from None

    def _place(self, line: int) -> str:
        key = self._keys_of_lines[min(line, len(self._keys_of_lines)) - 1]
        entry = ".".join(key.split(".")[:2])
        return self._places.get(entry, key or "config")

    def _lines(self, key: str, value: object, label: str, depth: int) -> Iterator[tuple[str, str]]:
        """YAML's flow style, with a line for each key."""
        if depth > _DEEPEST:
            raise Error(f"{key}: it is nested more than {_DEEPEST} deep")
        value = self._plain(key, value)
        end = "," if depth else ""
        if isinstance(value, Mapping):
            items = [(name, f"{_quoted(str(name))}: ", item) for name, item in value.items() if item is not None]
            brackets = "{}"
        elif isinstance(value, list | tuple | range):
            items = [(position, "", item) for position, item in enumerate(value)]
            brackets = "[]"
        else:
            yield key, label + _quoted(self._scalar(key, value)) + end
            return
        yield key, label + brackets[0]
        for name, item_label, item in items:
            yield from self._lines(f"{key}.{name}" if key else str(name), item, item_label, depth + 1)
        yield key, brackets[1] + end

    @staticmethod
    def _scalar(key: str, value: object) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, str | int | float):
            return str(value)
        raise Error(f"{key or 'config'}: a model file has no value like a {type(value).__name__}")

    def _plain(self, key: str, value: Any) -> object:
        """Puts names in place of data."""
        match key.split("."):
            case ["data"] if isinstance(value, Mapping) and "train" in value:
                return {"train": value["train"], **value}  # first, since it names the classes
            case ["data", _] if isinstance(value, Mapping):
                return self._completed_entry(key, value)
            case ["data", _, "table" | "texts", *_] if _sources.is_frame(value):
                return self._add(_sources.frame_source(self._places.get(key, key), value))
            case ["data", _, "table" | "texts"] if not isinstance(value, list | tuple) and not _sources.is_path(value):
                raise Error(f"{key}: a table is a path or a pandas frame, not a {type(value).__name__}")
            case ["data", _, part] if part in _ARRAY_KEYS and not _sources.is_paths(value):
                return self._add(_sources.array_source(self._places.get(key, key), value))
        return value.tolist() if hasattr(value, "tolist") else value

    def _add(self, source: Source) -> str:
        self.sources.append(source)
        return str(source.name.decode())

    def _completed_entry(self, key: str, given: Mapping[str, Any]) -> dict[str, Any]:
        entry = dict(given)
        if _sources.is_frame(entry.get("table")) and key == "data.train":
            entry = {"header": True, "categorical": _coded_columns(entry["table"]) or None, **entry}
        if _sources.is_frame(entry.get("texts")) and key == "data.train":
            entry = {"header": True, **entry}
        targets = entry.get("targets")
        # Beside inputs in memory, a list of strings is the examples' classes.
        names_files = _sources.is_path(targets) or (
            _sources.is_paths(targets) and _sources.is_paths(entry.get("inputs"))
        )
        if targets is None or names_files:
            return entry
        name = self._places.get(f"{key}.targets", f"{key}.targets")
        entry["targets"] = targets = _sources.as_array(name, targets)
        if entry.get("classes") is not None:
            self._classes = [str(text) for text in entry["classes"]]
        elif key == "data.train" and _sources.holds_text(targets):
            entry["classes"] = self._classes = _sources.class_names(name, targets)
        if _sources.holds_text(targets):
            entry["targets"] = _sources.class_numbers(name, targets, self._classes)
        return entry


def _coded_columns(frame: Any) -> list[str]:
    return [str(name) for name, dtype in frame.dtypes.items() if dtype.name == "category"]
