//! Fixes how Position is rounded, so that the same expression gives the same bits in every shader.
//!
//! A depth pre-pass relies on that, and few shaders say `invariant`. But regrouping asks how often a value is used, and
//! instruction selection and scheduling ask what else is about, so two shaders would each round in their own way.
//!
//! This step comes before any other changes the shader, and looks only at what Position depends on. It takes matrices
//! and scales out of the dot products there, which is most of what regrouping gains, counting no use by other code.
//! Sums and chains stay as they were written, since their best order turns on ids, which other code moves. Then all of
//! it loses the permissions that could change a finite result. It keeps contraction: MULADD rounds twice.
//!
//! Needs: folded IR. Gives: what feeds Position may not be reassociated or approximated.
//! Cost: one walk, or two and a worklist, and the same again if anything was regrouped. Out of room: what is done stays done.

use crate::passes::{Changed, Context, Step};
use spirv::BuiltIn;

use super::dots::is_nested_dot;
use super::{Regrouper, Usage, family};
use crate::Passes;
use crate::analysis::Dependences;
use crate::arena::{List, Scratch};
use crate::error::{ErrorKind, Result};
use crate::ir::{Builder, FastMath, Ir, Op, Record, Rewrites, Traits, Value, float};

const INEXACT: FastMath = FastMath::REASSOCIATE.union(FastMath::RECIPROCAL).union(FastMath::APPROXIMATE);

pub(crate) const STEP: Step = Step::new(Passes::empty(), run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let (ir, options) = (&mut *cx.ir, cx.options);
    if options.strict_math || !ir.stage().precedes_rasteriser() {
        return Ok(Changed::No);
    }
    let mut feeding = feeding_position(ir, scratch)?;
    let mut regrouped = 0;
    if options.passes.contains(Passes::REASSOCIATE) && feeding.iter().any(|&value| is_nested_dot(ir, &ir[value])) {
        let result = scratch.scope(|scratch| regroup(ir, &feeding, scratch, options.rewrites(), &mut regrouped));
        ir.resolve_all();
        match result {
            Err(error) if error.kind() == ErrorKind::Limit => cx.report.note_cut_short(Passes::REASSOCIATE),
            result => result?,
        }
    }
    if regrouped != 0 {
        feeding = feeding_position(ir, scratch)?;
    }
    let (mut has_changed, keeps_lanes) = (false, options.rewrites().contains(Rewrites::KEEP_LANES));
    for &value in feeding.iter() {
        let record = &mut ir[value];
        let (op, math) = (record.op(), record.math());
        if op.is(Traits::FLOAT) {
            has_changed |= math.intersects(INEXACT);
            record.flags &= !INEXACT.bits();
        }
        if op == Op::Dot && math.contains(FastMath::REASSOCIATE) && !keeps_lanes {
            start_with_bare_term(ir, value);
        }
    }
    Ok(Changed::Yes.only_if(cx.count(Passes::REASSOCIATE, regrouped) || has_changed))
}

/// The instructions that Position depends on, in order. Those that only take a vector apart may be left out.
fn feeding_position<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<List<'s, Value>> {
    let mut feeding = scratch.list(ir.record_count())?;
    if cfg!(not(small)) && scratch.scope(|scratch| find_if_plain(ir, &mut feeding, scratch))? {
        return Ok(feeding);
    }
    feeding.clear();
    scratch.scope(|scratch| {
        let dependences = Dependences::find(ir, scratch, |effect| stores_position(ir, &ir[effect]))?;
        ir.body().filter(|&value| dependences.contains(value)).try_for_each(|value| feeding.push(value))
    })?;
    Ok(feeding)
}

#[inline]
fn stores_position(ir: &Ir, record: &Record) -> bool {
    record.op() == Op::Store && ir.variable(record.base()).is_built_in(BuiltIn::Position)
}

/// The same in one walk backwards, for the usual Position: one that depends on no control flow and on no memory that can
/// change. Says whether it is such a one.
fn find_if_plain(ir: &Ir, feeding: &mut List<Value>, scratch: Scratch) -> Result<bool> {
    let (mut is_needed, mut depth) = (scratch.table(ir.record_count(), false)?, 0u32);
    for (value, record) in ir.walk_back_to(ir.before_work()) {
        if !is_needed[value] {
            if !record.op().is_any(Traits::LABEL | Traits::TERMINATOR | Traits::EFFECT) {
                continue;
            }
            depth += u32::from(matches!(record.op(), Op::Merge | Op::Exit));
            depth -= u32::from(matches!(record.op(), Op::Branch | Op::Loop));
            if !stores_position(ir, record) {
                continue;
            }
        } else if record.op() == Op::Extract {
            is_needed[record.vector()] = true;
            continue;
        } else if !record.is_pure() {
            return Ok(false);
        }
        if depth != 0 {
            return Ok(false);
        }
        ir.visit_operands(record, |operand| is_needed[operand] = true);
        feeding.push(value)?;
    }
    feeding.reverse();
    Ok(true)
}

fn regroup(ir: &mut Ir, feeding: &[Value], scratch: Scratch, rewrites: Rewrites, regrouped: &mut u32) -> Result<()> {
    let mut usage = scratch.list(ir.record_count() * 5 / 4)?;
    usage.resize(ir.record_count(), Usage::default())?;
    for &value in feeding.iter().rev() {
        let record = &ir[value];
        if usage[value].uses == 1 {
            usage[value].private = family(record);
        }
        for &operand in ir.operands_of(record) {
            let usage = &mut usage[operand];
            // A phi may use what comes after it.
            (usage.uses, usage.private) = (usage.uses.saturating_add(1), Op::Nop);
        }
    }
    let mut regrouper = Regrouper { builder: Builder::new(ir, scratch, rewrites, 32)?, usage };
    let nothing_visible = regrouper.builder.visible();
    for &value in feeding {
        if regrouper.op(value).is_any(Traits::LABEL | Traits::TERMINATOR) {
            regrouper.builder.forget_since(nothing_visible);
        } else if is_nested_dot(regrouper.builder.ir, &regrouper.builder.ir[value]) {
            *regrouped += u32::from(regrouper.regroup(value)?);
        }
    }
    Ok(())
}

/// Moves a product with 1 to the front of a dot product, where it takes no operation.
fn start_with_bare_term(ir: &mut Ir, dot: Value) {
    let one = Some(float::from_f64(ir[dot].ty(), 1.0));
    let bare = ir.operands(dot).iter().position(|&factor| ir.constant(factor) == one);
    if let (Some(bare), [first, others @ ..]) = (bare, ir.operands_mut(dot).as_chunks_mut::<2>().0)
        && let Some(term) = others.get_mut((bare / 2).wrapping_sub(1))
    {
        core::mem::swap(first, term);
    }
}
