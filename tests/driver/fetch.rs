//! The fetch shader, against a plain reading of the vertex buffers.

use std::array::from_fn;
use std::collections::BTreeSet;

use kiln_emulate::Random;
use kiln_emulate::simulator::{self, Machine, Resource, Simulator, Vertex};
use shaderkiln::ErrorKind;
use shaderkiln::r600::Channels::*;
use shaderkiln::r600::Number::*;
use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{
    Attribute, ByteSwap, Channels, Chip, FETCH_SHADER_WORDS, Program, Select, Target, fetch_shader, fixed_fetch_shader,
};

use crate::{CHIPS, build, shader, text};

const STRIDE: usize = 40;
/// The buffers whose resources have half that.
const HALVED_VERTICES: u8 = 14;
const HALVED_INSTANCES: u8 = 15;
const ELEMENTS: u32 = 64;
const BASE_VERTEX: u32 = 2;
const FIRST_INSTANCE: u32 = 5;
const INTEGERS: u8 = 3;
const FLOATS: std::ops::Range<u8> = 7..28;
const NARROW: [Channels; 11] = [X8, Xy8, Xyz8, Xyzw8, X16, Xy16, Xyz16, Xyzw16, Xyz10W2, Xy4, Xyzw4];
const UNSIGNED: [Channels; 3] = [X5Y6Z5, Xyz5W1, X1Yzw5];
const WIDE: [Channels; 4] = [X32, Xy32, Xyz32, Xyzw32];

/// Binds `words` as a vertex buffer.
pub fn bind(machine: &mut Machine, chip: Chip, buffer: u8, stride: usize, words: Vec<u32>) {
    let first = if chip.generation().is_evergreen_or_later() { 0 } else { 160 };
    let resource = Resource::Buffer { buffer: machine.buffers.len(), stride: stride as u32 };
    machine.resources.insert(first + u32::from(buffer), resource);
    machine.buffers.push(words);
}

fn widths(channels: Channels) -> Vec<u32> {
    let place = channels as usize;
    match channels {
        Xyz10W2 => vec![10, 10, 10, 2],
        Xy4 => vec![4; 2],
        Xyzw4 => vec![4; 4],
        X5Y6Z5 => vec![5, 6, 5],
        Xyz5W1 => vec![5, 5, 5, 1],
        X1Yzw5 => vec![1, 5, 5, 5],
        Xy11Z10 => vec![11, 11, 10],
        _ => vec![8 << (place / 4); place % 4 + 1],
    }
}

/// What Vulkan says the attribute is. Half floats are normal numbers here.
fn decode(attribute: &Attribute, element: &[u8]) -> [u32; 4] {
    let mut bytes: [u8; 16] = element[attribute.offset.into()..][..16].try_into().unwrap();
    bytes.chunks_mut(1 << attribute.swap as usize).for_each(<[u8]>::reverse);
    let one = if matches!(attribute.number, Uint | Sint) { 1 } else { 1f32.to_bits() };
    let (mut rest, mut parts) = (u128::from_le_bytes(bytes), [0, 0, 0, one, 0, one]);
    for (part, width) in parts.iter_mut().zip(widths(attribute.channels)) {
        let (unsigned, half) = ((rest % (1 << width)) as i64, 1i64 << (width - 1));
        let (signed, float) = ((unsigned ^ half) - half, |number: f64| (number as f32).to_bits());
        *part = match attribute.number {
            // A float holds only 24 digits of these.
            Unorm if width == 32 => (unsigned as f32 / u32::MAX as f32).to_bits(),
            Snorm if width == 32 => (signed as f32 / i32::MAX as f32).to_bits(),
            Unorm => float(unsigned as f64 / (2 * half - 1) as f64),
            Snorm => float((signed as f64 / (half - 1) as f64).max(-1.0)),
            Uscaled => float(unsigned as f64),
            Sscaled => float(signed as f64),
            Float if width == 16 => (unsigned >> 15 << 31 | (((unsigned & 0x7FFF) << 13) + ((127 - 15) << 23))) as u32,
            Float if width < 16 => {
                let (exponent, digits) =
                    (unsigned >> (width - 5), (unsigned % (half >> 4)) as f64 / (half >> 4) as f64);
                match exponent {
                    0 => float(digits * 2f64.powi(-14)),
                    31 => float(if digits == 0.0 { f64::INFINITY } else { f64::NAN }),
                    _ => float((1.0 + digits) * 2f64.powi(exponent as i32 - 15)),
                }
            }
            Sint => signed as u32,
            _ => unsigned as u32,
        };
        rest >>= width;
    }
    attribute.swizzle.map(|select| parts[select as usize])
}

fn check(program: &Program, layout: &[Attribute], vertices: &[Vertex], random: &mut Random) {
    // Every byte has bit 2 set and bit 3 clear, so that any two make a normal half float.
    let buffers: [Vec<u8>; 16] =
        from_fn(|_| (0..STRIDE * ELEMENTS as usize).map(|_| random.bits() as u8 & !8 | 4).collect());
    let (chip, mut machine) = (program.registers.chip, Machine::default());
    (machine.base_vertex, machine.start_instance) = (BASE_VERTEX, FIRST_INSTANCE);
    for (number, bytes) in (0..).zip(&buffers) {
        // One with half its stride is moved by the other half of what the chip adds.
        let (stride, start) = match number {
            HALVED_VERTICES => (STRIDE / 2, STRIDE / 2 * BASE_VERTEX as usize),
            HALVED_INSTANCES => (STRIDE / 2, STRIDE / 2 * FIRST_INSTANCE as usize),
            _ => (STRIDE, 0),
        };
        bind(
            &mut machine,
            chip,
            number,
            stride,
            bytes[start..].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
        );
    }
    let mut words = [0; FETCH_SHADER_WORDS];
    // The first attribute's register tells a shader with fixed ones.
    let code = match program.inputs[0].slot {
        1 => fetch_shader(layout, &program.registers, &mut words).unwrap(),
        _ => fixed_fetch_shader(layout, chip, &mut words).unwrap(),
    };
    first_complaint(code, chip, None).unwrap_or_else(|complaint| panic!("{chip}: {complaint}"));
    let simulator = Simulator::new(program.code, &program.registers).unwrap().with_fetch_shader(code).unwrap();
    let run = simulator.run_vertices(&mut machine, vertices).unwrap();
    for (vertex, got) in vertices.iter().zip(run.invocations) {
        for (attribute, output) in layout.iter().zip(program.outputs) {
            let element = attribute.divisor.map_or(BASE_VERTEX + vertex.index, |divisor| {
                FIRST_INSTANCE + vertex.instance.checked_div(divisor).unwrap_or(0)
            });
            let wanted = decode(attribute, &buffers[usize::from(attribute.buffer)][STRIDE * element as usize..]);
            let got = got.exports[&simulator::Target::Parameter(output.semantic)];
            let any_nan =
                |bits| if attribute.channels == Xy11Z10 && f32::from_bits(bits).is_nan() { u32::MAX } else { bits };
            assert_eq!(
                got.map(|part| part.map(any_nan)),
                wanted.map(any_nan).map(Ok),
                "{chip}, {attribute:?}, instance {}",
                vertex.instance
            );
        }
    }
}

fn plain_layout() -> Vec<Attribute> {
    let floats = FLOATS.map(|location| Attribute::new(location, location % HALVED_VERTICES, 0, Xyzw32, Float));
    [Attribute::new(INTEGERS, 0, 4, Xy32, Sint)].into_iter().chain(floats).collect()
}

fn vary(attribute: &mut Attribute, random: &mut Random) {
    attribute.number = match attribute.location {
        INTEGERS => random.pick(&[Uint, Sint]),
        _ => random.pick(&[Unorm, Snorm, Uscaled, Sscaled, Float]),
    };
    attribute.channels = match attribute.number {
        _ if random.chance(25) => random.pick(&WIDE),
        Unorm | Uscaled | Uint if random.chance(30) => random.pick(&UNSIGNED),
        Float if random.chance(30) => Xy11Z10,
        Float => random.pick(&NARROW[4..8]),
        _ if random.chance(30) => Xyz10W2,
        _ => random.pick(&NARROW),
    };
    if random.chance(50) {
        attribute.swizzle =
            from_fn(|_| random.pick(&[Select::X, Select::Y, Select::Z, Select::W, Select::Zero, Select::One]));
    }
    attribute.swap = random.pick(&[ByteSwap::None, ByteSwap::In16, ByteSwap::In32]);
    (attribute.buffer, attribute.offset) = (random.below(HALVED_VERTICES.into()) as u8, 4 * random.below(5) as u16);
    attribute.divisor = random.chance(50).then(|| random.below(8));
    attribute.has_half_stride = random.chance(20);
    if attribute.has_half_stride {
        attribute.buffer = if attribute.divisor.is_some() { HALVED_INSTANCES } else { HALVED_VERTICES };
    }
}

fn attributes(chip: Chip) -> Program<'static> {
    build(&shader("attributes.vert"), &Target::new(chip)).unwrap()
}

fn with_fixed_attributes(chip: Chip) -> Target<'static> {
    let mut target = Target::new(chip);
    target.key.fixed_attributes = true;
    target
}

fn fixed(chip: Chip) -> Program<'static> {
    build(&shader("attributes.vert"), &with_fixed_attributes(chip)).unwrap()
}

#[test]
fn fixed_attributes_have_their_registers_whether_or_not_they_are_read() {
    let declarations =
        "@read = variable input f32 location=2\n@idle = variable input f32 location=9\n@out = variable output f32";
    let shader = text("vertex", declarations, "%x = load f32 @read, 0\nstore @out, 0, %x");
    let layout = [9, 2, 0].map(|at| Attribute::new(at, 0, 4 * u16::from(at), X32, Float));
    for chip in CHIPS {
        let (program, mut words) = (build(&shader, &with_fixed_attributes(chip)).unwrap(), [0; FETCH_SHADER_WORDS]);
        assert_eq!((program.inputs[0].slot, program.registers.gprs()), (3, 11));
        let (code, mut machine) = (fixed_fetch_shader(&layout, chip, &mut words).unwrap(), Machine::default());
        assert_eq!(count(code, chip).unwrap().fetches, 3);
        bind(&mut machine, chip, 0, 0, (100..110).collect());
        let simulator = Simulator::new(program.code, &program.registers).unwrap().with_fetch_shader(code).unwrap();
        let run = simulator.run_vertices(&mut machine, &[Vertex::default()]).unwrap();
        assert_eq!(run.invocations[0].exports[&simulator::Target::Parameter(program.outputs[0].semantic)][0], Ok(102));
    }
    let too_high = fixed_fetch_shader(&[Attribute::new(32, 0, 0, X32, Float)], Chip::Cypress, &mut []).unwrap_err();
    assert_eq!(too_high.kind(), ErrorKind::Limit);
}

#[test]
fn the_longest_fetch_shader_fits_its_room() {
    let layout = from_fn::<_, 32, _>(|at| {
        let mut attribute = Attribute::new(at as u8, 0, 0, Xyzw32, Snorm);
        (attribute.divisor, attribute.has_half_stride) = (Some(7), true);
        attribute
    });
    for chip in CHIPS {
        first_complaint(fixed_fetch_shader(&layout, chip, &mut [0; FETCH_SHADER_WORDS]).unwrap(), chip, None).unwrap();
    }
}

#[test]
fn formats_swizzles_and_swaps_read_as_they_should() {
    for chip in CHIPS.into_iter().chain([Chip::Rv710, Chip::Latte, Chip::Barts]) {
        let (programs, mut random, mut layout) =
            ([attributes(chip), fixed(chip)], Random::new(&[chip as u64]), plain_layout());
        for program in programs.iter().cycle().take(24) {
            layout.iter_mut().for_each(|attribute| vary(attribute, &mut random));
            let vertices = from_fn::<_, 4, _>(|_| Vertex {
                index: random.below(50),
                instance: random.below(50),
                ..Vertex::default()
            });
            check(program, &layout, &vertices, &mut random);
        }
    }
}

/// The simulator has the fault from the same table as the compiler, so the chips are named here.
#[test]
fn a_signed_2_bit_alpha_is_mended_from_palm_on() {
    const FAULTY: [&str; 8] = ["palm", "sumo", "sumo2", "barts", "turks", "caicos", "cayman", "aruba"];
    for &chip in Chip::ALL {
        let (program, mut random) = (attributes(chip), Random::new(&[chip as u64]));
        for (place, number) in [(0, Sint), (1, Snorm), (1, Sscaled)] {
            let (mut layout, mut words) = (plain_layout(), [0; FETCH_SHADER_WORDS]);
            (layout[place].channels, layout[place].number) = (Xyz10W2, number);
            let code = fetch_shader(&layout, &program.registers, &mut words).unwrap();
            assert_eq!(count(code, chip).unwrap().groups > 0, FAULTY.contains(&chip.name()), "{chip}, {number:?}");
            let vertices = from_fn::<_, 16, _>(|index| Vertex { index: index as u32, ..Vertex::default() });
            check(&program, &layout, &vertices, &mut random);
        }
    }
}

#[test]
fn the_wii_u_gets_the_clauses_and_the_fetches_that_gx2_makes() {
    let (program, mut words) = (attributes(Chip::Latte), [0; FETCH_SHADER_WORDS]);
    let listing =
        disassemble(fetch_shader(&plain_layout(), &program.registers, &mut words).unwrap(), Chip::Latte).to_string();
    let operations: BTreeSet<_> = listing.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert_eq!(operations, ["RETURN", "SEMANTIC", "VTX_TC"].into());
}

#[test]
fn instance_ids_are_divided_exactly() {
    for chip in [Chip::R600, Chip::Cypress, Chip::Cayman] {
        let (program, mut random, mut layout) = (attributes(chip), Random::new(&[7]), plain_layout());
        for bits in 2..=32 {
            let divisor = (random.bits() as u32 | 1 << 31) >> (32 - bits);
            layout.iter_mut().for_each(|attribute| attribute.divisor = Some(divisor));
            let ends = [1, 2, 49].into_iter().filter_map(|quotient| divisor.checked_mul(quotient));
            let vertices = ends.flat_map(|end| [end - 1, end]).map(|instance| Vertex { instance, ..Vertex::default() });
            check(&program, &layout, &vertices.collect::<Vec<_>>(), &mut random);
        }
    }
}

#[test]
fn a_layout_that_does_not_suit_is_refused_by_location() {
    let (program, mut words) = (attributes(Chip::Cypress), [0; FETCH_SHADER_WORDS]);
    type Spoiler = fn(&mut Attribute);
    let spoilers: [(Spoiler, &str); 5] = [
        (|it| it.location = 0, "the vertex layout has no attribute at location 8"),
        (|it| it.location = 7, "the vertex layout has two attributes at location 7"),
        (|it| it.buffer = 16, "there are only 16 vertex buffers, for the attribute at location 8"),
        (|it| it.channels = X8, "the vertex format at location 8 is not supported"),
        (|it| (it.channels, it.number) = (X5Y6Z5, Snorm), "the vertex format at location 8 is not supported"),
    ];
    for (spoil, message) in spoilers {
        let mut layout = plain_layout();
        spoil(&mut layout[2]);
        assert_eq!(fetch_shader(&layout, &program.registers, &mut words).unwrap_err().to_string(), message);
    }
    let short = fetch_shader(&plain_layout(), &program.registers, &mut words[..9]).unwrap_err();
    assert_eq!(short.kind(), ErrorKind::NoRoom);
    assert!(fetch_shader(&plain_layout(), &program.registers, &mut words[..short.room().unwrap().1 / 4]).is_ok());
}
