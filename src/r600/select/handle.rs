//! A resource as an operand names it: one, or one of an array that is chosen at run time.

use core::ops::Range;

use super::{Context, counters, index};
use crate::error::Result;
use crate::ir::{Op, Value};
use crate::r600::isa::AluOp;
use crate::r600::mir::{EMPTY, Src, Vec4};
use crate::r600::{Binding, BindingKind};

pub(super) struct Handle {
    pub binding: Binding,
    /// The elements that it may be, and if there are several, the index that says which.
    pub elements: Range<u8>,
    index: Src,
    /// That index, if an index register can hold it. Otherwise `NONE`.
    uniform_index: Value,
}

impl Handle {
    #[inline]
    pub(super) fn of(cx: &mut Context, operand: Value) -> Result<Handle> {
        let binding = *cx.resources.require(cx.ir.root(operand))?;
        if cfg!(feature = "counters") && binding.kind == BindingKind::AtomicCounters {
            return Err(counters::MISUSED);
        }
        let index = if cx.ir[operand].op() == Op::Element { cx.value(cx.ir[operand].index()) } else { Src::ZERO };
        let last = binding.count.saturating_sub(1);
        let known =
            if index == Src::ZERO { Some(0) } else { cx.mir.constant(index).map(|index| index.min(last.into()) as u8) };
        let elements = known.map_or(0..binding.count, |element| element..element + 1);
        let is_uniform =
            cfg!(feature = "counters") && elements.len() > 1 && index::can_hold(cx, cx.ir[operand].index());
        let uniform_index = if is_uniform { cx.ir[operand].index() } else { Value::NONE };
        Ok(Handle { binding, elements, index, uniform_index })
    }

    /// Whether an index register chooses the element.
    #[inline]
    pub(super) fn is_indexed(&self) -> bool {
        cfg!(feature = "counters") && self.uniform_index.is_some()
    }

    /// Which element it is.
    pub(super) fn element(&self, cx: &mut Context) -> Src {
        if self.elements.len() == 1 { cx.mir.int(self.elements.start.into()) } else { self.index }
    }

    /// The same, for a read that needs to know its element.
    pub(super) fn without_register(&self) -> Handle {
        Handle { uniform_index: Value::NONE, elements: self.elements.clone(), ..*self }
    }

    /// What `read` gives for the element that it names. An index register can choose only for all lanes alike, and only
    /// from Evergreen on. Otherwise every element is read, and the right one selected.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read(
        &self,
        cx: &mut Context,
        read: &mut dyn FnMut(&mut Context, u8) -> Result<Vec4>,
    ) -> Result<Vec4> {
        if self.is_indexed() {
            return self.read_indexed(cx, read);
        }
        let mut chosen = EMPTY;
        for element in self.elements.clone() {
            let components = read(cx, element)?;
            if element == self.elements.start {
                chosen = components;
            } else {
                self.prefer(cx, element, components, &mut chosen);
            }
        }
        Ok(chosen)
    }

    /// Reads the first element, with the index added to each of its slots.
    #[cold]
    fn read_indexed(&self, cx: &mut Context, read: &mut dyn FnMut(&mut Context, u8) -> Result<Vec4>) -> Result<Vec4> {
        let register = index::load(cx, self.uniform_index, self.binding.count.saturating_sub(1).into());
        let first = cx.mir.next_node();
        read(cx, 0).inspect(|_| index::add_to_slots(&mut cx.mir, first, &self.binding, register))
    }

    /// Puts `components` in `chosen` for the lanes that name `element`.
    #[cold]
    fn prefer(&self, cx: &mut Context, element: u8, components: Vec4, chosen: &mut Vec4) {
        let is_this = cx.mir.int2_with(AluOp::SeteInt, self.index, element.into());
        for (chosen, component) in chosen.iter_mut().zip(components).filter(|(_, component)| *component != Src::NONE) {
            *chosen = cx.mir.pick(is_this, component, *chosen);
        }
    }
}
