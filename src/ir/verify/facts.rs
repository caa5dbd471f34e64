//! The rules of the recorded [facts](crate::ir::facts).

use super::{at, require};
use crate::error::Result;
use crate::ir::{Ir, Op, Rewrites, Space, Traits, Value, evaluate};

pub(super) fn check(ir: &Ir) -> Result<()> {
    if ir.facts.has_top_level_outputs
        && let Some(access) = ir.stray_output_accesses().next()
    {
        require(false, "an output is loaded, or stored under control flow or at a run-time offset")
            .map_err(at(access))?;
    }
    if ir.facts.folded_under.is_some_and(|rewrites| rewrites.contains(Rewrites::FOLD)) && !ir.facts.pins_floats {
        check_folded(ir)?;
    }
    check_leading_loads(ir)?;
    let recorded = [ir.facts.has_spec_constants, ir.facts.has_subgroups, ir.facts.pins_floats];
    let is_recorded = ir.rare_records().iter().zip(recorded).all(|(&is_there, recorded)| recorded || !is_there);
    require(is_recorded, "a specialisation constant, a subgroup or a float mode is not recorded")
        .map_err(at(Value::ENTRY))?;
    require(ir.facts.has_wide_or_narrow || !ir.has_wide_or_narrow(), "a wide or narrow value is not recorded")
        .map_err(at(Value::ENTRY))?;
    require(ir.facts.has_storage_elements || !ir.has_storage_elements(), "an element of storage is not recorded")
        .map_err(at(Value::ENTRY))?;
    let is_private = |value: Value| ir[value].op() == Op::Variable && ir.variable(value).space() == Space::Private;
    let mut records = ir.globals().chain(ir.body()).filter(|_| ir.facts.is_straight);
    if let Some(value) = records.find(|&value| matches!(ir[value].op(), Op::Branch | Op::Loop) || is_private(value)) {
        require(false, "a shader that is said to be straight has an if, a loop or a private array")
            .map_err(at(value))?;
    }
    // How an offset was built leaves no trace. But there was nothing to step through in a block without a layout.
    let mut blocks = ir.variables().filter(|(_, variable)| variable.space() == Space::Uniform);
    let mut is_described = || ir.enables().is_some() || blocks.all(|(block, _)| ir.layout(block).is_some());
    require(
        !ir.facts.has_chained_offsets || is_described(),
        "offsets are said to be chained, but a block has no layout",
    )
    .map_err(at(Value::ENTRY))
}

fn check_leading_loads(ir: &Ir) -> Result<()> {
    let (mut value, mut load) = (Value::ENTRY, Value::NONE);
    while value != ir.before_work() {
        value = ir.next(value);
        let record = &ir[value];
        let leads = match record.op() {
            Op::Load => {
                record.is_pure() && ir[record.base()].op() == Op::Variable && ir[record.offset()].op() == Op::Const
            }
            op => op == Op::Extract && record.vector() == load,
        };
        require(leads, "something else stands among the leading loads").map_err(at(value))?;
        load = if record.op() == Op::Load { value } else { load };
    }
    Ok(())
}

/// Only the folder can tell that no identity applies, so this looks for what any folding removes: constant arithmetic.
fn check_folded(ir: &Ir) -> Result<()> {
    let mut loops = 0u32;
    for value in ir.body() {
        let record = &ir[value];
        match record.op() {
            Op::Loop => loops += 1,
            Op::Exit => loops = loops.saturating_sub(1),
            op if loops == 0 && op.is(Traits::SCALAR) && op != Op::Select => {
                let [a, b] = record.pair();
                let operands = ir.constant(a).zip(if b.is_some() { ir.constant(b) } else { Some(0) });
                let result = operands.and_then(|(first, second)| evaluate(record, ir[a].ty(), first, second));
                require(result.is_none(), "arithmetic on constants is left in folded IR").map_err(at(value))?;
            }
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;
    use alloc::{format, vec};

    use crate::ir::{Facts, Level, Rewrites, Value};
    use crate::{Options, Place, with_ir};

    /// What the verifier says of `body`, which is valid, once `facts` are recorded for it.
    fn complaint(facts: Facts, body: &str) -> Option<alloc::string::String> {
        let declarations = "@in = variable input f32 bytes=4\n@out = variable output f32 bytes=32";
        let text = format!(
            "kiln-ir 1\nshader vertex\n{declarations}\nentry:\n%x = load f32 @in, 0\n%c = flt %x, 1.0\n{}\nreturn\n",
            body.replace('|', "\n")
        );
        let verdict = with_ir(text.as_bytes(), &mut vec![0; 1 << 16], &Options::default(), |ir, arena| {
            ir.verify(arena.scratch(), Level::Canonical)?;
            ir.facts = facts;
            Ok(ir.verify(arena.scratch(), Level::Canonical))
        });
        verdict.unwrap().err().inspect(|error| assert_ne!(error.place(), Place::Whole)).map(|error| error.to_string())
    }

    #[test]
    fn outputs_that_are_said_to_be_at_the_top_level_must_be() {
        let facts = Facts { has_top_level_outputs: true, ..Facts::default() };
        assert_eq!(complaint(facts, "store @out, 0, %x"), None);
        for body in [
            "%y = load f32 @out, 0",
            "%i = f_to_u i32 %x|store @out, %i, %x",
            "branch %c, then, done merge done|then:|store @out, 0, %x|jump done|done:",
        ] {
            assert!(complaint(facts, body).unwrap().contains("an output is loaded"), "{body}");
        }
    }

    #[test]
    fn ir_that_is_said_to_be_folded_has_no_constant_arithmetic() {
        let under = |rewrites| Facts { folded_under: Some(rewrites), ..Facts::default() };
        assert_eq!(complaint(under(Rewrites::FOLD), "%y = fadd %x, 2.0"), None);
        assert_eq!(complaint(under(Rewrites::NUMBER), "%y = fadd 1.0, 2.0"), None);
        for body in ["%y = fadd 1.0, 2.0", "%y = fneg 2.0"] {
            assert!(complaint(under(Rewrites::FOLD), body).unwrap().contains("arithmetic on constants"), "{body}");
        }
    }

    #[test]
    fn a_shader_that_is_said_to_be_straight_has_no_if() {
        let facts = Facts { is_straight: true, ..Facts::default() };
        assert_eq!(complaint(facts, ""), None);
        assert!(
            complaint(facts, "branch %c, then, done merge done|then:|jump done|done:").unwrap().contains("straight")
        );
    }

    #[test]
    fn only_loads_may_stand_among_the_leading_loads() {
        let verdicts = (0..16).map(|id| complaint(Facts { last_leading_load: Value::new(id), ..Facts::default() }, ""));
        // No record, the entry and the load itself will do, but not the comparison that follows.
        assert_eq!(verdicts.filter(Option::is_none).count(), 3);
    }

    #[test]
    fn chained_offsets_need_layouts() {
        let facts = Facts { has_chained_offsets: true, ..Facts::default() };
        assert!(complaint(facts, "@block = variable uniform bytes=4").unwrap().contains("no layout"));
    }
}
