//! Values that may be undefined, and the ways in which a run fails.

use shaderkiln::r600::Rule;

/// Thirty-two bits, unless the hardware leaves them undefined.
pub type Value = Result<u32, Poison>;

/// Why a value is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Cause {
    #[error("a register that was never written")]
    Unwritten,
    #[error("a register past NUM_GPRS")]
    PastGprs,
    #[error("PV, PS, AR, the predicate or a clause temporary that this clause did not set")]
    ClauseState,
    #[error("a slot that has no result")]
    NoResult,
    #[error("an index register that is unset or differs between lanes")]
    Index,
    #[error("a constant that is not locked or not bound")]
    Constant,
    #[error("an input that the registers or the draw do not supply")]
    Input,
    #[error("a resource or sampler that is not bound, or of another kind")]
    Resource,
    #[error("an operand outside what the operation accepts")]
    Operand,
    #[error("a result of the same fetch clause, or gradients or offsets that it did not set")]
    FetchClause,
    #[error("memory that is out of range or was never written")]
    Memory,
    #[error("a dword that the stage before did not write")]
    Unsent,
    #[error("a write that was not waited for")]
    Unacknowledged,
    #[error("a masked channel")]
    Masked,
    #[error("a derivative over a pixel that has no value there")]
    Neighbour,
}

/// An undefined value, and where it arose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}, read at word {word}")]
#[non_exhaustive]
pub struct Poison {
    /// Why it is undefined.
    pub cause: Cause,
    /// The offset of the first instruction that read it.
    pub word: u32,
}

/// The word of poison that nothing has read yet.
const UNREAD: u32 = u32::MAX;

impl Cause {
    pub(crate) const fn poison<T>(self) -> Result<T, Poison> {
        Err(Poison { cause: self, word: UNREAD })
    }

    pub(super) fn unless<T>(self, defined: Option<T>) -> Result<T, Poison> {
        defined.map_or(self.poison(), Ok)
    }
}

impl Poison {
    pub(super) fn read_at(self, word: usize) -> Self {
        if self.word == UNREAD { Self { word: word as u32, ..self } } else { self }
    }
}

/// All the values, or the first poison among them.
pub(super) fn all<T: Copy + Default, const N: usize>(values: [Result<T, Poison>; N]) -> Result<[T; N], Poison> {
    let mut defined = [T::default(); N];
    for (defined, value) in defined.iter_mut().zip(values) {
        *defined = value?;
    }
    Ok(defined)
}

/// What stopped a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FaultKind {
    #[error("{}", .0.text())]
    Illegal(Rule),
    #[error("a branch or a kill depends on {0}")]
    PoisonedBranch(Poison),
    #[error("the place of a write depends on {0}")]
    PoisonedAddress(Poison),
    #[error("a stored value depends on {0}")]
    PoisonedStore(Poison),
    #[error("a write is outside the registers, scratch memory or LDS")]
    WriteOutOfRange,
    #[error("a write is outside the lane's item of the ring, or its stream's part of that")]
    RingOverrun,
    #[error("a stream-out write is past its stride, or for another stream than its vertex's")]
    StreamOutOverrun,
    #[error("the geometry shader emits more vertices than its maximum")]
    TooManyVertices,
    #[error("a factor is written outside those of the group's patches")]
    StrayFactor,
    #[error("the RAT is not bound")]
    UnboundRat,
    #[error("the atomic counter is not loaded")]
    UnloadedCounter,
    #[error("a loop had not ended for every lane when the watchdog stopped it")]
    LoopLimit,
    #[error("the run took more steps than allowed")]
    StepLimit,
    #[error("the registers are for other stages, or for other primitives")]
    WrongStage,
    #[error("{0} is not simulated")]
    Unsupported(&'static str),
}

/// A failed run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("word {word}: {kind}")]
#[non_exhaustive]
pub struct Fault {
    /// The offset of the instruction.
    pub word: u32,
    /// What happened.
    pub kind: FaultKind,
}

impl FaultKind {
    pub(crate) fn at(self, word: usize) -> Fault {
        let kind = match self {
            Self::PoisonedBranch(poison) => Self::PoisonedBranch(poison.read_at(word)),
            Self::PoisonedAddress(poison) => Self::PoisonedAddress(poison.read_at(word)),
            Self::PoisonedStore(poison) => Self::PoisonedStore(poison.read_at(word)),
            other => other,
        };
        Fault { word: word as u32, kind }
    }
}

impl From<Rule> for FaultKind {
    fn from(rule: Rule) -> Self {
        Self::Illegal(rule)
    }
}

impl From<shaderkiln::r600::Complaint> for Fault {
    fn from(complaint: shaderkiln::r600::Complaint) -> Self {
        Self { word: complaint.word, kind: complaint.rule.into() }
    }
}
