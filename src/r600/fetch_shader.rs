//! The fetch shader: the small program that a vertex shader calls first, which loads its attributes.
//!
//! It works out indices, fetches, mends what the chip gets wrong or cannot convert, and returns. An attribute's own register is the
//! only one that its work takes.

use super::isa::{
    ALU_CLAUSE_SLOTS, AluOp, CfAluOp, CfOp, FetchOp, Slots, alu0, alu1, cf_alu1, cf1, data_format, endian_swap,
    fetch_count, fetch_type, fetch0, fetch1, num_format, operand, sel, swizzle, vtx0, vtx1, vtx2,
};
use super::registers::{MAX_VARYINGS, NO_SEMANTIC};
use super::{Attribute, ByteSwap, Channels, Chip, Errata, Number, Registers, Select};
use crate::bounded::MustFit;
use crate::error::{Buffer, Detail, Error, Place, Result};

/// Room for any fetch shader, in 32-bit words.
pub const FETCH_SHADER_WORDS: usize = 2 * MAX_VARYINGS * (2 * ATTRIBUTE_SLOTS + 4);
/// The most that one attribute takes of an ALU clause.
const ATTRIBUTE_SLOTS: usize = 16;
const VERTEX_BUFFERS: u8 = 16;
/// Before Evergreen, the vertex buffers follow the vertex shader's own resources.
const EARLY_FIRST_RESOURCE: u32 = 160;
const W: u32 = 3;
const VERTEX_ID: u32 = register(0, 0);
const INSTANCE_ID: u32 = register(0, W);

/// Writes the fetch shader that feeds a vertex shader from `layout`, and gives the part of `output` that it fills.
///
/// `vertex` is the vertex shader's [`registers`](super::Program::registers). Attributes that it does not read are
/// passed over. Vertex buffer n is resource n of the fetch shader, or before Evergreen resource 160 + n.
pub fn fetch_shader<'o>(layout: &[Attribute], vertex: &Registers, output: &'o mut [u32]) -> Result<&'o [u32]> {
    let Some(&semantics) = vertex.stage.semantics() else {
        return Err(Error::invalid("the `vertex` of a fetch shader is not a vertex shader"));
    };
    write(layout, semantics, vertex.chip, output)
}

/// As [`fetch_shader`], with no vertex shader: it loads every attribute, and location n goes to register n + 1.
///
/// That suits any vertex shader with [`fixed_attributes`](super::PipelineKey::fixed_attributes) that has those registers,
/// as one does that declares the highest location. For any other, raise its NUM_GPRS to that location + 2.
pub fn fixed_fetch_shader<'o>(layout: &[Attribute], chip: Chip, output: &'o mut [u32]) -> Result<&'o [u32]> {
    let mut semantics = [NO_SEMANTIC; MAX_VARYINGS];
    for &Attribute { location, .. } in layout {
        let too_high = Error::limit(MAX_VARYINGS as u32, "input locations").at(Place::Location(location.into()));
        *semantics.get_mut(usize::from(location)).ok_or(too_high)? = location;
    }
    write(layout, semantics, chip, output)
}

/// `semantics` has the location for each register from R1 on.
fn write<'o>(
    layout: &[Attribute],
    semantics: [u8; MAX_VARYINGS],
    chip: Chip,
    output: &'o mut [u32],
) -> Result<&'o [u32]> {
    let mut loads = heapless::Vec::<Load, MAX_VARYINGS>::new();
    for (gpr, location) in (1..).zip(semantics).filter(|&(_, location)| location != NO_SEMANTIC) {
        let load = Load::find(layout, location, gpr).map_err(|error| error.naming(Detail::Number(location.into())))?;
        loads.push(load).must_fit();
    }
    // The clauses follow the control flow, whose length a dry run finds.
    let control = Writer::run(chip, &loads, &mut [], 0).control;
    let words = 2 * Writer::run(chip, &loads, output.as_chunks_mut().0, control).body;
    output.get(..words).ok_or(Error::no_room(Buffer::Output, 4 * words))
}

/// An attribute that is loaded.
struct Load {
    attribute: Attribute,
    gpr: u32,
    format: u32,
    /// How many channels it has.
    channels: u8,
}

impl Load {
    fn find(layout: &[Attribute], location: u8, gpr: u32) -> Result<Load> {
        let mut found = layout.iter().filter(|attribute| attribute.location == location);
        let &attribute = found.next().ok_or(Error::invalid("the vertex layout has no attribute at location"))?;
        if found.next().is_some() {
            return Err(Error::invalid("the vertex layout has two attributes at location"));
        } else if attribute.buffer >= VERTEX_BUFFERS {
            return Err(Error::invalid("there are only 16 vertex buffers, for the attribute at location"));
        }
        let (format, channels) = format(&attribute).ok_or(Error::unsupported("the vertex format at location"))?;
        Ok(Load { attribute, gpr, format, channels })
    }

    fn is_signed(&self) -> bool {
        matches!(self.attribute.number, Number::Snorm | Number::Sscaled | Number::Sint)
    }

    /// The chip cannot make floats of 32-bit integers as it fetches them.
    fn is_converted_later(&self) -> bool {
        (Channels::X32 as u8..=Channels::Xyzw32 as u8).contains(&(self.attribute.channels as u8))
            && matches!(self.attribute.number, Number::Unorm | Number::Snorm | Number::Uscaled | Number::Sscaled)
    }

    fn selects(&self) -> [u8; 4] {
        self.attribute.swizzle.map(|select| match select {
            _ if (select as u8) < self.channels => select as u8,
            Select::W | Select::One => swizzle::ONE as u8,
            _ => swizzle::ZERO as u8,
        })
    }

    fn words(&self, chip: Chip) -> [u32; 3] {
        let (generation, Attribute { location, buffer, offset, number, swap, divisor, has_half_stride, .. }) =
            (chip.generation(), self.attribute);
        let (kind, source, channel) = match divisor {
            None if has_half_stride => (fetch_type::VERTEX, self.gpr, W),
            None => (fetch_type::VERTEX, 0, 0),
            Some(1) if !has_half_stride => (fetch_type::INSTANCE, 0, W),
            Some(_) => (fetch_type::INSTANCE, self.gpr, W),
        };
        let conversion = match number {
            _ if self.is_converted_later() => num_format::INT,
            Number::Unorm | Number::Snorm => num_format::NORM,
            Number::Uint | Number::Sint => num_format::INT,
            Number::Uscaled | Number::Sscaled | Number::Float => num_format::SCALED,
        };
        let swap = match swap {
            ByteSwap::None => endian_swap::NONE,
            ByteSwap::In16 => endian_swap::IN_16,
            ByteSwap::In32 => endian_swap::IN_32,
        };
        // Cemu reads only the form that GX2 makes, in which SQ_VTX_SEMANTIC names the register.
        let (op, destination) = match chip.has(Errata::EMULATED) {
            true => (FetchOp::Semantic, vtx1::SEMANTIC_ID.put(location.into())),
            false => (FetchOp::Fetch, fetch1::DST_GPR.put(self.gpr)),
        };
        let first = if generation.is_evergreen_or_later() { 0 } else { EARLY_FIRST_RESOURCE };
        [
            fetch0::INST.put(op.number(generation))
                | fetch0::RESOURCE.put(first + u32::from(buffer))
                | fetch0::SRC_GPR.put(source)
                | vtx0::SRC_CHAN.put(channel)
                | vtx0::FETCH_TYPE.put(kind)
                | vtx0::MEGA_FETCH_COUNT.on(generation).put(size_of::<[u32; 8]>() as u32 - 1),
            destination
                | fetch1::DST_SWIZZLE.put(swizzle::pack(self.selects()))
                | vtx1::DATA_FORMAT.put(self.format)
                | vtx1::NUM_FORMAT.put(conversion)
                | vtx1::SIGNED.flag(self.is_signed()),
            vtx2::OFFSET.put(offset.into()) | vtx2::ENDIAN_SWAP.put(swap) | vtx2::MEGA_FETCH.on(generation).mask(),
        ]
    }
}

/// The hardware's format and the number of channels. Three narrow channels are fetched as four.
fn format(attribute: &Attribute) -> Option<(u32, u8)> {
    use data_format::*;
    let channels = attribute.channels as usize;
    let is_float = attribute.number == Number::Float;
    let is_unsigned = matches!(attribute.number, Number::Unorm | Number::Uscaled | Number::Uint);
    let family = match (attribute.channels, attribute.number) {
        (Channels::Xyz10W2, _) => return (!is_float).then_some((XYZ10_W2, 4)),
        (Channels::Xy4, _) => return (!is_float).then_some((XY4, 2)),
        (Channels::Xyzw4, _) => return (!is_float).then_some((XYZW4, 4)),
        (Channels::X5Y6Z5, _) => return is_unsigned.then_some((X5_Y6_Z5, 3)),
        (Channels::Xyz5W1, _) => return is_unsigned.then_some((XYZ5_W1, 4)),
        (Channels::X1Yzw5, _) => return is_unsigned.then_some((X1_YZW5, 4)),
        (Channels::Xy11Z10, _) => return is_float.then_some((XY11_Z10_FLOAT, 3)),
        (_, Number::Float) if channels >= Channels::X32 as usize => [X32_FLOAT, XY32_FLOAT, XYZ32_FLOAT, XYZW32_FLOAT],
        _ if channels >= Channels::X32 as usize => [X32, XY32, XYZ32, XYZW32],
        (_, Number::Float) if channels >= Channels::X16 as usize => [X16_FLOAT, XY16_FLOAT, XYZW16_FLOAT, XYZW16_FLOAT],
        (_, Number::Float) => return None,
        _ if channels >= Channels::X16 as usize => [X16, XY16, XYZW16, XYZW16],
        _ => [X8, XY8, XYZW8, XYZW8],
    };
    Some((family[channels % 4], channels as u8 % 4 + 1))
}

const fn register(selector: u32, channel: u32) -> u32 {
    operand::SEL.put(selector) | operand::CHAN.put(channel)
}

const LITERAL: u32 = register(sel::LITERAL, 0);

/// What does not fit is counted and not written. Places count 64-bit pairs.
struct Writer<'o> {
    chip: Chip,
    pairs: &'o mut [[u32; 2]],
    control: usize,
    body: usize,
    clause_start: usize,
}

impl<'o> Writer<'o> {
    fn run(chip: Chip, loads: &[Load], pairs: &'o mut [[u32; 2]], body: usize) -> Self {
        let mut writer = Writer { chip, pairs, control: 0, body, clause_start: body };
        writer.alu_clauses(loads, |writer, load| {
            writer.divide_instance(load);
            writer.double_index(load);
        });
        loads.chunks(chip.fetch_clause_length().max(1)).for_each(|clause| writer.fetch_clause(clause));
        writer.alu_clauses(loads, |writer, load| {
            writer.mend_alpha(load);
            writer.convert(load);
        });
        writer.add_control(0, cf1::INST.on(chip.generation()).put(CfOp::Return.number(chip.generation())));
        writer
    }

    fn put(&mut self, place: usize, words: [u32; 2]) {
        if let Some(pair) = self.pairs.get_mut(place) {
            *pair = words;
        }
    }

    fn add_control(&mut self, address: usize, word1: u32) {
        self.put(self.control, [address as u32, word1 | cf1::BARRIER.mask()]);
        self.control += 1;
    }

    fn add(&mut self, words: [u32; 2]) {
        self.put(self.body, words);
        self.body += 1;
    }

    fn fetch_clause(&mut self, loads: &[Load]) {
        let generation = self.chip.generation();
        if !self.body.is_multiple_of(2) {
            self.add([0; 2]);
        }
        let op = match self.chip.has(Errata::NO_VERTEX_CACHE) {
            false => CfOp::Vtx,
            true if generation.is_evergreen_or_later() => CfOp::Tex,
            true => CfOp::VtxTc,
        };
        let more = (loads.len() as u32).wrapping_sub(1);
        let count = fetch_count(more, generation);
        self.add_control(self.body, cf1::INST.on(generation).put(op.number(generation)) | count);
        for load in loads {
            let [word0, word1, word2] = load.words(self.chip);
            self.add([word0, word1]);
            self.add([word2, 0]);
        }
    }

    fn alu_clauses(&mut self, loads: &[Load], work: fn(&mut Self, &Load)) {
        self.clause_start = self.body;
        for load in loads {
            if self.body - self.clause_start + ATTRIBUTE_SLOTS > ALU_CLAUSE_SLOTS {
                self.end_alu_clause();
            }
            work(self, load);
        }
        self.end_alu_clause();
    }

    fn end_alu_clause(&mut self) {
        if let Some(more) = (self.body - self.clause_start).checked_sub(1) {
            let op = cf_alu1::INST.put(CfAluOp::Plain.number(self.chip.generation()));
            self.add_control(self.clause_start, op | cf_alu1::COUNT.put(more as u32));
            self.clause_start = self.body;
        }
    }

    /// A group of one operation. Its result goes to `channel` of `gpr`, or with no register only to PV.
    fn group(&mut self, op: AluOp, gpr: Option<u32>, channel: u32, operands: [u32; 3], literal: u32) {
        let (generation, [a, b, c]) = (self.chip.generation(), operands);
        for slot in if op.slots(generation) == Slots::Four { 0..=W } else { channel..=channel } {
            let word0 = alu0::SRC0.put(a) | alu0::SRC1.put(b) | alu0::LAST.flag(slot == channel);
            let form = if op.is_op3() { alu1::SRC2.put(c) } else { alu1::WRITE.flag(gpr.is_some() && slot == channel) };
            self.add([
                word0,
                op.encode(generation) | form | alu1::DST_GPR.put(gpr.unwrap_or(0)) | alu1::DST_CHAN.put(slot),
            ]);
        }
        if operands.contains(&LITERAL) {
            self.add([literal, 0]);
        }
    }

    /// Leaves the instance id over the divisor in w of the attribute's register. It is exact for every id but the
    /// last: the factor is rounded up if that is near enough, and otherwise down, with the id raised by one.
    fn divide_instance(&mut self, load: &Load) {
        let Some(divisor) = load.attribute.divisor.filter(|&divisor| divisor != 1) else { return };
        let (gpr, own) = (Some(load.gpr), register(load.gpr, W));
        let Some(log) = divisor.checked_ilog2() else { return self.group(AluOp::Mov, gpr, W, [sel::ZERO, 0, 0], 0) };
        let (mut dividend, power) = (INSTANCE_ID, 1u64 << (32 + log));
        if !divisor.is_power_of_two() {
            let mut factor = power.checked_div(divisor.into()).unwrap_or(0) + 1;
            if factor * u64::from(divisor) - power > 1 << log {
                self.group(AluOp::AddInt, gpr, W, [dividend, sel::ONE_INT, 0], 0);
                (dividend, factor) = (own, factor - 1);
            }
            self.group(AluOp::MulhiUint, gpr, W, [dividend, LITERAL, 0], factor as u32);
            dividend = own;
        }
        self.group(AluOp::LshrInt, gpr, W, [dividend, LITERAL, 0], log);
    }

    /// Leaves twice the index in w of the attribute's register.
    fn double_index(&mut self, load: &Load) {
        let index = match load.attribute.divisor {
            _ if !load.attribute.has_half_stride => return,
            None => VERTEX_ID,
            Some(1) => INSTANCE_ID,
            Some(_) => register(load.gpr, W),
        };
        self.group(AluOp::AddInt, Some(load.gpr), W, [index, index, 0], 0);
    }

    /// Makes floats of 32-bit integers, and of the one that stands for a missing channel. The highest integer is rounded
    /// to a power of two, so that is what a normalised one is divided by.
    fn convert(&mut self, load: &Load) {
        let op = if load.is_signed() { AluOp::IntToFlt } else { AluOp::UintToFlt };
        let range = match load.attribute.number {
            Number::Unorm => Some(u32::MAX as f32),
            Number::Snorm => Some(i32::MAX as f32),
            _ => None,
        };
        for (channel, select) in (0..).zip(load.selects()).filter(|_| load.is_converted_later()) {
            let (gpr, own) = (Some(load.gpr), register(load.gpr, channel));
            if u32::from(select) != swizzle::ZERO {
                self.group(op, gpr, channel, [own, 0, 0], 0);
            }
            if let Some(range) = range.filter(|_| select < load.channels) {
                self.group(AluOp::MulIeee, gpr, channel, [own, LITERAL, 0], range.recip().to_bits());
            }
        }
    }

    /// Gives the 2-bit channel its sign, on the chips that fetch it without.
    fn mend_alpha(&mut self, load: &Load) {
        if load.attribute.channels != Channels::Xyz10W2 || !self.chip.has(Errata::UNSIGNED_2_BIT_ALPHA) {
            return;
        }
        let negative = |bits: u32| bits | operand::NEG.mask();
        for (channel, _) in (0..).zip(load.attribute.swizzle).filter(|&(_, select)| select == Select::W) {
            let (gpr, own, previous) = (Some(load.gpr), register(load.gpr, channel), register(sel::PV, channel));
            match load.attribute.number {
                Number::Sint => self.group(AluOp::BfeInt, gpr, channel, [own, sel::ZERO, LITERAL], 2),
                // 2 and 3 become -2 and -1.
                Number::Sscaled => {
                    self.group(AluOp::Setge, None, channel, [own, LITERAL, 0], 2f32.to_bits());
                    self.group(AluOp::MuladdIeee, gpr, channel, [previous, LITERAL, own], (-4f32).to_bits());
                }
                // A third becomes 1, and two thirds and one become -1.
                Number::Snorm => {
                    self.group(AluOp::Add, None, channel, [own, negative(sel::HALF), 0], 0);
                    self.group(AluOp::Cndgt, gpr, channel, [previous, negative(sel::ONE), own], 0);
                    self.group(AluOp::Ceil, gpr, channel, [own, 0, 0], 0);
                }
                _ => {}
            }
        }
    }
}
