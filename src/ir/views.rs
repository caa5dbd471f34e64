//! Names for the operands of a record, so that no other file needs to know their places.
//!
//! A view costs nothing: it is a read of the record's fields. With debug assertions it checks the opcode first, so match
//! on the opcode and then ask. Only the arithmetic views take any record, as fold rules look before they match.

use super::{Op, Record, Value};

/// The operands of a `Branch`.
#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub condition: Value,
    /// The labels of the arm for true, of the arm for false, and of the block where they meet.
    pub then: Value,
    pub other: Value,
    pub merge: Value,
}

impl Branch {
    pub(crate) fn labels(self) -> [Value; 3] {
        [self.then, self.other, self.merge]
    }
}

/// The operands of a `Select`.
#[derive(Clone, Copy)]
pub(crate) struct Select {
    pub condition: Value,
    pub if_true: Value,
    pub if_false: Value,
}

/// The operands of a `Load`, a `Store` or an `Atomic`.
#[cfg(any(feature = "spirv-write", feature = "r600", feature = "intel"))]
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    /// A variable, an `Element` of one, or a 64-bit address.
    pub base: Value,
    /// In bytes.
    pub offset: Value,
    /// What is written. A load has none.
    pub data: Value,
}

/// The operands of a `UrbWrite` or a `UrbRead`.
#[cfg(any(feature = "intel", feature = "r600"))]
#[derive(Clone, Copy)]
pub(crate) struct Urb {
    pub base: Value,
    pub mask: Value,
    /// A read has none.
    pub data: Value,
}

/// Each row is: the getter, its setter if it has one, the operand's place, and the opcodes that have it.
macro_rules! operands {
    ($($(#[$doc:meta])* $get:ident $(/ $(#[$set_meta:meta])* $set:ident)? = $place:literal in $ops:pat,)*) => {
        impl Record {$(
            $(#[$doc])*
            #[inline(always)]
            #[cfg_attr(debug_assertions, track_caller)]
            pub(crate) fn $get(&self) -> Value {
                #[allow(unused_imports, reason = "some rows take any opcode")]
                use Op::*;
                debug_assert!(matches!(self.op(), $ops), "{:?} has no {}", self.op(), stringify!($get));
                self.args[$place]
            }
            $(
                $(#[$set_meta])*
                #[inline(always)]
                #[cfg_attr(debug_assertions, track_caller)]
                pub(crate) fn $set(&mut self, value: Value) {
                    self.$get();
                    self.args[$place] = value;
                }
            )?
        )*}
    };
}

operands! {
    /// The first operand of arithmetic or of a comparison, and the only one of a unary operation or a conversion.
    lhs = 0 in _,
    /// The second operand of arithmetic or of a comparison.
    rhs = 1 in _,

    condition / set_condition = 0 in Branch | Select | Discard | Demote | IgnoreIntersection | TerminateRay,
    /// The label that a jump goes to.
    target / #[cfg(feature = "r600")] set_target = 0 in Jump,
    /// The label at which the arms of an if meet.
    merge = 3 in Branch,
    /// The label that follows a loop.
    exit = 0 in Loop,
    /// The `Branch` or `Loop` that opens the construct to which a label belongs.
    opener = 0 in Else | Merge | Exit,
    /// What a phi of a loop's header is in the first trip.
    initial / set_initial = 0 in Phi,
    /// What a phi of a loop's header is in the next trip.
    carried / set_carried = 1 in Phi,

    base / #[cfg(feature = "r600")] set_base = 0 in Load | Store | Atomic | Interpolate | BufferSize,
    offset = 1 in Load | Store | Atomic | Interpolate,
    /// What a store or an atomic operation writes.
    data / #[cfg(feature = "r600")] set_data = 2 in Store | Atomic | UrbWrite | ImageStore | ImageAtomic,
    /// The buffer or the image that is read or written, whichever it is.
    #[cfg(feature = "r600")]
    resource = 0 in Load | Store | Atomic | ImageLoad | ImageStore | ImageAtomic,
    /// The integer coordinates of a storage image's texel.
    #[cfg(any(feature = "spirv-write", feature = "r600"))]
    texel = 1 in ImageLoad | ImageStore | ImageAtomic,
    /// The number of the sample that is read, or the offset within the pixel, if there is either.
    #[cfg(any(feature = "spirv-write", feature = "r600"))]
    sample = 2 in ImageLoad | Interpolate,
    /// The channels of a URB message.
    #[cfg(any(feature = "intel", feature = "r600"))]
    mask / #[cfg(any(feature = "intel", feature = "r600"))] set_mask = 1 in UrbWrite | UrbRead,
    /// The variable of a storage image. A texture instruction's operands have their places in [`texture`](super::texture).
    image = 0 in ImageLoad | ImageStore | ImageAtomic,

    /// The vector that an `Extract` takes a component of.
    vector = 0 in Extract,
    /// The array of resources that an `Element` is one of.
    array = 0 in Element,
    index = 1 in Element,

    name / set_name = 0 in Variable | Layout | Entry,
    #[cfg(any(front_end, feature = "intel"))]
    layout / #[cfg(front_end)] set_layout = 1 in Variable,
    /// The first of the variables that a layout joins into one input or output.
    #[cfg(any(feature = "spirv-write", feature = "r600"))]
    first_member = 1 in Layout,
}

impl Record {
    /// Both operands of arithmetic or of a comparison.
    #[inline(always)]
    pub(crate) fn pair(&self) -> [Value; 2] {
        [self.lhs(), self.rhs()]
    }

    /// The operands of any scalar instruction, and `Value::NONE` for those that it lacks.
    #[inline(always)]
    pub(crate) fn triple(&self) -> [Value; 3] {
        [self.args[0], self.args[1], self.args[2]]
    }

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn branch(&self) -> Branch {
        Branch { condition: self.args[0], then: self.args[1], other: self.args[2], merge: self.merge() }
    }

    /// The label that closes the construct which a `Branch` or a `Loop` opens.
    #[cfg(feature = "r600")]
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn closer(&self) -> Value {
        if self.op() == Op::Branch { self.merge() } else { self.exit() }
    }

    /// Which input of its target's phis a jump brings.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn edge(&self) -> usize {
        debug_assert!(self.op() == Op::Jump);
        self.immediate().into()
    }

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn select(&self) -> Select {
        debug_assert!(self.op() == Op::Select);
        Select { condition: self.args[0], if_true: self.args[1], if_false: self.args[2] }
    }

    #[cfg(any(feature = "spirv-write", feature = "r600", feature = "intel"))]
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn memory(&self) -> Memory {
        Memory { base: self.base(), offset: self.offset(), data: self.args[2] }
    }

    /// Which component an `Extract` takes.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn component(&self) -> usize {
        debug_assert!(self.op() == Op::Extract);
        self.immediate().into()
    }

    #[cfg(any(feature = "intel", feature = "r600"))]
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(crate) fn urb(&self) -> Urb {
        debug_assert!(matches!(self.op(), Op::UrbWrite | Op::UrbRead));
        Urb { base: self.args[0], mask: self.args[1], data: self.args[2] }
    }
}
