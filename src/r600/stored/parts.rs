//! The parts of a stored program, field by field. Nothing here may change, but an enum may grow at its end.
//!
//! Each mirrors a live type, so a new field or variant there stops the build here. Mark the field `#[serde(skip)]`,
//! and store it among the additions.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[cfg(feature = "stages")]
use super::stages::{StoredExport, StoredGeometry, StoredHull, StoredLocal};
use crate::ir::Value;
use crate::r600::registers::{
    ComputeRegisters, ExportRegisters, GeometryRegisters, HullRegisters, LocalRegisters, PixelRegisters,
    StageRegisters, StreamOut, Tessellator, VertexRegisters,
};
use crate::r600::{Binding, BindingKind, Chip, DriverValue, DriverValueKind, Registers, Varying};

/// A live value that is written and read in its stored form.
pub(super) struct Stored<T>(pub T);

macro_rules! stored_as {
    ($($live:ty => $stored:ty),*) => {$(
        impl Serialize for Stored<&$live> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$stored>::serialize(self.0, serializer)
            }
        }

        impl<'de> Deserialize<'de> for Stored<$live> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$stored>::deserialize(deserializer).map(Stored)
            }
        }
    )*};
}

pub(super) use stored_as;

stored_as!(Registers => StoredRegisters, Binding => StoredBinding, Varying => StoredVarying, DriverValue => StoredValue);

#[derive(Deserialize, Serialize)]
#[serde(remote = "Registers")]
struct StoredRegisters {
    /// By its name.
    chip: Chip,
    resources: u32,
    resources_2: u32,
    scratch_dwords: u32,
    loop_const: u32,
    clause_temporaries: u8,
    constant_file: bool,
    #[serde(with = "StoredStage")]
    stage: StageRegisters,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "StageRegisters")]
enum StoredStage {
    Vertex(#[serde(with = "StoredVertex")] VertexRegisters),
    Pixel(#[serde(with = "StoredPixel")] PixelRegisters),
    Compute(#[serde(with = "StoredCompute")] ComputeRegisters),
    #[cfg_attr(not(feature = "stages"), serde(skip))]
    Export(#[serde(with = "StoredExport")] ExportRegisters),
    #[cfg_attr(not(feature = "stages"), serde(skip))]
    Geometry(#[serde(with = "StoredGeometry")] GeometryRegisters),
    #[cfg_attr(not(feature = "stages"), serde(skip))]
    Local(#[serde(with = "StoredLocal")] LocalRegisters),
    #[cfg_attr(not(feature = "stages"), serde(skip))]
    Hull(#[serde(with = "StoredHull")] HullRegisters),
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "VertexRegisters")]
struct StoredVertex {
    out_config: u32,
    out_ids: [u8; 32],
    out_cntl: u32,
    semantics: [u8; 32],
    #[serde(skip)]
    stream_out: StreamOut,
    #[serde(skip)]
    tessellator: Option<Tessellator>,
    #[serde(skip)]
    exports_primitive_id: bool,
    #[serde(skip)]
    is_copy_shader: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "PixelRegisters")]
struct StoredPixel {
    exports: u32,
    in_control_0: u32,
    in_control_1: u32,
    input_cntl: [u32; 32],
    input_z: u32,
    baryc_cntl: u32,
    cb_shader_mask: u32,
    db_shader_control: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "ComputeRegisters")]
struct StoredCompute {
    group_size: [u32; 3],
    lds_alloc: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Binding")]
struct StoredBinding {
    set: u32,
    binding: u32,
    #[serde(with = "StoredBindingKind")]
    kind: BindingKind,
    bank: u8,
    offset: u16,
    bytes: u32,
    resource: u8,
    sampler: u8,
    rat: u8,
    return_resource: u8,
    count: u8,
    is_used: bool,
    is_written: bool,
    has_returns: bool,
    #[serde(skip)]
    variable: Value,
    #[serde(skip)]
    is_uncached: bool,
    #[serde(skip)]
    padding: [u8; 3],
    #[serde(skip)]
    counter: u16,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "BindingKind")]
enum StoredBindingKind {
    UniformBlock,
    PushConstants,
    Texture,
    Sampler,
    SampledTexture,
    StorageBuffer,
    StorageImage,
    InputAttachment,
    DriverValues,
    AtomicCounters,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Varying")]
struct StoredVarying {
    location: u8,
    components: u8,
    slot: u8,
    semantic: u8,
    is_integer: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "DriverValue")]
struct StoredValue {
    #[serde(with = "StoredValueKind")]
    kind: DriverValueKind,
    resource: u8,
    offset: u16,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "DriverValueKind")]
enum StoredValueKind {
    BaseVertex,
    BaseInstance,
    DrawIndex,
    GroupCount,
    SamplePositions,
    Cubes,
    BufferSize,
    TexelChannels,
    VertexOffset,
    ViewIndex,
    PatchLayout,
    PatchVertices,
    DefaultLevels,
    PatchStart,
    RatOffset,
    UnnormalisedSamplers,
}
