"""The predicting workloads in ONNX Runtime, exported from PyTorch."""

import io
import os
import warnings
from collections.abc import Callable
from functools import partial

import onnxruntime
import torch

from peer_networks import PREDICTORS
from peer_workloads import Object, Step, Workloads


def predict(make: Callable[[], Object], shape: tuple[int, ...]) -> Step:
    x, exported = torch.randn(shape), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(make().eval(), x, exported, input_names=["x"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(exported.getvalue(), options, providers=["CPUExecutionProvider"])
    inputs = {"x": x.numpy()}
    return lambda: session.run(None, inputs)


WORKLOADS: Workloads = {name: partial(predict, *parts) for name, parts in PREDICTORS.items()}
