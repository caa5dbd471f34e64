//! A case that is accepted runs or is refused on any shader.

use kiln_emulate::{Case, Interpreter, simulate};
use shaderkiln::r600::registers::Domain;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{ErrorKind, Options, compile, with_ir};

use crate::memory;

pub(crate) const SHADERS: [&[u8]; 7] = [
    include_bytes!("../../examples/shaders/waves.vert.spv"),
    include_bytes!("../../examples/shaders/sprite.frag.spv"),
    include_bytes!("../../examples/shaders/terrain.tese.spv"),
    include_bytes!("../../examples/shaders/terrain.tesc.spv"),
    include_bytes!("../../examples/shaders/cascades.geom.spv"),
    include_bytes!("../../examples/shaders/path.rchit.spv"),
    include_bytes!("../../tests/driver/shaders/images.comp.spv"),
];
const STEP_LIMIT: u32 = 20_000;

pub fn case(input: &[u8]) -> bool {
    let Ok(mut case) = Case::from_json(input) else { return false };
    let (mut memory, options) = (memory(), Options::default());
    let mut target = Target::new(Chip::Cypress);
    target.key.domain = Some(Domain::Quads);
    // Time in proportion to the work that a case asks for is no fault.
    case.invocations.truncate(4);
    let is_small = case.invocations.iter().flat_map(|each| each.workgroups).flatten().all(|count| count <= 2);
    for shader in SHADERS {
        let interpreted = with_ir(shader, &mut memory, &options, |ir, _| {
            let mut interpreter = Interpreter::new(ir);
            interpreter.step_limit = STEP_LIMIT;
            interpreter.run(&case)
        });
        // A loop that is too long for the interpreter would run until the simulator's watchdog.
        let is_short = is_small && !matches!(&interpreted, Err(error) if error.kind() == ErrorKind::Limit);
        let program = compile(shader, &mut memory, &options, &target).ok().filter(|_| is_short);
        let simulated = program.and_then(|program| simulate(&program, &case).ok());
        interpreted.ok().into_iter().chain(simulated).for_each(|outcomes| _ = case.check(&outcomes));
    }
    true
}
