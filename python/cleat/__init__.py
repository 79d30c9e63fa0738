"""Train neural networks on any OpenCL device.

`train` runs a model file, or a dict of the same form, and `load` opens what it saves.
`cleat.torch` trains PyTorch modules.
"""

from cleat._library import version as _version
from cleat._messages import Error, Notice
from cleat._model import Model, load
from cleat._training import Run, train

__all__ = ["Error", "Model", "Notice", "Run", "load", "train"]
__version__ = _version()
