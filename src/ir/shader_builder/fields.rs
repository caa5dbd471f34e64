//! Refuses a field of a [`Header`] or a [`Declaration`] that is set where it would have no effect.

use crate::error::Result;
use crate::ir::verify::require;
use crate::ir::{Declaration, Dim, Header, Modes, Resource, Space, Stage, VariableFlags};

pub(super) fn check_header(header: &Header) -> Result<()> {
    let Header { stage, name: _, modes, workgroup_size, output_vertices, invocations } = *header;
    let has_vertices = matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry);
    // It has no call for the modes that a mesh shader must have.
    require(stage != Stage::Mesh, "the builder makes no mesh shader")?;
    if stage.has_workgroups() {
        require(!workgroup_size.contains(&0), "a workgroup has a size of zero")?;
    } else {
        require(workgroup_size == [0; 3], "`workgroup_size` is set outside a compute shader")?;
    }
    require(output_vertices == 0 || has_vertices, "`output_vertices` is set outside geometry and tessellation")?;
    require(invocations == 0 || stage == Stage::Geometry, "`invocations` is set outside a geometry shader")?;
    require(modes_of(stage).contains(modes), "one of `modes` is not for this stage")
}

fn modes_of(stage: Stage) -> Modes {
    // The modes of one stage have neighbouring bits.
    let from_to = |first: Modes, last: Modes| Modes::from_bits_retain(2 * last.bits() - first.bits());
    let tessellation =
        from_to(Modes::SPACING_EQUAL, Modes::POINT_MODE) | Modes::TRIANGLES | Modes::QUADS | Modes::ISOLINES;
    let geometry =
        from_to(Modes::INPUT_POINTS, Modes::INPUT_TRIANGLES_ADJACENCY) | from_to(Modes::OUTPUT_POINTS, Modes::XFB);
    let own = match stage {
        Stage::Vertex => Modes::XFB,
        Stage::TessellationControl | Stage::TessellationEvaluation => tessellation | Modes::XFB,
        Stage::Geometry => geometry,
        Stage::Fragment => {
            from_to(Modes::ORIGIN_LOWER_LEFT, Modes::POST_DEPTH_COVERAGE)
                | from_to(Modes::COLOUR_TO_ALL_TARGETS, Modes::ORIGIN_UPPER_LEFT)
        }
        _ => Modes::empty(),
    };
    own | Modes::NON_UNIFORM | Modes::UNSETTLED_CONSTANTS
}

pub(super) fn check_declaration(declaration: &Declaration, stage: Stage) -> Result<()> {
    // Every field is named, so that a new one cannot be forgotten.
    let Declaration {
        name: _,
        space,
        resource,
        dim,
        ty: _,
        flags,
        bytes,
        set,
        binding,
        location,
        elements,
        component,
        index,
        format,
        stream,
    } = *declaration;
    let (is_varying, is_opaque) = (matches!(space, Space::Input | Space::Output), space == Space::Opaque);
    let is_block = matches!(space, Space::Uniform | Space::Global | Space::PushConstant | Space::ShaderRecord);
    let is_captured = flags.contains(VariableFlags::CAPTURED);
    let is_bound = is_opaque || matches!(space, Space::Uniform | Space::Global);
    let has_location = !(is_bound || is_block || matches!(space, Space::Private | Space::Shared))
        || dim == Dim::Subpass
        || flags.contains(VariableFlags::COUNTER);
    let is_output_of = |wanted: Stage| space == Space::Output && stage == wanted;
    let rules = [
        (flags_of(space).contains(flags), "one of `flags` is not for a variable of this space"),
        (dim == Dim::D1 || is_opaque, "`dim` is set outside the opaque space"),
        (bytes == 0 || !is_opaque, "`bytes` is set on an image or a sampler"),
        (
            set | binding == 0 || is_bound || is_captured,
            "`set` or `binding` is set on what is neither bound nor captured",
        ),
        (location == 0 || has_location, "`location` is set on a variable that has none"),
        (
            elements == 0 || is_captured || flags.contains(VariableFlags::ELEMENTS),
            "`elements` is set without the flag ELEMENTS or CAPTURED",
        ),
        (component == 0 || is_varying, "`component` is set on what is not an input or an output"),
        (index == 0 || is_output_of(Stage::Fragment), "`index` is set on what is not a fragment shader's output"),
        (format == 0 || resource == Resource::StorageImage, "`format` is set on what is not a storage image"),
        (stream == 0 || is_output_of(Stage::Geometry), "`stream` is set on what is not a geometry shader's output"),
    ];
    rules.into_iter().try_for_each(|(holds, complaint)| require(holds, complaint))
}

fn flags_of(space: Space) -> VariableFlags {
    use VariableFlags as Flags;
    let interpolation = Flags::FLAT | Flags::NO_PERSPECTIVE | Flags::CENTROID | Flags::SAMPLE;
    let varying = interpolation | Flags::BUILT_IN | Flags::PATCH | Flags::INVARIANT;
    let varying = varying | Flags::PER_PRIMITIVE | Flags::PER_VERTEX;
    let image = Flags::ARRAYED | Flags::MULTISAMPLED | Flags::DEPTH;
    let own = match space {
        Space::Input => varying,
        Space::Output => varying | Flags::CAPTURED,
        Space::Opaque => image,
        Space::Uniform => Flags::DEFAULT_BLOCK,
        Space::Global => Flags::COUNTER,
        Space::Private => Flags::UNSET,
        _ => Flags::empty(),
    };
    own | (Flags::all() - varying - image - Flags::CAPTURED - Flags::DEFAULT_BLOCK - Flags::UNSET - Flags::COUNTER)
}
