"""Train a `torch.nn.Module` on any OpenCL device. Only this part of the package imports PyTorch."""

from cleat.torch._fit import convert, fit

__all__ = ["convert", "fit"]
