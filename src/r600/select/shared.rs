//! The local data share, which holds a workgroup's shared memory or a patch's varyings.

use super::memory::{Order, atomic_parts};
use super::{Builder, Context};
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Space, Value};
use crate::r600::isa::LdsOp;
use crate::r600::mir::{Class, EMPTY, Kind, Node, Src, Vec4, only};

/// The forms without a result and with one.
pub(super) fn lds_ops(op: AtomicOp) -> [LdsOp; 2] {
    use LdsOp::*;
    match op {
        AtomicOp::Load => [ReadRet; 2],
        AtomicOp::Exchange => [Write, XchgRet],
        AtomicOp::CompareExchange => [CmpXchgRet; 2],
        AtomicOp::Add => [Add, AddRet],
        AtomicOp::UMin => [MinUint, MinUintRet],
        AtomicOp::UMax => [MaxUint, MaxUintRet],
        AtomicOp::SMin => [MinInt, MinIntRet],
        AtomicOp::SMax => [MaxInt, MaxIntRet],
        AtomicOp::And => [And, AndRet],
        AtomicOp::Or => [Or, OrRet],
        AtomicOp::Xor => [Xor, XorRet],
    }
}

/// Makes each shared variable's operand its address. Gives the dwords that they take.
pub fn place_variables(cx: &mut Context) -> Result<u32> {
    let (mut dwords, most) = (0, cx.mir.generation().lds_dwords());
    for (value, variable) in cx.ir.variables() {
        if variable.space() == Space::Shared && cx.is_used(value) {
            let address = cx.mir.int(4 * dwords);
            cx.give(value, address);
            // Even an empty one takes a dword: an access needs an allocation.
            dwords += variable.bytes.get().div_ceil(4).max(1);
            if dwords > most {
                return Err(super::at(Error::limit(4 * most, "bytes of shared memory"), value));
            }
        }
    }
    Ok(dwords)
}

/// The address of an access, as an operand and a constant.
fn place(cx: &mut Context, access: Value) -> Result<(Src, u32)> {
    let (variable, offset) = (cx.ir[access].base(), cx.ir[access].offset());
    let base = cx.mir.constant(cx.given(variable)).ok_or(Error::unsupported("this use of shared memory"))?;
    Ok((cx.value(offset), base))
}

pub fn sum(mir: &mut Builder, start: Src, bytes: u32) -> Src {
    match mir.constant(start) {
        Some(start) => mir.int(start.wrapping_add(bytes)),
        None => mir.plus(start, bytes),
    }
}

/// Gives what the access returns, if anything. Its operands can have neither a modifier nor a lock.
fn add_access(cx: &mut Context, order: &mut Order, op: LdsOp, operands: [Src; 3]) -> Src {
    let mir = &mut cx.mir;
    let [a, b, c] = operands
        .map(|operand| if operand.class() == Class::Constant { mir.in_register(operand) } else { mir.plain(operand) });
    let mut access = if op == LdsOp::ReadRet {
        let token = order.token(mir);
        mir.add(Node::new(Kind::Lds(op), [a, b, c, Src::node(token)]))
    } else {
        order.add_write(mir, Node::new(Kind::Lds(op), [a, b, c, Src::NONE]))
    };
    if !op.returns() {
        return Src::NONE;
    }
    Src::node(mir.add_with(&mut access, Node::bare(Kind::Result { component: 0 })))
}

pub fn read_dword(cx: &mut Context, order: &mut Order, address: Src) -> Src {
    add_access(cx, order, LdsOp::ReadRet, [address, Src::NONE, Src::NONE])
}

/// Writes the dwords that `data` has, from `bytes` after `start` on. Two that are neighbours take one instruction.
pub fn write_dwords(cx: &mut Context, order: &mut Order, start: Src, bytes: u32, data: Vec4) {
    let mut at = 0;
    while let Some(&first) = data.get(at) {
        if first != Src::NONE {
            let address = sum(&mut cx.mir, start, bytes.wrapping_add(4 * at as u32));
            let second = data.get(at + 1).copied().unwrap_or(Src::NONE);
            let op = if second == Src::NONE { LdsOp::Write } else { LdsOp::WriteRel };
            add_access(cx, order, op, [address, first, second]);
            at += 1;
        }
        at += 1;
    }
}

pub(super) fn load(cx: &mut Context, order: &mut Order, load: Value) -> Result<Vec4> {
    let (mut results, used, (start, bytes)) = (EMPTY, cx.used_components(load), place(cx, load)?);
    for (component, result) in (0..).zip(&mut results).filter(|(component, _)| used >> component & 1 != 0) {
        let address = sum(&mut cx.mir, start, bytes + 4 * component);
        *result = read_dword(cx, order, address);
    }
    Ok(results)
}

pub(super) fn store(cx: &mut Context, order: &mut Order, store: Value, data: Vec4) -> Result<()> {
    place(cx, store).map(|(start, bytes)| write_dwords(cx, order, start, bytes, data))
}

pub(super) fn atomic(cx: &mut Context, order: &mut Order, atomic: Value) -> Result<()> {
    let (op, [new, compared, ..], is_used) = atomic_parts(cx, atomic)?;
    let address = place(cx, atomic).map(|(start, bytes)| sum(&mut cx.mir, start, bytes))?;
    let operands = if compared == Src::NONE { [address, new, compared] } else { [address, compared, new] };
    let old = add_access(cx, order, lds_ops(op)[usize::from(is_used)], operands);
    if is_used { cx.define_components(atomic, only(old)) } else { Ok(()) }
}
