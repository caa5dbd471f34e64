"""Turns a program with a geometry shader, tessellation or transform feedback into a linked pipeline."""

import json
import re
import zlib
from collections.abc import Iterator
from typing import Any

from . import glsl, linking, shader_test, spirv, uniforms
from .glsl import Unsupported
from .output import Output
from .spirv import Module

_LEFT_OUT = (
    # Undefined results, and what is not core GLSL.
    r"(?i:bounds|oob|undef|uninit|invalid)|compatibility|arb_geometry_shader4|spec/(amd|intel|nv|mesa|oes|EXT)_"
    # Copies of the GLSL 4.00 tests, and tests of one stage.
    r"|generated_tests/spec/(arb_gpu_shader_fp64|glsl-[1-3]\.[0-4]0|glsl-4\.[1-6]0)|/(vs_in|inout)/"
)
PATTERN = rf"^(?!.*(?:{_LEFT_OUT})).*/piglit/(?:generated_)?tests/(spec/.*)\.shader_test$"

CAPTURED = "@captured"
# Generated families repeat one pipeline around each function or type. One in so many is kept; the first match counts.
_THINNED = {
    r"(glsl-4\.00|int64)/execution/(built-in-f|conversion)": 60,
    r"built-in-functions|shader_precision": 24,
    r"/t[ce]s-input/": 3,
}
# One in so many programs is also taken with its outputs captured.
_CAPTURED_ONE_IN = 5
_MAX_DRAWS = 3
_BUFFERS = 4
# What OpenGL promises to capture in one buffer.
_MAX_BUFFER_BYTES = 256
_PLAIN_FRAGMENT = "out vec4 colour;\nvoid main() { colour = vec4(1); }"
_OUTPUT = r"(?m)^[ \t]*(?:(?:flat|smooth|centroid|noperspective)\s+)*out\s+(\w+)\s+\w+\s*(?:\[(\d+)\])?\s*;"
_LATER_FEATURES = r"xfb_|\blocation\b|\]\s*\[\w*\]\s*;|\\\n|gl_PerVertex"
_TYPE = r"float|u?int|[iu]?vec(\d)|mat(\d)(?:x(\d))?"


def _one_in(count: int, name: str) -> bool:
    return zlib.crc32(name.encode()) % count == 0


def variants(name: str, text: str) -> Iterator[str]:
    """What to add to a program's name, for each pipeline that is made of it."""
    if "link error" in text or not _one_in(next((n for part, n in _THINNED.items() if re.search(part, name)), 1), name):
        return
    has_stages = re.search(r"(?m)^\[(geometry|tessellation \w+) shader\]", text)
    if has_stages or "xfb_offset" in text:
        yield ""
    is_application = not name.startswith("spec/")
    if (has_stages or is_application) and _one_in(_CAPTURED_ONE_IN, CAPTURED + name):
        yield CAPTURED


def convert(name: str, text: str) -> Output:
    test = shader_test.sections(text)
    program = {stage: glsl.strip_comments(source) for stage, source in shader_test.program(test).items()}
    if "vertex" not in program or ("tessellation control" in program and "tessellation evaluation" not in program):
        raise Unsupported("not a whole pipeline")
    program.setdefault("fragment", _PLAIN_FRAGMENT)
    original = shader_test.required_version(test)
    if name.endswith(CAPTURED):
        last = list(program)[-2]
        program[last] = _capture(glsl.upgrade(program, 450, original)[last], name)
    sources = {stage: _upgrade(program, stage, original) for stage in program}
    binaries = linking.link(sources, {stage: glsl.compiled(stage, source) for stage, source in sources.items()})
    modules = [Module(glsl.validated(binary)) for binary in binaries.values()]

    paths = [f"{name}.{glsl.STAGES[stage]}.spv" for stage in binaries]
    files = {"spirv": paths, "shader_test": f"{name}.shader_test", "uniforms": f"{name}.json"}
    contents = dict(zip(paths, binaries.values()))
    # Mesa's linker wants one version for all stages.
    version = max(map(glsl.declared_version, sources.values()))
    contents[f"{name}.shader_test"] = shader_test.link_test(glsl.upgrade(program, version, original), version)
    contents[f"{name}.json"] = json.dumps(_uniforms(test, sources, modules), separators=(",", ":")).encode()
    row: dict[str, Any] = {"name": name, "stages": list(binaries), "group": _group(sources, modules), "files": files}
    if "tessellation evaluation" in sources:
        row["patch_vertices"] = _patch_vertices(text)
    return Output(contents, [row])


def _upgrade(program: dict[str, str], stage: str, original: int) -> str:
    """In the lowest version that is sure to do, since glslang starts three times faster on 3.30 than on 4.50."""
    extensions = set(re.findall(r"#\s*extension\s+(\w+)", program[stage])) - {"GL_ARB_tessellation_shader"}
    needs_more = extensions or original > 400 or re.search(_LATER_FEATURES, program[stage])
    version = 450 if needs_more else max(original, 400 if stage.startswith("tessellation") else 330)
    return glsl.upgrade(program, version, original)[stage]


def _capture(source: str, name: str) -> str:
    """Capture each output of a plain type. The name picks how many buffers take turns, and the gap after a value."""
    choice = zlib.crc32(name.encode())
    ends, gap = [0] * (1 + choice % _BUFFERS), 4 * (choice // _BUFFERS % 2)
    count = 0

    def qualify(output: re.Match[str]) -> str:
        nonlocal count
        type_, buffer = re.fullmatch(_TYPE, output[1]), count % len(ends)
        if not type_:
            return output[0]
        columns = int(type_[2] or 1)
        size = 4 * columns * int(type_[1] or type_[3] or columns) * int(output[2] or 1)
        if ends[buffer] + size > _MAX_BUFFER_BYTES:
            return output[0]
        offset, ends[buffer], count = ends[buffer], ends[buffer] + size + gap, count + 1
        return f"layout(xfb_buffer = {buffer}, xfb_offset = {offset}) {output[0].strip()}"

    captured = re.sub(_OUTPUT, qualify, source)
    if not count:
        raise Unsupported("no output to capture")
    return captured


def _uniforms(test: dict[str, str], sources: dict[str, str], modules: list[Module]) -> list[list[dict[str, Any]]]:
    """The uniform buffers of all stages, at a few of the test's draws; none if they cannot be worked out."""
    draws = [shader_test.Draw((0, 0, 0, 0), values, [], (-1, -1, 1, 1)) for values in shader_test.uniforms_at_draws(test)]
    try:
        layouts = [uniforms.Layout(module, "\n".join(sources.values())) for module in modules]
        found = [{b["binding"]: b for layout in layouts for b in layout.buffers(draw)} for draw in draws]
    except Unsupported:
        return []
    distinct = list({json.dumps(buffers): list(buffers.values()) for buffers in found if buffers}.values())
    return distinct[:: max(1, -(-len(distinct) // _MAX_DRAWS))]


def _patch_vertices(text: str) -> int:
    given = re.search(r"patch parameter vertices (\d+)", text)
    return int(given[1]) if given else 4 if re.search(r"draw rect (ortho )?patch", text) else 3


def _group(sources: dict[str, str], modules: list[Module]) -> str:
    if any(module.capabilities & spirv.FLOAT64_AND_INT64_CAPABILITIES for module in modules):
        return "wide"
    if any("xfb_offset" in source for source in sources.values()):
        return "stream-out"
    return "tessellation" if "tessellation evaluation" in sources else "geometry"
