//! A patch in LDS: the address of a varying, at any vertex and any offset.
//!
//! ```text
//! | the patch's own outputs | output vertices | what only the control shader reads | input vertices |
//! ```
//!
//! A group is one patch, so nothing depends on the patch's number. Linked stages know every start and stride. Others
//! read from the driver's values those that depend on another stage.

use super::varyings::vertex_of;
use crate::error::Result;
use crate::ir::{Ir, Modes, Value};
use crate::r600::isa::AluOp;
use crate::r600::layout::{Area, Cell, Reach, SLOT_BYTES};
use crate::r600::mir::{EMPTY, Src, Vec4};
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

/// An [`Area`], with the start and stride of its vertices in bytes.
#[derive(Clone, Copy)]
pub(super) struct Placed<'l> {
    pub area: Area<'l>,
    pub start: Src,
    pub stride: Src,
}

impl<'l> Placed<'l> {
    pub(super) fn at_constants(cx: &mut Context, area: Area<'l>) -> Self {
        Self {
            area,
            start: cx.mir.int(SLOT_BYTES * area.vertex_start),
            stride: cx.mir.int(SLOT_BYTES * area.vertex_slots),
        }
    }

    /// The address of a cell, as an operand and a constant.
    fn locate(&self, cx: &mut Context, vertex: Src, cell: Cell) -> Option<(Src, u32)> {
        let bytes = 4 * cell.dword_in(self.area.layout)?;
        if cell.is_of_patch() {
            return Some((Src::ZERO, SLOT_BYTES * self.area.patch_start + bytes));
        }
        let [known_vertex, known_stride] = [vertex, self.stride].map(|operand| cx.mir.constant(operand));
        if let Some(before) =
            known_vertex.and_then(|vertex| Some(vertex.wrapping_mul(known_stride.or((vertex == 0).then_some(0))?)))
        {
            return Some((self.start, bytes.wrapping_add(before)));
        }
        // Each use of a constant has a literal of its own, so the same vertex is known by its value.
        let derivation =
            Derivation::Vertex { area: self.area.vertex_start as u16, is_constant: known_vertex.is_some() };
        let key = known_vertex.unwrap_or(vertex.to_bits());
        let start = cx.mir.recall(derivation, key).unwrap_or_else(|| {
            let start = cx.mir.op3(AluOp::MuladdUint24, [vertex, self.stride, self.start]);
            cx.mir.remember(derivation, key, start)
        });
        Some((start, bytes))
    }
}

/// The address of the lanes in `used` of an access. One that lies outside its variable, or has no place, has none.
pub(super) fn addresses(cx: &mut Context, areas: &[Placed], access: Value, reach: &Reach, used: u8) -> Vec4 {
    let (vertex, mut addresses) = (vertex_of(cx, access), EMPTY);
    let index = if reach.is_indexed() { index_of(cx, access, reach) } else { Src::ZERO };
    for (lane, address) in (0..reach.lanes).zip(&mut addresses).filter(|(lane, _)| used >> lane & 1 != 0) {
        let locate =
            |cx: &mut Context, cell: Cell| areas.iter().find_map(|area| area.locate(cx, vertex, cell.plus(lane)));
        if let Some((first, step)) = even_steps(areas, reach, lane) {
            let Some((base, bytes)) = reach.starts().next().and_then(|(_, cell)| locate(cx, cell)) else { continue };
            let start = shared::sum(&mut cx.mir, base, bytes.wrapping_sub(first * step));
            let step = cx.mir.int(step);
            *address = if step == Src::ZERO { start } else { cx.mir.op3(AluOp::MuladdUint24, [index, step, start]) };
            continue;
        }
        for (number, cell) in reach.starts() {
            let Some((base, bytes)) = locate(cx, cell) else { continue };
            let here = shared::sum(&mut cx.mir, base, bytes);
            let differs = cx.mir.plus(index, number.wrapping_neg());
            *address = if *address == Src::NONE { here } else { cx.mir.pick(differs, *address, here) };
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

/// If a lane's places lie evenly in one area, its first index and the bytes from one index to the next.
fn even_steps(areas: &[Placed], reach: &Reach, lane: u32) -> Option<(u32, u32)> {
    let mut starts = reach.starts().map(|(index, cell)| (index, cell.plus(lane)));
    let (first_index, first_cell) = starts.next()?;
    let (layout, first) =
        areas.iter().find_map(|placed| Some((placed.area.layout, first_cell.dword_in(placed.area.layout)?)))?;
    let mut step = 0;
    for (index, cell) in starts {
        let (indices, dwords) = (index - first_index, cell.dword_in(layout)?.checked_sub(first)?);
        step = if step == 0 { dwords.checked_div(indices)? } else { step };
        if step * indices != dwords {
            return None;
        }
    }
    Some((first_index, 4 * step))
}

pub(super) fn load(cx: &mut Context, order: &mut Order, areas: &[Placed], load: Value, reach: &Reach) -> Vec4 {
    let used = cx.used_components(load);
    let mut loaded = addresses(cx, areas, load, reach, used);
    for (_, dword) in loaded.iter_mut().enumerate().filter(|(lane, _)| used >> lane & 1 != 0) {
        *dword = if *dword == Src::NONE { Src::ZERO } else { shared::read_dword(cx, order, *dword) };
    }
    loaded
}
