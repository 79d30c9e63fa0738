"""Running gpu-tracer, and reading what it prints. See trace.h and tracer.c."""

import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRACER = ROOT / "build/gpu-tracer"
VENDORS = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel"}

# The defaults alone are counted.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("CLEAT_")}
ENVIRONMENT |= {"CLEAT_CACHE_DIR": os.devnull, "OCL_ICD_VENDORS": "pocl.icd"}


@dataclass
class Launch:
    kernel: str
    work_items: int
    multiply_adds: int
    thread_seconds: float


@dataclass
class Step:
    launches: list[Launch] = field(default_factory=list)
    uploads: int = 0
    blocking_calls: int = 0

    def add(self, kind: str, words: list[str]) -> None:
        if kind == "launch":
            self.launches.append(Launch(words[0], int(words[1]), int(words[2]), float(words[3])))
        self.uploads += kind == "upload"
        self.blocking_calls += kind == "block"


@dataclass
class Trace:
    steps: dict[str, Step]
    variants: set[str]


def output_of(command: Sequence[object], **variables: str) -> str:
    done = subprocess.run(list(map(str, command)), env=ENVIRONMENT | variables, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def trace(vendor: str, *arguments: object) -> Trace:
    found = Trace({}, set())
    step = Step()
    for kind, *words in map(str.split, output_of([TRACER, *arguments], DISGUISE=vendor).splitlines()):
        if kind == "step":
            step = Step()
            if words:
                found.steps[words[0]] = step
        elif kind == "variant":
            found.variants.add(" ".join(words))
        else:
            step.add(kind, words)
    return found


def copy_one_line(folder: Path) -> None:
    """Enough batches for the buffer pool and the staging memory to settle."""
    for number in range(16 * 60):
        shutil.copy(ROOT / "tests/released/line.png", folder / f"{number}.png")
        (folder / f"{number}.txt").write_text("cleat")


def steady_steps(vendor: str, lines: Path | None) -> list[Step]:
    """The later half of an epoch of the reference recogniser, with augmentation."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not lines:
            copy_one_line(folder)
        model = (ROOT / "benchmarks/ocr.yaml").read_text()
        data = f"data: {{train: {{lines: '{lines or folder}', height: 32, augment: true}}}}\n"
        (folder / "model.yaml").write_text(data + model[model.index("model:") :])
        output = output_of([TRACER, "train", folder / "model.yaml", folder / "run"], DISGUISE=vendor)
    steps = [Step()]
    for kind, *words in map(str.split, output.splitlines()):
        steps[-1].add(kind, words)
        if kind == "launch" and words[0] == "update":
            steps.append(Step())
    return steps[len(steps) // 2 : -1]


def median_thread_ms(steps: list[Step]) -> float:
    ends = [step.launches[-1].thread_seconds for step in steps]
    return 1e3 * statistics.median(later - earlier for earlier, later in zip(ends, ends[1:], strict=False))
