//! Runs IR as it stands, at either level. It is the oracle for every pass and back end, so it is kept plain.
//!
//! Each value knows whether the shader defines it. One that is unspecified (a division by zero, a derivative without
//! its neighbours) has bits all the same, and taints what is computed from it, so that comparisons can pass over it.

mod access;
mod arithmetic;
mod captures;
mod chip;
mod float_controls;
mod images;
mod interface;
mod layouts;
mod linked;
mod memory;
mod rays;
mod regions;
mod scene;
mod schedule;
mod subgroups;
#[cfg(test)]
mod tests;
mod thread;
mod urb;

use shaderkiln::ir::{Ir, Op, Stage, Type, Value};
use shaderkiln::r600::Generation;

use super::{Case, Invocation, Outcome, Word};
use crate::BoundBuffer;
use crate::Result;
use crate::declaration::initial_blocks;
use float_controls::FloatControls;
pub use linked::{Linked, with_stages};

/// Whose float arithmetic is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arithmetic {
    /// Correctly rounded. Denormal results are flushed, except for half floats.
    #[default]
    Ieee,
    /// The same, but for what the shader's float controls say.
    Controlled(FloatControls),
    /// What the back end's strict code computes on a chip of this generation, bit for bit.
    Chip(Generation),
}

/// A verified shader, ready to run.
pub struct Interpreter<'i> {
    /// Whose float arithmetic is used.
    pub arithmetic: Arithmetic,
    /// The most instructions that one invocation of a case may take, its helpers or workgroups included.
    pub step_limit: u32,
    /// Whether a load past the end of a buffer gives zeros and a store there is dropped, dword by dword.
    pub robust_buffer_access: bool,
    /// Whether a NaN under fast math is unspecified. That is for comparing with another compiler's code, or with the
    /// same shader after more passes, where a product with zero may have dropped it.
    pub leaves_nans_open: bool,
    /// Whether a geometry shader's outputs last past an emit, as in our machine code. SPIR-V leaves them undefined.
    pub keeps_outputs: bool,
    /// From 1, as on the R600 family and by default, to 128.
    pub subgroup_size: usize,
    ir: &'i Ir<'i>,
    /// Each record's place in the order.
    places: Vec<usize>,
    /// Where each value's components start among a thread's scalars.
    slots: Vec<usize>,
    /// A thread's scalars at the start: the constants.
    initial: Vec<Scalar>,
    initial_blocks: Vec<BoundBuffer>,
}

/// One component of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Scalar {
    bits: u64,
    /// The bits that the shader leaves open. They stay apart from the others while they are only moved and masked.
    undefined: u64,
}

impl Scalar {
    /// Bits that no right result is likely to have.
    const UNSPECIFIED: Scalar = Scalar { bits: 0x5EAD_BEEF_5EAD_BEEF, undefined: u64::MAX };

    fn defined(bits: impl Into<u64>) -> Scalar {
        Scalar { bits: bits.into(), undefined: 0 }
    }

    fn is_defined(self) -> bool {
        self.undefined == 0
    }

    /// The bits of `mask`; the others are defined zeros.
    fn masked(self, mask: u64) -> Scalar {
        Scalar { bits: self.bits & mask, undefined: self.undefined & mask }
    }

    /// The same bits, defined only if `is_defined` too.
    fn provided(self, is_defined: bool) -> Scalar {
        if is_defined { self } else { Scalar { undefined: u64::MAX, ..self } }
    }

    fn float(self) -> f32 {
        f32::from_bits(self.bits as u32)
    }

    /// Its low 32 bits, with zeros for those that are undefined.
    fn word(self, ty: Type) -> Word {
        let defined = !self.undefined as u32;
        Word { bits: self.bits as u32 & defined, defined, is_float: ty == Type::F32 }
    }
}

impl From<Word> for Scalar {
    fn from(word: Word) -> Scalar {
        Scalar { bits: word.bits.into(), undefined: (!word.defined).into() }
    }
}

/// All the bits of one component of `ty`.
fn mask(ty: Type) -> u64 {
    u64::MAX.checked_shr(64 - ty.bits()).unwrap_or(0)
}

impl<'i> Interpreter<'i> {
    /// The step limit unless it is changed.
    pub const STEP_LIMIT: u32 = 10_000_000;

    /// Prepares to run `ir`, with IEEE arithmetic.
    pub fn new(ir: &'i Ir<'i>) -> Self {
        let (mut places, mut slots) = (vec![0; ir.record_count()], vec![0; ir.record_count()]);
        // An absent operand reads as zeros.
        let mut initial = vec![Scalar::defined(0u32); 4];
        for (place, value) in ir.between(Value::NONE, Value::NONE).enumerate() {
            (places[usize::from(value.id())], slots[usize::from(value.id())]) = (place, initial.len());
            let ty = ir[value].ty();
            let start = match ir[value].op() {
                Op::Const => Scalar::defined(ir[value].bits()),
                Op::SpecConst => Scalar::defined(ir.specialization(value).map_or(0, |constant| constant.bits)),
                Op::Variable => Scalar::defined(0u32),
                _ => Scalar { bits: Scalar::UNSPECIFIED.bits & mask(ty), ..Scalar::UNSPECIFIED },
            };
            initial.resize(initial.len() + ty.lanes(), start);
        }
        let controls = Some(FloatControls::of(ir)).filter(|&controls| controls != FloatControls::default());
        Self {
            arithmetic: controls.map_or(Arithmetic::Ieee, Arithmetic::Controlled),
            step_limit: Self::STEP_LIMIT,
            robust_buffer_access: false,
            leaves_nans_open: false,
            keeps_outputs: false,
            subgroup_size: 1,
            ir,
            places,
            slots,
            initial,
            initial_blocks: initial_blocks(ir),
        }
    }

    /// The same, with another arithmetic.
    #[must_use]
    pub fn with_arithmetic(self, arithmetic: Arithmetic) -> Self {
        Self { arithmetic, ..self }
    }

    /// Runs each invocation of `case`.
    pub fn run(&self, case: &Case) -> Result<Vec<Outcome>> {
        case.invocations.iter().map(|invocation| self.invoke(invocation)).collect()
    }

    /// Runs one vertex, patch, primitive or ray, one pixel with the helpers of its quad, or one dispatch.
    pub fn invoke(&self, invocation: &Invocation) -> Result<Outcome> {
        let mut run = schedule::Run::new(self, invocation)?;
        match self.ir.stage() {
            stage if stage.has_workgroups() => run.dispatch()?,
            Stage::Fragment => run.quad()?,
            _ => run.group(run.patch_vertices() as usize)?,
        }
        run.into_outcome()
    }
}
