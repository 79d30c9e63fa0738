"""Compares cleat's log-mel frames with librosa's, and its scaled photographs with Pillow's.

    python benchmarks/check_inputs.py --audio RECORDING... --images PHOTOGRAPH...

It needs librosa, pillow and safetensors. A saved model that passes on its input shows what cleat has read.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import librosa
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors.numpy import save_file

CLEAT = Path(__file__).parents[1] / "build" / "cleat"


def as_strings(value: object) -> object:
    if isinstance(value, dict):
        return {key: as_strings(item) for key, item in value.items()}
    return [as_strings(item) for item in value] if isinstance(value, list) else str(value)


def read_by_cleat(description: Mapping[str, object], paths: Sequence[str]) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        model, out = f"{folder}/model.safetensors", f"{folder}/out.npy"
        save_file({}, model, {"cleat_format": "2", "cleat_model": json.dumps(as_strings(description))})
        subprocess.run([CLEAT, "predict", model, *paths, "--out", out], check=True)
        return np.asarray(np.load(out), np.float32)


def compare_frames(paths: Sequence[str], rate: int, mels: int) -> float:
    settings = {"sample_rate": rate, "mels": mels, "window_ms": 25, "hop_ms": 10, "lowercase": "false"}
    learnt = {"mean": [0] * mels, "deviation": [1] * mels, "alphabet": "".join(map(chr, range(256, 255 + mels)))}
    description = {"input": {"shape": [9, mels]}, "model": ["scale"], "loss": "ctc", "audio": settings | learnt}
    worst = 0.0
    for path, frames in zip(paths, read_by_cleat(description, paths), strict=True):
        samples, _ = librosa.load(path, sr=rate)
        power = librosa.feature.melspectrogram(
            y=samples, sr=rate, n_fft=rate // 40, hop_length=rate // 100, n_mels=mels
        )
        expected = np.log(power.T + 1e-7)
        worst = max(worst, np.abs(frames[: len(expected)] - expected).max())
    return worst


def compare_pixels(paths: Sequence[str], height: int, width: int) -> tuple[float, float]:
    """The mean and the largest difference, in steps of 255."""
    shape = [3, height, width]
    description = {
        "input": {"shape": shape, "classes": list(range(3 * height * width))},
        "model": ["flatten"],
        "loss": "cross_entropy",
        "images": {"size": shape[1:], "channels": 3, "fit": "crop", "zoom": 1, "flip": "true"},
    }
    upright = (ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths)
    expected = np.array([ImageOps.fit(image, (width, height), Image.Resampling.BILINEAR) for image in upright])
    differences = np.abs(255 * read_by_cleat(description, paths).reshape(-1, *shape) - expected.transpose(0, 3, 1, 2))
    return differences.mean(), differences.max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audio", nargs="+", default=[])
    parser.add_argument("--images", nargs="+", default=[])
    given = parser.parse_args()
    for rate, mels in [(8000, 40), (16000, 80)] if given.audio else []:
        print(f"{mels} mels at {rate} Hz: the largest difference is {compare_frames(given.audio, rate, mels):.2g}")
    if given.images:
        mean, largest = compare_pixels(given.images, 48, 64)
        print(f"pixels: the mean difference is {mean:.2g}, and the largest {largest:.2g}")


if __name__ == "__main__":
    main()
