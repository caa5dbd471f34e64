//! Ifs, loops and the jumps out of them.
//!
//! [`Flow`](crate::ir::Flow) builds them. This file checks that they nest, skips those that no path reaches, and keeps
//! the dominator tree of the *caller's* control flow, which says where a value may be used. The IR cannot say that: in
//! it a `continue` or a return is a flag, and seems to fall through.
//!
//! A block of that tree is named by the last record that was added when it began.

use zerocopy::IntoBytes;

use super::ShaderBuilder;
use crate::arena::Key;
use crate::error::{Error, Result};
use crate::ir::flow::MAX_DEPTH;
use crate::ir::verify::require;
use crate::ir::{Flow, LoopHints, Region, Scope, Type, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq, IntoBytes)]
#[repr(u8)]
enum Kind {
    #[default]
    Then,
    Else,
    Loop,
}

/// An open if or loop.
#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
pub(super) struct Construct {
    kind: Kind,
    /// False if no path reaches it, and it is left out of the IR.
    is_built: bool,
    /// The block that opened it.
    header: Value,
    /// The nearest block that dominates every edge so far to the code after it. None if there is no such edge yet.
    exit_dominator: Value,
    /// A loop's body, which `continue` leaves.
    body: Scope,
    /// The number of the innermost loop among the open constructs, counted from 1; or 0.
    innermost_loop: u16,
}

impl ShaderBuilder<'_, '_> {
    /// Begins the code that runs if `condition` holds.
    pub fn begin_if(&mut self, condition: Value) {
        self.attempt(|this| {
            require(this.type_of(condition)? == Type::BOOL, "a condition is not a bool")?;
            let condition = this.operand(condition)?;
            if this.open(Kind::Then)? {
                this.flow.begin_if(condition)?;
                this.begin_block(this.block)?;
            }
            Ok(())
        });
    }

    /// Ends that, and begins the code that runs otherwise.
    pub fn begin_else(&mut self) {
        self.attempt(Self::switch_arms);
    }

    fn switch_arms(&mut self) -> Result<()> {
        let top = self.constructs.last().copied().filter(|top| top.kind == Kind::Then);
        let top = top.ok_or(Error::invalid("an else follows no if"))?;
        self.constructs.top().kind = Kind::Else;
        if top.is_built {
            self.note_exit(self.constructs.len());
            self.flow.begin_else()?;
            self.begin_block(top.header)?;
        }
        Ok(())
    }

    /// Ends the innermost if.
    pub fn end_if(&mut self) {
        self.attempt(|this| {
            match this.constructs.last().map(|top| top.kind) {
                Some(Kind::Then) => this.switch_arms()?,
                kind => require(kind == Some(Kind::Else), "no if is open")?,
            }
            this.note_exit(this.constructs.len());
            let closed = this.constructs.pop_top();
            if closed.is_built {
                this.flow.end_if()?;
                this.begin_block_after(&closed)?;
            }
            Ok(())
        });
    }

    /// Begins a loop, which goes round until a break.
    pub fn begin_loop(&mut self) {
        self.attempt(|this| {
            if this.open(Kind::Loop)? {
                this.flow.begin_loop(LoopHints::empty())?;
                this.constructs.top().body = this.flow.begin_scope()?;
                this.begin_block(this.block)?;
            }
            Ok(())
        });
    }

    /// Leaves the innermost loop if `condition` holds.
    pub fn break_if(&mut self, condition: Value) {
        self.attempt(|this| this.innermost_loop().map(drop));
        self.begin_if(condition);
        self.break_loop();
        self.end_if();
    }

    /// Leaves the innermost loop. What follows, to the end of the arm or loop, is checked and then dropped.
    pub fn break_loop(&mut self) {
        self.attempt(|this| {
            this.note_exit(this.innermost_loop()?);
            if this.flow.is_reachable() {
                this.flow.break_loop();
            }
            Ok(())
        });
    }

    /// Goes on with the next trip of the innermost loop, from its start.
    pub fn continue_loop(&mut self) {
        self.attempt(|this| this.innermost_loop().map(|number| this.leave(this.constructs[number - 1].body)));
    }

    /// Ends the invocation. What it has stored stays.
    pub fn return_early(&mut self) {
        self.attempt(|this| {
            this.leave(Flow::ROOT);
            Ok(())
        });
    }

    /// Ends the innermost loop.
    pub fn end_loop(&mut self) {
        self.attempt(|this| {
            let closed = this.constructs.pop().filter(|top| top.kind == Kind::Loop);
            let closed = closed.ok_or(Error::invalid("no loop is open"))?;
            if closed.is_built {
                this.flow.end_scope()?;
                this.flow.end_loop()?;
                if !closed.exit_dominator.is_some() {
                    // It has no break, so no path goes on from here.
                    this.leave(Flow::ROOT);
                }
                this.begin_block_after(&closed)?;
            }
            Ok(())
        });
    }

    /// Says whether the new construct is to be built.
    fn open(&mut self, kind: Kind) -> Result<bool> {
        let number = self.constructs.len() + 1;
        if number > MAX_DEPTH {
            return Err(Error::limit(MAX_DEPTH as u32, "nested ifs and loops"));
        }
        let innermost_loop = if kind == Kind::Loop { number } else { self.innermost_loop().unwrap_or(0) } as u16;
        let is_built = self.flow.is_reachable();
        let construct = Construct { kind, is_built, header: self.block, innermost_loop, ..Construct::default() };
        self.constructs.push(construct).map(|()| is_built)
    }

    fn innermost_loop(&self) -> Result<usize> {
        let number = self.constructs.last().map_or(0, |top| top.innermost_loop);
        require(number != 0, "a break or a continue is outside every loop").map(|()| number.into())
    }

    fn leave(&mut self, scope: Scope) {
        if self.flow.is_reachable() {
            self.flow.leave(scope);
        }
    }

    /// Notes the edge, if there is one, from here to the code after construct `number`.
    fn note_exit(&mut self, number: usize) {
        if self.flow.is_reachable() {
            let known = &mut self.constructs[number - 1].exit_dominator;
            *known = if known.is_some() { self.dominators.common_ancestor(*known, self.block) } else { self.block };
        }
    }

    fn begin_block_after(&mut self, closed: &Construct) -> Result<()> {
        self.begin_block(if closed.exit_dominator.is_some() { closed.exit_dominator } else { closed.header })
    }

    fn begin_block(&mut self, dominator: Value) -> Result<()> {
        let builder = &self.flow.builder;
        self.block = builder.ir.prev(builder.cursor);
        self.regions.resize(self.regions.len().max(self.block.index() + 1), Region::default())?;
        self.regions[self.block] = self.flow.region();
        self.dominators.make_room(self.scratch, builder.ir.record_count())?;
        self.dominators.add_edge(dominator, self.block);
        self.dominators.attach(self.block);
        Ok(())
    }
}
