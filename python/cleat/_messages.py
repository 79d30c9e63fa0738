"""The library's errors and notices, as exceptions and warnings."""

import inspect
import re
import warnings
from pathlib import Path


class Error(Exception):
    """Any failure of cleat's. The message names the cause and the place."""

    __module__ = "cleat"


class Notice(UserWarning):
    """Something that cleat worked around, or that is probably not meant."""

    __module__ = "cleat"


_ARGUMENTS = {
    "--resume": "resume=True",
    "--overwrite": "overwrite=True",
    "--replace-head": "replace_head=True",
    "--init": "init=",
    "--lengths": "lengths=",
}
_OPTION = re.compile(f"(?<= )({'|'.join(_ARGUMENTS)})(?![\\w-])")


def decode(message: bytes) -> str:
    """Puts a message in Python's terms. Control characters from users' files could drive a terminal, so they go."""
    text = message.decode(errors="replace")
    text = re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
    return _OPTION.sub(lambda option: _ARGUMENTS[option[0]], text)


def warn(message: str) -> None:
    """Raises a Notice at the line that called into the package."""
    package = Path(__file__).parent
    level = 1
    frame = inspect.currentframe()
    while frame and Path(frame.f_code.co_filename).is_relative_to(package):
        frame = frame.f_back
        level += 1
    warnings.warn(message, Notice, stacklevel=level)
