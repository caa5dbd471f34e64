//! Makes each lane a subgroup of its own, as the family has no way to read another lane.
//!
//! Needs: nothing. Gives: no subgroup operation but those on quads, which selection refuses, and no load of a subgroup
//! built-in. Cost: one walk. Out of room: what has been replaced stays so.

use spirv::BuiltIn;

use crate::Passes;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::group_operation::{EXCLUSIVE_SCAN, PARTITIONED};
use crate::ir::{Builder, Op, Rewrites, SubgroupOp, Type, Value};
use crate::passes::{Changed, Context, Step};

pub(super) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let builder = &mut Builder::new(cx.ir, scratch, Rewrites::empty(), 0)?;
    let (mut value, mut has_changed, mut is_any_left) = (builder.ir.next(Value::ENTRY), false, false);
    while value.is_some() {
        let next = builder.ir.next(value);
        builder.ir.resolve_operands(value);
        builder.cursor = value;
        if builder.ir[value].op() == Op::Load && builder.ir.is_of_subgroup(value) {
            builder.ir.facts.last_leading_load = Value::NONE;
        }
        let replacement = match builder.ir[value].op() {
            Op::Subgroup => operation(builder, value),
            Op::Load if builder.ir.is_of_subgroup(value) => built_in(builder, value),
            // The back end takes no component of a `Vector`, and folding may be off.
            Op::Extract if builder.ir[builder.ir[value].vector()].op() == Op::Vector => {
                Some(builder.extract(builder.ir[value].vector(), builder.ir[value].component()))
            }
            _ => None,
        };
        builder.status()?;
        if let Some(replacement) = replacement {
            builder.ir.replace(value, replacement);
            has_changed = true;
        }
        is_any_left |= builder.ir.is_of_subgroup(value);
        value = next;
    }
    builder.ir.facts.has_subgroups = is_any_left;
    Ok(Changed::Anything.only_if(has_changed))
}

/// A scalar or a vector that has `first`, and then the bits `others`.
fn led_by(builder: &mut Builder, ty: Type, first: Value, others: u64) -> Value {
    let mut components = [builder.constant(ty.scalar(), others); 4];
    components[0] = first;
    builder.vector(components.get(..ty.lanes()).unwrap_or(&components))
}

fn operation(builder: &mut Builder, value: Value) -> Option<Value> {
    use SubgroupOp::*;
    let record = builder.ir[value];
    let (op, ty, [operand, second]) = (SubgroupOp::from_byte(record.flags), record.ty(), record.pair());
    let (zero, one) = (builder.i32(0), builder.i32(1));
    Some(match op {
        _ if [EXCLUSIVE_SCAN, PARTITIONED + EXCLUSIVE_SCAN].contains(&record.immediate()) => {
            let identity = op.identity(ty.scalar());
            let first = builder.constant(ty.scalar(), identity);
            led_by(builder, ty, first, identity)
        }
        Elect | AllEqual => builder.bool(true),
        Ballot => {
            let bit = builder.select(operand, one, zero);
            led_by(builder, ty, bit, 0)
        }
        Partition => led_by(builder, ty, one, 0),
        // The bits past the subgroup's size count for nothing.
        InverseBallot | BallotBitExtract | BallotBitCount => {
            let mut word = builder.extract(operand, 0);
            if op == BallotBitExtract && builder.ty(second) == Type::I32 {
                word = builder.binary(Op::UShr, word, second);
            }
            let bit = builder.binary(Op::And, word, one);
            if ty == Type::BOOL { builder.binary(Op::INe, bit, zero) } else { builder.convert(Op::UConvert, ty, bit) }
        }
        BallotFindLsb | BallotFindMsb => builder.constant(ty, 0),
        QuadBroadcast | QuadSwap | QuadAll | QuadAny => return None,
        // What another lane would give is undefined.
        _ => operand,
    })
}

fn built_in(builder: &mut Builder, load: Value) -> Option<Value> {
    use BuiltIn::*;
    let (record, mut variable) = (builder.ir[load], *builder.ir.variable(builder.ir[load].base()));
    let first_word = match variable.built_in()? {
        SubgroupId => {
            variable.location.set(LocalInvocationIndex as u32);
            builder.ir.describe(record.base(), &variable);
            return None;
        }
        NumSubgroups => {
            builder.ir.info().workgroup_size.iter().fold(1, |all: u32, side| all.wrapping_mul(side.get().into()))
        }
        SubgroupSize | SubgroupEqMask | SubgroupGeMask | SubgroupLeMask => 1,
        _ => 0,
    };
    let (first_word, zero) = (builder.i32(first_word), builder.i32(0));
    let is_first = builder.binary(Op::IEq, record.offset(), zero);
    let first = builder.select(is_first, first_word, zero);
    (record.ty().scalar() == Type::I32 && record.ty().lanes() <= 4).then(|| led_by(builder, record.ty(), first, 0))
}
