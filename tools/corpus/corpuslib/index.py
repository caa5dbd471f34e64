"""Reads a set's index, for the tools that run the corpus."""

import json
from collections.abc import Container
from pathlib import Path


def modules(set_dir: Path, stages: Container[str] | None = None, group: str | None = None) -> dict[str, Path]:
    """Each SPIR-V module of the set, or those of `stages` and of `group`, by its name."""
    rows = map(json.loads, (set_dir / "index.jsonl").read_text().splitlines())
    chosen = (row for row in rows if (stages is None or row["stage"] in stages) and group in (None, row.get("group")))
    return {row["name"]: set_dir / row["files"]["spirv"] for row in chosen}
