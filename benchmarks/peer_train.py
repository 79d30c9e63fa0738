"""Train the reference models in PyTorch: peer_train.py ocr|mlp DATA_DIR EPOCHS prints a line an epoch."""

import gzip
import pathlib
import random
import sys
import time
import unicodedata
from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

Line = tuple[torch.Tensor, str]


def edit_distance(a: str, b: str) -> int:
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        last, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(last[j] + 1, row[-1] + 1, last[j - 1] + (x != y)))
    return row[-1]


def read_lines(folder: pathlib.Path) -> Iterator[Line]:
    from PIL import Image

    for png in sorted(folder.glob("*.png")):
        image = Image.open(png).convert("L")
        image = image.resize((round(image.width * 32 / image.height), 32), Image.BOX)
        text = unicodedata.normalize("NFC", png.with_suffix(".gt.txt").read_text().strip())
        yield torch.from_numpy(1 - np.asarray(image, np.float32) / 255), text


def ocr(data: pathlib.Path, epochs: int) -> None:
    train, valid, test = (list(read_lines(data / part)) for part in ("train", "valid", "test"))
    alphabet = [""] + sorted({c for _, text in train for c in text})
    index = {c: k for k, c in enumerate(alphabet)}

    def block(i: int, o: int) -> list[nn.Module]:
        return [nn.Conv2d(i, o, 3, padding=1), nn.BatchNorm2d(o), nn.ReLU(), nn.MaxPool2d(2)]

    net = nn.ModuleList(
        [
            nn.Sequential(*block(1, 16), *block(16, 32)).to(memory_format=torch.channels_last),
            nn.LSTM(256, 128, batch_first=True, bidirectional=True),
            nn.Sequential(nn.Dropout(0.2), nn.Linear(256, len(alphabet))),
        ]
    )
    opt = torch.optim.Adam(net.parameters(), 2e-3, fused=True)

    def logits(batch: list[Line]) -> torch.Tensor:
        width = -(-max(x.shape[1] for x, _ in batch) // 32) * 32
        x = torch.stack([F.pad(x, (0, width - x.shape[1])) for x, _ in batch])[:, None]
        return net[2](net[1](net[0](x).flatten(1, 2).transpose(1, 2))[0])

    def cer(lines: list[Line]) -> float:
        errors = 0
        for x, text in lines:
            path = logits([(x, text)])[0, : x.shape[1] // 4].argmax(-1).unique_consecutive()
            errors += edit_distance("".join(alphabet[k] for k in path), text)
        return errors / sum(len(text) for _, text in lines)

    for epoch in range(1, epochs + 1):
        start = time.perf_counter()
        random.shuffle(train)
        ordered = [
            line for k in range(0, len(train), 320) for line in sorted(train[k : k + 320], key=lambda s: s[0].shape[1])
        ]
        batches = [ordered[k : k + 16] for k in range(0, len(ordered), 16)]
        random.shuffle(batches)
        net.train()
        for batch in batches:
            labels = torch.tensor([index[c] for _, text in batch for c in text])
            loss = F.ctc_loss(
                logits(batch).log_softmax(-1).transpose(0, 1),
                labels,
                [x.shape[1] // 4 for x, _ in batch],
                [len(text) for _, text in batch],
                reduction="sum",
                zero_infinity=True,
            ) / len(batch)
            opt.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(net.parameters(), 5)
            opt.step()
        seconds = time.perf_counter() - start
        net.eval()
        with torch.no_grad():
            scores = " ".join(
                f"{name}_cer {cer(lines):.4f}" for name, lines in (("valid", valid), ("test", test)) if lines
            )
        print(f"epoch {epoch} seconds {seconds:.1f} {scores}", flush=True)


def mlp(data: pathlib.Path, epochs: int) -> None:
    def idx(name: str, skip: int) -> torch.Tensor:
        return torch.from_numpy(np.frombuffer(gzip.open(data / name).read()[skip:], np.uint8).copy())

    x, xv = (idx(f"{p}-images-idx3-ubyte.gz", 16).view(-1, 784) / 255 for p in ("train", "t10k"))
    y, yv = (idx(f"{p}-labels-idx1-ubyte.gz", 8).long() for p in ("train", "t10k"))
    net = nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10))
    opt = torch.optim.Adam(net.parameters(), fused=True)
    for epoch in range(1, epochs + 1):
        start = time.perf_counter()
        for rows in torch.randperm(len(x)).split(128):
            opt.zero_grad()
            F.cross_entropy(net(x[rows]), y[rows]).backward()
            opt.step()
        seconds = time.perf_counter() - start
        print(
            f"epoch {epoch} seconds {seconds:.2f} accuracy {(net(xv).argmax(1) == yv).float().mean():.4f}", flush=True
        )


if __name__ == "__main__":
    torch.manual_seed(1)
    random.seed(1)
    torch.set_flush_denormal(True)
    {"ocr": ocr, "mlp": mlp}[sys.argv[1]](pathlib.Path(sys.argv[2]), int(sys.argv[3]))
