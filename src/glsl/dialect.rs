//! Which parts of the language a shader has, by its version, its profile and its extensions.

use super::name_list::{NameList, name_list};
use super::types::{Base, Ty};
use crate::error::{Error, Result};

/// In place of a version.
const NO: u16 = u16::MAX;

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident $desktop:tt $es:tt;)*) => {
        /// A part of the language. Its row has the desktop version and the ES version that bring it.
        #[derive(Clone, Copy, Default, PartialEq, Eq)]
        pub(super) enum Feature { #[default] Always, $($(#[$doc])* $name,)* }

        const SINCE: &[[u16; 2]] = &[[0, 0], $([$desktop, $es],)*];
    };
}

features! {
    // No extension brings these.
    Never NO NO;
    Desktop 110 NO;
    Es NO 100;
    Es300 NO 300;
    Glsl120 120 300;
    Glsl130 130 300;
    Glsl140 140 300;
    Glsl150 150 300;
    HelperInvocation 450 310;
    Glsl460 460 NO;
    Invariant 120 100;
    Precision 130 100;
    UniformInitializers 120 NO;
    /// Sets, push constants and separate samplers.
    Vulkan 140 310;

    // Later versions take these away; see `Dialect::new`.
    FixedFunction NO NO;
    /// `gl_FragColor`, `texture2D` and their kin.
    OldBuiltIns NO NO;
    /// `attribute` and `varying`.
    OldQualifiers NO NO;

    Conversions 120 NO;
    UnsignedConversions 400 NO;
    /// Unsigned types, `%`, the bit operators and `flat`.
    Integers 130 300;
    Centroid 120 300;
    NoPerspective 130 NO;
    /// `in` and `out` at global scope.
    InOut 130 300;
    Layout 140 300;
    UniformBlocks 140 300;
    VaryingBlocks 150 320;
    Geometry 150 320;
    CoordConventions 150 NO;
    InstanceId 140 300;
    PrimitiveId 150 320;
    Texture3D 110 300;
    ShadowSamplers 110 300;
    TextureArrays 130 300;
    TextureBuffers 140 320;
    Multisample 150 310;
    MultisampleArrays 150 320;
    CubeArrays 400 320;
    /// `texture2DLod` in a fragment shader, and `texture2DGradARB`.
    OldLod 130 NO;
    Derivatives 110 300;
    FineDerivatives 450 NO;
    AttributeLocations 330 300;
    DualSource 330 NO;
    VaryingLocations 410 310;
    UniformLocations 430 310;
    BitEncoding 330 300;
    /// `precise`, `fma`, and run-time indices into arrays of resources.
    Shader5 400 320;
    Streams 400 NO;
    Invocations 400 320;
    IntegerFunctions 400 310;
    IntegerMix 450 310;
    Gather 400 310;
    QueryLod 400 NO;
    QueryLevels 430 NO;
    QuerySamples 450 NO;
    Doubles 400 NO;
    DoubleAttributes 410 NO;
    Int64 NO NO;
    Tessellation 400 320;
    SampleVariables 400 320;
    SampleInterpolation 400 320;
    Viewports 410 NO;
    /// The limits that count vectors.
    Vectors 410 100;
    /// Lists as initialisers, swizzles of scalars, and `const` for what is only read-only.
    Pack420 420 NO;
    /// Qualifiers in any order, and the length of a vector.
    AnyOrder 420 310;
    Bindings 420 310;
    MemoryQualifiers 420 310;
    Packing2x16 420 300;
    PackingUnorm 400 300;
    Packing4x8 400 310;
    Barriers 400 310;
    MemoryBarriers 420 310;
    Atomics 430 310;
    Images 420 310;
    Counters 420 310;
    CounterOps 460 NO;
    ConservativeDepth 420 NO;
    Compute 430 310;
    StorageBlocks 430 310;
    ArraysOfArrays 430 310;
    FragmentLayer 430 320;
    EnhancedLayouts 440 NO;
    ClipDistance 130 NO;
    CullDistance 450 NO;
    DrawParameters NO NO;
    DrawInstanced NO NO;
    DrawBuffers 110 300;
    FragDepthExt NO NO;
    /// `unsigned int`, `varying out` and the rest of EXT_gpu_shader4's own spellings.
    Shader4 NO NO;
    VertexLayer NO NO;
    StencilExport NO NO;
    StencilExportAmd NO NO;
    /// A file's name in `#line`.
    LineNames NO NO;
    Multiview NO NO;
    ScalarLayout NO NO;
    Demote NO NO;
    LoopAttributes NO NO;
    NonUniform NO NO;
    /// `frexp` and `ldexp`.
    Exponents 400 310;
    /// Initialisers of globals that are not constant.
    RunTimeGlobals 110 NO;
}

const fn set_of(mut features: &[Feature]) -> u128 {
    let mut set = 0;
    while let [first, rest @ ..] = features {
        (set, features) = (set | 1 << *first as u32, rest);
    }
    set
}

/// Whether an extension that brings these needs OpenGL 4's hardware.
pub(super) fn needs_gl4(brought: &[Feature]) -> bool {
    use Feature::*;
    const GL4: u128 = set_of(&[
        Shader5,
        Doubles,
        Int64,
        Images,
        Counters,
        CounterOps,
        StorageBlocks,
        Compute,
        Tessellation,
        Gather,
        CubeArrays,
        QueryLod,
        QuerySamples,
        FineDerivatives,
        SampleInterpolation,
    ]);
    set_of(brought) & GL4 != 0
}

const VERSIONS: [u16; 17] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460, 100, 300, 310, 320];

const fn is_es_version(version: u16) -> bool {
    matches!(version, 100 | 300 | 310 | 320)
}

/// The features of each of them.
const CORES: [u128; VERSIONS.len()] = {
    let (mut cores, mut pair) = ([0; _], 0);
    while pair < VERSIONS.len() * SINCE.len() {
        let (row, feature) = (pair / SINCE.len(), pair % SINCE.len());
        cores[row] |= ((VERSIONS[row] >= SINCE[feature][is_es_version(VERSIONS[row]) as usize]) as u128) << feature;
        pair += 1;
    }
    cores
};

/// The profiles that have an extension.
const DESKTOP: u8 = 1;
const ES: u8 = 2;
const BOTH: u8 = DESKTOP | ES;

macro_rules! extensions {
    ($($profiles:ident $names:literal $($feature:ident)*;)*) => {
        /// Without their `GL_`.
        const EXTENSION_NAMES: NameList = name_list!($($names),*);
        /// The profiles that have a row, and how many of the features it brings.
        const EXTENSIONS: &[(u8, u8)] = &[$(($profiles, <[Feature]>::len(&[$(Feature::$feature),*]) as u8),)*];
        const BROUGHT: &[Feature] = &[$($(Feature::$feature,)*)*];
    };
}

extensions! {
    DESKTOP "ARB_separate_shader_objects" Layout VaryingLocations AttributeLocations InOut;
    DESKTOP "ARB_shading_language_420pack" Layout Pack420 AnyOrder Bindings;
    DESKTOP "ARB_explicit_attrib_location" Layout AttributeLocations DualSource InOut;
    DESKTOP "ARB_explicit_uniform_location" Layout UniformLocations;
    DESKTOP "ARB_uniform_buffer_object" Layout UniformBlocks;
    DESKTOP "EXT_gpu_shader4" Shader4 AnyOrder Integers Conversions Centroid NoPerspective InstanceId PrimitiveId TextureArrays TextureBuffers OldLod;
    DESKTOP "ARB_texture_rectangle ARB_draw_buffers ARB_shader_precision";
    BOTH "GOOGLE_include_directive GOOGLE_cpp_style_line_directive ARB_shading_language_include" LineNames;
    BOTH "EXT_samplerless_texture_functions EXT_shader_image_load_formatted";
    DESKTOP "ARB_compatibility" FixedFunction OldBuiltIns;
    DESKTOP "ARB_arrays_of_arrays" ArraysOfArrays;
    DESKTOP "ARB_compute_shader" Layout Compute Barriers MemoryBarriers Atomics;
    DESKTOP "ARB_conservative_depth AMD_conservative_depth" Layout ConservativeDepth;
    DESKTOP "ARB_cull_distance" CullDistance;
    DESKTOP "ARB_derivative_control" FineDerivatives;
    DESKTOP "ARB_draw_instanced" InstanceId DrawInstanced;
    DESKTOP "ARB_enhanced_layouts" EnhancedLayouts;
    DESKTOP "ARB_ES3_1_compatibility" IntegerMix HelperInvocation;
    DESKTOP "ARB_fragment_coord_conventions" Layout CoordConventions InOut;
    DESKTOP "ARB_fragment_layer_viewport" FragmentLayer Viewports;
    DESKTOP "ARB_gpu_shader5" Shader5 Invocations Streams UnsignedConversions IntegerFunctions Exponents BitEncoding Gather Packing4x8 PackingUnorm SampleInterpolation SampleVariables;
    DESKTOP "ARB_gpu_shader_fp64" Doubles Exponents;
    DESKTOP "ARB_gpu_shader_int64 EXT_shader_explicit_arithmetic_types_int64" Int64;
    DESKTOP "ARB_sample_shading" SampleVariables;
    DESKTOP "ARB_shader_atomic_counters" Layout Counters Bindings;
    DESKTOP "ARB_shader_atomic_counter_ops" CounterOps;
    DESKTOP "ARB_shader_bit_encoding" BitEncoding;
    DESKTOP "ARB_shader_draw_parameters" DrawParameters;
    DESKTOP "ARB_shader_image_load_store ARB_shader_image_size" Layout Images Bindings MemoryQualifiers MemoryBarriers;
    DESKTOP "ARB_shader_stencil_export" StencilExport;
    DESKTOP "AMD_shader_stencil_export" StencilExportAmd;
    DESKTOP "ARB_shader_storage_buffer_object" Layout StorageBlocks Bindings MemoryQualifiers Atomics MemoryBarriers;
    DESKTOP "ARB_shader_texture_image_samples" QuerySamples;
    DESKTOP "ARB_shader_texture_lod" OldLod;
    DESKTOP "ARB_shader_viewport_layer_array AMD_vertex_shader_layer AMD_vertex_shader_viewport_index" VertexLayer Viewports;
    DESKTOP "ARB_shading_language_packing" Packing2x16 Packing4x8 PackingUnorm;
    DESKTOP "ARB_tessellation_shader" Tessellation Barriers;
    DESKTOP "ARB_texture_cube_map_array" CubeArrays;
    DESKTOP "ARB_texture_gather" Gather;
    DESKTOP "ARB_texture_multisample" Multisample MultisampleArrays;
    DESKTOP "ARB_texture_query_levels" QueryLevels;
    DESKTOP "ARB_texture_query_lod" QueryLod;
    DESKTOP "ARB_vertex_attrib_64bit" Doubles DoubleAttributes;
    DESKTOP "ARB_viewport_array" Viewports;
    DESKTOP "EXT_texture_array" TextureArrays;
    BOTH "MESA_shader_integer_functions" IntegerFunctions Exponents UnsignedConversions;
    BOTH "EXT_shader_integer_mix" IntegerMix;
    BOTH "EXT_multiview" Multiview;
    BOTH "EXT_scalar_block_layout" ScalarLayout;
    BOTH "EXT_demote_to_helper_invocation" Demote;
    BOTH "EXT_control_flow_attributes" LoopAttributes;
    BOTH "EXT_nonuniform_qualifier" NonUniform;
    ES "OES_standard_derivatives" Derivatives;
    ES "EXT_shader_non_constant_global_initializers" RunTimeGlobals;
    ES "OES_texture_3D" Texture3D;
    ES "EXT_shader_texture_lod" OldLod;
    ES "EXT_shadow_samplers" ShadowSamplers;
    ES "EXT_frag_depth" FragDepthExt;
    ES "EXT_draw_buffers" DrawBuffers;
    ES "EXT_blend_func_extended" DualSource;
    ES "EXT_clip_cull_distance" ClipDistance CullDistance;
    ES "EXT_conservative_depth" ConservativeDepth;
    ES "EXT_separate_shader_objects" Layout VaryingLocations AttributeLocations;
    ES "EXT_shader_implicit_conversions" Conversions UnsignedConversions;
    ES "EXT_geometry_shader OES_geometry_shader" Geometry Invocations VaryingBlocks PrimitiveId FragmentLayer;
    ES "EXT_tessellation_shader OES_tessellation_shader" Tessellation VaryingBlocks PrimitiveId;
    ES "EXT_geometry_point_size OES_geometry_point_size EXT_tessellation_point_size OES_tessellation_point_size";
    ES "OES_shader_image_atomic NV_image_formats";
    ES "EXT_gpu_shader5 OES_gpu_shader5" Shader5;
    ES "EXT_shader_io_blocks OES_shader_io_blocks" VaryingBlocks;
    ES "EXT_texture_buffer OES_texture_buffer" TextureBuffers;
    ES "EXT_texture_cube_map_array OES_texture_cube_map_array" CubeArrays;
    ES "OES_texture_storage_multisample_2d_array" MultisampleArrays;
    ES "OES_sample_variables" SampleVariables;
    ES "OES_shader_multisample_interpolation" SampleInterpolation;
    ES "OES_viewport_array" Viewports;
    ES "NV_shader_noperspective_interpolation" NoPerspective;
}

#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    pub version: u16,
    pub is_es: bool,
    pub is_compatibility: bool,
    /// A bit for each feature that the version has, and for each that it or an extension has.
    core: u128,
    features: u128,
}

impl Dialect {
    /// `profile` is the word after the number, or empty.
    pub(super) fn new(version: u16, profile: &[u8]) -> Result<Dialect> {
        use Feature::*;
        let Some((_, &(mut core))) = VERSIONS.iter().zip(&CORES).find(|&(&known, _)| known == version) else {
            return Err(Error::invalid("GLSL has no such version"));
        };
        let is_es = is_es_version(version);
        let is_compatibility = profile == b"compatibility";
        let suits = match version {
            300..=320 => profile == b"es",
            _ => profile.is_empty() || (version >= 150 && (is_compatibility || profile == b"core")),
        };
        if !suits {
            return Err(Error::invalid("the profile does not suit: 300, 310 and 320 need `es`"));
        }
        core |= match version {
            100 => set_of(&[OldBuiltIns, OldQualifiers]),
            _ if is_es => 0,
            _ if version < 140 || is_compatibility => set_of(&[FixedFunction, OldBuiltIns, OldQualifiers]),
            // The core profile drops these on paper from 1.40 on, and drivers keep them.
            ..420 => set_of(&[OldBuiltIns, OldQualifiers]),
            _ => set_of(&[OldQualifiers]),
        };
        Ok(Dialect { version, is_es, is_compatibility, core, features: core })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has(&self, feature: Feature) -> bool {
        self.features.wrapping_shr(feature as u32) & 1 != 0
    }

    /// A bit for `base`, and for each base that it converts to without a constructor.
    pub(super) fn conversions(&self, base: Base) -> u8 {
        let to = |other: Base, needs: Feature| u8::from(self.has(needs)) << other as u8;
        let wide = to(Base::Double, Feature::Doubles);
        let others = match base {
            Base::Bool | Base::Double => 0,
            Base::Float | Base::Uint64 => wide,
            Base::Int64 => wide | to(Base::Uint64, Feature::Int64),
            Base::Uint => wide | to(Base::Uint64, Feature::Int64) | to(Base::Float, Feature::Conversions),
            Base::Int => {
                let integers = to(Base::Uint, Feature::UnsignedConversions) | to(Base::Int64, Feature::Int64);
                wide | integers | to(Base::Uint64, Feature::Int64) | to(Base::Float, Feature::Conversions)
            }
        };
        others | 1 << base as u8
    }

    /// Whether a value of one numeric type converts to another so.
    pub(super) fn converts(&self, from: Ty, to: Ty) -> bool {
        from.is_numeric()
            && from.with_base(to.base()) == to
            && self.conversions(from.base()) >> to.base() as u8 & 1 != 0
    }

    /// The row of each extension that this profile has, and what it brings.
    fn extensions(&self) -> impl Iterator<Item = (usize, &'static [Feature])> + use<> {
        let (profile, mut rest) = (if self.is_es { ES } else { DESKTOP }, BROUGHT);
        EXTENSIONS.iter().enumerate().filter_map(move |(row, &(profiles, count))| {
            let brought = rest.split_off(..usize::from(count))?;
            (profiles & profile != 0).then_some((row, brought))
        })
    }

    /// What the extension brings, if this profile has it.
    pub(super) fn extension(&self, name: &[u8]) -> Option<&'static [Feature]> {
        let name = name.strip_prefix(b"GL_")?;
        self.extensions().find(|&(row, _)| EXTENSION_NAMES.has_among(row, name)).map(|(_, brought)| brought)
    }

    pub(super) fn enable(&mut self, features: &[Feature]) {
        self.features |= set_of(features);
    }

    pub(super) fn enable_all(&mut self) {
        self.extensions().for_each(|(_, brought)| self.enable(brought));
    }

    pub(super) fn disable_all(&mut self) {
        self.features = self.core;
    }
}
