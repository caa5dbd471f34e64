//! The instructions for ifs and loops, their targets, and the stack that they need.
//!
//! ```text
//! ALU_PUSH_BEFORE (ends with the predicate)         LOOP_START_DX10 -> after LOOP_END
//! JUMP -> ELSE                                          ...
//!     ...                                               LOOP_BREAK -> LOOP_END
//! ELSE -> after the pop                                 ...
//!     ... ALU_POP_AFTER, or POP                     LOOP_END -> after LOOP_START_DX10
//! ```

use super::Code;
use crate::error::{Error, Result};
use crate::r600::isa::{CfAluOp, CfOp, cf1};
use crate::r600::mir::{Mark, NodeId};

/// STACK_SIZE is a byte.
const MAX_STACK_SIZE: u32 = 255;

/// An open if or loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Open {
    /// Its JUMP or LOOP_START.
    start: u32,
    /// An if's ELSE, or 0.
    else_at: u32,
    /// Where a loop's breaks begin in `Code::breaks`.
    first_break: u32,
}

impl Code<'_> {
    /// The call takes one entry of the stack.
    pub fn call_fetch_shader(&mut self) -> Result<()> {
        self.stack_size = 1;
        self.add_plain(CfOp::CallFs)
    }

    /// Ends the open ALU clause, which before an `If` has the predicate, and adds the code for the mark of `node`.
    pub fn add_mark(&mut self, mark: Mark, node: NodeId) -> Result<()> {
        if mark == Mark::EndIf {
            return self.end_if(node);
        }
        self.end_alu_clause_as(if mark == Mark::If { CfAluOp::PushBefore } else { CfAluOp::Plain })?;
        match mark {
            Mark::If => {
                self.nesting.ifs += 1;
                self.begin(CfOp::Jump, 0, node)
            }
            Mark::Loop { skips_helpers } => {
                self.nesting.loops += 1;
                self.begin(CfOp::LoopStartDx10, cf1::VALID_PIXEL_MODE.on(self.generation()).flag(skips_helpers), node)
            }
            Mark::Else => self.add(CfOp::Else, 0, 0, node).map(|at| self.open.top().else_at = at),
            Mark::Break => self.add(CfOp::LoopBreak, 0, 0, node).and_then(|at| self.breaks.push(at)),
            Mark::EndLoop => self.end_loop(node),
            Mark::EndIf => Ok(()),
        }
    }

    fn begin(&mut self, op: CfOp, fields: u32, node: NodeId) -> Result<()> {
        let start = self.add(op, 0, fields, node)?;
        self.stack_size = self.stack_size.max(self.nesting.stack_size(self.chip));
        if self.stack_size > MAX_STACK_SIZE {
            return Err(Error::limit(MAX_STACK_SIZE, "stack entries for nested ifs and loops"));
        }
        self.open.push(Open { start, else_at: 0, first_break: self.breaks.len() as u32 })
    }

    fn aim(&mut self, jump: u32, target: u32, pops: u32) {
        let [word0, word1] = &mut self.control[jump].words;
        (*word0, *word1) = (target, *word1 | cf1::POP_COUNT.put(pops));
        self.last_target = self.last_target.max(target);
    }

    fn end_if(&mut self, node: NodeId) -> Result<()> {
        let Open { start, mut else_at, .. } = self.open.pop_top();
        if self.clause_slots() != 0 {
            self.end_alu_clause_as(CfAluOp::PopAfter)?;
            self.control.top().node = node;
        } else {
            // Coalescing may have left the second arm empty.
            if else_at + 1 == self.here() {
                self.control.pop();
                else_at = 0;
            }
            self.add(CfOp::Pop, self.here() + 1, cf1::POP_COUNT.put(1), node)?;
        }
        self.nesting.ifs -= 1;
        if else_at != 0 {
            self.aim(start, else_at, 0);
        }
        self.aim(if else_at != 0 { else_at } else { start }, self.here(), 1);
        Ok(())
    }

    fn end_loop(&mut self, node: NodeId) -> Result<()> {
        let Open { start, first_break, .. } = self.open.pop_top();
        let end = self.add(CfOp::LoopEnd, start + 1, 0, node)?;
        self.nesting.loops -= 1;
        self.aim(start, end + 1, 0);
        while self.breaks.len() > first_break as usize {
            let at = self.breaks.pop_top();
            self.aim(at, end, 0);
        }
        Ok(())
    }

    /// Marks the end of the program. `ends_with_export` says that the last instruction can carry the mark.
    pub fn end_program(&mut self, ends_with_export: bool) -> Result<()> {
        self.end_alu_clause()?;
        let generation = self.generation();
        if CfOp::End.exists(generation) {
            return self.add_plain(CfOp::End);
        } else if !ends_with_export {
            self.add_plain(CfOp::Nop)?;
        }
        self.control.top().words[1] |= cf1::END_OF_PROGRAM.on(generation).mask();
        Ok(())
    }
}
