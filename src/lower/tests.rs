//! Shaders that are lowered as a text front end would, with no SPIR-V. Their inputs are constants, so folding runs them.

use alloc::vec;
use alloc::vec::Vec;

use super::functions::matrices::Product;
use super::functions::{Function, geometry};
use super::interface::{Extras, Names, Text};
use super::places::Indexed;
use super::types::{Given, Name, Qualifiers, TypeFlags};
use super::{Budget, Components, Interface, Lower, Rvalue, TypeId, splat};
use crate::Buffer;
use crate::arena::Arena;
use crate::error::Result;
use crate::ir::{Builder, FastMath, Flow, Ir, Level, Op, Rewrites, Space, Stage, Type, Value, VariableFlags};

struct Words;

const WORDS: [&str; 7] = ["", "Light", "power", "tints", "light", "layer", "id"];

impl Names for Words {
    fn text(&self, name: Name) -> Text<'_> {
        let source = WORDS[name.0 as usize].as_bytes();
        Text { source, length: source.len() }
    }
}

fn named(word: &str) -> Qualifiers {
    Qualifiers { name: Name(WORDS.iter().position(|known| *known == word).unwrap() as u32), ..Qualifiers::default() }
}

/// Lowers a fragment shader, verifies it, and lends it to `inspect`.
fn lowered(front_end: impl FnOnce(&mut Lower, &mut Interface) -> Result<()>, inspect: impl FnOnce(&Ir)) {
    let memory = &mut vec![0; 64 * 1024];
    let arena = Arena::new(memory, Buffer::Arena);
    let (mut ir, scratch) = (Ir::new(&arena, Stage::Fragment).unwrap(), arena.scratch());
    let builder = Builder::new(&mut ir, scratch, Rewrites::FOLD | Rewrites::NUMBER, 0).unwrap();
    let lower = &mut Lower::new(Flow::new(builder, scratch, 0).unwrap(), Budget::FULL, scratch).unwrap();
    let extras = Extras { joins_members: false, describes_built_ins: false, stores_outputs_last: false };
    let interface = &mut Interface::new(&Words, extras, scratch).unwrap();
    front_end(lower, interface).unwrap();
    interface.finish(lower).unwrap();
    lower.finish(scratch).unwrap();
    ir.verify(scratch, Level::Canonical).unwrap();
    inspect(&ir);
}

fn floats(lower: &mut Lower, numbers: [f64; 2]) -> Components {
    let [x, y] = numbers.map(|number| lower.builder().float(Type::F32, number));
    [x, y, Value::NONE, Value::NONE]
}

fn float_and_vec2(lower: &mut Lower) -> Result<(TypeId, TypeId)> {
    let float = lower.types.scalar(Type::F32, false)?;
    Ok((float, lower.types.vector(float, 2)?))
}

fn all(ir: &Ir, op: Op) -> Vec<Value> {
    ir.body().filter(|&value| ir[value].op() == op).collect()
}

/// ```glsl
/// mat2 m = mat2(1, 2, 3, 4);
/// m[1][0] = 5;
/// vec2 v = clamp(transpose(m) * vec2(10, 1), 0, 50);
/// color = v * dot(m[0], m[1]);
/// ```
#[test]
fn variables_matrices_and_functions_give_their_values() {
    let front_end = |lower: &mut Lower, interface: &mut Interface| {
        let (float, vec2) = float_and_vec2(lower)?;
        let mat2 = lower.types.matrix(vec2, 2)?;
        let color = interface.declare(lower, vec2, Space::Output, &Qualifiers::default())?;
        let variable = lower.declare_private(mat2, false)?;
        let [first, second, five, point, least, most] =
            [[1., 2.], [3., 4.], [5., 5.], [10., 1.], [0., 0.], [50., 50.]].map(|pair| floats(lower, pair));
        let initial = lower.aggregate_of(mat2, &[first, second], 2)?;
        lower.store(&variable, initial)?;
        let mut cell = variable;
        [1, 0].into_iter().try_for_each(|index| lower.step(&mut cell, index))?;
        lower.store(&cell, Rvalue::vector(float, five))?;

        let m = lower.load(&variable)?;
        let [left, right] = [m, Rvalue::vector(vec2, point)].map(|value| lower.as_matrix(value).unwrap());
        lower.builder().math = FastMath::all();
        let product = left.transposed().multiply(lower.builder(), Product::MatrixTimesMatrix, &right).unwrap();
        let product = lower.matrix_value(vec2, &product)?.unwrap().components();
        let v = lower.apply(Function::Clamp, vec2.shape, [product, least, most]);
        let [a, b] = [0, 2].map(|before| lower.part(m, before, vec2).components());
        let factor = geometry::dot(lower.builder(), vec2.shape, a, b);
        let result = lower.binary(Op::FMul, vec2.shape, v, splat(factor));
        lower.store(&color, Rvalue::vector(vec2, result))
    };
    lowered(front_end, |ir| {
        let stored = ir.operands(ir.operand(all(ir, Op::Store)[0], 2));
        let numbers = Vec::from_iter(stored.iter().map(|&value| f32::from_bits(ir.constant(value).unwrap() as u32)));
        assert_eq!(numbers, [12.0 * 13.0, 50.0 * 13.0]);
    });
}

/// ```glsl
/// layout(std140, binding = 3) uniform Light { float power; vec2 tints[8]; } light;
/// layout(location = 1) in Layer { flat int id; } layer[2];
/// vec2 copy[8] = light.tints;
/// color = copy[layer[1].id];
/// ```
#[test]
fn the_interface_is_laid_out_split_and_named() {
    let front_end = |is_indexed: bool, lower: &mut Lower, interface: &mut Interface| {
        let ((float, vec2), int) = (float_and_vec2(lower)?, lower.types.scalar(Type::I32, true)?);
        let types = &mut lower.types;
        let tints = types.array(vec2, 8, 16)?;
        let mut open = types.begin_struct(2)?;
        types.add_member(&mut open, float, named("power"))?;
        types.add_member(&mut open, tints, Qualifiers { offset: 16, given: Given::OFFSET, ..named("tints") })?;
        let block = types.end_struct(open, named("Light").name, TypeFlags::BLOCK)?;
        let mut open = types.begin_struct(1)?;
        types.add_member(&mut open, int, Qualifiers { flags: VariableFlags::FLAT, ..named("id") })?;
        let one_layer = types.end_struct(open, Name::default(), TypeFlags::BLOCK)?;
        let layers = types.array(one_layer, 2, 0)?;
        let mut light =
            interface.declare(lower, block, Space::Uniform, &Qualifiers { binding: 3, ..named("light") })?;
        let mut id = interface.declare(lower, layers, Space::Input, &Qualifiers { location: 1, ..named("layer") })?;
        let color = interface.declare(lower, vec2, Space::Output, &Qualifiers::default())?;

        let mut copy = lower.declare_private(tints, is_indexed)?;
        lower.step(&mut light, 1)?;
        lower.load(&light).and_then(|loaded| lower.store(&copy, loaded))?;
        [1, 0].into_iter().try_for_each(|index| lower.step(&mut id, index))?;
        let [index, ..] = lower.load(&id)?.components();
        assert_eq!(lower.step_at_run_time(&mut copy, index)? == Indexed::Done, is_indexed);
        lower.load(&copy).and_then(|tint| lower.store(&color, tint))
    };
    lowered(|lower, interface| front_end(false, lower, interface), |_| {});
    lowered(
        |lower, interface| front_end(true, lower, interface),
        |ir| {
            let find = |name: &str| ir.declarations().find(|(_, variable)| variable.name == name.as_bytes()).unwrap();
            let ((light, block), (id, input)) = (find("light"), find("layer[1].id"));
            assert_eq!((block.binding, block.bytes), (3, 16 + 7 * 16 + 8));
            let parts = Vec::from_iter(ir.layout_parts(light).take(3).map(|part| (part.name(), part.offset())));
            assert_eq!(parts, [(&b"Light"[..], 0), (b"power", 0), (b"tints", 16)]);
            assert_eq!((input.location, input.flags), (2, VariableFlags::FLAT | VariableFlags::SIGNED));
            let offsets_in = |variable: Value| {
                let loads = all(ir, Op::Load).into_iter().filter(|&load| ir.operand(load, 0) == variable);
                Vec::from_iter(loads.map(|load| ir.constant(ir.operand(load, 1)).unwrap()))
            };
            assert_eq!(offsets_in(light), Vec::from_iter((1..=8).map(|element| 16 * element)));
            assert_eq!(offsets_in(id), [0]);
        },
    );
}
