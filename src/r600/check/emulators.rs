//! The forms that are legal on the Wii U, but that the Cemu emulator rejects or misreads.
//!
//! Cemu does not run the words: it translates them to GLSL, a slot at a time. `docs/wii-u.md` has what we emit instead.

use core::fmt;

use super::emulated_stages;
use crate::bounded::Bounded;
use crate::error::{Error, Place};
use crate::r600::Generation;
use crate::r600::decode::{Alu, Cf, CfKind, Fetch, Group, Operand, Program, Source};
use crate::r600::isa::{AluFlags, AluOp, CfAluOp, CfOp, FetchOp, TRANS_SLOT, export_type, swizzle, vtx2};

/// A legal form that Cemu lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`text` describes each")]
pub enum EmulatorGap {
    ControlFlowOpcode,
    AluOpcode,
    FetchOpcode,
    VertexExportBurst,
    UnwrittenCubeLane,
    OverwrittenPreviousScalar,
    OverwrittenArray,
    InlineInteger,
    LogicalShift,
    FetchOffset,
    ConstantSelect,
    TexelOffset,
    DerivativeOrder,
    SizeRegister,
    CubeIndexRegister,
    FloatVertexId,
    LoadSampler,
    RingSlot,
    StreamOutBuffer,
    StreamOutSize,
    CopyShaderInstruction,
    CopyShaderSwizzle,
    CopyShaderParameter,
}

impl EmulatorGap {
    /// What Cemu does, in words.
    pub const fn text(self) -> &'static str {
        match self {
            Self::ControlFlowOpcode => "Cemu lacks this control-flow instruction or kind of clause",
            Self::AluOpcode => "Cemu lacks this ALU operation",
            Self::FetchOpcode => "Cemu lacks this fetch",
            Self::VertexExportBurst => "Cemu writes only the first of a burst of vertex exports",
            Self::UnwrittenCubeLane => "Cemu gives lane x's value to a CUBE lane that writes no register",
            Self::OverwrittenPreviousScalar => "Cemu reads PS from its register, which an earlier slot overwrites",
            Self::OverwrittenArray => "Cemu lets a relative read see the write of an earlier slot",
            Self::InlineInteger => "Cemu makes invalid GLSL of an inline 1 or -1 in an operand of this type",
            Self::LogicalShift => "Cemu shifts LSHR_INT arithmetically",
            Self::FetchOffset => "Cemu ignores the OFFSET of a buffer fetch",
            Self::ConstantSelect => "Cemu makes invalid GLSL of a constant select in this fetch",
            Self::TexelOffset => "Cemu drops the texel offset of this fetch, or makes invalid GLSL of it",
            Self::DerivativeOrder => "Cemu fills a derivative's channels in order, whatever they select",
            Self::SizeRegister => {
                "Cemu makes invalid GLSL of a size query in a program with a relative write or no integer operation"
            }
            Self::CubeIndexRegister => {
                "Cemu makes invalid GLSL of SET_CUBEMAP_INDEX in a program with a relative write"
            }
            Self::FloatVertexId => "Cemu converts a vertex's ids to floats in a program with no integer operation",
            Self::LoadSampler => "Cemu takes the sampler that LD names for earlier look-ups of its texture too",
            _ if cfg!(not(feature = "stages")) => "",
            Self::RingSlot => "Cemu takes a ring write only of a whole slot's elements",
            Self::StreamOutBuffer => "Cemu lacks stream-out buffers 2 and 3",
            Self::StreamOutSize => "Cemu takes ARRAY_SIZE for the last channel of stream-out, and ignores a burst",
            Self::CopyShaderInstruction => "Cemu lacks all but VTX clauses, exports and stream-out in a copy shader",
            Self::CopyShaderSwizzle => "Cemu follows only whole, unswizzled slots of the ring through a copy shader",
            Self::CopyShaderParameter => "Cemu drops a copy shader's parameters from 16 on",
        }
    }

    /// The gap as an error at the instruction whose offset is `word`.
    pub fn at(self, word: u32) -> Error {
        Error::invalid(self.text()).at(Place::Word(word))
    }
}

impl fmt::Display for EmulatorGap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// Calls `report` with the word offset of each form in a Latte shader that Cemu lacks.
///
/// What cannot be decoded is passed over, since [`check`](super::check) reports it. So is a fetch shader, which Cemu
/// does not translate.
pub fn emulator_gaps(code: &[u32], mut report: impl FnMut(u32, EmulatorGap)) {
    let program = Program::new(code, Generation::R700);
    if cfg!(feature = "stages") && emulated_stages::is_copy_shader(program) {
        return emulated_stages::find_in_copy_shader(program, &mut report);
    }
    let mut finder =
        Finder { has_integers: false, has_relative_write: false, ids: 0, samplers: [None; 256], report: &mut report };
    for cf in program.instructions().flatten() {
        match cf.kind {
            CfKind::Flow { op: CfOp::Return, .. } => return,
            CfKind::Alu(clause) => {
                for group in program.groups(&clause).flatten() {
                    finder.has_integers |= group.instructions().any(touches_integers);
                    finder.has_relative_write |= group.instructions().any(Alu::writes_relative);
                }
            }
            _ => {}
        }
    }
    for cf in program.instructions().flatten() {
        finder.in_control_flow(&cf);
        match &cf.kind {
            CfKind::Alu(clause) => {
                let mut previous = None;
                for group in program.groups(clause).flatten() {
                    finder.in_group(&group, previous.as_ref());
                    previous = Some(group);
                }
            }
            CfKind::Fetch(clause) => program.fetches(clause).flatten().for_each(|fetch| finder.in_fetch(&fetch)),
            _ => {}
        }
    }
}

struct Finder<'a> {
    /// Without an integer operation, Cemu's registers are floats.
    has_integers: bool,
    /// With one, they are an array.
    has_relative_write: bool,
    /// One bit for each channel of R0 that still holds a vertex's id.
    ids: u8,
    /// By resource, the sampler that the last fetch from it named.
    samplers: [Option<u8>; 256],
    report: &'a mut dyn FnMut(u32, EmulatorGap),
}

impl Finder<'_> {
    fn note(&mut self, is_found: bool, gap: EmulatorGap, word: usize) {
        if is_found {
            (self.report)(word as u32, gap);
        }
    }

    /// Notes a read of the channels of `gpr` that `selects` name.
    fn read(&mut self, gpr: u32, selects: &[u8], word: usize) {
        let is_id = gpr == 0 && selects.iter().any(|&select| self.ids >> select & 1 != 0);
        self.note(is_id && !self.has_integers, EmulatorGap::FloatVertexId, word);
    }

    fn in_control_flow(&mut self, cf: &Cf) {
        use CfOp::*;
        if matches!(cf.kind, CfKind::Flow { op: CallFs, .. }) {
            self.ids = 0b1001;
        }
        let is_known = match cf.kind {
            CfKind::Alu(clause) => clause.op != CfAluOp::Continue,
            CfKind::Fetch(clause) => clause.op == Tex,
            CfKind::Transfer(transfer) => {
                self.read(transfer.gpr, &transfer.selects, cf.word());
                let is_burst = transfer.is_export() && transfer.kind != export_type::PIXEL && transfer.burst > 1;
                self.note(is_burst, EmulatorGap::VertexExportBurst, cf.word());
                if cfg!(feature = "stages")
                    && let Some(gap) = emulated_stages::gap_in_write(cf, &transfer)
                {
                    self.note(true, gap, cf.word());
                }
                matches!(transfer.op, Export | ExportDone | MemStream | MemRing)
            }
            CfKind::Flow { op: LoopStartDx10 | LoopStartNoAl | LoopEnd | LoopBreak, .. } => true,
            CfKind::Flow { op, .. } => {
                matches!(op, Nop | Jump | Else | Pop | Call | CallFs | EmitVertex)
            }
        };
        self.note(!is_known, EmulatorGap::ControlFlowOpcode, cf.word());
    }

    fn in_group(&mut self, group: &Group, previous: Option<&Group>) {
        for (slot, alu) in group.by_slot() {
            self.note(!is_implemented(alu.op), EmulatorGap::AluOpcode, alu.word);
            self.note(alu.op == AluOp::LshrInt, EmulatorGap::LogicalShift, alu.word);
            let earlier = group.slots.get(..slot).unwrap_or_default();
            for (index, operand) in alu.operands().enumerate() {
                if let Source::Gpr(gpr) = operand.source {
                    self.read(gpr.into(), &[operand.chan], alu.word);
                }
                if let Some(gap) = self.gap_in_operand(alu, index, operand, earlier, previous) {
                    self.note(true, gap, alu.word);
                }
            }
        }
        group.instructions().filter(|alu| alu.destination() == Some(0)).for_each(|alu| self.ids &= !(1 << alu.chan()));
    }

    fn gap_in_operand(
        &self,
        alu: &Alu,
        index: usize,
        operand: Operand,
        earlier: &[Option<Alu>],
        previous: Option<&Group>,
    ) -> Option<EmulatorGap> {
        let chan = usize::from(operand.chan);
        let is_overwritten = |gpr, chan| earlier.iter().flatten().any(|e| (e.destination(), e.chan()) == (gpr, chan));
        match operand.source {
            Source::Pv => {
                let lane = (*previous?.slots.get(chan)?)?;
                let is_lost = lane.op == AluOp::Cube && chan != 0 && lane.destination().is_none();
                is_lost.then_some(EmulatorGap::UnwrittenCubeLane)
            }
            // Cemu saves the register only if the operand's own channel field, which means nothing, is overwritten.
            Source::Ps => {
                let scalar = previous?.slots[TRANS_SLOT]?;
                let gpr = Some(scalar.destination()?);
                let is_lost = is_overwritten(gpr, scalar.chan()) && !is_overwritten(gpr, chan);
                is_lost.then_some(EmulatorGap::OverwrittenPreviousScalar)
            }
            Source::Gpr(gpr) => {
                (operand.relative && is_overwritten(Some(gpr), chan)).then_some(EmulatorGap::OverwrittenArray)
            }
            Source::Inline(bits @ (1 | u32::MAX)) => {
                let is_float = match alu.op {
                    _ if operand.negate || operand.absolute => true,
                    AluOp::Mov => !self.has_integers,
                    AluOp::Cnde | AluOp::Cndgt | AluOp::Cndge => index == 0,
                    op => op.has(AluFlags::FLOAT_IN),
                };
                (is_float || bits == u32::MAX && reads_unsigned(alu.op)).then_some(EmulatorGap::InlineInteger)
            }
            _ => None,
        }
    }

    fn in_fetch(&mut self, fetch: &Fetch) {
        use FetchOp::*;
        let is_lacking = matches!(fetch.op, Semantic | GetNumberOfSamples | KeepGradients | SampleCLb | SampleCG);
        self.note(is_lacking, EmulatorGap::FetchOpcode, fetch.word);
        let has_offset = cfg!(feature = "stages") && emulated_stages::reads_ring(fetch);
        self.note(
            fetch.op == Fetch && !has_offset && vtx2::OFFSET.is_set(fetch.words[2]),
            EmulatorGap::FetchOffset,
            fetch.word,
        );
        let [x, y, z, w] = fetch.source_selects().map(|select| u32::from(select) >= swizzle::ZERO);
        let written =
            fetch.destination_selects().into_iter().map(u32::from).filter(|&select| select != swizzle::MASKED);
        let is_derivative = matches!(fetch.op, GetGradientsH | GetGradientsV);
        // Cubes and 1-D textures need more registers than these, but only the resource says what a texture is.
        let reads_constant = match fetch.op {
            SetGradientsH | SetGradientsV => x || y || z || w,
            SampleC | SampleCL | SampleCLz => x || w,
            GetLod => x || y,
            SetCubemapIndex => x,
            _ => is_derivative && written.clone().zip([x, y, z, w]).any(|(_, is_constant)| is_constant),
        };
        let writes_constant = written.clone().any(|select| select >= swizzle::ZERO);
        self.note(reads_constant || writes_constant, EmulatorGap::ConstantSelect, fetch.word);
        let is_shuffled = !writes_constant && written.zip(0..).any(|(select, lane)| select != lane);
        self.note(is_derivative && is_shuffled, EmulatorGap::DerivativeOrder, fetch.word);
        let lacks_offset = matches!(fetch.op, SampleLb | SampleG | SampleCL | Fetch4);
        self.note(lacks_offset && fetch.offsets() != [0; 3], EmulatorGap::TexelOffset, fetch.word);
        let has_integer_registers = self.has_integers && !self.has_relative_write;
        self.note(fetch.op == GetTextureResinfo && !has_integer_registers, EmulatorGap::SizeRegister, fetch.word);
        self.note(fetch.op == SetCubemapIndex && self.has_relative_write, EmulatorGap::CubeIndexRegister, fetch.word);
        self.read(fetch.source(), &fetch.source_selects(), fetch.word);
        for (chan, select) in fetch.destination_selects().into_iter().enumerate() {
            self.ids &= !(u8::from(fetch.destination() == 0 && u32::from(select) != swizzle::MASKED) << chan);
        }
        if matches!(
            fetch.op,
            Ld | Fetch4 | Sample | SampleL | SampleLb | SampleLz | SampleG | SampleC | SampleCL | SampleCLz
        ) {
            let sampler = fetch.sampler() as u8;
            let earlier = self.samplers[Bounded(fetch.resource())].replace(sampler);
            self.note(fetch.op == Ld && earlier.is_some_and(|it| it != sampler), EmulatorGap::LoadSampler, fetch.word);
        }
    }
}

fn touches_integers(alu: &Alu) -> bool {
    let only_tests = alu.op.has(AluFlags::PRED | AluFlags::KILL);
    alu.op != AluOp::Nop && !(alu.op.has(AluFlags::FLOAT_IN) && (alu.op.has(AluFlags::FLOAT_OUT) || only_tests))
}

fn reads_unsigned(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, UintToFlt | MaxUint | MinUint | SetgtUint | SetgeUint | MulloUint)
}

#[rustfmt::skip]
fn is_implemented(op: AluOp) -> bool {
    use AluOp::*;
    matches!(
        op,
        Add | Mul | MulIeee | Muladd | MuladdM2 | MuladdM4 | MuladdD2 | MuladdIeee | Max | Min | MaxDx10 | MinDx10
            | Floor | Fract | Trunc | Rndne | Dot4 | Dot4Ieee | Cube | ExpIeee | LogClamped | LogIeee | SqrtIeee
            | Sin | Cos | RecipFf | RecipIeee | RecipsqrtClamped | RecipsqrtFf | RecipsqrtIeee
            | AndInt | OrInt | XorInt | NotInt | AddInt | SubInt | MaxInt | MinInt | MaxUint | MinUint
            | AshrInt | LshrInt | LshlInt | MulloInt | MulloUint
            | Mov | Nop | MovaFloor | MovaInt | FltToInt | FltToUint | IntToFlt | UintToFlt
            | Sete | Setgt | Setge | Setne | SeteDx10 | SetgtDx10 | SetgeDx10 | SetneDx10
            | SeteInt | SetgtInt | SetgeInt | SetneInt | SetgtUint | SetgeUint
            | Cnde | Cndgt | Cndge | CndeInt | CndgtInt | CndgeInt
            | PredSete | PredSetgt | PredSetge | PredSetne | PredSeteInt | PredSetgtInt | PredSetgeInt | PredSetneInt
            | Kille | Killgt | Killge | KilleInt | KillgtInt | KillneInt
    )
}
