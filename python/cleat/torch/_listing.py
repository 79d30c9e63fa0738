"""A graph of layers as the `model` list of a model file."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from cleat._messages import Error
from cleat.torch._values import Layer

_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


@dataclass
class Listing:
    entries: list[dict[str, Any]]
    places: dict[str, str]  # by keys such as "model.3"
    tensors: dict[str, Tensor]  # by their names in cleat
    changing: list[str]  # those that training may change


def _ancestry(layers: Iterable[Layer], passes: Callable[[Layer], bool] = lambda _: True) -> set[Layer]:
    """Those layers and all that they are made from, as far as each passes."""
    found = set(filter(passes, layers))
    waiting = list(found)
    while waiting:
        sources = set(filter(passes, waiting.pop().sources)) - found
        found |= sources
        waiting += sources
    return found


def _needed_for(output: Layer) -> list[Layer]:
    return sorted((layer for layer in _ancestry([output]) if layer.type != "input"), key=lambda layer: layer.serial)


def _freeze_detached(output: Layer) -> None:
    """cleat cannot stop a gradient, but can leave alone all that lies behind the stop."""
    layers = _needed_for(output)
    reached = _ancestry([output], lambda layer: not layer.stops_gradient)
    for layer in _ancestry(layer for layer in layers if layer.stops_gradient):
        if layer in reached and any(tensor.requires_grad for tensor in layer.tensors.values()):
            raise Error(f"{layer.place}: cannot convert {layer.type}: only some uses of its result are detached")
        layer.tensors = {suffix: tensor.detach() for suffix, tensor in layer.tensors.items()}
    for layer in layers:
        layer.sources = tuple(source.sources[0] if source.type == "detach" else source for source in layer.sources)


def _join_stacks(layers: list[Layer]) -> None:
    """Makes one layer of a recurrent module's, up to any whose outputs something else reads."""
    readers = Counter(source for layer in layers for source in layer.sources)
    for upper in layers:
        lower = upper.sources[0]
        is_same_module = (upper.type, upper.scope, upper.place) == (lower.type, lower.scope, lower.place)
        if upper.type not in ("lstm", "gru") or not is_same_module or readers[lower] > 1:
            continue
        depth = lower.keys.get("layers", 1)
        own = {suffix.replace("_l0", f"_l{depth}"): tensor for suffix, tensor in upper.tensors.items()}
        upper.tensors = lower.tensors | own
        upper.keys["layers"] = depth + 1
        upper.sources = lower.sources


def _names_of(layers: list[Layer]) -> dict[Layer, str]:
    """A layer with tensors is named after its module, so that they have PyTorch's names."""
    names = {}
    taken = {"input"}
    for layer in sorted(layers, key=lambda layer: not layer.tensors):
        is_the_module = layer.tensors or layer.scope.endswith(layer.type)
        wanted = layer.scope if is_the_module and layer.scope else f"{layer.scope}.{layer.type}".lstrip(".")
        name = wanted
        repeats = 1
        while name in taken:
            repeats += 1
            name = f"{wanted}_{repeats}"
        taken.add(name)
        names[layer] = name
    return names


def _is_changing(suffix: str, tensor: Tensor, layer: Layer) -> bool:
    return "stats" not in layer.keys if suffix in _STATISTICS else bool(tensor.requires_grad)


def _check(layers: list[Layer]) -> None:
    if not layers:
        raise Error("the module has no layers")
    owners: dict[int, Layer] = {}  # by a tensor's address
    changing = set()
    for layer in layers:
        if layer.type == "log_softmax":
            raise Error(f"{layer.place}: cannot convert log_softmax, except at the end, before cross_entropy or ctc")
        for suffix, tensor in layer.tensors.items():
            owner = owners.setdefault(tensor.data_ptr(), layer)
            if _is_changing(suffix, tensor, layer):
                changing.add(tensor.data_ptr())
            if owner is not layer and tensor.data_ptr() in changing:
                raise Error(
                    f"{layer.place}: cannot convert {layer.type}: its {suffix} is also used at {owner.place}, "
                    "and cleat's layers cannot share one"
                )


def _frozen(layer: Layer) -> list[str] | bool:
    trained = {suffix: tensor for suffix, tensor in layer.tensors.items() if suffix not in _STATISTICS}
    frozen = [suffix for suffix, tensor in trained.items() if not tensor.requires_grad]
    # `true` would also stop a batch norm's statistics, which requires_grad does not.
    return True if frozen and len(frozen) == len(trained) and layer.type != "batchnorm" else frozen


def list_layers(output: Layer) -> Listing:
    if output.stops_gradient:
        raise Error(f"{output.place}: the output is detached, so nothing would be trained")
    _freeze_detached(output)
    _join_stacks(_needed_for(output))
    layers = _needed_for(output)
    _check(layers)
    names = _names_of(layers)
    listing = Listing([], {}, {}, [])
    for position, layer in enumerate(layers):
        entry = {"type": layer.type, "name": names[layer], **layer.keys}
        sources = [names.get(source, "input") for source in layer.sources]
        if sources != [names[layers[position - 1]] if position else "input"]:
            entry["from"] = sources if len(sources) > 1 else sources[0]
        if frozen := _frozen(layer):
            entry["frozen"] = frozen
        listing.entries.append(entry)
        listing.places[f"model.{position}"] = layer.place or "the module's output"
        for suffix, tensor in layer.tensors.items():
            listing.tensors[f"{names[layer]}.{suffix}"] = tensor
            if _is_changing(suffix, tensor, layer):
                listing.changing.append(f"{names[layer]}.{suffix}")
    return listing
