//! The stored forms of stream-out and of the geometry and tessellation stages' registers. Nothing here may change.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::parts::{Stored, stored_as};
use crate::r600::RingOutput;
use crate::r600::registers::{
    Domain, ExportRegisters, GeometryRegisters, HullRegisters, LocalRegisters, Spacing, StreamOut, Tessellator,
    VertexRegisters,
};

stored_as!(RingOutput => StoredRingOutput);

/// What the VS stage has beyond version 1.
#[derive(Default, PartialEq, Deserialize, Serialize)]
pub(super) struct VertexAdditions {
    strides: [u16; 4],
    buffers: u16,
    #[serde(with = "optional_tessellator")]
    tessellator: Option<Tessellator>,
    exports_primitive_id: bool,
}

impl VertexAdditions {
    pub(super) fn of(vertex: &VertexRegisters) -> Self {
        let VertexRegisters { stream_out: StreamOut { strides, buffers }, tessellator, exports_primitive_id, .. } =
            *vertex;
        Self { strides, buffers, tessellator, exports_primitive_id }
    }

    pub(super) fn add_to(self, vertex: &mut VertexRegisters) {
        let Self { strides, buffers, tessellator, exports_primitive_id } = self;
        let stream_out = StreamOut { strides, buffers };
        *vertex = VertexRegisters { stream_out, tessellator, exports_primitive_id, ..*vertex };
    }
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "ExportRegisters")]
pub(super) struct StoredExport {
    ring_item_size: u32,
    semantics: [u8; 32],
    #[serde(with = "optional_tessellator")]
    tessellator: Option<Tessellator>,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "GeometryRegisters")]
pub(super) struct StoredGeometry {
    out_prim_type: u32,
    max_vert_out: u32,
    instance_cnt: u32,
    vertex_item_sizes: [u32; 4],
    ring_item_size: u32,
    input_vertices: u8,
    reads_primitive_id: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "LocalRegisters")]
pub(super) struct StoredLocal {
    vertex_bytes: u32,
    start: Option<u32>,
    semantics: [u8; 32],
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "HullRegisters")]
pub(super) struct StoredHull {
    #[serde(with = "tessellator")]
    tessellator: Tessellator,
    output_vertices: u8,
    output_start: u32,
    output_vertex_bytes: u32,
    input_start: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "RingOutput")]
struct StoredRingOutput {
    stream: u8,
    location: u8,
    components: u8,
    dword: u8,
}

/// The domain and the spacing are stored as their places in these.
const DOMAINS: [Option<Domain>; 4] = [None, Some(Domain::Isolines), Some(Domain::Triangles), Some(Domain::Quads)];
const SPACINGS: [Option<Spacing>; 4] =
    [None, Some(Spacing::Equal), Some(Spacing::FractionalOdd), Some(Spacing::FractionalEven)];

impl Serialize for Stored<&Tessellator> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Tessellator { domain, spacing, is_clockwise, is_point_mode } = *self.0;
        let places = [DOMAINS.iter().position(|&it| it == domain), SPACINGS.iter().position(|&it| it == spacing)];
        (places.map(|place| place.unwrap_or_default() as u8), is_clockwise, is_point_mode).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stored<Tessellator> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ([domain, spacing], is_clockwise, is_point_mode) = <([u8; 2], _, _)>::deserialize(deserializer)?;
        let known = DOMAINS.get(usize::from(domain)).zip(SPACINGS.get(usize::from(spacing)));
        let (&domain, &spacing) = known.ok_or_else(|| serde::de::Error::custom("no such domain or spacing"))?;
        Ok(Stored(Tessellator { domain, spacing, is_clockwise, is_point_mode }))
    }
}

mod tessellator {
    use super::*;

    pub fn serialize<S: Serializer>(tessellator: &Tessellator, serializer: S) -> Result<S::Ok, S::Error> {
        Stored(tessellator).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tessellator, D::Error> {
        Stored::deserialize(deserializer).map(|Stored(tessellator)| tessellator)
    }
}

mod optional_tessellator {
    use super::*;

    pub fn serialize<S: Serializer>(tessellator: &Option<Tessellator>, serializer: S) -> Result<S::Ok, S::Error> {
        tessellator.as_ref().map(Stored).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Tessellator>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(|Stored(tessellator)| tessellator))
    }
}
