//! The execution modes that [`Modes`](super::Modes) has no bit for. Each is a `Mode` record, and those come first in
//! the order, so asking for one costs nothing in a shader that has none.

use spirv::ExecutionMode;

use super::{FastMath, Ir, Op, Record, Value};

/// A SPIR-V execution mode, such as a float control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Its number in SPIR-V.
    pub number: u32,
    /// Zero if it takes none.
    pub operand: u32,
}

macro_rules! modes {
    ($($name:ident)*) => { &[$(ExecutionMode::$name as u16),*] };
}

/// Their operand is the width of the floats that they are for.
const FLOAT_CONTROLS: &[u16] =
    modes!(DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ);
/// `LocalSizeId` says only how the source spelled its workgroup's size.
const WITHOUT_OPERAND: &[u16] = modes! {
    PixelInterlockOrderedEXT PixelInterlockUnorderedEXT SampleInterlockOrderedEXT SampleInterlockUnorderedEXT
    ShadingRateInterlockOrderedEXT ShadingRateInterlockUnorderedEXT OutputLinesEXT OutputTrianglesEXT LocalSizeId
    SubgroupUniformControlFlowKHR MaximallyReconvergesKHR QuadDerivativesKHR RequireFullQuadsKHR
};

impl Mode {
    pub(crate) fn is(self, mode: ExecutionMode) -> bool {
        self.number == mode as u32
    }

    fn is_among(self, modes: &[u16]) -> bool {
        modes.iter().any(|&known| u32::from(known) == self.number)
    }

    pub(crate) fn has_operand(self) -> bool {
        self.is_among(FLOAT_CONTROLS) || self.is(ExecutionMode::OutputPrimitivesEXT)
    }

    /// Whether the IR can hold it.
    pub(crate) fn is_known(self) -> bool {
        self.has_operand() || (self.is_among(WITHOUT_OPERAND) && self.operand == 0)
    }

    /// The permissions that float operations may have under it. One width's mode binds them all.
    #[cfg_attr(not(front_end), expect(dead_code, reason = "only a front end gives permissions"))]
    pub(crate) fn permitted_math(self) -> FastMath {
        use ExecutionMode::*;
        match () {
            _ if self.is(RoundingModeRTZ) => FastMath::empty(),
            _ if self.is(SignedZeroInfNanPreserve) => FastMath::all() - FastMath::FINITE - FastMath::LOOSE_ZERO,
            _ if self.is(DenormPreserve) || self.is(DenormFlushToZero) => FastMath::all() - FastMath::LOOSE_ZERO,
            _ => FastMath::all(),
        }
    }

    /// Whether it breaks even the exact folds: those round to nearest, and `-(-x)` flushes nothing.
    pub(crate) fn pins_floats(self) -> bool {
        self.is(ExecutionMode::RoundingModeRTZ) || self.is(ExecutionMode::DenormFlushToZero)
    }

    /// Whether it asks for what a chip cannot give whose single floats flush denormals and round to nearest.
    #[cfg(feature = "r600")]
    pub(crate) fn needs_full_floats(self) -> bool {
        (self.is(ExecutionMode::DenormPreserve) || self.is(ExecutionMode::RoundingModeRTZ))
            && self.operand == super::Type::F32.bits()
    }

    /// The same for half floats that keep their denormals, and doubles that flush theirs.
    #[cfg(feature = "wide")]
    pub(crate) fn needs_other_halves_or_doubles(self) -> bool {
        match self.operand {
            16 => self.is(ExecutionMode::DenormFlushToZero) || self.is(ExecutionMode::RoundingModeRTZ),
            64 => self.is(ExecutionMode::DenormPreserve) || self.is(ExecutionMode::RoundingModeRTZ),
            _ => false,
        }
    }
}

impl Ir<'_> {
    fn mode_records(&self) -> impl Iterator<Item = Value> {
        self.globals().take_while(|&value| self[value].op() == Op::Mode)
    }

    /// Whether a mode keeps this scalar operation from being folded, or worked out on the host.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_pinned(&self, record: &Record) -> bool {
        self.facts.pins_floats && (record.ty().is_float() || self[record.lhs()].ty().is_float())
    }

    /// The execution modes that the [header](Ir::header) has no bit for. A back end must honour or refuse each.
    pub fn modes(&self) -> impl Iterator<Item = Mode> {
        self.mode_records().filter_map(|value| self.mode(value))
    }

    /// What a `Mode` record says, unless it has the wrong size.
    pub(crate) fn mode(&self, record: Value) -> Option<Mode> {
        let (&[number, operand], []) = self.blob(record).as_chunks() else { return None };
        Some(Mode { number: u32::from_le_bytes(number), operand: u32::from_le_bytes(operand) })
    }

    /// Adds a mode after the others.
    #[cfg(any(front_end, feature = "text-form"))]
    pub(crate) fn declare_mode(&mut self, mode: Mode) -> crate::error::Result<()> {
        const MAX_MODES: u32 = 64;
        let (count, last) = self.mode_records().fold((0, Value::NONE), |(count, _), value| (count + 1, value));
        if count == MAX_MODES {
            return Err(crate::Error::limit(MAX_MODES, "execution modes"));
        }
        let words = [mode.number, mode.operand].map(u32::to_le_bytes);
        let record = self.declare(Record::new(Op::Mode, super::Type::VOID, []), words.as_flattened())?;
        if self.next(last) != record {
            self.move_range(record, record, self.next(last));
        }
        self.facts.pins_floats |= mode.pins_floats();
        Ok(())
    }
}
