//! A shader that is accepted verifies, before and after the passes, and every output is legal or refused.

use kiln_emulate::Random;
use shaderkiln::arena::Arena;
use shaderkiln::ir::text::Text;
use shaderkiln::ir::{Ir, Level};
use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::registers::Domain;
use shaderkiln::r600::{Chip, NextStage, Target, VaryingNumber};
use shaderkiln::{Buffer, Error, ErrorKind, Options, Passes, Profile, Source, compile, passes, with_ir};

use crate::{memory, values};

pub fn spirv(input: &[u8]) -> bool {
    Source::of(input) == Source::Spirv && exercise(input)
}

pub fn binary_ir(input: &[u8]) -> bool {
    Source::of(input) == Source::BinaryIr && exercise(input)
}

pub fn text_ir(input: &[u8]) -> bool {
    Source::of(input) == Source::TextIr && exercise(input)
}

/// They leave an array's elements unevenly spaced.
const NUMBERS: &[VaryingNumber] = &[VaryingNumber::new(0, 63), VaryingNumber::new(1, 6), VaryingNumber::new(3, 7)];

/// The settings follow from the length, which most changes keep. So a failing input is still a plain shader file.
pub fn settings(input: &[u8]) -> (Options<'static>, Target<'static>) {
    let (mut random, mut options) = (Random::new(&[input.len() as u64]), Options::default());
    let some = Passes::from_bits_truncate(random.bits() as u32);
    options.passes = random.pick(&[Passes::all(), Passes::all(), some, Passes::empty()]);
    options.profile = random.pick(&[Profile::Generic, Profile::Intel]);
    (options.strict_math, options.specialization_defaults) = (random.chance(50), true);
    let mut target = Target::new(random.pick(Chip::ALL));
    target.max_gprs = random.pick(&[None, None, Some(12)]);
    target.key.robust_buffer_access = random.chance(20);
    target.key.domain = Some(random.pick(&[Domain::Isolines, Domain::Triangles, Domain::Quads]));
    target.key.next_stage =
        random.pick(&[NextStage::Fragment, NextStage::Fragment, NextStage::Geometry, NextStage::Tessellation]);
    (target.key.fixed_attributes, target.keeps_declarations) = (random.chance(20), random.chance(20));
    (target.key.rat_offsets, target.key.asks_for_unnormalised_samplers) = (random.chance(20), random.chance(20));
    if random.chance(20) {
        (target.input_numbers, target.output_numbers) = (NUMBERS, NUMBERS);
    }
    (options, target)
}

fn exercise(input: &[u8]) -> bool {
    let (options, target) = settings(input);
    exercise_with(input, &options, &target, memory())
}

pub fn exercise_with(input: &[u8], options: &Options, target: &Target, mut memory: Vec<u8>) -> bool {
    if let Ok(program) = compile(input, &mut memory, options, target).inspect_err(must_be_no_bug) {
        assert_eq!(first_complaint(program.code, target.chip, Some(&program.registers)), Ok(()), "{target:?}");
        if target.keeps_declarations {
            let scratch = &mut vec![0; 4 * program.declarations.len()];
            let viewed = Ir::view(program.declarations, Arena::new(scratch, Buffer::Scratch).scratch(), |_| ());
            must_be_valid(viewed, "as its declarations alone");
        }
        if let Some(copy) = program.copy_shader {
            assert_eq!(first_complaint(copy.code, target.chip, Some(&copy.registers)), Ok(()), "{target:?}");
        }
    }
    if options.strict_math {
        values::stay_the_same(input, options, target, &mut memory);
    }
    let read = with_ir(input, &mut memory, options, |ir, arena| {
        must_be_valid(ir.verify(arena.scratch(), ir.level()), "as it was read");
        if passes::optimize(ir, arena.scratch(), options).inspect_err(must_be_no_bug).is_ok() {
            must_be_valid(ir.verify(arena.scratch(), Level::Canonical), "after the passes");
        }
        let mut module = crate::memory();
        _ = shaderkiln::spirv::write(ir, arena.scratch(), &mut module);
        reopens(ir, Text::new(ir, arena.scratch()).map(|text| text.to_string()).ok(), &mut module);
        Ok(())
    });
    read.inspect_err(must_be_no_bug).is_ok()
}

pub fn must_be_no_bug(error: &Error) {
    assert!(error.kind() != ErrorKind::Internal, "{error}");
}

/// What we store, we can open.
fn reopens(ir: &Ir, text: Option<String>, memory: &mut [u8]) {
    let mut open = |stored: &[u8]| with_ir(stored, memory, &Options::default(), |_, _| Ok(()));
    must_be_valid(open(ir.bytes()), "as binary IR");
    text.into_iter().for_each(|text| must_be_valid(open(text.as_bytes()), &format!("as this text:\n{text}")));
}

#[track_caller]
fn must_be_valid(result: Result<(), Error>, when: &str) {
    if let Err(error) = result {
        assert!(error.kind() == ErrorKind::NoRoom, "{error}: {when}");
    }
}
