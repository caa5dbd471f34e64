//! Selections, loops, the copies on their edges, and discards.
//!
//! An edge gives each phi two copies: first every input is read into a temporary, then every phi is written. So the
//! copies are right in any order of phis, and coalescing removes nearly all of them.

use core::ops::Range;

use super::Selector;
use super::usage::{MAKES_HELPERS, WITHOUT_HELPERS};
use crate::error::Result;
use crate::ir::{Op, Value};
use crate::r600::backend::graph::{Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, data_format, vtx1};
use crate::r600::registers::{StageRegisters, db_shader_control};

/// An open selection or loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    /// Where its phis' nodes begin and end: those of the merge block or header, then those of the exit.
    phis: [NodeId; 3],
    /// Its `If` or `Loop` mark.
    mark: NodeId,
    /// The jump of an arm that has nothing else in it, whose copies are made before the branch.
    empty_arm: Value,
    /// The discards from before it, which wait until after it.
    discard: Src,
}

impl Selector<'_, '_> {
    fn mark(&mut self, kind: Kind, phis: Range<NodeId>) -> NodeId {
        self.issue_discard();
        let mark = self.add(Node { after: phis.start, aux: phis.end, ..Node::new(kind) });
        self.block_start = self.next_node();
        mark
    }

    /// Adds a node for each phi of a block that is used and kept in a register.
    fn declare_phis(&mut self, label: Value) -> Result<NodeId> {
        for phi in self.ir.phis(label) {
            if self.uses[phi] != 0 && !self.is_spilled(phi) {
                super::require_32_bits(self.ir[phi].ty())?;
                self.values[phi] = Src::node(self.add(Node::new(Kind::Phi)));
                self.graph.has_phis = true;
            }
        }
        Ok(self.next_node())
    }

    /// An input whose home one of these phis takes over must not be read after the node `last`.
    fn close_phis(&mut self, phis: Range<NodeId>, last: NodeId) {
        phis.for_each(|phi| self.graph.nodes[phi].aux = last);
    }

    fn is_in_loop(&self) -> bool {
        self.constructs.iter().any(|open| self.graph.nodes[open.mark].kind == Kind::Loop)
    }

    pub(super) fn begin_if(&mut self, branch: Value) -> Result<()> {
        let [condition, then, other, merge] = self.ir[branch].args;
        let only_jump = |label| {
            Some(self.ir.next(label)).filter(|&jump| self.ir[jump].op() == Op::Jump && self.ir[jump].args[0] == merge)
        };
        let (empty_arm, wanted) = only_jump(other).map_or((only_jump(then), false), |jump| (Some(jump), true));
        // A lane that breaks in an arm would never reach a discard that waits until after it.
        if self.discard != Src::NONE && self.is_in_loop() {
            self.issue_discard();
        }
        let phis = [self.next_node(), self.declare_phis(merge)?, 0];
        if let Some(jump) = empty_arm {
            self.copy_on_entry(jump);
        }
        let (condition, discard) = (self.value(condition), core::mem::take(&mut self.discard));
        self.add_predicate(condition, wanted || empty_arm.is_none());
        let mark = self.mark(Kind::If, phis[0]..phis[1]);
        self.constructs.push(Construct { phis, mark, empty_arm: empty_arm.unwrap_or_default(), discard })
    }

    pub(super) fn jump(&mut self, jump: Value) -> Result<()> {
        let (target, open) = (self.ir[jump].args[0], self.constructs.last().copied().unwrap_or_default());
        match self.ir[target].op() {
            Op::Loop if self.ir[jump].immediate() == 0 => return self.begin_loop(jump, target),
            Op::Exit => {
                self.copy_on_edge(jump, None);
                self.mark(Kind::Break, 0..0);
            }
            _ if jump == open.empty_arm => {}
            _ => self.copy_on_edge(jump, Some(open.mark)),
        }
        Ok(())
    }

    fn begin_loop(&mut self, jump: Value, header: Value) -> Result<()> {
        let phis = [self.next_node(), self.declare_phis(header)?, self.declare_phis(self.ir[header].args[0])?];
        self.copy_on_entry(jump);
        let discard = core::mem::take(&mut self.discard);
        let mark = self.mark(Kind::Loop, phis[0]..phis[1]);
        self.graph.nodes[mark].flags.set(Flags::VALID_PIXELS, self.uses[header] & WITHOUT_HELPERS != 0);
        self.close_phis(phis[0]..phis[1], mark);
        self.constructs.push(Construct { phis, mark, empty_arm: Value::NONE, discard })
    }

    pub(super) fn label(&mut self, label: Value) -> Result<()> {
        match self.ir[label].op() {
            Op::Loop => {
                self.begin_trip(label);
                if self.uses[label] & MAKES_HELPERS != 0 {
                    self.break_in_helpers();
                }
            }
            Op::Else if self.constructs.last().is_some_and(|open| open.empty_arm.is_some()) => {}
            Op::Else => drop(self.mark(Kind::Else, 0..0)),
            op => {
                let Construct { phis: [first, middle, end], discard, .. } = self.constructs.pop_top();
                let (kind, phis) =
                    if op == Op::Merge { (Kind::EndIf, first..middle) } else { (Kind::EndLoop, middle..end) };
                let mark = self.mark(kind, phis.clone());
                self.close_phis(phis, mark);
                self.discard = discard;
            }
        }
        Ok(())
    }

    /// They leave the loop's results undefined, as the helpers that skip it do.
    #[cold]
    fn break_in_helpers(&mut self) {
        let is_helper = self.is_helper();
        self.add_predicate(is_helper, true);
        for kind in [Kind::If, Kind::Break, Kind::EndIf] {
            self.mark(kind, 0..0);
        }
    }

    /// Calls `copy` with each phi node at a jump's target, and its input. A spilled phi's input is stored instead.
    fn for_each_input(&mut self, jump: Value, mut copy: impl FnMut(&mut Self, NodeId, Src)) {
        let (target, edge) = (self.ir[jump].args[0], usize::from(self.ir[jump].immediate()));
        for phi in self.ir.phis(target) {
            let input = self.ir.operand(phi, edge);
            if self.uses[phi] != 0 && self.ir[input].op() != Op::Undef {
                let source = self.value(input);
                if self.is_spilled(phi) {
                    self.store_for_phi(target, phi, source)
                } else {
                    copy(self, self.values[phi].payload(), source)
                }
            }
        }
    }

    fn add_copy(&mut self, phi: NodeId, source: Src, flags: Flags) {
        self.add(Node { flags: flags | Flags::WISHES | Flags::KEEP, after: phi, ..Node::mov(source) });
    }

    /// The first values of phis, whose homes hold nothing yet.
    fn copy_on_entry(&mut self, jump: Value) {
        self.for_each_input(jump, |selector, phi, source| {
            selector.add_copy(phi, source, Flags::COPIES | Flags::OFFERS)
        });
    }

    /// Inputs that were made after the mark `opening` are asked to go straight to their phis. A break has no such
    /// mark, since the lanes that stay would see the write.
    fn copy_on_edge(&mut self, jump: Value, opening: Option<NodeId>) {
        // The condition must be read while the phis still have their old values.
        self.issue_discard();
        let is_first_break = opening.is_none() && self.ir[jump].immediate() == 0;
        let first = self.next_node();
        self.for_each_input(jump, |selector, phi, source| {
            if let Some(id) = source.as_plain_node().filter(|&id| opening.is_some_and(|opening| id > opening)) {
                let node = &mut selector.graph.nodes[id];
                if matches!(node.kind, Kind::Alu | Kind::Phi) && !node.is(Flags::WISHES) {
                    (node.flags, node.after) = (node.flags | Flags::WISHES, phi);
                }
            }
            selector.add_copy(phi, source, if is_first_break { Flags::OFFERS } else { Flags::empty() });
        });
        for id in first..self.next_node() {
            let node = &self.graph.nodes[id];
            if node.flags.contains(Flags::WISHES | Flags::KEEP) {
                self.add_copy(node.after, Src::node(id), Flags::COPIES);
            }
        }
    }

    /// A kill ends its clause and saves no work, so those of one region of the IR are joined and issued at its end.
    /// In a shader that writes memory or asks for helpers they cannot wait.
    pub(super) fn discard(&mut self, condition: Value) -> Result<()> {
        if let StageRegisters::Pixel(pixel) = &mut self.interface.registers.stage {
            pixel.db_shader_control |= db_shader_control::KILL_ENABLE.mask();
        }
        let condition = self.value(condition);
        self.discard =
            if self.discard == Src::NONE { condition } else { self.int2(AluOp::OrInt, self.discard, condition) };
        if self.writes_memory || self.asks_for_helpers {
            self.issue_discard();
        }
        Ok(())
    }

    /// The result is a copy, since the mark changes a node that looks like a constant.
    pub(super) fn is_helper(&mut self) -> Src {
        let flag = Src::node(self.add(Node::mov(Src::MINUS_ONE_INT)));
        // The flag is its own index, far outside any buffer, so nothing need be bound there.
        let resource = self.target.abi.conventions().first_block_resource;
        let fetch = self.buffer_fetch(resource, flag, vtx1::DATA_FORMAT.put(data_format::XYZW32_FLOAT), 0);
        self.add(Node { kind: Kind::ClearValid, flags: fetch.flags | Flags::VALID_PIXELS, ..fetch });
        Src::node(self.add(Node::mov(flag)))
    }

    pub(super) fn issue_discard(&mut self) {
        if self.discard != Src::NONE {
            let condition = core::mem::take(&mut self.discard);
            self.add_kill(condition);
        }
    }
}
