//! In strict mode, the passes and the back end keep every bit that a shader defines.

use kiln_emulate::{Arithmetic, Case, Interpreter, Outcome, simulate};
use shaderkiln::ir::{Declaration, Dim, Ir, Space, Stage, Type, VariableFlags};
use shaderkiln::r600::Target;
use shaderkiln::{Error, Options, compile, passes, with_ir};
use spirv::BuiltIn;

/// Larger shaders are not run, as they would take the time of thousands of others.
const MOST_BYTES: u32 = 1024;
const MOST_STEPS: u32 = 20_000;

fn declarations<'i>(ir: &'i Ir) -> impl Iterator<Item = Declaration<'i>> {
    ir.declarations().map(|(_, declaration)| declaration)
}

fn is_small(ir: &Ir) -> bool {
    declarations(ir).all(|it| it.bytes.saturating_mul(it.elements.max(1)) <= MOST_BYTES)
}

/// Whether a built-in of floats is declared as something else, which the chip pays no heed to.
fn is_mistyped(variable: Declaration) -> bool {
    use BuiltIn::{ClipDistance, CullDistance, FragCoord, FragDepth, PointCoord, PointSize, Position, SamplePosition};
    let floats = [FragCoord, PointCoord, SamplePosition, FragDepth, Position, PointSize, ClipDistance, CullDistance];
    variable.flags.contains(VariableFlags::BUILT_IN)
        && floats.iter().any(|&float| float as u32 == variable.location)
        && (variable.ty.scalar() != Type::F32 || variable.flags.contains(VariableFlags::FLAT))
}

/// Whether the shader has one result. Invocations that share memory may race, and the rules forbid the rest.
fn is_determined(ir: &Ir) -> bool {
    let overlap = |a: &Declaration, b: &Declaration| match (a.space, b.space) {
        (Space::Input, Space::Input) | (Space::Output, Space::Output) => {
            let same_built_in = a.location == b.location && (a.flags & b.flags).contains(VariableFlags::BUILT_IN);
            same_built_in || a.locations().any(|location| b.locations().contains(&location))
        }
        (Space::Uniform | Space::Global | Space::Opaque, Space::Uniform | Space::Global | Space::Opaque) => {
            (a.set, a.binding) == (b.set, b.binding)
        }
        _ => false,
    };
    let (header, all): (_, Vec<_>) = (ir.header(), declarations(ir).collect());
    let is_alone = match header.stage {
        Stage::Compute => header.workgroup_size == [1; 3],
        Stage::TessellationControl => header.output_vertices == 1,
        stage => matches!(stage, Stage::Vertex | Stage::TessellationEvaluation | Stage::Geometry | Stage::Fragment),
    };
    is_alone && all.iter().enumerate().all(|(at, a)| all.iter().enumerate().all(|(to, b)| at == to || !overlap(a, b)))
}

pub fn stay_the_same(input: &[u8], options: &Options, target: &Target, memory: &mut [u8]) {
    let run = |ir: &Ir, case: &Case, step_limit| {
        let mut interpreter = Interpreter::new(ir).with_arithmetic(Arithmetic::Chip(target.chip.generation()));
        interpreter.step_limit = step_limit;
        interpreter.run(case)
    };
    let reference = with_ir(input, memory, options, |ir, _| {
        let case =
            (is_small(ir) && is_determined(ir) && !declarations(ir).any(is_mistyped)).then(|| Case::random(ir, 1, 2));
        // The chip rounds as it takes a cube's direction apart, and a second blend source needs a key that asks for it.
        let chip_differs = declarations(ir).any(|variable| variable.dim == Dim::Cube || variable.index != 0);
        let Some((wanted, case)) = case.and_then(|case| Some((run(ir, &case, MOST_STEPS).ok()?, case))) else {
            return Ok(None);
        };
        let emits_too_many = wanted.iter().any(|outcome| outcome.emitted() > ir.header().output_vertices.into());
        Ok(Some((wanted, case, chip_differs || emits_too_many)))
    });
    let Ok(Some((wanted, case, chip_differs))) = reference else { return };
    if wanted.iter().any(|outcome| outcome.unspecified || outcome.breaks_a_claim) {
        return;
    }
    let optimised: Result<_, Error> = with_ir(input, memory, options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), options)?;
        Ok(run(ir, &case, 100 * MOST_STEPS))
    });
    if let Ok(got) = optimised {
        assert_eq!(Outcome::all_admit(&wanted, &got.unwrap(), 0.0), Ok(()), "optimised, {options:?}");
    }
    // The simulator faults where it stores an undefined value.
    let stored = wanted.iter().flat_map(|outcome| outcome.buffers.iter().chain(&outcome.images));
    let is_exact = !chip_differs && stored.flat_map(|contents| &contents.words).all(|word| word.defined == u32::MAX);
    if let Some(program) = compile(input, memory, options, target).ok().filter(|_| is_exact) {
        let got = simulate(&program, &case).unwrap();
        assert_eq!(Outcome::all_admit(&wanted, &got, 0.0), Ok(()), "simulated, {:?} {target:?}", options.passes);
    }
}
