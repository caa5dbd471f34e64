//! The inputs of an evaluation shader, in the VS or the ES stage. Its varyings are in [LDS](super::patch).
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0 | x, y: the point in the domain; w: the patch's id |

use spirv::BuiltIn;

use super::inputs::Input;
use super::patch::{self, Placed};
use super::source::{Id, Source, SourceState};
use super::varyings::Varyings;
use super::{NO_DOMAIN, view_or_device};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Value;
use crate::r600::isa::AluOp;
use crate::r600::layout::{Area, Arrangement, Reach};
use crate::r600::mir::{Src, Vec4, only};
use crate::r600::registers::{Domain, NO_SEMANTIC, Tessellator};
use crate::r600::select::{Context, Job, Order};

pub(super) struct DomainPoint<'i, 's> {
    varyings: Varyings<'i, 's>,
    tessellator: Tessellator,
    /// Where the vertices start, and their stride.
    vertices: [Src; 2],
    patch_start: Src,
    order: Order,
}

impl<'i, 's> Source<'i, 's> for DomainPoint<'i, 's> {
    fn new(job: Job<'i>, scratch: Scratch<'s>) -> Result<Self> {
        let (varyings, tessellator) =
            (Varyings::new(job, Arrangement::Dense, scratch)?, patch::tessellator(job.ir, job.target));
        Ok(Self { varyings, tessellator, vertices: [Src::ZERO; 2], patch_start: Src::ZERO, order: Order::default() })
    }

    fn note(&mut self, load: Value, used: u8) -> Result<()> {
        self.varyings.note(load, used).map(drop)
    }

    fn count(&self) -> usize {
        self.varyings.count()
    }

    fn begin(&mut self, cx: &mut Context, wanted: Option<Id>) -> Result<Src> {
        self.varyings.arrange()?;
        let (built_ins, domain) = (&mut self.varyings.built_ins, self.tessellator.domain);
        let point = built_ins.used_of(&[BuiltIn::TessCoord]);
        let point = if point & 0b100 != 0 && domain == Some(Domain::Triangles) { 0b11 } else { point & 0b11 };
        let id = built_ins.used_of(&[BuiltIn::PrimitiveId]) | u8::from(wanted.is_some());
        let given = cx.mir.add_input_register(point | id << 3);
        built_ins.finish(&mut |input| built_in(cx, input, given, domain))?;
        let area = Area::at(0, &self.varyings.layout);
        self.vertices = if cx.target.packs_inputs || area.vertex_slots == 0 {
            let placed = Placed::at_constants(cx, area);
            [placed.start, placed.stride]
        } else {
            patch::patch_layout(cx).map(|layout| [layout.output_start, layout.output_vertex_bytes])?
        };
        if !cx.target.packs_inputs && area.vertex_start != 0 {
            self.patch_start = patch::patch_start(cx)?;
        }
        Ok(given[3])
    }

    fn load(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        let Some(reach) = Reach::of(cx.ir, load)? else { return self.varyings.built_ins.load(cx, load) };
        let ([start, stride], area) = (self.vertices, Area { layout: &self.varyings.layout, ..Area::default() });
        Ok(patch::load(
            cx,
            &mut self.order,
            &[Placed { area, start, stride, patch_start: self.patch_start }],
            load,
            &reach,
        ))
    }

    fn finish(self) -> SourceState<'s> {
        SourceState { inputs: self.varyings.layout, semantics: [NO_SEMANTIC; _], tessellator: Some(self.tessellator) }
    }
}

fn built_in(cx: &mut Context, input: &Input, [u, v, _, id]: Vec4, domain: Option<Domain>) -> Result<Vec4> {
    Ok(match input.key.built_in() {
        Some(BuiltIn::TessCoord) if input.used & 0b100 != 0 && domain.ok_or(NO_DOMAIN)? == Domain::Triangles => {
            let rest = cx.mir.op2(AluOp::Add, Src::ONE, -u);
            [u, v, cx.mir.op2(AluOp::Add, rest, -v), Src::NONE]
        }
        Some(BuiltIn::TessCoord) => [u, v, Src::ZERO, Src::NONE],
        Some(BuiltIn::PrimitiveId) => only(id),
        Some(BuiltIn::PatchVertices) => only(patch::patch_vertices(cx)?),
        _ => only(view_or_device(cx, input)?),
    })
}
