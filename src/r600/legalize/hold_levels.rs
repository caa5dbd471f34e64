//! Keeps a control shader's levels in values, if invocation 0 makes every store to them.
//!
//! That invocation sends the levels to the tessellator at the end, and must otherwise read them back from LDS. Nearly
//! every shader stores them at the top level, or straight inside a top-level `if (gl_InvocationID == 0)`.
//!
//! Cost: two walks.

use spirv::BuiltIn;

use crate::arena::Scratch;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{Builder, Ir, Op, Record, Rewrites, Space, Type, Value};
use crate::r600::layout::{LEVELS, Reach};

/// What each level is at the end, for invocation 0; `Value::NONE` for one that is not stored.
pub(super) type Levels = [Value; LEVELS];

/// Gives nothing if another invocation may store a level.
pub(super) fn run(ir: &mut Ir, scratch: Scratch) -> Result<Option<Levels>> {
    let (mut depth, mut arm) = (0u32, Value::NONE);
    let mut is_in_arm = false;
    for (value, record) in ir.walk_work() {
        match record.op() {
            Op::Branch if depth == 0 => (depth, arm) = (1, arm_of_first_invocation(ir, record.branch())),
            Op::Branch | Op::Loop => depth += 1,
            Op::Merge | Op::Exit => (depth, is_in_arm) = (depth - 1, is_in_arm && depth > 1),
            Op::Block | Op::Else if depth == 1 => is_in_arm = value == arm,
            Op::Store if record.access().is_in(Space::Output) => {
                let is_sure = |reach: &Reach| !reach.is_indexed() && (depth == 0 || (depth == 1 && is_in_arm));
                if stored_levels(ir, value).is_some_and(|reach| !is_sure(&reach)) {
                    return Ok(None);
                }
            }
            _ => {}
        }
    }
    follow(&mut Builder::new(ir, scratch, Rewrites::FOLD, 0)?).map(Some)
}

fn stored_levels(ir: &Ir, store: Value) -> Option<Reach> {
    let is_level =
        matches!(ir.variable(ir[store].base()).built_in(), Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner));
    is_level.then(|| Reach::of(ir, store).ok()?)?
}

/// The label of the arm that only invocation 0 takes, if there is one.
fn arm_of_first_invocation(ir: &Ir, Branch { mut condition, mut then, mut other, .. }: Branch) -> Value {
    if ir[condition].op() == Op::Not {
        (condition, then, other) = (ir[condition].lhs(), other, then);
    }
    let is_id =
        |value: Value| ir[value].op() == Op::Load && ir.variable(ir[value].base()).is_built_in(BuiltIn::InvocationId);
    let [id, zero] = ir[condition].pair();
    match ir[condition].op() {
        Op::IEq if is_id(id) && ir.constant(zero) == Some(0) => then,
        Op::INe if is_id(id) && ir.constant(zero) == Some(0) => other,
        _ => Value::NONE,
    }
}

fn follow(builder: &mut Builder) -> Result<Levels> {
    let (mut levels, mut before, mut depth) = (Levels::default(), Levels::default(), 0u32);
    let mut value = builder.ir.next(Value::ENTRY);
    while value.is_some() {
        let (record, next) = (builder.ir[value], builder.ir.next(value));
        match record.op() {
            Op::Branch | Op::Loop => {
                before = if depth == 0 { levels } else { before };
                depth += 1;
            }
            Op::Merge | Op::Exit => depth -= 1,
            Op::Store if record.access().is_in(Space::Output) => {
                builder.cursor = value;
                for (lane, cell) in
                    stored_levels(builder.ir, value).iter().flat_map(|reach| reach.cells(0xF)).enumerate()
                {
                    let level = builder.extract(record.data(), lane);
                    levels[Bounded(cell.level().unwrap_or(0))] = builder.convert(Op::Bitcast, Type::F32, level);
                }
            }
            _ => {}
        }
        if depth == 0 && record.op() == Op::Merge && levels != before {
            let branch = builder.ir[record.opener()].branch();
            let closing = if arm_of_first_invocation(builder.ir, branch) == branch.then { branch.other } else { value };
            let edge = builder.ir[builder.ir.prev(closing)].edge();
            join(builder, &mut levels, &before, edge, next);
        }
        builder.status()?;
        value = next;
    }
    Ok(levels)
}

/// Gives a phi to each level that has changed on `edge`. What the other invocations hold does not matter.
fn join(builder: &mut Builder, levels: &mut Levels, before: &Levels, edge: usize, after_label: Value) {
    for (level, _) in levels.iter_mut().zip(before).filter(|(level, before)| *level != *before) {
        if builder.ir.constant(*level).is_none() {
            let mut inputs = [builder.undef(Type::F32); 2];
            inputs[Bounded(edge)] = *level;
            let phi = builder.ir.insert(Record::new(Op::Phi, Type::F32, inputs), after_label);
            *level = builder.or_fail(phi);
        }
    }
}
