"""The table of what can be converted.

A converter takes PyTorch's own result on a sample, for its shape, and then the operation's arguments, with a Value for
each that depends on the input. One serves the function, the method and the module, which is traced into.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor

from cleat.torch._values import require

Converter = Callable[..., Any]
Function = TypeVar("Function", bound=Converter)

CONVERTERS: dict[str, Converter] = {}


def converts(*names: str) -> Callable[[Function], Function]:
    """By the names of functions and methods without their outer underscores, or of modules that are not traced into."""

    def register(converter: Function) -> Function:
        CONVERTERS.update(dict.fromkeys(names, converter))
        return converter

    return register


def _is_stored(tensor: Tensor) -> bool:
    """A view of all of a parameter will do."""
    base = tensor._base
    return bool(tensor.is_leaf or (base is not None and base.is_leaf and base.numel() == tensor.numel()))


def stored(**tensors: Tensor | None) -> dict[str, Tensor]:
    """Those of a layer's tensors that are present."""
    present = {suffix: tensor for suffix, tensor in tensors.items() if tensor is not None}
    for suffix, tensor in present.items():
        require(
            isinstance(tensor, Tensor) and _is_stored(tensor), f"its {suffix} is computed, and cleat's must be stored"
        )
    return present
