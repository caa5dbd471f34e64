//! Places: variables and their parts, and how they are loaded and stored.
//!
//! The IR has no pointers. A [`Pointer`] exists only while a shader is lowered, and each index is folded into it as it
//! arrives: a constant moves its `offset`, and a run-time index adds to its `dynamic` part. Only a load or a store makes
//! an instruction of it. In `block.lights[i].color`, `.lights` and `.color` add to the offset, and `[i]` makes `i * 32`.
//!
//! A private variable is not memory unless it must be: each of its scalars is a variable of the [`Flow`](crate::ir::Flow),
//! and so becomes SSA. Some places have no address to add a run-time index to: those variables, a vertex or fragment
//! shader's inputs, and the members of a split input or output. There the pointer gets *choices*, the list of the offsets
//! that it may mean, and an access becomes a row of selects.

mod access;
mod atomics;
mod chains;
mod copies;
mod outputs;
mod private;
mod tables;

use super::TypeId;
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{LOCATION_BYTES, MemoryFlags, Space, Value, Var, VariableFlags};
pub(crate) use atomics::AtomicTarget;
pub(crate) use chains::Indexed;
#[cfg(feature = "glsl")]
pub(crate) use chains::is_chosen_by_selects;

/// In one variable that the shader owns: private, shared, a payload, an input or an output.
const MAX_VARIABLE_BYTES: u32 = 1 << 24;

/// How offsets are worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    /// Not memory, but the flow's variables: offsets count scalars.
    Variables,
    /// Each scalar takes this many bytes.
    Even(u8),
    /// Each scalar is aligned to its size.
    Natural,
    /// As the qualifiers say.
    Explicit,
    /// Each vector starts a location.
    Locations,
    /// As `Locations`, in an input or output that has been split: the offset says which [`Piece`] it is in.
    Members,
}

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    /// What it points to.
    pub ty: TypeId,
    pub(super) rule: Rule,
    pub space: Space,
    pub flags: MemoryFlags,
    /// How many of the arrays that it points to are arrays of resources or vertices.
    pub element_levels: u8,
    pub variable: Value,
    /// The i32 index among those resources or vertices.
    pub(super) element: Value,
    /// An i64, in place of a variable.
    pub address: Value,
    /// An i32: bytes to add to the offset or, if there are choices, which of them to add.
    pub(super) dynamic: Value,
    pub offset: u32,
    /// In the flow's variables, whatever the front end knows the whole variable by. For an address, the offset at which
    /// its alignment is known.
    pub origin: u32,
    pub(super) first_choice: u32,
    pub(super) choices: u16,
    /// Its lowest set bit divides everything but the offset.
    pub(super) alignment: u8,
    pub(super) is_row_major: bool,
    pub(super) matrix_stride: u32,
}

impl Default for Pointer {
    fn default() -> Self {
        Pointer::to_variables(TypeId::default(), Var::default())
    }
}

impl Pointer {
    /// Every variable starts a location.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(ty: TypeId, rule: Rule, space: Space) -> Pointer {
        Pointer {
            ty,
            rule,
            space,
            flags: MemoryFlags::empty(),
            element_levels: 0,
            variable: Value::NONE,
            element: Value::NONE,
            address: Value::NONE,
            dynamic: Value::NONE,
            offset: 0,
            origin: 0,
            first_choice: 0,
            choices: 0,
            alignment: LOCATION_BYTES as u8,
            is_row_major: false,
            matrix_stride: 0,
        }
    }

    /// To the flow's variables from `first` on.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn to_variables(ty: TypeId, first: Var) -> Pointer {
        Pointer { offset: first.0, ..Pointer::new(ty, Rule::Variables, Space::Private) }
    }

    /// The first of the flow's variables, if that and its `origin` say all about it.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn as_variables(&self) -> Option<Var> {
        (!self.is_memory() && self.choices == 0).then_some(Var(self.offset))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_memory(&self) -> bool {
        self.rule != Rule::Variables
    }

    /// Whether two pointers into memory are the same but for their run-time parts.
    pub(crate) fn is_same_place(&self, other: &Pointer) -> bool {
        let parts = |pointer: &Pointer| {
            let Pointer { variable, offset, flags, element_levels, alignment, is_row_major, matrix_stride, .. } =
                *pointer;
            (variable, offset, flags, element_levels, alignment, is_row_major, matrix_stride)
        };
        self.ty.matches(other.ty) && parts(self) == parts(other)
    }

    /// Whether it is the start of a variable.
    pub(crate) fn is_at_start(&self) -> bool {
        self.offset == 0 && !self.dynamic.is_some()
    }

    /// The same but for its type and offset.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn moved(&self, ty: TypeId, offset: u32) -> Pointer {
        Pointer { ty, offset, ..*self }
    }

    /// Whether a constant index leaves its variable and its element as they are.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn stays_in_its_variable(&self) -> bool {
        self.rule != Rule::Members && self.element_levels == 0
    }

    /// Whether it is a vector that needs to know nothing of a matrix that it may be in.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_plain_vector(&self) -> bool {
        self.ty.is_vector() && !self.is_row_major
    }

    /// The values in it, which may be absent: an i32, an i64 and an i32. It is visible where they are.
    pub(crate) fn run_time_parts(&mut self) -> [&mut Value; 3] {
        [&mut self.element, &mut self.address, &mut self.dynamic]
    }

    /// Makes it as volatile and as coherent as `flags` say.
    pub(crate) fn qualify(&mut self, flags: VariableFlags) {
        if flags.intersects(VariableFlags::VOLATILE | VariableFlags::COHERENT) {
            self.flags |= MemoryFlags::COHERENT;
            self.flags |= if flags.contains(VariableFlags::VOLATILE) { MemoryFlags::VOLATILE } else { self.flags };
        }
    }

    /// Takes the source's word for how an address is aligned.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn assume_aligned(&mut self, bytes: u32) {
        if self.address.is_some() {
            (self.alignment, self.origin) = (bytes as u8, self.offset);
        }
    }
}

/// An aggregate that a walk is inside, and its next part.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub pointer: Pointer,
    pub next: u32,
}

/// One member of a split input or output. Members lie end to end, a whole number of locations each, in one range of
/// offsets that only pointers under [`Rule::Members`] use.
#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    pub start: u32,
    pub pointer: Pointer,
}

pub(super) struct Places<'s> {
    /// The offsets among which pointers choose.
    choices: List<'s, u32>,
    /// The aggregates that a load or a store has entered.
    walk: List<'s, Step>,
    /// In the order of their starts.
    pieces: List<'s, Piece>,
    fills: List<'s, tables::Fill>,
    outputs: List<'s, outputs::Output>,
    /// Whether any output has been loaded or stored as memory.
    accesses_outputs: bool,
    /// Whether any private variable is memory.
    pub has_arrays: bool,
}

impl<'s> Places<'s> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self {
            choices: scratch.list(0)?,
            walk: scratch.list(1)?,
            pieces: scratch.list(0)?,
            fills: scratch.list(0)?,
            outputs: scratch.list(5)?,
            accesses_outputs: false,
            has_arrays: false,
        })
    }

    pub(super) fn last_piece(&self) -> Option<&Piece> {
        self.pieces.last()
    }

    pub(super) fn add_piece(&mut self, piece: Piece) -> Result<()> {
        self.pieces.push(piece)
    }

    /// The same place as `pointer`, which is inside one member and has no choices, in that member's variable.
    fn in_member(&self, pointer: &Pointer) -> Pointer {
        let after = self.pieces.partition_point(|piece| piece.start <= pointer.offset);
        let Piece { start, pointer: member } = self.pieces[after.wrapping_sub(1)];
        Pointer { ty: pointer.ty, element: pointer.element, offset: member.offset + (pointer.offset - start), ..member }
    }

    /// One of the places that a leaf with choices may mean.
    fn chosen(&self, leaf: &Pointer, number: u16) -> Pointer {
        let offset = leaf.offset + self.choices[leaf.first_choice + u32::from(number)];
        let place = Pointer { offset, dynamic: Value::NONE, choices: 0, ..*leaf };
        if leaf.rule == Rule::Members { self.in_member(&place) } else { place }
    }
}

/// Refuses a size that is too large for a variable that the shader owns.
pub(super) fn owned_bytes(bytes: u32) -> Result<u32> {
    if bytes > MAX_VARIABLE_BYTES { Err(Error::limit(MAX_VARIABLE_BYTES, "bytes in a variable")) } else { Ok(bytes) }
}
