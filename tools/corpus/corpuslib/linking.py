"""Makes modules that glslang compiled apart into one pipeline, whose locations and bindings agree."""

import itertools
import re
from collections.abc import Iterator

from . import spirv
from .glsl import Unsupported
from .spirv import Decoration, Module, Op, Storage, Variable

_LOOSE_UNIFORMS = "gl_DefaultUniformBlock"
# The name that follows a location in GLSL: a block's, or else a variable's.
_PLACED = r"layout\s*\([^)]*\blocation\b[^)]*\)[^;{]*?(\w+)\s*(?:\[[^]]*\]\s*)*[;{]"
_MAX_LOCATIONS = 32
# Where each variable is an array of vertices, unless it belongs to the patch.
_BY_VERTEX = {
    ("tessellation control", Storage.INPUT),
    ("tessellation control", Storage.OUTPUT),
    ("tessellation evaluation", Storage.INPUT),
    ("geometry", Storage.INPUT),
}


def link(sources: dict[str, str], binaries: dict[str, bytes]) -> dict[str, bytes]:
    """Match varyings and resources by name, as OpenGL does. Both arguments are by stage, in order."""
    modules = {stage: Module(binary) for stage, binary in binaries.items()}
    locations: dict[str, dict[int, int]] = {stage: {} for stage in modules}
    for writer, reader in itertools.pairwise(modules):
        sides = ((writer, Storage.OUTPUT), (reader, Storage.INPUT))
        for stage, variable, location in _place(sources, modules, sides):
            locations[stage][variable.id] = location

    numbers: dict[tuple[str, str], int] = {}
    linked, free = {}, 0
    for stage, module in modules.items():
        bindings = {}
        for variable in (v for v in module.interface if Decoration.BINDING in v.decorations):
            name = _name(module, variable)
            # Each stage gathers its own loose uniforms, so those blocks differ.
            key = (name, stage if name == _LOOSE_UNIFORMS else "")
            if key not in numbers:
                # In OpenGL each element of an array takes a binding.
                numbers[key], free = free, free + module.elements(variable.type)
            bindings[variable.id] = numbers[key]
        placed = spirv.redecorate(binaries[stage], Decoration.LOCATION, locations[stage])
        linked[stage] = spirv.redecorate(placed, Decoration.BINDING, bindings)
    return linked


def _innermost(module: Module, type_: int) -> int:
    while module.element(type_) != type_:
        type_ = module.element(type_)
    return type_


def _name(module: Module, variable: Variable) -> str:
    """What OpenGL matches: a block's name, not that of its instance."""
    inner = _innermost(module, variable.type)
    return module.names[inner] if Decoration.BLOCK in module.decorations[inner] else variable.name


def _length(module: Module, stage: str, variable: Variable) -> int:
    inner = _innermost(module, variable.type)
    is_patch = Decoration.PATCH in variable.decorations or (
        module.types[inner][0] == Op.TYPE_STRUCT and Decoration.PATCH in module.decorations[inner, 0]
    )
    by_vertex = (stage, variable.storage) in _BY_VERTEX and not is_patch
    return module.locations(module.element(variable.type) if by_vertex else variable.type)


def _place(
    sources: dict[str, str], modules: dict[str, Module], sides: tuple[tuple[str, Storage], ...]
) -> Iterator[tuple[str, Variable, int]]:
    """Locations for the varyings between two stages that have none in the GLSL. They follow those that do."""
    free, unplaced = 0, []
    lengths: dict[str, int] = {}
    for stage, storage in sides:
        module, placed = modules[stage], re.findall(_PLACED, sources[stage])
        for variable in (v for v in module.interface if v.storage == storage and Decoration.LOCATION in v.decorations):
            name, length = _name(module, variable), _length(module, stage, variable)
            if name in placed:
                free = max(free, variable.decorations[Decoration.LOCATION] + length)
                continue
            if storage == Storage.INPUT and variable.read and name not in lengths:
                raise Unsupported("an input that no stage writes")
            lengths[name] = max(length, lengths.get(name, 0))
            unplaced.append((stage, variable, name))
    starts = list(itertools.accumulate(lengths.values(), initial=free))
    if starts[-1] > _MAX_LOCATIONS:
        raise Unsupported("too many locations without packing")
    by_name = dict(zip(lengths, starts))
    return ((stage, variable, by_name[name]) for stage, variable, name in unplaced)
