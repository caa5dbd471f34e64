//! What follows the operands of an instruction, a variable or the `shader` line, in both directions.

use core::fmt::{self, Formatter, Write};
use core::mem::offset_of;

use bitflags::Flags;
use zerocopy::IntoBytes;

use super::line::Line;
use super::literal::parse_type;
use crate::error::{Error, Result};
use crate::ir::{
    Access, AtomicOp, Barrier, Dim, FastMath, Info, Ir, LoopHints, MemoryFlags, MemoryScope, Mode, Modes, Op, Record,
    Resource, Space, SpecConstant, SubgroupOp, Traits, Type, Value, Variable, VariableFlags,
};

const UNKNOWN: Error = Error::invalid("an attribute is unknown here");
/// Stands for every fast-math permission.
const FAST: &str = "fast";
/// The sides of the workgroup that a specialisation constant may be.
const SIDES: [&str; 3] = ["size_x", "size_y", "size_z"];

/// A number in a stored struct: its name, offset and size. Zeros are not written.
pub(super) type Field = (&'static str, usize, usize);

const INFO_FIELDS: [Field; 6] = [
    ("spirv_minor", offset_of!(Info, spirv_minor), 1),
    ("output_vertices", offset_of!(Info, output_vertices), 2),
    ("size_x", offset_of!(Info, workgroup_size), 2),
    ("size_y", offset_of!(Info, workgroup_size) + 2, 2),
    ("size_z", offset_of!(Info, workgroup_size) + 4, 2),
    ("invocations", offset_of!(Info, invocations), 2),
];

const VARIABLE_FIELDS: [Field; 8] = [
    ("set", offset_of!(Variable, set), 4),
    ("binding", offset_of!(Variable, binding), 4),
    ("location", offset_of!(Variable, location), 4),
    ("component", offset_of!(Variable, component), 1),
    ("index", offset_of!(Variable, index), 1),
    ("elements", offset_of!(Variable, elements), 4),
    ("format", offset_of!(Variable, format), 1),
    ("stream", offset_of!(Variable, stream), 1),
];

pub(super) fn write_fields(f: &mut Formatter, fields: &[Field], bytes: &[u8]) -> fmt::Result {
    for &(name, offset, size) in fields {
        let number = bytes.iter().skip(offset).take(size).rfold(0u32, |number, &byte| number << 8 | u32::from(byte));
        if number != 0 {
            write!(f, " {name}={number}")?;
        }
    }
    Ok(())
}

pub(super) fn parse_field(line: &mut Line, key: &str, fields: &[Field], bytes: &mut [u8]) -> Result<()> {
    let &(_, offset, size) = fields.iter().find(|field| field.0 == key).ok_or(UNKNOWN)?;
    let number = match size {
        1 => line.number::<u8>()?.into(),
        2 => line.number::<u16>()?.into(),
        _ => line.number::<u32>()?,
    };
    bytes.iter_mut().skip(offset).take(size).zip(number.to_le_bytes()).for_each(|(to, from)| *to = from);
    Ok(())
}

pub(super) fn write_flags<F: Flags>(f: &mut Formatter, flags: F) -> fmt::Result {
    for (name, _) in flags.iter_names() {
        f.write_char(' ')?;
        name.chars().try_for_each(|c| f.write_char(c.to_ascii_lowercase()))?;
    }
    Ok(())
}

pub(super) fn flag<F: Flags>(word: &str) -> Result<F::Bits> {
    F::FLAGS.iter().find(|flag| flag.name().eq_ignore_ascii_case(word)).map(|flag| flag.value().bits()).ok_or(UNKNOWN)
}

/// The member of a stored enumeration that has this name.
pub(super) fn named<T: Copy>(all: &[T], name: fn(T) -> &'static str, word: &str) -> Option<T> {
    all.iter().copied().find(|&member| name(member) == word)
}

pub(super) fn write_info(f: &mut Formatter, info: &Info) -> fmt::Result {
    write_flags(f, info.modes())?;
    write_fields(f, &INFO_FIELDS, info.as_bytes())
}

pub(super) fn parse_info(line: &mut Line, info: &mut Info) -> Result<()> {
    while !line.is_empty() {
        match line.word_before('=') {
            Some(key) => parse_field(line, key, &INFO_FIELDS, info.as_mut_bytes())?,
            None => info.modes |= flag::<Modes>(line.word())?,
        }
    }
    Ok(())
}

pub(super) fn write_variable(f: &mut Formatter, variable: &Variable) -> fmt::Result {
    write!(f, " {}", variable.space().name())?;
    if variable.resource() != Resource::Data {
        write!(f, " {}", variable.resource().name())?;
    }
    if variable.dim != 0 || !matches!(variable.resource(), Resource::Data | Resource::Sampler) {
        write!(f, " {}", variable.dim().name())?;
    }
    if variable.ty() != Type::VOID {
        write!(f, " {}", variable.ty())?;
    }
    let mut rest = *variable;
    if let Some(built_in) = variable.built_in() {
        write!(f, " built_in={built_in:?}")?;
        rest.location.set(0);
    }
    write_fields(f, &VARIABLE_FIELDS, rest.as_bytes())?;
    if variable.bytes.get() != implied_bytes(variable) {
        write!(f, " bytes={}", variable.bytes)?;
    }
    write_flags(f, variable.flags() - VariableFlags::BUILT_IN)
}

fn implied_bytes(variable: &Variable) -> u32 {
    if variable.space() == Space::Opaque { 0 } else { variable.ty().bytes() }
}

/// `other` parses the value of a key that names another record, and says whether it knew the key.
pub(super) fn parse_variable<'t>(
    line: &mut Line<'t>,
    mut other: impl FnMut(&str, &mut Line<'t>) -> Result<bool>,
) -> Result<Variable> {
    let space = named(Space::ALL, Space::name, line.word()).ok_or(Error::invalid("a variable's space is unknown"))?;
    let (mut variable, mut bytes) = (Variable::new(space, 0), None);
    variable.resource = line.word_as(|word| named(Resource::ALL, Resource::name, word)).map_or(0, |kind| kind as u8);
    variable.dim = line.word_as(|word| named(Dim::ALL, Dim::name, word)).map_or(0, |dim| dim as u8);
    variable.ty = line.word_as(parse_type).unwrap_or_default().0;
    while !line.is_empty() {
        match line.word_before('=') {
            Some("bytes") => bytes = Some(line.number()?),
            Some("built_in") => {
                let built_in: spirv::BuiltIn =
                    line.word().parse().map_err(|()| Error::invalid("the built-in is unknown"))?;
                variable.location.set(built_in as u32);
                variable.flags |= VariableFlags::BUILT_IN.bits();
            }
            Some(key) if other(key, line)? => {}
            Some(key) => parse_field(line, key, &VARIABLE_FIELDS, variable.as_mut_bytes())?,
            None => variable.flags |= flag::<VariableFlags>(line.word())?,
        }
    }
    variable.bytes.set(bytes.unwrap_or(implied_bytes(&variable)));
    Ok(variable)
}

pub(super) fn write_mode(f: &mut Formatter, mode: Mode) -> fmt::Result {
    write!(f, "{}", Op::Mode.name())?;
    spirv::ExecutionMode::from_u32(mode.number).map_or(Ok(()), |known| write!(f, " {known:?}"))?;
    if mode.has_operand() { writeln!(f, " {}", mode.operand) } else { writeln!(f) }
}

pub(super) fn parse_mode(line: &mut Line) -> Result<Mode> {
    let known: spirv::ExecutionMode = line.word().parse().map_err(|()| Error::invalid("the mode is unknown"))?;
    Ok(Mode { number: known as u32, operand: if line.is_empty() { 0 } else { line.number()? } })
}

/// What follows its default.
pub(super) fn write_spec_constant(f: &mut Formatter, constant: &SpecConstant) -> fmt::Result {
    write!(f, " id={}", constant.id)?;
    if constant.is_signed != 0 {
        f.write_str(" signed")?;
    }
    SIDES
        .iter()
        .enumerate()
        .filter(|(side, _)| constant.sides >> side & 1 != 0)
        .try_for_each(|(_, word)| write!(f, " {word}"))
}

/// One attribute, but for its name.
pub(super) fn parse_spec_constant(line: &mut Line, key: Option<&str>, constant: &mut SpecConstant) -> Result<()> {
    match key {
        Some("id") => constant.id.set(line.number()?),
        Some(_) => return Err(UNKNOWN),
        None => match line.word() {
            "signed" => constant.is_signed = 1,
            word => constant.sides |= 1 << SIDES.iter().position(|&side| side == word).ok_or(UNKNOWN)?,
        },
    }
    Ok(())
}

fn is_access(op: Op) -> bool {
    matches!(op, Op::Load | Op::Store | Op::Atomic)
}

/// The space of the base, and the alignment of one component.
fn implied_access(ir: &Ir, record: &Record) -> Access {
    let [base, _, data] = [0, 1, 2].map(|index| if record.count() <= 3 { record.args[index] } else { Value::NONE });
    let space = if ir[base].ty() == Type::VOID { ir.variable(base).space() } else { Space::Global };
    let ty = if record.op() == Op::Store { ir[data].ty() } else { record.ty() };
    Access::new(space, ty.scalar().bytes(), MemoryFlags::empty())
}

/// The key of an opcode's immediate, where that is a plain number.
fn immediate_key(op: Op) -> &'static str {
    match op {
        Op::Extract => "lane",
        Op::UrbWrite | Op::UrbRead => "slot",
        _ => "immediate",
    }
}

pub(super) fn write_instruction(f: &mut Formatter, ir: &Ir, record: &Record) -> fmt::Result {
    let op = record.op();
    match op {
        Op::Loop => write_flags(f, LoopHints::from_bits_retain(record.flags))?,
        Op::Atomic | Op::ImageAtomic => write!(f, " op={}", record.atomic_op().name())?,
        Op::Subgroup => write!(f, " op={}", SubgroupOp::from_byte(record.flags).name())?,
        Op::ImageLoad | Op::ImageStore => write_flags(f, MemoryFlags::from_bits_retain(record.flags))?,
        _ if op.is(Traits::FLOAT) && record.math().is_all() => write!(f, " {FAST}")?,
        _ if op.is(Traits::FLOAT) => write_flags(f, record.math())?,
        _ if record.flags != 0 => write!(f, " flags={}", record.flags)?,
        _ => {}
    }
    if record.scope() != MemoryScope::Unstated {
        write!(f, " scope={}", record.scope().name())?;
    }
    if is_access(op) {
        let (access, implied) = (record.access(), implied_access(ir, record));
        if access.space() != implied.space() {
            write!(f, " space={}", access.space().name())?;
        }
        if access.alignment() != implied.alignment() {
            write!(f, " align={}", access.alignment())?;
        }
        write_flags(f, access.flags())
    } else if op == Op::Barrier {
        write_flags(f, Barrier::from_bits_retain(record.immediate()))
    } else if op == Op::Traverse {
        write!(f, " op={}", record.traversal().name())
    } else if op == Op::Extract || (record.immediate() != 0 && has_free_immediate(record)) {
        write!(f, " {}={}", immediate_key(op), record.immediate())
    } else {
        Ok(())
    }
}

fn has_free_immediate(record: &Record) -> bool {
    record.count() != Record::INLINE_OPERANDS && !record.op().is(Traits::BLOB)
}

/// Parses the rest of the line into `record`, which has its operands.
pub(super) fn parse_instruction(line: &mut Line, ir: &Ir, mut record: Record) -> Result<Record> {
    let op = record.op();
    let implied = if is_access(op) { implied_access(ir, &record) } else { Access(0) };
    let (mut space, mut alignment, mut memory) = (implied.space(), implied.alignment(), 0);
    let mut scope = None;
    while !line.is_empty() {
        match line.word_before('=') {
            Some("space") if is_access(op) => space = named(Space::ALL, Space::name, line.word()).ok_or(UNKNOWN)?,
            Some("align") if is_access(op) => alignment = line.number()?,
            Some("op") if op == Op::Traverse && has_free_immediate(&record) => {
                record = record.with_immediate(named(Op::ALL, Op::name, line.word()).ok_or(UNKNOWN)? as u16);
            }
            Some("op") if op == Op::Subgroup => {
                record.flags = named(SubgroupOp::ALL, SubgroupOp::name, line.word()).ok_or(UNKNOWN)? as u8;
            }
            Some("scope") => scope = Some(named(MemoryScope::ALL, MemoryScope::name, line.word()).ok_or(UNKNOWN)?),
            Some("op") => record.flags = named(AtomicOp::ALL, AtomicOp::name, line.word()).ok_or(UNKNOWN)? as u8,
            Some("flags") => record.flags = line.number()?,
            Some(key) if key == immediate_key(op) && has_free_immediate(&record) => {
                record = record.with_immediate(line.number()?);
            }
            Some(_) => return Err(UNKNOWN),
            None => match (op, line.word()) {
                (Op::Loop, word) => record.flags |= flag::<LoopHints>(word)?,
                (Op::Barrier, word) => record = record.with_immediate(record.immediate() | flag::<Barrier>(word)?),
                (Op::ImageLoad | Op::ImageStore, word) => record.flags |= flag::<MemoryFlags>(word)?,
                (_, word) if is_access(op) => memory |= flag::<MemoryFlags>(word)?,
                (_, FAST) if op.is(Traits::FLOAT) => record.flags = FastMath::all().bits(),
                (_, word) if op.is(Traits::FLOAT) => record.flags |= flag::<FastMath>(word)?,
                _ => return Err(UNKNOWN),
            },
        }
    }
    if is_access(op) && has_free_immediate(&record) {
        record = record.with_immediate(Access::new(space, alignment, MemoryFlags::from_bits_retain(memory)).0);
    }
    scope.map_or(Some(record), |scope| record.with_scope(scope)).ok_or(UNKNOWN)
}
