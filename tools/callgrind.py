"""Counts the host's work for each compile. Unlike times, the counts repeat, whatever else the machine is doing."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Compile:
    """One compile's counts, and its line of `kiln compile --json`."""

    instructions: int
    mispredictions: int
    report: dict[str, Any]


def read_dump(dump: Path, report: dict[str, Any]) -> Compile:
    fields = dict(line.split(":", 1) for line in dump.read_text().splitlines() if line.startswith(("events:", "totals:")))
    totals = dict(zip(fields["events"].split(), map(int, fields["totals"].split()), strict=True))
    return Compile(totals["Ir"], totals["Bcm"] + totals["Bim"], report)


def count(kiln: Path, shaders: Sequence[Path], *flags: str) -> list[Compile]:
    """The command reads the clock once before and once after each compile, so every second dump is one compile."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--tool=callgrind", "--branch-sim=yes", "--dump-before=clock_gettime*", f"--callgrind-out-file={folder}/out"]
        command: list[str | Path] = ["valgrind", "--quiet", *options, kiln.resolve(), "compile", *shaders, *flags, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{kiln} ended with status {done.returncode}: {done.stderr[-1000:]}")
        if len(list(Path(folder).glob("out.*"))) != 2 * len(shaders):
            sys.exit(f"{kiln} did not read the clock just twice for each of the {len(shaders)} shaders")
        reports = map(json.loads, done.stdout.splitlines())
        return [read_dump(Path(folder, f"out.{2 * number}"), report) for number, report in enumerate(reports, 1)]
