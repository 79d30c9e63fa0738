"""Compiling a kernel variant to each vendor's machine code, with no GPU. tools/gpu-counts.sh unpacks the compilers."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from tracing import ROOT, output_of

TOOLCHAINS = Path(os.environ["CLEAT_DEV_CACHE"]) / "gpu"
UNPACKED = TOOLCHAINS / "root/usr"
KERNELS = ROOT / "kernels/cl"
NVDISASM = TOOLCHAINS / "nvdisasm/bin/nvdisasm"
TARGETS = {"nvidia": "sm_86", "amd": "gfx1030", "intel": "acm-g10"}

# As in src/runtime/program.c.
OPTIONS = ["-cl-std=CL1.2", "-cl-single-precision-constant", "-cl-denorms-are-zero"]
CLANG = [UNPACKED / "lib/llvm-19/bin/clang", *OPTIONS, "-O3", "-S", "-w"]


@dataclass
class Compiled:
    variant: str
    kernel: str
    registers: int
    scratch: int  # bytes
    simd_width: int = 0  # Intel's compiler narrows it when registers run short
    multiply_add_share: float = 0  # of the instructions in the busiest loop, on NVIDIA


def run(*command: object) -> str:
    return output_of(command, LD_LIBRARY_PATH=str(UNPACKED / "lib/x86_64-linux-gnu"))


def number_after(pattern: str, text: str) -> int:
    found = re.search(pattern + r"\s*(\d+)", text)
    return int(found[1]) if found else 0


def for_amd(variant: str, folder: Path) -> list[Compiled]:
    file, *defines = variant.split()
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={TARGETS['amd']}"]
    library = f"--rocm-device-lib-path={TOOLCHAINS}/rocm/lib/amdgcn/bitcode"
    run(*CLANG, *target, library, *defines, KERNELS / file, "-o", folder / "code")
    kernels = (folder / "code").read_text().split(".amdhsa_kernel ")[1:]
    return [
        Compiled(variant, text.split()[0], number_after("; NumVgprs:", text), number_after("; ScratchSize:", text))
        for text in kernels
    ]


def for_intel(variant: str, folder: Path) -> list[Compiled]:
    file, *defines = variant.split()
    options = " ".join([*OPTIONS, "-w", f"-I{KERNELS}", *defines])
    output = ["--format", "zebin", "-out_dir", folder, "-output", "code", "-output_no_suffix"]
    run(
        UNPACKED / "bin/ocloc",
        "compile",
        "-file",
        KERNELS / file,
        "-device",
        TARGETS["intel"],
        "-options",
        options,
        *output,
    )
    found = []
    for text in (folder / "code").read_text("latin-1").split("\n  - name:")[1:]:
        if width := number_after("simd_size:", text):
            buffers = re.search(r"per_thread_memory_buffers:\n(( {6}.*\n)+)", text)
            scratch = sum(map(int, re.findall(r" size:\s*(\d+)", buffers[1]))) if buffers else 0
            found.append(Compiled(variant, text.split()[0], number_after("grf_count:", text), scratch, width))
    return found


def share_of_multiply_adds(cubin: Path) -> float:
    operations: list[str] = []
    labels: dict[str, int] = {}
    loops: list[list[str]] = []
    for line in run(NVDISASM, "-c", cubin).splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(operations)
        if instruction := re.match(r"\s+/\*\w+\*/\s+(?:@!?U?P\w+ )?(\w+)(?:.*(\.L\w+))?", line):
            operations.append(instruction[1])
            if instruction[1] == "BRA" and instruction[2] in labels:
                loops.append(operations[labels[instruction[2]] :])
    busiest = max(loops, key=lambda loop: loop.count("FFMA"))
    return busiest.count("FFMA") / len(busiest)


def for_nvidia(variant: str, folder: Path) -> list[Compiled]:
    """NVIDIA's own register allocator and scheduler, behind another front end."""
    file, *defines = variant.split()
    target = ["-target", "nvptx64-unknown-nvidiacl", "-march=sm_80", "-fdenormal-fp-math=preserve-sign"]
    library = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", UNPACKED / "lib/clc/nvptx64--nvidiacl.bc"]
    run(*CLANG, *target, *library, *defines, KERNELS / file, "-o", folder / "ptx")
    assemble = f"ptxas -v -arch={TARGETS['nvidia']} {folder}/ptx -o {folder}/cubin 2>&1"
    kernels = run("sh", "-c", assemble).split("Compiling entry function '")[1:]
    share = share_of_multiply_adds(folder / "cubin") if "-DSLAB_DEPTH" in variant else 0
    return [
        Compiled(
            variant, text.split("'")[0], number_after("Used", text), number_after(r"properties for \w+", text), 0, share
        )
        for text in kernels
    ]


def has_compiler(vendor: str) -> bool:
    return vendor != "nvidia" or shutil.which("ptxas") is not None


def source_with_includes(file: str) -> str:
    text = (KERNELS / file).read_text()
    return text + "".join(map(source_with_includes, re.findall(r'#include "(.+)"', text)))


@cache
def fingerprint(vendor: str, file: str) -> str:
    """Of all that a result depends on, besides its defines. The unpacked compilers never change."""
    version = run("ptxas", "--version") if vendor == "nvidia" else ""
    return vendor + version + Path(__file__).read_text() + source_with_includes(file)


def compile_variant(vendor: str, variant: str) -> list[Compiled]:
    inputs = fingerprint(vendor, variant.split()[0]) + variant
    kept = TOOLCHAINS / "results" / hashlib.sha256(inputs.encode()).hexdigest()
    if kept.exists():
        return [Compiled(**fields) for fields in json.loads(kept.read_text())]
    kept.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept.parent) as name:
        folder = Path(name)
        kernels = {"nvidia": for_nvidia, "amd": for_amd, "intel": for_intel}[vendor](variant, folder)
        if not kernels:
            raise SystemExit(f"the {vendor} compiler reported no kernel in {variant}")
        (folder / "result").write_text(json.dumps([asdict(kernel) for kernel in kernels]))
        (folder / "result").replace(kept)
    return kernels
