//! The disassembler. Each line starts with the address of its instruction, in 64-bit units.

use core::fmt::{self, Formatter, Result, Write};

use super::{Alu, AluClause, Cf, CfKind, Fetch, Gds, Group, Operand, Program, Source, Transfer};
use crate::r600::isa::{
    AluFlags, CfOp, FetchOp, RatOp, TRANS_READ_CYCLES, TRANS_SLOT, VECTOR_READ_CYCLES, cf_alu1, cf1, export0, export1,
    gds1, lock_mode, mem_read0, mem_read2, memory_type, tex0, tex1, vtx0, vtx1, vtx2,
};
use crate::r600::{Chip, Complaint, Generation};

/// A program as text. It stops with a line that names the fault wherever the code cannot be read.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    program: Program<'a>,
    generation: Generation,
}

/// The listing of `code`, for [`Display`](fmt::Display).
pub fn disassemble(code: &[u32], chip: Chip) -> Listing<'_> {
    Listing { program: Program::new(code, chip.generation()), generation: chip.generation() }
}

const INDEX_NAMES: [&str; 4] = ["", "+IDX0", "+IDX1", "+?"];

fn select(select: impl Into<usize>) -> char {
    char::from(b"xyzw01?_"[select.into() & 7])
}

fn write_register(f: &mut Formatter<'_>, gpr: u32, selects: [u8; 4]) -> Result {
    write!(f, "R{gpr}.")?;
    selects.into_iter().try_for_each(|each| f.write_char(select(each)))
}

fn write_flag(f: &mut Formatter<'_>, name: &str, on: bool) -> Result {
    if on { write!(f, " {name}") } else { Ok(()) }
}

fn write_number(f: &mut Formatter<'_>, name: &str, value: u32) -> Result {
    if value == 0 { Ok(()) } else { write!(f, " {name}={value}") }
}

/// Writes each item that can be read, and the complaint about one that cannot.
fn write_each<T>(
    f: &mut Formatter<'_>,
    mut items: impl Iterator<Item = core::result::Result<T, Complaint>>,
    mut write: impl FnMut(&mut Formatter<'_>, &T) -> Result,
) -> Result {
    items.try_for_each(|item| match item {
        Ok(item) => write(f, &item),
        Err(complaint) => writeln!(f, "; {complaint}"),
    })
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write_each(f, self.program.instructions(), |f, cf| {
            self.write_cf(f, cf)?;
            match &cf.kind {
                CfKind::Alu(clause) => {
                    write_each(f, self.program.groups(clause), |f, group| write_group(f, group, clause))
                }
                CfKind::Fetch(clause) => {
                    write_each(f, self.program.fetches(clause), |f, fetch| self.write_fetch(f, fetch))?;
                    write_each(f, self.program.gds(clause), write_gds)
                }
                _ => Ok(()),
            }
        })
    }
}

impl Listing<'_> {
    fn write_cf(&self, f: &mut Formatter<'_>, cf: &Cf) -> Result {
        let (generation, word1) = (self.generation, cf.words[1]);
        write!(f, "{:04} ", cf.address)?;
        match cf.kind {
            CfKind::Alu(clause) => {
                write_flag(f, "ALU_EXTENDED", cf.is_extended())?;
                write_marker(f, &clause)?;
                write_flag(f, "waterfall", cf_alu1::USES_WATERFALL.on(generation).is_set(word1))?;
                write_flag(f, "whole_quad", cf_alu1::WHOLE_QUAD_MODE.is_set(word1))?;
            }
            CfKind::Fetch(clause) => write!(f, " {} @{} count={}", clause.op.name(), clause.address, clause.count)?,
            CfKind::Transfer(transfer) => self.write_transfer(f, &transfer, cf.words)?,
            CfKind::Flow { op, target, pop_count } => {
                write!(f, " {}", op.name())?;
                if op.has_target() {
                    write!(f, " @{target}")?;
                }
                if op.is_emit_or_cut() {
                    write_number(f, "stream", cf.stream(generation))?;
                }
                write_number(f, "pop", pop_count)?;
                write_number(f, "cond", cf1::COND.get(word1))?;
            }
        }
        if !matches!(cf.kind, CfKind::Alu(_)) {
            write_flag(f, "valid_pixel", cf1::VALID_PIXEL_MODE.on(generation).is_set(word1))?;
            write_flag(f, "end", cf1::END_OF_PROGRAM.on(generation).is_set(word1))?;
        }
        write_flag(f, "no_barrier", !cf1::BARRIER.is_set(word1))?;
        writeln!(f)
    }

    fn write_transfer(&self, f: &mut Formatter<'_>, transfer: &Transfer, [word0, word1]: [u32; 2]) -> Result {
        write!(f, " {} ", transfer.op.name())?;
        if transfer.op == CfOp::MemStream {
            write!(f, "stream{} buffer{}", transfer.stream, transfer.buffer)?;
        }
        let is_rat = matches!(transfer.op, CfOp::MemRat | CfOp::MemRatCacheless);
        if transfer.is_export() {
            write!(f, "{}{}", ["pixel", "position", "parameter", "?"][transfer.kind as usize & 3], transfer.base)?;
        } else if is_rat {
            let op = RatOp::from_number(export0::RAT_INST.get(word0), self.generation).map_or("?", RatOp::name);
            let index = INDEX_NAMES[export0::RAT_INDEX_MODE.get(word0) as usize & 3];
            write!(f, "{op} RAT{}{index}[R{}]", export0::RAT_ID.get(word0), export0::INDEX_GPR.get(word0))?;
        } else if transfer.kind & memory_type::INDEXED != 0 {
            write!(f, "[{}+R{}.x]", transfer.base, export0::INDEX_GPR.get(word0))?;
        } else {
            write!(f, "[{}]", transfer.base)?;
        }
        f.write_str(", ")?;
        write_register(f, transfer.gpr, transfer.selects)?;
        if transfer.burst > 1 {
            write_number(f, "burst", transfer.burst)?;
        }
        if transfer.is_export() {
            return Ok(());
        }
        write_number(f, "size", export1::ARRAY_SIZE.get(word1))?;
        let second_bit = if self.generation == Generation::R600 { "read" } else { "ack" };
        write_flag(f, second_bit, transfer.kind & memory_type::ACKNOWLEDGED != 0)?;
        write_flag(f, "mark", export1::MARK.on(self.generation).is_set(word1))
    }

    fn write_fetch(&self, f: &mut Formatter<'_>, fetch: &Fetch) -> Result {
        let [word0, word1, word2, _] = fetch.words;
        write!(f, "{:04}          {:<16} ", fetch.word / 2, fetch.op.name())?;
        if fetch.op == FetchOp::Semantic {
            write!(f, "semantic{}", vtx1::SEMANTIC_ID.get(word1))?;
        } else {
            write_register(f, fetch.destination(), fetch.destination_selects())?;
        }
        f.write_str(", ")?;
        write_register(f, fetch.source(), fetch.source_selects())?;
        let [resource_index, sampler_index] = fetch.index_modes().map(|mode| INDEX_NAMES[mode as usize & 3]);
        if fetch.is_texture() {
            write!(f, ", t{}{resource_index}, s{}{sampler_index}", fetch.resource(), fetch.sampler())?;
            self.write_texture_options(f, fetch)?;
        } else if fetch.op == FetchOp::Memory {
            write!(f, ", scratch[{}]", mem_read2::ARRAY_BASE.get(word2))?;
            write_number(f, "size", mem_read2::ARRAY_SIZE.get(word2))?;
            write_flag(f, "uncached", mem_read0::UNCACHED.is_set(word0))?;
        } else {
            write!(f, ", b{}{resource_index}", fetch.resource())?;
            write_number(f, "offset", vtx2::OFFSET.get(word2))?;
            f.write_str([" per_vertex", " per_instance", "", " ?"][vtx0::FETCH_TYPE.get(word0) as usize & 3])?;
            if !vtx1::USE_CONST_FIELDS.is_set(word1) {
                write_number(f, "format", vtx1::DATA_FORMAT.get(word1))?;
                f.write_str([" norm", " int", " scaled", " ?"][vtx1::NUM_FORMAT.get(word1) as usize & 3])?;
                write_flag(f, "signed", vtx1::SIGNED.is_set(word1))?;
                write_number(f, "swap", vtx2::ENDIAN_SWAP.get(word2))?;
            }
        }
        write_flag(f, "relative", fetch.is_relative())?;
        writeln!(f)
    }

    fn write_texture_options(&self, f: &mut Formatter<'_>, fetch: &Fetch) -> Result {
        let [word0, word1, ..] = fetch.words;
        let unnormalised = !tex1::NORMALISED.get(word1) & tex1::NORMALISED.max();
        if unnormalised != 0 {
            f.write_str(" unnormalised=")?;
            (0..4u8).filter(|chan| unnormalised >> chan & 1 == 1).try_for_each(|chan| f.write_char(select(chan)))?;
        }
        if fetch.offsets() != [0; 3] {
            write!(f, " offset={:?}", fetch.offsets().map(|halves| halves as f32 / 2.0))?;
        }
        write_number(f, "bias", tex1::LOD_BIAS.get(word1))?;
        write_number(f, "mod", tex0::INST_MOD.on(self.generation).get(word0))
    }
}

fn write_gds(f: &mut Formatter<'_>, gds: &Gds) -> Result {
    write!(f, "{:04}          ", gds.word / 2)?;
    match gds.op {
        Some(op) => write!(f, "G{:<15} ", op.name().trim_start_matches('L'))?,
        None => write!(f, "{:<16} ", "TF_WRITE")?,
    }
    write_register(f, gds.destination(), gds.destination_selects())?;
    f.write_str(", ")?;
    write_register(f, gds.source(), gds.source_selects())?;
    if gds.op.is_some() {
        write!(f, ", UAV{}{}", gds.uav(), INDEX_NAMES[gds.index_mode() as usize & 3])?;
        write_flag(f, "alloc_consume", gds1::ALLOC_CONSUME.is_set(gds.words[1]))?;
    }
    write_flag(f, "relative", gds.is_relative())?;
    writeln!(f)
}

fn write_marker(f: &mut Formatter<'_>, clause: &AluClause) -> Result {
    write!(f, " {} @{} slots={}", clause.op.name(), clause.address, clause.slots)?;
    for (set, lock) in clause.locks.iter().enumerate().filter(|(_, lock)| lock.mode != lock_mode::NONE) {
        let (index, constants) = (INDEX_NAMES[lock.bank_index as usize & 3], lock.constants());
        write!(f, " KC{set}=CB{}{index}[{}-{}]", lock.bank, constants.start, constants.end - 1)?;
        write_flag(f, "loop_indexed", lock.mode == lock_mode::LOOP_INDEXED)?;
    }
    Ok(())
}

fn write_group(f: &mut Formatter<'_>, group: &Group, clause: &AluClause) -> Result {
    for (slot, alu) in group.by_slot() {
        let opening = if alu.word == group.word { '+' } else { ' ' };
        let name = alu.lds.map_or(alu.op.name(), |lds| lds.name());
        let slot_name = if slot == TRANS_SLOT { 't' } else { select(slot) };
        write!(f, "{:04}     {opening} {slot_name}: {name:<16} ", alu.word / 2)?;
        match alu.destination() {
            Some(gpr) if alu.writes_relative() => write!(f, "R[{gpr}+AR].{}", select(alu.chan()))?,
            Some(gpr) => write!(f, "R{gpr}.{}", select(alu.chan()))?,
            None if alu.loads_ar() => f.write_str("AR")?,
            None => f.write_str(["__", "IDX0", "IDX1", "?"][alu.loads_index().unwrap_or(0) as usize & 3])?,
        }
        alu.operands().try_for_each(|operand| write_operand(f, operand, alu, group, clause, &|_| Ok(false)))?;
        write_modifiers(f, alu, slot)?;
        writeln!(f)?;
    }
    Ok(())
}

/// Writes a comma and an operand. `instead` may write what it reads, and says whether it has.
pub(in crate::r600) fn write_operand(
    f: &mut Formatter<'_>,
    operand: Operand,
    alu: &Alu,
    group: &Group,
    clause: &AluClause,
    instead: &dyn Fn(&mut Formatter<'_>) -> core::result::Result<bool, fmt::Error>,
) -> Result {
    let bar = if operand.absolute { "|" } else { "" };
    write!(f, ", {}{bar}", if operand.negate { "-" } else { "" })?;
    if !instead(f)? {
        write_source(f, operand, alu, group, clause)?;
    }
    f.write_str(bar)
}

fn write_source(f: &mut Formatter<'_>, operand: Operand, alu: &Alu, group: &Group, clause: &AluClause) -> Result {
    let (chan, index) = (select(operand.chan), if operand.relative { "+AR" } else { "" });
    match operand.source {
        Source::Gpr(gpr) if operand.relative => write!(f, "R[{gpr}+AR].{chan}"),
        Source::Gpr(gpr) => write!(f, "R{gpr}.{chan}"),
        Source::Kcache { set, offset } => {
            let lock = clause.locks[usize::from(set) & 3];
            let (constant, bank_index) = (lock.constants().start + u32::from(offset), lock.bank_index as usize);
            if lock.constants().contains(&constant) {
                write!(f, "CB{}{}[{constant}{index}].{chan}", lock.bank, INDEX_NAMES[bank_index & 3])
            } else {
                write!(f, "KC{set}[{offset}{index}].{chan}")
            }
        }
        Source::ConstantFile(constant) => write!(f, "C[{constant}{index}].{chan}"),
        Source::Inline(bits) => write_value(f, bits, alu),
        Source::Literal => {
            f.write_char('#')?;
            write_value(f, group.literals[usize::from(operand.chan) & 3], alu)
        }
        Source::Pv => write!(f, "PV.{chan}"),
        Source::Ps => f.write_str("PS"),
        Source::Parameter(parameter) => write!(f, "P{parameter}.{chan}"),
        Source::Queue { queue, pop } => {
            write!(f, "QUEUE_{}{}", char::from(b'A' + queue), if pop { "_POP" } else { "" })
        }
        Source::Special(selector) => write!(f, "SEL{selector}"),
    }
}

/// Writes a float where the operation takes one and the bits look like one, and otherwise an integer.
fn write_value(f: &mut Formatter<'_>, bits: u32, alu: &Alu) -> Result {
    let float = f32::from_bits(bits);
    match i16::try_from(bits as i32) {
        Ok(small) => write!(f, "{small}"),
        Err(_) if alu.op.has(AluFlags::FLOAT_IN) && float.is_normal() => write!(f, "{float:?}"),
        Err(_) => write!(f, "{bits:#010x}"),
    }
}

pub(in crate::r600) fn write_modifiers(f: &mut Formatter<'_>, alu: &Alu, slot: usize) -> Result {
    f.write_str(["", " *2", " *4", " /2"][alu.output_scale() as usize & 3])?;
    write_flag(f, "clamp", alu.clamps())?;
    write_flag(f, "update_mask", alu.updates_mask())?;
    write_flag(f, "update_predicate", alu.updates_predicate())?;
    f.write_str(["", " if_?", " if_zero", " if_one"][alu.predicate() as usize & 3])?;
    if alu.lds.is_some() {
        write_number(f, "offset", alu.lds_offset())?;
    }
    let cycles: &[[u8; 3]] = if slot == TRANS_SLOT { &TRANS_READ_CYCLES } else { &VECTOR_READ_CYCLES };
    match cycles.get(alu.bank_swizzle() as usize) {
        _ if alu.bank_swizzle() == 0 => Ok(()),
        Some([first, second, third]) => write!(f, " cycles={first}{second}{third}"),
        None => f.write_str(" cycles=?"),
    }
}
