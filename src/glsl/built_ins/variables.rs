//! The built-in variables and constants: the names that start with `gl_`.

use spirv::BuiltIn;

use crate::glsl::dialect::{Dialect, Feature};
use crate::glsl::name_list::{NameList, name_list};
use crate::glsl::types::{Base, Ty};
use crate::ir::Stage;

/// What a built-in becomes in the IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::glsl) enum Becomes {
    /// SPIR-V's built-in of this number.
    System(u16),
    /// An ordinary varying at a location of its own, so that stages meet even if they are compiled apart.
    Varying(u8),
    /// An attribute, which takes a location as any other does.
    Attribute,
    /// A colour output at location 0, with this index.
    Colour(u8),
    /// A loose uniform. With a number, it has that row of [`STRUCTS`] as its type.
    State(Option<u8>),
    /// Each member is a variable of its own.
    Vertices,
    WorkGroupSize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::glsl) enum Length {
    NoArray,
    Fixed(u8),
    /// It grows with its uses, up to this.
    UpTo(u8),
}

pub(in crate::glsl) struct Row {
    pub ty: Ty,
    pub length: Length,
    /// A bit for each stage in which it is an input, an output, a member of `gl_in`, and a member of `gl_out`.
    pub stages: [u8; 4],
    pub needs: Feature,
    pub becomes: Becomes,
}

const V: u8 = 1 << Stage::Vertex as u8;
const C: u8 = 1 << Stage::TessellationControl as u8;
const E: u8 = 1 << Stage::TessellationEvaluation as u8;
const G: u8 = 1 << Stage::Geometry as u8;
const F: u8 = 1 << Stage::Fragment as u8;
const K: u8 = 1 << Stage::Compute as u8;

const fn input(stages: u8) -> [u8; 4] {
    [stages, 0, 0, 0]
}

const fn output(stages: u8) -> [u8; 4] {
    [0, stages, 0, 0]
}

/// A member of `gl_PerVertex`, which may also reach a fragment shader.
const fn per_vertex(fragment: u8) -> [u8; 4] {
    [fragment, V | E | G, C | E | G, C]
}

const STATE: [u8; 4] = input(u8::MAX);

const fn system(built_in: BuiltIn) -> Becomes {
    Becomes::System(built_in as u16)
}

const fn vec(rows: usize) -> Ty {
    Ty::vector(Base::Float, rows)
}

const UVEC3: Ty = Ty::vector(Base::Uint, 3);
const MAT4: Ty = Ty::matrix(Base::Float, 4, 4);

pub(in crate::glsl) const CLIP_VERTEX: u8 = 18;
pub(in crate::glsl) const MAX_DISTANCES: u8 = 8;
pub(in crate::glsl) const MAX_PATCH_VERTICES: u32 = 32;
/// Draw buffers, texture coordinates, lights and clip planes.
const EIGHT: u8 = 8;

macro_rules! rows {
    ($($needs:ident $names:literal $ty:expr, $length:expr, $stages:expr, $becomes:expr;)*) => {
        /// Without their `gl_`, and with spaces between those of a row.
        const ROW_NAMES: NameList = name_list!($($names),*);
        /// The commonest come first.
        pub(in crate::glsl) const ROWS: &[Row] = {
            use {Becomes::*, BuiltIn as B, Length::*};
            &[$(Row { ty: $ty, length: $length, stages: $stages, needs: Feature::$needs, becomes: $becomes },)*]
        };
    };
}

rows! {
    Always "Position" vec(4), NoArray, per_vertex(0), system(B::Position);
    OldBuiltIns "FragColor" vec(4), NoArray, output(F), Colour(0);
    Always "FragCoord" vec(4), NoArray, input(F), system(B::FragCoord);
    OldBuiltIns "FragData" vec(4), UpTo(EIGHT), output(F), Colour(0);
    FixedFunction "Vertex Color SecondaryColor" vec(4), NoArray, input(V), Attribute;
    FixedFunction "Normal" vec(3), NoArray, input(V), Attribute;
    FixedFunction "TexCoord" vec(4), UpTo(EIGHT), per_vertex(F), Varying(24);
    FixedFunction "FrontColor" vec(4), NoArray, per_vertex(0), Varying(19);
    FixedFunction "Color" vec(4), NoArray, input(F), Varying(19);
    FixedFunction "NormalMatrix" Ty::matrix(Base::Float, 3, 3), NoArray, STATE, State(None);
    FixedFunction "ModelViewMatrix ModelViewProjectionMatrix ProjectionMatrix" MAT4, NoArray, STATE, State(None);
    FixedFunction "MultiTexCoord0 MultiTexCoord1 MultiTexCoord2 MultiTexCoord3 MultiTexCoord4 MultiTexCoord5 \
        MultiTexCoord6 MultiTexCoord7" vec(4), NoArray, input(V), Attribute;
    FixedFunction "LightSource" Ty::VOID, Fixed(EIGHT), STATE, State(Some(3));
    FixedFunction "FrontMaterial BackMaterial" Ty::VOID, NoArray, STATE, State(Some(2));
    Always "PointSize" Ty::FLOAT, NoArray, per_vertex(0), system(B::PointSize);
    ClipDistance "ClipDistance" Ty::FLOAT, UpTo(MAX_DISTANCES), per_vertex(F), system(B::ClipDistance);
    CullDistance "CullDistance" Ty::FLOAT, UpTo(MAX_DISTANCES), per_vertex(F), system(B::CullDistance);
    Always "in" Ty::VOID, NoArray, input(C | E | G), Vertices;
    Always "out" Ty::VOID, NoArray, output(C), Vertices;
    Integers "VertexID" Ty::INT, NoArray, input(V), system(B::VertexIndex);
    InstanceId "InstanceID" Ty::INT, NoArray, input(V), system(B::InstanceId);
    DrawInstanced "InstanceIDARB" Ty::INT, NoArray, input(V), system(B::InstanceId);
    Vulkan "VertexIndex" Ty::INT, NoArray, input(V), system(B::VertexIndex);
    Vulkan "InstanceIndex" Ty::INT, NoArray, input(V), system(B::InstanceIndex);
    Always "FrontFacing" Ty::BOOL, NoArray, input(F), system(B::FrontFacing);
    Always "PointCoord" vec(2), NoArray, input(F), system(B::PointCoord);
    DrawBuffers "FragDepth" Ty::FLOAT, NoArray, output(F), system(B::FragDepth);
    FragDepthExt "FragDepthEXT" Ty::FLOAT, NoArray, output(F), system(B::FragDepth);
    FixedFunction "FrontSecondaryColor" vec(4), NoArray, per_vertex(0), Varying(20);
    FixedFunction "SecondaryColor" vec(4), NoArray, input(F), Varying(20);
    FixedFunction "BackColor" vec(4), NoArray, per_vertex(0), Varying(21);
    FixedFunction "BackSecondaryColor" vec(4), NoArray, per_vertex(0), Varying(22);
    FixedFunction "FogFragCoord" Ty::FLOAT, NoArray, per_vertex(F), Varying(23);
    FixedFunction "ClipVertex" vec(4), NoArray, per_vertex(0), Varying(CLIP_VERTEX);
    FixedFunction "FogCoord" Ty::FLOAT, NoArray, input(V), Attribute;
    Always "DepthRange" Ty::VOID, NoArray, STATE, State(Some(0));
    FixedFunction "Point" Ty::VOID, NoArray, STATE, State(Some(1));
    FixedFunction "LightModel" Ty::VOID, NoArray, STATE, State(Some(4));
    FixedFunction "FrontLightModelProduct BackLightModelProduct" Ty::VOID, NoArray, STATE, State(Some(5));
    FixedFunction "FrontLightProduct BackLightProduct" Ty::VOID, Fixed(EIGHT), STATE, State(Some(6));
    FixedFunction "Fog" Ty::VOID, NoArray, STATE, State(Some(7));
    FixedFunction "NormalScale" Ty::FLOAT, NoArray, STATE, State(None);
    FixedFunction "TextureMatrix TextureMatrixInverse TextureMatrixTranspose TextureMatrixInverseTranspose"
        MAT4, Fixed(EIGHT), STATE, State(None);
    FixedFunction "ModelViewMatrixInverse ModelViewMatrixTranspose ModelViewMatrixInverseTranspose ProjectionMatrixInverse \
        ProjectionMatrixTranspose ProjectionMatrixInverseTranspose ModelViewProjectionMatrixInverse \
        ModelViewProjectionMatrixTranspose ModelViewProjectionMatrixInverseTranspose" MAT4, NoArray, STATE, State(None);
    FixedFunction "ClipPlane TextureEnvColor EyePlaneS EyePlaneT EyePlaneR EyePlaneQ ObjectPlaneS ObjectPlaneT ObjectPlaneR \
        ObjectPlaneQ" vec(4), Fixed(EIGHT), STATE, State(None);
    Always "PrimitiveIDIn" Ty::INT, NoArray, input(G), system(B::PrimitiveId);
    PrimitiveId "PrimitiveID" Ty::INT, NoArray, [C | E | F, G, 0, 0], system(B::PrimitiveId);
    Always "InvocationID" Ty::INT, NoArray, input(C), system(B::InvocationId);
    Invocations "InvocationID" Ty::INT, NoArray, input(G), system(B::InvocationId);
    Always "Layer" Ty::INT, NoArray, output(G), system(B::Layer);
    VertexLayer "Layer" Ty::INT, NoArray, output(V | E), system(B::Layer);
    FragmentLayer "Layer" Ty::INT, NoArray, input(F), system(B::Layer);
    Viewports "ViewportIndex" Ty::INT, NoArray, output(G), system(B::ViewportIndex);
    VertexLayer "ViewportIndex" Ty::INT, NoArray, output(V | E), system(B::ViewportIndex);
    FragmentLayer "ViewportIndex" Ty::INT, NoArray, input(F), system(B::ViewportIndex);
    Always "PatchVerticesIn" Ty::INT, NoArray, input(C | E), system(B::PatchVertices);
    Always "TessCoord" vec(3), NoArray, input(E), system(B::TessCoord);
    Always "TessLevelOuter" Ty::FLOAT, Fixed(4), [E, C, 0, 0], system(B::TessLevelOuter);
    Always "TessLevelInner" Ty::FLOAT, Fixed(2), [E, C, 0, 0], system(B::TessLevelInner);
    Always "GlobalInvocationID" UVEC3, NoArray, input(K), system(B::GlobalInvocationId);
    Always "LocalInvocationID" UVEC3, NoArray, input(K), system(B::LocalInvocationId);
    Always "LocalInvocationIndex" Ty::UINT, NoArray, input(K), system(B::LocalInvocationIndex);
    Always "WorkGroupID" UVEC3, NoArray, input(K), system(B::WorkgroupId);
    Always "NumWorkGroups" UVEC3, NoArray, input(K), system(B::NumWorkgroups);
    Always "WorkGroupSize" UVEC3, NoArray, input(K), WorkGroupSize;
    SampleVariables "SampleID" Ty::INT, NoArray, input(F), system(B::SampleId);
    SampleVariables "SamplePosition" vec(2), NoArray, input(F), system(B::SamplePosition);
    SampleVariables "SampleMaskIn" Ty::INT, Fixed(1), input(F), system(B::SampleMask);
    SampleVariables "SampleMask" Ty::INT, Fixed(1), output(F), system(B::SampleMask);
    SampleVariables "NumSamples" Ty::INT, NoArray, input(F), State(None);
    HelperInvocation "HelperInvocation" Ty::BOOL, NoArray, input(F), system(B::HelperInvocation);
    StencilExport "FragStencilRefARB" Ty::INT, NoArray, output(F), system(B::FragStencilRefEXT);
    StencilExportAmd "FragStencilRefAMD" Ty::INT, NoArray, output(F), system(B::FragStencilRefEXT);
    DualSource "SecondaryFragColorEXT" vec(4), NoArray, output(F), Colour(1);
    Glsl460 "BaseVertex" Ty::INT, NoArray, input(V), system(B::BaseVertex);
    Glsl460 "BaseInstance" Ty::INT, NoArray, input(V), system(B::BaseInstance);
    Glsl460 "DrawID" Ty::INT, NoArray, input(V), system(B::DrawIndex);
    DrawParameters "BaseVertexARB" Ty::INT, NoArray, input(V), system(B::BaseVertex);
    DrawParameters "BaseInstanceARB" Ty::INT, NoArray, input(V), system(B::BaseInstance);
    DrawParameters "DrawIDARB" Ty::INT, NoArray, input(V), system(B::DrawIndex);
    Multiview "ViewIndex" Ty::INT, NoArray, input(V | C | E | G | F), system(B::ViewIndex);
}

/// The structs of fixed-function state: a name, and runs of members that are float vectors of so many rows.
pub(in crate::glsl) const STRUCTS: [(&str, &[(u8, &str)]); 8] = [
    ("gl_DepthRangeParameters", &[(1, "near far diff")]),
    (
        "gl_PointParameters",
        &[(
            1,
            "size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation",
        )],
    ),
    ("gl_MaterialParameters", &[(4, "emission ambient diffuse specular"), (1, "shininess")]),
    (
        "gl_LightSourceParameters",
        &[
            (4, "ambient diffuse specular position halfVector"),
            (3, "spotDirection"),
            (1, "spotExponent spotCutoff spotCosCutoff constantAttenuation linearAttenuation quadraticAttenuation"),
        ],
    ),
    ("gl_LightModelParameters", &[(4, "ambient")]),
    ("gl_LightModelProducts", &[(4, "sceneColor")]),
    ("gl_LightProducts", &[(4, "ambient diffuse specular")]),
    ("gl_FogParameters", &[(4, "color"), (1, "density start end scale")]),
];

macro_rules! limits {
    ($($needs:ident $value:expr, $names:literal;)*) => {
        /// Without their `gl_Max`.
        const LIMIT_NAMES: NameList = name_list!($($names),*);
        /// They are what the chips have, or else the least that OpenGL allows.
        const LIMITS: &[(Feature, i32)] = &[$((Feature::$needs, $value as i32),)*];
    };
}

limits! {
    Always 8, "DrawBuffers";
    Always 16, "VertexAttribs TextureImageUnits VertexTextureImageUnits";
    Always 48, "CombinedTextureImageUnits";
    Desktop 16384, "VertexUniformComponents FragmentUniformComponents";
    Desktop 128, "VaryingFloats";
    Desktop EIGHT, "Lights ClipPlanes TextureUnits TextureCoords";
    Vectors 4096, "VertexUniformVectors FragmentUniformVectors";
    Vectors 32, "VaryingVectors";
    Es300 32, "VertexOutputVectors FragmentInputVectors";
    Integers 7, "ProgramTexelOffset";
    ClipDistance MAX_DISTANCES, "ClipDistances";
    CullDistance MAX_DISTANCES, "CullDistances CombinedClipAndCullDistances";
    Glsl130 128, "VaryingComponents";
    Geometry 128, "VertexOutputComponents GeometryInputComponents GeometryOutputComponents FragmentInputComponents \
        GeometryVaryingComponents";
    Geometry 16, "GeometryTextureImageUnits";
    Geometry 1024, "GeometryOutputVertices";
    Geometry 16384, "GeometryTotalOutputComponents GeometryUniformComponents";
    Tessellation 128, "TessControlInputComponents TessControlOutputComponents TessEvaluationInputComponents \
        TessEvaluationOutputComponents";
    Tessellation 16, "TessControlTextureImageUnits TessEvaluationTextureImageUnits";
    Tessellation 16384, "TessControlUniformComponents TessEvaluationUniformComponents";
    Tessellation 4096, "TessControlTotalOutputComponents";
    Tessellation 120, "TessPatchComponents";
    Tessellation MAX_PATCH_VERTICES, "PatchVertices";
    Tessellation 64, "TessGenLevel";
    Viewports 16, "Viewports";
    SampleVariables 8, "Samples";
    DualSource 1, "DualSourceDrawBuffersEXT";
    Images 8, "ImageUnits FragmentImageUniforms CombinedImageUniforms ComputeImageUniforms \
        CombinedImageUnitsAndFragmentOutputs CombinedShaderOutputResources";
    Images 0, "ImageSamples VertexImageUniforms TessControlImageUniforms TessEvaluationImageUniforms \
        GeometryImageUniforms";
    Counters 8, "VertexAtomicCounters TessControlAtomicCounters TessEvaluationAtomicCounters GeometryAtomicCounters \
        FragmentAtomicCounters CombinedAtomicCounters AtomicCounterBindings VertexAtomicCounterBuffers \
        TessControlAtomicCounterBuffers TessEvaluationAtomicCounterBuffers GeometryAtomicCounterBuffers \
        FragmentAtomicCounterBuffers CombinedAtomicCounterBuffers";
    Counters 65536, "AtomicCounterBufferSize";
    Compute 8, "ComputeAtomicCounters ComputeAtomicCounterBuffers ComputeImageUniforms";
    Compute 16, "ComputeTextureImageUnits";
    Compute 65535, "ComputeWorkGroupCount";
    Compute 1024, "ComputeWorkGroupSize";
    Compute 16384, "ComputeUniformComponents";
    EnhancedLayouts 4, "TransformFeedbackBuffers";
    EnhancedLayouts 128, "TransformFeedbackInterleavedComponents";
}

/// A built-in constant's type, and the value of each component. `name` has no `gl_`.
pub(in crate::glsl) fn constant(name: &[u8], dialect: &Dialect) -> Option<(Ty, i32)> {
    if name == b"MinProgramTexelOffset" {
        return dialect.has(Feature::Integers).then_some((Ty::INT, -8));
    }
    let name = name.strip_prefix(b"Max")?;
    let is_it = |&(row, &(needs, _)): &(usize, &(Feature, i32))| dialect.has(needs) && LIMIT_NAMES.has_among(row, name);
    let rows = if name.starts_with(b"ComputeWorkGroup") { 3 } else { 1 };
    LIMITS.iter().enumerate().find(is_it).map(|(_, &(_, value))| (Ty::vector(Base::Int, rows), value))
}

/// `name` has no `gl_`.
#[inline]
pub(in crate::glsl) fn is_named(row: usize, name: &[u8]) -> bool {
    let names = ROW_NAMES.get(row);
    // Any shorter row has one name.
    names == name || (names.len() > "LocalInvocationIndex".len() && ROW_NAMES.has_among(row, name))
}

impl Row {
    /// Whether it is the clip or the cull distances.
    pub(in crate::glsl) fn is_distances(&self) -> bool {
        matches!(self.needs, Feature::ClipDistance | Feature::CullDistance)
    }

    pub(in crate::glsl) fn is_per_vertex(&self) -> bool {
        self.stages[2] != 0
    }
}
