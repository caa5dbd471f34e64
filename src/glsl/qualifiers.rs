//! What a declaration says beside its type.

use bitflags::bitflags;

use crate::bounded::Bounded;
use crate::ir::{Modes, VariableFlags};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Storage {
    #[default]
    Local,
    Global,
    /// Its value is known, and it has no memory.
    Constant,
    Parameter,
    In,
    Out,
    Uniform,
    Buffer,
    Shared,
}

impl Storage {
    pub(super) fn is_varying(self) -> bool {
        matches!(self, Storage::In | Storage::Out)
    }

    pub(super) fn is_bound(self) -> bool {
        matches!(self, Storage::Uniform | Storage::Buffer)
    }
}

/// The layout qualifiers that take a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Location,
    Binding,
    Set,
    Offset,
    Component,
    Index,
    Align,
    XfbBuffer,
    XfbOffset,
    XfbStride,
    Stream,
    InputAttachment,
    ConstantId,
    /// As SPIR-V numbers them.
    Format,
    MaxVertices,
    Invocations,
    Vertices,
    SizeX,
    SizeY,
    SizeZ,
    SizeIdX,
    SizeIdY,
    SizeIdZ,
}

impl Number {
    const fn given(self) -> Given {
        Given::from_bits_retain(1 << self as u32)
    }
}

const NUMBERS: usize = Number::SizeIdZ as usize + 1;

bitflags! {
    /// The layout qualifiers that are given. The low bits are the numbers'.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Given: u32 {
        const STD140 = 1 << 23;
        const STD430 = 1 << 24;
        const SCALAR = 1 << 25;
        /// `shared` and `packed`, which leave the choice to us.
        const ANY_PACKING = 1 << 26;
        const ROW_MAJOR = 1 << 27;
        const COLUMN_MAJOR = 1 << 28;
        const PUSH_CONSTANT = 1 << 29;
        const DEPTH_ANY = 1 << 30;
        const _ = !0;
    }
}

impl Given {
    pub(super) const PACKING: Given = Given::STD140.union(Given::STD430).union(Given::SCALAR).union(Given::ANY_PACKING);
    pub(super) const MAJOR: Given = Given::ROW_MAJOR.union(Given::COLUMN_MAJOR);
    pub(super) const XFB: Given = Given::of(&[Number::XfbBuffer, Number::XfbOffset, Number::XfbStride]);

    pub(super) const fn of(mut numbers: &[Number]) -> Given {
        let mut bits = 0;
        while let [first, rest @ ..] = numbers {
            (bits, numbers) = (bits | first.given().bits(), rest);
        }
        Given::from_bits_retain(bits)
    }
}

/// All the `layout(...)` of one declaration.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    pub given: Given,
    /// Those that are modes of the whole shader.
    pub modes: Modes,
    numbers: [u32; NUMBERS],
}

/// A layout's place among the unit's. The default is that of an empty one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct LayoutId(pub u16);

impl Layout {
    pub(super) fn is_empty(&self) -> bool {
        self.given.is_empty() && self.modes.is_empty()
    }

    pub(super) fn has(&self, number: Number) -> bool {
        self.given.intersects(number.given())
    }

    pub(super) fn get(&self, number: Number) -> Option<u32> {
        self.has(number).then(|| self.or_zero(number))
    }

    pub(super) fn or_zero(&self, number: Number) -> u32 {
        self.numbers[Bounded(number as usize)]
    }

    pub(super) fn set(&mut self, number: Number, value: u32) {
        self.given |= number.given();
        self.numbers[Bounded(number as usize)] = value;
    }

    /// Takes from `outer` the packing and the order of matrices, unless it has its own, and likewise these `numbers`.
    pub(super) fn inherit(&mut self, outer: &Layout, numbers: &[Number]) {
        for group in [Given::PACKING, Given::MAJOR] {
            self.given |= if self.given.intersects(group) { Given::empty() } else { outer.given & group };
        }
        for &number in numbers {
            self.get(number).or(outer.get(number)).into_iter().for_each(|value| self.set(number, value));
        }
    }
}

/// The flags that say how a varying is interpolated, and how memory is reached.
pub(super) const INTERPOLATION: VariableFlags = VariableFlags::FLAT.union(VariableFlags::NO_PERSPECTIVE);
pub(super) const AUXILIARY: VariableFlags =
    VariableFlags::CENTROID.union(VariableFlags::SAMPLE).union(VariableFlags::PATCH);
pub(super) const MEMORY: VariableFlags = VariableFlags::COHERENT
    .union(VariableFlags::VOLATILE)
    .union(VariableFlags::RESTRICT)
    .union(VariableFlags::NON_WRITABLE)
    .union(VariableFlags::NON_READABLE);

// A shader has at most one mode of each of these.
pub(super) const INPUTS: Modes = Modes::INPUT_POINTS
    .union(Modes::INPUT_LINES)
    .union(Modes::TRIANGLES)
    .union(Modes::INPUT_LINES_ADJACENCY)
    .union(Modes::INPUT_TRIANGLES_ADJACENCY);
pub(super) const OUTPUTS: Modes =
    Modes::OUTPUT_POINTS.union(Modes::OUTPUT_LINE_STRIP).union(Modes::OUTPUT_TRIANGLE_STRIP);
pub(super) const DOMAINS: Modes = Modes::TRIANGLES.union(Modes::QUADS).union(Modes::ISOLINES);
pub(super) const SPACINGS: Modes =
    Modes::SPACING_EQUAL.union(Modes::SPACING_FRACTIONAL_EVEN).union(Modes::SPACING_FRACTIONAL_ODD);
pub(super) const ORDERS: Modes = Modes::VERTEX_ORDER_CW.union(Modes::VERTEX_ORDER_CCW);
pub(super) const DEPTHS: Modes = Modes::DEPTH_GREATER.union(Modes::DEPTH_LESS).union(Modes::DEPTH_UNCHANGED);
