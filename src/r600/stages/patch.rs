//! A patch in LDS: the address of a varying, at any vertex and any offset.
//!
//! ```text
//! | the patch's own outputs | output vertices | what only the control shader reads | input vertices |
//! ```
//!
//! A group is one patch, so nothing depends on the patch's number. Linked stages know every start and stride. Others
//! read them all from the driver's values, so their parts may lie in any order.

use super::varyings::vertex_of;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Ir, Modes, Value};
use crate::r600::isa::AluOp;
use crate::r600::layout::{Area, Cell, Reach, SLOT_BYTES, Steps};
use crate::r600::mir::{Src, Vec4};
use crate::r600::registers::{Domain, Spacing, Tessellator};
use crate::r600::select::{Context, Derivation, Order, address, shared};
use crate::r600::{DriverValueKind, Target};

/// The driver's value [`DriverValueKind::PatchLayout`].
pub(super) struct PatchLayout {
    pub output_start: Src,
    pub output_vertex_bytes: Src,
    pub input_start: Src,
    pub input_vertex_bytes: Src,
}

pub(super) fn patch_layout(cx: &mut Context) -> Result<PatchLayout> {
    let [output_start, output_vertex_bytes, input_start, input_vertex_bytes] =
        cx.resources.driver_value(DriverValueKind::PatchLayout, 0)?;
    Ok(PatchLayout { output_start, output_vertex_bytes, input_start, input_vertex_bytes })
}

pub(super) fn patch_start(cx: &mut Context) -> Result<Src> {
    cx.resources.driver_value(DriverValueKind::PatchStart, 0).map(|[start]| start)
}

pub(super) fn patch_vertices(cx: &mut Context) -> Result<Src> {
    match cx.target.key.patch_vertices {
        Some(count) => Ok(cx.mir.int(count.into())),
        None => cx.resources.driver_value(DriverValueKind::PatchVertices, 0).map(|[count]| count),
    }
}

/// What a shader declares, and the key's domain if it declares none.
pub(crate) fn tessellator(ir: &Ir, target: &Target) -> Tessellator {
    fn declared<T: Copy>(modes: Modes, choices: &[(Modes, T)]) -> Option<T> {
        choices.iter().find(|(mode, _)| modes.contains(*mode)).map(|&(_, choice)| choice)
    }
    let modes = ir.info().modes();
    let domains =
        [(Modes::ISOLINES, Domain::Isolines), (Modes::TRIANGLES, Domain::Triangles), (Modes::QUADS, Domain::Quads)];
    let spacings = [
        (Modes::SPACING_EQUAL, Spacing::Equal),
        (Modes::SPACING_FRACTIONAL_ODD, Spacing::FractionalOdd),
        (Modes::SPACING_FRACTIONAL_EVEN, Spacing::FractionalEven),
    ];
    Tessellator {
        domain: declared(modes, &domains).or(target.key.domain),
        spacing: declared(modes, &spacings),
        is_clockwise: declared(modes, &[(Modes::VERTEX_ORDER_CW, true), (Modes::VERTEX_ORDER_CCW, false)]),
        is_point_mode: modes.contains(Modes::POINT_MODE),
    }
}

/// An [`Area`], with the start and stride of its vertices and the start of the patch's own part, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Placed<'l> {
    pub area: Area<'l>,
    pub start: Src,
    pub stride: Src,
    /// It is added to the area's own.
    pub patch_start: Src,
}

impl<'l> Placed<'l> {
    pub(super) fn at_constants(cx: &mut Context, area: Area<'l>) -> Self {
        Self {
            area,
            start: cx.mir.int(SLOT_BYTES * area.vertex_start),
            stride: cx.mir.int(SLOT_BYTES * area.vertex_slots),
            patch_start: Src::ZERO,
        }
    }

    /// The address of a cell, as an operand and a constant.
    fn locate(&self, cx: &mut Context, vertex: Src, cell: Cell) -> Option<(Src, u32)> {
        let bytes = 4 * cell.dword_in(self.area.layout)?;
        Some(match cell.is_of_patch() {
            true => (self.patch_start, SLOT_BYTES * self.area.patch_start + bytes),
            false => self.in_vertex(cx, vertex, bytes),
        })
    }

    /// The same for the place `bytes` into a vertex.
    pub(super) fn in_vertex(&self, cx: &mut Context, vertex: Src, bytes: u32) -> (Src, u32) {
        let [known_vertex, known_stride] = [vertex, self.stride].map(|operand| cx.mir.constant(operand));
        if let Some(before) =
            known_vertex.and_then(|vertex| Some(vertex.wrapping_mul(known_stride.or((vertex == 0).then_some(0))?)))
        {
            return (self.start, bytes.wrapping_add(before));
        }
        // Each use of a constant has a literal of its own, so the same vertex is known by its value.
        let derivation =
            Derivation::Vertex { area: self.area.vertex_start as u16, is_constant: known_vertex.is_some() };
        let key = known_vertex.unwrap_or(vertex.to_bits());
        let start = cx.mir.recall(derivation, key).unwrap_or_else(|| {
            let start = cx.mir.op3(AluOp::MuladdUint24, [vertex, self.stride, self.start]);
            cx.mir.remember(derivation, key, start)
        });
        (start, bytes)
    }
}

/// The address of each lane in `used` of an access, as an operand and a constant. One that lies outside its variable, or
/// has no place, has none.
pub(super) fn addresses(
    cx: &mut Context,
    areas: &[Placed],
    access: Value,
    reach: &Reach,
    used: u8,
) -> [Option<(Src, u32)>; 4] {
    let (vertex, mut addresses) = (vertex_of(cx, access), [None; 4]);
    let index = if reach.is_indexed() { index_of(cx, access, reach) } else { Src::ZERO };
    // The last sum of a vertex and an index's steps, which the next lane mostly shares.
    let mut shared = ((Src::NONE, 0), Src::NONE);
    for (lane, address) in (0..reach.lanes).zip(&mut addresses).filter(|(lane, _)| used >> lane & 1 != 0) {
        let even = areas.iter().find_map(|placed| Some((placed, reach.even_steps(placed.area.layout, lane)?)));
        if let Some((placed, Steps { first_cell, first_index, step })) = even {
            let Some((base, bytes)) = placed.locate(cx, vertex, first_cell) else { continue };
            if shared.0 != (base, step) {
                let stride = cx.mir.int(4 * step);
                shared = (
                    (base, step),
                    if step == 0 { base } else { cx.mir.op3(AluOp::MuladdUint24, [index, stride, base]) },
                );
            }
            *address = Some((shared.1, bytes.wrapping_sub(4 * first_index * step)));
            continue;
        }
        for (number, cell) in reach.starts() {
            let Some((base, bytes)) = areas.iter().find_map(|area| area.locate(cx, vertex, cell.plus(lane))) else {
                continue;
            };
            let (here, differs) = (shared::sum(&mut cx.mir, base, bytes), cx.mir.plus(index, number.wrapping_neg()));
            *address = Some((address.map_or(here, |(others, _)| cx.mir.pick(differs, others, here)), 0));
        }
    }
    addresses
}

/// The index of [`Reach::starts`] that a run-time offset has.
pub(super) fn index_of(cx: &mut Context, access: Value, reach: &Reach) -> Src {
    let (start, step) = reach.start_and_step();
    if (start, step) == (reach.offset.constant, reach.offset.stride) {
        return address::row(cx, &reach.offset, step, 0, u32::MAX);
    }
    let offset = cx.value(cx.ir[access].offset());
    cx.mir.int2_with(AluOp::LshrInt, offset, 2)
}

pub(super) fn load(cx: &mut Context, order: &mut Order, areas: &[Placed], load: Value, reach: &Reach) -> Vec4 {
    let (used, mut loaded) = (cx.used_components(load), [Src::ZERO; 4]);
    for (dword, address) in loaded.iter_mut().zip(addresses(cx, areas, load, reach, used)) {
        if let Some((start, bytes)) = address {
            let address = shared::sum(&mut cx.mir, start, bytes);
            *dword = shared::read_dword(cx, order, address);
        }
    }
    loaded
}

/// Lanes whose places are neighbours are written together.
pub(super) fn store(cx: &mut Context, order: &mut Order, areas: &[Placed], store: Value, reach: &Reach, data: Vec4) {
    let (places, mut lane) = (addresses(cx, areas, store, reach, 0xF), 0);
    while let Some(&place) = places.get(lane) {
        let Some((start, bytes)) = place else {
            lane += 1;
            continue;
        };
        let is_next =
            |step: &usize| places.get(lane + step) == Some(&Some((start, bytes.wrapping_add(4 * *step as u32))));
        let count = (0..4).take_while(is_next).count();
        let run = core::array::from_fn(|step| if step < count { data[Bounded(lane + step)] } else { Src::NONE });
        shared::write_dwords(cx, order, start, bytes, run);
        lane += count;
    }
}
