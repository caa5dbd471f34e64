//! Turns a variable and an offset into an access chain.
//!
//! An offset is a constant plus an [`Op::Index`] for each run-time index. The constant picks the member of each struct,
//! and each array takes the indices that have its stride, or a multiple of it.

use spirv::{Decoration, Op as Spv};

use super::variables::Part;
use super::{Id, Section, Writer};
use crate::analysis::{MAX_STEPS, Offset};
use crate::bounded::MustFit;
use crate::error::{Error, Result};
use crate::ir::{LayoutKind, NodeFlags, Op, Space, Type, Value, VariableFlags};

/// A longer access chain is written anew each time.
const MAX_SHARED_INDICES: usize = 8;

const fn astray() -> Error {
    Error::unsupported("writing SPIR-V for an offset that does not follow its variable's layout")
}

/// What is left of an offset on the way down a layout.
struct Rest {
    terms: heapless::Vec<(Id, u32), MAX_STEPS>,
    constant: u32,
}

impl Rest {
    /// Beside a term, a large constant stands for a negative one.
    fn steps_back(&self) -> bool {
        !self.terms.is_empty() && self.constant > i32::MAX as u32
    }
}

#[derive(Clone, Copy)]
pub(super) enum Index {
    Constant(u32),
    Dynamic(Id),
}

/// A vector at a constant place in a matrix, or in an array or a struct that is like one: Slang and Rust-GPU keep their
/// matrices so.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub index: u32,
    pub count: u32,
    /// Of a matrix, the bytes from one of its vectors in memory to the next.
    pub stride: u32,
    /// The type of the whole.
    pub holder: Id,
}

/// A scalar in a variable. The access chain to its vector has been pushed as operands.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub base: Value,
    /// The vector that it is in, or the scalar itself.
    pub part: Part,
    pub component: Index,
    pub column: Option<Column>,
    /// How far into the scalar the offset is.
    pub byte: u32,
}

impl Place {
    pub(super) fn is_row_major(&self) -> bool {
        self.part.kind == LayoutKind::Matrix && self.part.flags.contains(NodeFlags::ROW_MAJOR)
    }

    /// The first component, and how many components from it on lie side by side.
    pub(super) fn run(&self) -> (u32, u32) {
        match self.component {
            Index::Constant(component) if self.part.stride == self.part.ty.scalar().bytes() => {
                (component, self.part.count - component)
            }
            _ => (0, 1),
        }
    }
}

impl Writer<'_, '_> {
    /// Finds the scalar `extra` bytes past `offset`. There is none in padding or past the end, where an access is
    /// undefined.
    pub(super) fn locate(&mut self, base: Value, offset: &Offset, extra: u32) -> Result<Option<Place>> {
        let mut rest = Rest { terms: heapless::Vec::new(), constant: offset.constant.wrapping_add(extra) };
        for step in offset.steps.iter().filter(|step| step.stride != 0) {
            rest.terms.push((self.id(step.index), step.stride)).must_fit();
        }
        rest.constant = rest.constant.wrapping_add(self.start_of(base));
        self.push_base(base);
        let (steps_back, place) = (rest.steps_back(), self.descend(base, &mut rest));
        let is_astray = if place.is_some() { rest.terms.iter().any(|&(_, factor)| factor != 1) } else { steps_back };
        if place.is_some() && !is_astray {
            return Ok(place);
        }
        self.operands.clear();
        // An offset from an access chain strays only once an index has folded to a constant outside its array, as
        // `a[k - 1]` does in the first round of an unrolled loop.
        if is_astray && !self.ir.facts.has_chained_offsets { Err(astray()) } else { Ok(None) }
    }

    /// Pushes the variable, and the index of the element if `base` is one.
    pub(super) fn push_base(&mut self, base: Value) {
        self.push_operand(self.ids[self.ir.root(base)]);
        if self.ir.variable(base).is(VariableFlags::COUNTER) && self.is_made_for_vulkan() {
            // It is the only member of its block.
            self.push_index(Index::Constant(0));
        }
        if self.ir[base].op() == Op::Element {
            let index = self.id(self.ir[base].index());
            self.push_operand(index);
        }
    }

    fn descend(&mut self, base: Value, rest: &mut Rest) -> Option<Place> {
        let (mut index, mut column) = (self.first_parts[self.ir.root(base)], None);
        loop {
            let mut part = self.parts[index];
            let scalar_bytes = part.ty.scalar().bytes();
            let component = match part.kind {
                LayoutKind::Struct => {
                    let (member, at) = self.member_at(index, if rest.steps_back() { 0 } else { rest.constant })?;
                    column = self.push_part(index, Index::Constant(member));
                    (index, rest.constant) = (at, rest.constant.wrapping_sub(self.parts[at].offset));
                    continue;
                }
                LayoutKind::Array => {
                    let element = self.take(rest, part.stride, part.count)?;
                    column = self.push_part(index, element);
                    index += 1;
                    continue;
                }
                LayoutKind::Matrix if part.flags.contains(NodeFlags::ROW_MAJOR) => {
                    let row = self.take(rest, part.stride, part.ty.lanes() as u32)?;
                    let element = self.take(rest, scalar_bytes, part.count)?;
                    column = self.push_part(index, element);
                    row
                }
                LayoutKind::Matrix => {
                    let element = self.take(rest, part.stride, part.count)?;
                    column = self.push_part(index, element);
                    part.stride = scalar_bytes;
                    self.take(rest, scalar_bytes, part.ty.lanes() as u32)?
                }
                LayoutKind::Vector if part.count == 1 => Index::Constant(0),
                LayoutKind::Vector => self.take(rest, part.stride, part.count)?,
            };
            part.count = part.ty.lanes() as u32;
            return (rest.constant < scalar_bytes).then_some(Place {
                base,
                part,
                component,
                column,
                byte: rest.constant,
            });
        }
    }

    /// Pushes an index into part `holder`, and says if that picks a column.
    #[inline]
    fn push_part(&mut self, holder: u32, index: Index) -> Option<Column> {
        self.push_index(index);
        let (Index::Constant(index), whole) = (index, &self.parts[holder]) else { return None };
        let is_like_matrix = || {
            let (first, mut children) = (&self.parts[holder + 1], holder + 1..whole.after);
            first.kind == LayoutKind::Vector
                && first.ty.lanes() > 2
                && first.ty.is_float()
                && children.all(|child| self.parts[child].id == first.id)
        };
        let is_column = whole.kind == LayoutKind::Matrix || ((3..=4).contains(&whole.count) && is_like_matrix());
        is_column.then_some(Column { index, count: whole.count, stride: whole.stride, holder: whole.id })
    }

    /// The number and the part of the member of struct `index` that starts last, but not after `offset`.
    pub(super) fn member_at(&self, index: u32, offset: u32) -> Option<(u32, u32)> {
        let (mut found, mut at) = (None::<(u32, u32)>, index + 1);
        for member in 0..self.parts[index].count {
            let part = &self.parts[at];
            if part.offset <= offset && found.is_none_or(|(_, best)| self.parts[best].offset <= part.offset) {
                found = Some((member, at));
            }
            at = part.after;
        }
        found
    }

    /// Takes the multiples of `stride` out of `rest`. A `count` of zero is no bound.
    fn take(&mut self, rest: &mut Rest, stride: u32, count: u32) -> Option<Index> {
        let stride = core::num::NonZeroU32::new(stride)?;
        let whole = match rest.steps_back() {
            true => rest.constant.wrapping_neg().div_ceil(stride.get()).wrapping_neg(),
            false => rest.constant / stride,
        };
        rest.constant = rest.constant.wrapping_sub(whole.wrapping_mul(stride.get()));
        let (mut sum, mut left) = (None, heapless::Vec::new());
        for &(id, factor) in &rest.terms {
            let (is_negative, size) = (factor > i32::MAX as u32, (factor as i32).unsigned_abs());
            let multiple = if size % stride == 0 {
                let count = size / stride;
                self.by_constant(Spv::IMul, id, if is_negative { count.wrapping_neg() } else { count }, 1)
            } else if factor == 1 {
                // A number of bytes of which nothing is known, as when it has come through a phi.
                let divisor = self.i32(stride.get());
                left.push((self.compute(Spv::UMod, Type::I32, &[id, divisor]), 1)).must_fit();
                self.compute(Spv::UDiv, Type::I32, &[id, divisor])
            } else {
                left.push((id, factor)).must_fit();
                continue;
            };
            sum = Some(sum.map_or(multiple, |sum| self.compute_once(Spv::IAdd, Type::I32, &[sum, multiple])));
        }
        rest.terms = left;
        match sum {
            Some(sum) => Some(Index::Dynamic(self.by_constant(Spv::IAdd, sum, whole, 0))),
            None => (count == 0 || whole < count).then_some(Index::Constant(whole)),
        }
    }

    pub(super) fn by_constant(&mut self, op: Spv, id: Id, constant: u32, identity: u32) -> Id {
        if constant == identity {
            return id;
        }
        let constant = self.i32(constant);
        self.compute_once(op, Type::I32, &[id, constant])
    }

    fn push_index(&mut self, index: Index) {
        let id = match index {
            Index::Constant(index) => self.i32(index),
            Index::Dynamic(id) => id,
        };
        self.push_operand(id);
    }

    /// A pointer to the scalar at `place`, or to its whole vector, and the type that it points to.
    pub(super) fn pointer(&mut self, place: &Place, is_whole: bool) -> (Id, Id) {
        let mut shape = place.part.shape();
        if !is_whole && shape.lanes() > 1 {
            self.push_index(place.component);
            shape = shape.scalar();
        }
        let ty = self.signed_shape(shape, place.part.flags.contains(NodeFlags::SIGNED));
        (self.chain(place.base, ty), ty)
    }

    /// Ends the access chain that has been pushed, which leads from `base` to something of type `ty`.
    pub(super) fn chain(&mut self, base: Value, ty: Id) -> Id {
        if let [variable] = *self.operands {
            self.operands.clear();
            return variable;
        }
        let pointer = self.pointer_type(self.storage_class(self.ir.variable(base).space()), ty);
        let mut operands = heapless::Vec::<u32, MAX_SHARED_INDICES>::new();
        let (id, is_new) = if operands.extend_from_slice(&self.operands).is_ok() {
            self.operands.clear();
            self.define_once(Section::Body, Spv::AccessChain, pointer, &operands, 0)
        } else {
            (self.define_with_operands(Spv::AccessChain, pointer), true)
        };
        if is_new {
            self.note_indexing(base, id);
        }
        id
    }

    /// Marks `id`, which comes of `base`, if that is a resource picked by an index that may differ between lanes.
    pub(super) fn note_indexing(&mut self, base: Value, id: Id) {
        let (ir, variable) = (self.ir, self.ir.variable(base));
        let is_dynamic = ir[base].op() == Op::Element && ir.constant(ir[base].index()).is_none();
        let is_resource = matches!(variable.space(), Space::Uniform | Space::Global | Space::Opaque)
            && !variable.is(VariableFlags::COUNTER);
        if is_dynamic && is_resource && self.require_for_indexing(variable) {
            self.decorate(id, Decoration::NonUniform, &[]);
        }
    }
}
