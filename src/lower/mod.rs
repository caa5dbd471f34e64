//! What every front end shares: it turns the types, values and variables of a shading language into scalar IR.
//!
//! The IR has scalars, vectors at memory, and byte offsets. A language has matrices, arrays and structs, variables that
//! are reached through chains of indices, and built-in functions. This module bridges the two. It knows no syntax and no
//! target, and it trusts its caller to have checked the types of operands.
//!
//! | Part | Job | Owns |
//! | --- | --- | --- |
//! | [`types`] | the source's types, with their sizes | [`Types`] |
//! | [`values`] | an [`Rvalue`] is the IR values of all its scalars | the scalars of matrices, arrays and structs |
//! | [`places`] | a [`Pointer`] is resolved as its indices arrive; loads, stores and private variables | choices, tables, outputs |
//! | [`interface`] | declares inputs, outputs, blocks and resources, with their layouts | [`Interface`] |
//! | [`functions`] | operators and built-in functions | nothing |
//!
//! A front end makes a [`Lower`], declares its types and variables, and then walks its code once. It drives
//! [`Lower::flow`] for control flow and calls, and the rest for expressions. `color = tint[i] * 2.0` is:
//!
//! ```text
//! let mut element = tint;                            // a Pointer, from Interface::declare_block
//! lower.step_at_run_time(&mut element, i)?;
//! let loaded = lower.load(&element)?;
//! let product = lower.binary(Op::FMul, vec4.shape, loaded.components(), splat(two));
//! lower.store(&color, Rvalue::vector(vec4, product))?;
//! ```
//!
//! `tests.rs` has whole shaders. Errors have no place: the front end knows where it is, and adds that.

mod budget;
pub(crate) mod functions;
pub(crate) mod interface;
pub(crate) mod places;
#[cfg(test)]
mod tests;
pub(crate) mod types;
pub(crate) mod values;

use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Builder, Flow, Quotients};
pub(crate) use budget::{Budget, STEPS_PER_BLOCK};
pub(crate) use interface::Interface;
pub(crate) use places::Pointer;
pub(crate) use types::{TypeId, Types};
pub(crate) use values::{Components, Rvalue, each_component, splat};

/// A shader that is being lowered. Each of its private parts keeps its fields to its own module.
pub(crate) struct Lower<'s, 'a> {
    pub flow: Flow<'s, 'a, 's>,
    pub types: Types<'s>,
    pub budget: Budget,
    /// Another compiler follows and will unroll, so smaller copies are loops too.
    pub copies_for_size: bool,
    pool: values::Pool<'s>,
    places: places::Places<'s>,
    quotients: Quotients<'s>,
}

impl<'s, 'a> Lower<'s, 'a> {
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn new(flow: Flow<'s, 'a, 's>, budget: Budget, scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self {
            flow,
            types: Types::new(scratch)?,
            budget,
            copies_for_size: false,
            pool: values::Pool::new(scratch)?,
            places: places::Places::new(scratch)?,
            quotients: Quotients::new(scratch)?,
        })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn builder(&mut self) -> &mut Builder<'s, 'a, 's> {
        &mut self.flow.builder
    }

    /// Ends the shader, and leaves canonical IR.
    pub(crate) fn finish(&mut self, scratch: Scratch) -> Result<()> {
        self.flow.end_root()?;
        self.store_outputs();
        self.fill_tables(scratch)?;
        self.builder().ir.facts.is_straight = self.flow.is_straight && !self.places.has_arrays;
        self.flow.finish()
    }
}
