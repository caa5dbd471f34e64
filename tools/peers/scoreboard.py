"""What the scoreboards share: running kiln and Mesa on the same files, and comparing their figures."""

import argparse
import json
import runpy
import statistics
import struct
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "corpus"))

from corpuslib import driver

MESA = runpy.run_path(str(HERE / "mesa-r600"))
BACKENDS = ("sfn", "sfn-sb", "tgsi-sb", "backports")
# A time is the least of this many processes, each of which sees a shader once.
PROCESSES = 3

Row = dict[str, Any]
# By the shader's name. One that was refused has no row.
Rows = dict[str, Row]
# By a compiler's name, a run of each of its configurations.
Compilers = dict[str, list[Callable[[], Rows]]]


def arguments(description: str | None) -> argparse.ArgumentParser:
    def program(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("kiln", type=program, help="the kiln executable")
    parser.add_argument("--other", type=program, metavar="KILN", help="another build, to time in the same runs")
    parser.add_argument("--runs", type=int, choices=range(1, 100), default=1, metavar="N", help="how often to time everything (1)")
    parser.add_argument("--corpus", type=Path, default=driver.default_dir("shaderkiln-corpus"))
    parser.add_argument("--chip", choices=MESA["CHIPS"], default="cypress")
    parser.add_argument("--json", action="store_true")
    return parser


def run(folder: Path, *command: str | Path) -> list[Row]:
    """The lines of JSON that a compiler prints, without those of the inputs that it refuses."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{command[0]} ended with status {done.returncode}: {done.stderr[-300:]}")
    return [row for row in map(json.loads, done.stdout.splitlines()) if "error" not in row]


def run_mesa(folder: Path, chip: str, backend: str, *more: str) -> list[Row]:
    rows = run(folder, HERE / "mesa-r600", "--chip", chip, "--backend", backend, "--clock", "cpu", "--quick", *more)
    return [row | {"compile_us": row["program_link_us"]} for row in rows]


def run_kiln(folder: Path, chip: str, kiln: Path, *more: str) -> list[Row]:
    return run(folder, kiln, "compile", "-t", chip, "--json", *more)


def decoded(raw: Path, chip: str) -> Row:
    """The figures of the words that kiln emitted, by the decoder that counts Mesa's."""
    code = [word for (word,) in struct.iter_unpack("<I", raw.read_bytes())]
    figures: Row = MESA["count"](code, MESA["CHIPS"][chip][1])
    return figures | {"dwords": len(code)}


def least(results: list[Rows], keys: Iterable[str]) -> Rows:
    """For each shader and each figure apart."""
    found = {name: [rows[name] for rows in results if name in rows] for any_rows in results for name in any_rows}
    return {name: {key: min(row[key] for row in rows) for key in keys if key in rows[0]} for name, rows in found.items()}


def timed_run(compilers: Compilers, figures: Iterable[str]) -> dict[str, Rows]:
    """Each compiler's best, over its configurations. They take turns, so that a busy spell slows them all."""
    results: dict[str, list[Rows]] = {name: [] for name in compilers}
    for _ in range(PROCESSES):
        for name, configurations in compilers.items():
            results[name] += [run() for run in configurations]
    return {name: least(rows, (*figures, "compile_us")) for name, rows in results.items()}


def speeds(runs: list[dict[str, Rows]]) -> dict[str, list[dict[str, float]]]:
    """How many times as fast kiln was as each rival, in each run."""

    def speed(ours: Rows, theirs: Rows) -> dict[str, float]:
        ratios = [theirs[name]["compile_us"] / row["compile_us"] for name, row in ours.items() if name in theirs]
        return {"geomean": statistics.geometric_mean(ratios), "least": min(ratios)}

    return {rival: [speed(run["kiln"], run[rival]) for run in runs] for rival in runs[0] if rival != "kiln"}


def totals(ours: Rows, mesa: Rows, names: list[str], figures: Iterable[str]) -> Row:
    return {key: {"kiln": sum(ours[n][key] for n in names), "mesa": sum(mesa[n][key] for n in names)} for key in figures}


def excess(ours: Rows, mesa: Rows, names: list[str], figure: str) -> dict[str, int]:
    """The shaders for which kiln's figure is over Mesa's, and by how much, the worst first."""
    behind = {name: ours[name][figure] - mesa[name][figure] for name in names}
    return {name: extra for name, extra in sorted(behind.items(), key=lambda item: -item[1]) if extra > 0}


def show_speeds(by_rival: dict[str, list[dict[str, float]]]) -> None:
    for rival, runs in by_rival.items():
        for run in runs:
            print(f"times as fast as {rival}: {run['geomean']:.2f} geometric mean, {run['least']:.2f} at least")


def show_totals(title: str, by_figure: Row) -> None:
    print(f"\n{title:<14}{'kiln':>8}{'Mesa':>8}{'ratio':>8}")
    for figure, n in by_figure.items():
        print(f"{figure:<14}{n['kiln']:>8}{n['mesa']:>8}{n['kiln'] / max(n['mesa'], 1):>8.3f}")


def show_excess(title: str, by_name: dict[str, int]) -> None:
    print(f"{title}: {len(by_name)}")
    for name, extra in list(by_name.items())[:10]:
        print(f"  +{extra} {name}")
