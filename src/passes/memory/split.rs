//! Turns each load or store of 64-bit components into one of twice as many dwords, low half first.
//!
//! How far it goes is the target's to say. An access is cut at its
//! [widest](crate::target_info::TargetInfo::widest_split). If it [has only dwords](TargetInfo::has_only_dwords), volatile
//! accesses are split too, and phis and selects of any other width choose between dwords. [`INTERFACE`] does the same for
//! inputs and outputs, and cuts at each location.
//!
//! ```text
//! %x = phi f64 [a, b]     =>     %low = phi i32 [low32 a, low32 b]
//!                                %high = phi i32 [high32 a, high32 b]
//!                                %x = bitcast f64 (pack64 %low, %high)
//! ```
//!
//! Needs: nothing. Gives: no 64-bit access in memory but atomic ones, and volatile ones where the target has them.
//! Cost: two walks. Out of room: what has been split stays split.

use super::Edit;
use super::image::DWORD;
use super::messages::is_memory;
use crate::Passes;
use crate::analysis::{Address, moved_type};
use crate::arena::Scratch;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Access, Ir, LOCATION_BYTES, Op, Record, Type, Value};
use crate::passes::{Changed, Context, Step};
#[cfg(doc)]
use crate::target_info::TargetInfo;

const LOCATION_DWORDS: usize = LOCATION_BYTES as usize / DWORD as usize;

pub(crate) const STEP: Step = Step::new(Passes::SPLIT_64BIT, |cx, scratch| run(cx, scratch, true));
#[cfg(feature = "wide")]
pub(crate) const INTERFACE: Step = Step::new(Passes::empty(), |cx, scratch| run(cx, scratch, false));

/// What is split.
#[derive(Clone, Copy)]
struct Scope {
    /// Otherwise inputs and outputs.
    is_memory: bool,
    has_only_dwords: bool,
    widest: usize,
}

impl Scope {
    #[inline]
    fn has(self, ir: &Ir, value: Value) -> bool {
        let record = &ir[value];
        match record.op() {
            Op::Load | Op::Store => {
                moved_type(ir, value).bits() == u64::BITS
                    && is_memory(record.access().space()) == self.is_memory
                    && (self.has_only_dwords || !record.access().is_volatile())
            }
            Op::Phi | Op::Select => self.has_values() && record.ty().is_wide_or_narrow(),
            _ => false,
        }
    }

    fn has_values(self) -> bool {
        cfg!(feature = "wide") && self.has_only_dwords && self.is_memory
    }
}

fn run(cx: &mut Context, scratch: Scratch, is_memory: bool) -> Result<Changed> {
    let (info, Context { ir, report, .. }) = (cx.options.target_info(), cx);
    let scope = Scope { is_memory, has_only_dwords: info.has_only_dwords, widest: info.widest_split.into() };
    if !ir.body().any(|value| scope.has(ir, value)) {
        return Ok(Changed::No);
    }
    Edit::run(ir, scratch, |edit, _| {
        edit.each_instruction(|edit, value| {
            match edit.ir[value].op() {
                Op::Jump if scope.has_values() => return split_phis_on_edge(edit, value),
                Op::Phi => return Ok(()),
                _ if !scope.has(edit.ir, value) => return Ok(()),
                Op::Select if scope.has_values() => split_select(edit, value),
                _ => split_access(edit, value, scope),
            }
            report.add(Passes::SPLIT_64BIT, 1);
            edit.commit()
        })
    })
}

fn split_access(edit: &mut Edit, access: Value, scope: Scope) {
    edit.ir.resolve_operands(access);
    let (record, ty, address) = (edit.ir[access], moved_type(edit.ir, access), Address::of(edit.ir, access));
    let is_store = record.op() == Op::Store;
    // Where in its location an input or output starts. Without that, only each component is known to stay in one.
    let start = address.offset.remainder(LOCATION_BYTES).map(|bytes| bytes as usize / DWORD as usize);
    let component = usize::from(edit.ir.variable(record.base()).component);
    let (mut dwords, mut first) = ([Value::NONE; 2 * Type::MAX_LANES], 0);
    while first < 2 * ty.lanes() {
        let room = match start {
            _ if scope.is_memory => scope.widest,
            Some(start) => LOCATION_DWORDS - (component + start + first) % LOCATION_DWORDS,
            None => 2,
        };
        let (count, distance) = ((2 * ty.lanes() - first).min(room.max(1)), first as i32 * DWORD);
        let alignment = address.phase.offset_by(distance).alignment();
        let attributes = Access::new(record.access().space(), alignment, record.access().flags());
        let (base, offset) = edit.beside(access, distance);
        if is_store {
            let data = edit.vector_with(count, |edit, index| {
                let scalar = edit.extract(record.data(), (first + index) / 2);
                edit.dword(scalar, (first + index) % 2 != 0)
            });
            edit.store(base, offset, data, attributes);
        } else {
            let loaded = edit.load(Type::I32.with_lanes(count), base, offset, attributes);
            (0..count).for_each(|index| dwords[Bounded(first + index)] = edit.extract(loaded, index));
        }
        first += count;
    }
    if is_store {
        return edit.remove(access);
    }
    let joined = edit.vector_with(ty.lanes(), |edit, lane| {
        edit.join_dwords(ty.scalar(), dwords[Bounded(2 * lane)], dwords[Bounded(2 * lane + 1)])
    });
    edit.replace(access, joined);
}

/// Whether each dword that holds a scalar of type `ty` is its high one.
fn halves(ty: Type) -> impl Iterator<Item = bool> {
    [false, true].into_iter().take(ty.bits().div_ceil(u32::BITS) as usize)
}

fn split_select(edit: &mut Edit, select: Value) {
    edit.ir.resolve_operands(select);
    let (ty, operands, mut dwords) = (edit.ty(select), edit.ir[select].select(), [Value::NONE; 2]);
    for (dword, is_high) in dwords.iter_mut().zip(halves(ty)) {
        let [if_true, if_false] = [operands.if_true, operands.if_false].map(|arm| edit.dword(arm, is_high));
        *dword = edit.select(operands.condition, if_true, if_false);
    }
    let joined = edit.join_dwords(ty, dwords[0], dwords[1]);
    edit.replace(select, joined);
}

/// The first edge into a block adds new phis straight after each old one, every edge gives them their inputs, and the
/// last lets them take its place. Until then nothing uses them.
fn split_phis_on_edge(edit: &mut Edit, jump: Value) -> Result<()> {
    let (label, edge) = (edit.ir[jump].target(), edit.ir[jump].edge());
    let mut phi = edit.ir.next(label);
    while edit.ir[phi].op() == Op::Phi {
        let (old, input) = (edit.ir[phi], edit.ir.resolve(edit.ir.operand(phi, edge)));
        for is_high in halves(old.ty()).filter(|_| old.ty().is_wide_or_narrow()) {
            phi = if edge == 0 { add_phi_after(edit, phi, old.count())? } else { edit.ir.next(phi) };
            let dword = edit.dword(input, is_high);
            edit.set_operand(phi, edge as u8, dword);
        }
        phi = edit.ir.next(phi);
    }
    (edit.cursor, phi) = (phi, edit.ir.next(label));
    while edit.ir[phi].op() == Op::Phi && edit.ir[phi].count() == edge + 1 {
        let (ty, low) = (edit.ty(phi), edit.ir.next(phi));
        if ty.is_wide_or_narrow() {
            let high = edit.ir.next(low);
            let joined = edit.join_dwords(ty, low, high);
            edit.replace(phi, joined);
        }
        phi = low;
    }
    edit.commit()
}

fn add_phi_after(edit: &mut Edit, phi: Value, edges: usize) -> Result<Value> {
    let (inputs, before) = ([edit.undef(Type::I32); Record::MAX_OPERANDS], edit.ir.next(phi));
    let record = edit.ir.with_operands(Record::new(Op::Phi, Type::I32, []), inputs.get(..edges).unwrap_or_default())?;
    edit.ir.insert(record, before)
}
