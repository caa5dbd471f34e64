//! What is done between the back end's phases besides compiling: checking the work, and printing it.
//!
//! The checks run under `Options::validate`, and in a build with debug assertions on every compile.

#[cfg(feature = "text")]
use core::fmt::Display;
use core::marker::PhantomData;

use super::allocate::Allocation;
use super::emit::Code;
use super::mir::Graph;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::Ir;

/// A point in a compile at which the shader can be printed.
#[cfg(feature = "text")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The IR that the back end is given.
    Optimize,
    /// The machine IR as instruction selection leaves it.
    Select,
    /// The same, with the virtual registers that phis share.
    Coalesce,
    /// Clauses and groups, with virtual registers.
    Schedule,
    /// The same, with real registers.
    Allocate,
}

#[cfg(feature = "text")]
impl Phase {
    /// Every phase, in order.
    pub const ALL: &[Phase] = &[Phase::Optimize, Phase::Select, Phase::Coalesce, Phase::Schedule, Phase::Allocate];

    /// Its name in the command and in file tests.
    pub const fn name(self) -> &'static str {
        match self {
            Phase::Optimize => "optimize",
            Phase::Select => "select",
            Phase::Coalesce => "coalesce",
            Phase::Schedule => "schedule",
            Phase::Allocate => "allocate",
        }
    }
}

#[cfg(feature = "text")]
type Print<'i> = &'i dyn Fn(Phase, &dyn Display);

#[derive(Clone, Copy, Default)]
pub(crate) struct Inspection<'i> {
    #[cfg(feature = "validate")]
    validates: bool,
    #[cfg(feature = "text")]
    print: Option<Print<'i>>,
    lifetime: PhantomData<&'i ()>,
}

/// Each method but the first two is called after the phase that it is named for.
#[cfg_attr(
    not(all(feature = "text", feature = "validate")),
    allow(unused_variables, reason = "they are for those features")
)]
impl<'i> Inspection<'i> {
    pub(crate) fn new(validates: bool) -> Self {
        Self {
            #[cfg(feature = "validate")]
            validates,
            ..Self::default()
        }
    }

    #[cfg(feature = "text")]
    pub(crate) fn printing(self, print: Print<'i>) -> Self {
        Self { print: Some(print), ..self }
    }

    /// Without `validate` a check must change nothing that a caller sees, so it takes no part in the peak of memory,
    /// and is left out if there is no room for it.
    #[cfg(any(feature = "validate", debug_assertions))]
    #[inline]
    fn check(&self, scratch: Scratch, check: impl Fn(Scratch) -> Result<()>) -> Result<()> {
        #[cfg(feature = "validate")]
        if self.validates {
            return scratch.scope(check);
        }
        #[cfg(debug_assertions)]
        if let Err(error) = scratch.unmetered(check) {
            return if error.room().is_some() { Ok(()) } else { Err(error) };
        }
        Ok(())
    }

    #[inline]
    pub(super) fn ir(&self, ir: &Ir, scratch: Scratch) -> Result<()> {
        #[cfg(feature = "text")]
        if let Some(print) = self.print {
            scratch
                .scope(|scratch| crate::ir::text::Text::new(ir, scratch).map(|text| print(Phase::Optimize, &text)))?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn selected(&self, graph: &Graph, scratch: Scratch) -> Result<()> {
        #[cfg(feature = "text")]
        if let Some(print) = self.print {
            print(Phase::Select, graph);
        }
        #[cfg(any(feature = "validate", debug_assertions))]
        self.check(scratch, |scratch| super::mir::verify::run(graph, scratch))?;
        Ok(())
    }

    #[inline]
    pub(super) fn coalesced(&self, graph: &Graph) {
        #[cfg(feature = "text")]
        if let Some(print) = self.print {
            print(Phase::Coalesce, graph);
        }
    }

    #[inline]
    pub(super) fn scheduled(&self, code: &Code, allocation: &Allocation, scratch: Scratch) -> Result<()> {
        #[cfg(feature = "text")]
        if let Some(print) = self.print {
            return scratch.scope(|scratch| {
                let mut words = scratch.table(code.layout().pairs, [0; 2])?;
                code.assemble(allocation.graph, &allocation.placement(scratch)?, &mut words);
                let words = words.as_flattened();
                print(
                    Phase::Schedule,
                    &super::emit::print::Schedule { words, code, graph: allocation.graph, has_registers: false },
                );
                Ok(())
            });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn allocated(
        &self,
        words: &[u32],
        code: &Code,
        allocation: &Allocation,
        scratch: Scratch,
    ) -> Result<()> {
        #[cfg(feature = "text")]
        if let Some(print) = self.print {
            print(
                Phase::Allocate,
                &super::emit::print::Schedule { words, code, graph: allocation.graph, has_registers: true },
            );
        }
        #[cfg(any(feature = "validate", debug_assertions))]
        self.check(scratch, |scratch| super::value_checker::run(words, code, allocation, scratch))?;
        Ok(())
    }
}
