//! A resource as an operand names it: one, or one of an array that is chosen at run time.

use core::ops::Range;

use super::Context;
use crate::error::Result;
use crate::ir::{Op, Value};
use crate::r600::Binding;
use crate::r600::isa::AluOp;
use crate::r600::mir::{EMPTY, Src, Vec4};

pub(super) struct Handle {
    pub binding: Binding,
    /// The elements that it may be, and if there are several, the index that says which.
    pub elements: Range<u8>,
    index: Src,
}

impl Handle {
    #[inline]
    pub(super) fn of(cx: &mut Context, operand: Value) -> Result<Handle> {
        let binding = *cx.resources.require(cx.ir.root(operand))?;
        let index = if cx.ir[operand].op() == Op::Element { cx.value(cx.ir[operand].index()) } else { Src::ZERO };
        let last = binding.count.saturating_sub(1);
        let known =
            if index == Src::ZERO { Some(0) } else { cx.mir.constant(index).map(|index| index.min(last.into()) as u8) };
        Ok(Handle { binding, elements: known.map_or(0..binding.count, |element| element..element + 1), index })
    }

    /// What `read` gives for the element that it names. Only Evergreen can choose a resource at run time, and only for
    /// all lanes alike, so every element is read and the right one selected.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read(
        &self,
        cx: &mut Context,
        read: &mut dyn FnMut(&mut Context, u8) -> Result<Vec4>,
    ) -> Result<Vec4> {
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

    /// Puts `components` in `chosen` for the lanes that name `element`.
    #[cold]
    fn prefer(&self, cx: &mut Context, element: u8, components: Vec4, chosen: &mut Vec4) {
        let is_this = cx.mir.int2_with(AluOp::SeteInt, self.index, element.into());
        for (chosen, component) in chosen.iter_mut().zip(components).filter(|(_, component)| *component != Src::NONE) {
            *chosen = cx.mir.pick(is_this, component, *chosen);
        }
    }
}
