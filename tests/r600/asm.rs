//! A small assembler for hand-written programs. It does not use the clause markers, which it helps to test.

use shaderkiln::internal::isa::*;
use shaderkiln::r600::clauses::Constant;
use shaderkiln::r600::registers::{self, PixelRegisters, StageRegisters, VertexRegisters, resources};
use shaderkiln::r600::{Chip, Generation, Registers};

pub const X: u32 = 0;
pub const Y: u32 = 1;
pub const Z: u32 = 2;
pub const W: u32 = 3;
pub const XYZW: [u8; 4] = [0, 1, 2, 3];
pub const NONE: [u8; 4] = [swizzle::MASKED as u8; 4];

#[derive(Clone, Copy, Default)]
pub struct Src {
    bits: u32,
    literal: Option<u32>,
    constant: Option<Constant>,
}

/// Any selector; a register below 128.
pub fn r(selector: u32, chan: u32) -> Src {
    Src { bits: operand::SEL.put(selector) | operand::CHAN.put(chan), ..Src::default() }
}

pub fn relative(gpr: u32, chan: u32) -> Src {
    Src { bits: r(gpr, chan).bits | operand::REL.mask(), ..Src::default() }
}

pub fn literal(bits: u32) -> Src {
    Src { literal: Some(bits), ..r(sel::LITERAL, X) }
}

pub fn float(value: f32) -> Src {
    literal(value.to_bits())
}

/// A constant whose selector the clause markers must fill in.
pub fn constant(bank: u8, index: u16) -> Src {
    unplaced(Constant::new(bank, index))
}

pub fn unplaced(constant: Constant) -> Src {
    Src { constant: Some(constant), ..r(sel::KCACHE0, X) }
}

#[derive(Clone)]
pub struct Op {
    op: AluOp,
    sources: Vec<Src>,
    words: [u32; 2],
}

pub fn op(op: AluOp, gpr: u32, chan: u32, sources: &[Src]) -> Op {
    let word1 = alu1::DST_GPR.put(gpr) | alu1::DST_CHAN.put(chan) | alu1::WRITE.flag(!op.is_op3());
    Op { op, sources: sources.to_vec(), words: [0, word1] }
}

pub fn mov(gpr: u32, chan: u32, source: Src) -> Op {
    op(AluOp::Mov, gpr, chan, &[source])
}

/// An operation in slot x that writes no register.
pub fn bare(operation: AluOp, sources: &[Src]) -> Op {
    op(operation, 0, X, sources).flip(alu1::WRITE.mask())
}

/// Leaves active the lanes in which `value` is not zero.
pub fn test(value: Src) -> Op {
    bare(AluOp::PredSetneInt, &[value, r(sel::ZERO, X)]).flip(alu1::UPDATE_EXEC.mask() | alu1::UPDATE_PRED.mask())
}

pub fn kill(value: Src) -> Op {
    bare(AluOp::KillneInt, &[value, r(sel::ZERO, X)])
}

pub fn lds(access: LdsOp, sources: &[Src]) -> Op {
    op(AluOp::LdsIdxOp, access.number(Generation::Evergreen), X, sources)
}

impl Op {
    /// Flips bits of word 1.
    pub fn flip(mut self, bits: u32) -> Self {
        self.words[1] ^= bits;
        self
    }

    /// Flips bits of word 0.
    pub fn flip0(mut self, bits: u32) -> Self {
        self.words[0] ^= bits;
        self
    }

    pub fn swizzled(self, swizzle: u32) -> Self {
        self.flip(alu1::BANK_SWIZZLE.put(swizzle))
    }
}

/// Each operation in a group of its own.
pub fn singly(ops: impl IntoIterator<Item = Op>) -> Vec<Vec<Op>> {
    ops.into_iter().map(|op| vec![op]).collect()
}

pub fn encode(chip: Chip, groups: &[Vec<Op>]) -> (Vec<u32>, Vec<Constant>) {
    let (mut words, mut constants) = (Vec::new(), Vec::new());
    for group in groups {
        let mut literals = Vec::new();
        for (index, op) in group.iter().enumerate() {
            let mut fields = [0; 3];
            for (field, source) in fields.iter_mut().zip(&op.sources) {
                literals.extend(source.literal.filter(|value| !literals.contains(value)));
                let place = literals.iter().position(|&value| Some(value) == source.literal);
                *field = source.bits | operand::CHAN.put(place.unwrap_or(0) as u32);
                constants.extend(source.constant);
            }
            let last = alu0::LAST.flag(index + 1 == group.len());
            words.push(op.words[0] ^ (alu0::SRC0.put(fields[0]) | alu0::SRC1.put(fields[1]) | last));
            words.push(op.words[1] ^ (alu1::SRC2.put(fields[2]) | op.op.encode(chip.generation())));
        }
        literals.resize(literals.len().next_multiple_of(2), 0);
        words.extend(literals);
    }
    (words, constants)
}

/// A fetch from `source`.xyzw, or for a buffer `source`.x, to `gpr`.xyzw.
pub fn fetch(op: FetchOp, gpr: u32, source: u32, resource: u32) -> [u32; 4] {
    let number = op.number(if op.exists(Generation::Evergreen) { Generation::Evergreen } else { Generation::R700 });
    let word0 = fetch0::INST.put(number) | fetch0::RESOURCE.put(resource) | fetch0::SRC_GPR.put(source);
    let word1 = fetch1::DST_GPR.put(gpr) | fetch1::DST_SWIZZLE.put(swizzle::pack(XYZW));
    if op.is_buffer_fetch() || op == FetchOp::Memory {
        return [word0, word1 | vtx1::DATA_FORMAT.put(data_format::XYZW32_FLOAT), 0, 0];
    }
    [word0, word1 | tex1::NORMALISED.mask(), tex2::SRC_SWIZZLE.put(swizzle::pack(XYZW)), 0]
}

/// `words` with some bits flipped.
pub fn flipped<const N: usize>(words: [u32; N], bits: [u32; N]) -> [u32; N] {
    std::array::from_fn(|index| words[index] ^ bits[index])
}

#[derive(Clone)]
pub struct Asm {
    pub chip: Chip,
    /// Each instruction with its clause, and the clause's alignment in words.
    instructions: Vec<([u32; 2], Vec<u32>, usize)>,
}

impl Asm {
    pub fn new(chip: Chip) -> Self {
        Self { chip, instructions: Vec::new() }
    }

    pub fn raw(self, words: [u32; 2]) -> Self {
        self.with_clause(words, Vec::new(), 1)
    }

    fn with_clause(mut self, [word0, word1]: [u32; 2], body: Vec<u32>, alignment: usize) -> Self {
        self.instructions.push(([word0, word1 | cf1::BARRIER.mask()], body, alignment));
        self
    }

    fn inst(&self, op: CfOp) -> u32 {
        cf1::INST.on(self.chip.generation()).put(op.number(self.chip.generation()))
    }

    /// Flips bits of the latest instruction.
    pub fn flip(mut self, bits: [u32; 2]) -> Self {
        let words = &mut self.instructions.last_mut().unwrap().0;
        *words = flipped(*words, bits);
        self
    }

    /// A clause that locks constants 0 to 15 of bank 0.
    pub fn clause(self, kind: CfAluOp, groups: &[Vec<Op>]) -> Self {
        let body = encode(self.chip, groups).0;
        let word1 =
            cf_alu1::INST.put(kind.number(self.chip.generation())) | cf_alu1::COUNT.put(body.len() as u32 / 2 - 1);
        self.with_clause([cf_alu0::MODE0.put(lock_mode::ONE_LINE), word1], body, 2)
    }

    pub fn alu(self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.clause(CfAluOp::Plain, &singly(ops))
    }

    pub fn group(self, ops: impl IntoIterator<Item = Op>) -> Self {
        self.clause(CfAluOp::Plain, &[ops.into_iter().collect()])
    }

    /// Opens an if on the lanes in which `value` is not zero.
    pub fn push_if(self, value: Src) -> Self {
        self.clause(CfAluOp::PushBefore, &singly([test(value)]))
    }

    pub fn extended(self, word0: u32) -> Self {
        self.raw([word0, cf_alu1::INST.put(CfAluOp::Extended.number(Generation::Evergreen))])
    }

    pub fn fetches(self, op: CfOp, fetches: &[[u32; 4]]) -> Self {
        let (generation, count) = (self.chip.generation(), fetches.len() as u32 - 1);
        let word1 =
            self.inst(op) | cf1::COUNT.on(generation).put_low_bits(count) | cf1::COUNT_3.on(generation).put(count >> 3);
        self.with_clause([0, word1], fetches.concat(), 4)
    }

    pub fn cf(self, op: CfOp, target: u32, pop_count: u32) -> Self {
        let word1 = self.inst(op) | cf1::POP_COUNT.put(pop_count);
        self.raw([target, word1])
    }

    pub fn pop(self) -> Self {
        let next = self.instructions.len() as u32 + 1;
        self.cf(CfOp::Pop, next, 1)
    }

    fn transfer(self, op: CfOp, kind: u32, base: u32, gpr: u32, low_bits: u32) -> Self {
        let word0 = export0::ARRAY_BASE.put(base) | export0::TYPE.put(kind) | export0::GPR.put(gpr);
        let word1 = self.inst(op) | low_bits;
        self.raw([word0 | export0::ELEM_SIZE.mask(), word1])
    }

    pub fn export(self, op: CfOp, kind: u32, base: u32, gpr: u32, selects: [u8; 4]) -> Self {
        self.transfer(op, kind, base, gpr, swizzle::pack(selects))
    }

    /// A memory access to all four channels, marked if it is acknowledged.
    pub fn memory(self, op: CfOp, kind: u32, base: u32, gpr: u32, index_gpr: u32) -> Self {
        let mark = export1::MARK.on(self.chip.generation()).flag(kind & memory_type::ACKNOWLEDGED != 0);
        self.transfer(op, kind, base, gpr, export1::COMP_MASK.mask() | mark)
            .flip([export0::INDEX_GPR.put(index_gpr), 0])
    }

    /// Writes a register to a stream's ring, at the vec4 in x of `index_gpr`.
    pub fn ring_write(self, stream: usize, gpr: u32, index_gpr: u32) -> Self {
        self.memory(CfOp::MEM_RINGS[stream], memory_type::INDEXED, 0, gpr, index_gpr)
            .flip([0, export1::ARRAY_SIZE.mask()])
    }

    pub fn stream_out(self, [stream, buffer]: [u32; 2], base: u32, gpr: u32, mask: u32) -> Self {
        let generation = self.chip.generation();
        let added = cf1::INST.on(generation).put(mem_stream::STREAM.on(generation).put(stream) | buffer);
        self.transfer(CfOp::MemStream, memory_type::WRITE, base, gpr, export1::COMP_MASK.put(mask) | added)
    }

    /// An emit or a cut.
    pub fn emit(self, op: CfOp, stream: u32) -> Self {
        let stream = cf1::COUNT.on(self.chip.generation()).put(stream);
        self.cf(op, 0, 0).flip([0, stream])
    }

    /// Sends y of a register as the factor at the address in its x.
    pub fn write_factor(self, gpr: u32) -> Self {
        let kind = fetch0::INST.put(FetchOp::Memory.number(Generation::Evergreen)) | gds0::MEM_OP.put(mem_op::TF_WRITE);
        let source = gds0::SRC_GPR.put(gpr) | gds0::SRC_SWIZZLE.put_low_bits(swizzle::pack(XYZW));
        self.fetches(CfOp::Gds, &[[kind | source, 0, swizzle::pack(NONE), 0]])
    }

    /// Ends a pixel shader by exporting a register as colour 0.
    pub fn colour(self, gpr: u32) -> Vec<u32> {
        self.export(CfOp::ExportDone, export_type::PIXEL, 0, gpr, XYZW).end()
    }

    /// Ends a vertex shader by exporting a register as its position.
    pub fn position(self, gpr: u32) -> Vec<u32> {
        self.export(CfOp::ExportDone, export_type::POSITION, export_base::POSITION, gpr, XYZW)
            .export(CfOp::ExportDone, export_type::PARAMETER, 0, 0, NONE)
            .end()
    }

    /// Ends the program at the latest instruction.
    pub fn end(self) -> Vec<u32> {
        let generation = self.chip.generation();
        let ended = match CfOp::End.exists(generation) {
            true => self.cf(CfOp::End, 0, 0),
            false => self.flip([0, cf1::END_OF_PROGRAM.on(generation).mask()]),
        };
        ended.lay_out()
    }

    pub fn lay_out(self) -> Vec<u32> {
        let mut code: Vec<u32> = self.instructions.iter().flat_map(|instruction| instruction.0).collect();
        for (index, (_, body, alignment)) in self.instructions.iter().enumerate().filter(|(_, each)| !each.1.is_empty())
        {
            code.resize(code.len().next_multiple_of(*alignment), 0);
            code[2 * index] ^= code.len() as u32 / 2;
            code.extend(body);
        }
        code
    }
}

/// Sixteen GPRs, four clause temporaries and a stack size of 4.
pub fn registers_of(chip: Chip, stage: StageRegisters) -> Registers {
    let mut registers = Registers::new(chip, stage);
    registers.resources |= resources::NUM_GPRS.put(16) | resources::STACK_SIZE.put(4);
    registers.clause_temporaries = 4;
    registers
}

/// For a vertex shader whose attribute 0 lands in R1.
pub fn vertex_registers(chip: Chip) -> Registers {
    let mut vertex = VertexRegisters::default();
    vertex.semantics[0] = 0;
    registers_of(chip, StageRegisters::Vertex(vertex))
}

/// For a pixel shader with one input, of semantic id 0, that may kill and writes one colour.
pub fn pixel_registers(chip: Chip, change: impl FnOnce(&mut PixelRegisters)) -> Registers {
    use registers::*;
    let mut pixel = PixelRegisters::default();
    pixel.exports = exports_ps::EXPORT_COLORS.put(1);
    pixel.in_control_0 = ps_in_control_0::NUM_INTERP.put(1) | ps_in_control_0::PERSP_GRADIENT_ENA.mask();
    pixel.in_control_0 |= ps_in_control_0::BARYC_SAMPLE_CNTL.on(chip.generation()).put(baryc_sample_cntl::CENTRES);
    pixel.baryc_cntl = baryc_cntl::PERSP_CENTER_ENA.put(1);
    pixel.cb_shader_mask = 0xF;
    pixel.db_shader_control = db_shader_control::KILL_ENABLE.mask();
    change(&mut pixel);
    registers_of(chip, StageRegisters::Pixel(pixel))
}

pub fn compute_registers(chip: Chip, group_size: [u32; 3], lds_dwords: u32) -> Registers {
    use registers::lds_alloc;
    let mut compute = registers::ComputeRegisters::default();
    let threads: u32 = group_size.iter().product();
    compute.group_size = group_size;
    compute.lds_alloc = lds_alloc::SIZE.put(lds_dwords) | lds_alloc::WAVES.put(threads.div_ceil(chip.wave_size()));
    registers_of(chip, StageRegisters::Compute(compute))
}

/// For an ES whose vertex is one vec4.
pub fn export_registers(chip: Chip) -> Registers {
    let mut export = registers::ExportRegisters::default();
    export.ring_item_size = 4;
    registers_of(chip, StageRegisters::Export(export))
}

/// For a geometry shader that emits up to four vertices of one vec4.
pub fn geometry_registers(chip: Chip, change: impl FnOnce(&mut registers::GeometryRegisters)) -> Registers {
    let mut geometry = registers::GeometryRegisters::default();
    (geometry.max_vert_out, geometry.vertex_item_sizes[0], geometry.ring_item_size) = (4, 4, 16);
    change(&mut geometry);
    registers_of(chip, StageRegisters::Geometry(geometry))
}

/// For a control shader of isolines, with two invocations.
pub fn hull_registers(chip: Chip) -> Registers {
    let mut hull = registers::HullRegisters::default();
    (hull.tessellator.domain, hull.output_vertices) = (Some(registers::Domain::Isolines), 2);
    registers_of(chip, StageRegisters::Hull(hull))
}

/// For an evaluation shader in the VS stage.
pub fn evaluation_registers(chip: Chip) -> Registers {
    let mut vertex = VertexRegisters::default();
    vertex.tessellator = Some(Default::default());
    registers_of(chip, StageRegisters::Vertex(vertex))
}
