"""What the peers' workloads share."""

from collections.abc import Callable
from typing import Any, TypeAlias

Step = Callable[[], object]
Workloads = dict[str, Callable[[], Step]]
Object: TypeAlias = Any  # a tensor, module or tree of a peer that may not be installed

LSTMS = {  # batch, steps, inputs, units, bidirectional
    "lstm-small": (10, 20, 11, 50, False),
    "lstm-bi": (32, 100, 40, 128, True),
    "lstm-medium": (32, 100, 128, 256, False),
    "lstm-large": (64, 50, 512, 512, False),
}
