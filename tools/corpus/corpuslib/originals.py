"""An application's stages as the application itself hands them to OpenGL, where the recipes leave that to the upgrade."""

import re

from . import glsl
from .apps import Program

# What an application puts before every shader on the desktop, besides what its recipe adds.
_PREAMBLES = {
    "mgba-common": "#version 120\n",
    "minetest-data": "#version 120\n#define lowp\n#define mediump\n#define highp\n",
    "openmsx-data": "#version 110\n",
    "solvespace": "#version 120\n",
}
_VERSION = r"(?m)^[ \t]*#[ \t]*version\b.*\n"
# What a recipe sets otherwise than its application, as it makes no difference after the upgrade.
_CORRECTIONS = {
    # GLSL 1.10 has no precision.
    "glmark2-data": (r"(?m)^(#define \w+_OR_DEFAULT) highp$", r"\1"),
    # It turns the extension on wherever the driver has it.
    "openmw-data": (r"#if 0(\s+#extension GL_EXT_gpu_shader4)", r"#if 1\1"),
}
_INPUT = r"(?m)^\s*(?:in|varying)\s+(\w+)\s+(\w+)\s*(\[\d+\])?\s*;"


def stages(package: str, program: Program) -> dict[str, str]:
    """An application puts its macros after a file's #version, and a recipe puts them before."""
    found = {}
    for stage, source in program.stages.items():
        text = _PREAMBLES.get(package, "") + (re.sub(*_CORRECTIONS[package], source) if package in _CORRECTIONS else source)
        versions = re.findall(_VERSION, text)
        is_in_place = len(versions) == 1 and glsl.strip_comments(text).lstrip().startswith(versions[0].strip())
        found[stage] = text if is_in_place or not versions else versions[0] + re.sub(_VERSION, "", text)
    return found


def stand_in_vertex(fragment: str) -> str:
    """A vertex shader in the dialect of a lone fragment shader, which feeds each of its inputs from an attribute."""
    version, code = glsl.declared_version(fragment), glsl.strip_comments(fragment)
    takes, gives = ("attribute", "varying") if version < 130 else ("in", "out")
    inputs = sorted(set(re.findall(_INPUT, code)))
    head = "".join(f"{takes} {type_} attr_{name};\n{gives} {type_} {name}{size};\n" for type_, name, size in inputs)
    copies = ["gl_Position = position"]
    for _, name, size in inputs:
        copies += [f"{name}[{i}] = attr_{name}" for i in range(int(size[1:-1]))] if size else [f"{name} = attr_{name}"]
    copies += [f"gl_TexCoord[{i}] = gl_MultiTexCoord{i}" for i in sorted(set(re.findall(r"gl_TexCoord\s*\[(\d)\]", code)))]
    copies += ["gl_FrontColor = gl_Color"] if re.search(r"\bgl_Color\b", code) else []
    body = "".join(f"  {copy};\n" for copy in copies)
    return f"#version {version}\n{takes} vec4 position;\n{head}void main() {{\n{body}}}\n"
