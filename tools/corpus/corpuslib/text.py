"""The sets of GLSL text: what the other sets were made from, before any upgrade, and piglit's compiler tests."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import originals, shader_test
from .apps import Recipe
from .debs import Files, read_package
from .glsl import STAGES

Row = dict[str, Any]
# A set, a row of its index without the paths, and the contents of the row's files by their paths.
Entry = tuple[str, Row, dict[str, str]]

SETS = ("apps", "piglit", "pipelines", "compiler")
# One character for each byte, so that the text stays as it was saved.
_ENCODING = "latin-1"
_PIGLIT = rf"/piglit/((?:generated_)?tests/.*\.(?:shader_test|{'|'.join(STAGES.values())}))$"


def build(root: Path, recipes: Sequence[Recipe]) -> None:
    """Write `root/text`, unless it is up to date. It follows the indexes of the sets of SPIR-V."""
    indexes = {name: (root / name / "index.jsonl").read_text() for name in SETS[:3]}
    modules = ("text", "debs", "originals", "recipes", "shader_test")
    code = [Path(__file__).with_name(f"{name}.py").read_text() for name in modules]
    stamp = hashlib.sha256("".join([*code, *indexes.values()]).encode()).hexdigest()
    folder, partial = root / "text", root / "text.partial"
    if (folder / "stamp").exists() and (folder / "stamp").read_text() == stamp:
        return
    rows = {name: [json.loads(line) for line in index.splitlines()] for name, index in indexes.items()}
    apps = [entry for recipe in recipes for entry in _applications(root / "apps", recipe)]
    shutil.rmtree(partial, ignore_errors=True)
    _write(partial, [*apps, *_piglit(root, rows, apps)])
    (partial / "stamp").write_text(stamp)
    shutil.rmtree(folder, ignore_errors=True)
    partial.replace(folder)


def _saved_files(package: str, pattern: str, keep: Callable[[str], bool] = bool) -> Files:
    """With the line ends and the bytes outside ASCII that the other sets drop."""
    return read_package(package, pattern, keep, lambda data: data.decode(_ENCODING))[1]


def _by_path(name: str, stages: dict[str, str]) -> dict[str, str]:
    return {f"{name}.{STAGES[stage]}": text for stage, text in stages.items()}


def _applications(apps_dir: Path, recipe: Recipe) -> Iterator[Entry]:
    state = json.loads((apps_dir / recipe.package / "build.json").read_text())
    converted = {row["name"].rpartition(".")[0] for row in state["rows"]}
    for program in recipe.programs(_saved_files(recipe.package, recipe.pattern)):
        if (name := f"{recipe.package}/{program.name}") in converted:
            stages = originals.stages(recipe.package, program)
            if has_stand_in := list(stages) == ["fragment"]:
                stages = {"vertex": originals.stand_in_vertex(stages["fragment"])} | stages
            yield "apps", {"name": name, "has_stand_in": has_stand_in}, _by_path(name, stages)


def _test_name(path: str) -> str:
    return path.partition("/")[2].removesuffix(".shader_test")


def _piglit(root: Path, rows: dict[str, list[Row]], apps: list[Entry]) -> Iterator[Entry]:
    names = {row["name"] for row in rows["piglit"] + rows["pipelines"]}
    files = _saved_files("piglit", _PIGLIT, lambda path: not path.endswith(".shader_test") or _test_name(path) in names)
    tests = {_test_name(path): text for path, text in files.items() if path.endswith(".shader_test")}
    for row in rows["piglit"]:
        stage = {row["stage"]: _as_piglit_runs(tests[row["name"]])[row["stage"]]}
        yield "piglit", {"name": row["name"]}, _by_path(row["name"], stage)
    programs = {row["name"]: contents for _, row, contents in apps}
    for name, linked in ((row["name"], row["files"]["shader_test"]) for row in rows["pipelines"]):
        # The upgraded text supplies what was added: a plain fragment shader, or captures.
        upgraded = shader_test.program(shader_test.sections((root / "pipelines" / linked).read_text()))
        stages = upgraded | (_as_piglit_runs(tests[name]) if name in tests else {})
        yield "pipelines", {"name": name}, programs.get(name) or _by_path(name, stages)
    yield from filter(None, (_compiler_test(path, text) for path, text in files.items()))


def _as_piglit_runs(text: str) -> dict[str, str]:
    """shader_runner gives a stage with no #version the one that the test requires."""
    test = shader_test.sections(text)
    version = shader_test.required_version(test)
    head = f"#version {version}{' es' if version >= 300 and 'GLSL ES' in test['require'] else ''}\n"
    stages = shader_test.program(test)
    if "vertex shader passthrough" in test and version < 130:
        stages["vertex"] = stages["vertex"].replace("in ", "attribute ", 1)
    return {stage: source.removeprefix("\n") if "#version " in source else head + source for stage, source in stages.items()}


def _compiler_test(path: str, text: str) -> Entry | None:
    config = re.search(r"\[config\](.*?)\[end config\]", text, re.DOTALL)
    fields = {key: value.strip() for key, value in re.findall(r"(\w+):(.*)", config[1])} if config else {}
    if path.endswith(".shader_test") or "expect_result" not in fields or fields.get("require_extensions"):
        return None
    is_valid, is_linked = fields["expect_result"] == "pass", fields.get("check_link") == "true"
    return "compiler", {"name": path, "version": fields["glsl_version"], "is_valid": is_valid, "is_linked": is_linked}, {path: text}


def _write(folder: Path, entries: Iterable[Entry]) -> None:
    lines: dict[str, list[str]] = {name: [] for name in SETS}
    for set_name, row, contents in entries:
        for path, text in contents.items():
            (folder / set_name / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / set_name / path).write_bytes(text.encode(_ENCODING))
        lines[set_name].append(json.dumps(row | {"files": list(contents)}) + "\n")
    for set_name, index in lines.items():
        (folder / set_name / "index.jsonl").write_text("".join(sorted(index)))
        print(f"text/{set_name}: {len(index)} entries")
