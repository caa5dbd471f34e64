//! The checked form of a shader's code: a list of steps for a machine with a stack of values and a stack of places.
//!
//! The parser writes it as it reads, with every type known and every conversion spelt out. The emitter then runs it, and
//! runs a function's steps again for each call. `tint[i].rgb *= 2.0;` is:
//!
//! ```text
//! Statement; Variable tint; Variable i, load; Index; Swizzle rgb; Literal 2.0; LoadUnder; Arithmetic fmul; Assign
//! ```
//!
//! A `skip` counts steps from its own, so that a run of them can be moved.

use super::built_ins::textures::LookUp;
use super::types::{Base, Ty};
use crate::ir::{LoopHints, Op};

/// What becomes of the place that a step leaves. The parser fills it in when it has seen what follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Then {
    Keep,
    /// Its value takes its place.
    Load,
    LoadAndKeep,
    Drop,
}

/// Up to four components of a vector.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Swizzle {
    pub count: u8,
    /// Two bits each, the first lowest.
    pub lanes: u8,
}

impl Swizzle {
    pub(super) fn lane(self, index: usize) -> usize {
        usize::from(self.lanes >> (2 * (index & 3)) & 3)
    }

    /// `self`, of what `inner` gives.
    pub(super) fn after(self, inner: Swizzle) -> Swizzle {
        Swizzle {
            lanes: (0..4).fold(0, |lanes, index| lanes | (inner.lane(self.lane(index)) as u8) << (2 * index)),
            ..self
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) enum Code {
    #[default]
    Nothing,
    /// A statement starts at this position. What the last one left on the stacks is dropped.
    Statement(u32),

    /// A scalar of up to 32 bits.
    Literal(Base, u32),
    /// One that the emitter has worked out already.
    Constant(u32),

    // These leave a place.
    Variable(Then, u16),
    /// To a member, or by a constant index.
    Step(Then, u32),
    /// By the index that is on the stack.
    Index(Then),
    Swizzle(Then, Swizzle),
    /// Takes an array and an index, and puts the array in memory.
    Spill(Then),
    /// Takes a texture and a sampler.
    Combine(Then),

    // These do the same to a value.
    Part(u32),
    Choose,
    Shuffle(Swizzle),
    /// That of an array which ends a buffer.
    Length,

    /// Converts the value that has so many above it.
    Convert(Base, u16),
    /// From so many values, whose components have been converted.
    Construct(Ty, u16),
    Negate,
    Not,
    /// On each component; a scalar operand counts for all. The flag swaps the operands.
    Arithmetic(Op, bool, Ty),
    /// Of linear algebra.
    Product(Ty),
    /// Of two whole values. The flag says that it is `!=`.
    Equal(bool),
    Increment {
        is_down: bool,
        gives_old: bool,
    },
    /// Puts the value of the top place under the top value.
    LoadUnder,
    /// It leaves the value.
    Assign,
    /// The same from one place to another, which may be a loop. The flag says that the value is wanted.
    Copy(bool),
    Drop,

    /// `?:` with both arms worked out.
    Select,
    /// The same with one. Each mark skips to the next, and the first arm is converted at the second.
    Test(Ty, u32),
    Otherwise(Option<Base>, u32),
    Join,

    /// The arguments that go in are values. Those that come out, and resources, are places. It has its position.
    Call(u16, u32),
    BuiltIn {
        row: u8,
        /// How many of its arguments are values.
        values: u8,
        working: Ty,
        result: Ty,
    },
    /// And how many arguments follow the texture.
    LookUp(LookUp, u8),

    // Statements. Each skips to the next mark of its construct.
    If(u32),
    Else(u32),
    EndIf,
    Loop(LoopHints, u32),
    BreakUnless,
    /// Where a `continue` goes.
    Continuing(u32),
    EndLoop,
    Switch(u32),
    /// Its labels follow it.
    Case(u32),
    Label(u32),
    Default,
    EndSwitch,
    Break,
    Continue,
    /// The flag says that it takes a value.
    Return(bool),
    Discard,
    Demote,
    /// The code of a function follows, up to the `EndFunction` that this skips to.
    Function(u32),
    EndFunction,
}

const _: () = assert!(size_of::<Code>() == 8);

impl Code {
    /// For a step that works out a value, how many it takes from the top of the stack.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operand_count(self) -> Option<usize> {
        use Code::*;
        Some(match self {
            Length | Increment { .. } | LoadUnder | Convert(..) => 0,
            Part(_) | Shuffle(_) | Negate | Not => 1,
            Choose | Arithmetic(..) | Product(_) | Equal(_) => 2,
            Select => 3,
            Construct(_, count) => count.into(),
            BuiltIn { values, .. } | LookUp(_, values) => values.into(),
            _ => return None,
        })
    }

    /// For a step that leaves a place.
    pub(super) fn set_then(&mut self, new: Then) {
        use Code::*;
        if let Variable(then, _) | Step(then, _) | Index(then) | Swizzle(then, _) | Spill(then) | Combine(then) = self {
            *then = new;
        }
    }

    /// Has a step that loads an aggregate leave its place instead, and says whether it is such a step.
    pub(super) fn undo_load(&mut self) -> bool {
        let is_load =
            matches!(self, Code::Variable(Then::Load, _) | Code::Step(Then::Load, _) | Code::Index(Then::Load));
        if is_load {
            self.set_then(Then::Keep);
        }
        is_load
    }

    /// For a mark.
    pub(super) fn set_skip(&mut self, steps: usize) {
        use Code::*;
        if let Test(_, skip) | Otherwise(_, skip) | If(skip) | Else(skip) | Loop(_, skip) | Continuing(skip) = self {
            *skip = steps as u32;
        } else if let Switch(skip) | Case(skip) | Function(skip) = self {
            *skip = steps as u32;
        }
    }
}
