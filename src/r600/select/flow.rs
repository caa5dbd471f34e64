//! Ifs, loops, the copies on their edges, and discards.
//!
//! An edge gives each phi two copies: first every input is read into a temporary, then every phi is written. So the
//! copies are right in any order of phis, and coalescing removes nearly all of them. An arm with nothing in it but
//! its copies gets no code: those are made before the branch, and the other arm writes over them.

use super::helpers::{self, Helpers};
use super::{Context, condition, require_32_bits};
use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{Op, Value};
use crate::r600::isa::AluOp;
use crate::r600::mir::{Kind, Mark, Node, NodeId, NodeRange, PhiHint, PhiRole, Src};

/// An open if or loop.
#[derive(Clone, Copy, Default)]
struct Construct {
    /// Its `If` or `Loop` mark.
    mark: NodeId,
    is_loop: bool,
    /// The phis that get their values where it ends.
    results: NodeRange,
    /// The jump of an arm that has nothing else in it.
    empty_arm: Value,
    /// The discards from before it, which wait until after it.
    discard: Src,
}

pub struct Flow<'s> {
    constructs: List<'s, Construct>,
    /// Whether to discard, for the discards that have not been issued yet; `NONE` if there are none.
    discard: Src,
    has_discards: bool,
    /// By the header of each loop, in a shader where that matters.
    helpers: Option<Table<'s, Helpers>>,
}

impl<'s> Flow<'s> {
    #[inline]
    pub(super) fn new(cx: &Context, scratch: Scratch<'s>) -> Result<Self> {
        let helpers =
            if cx.effects.writes_memory && cx.stage.has_helpers { helpers::find(cx.ir, scratch)? } else { None };
        Ok(Self { constructs: scratch.list(0)?, discard: Src::NONE, has_discards: false, helpers })
    }

    pub fn has_discards(&self) -> bool {
        self.has_discards
    }

    pub(super) fn is_nested(&self) -> bool {
        !self.constructs.is_empty()
    }

    fn helpers_in(&self, header: Value) -> Helpers {
        self.helpers.as_ref().map_or(Helpers::Run, |helpers| helpers[header])
    }

    fn mark(&mut self, cx: &mut Context, mark: Mark, phis: NodeRange) -> NodeId {
        self.issue_discard(cx);
        let id = cx.mir.add(Node::bare(Kind::Mark(mark, phis)));
        cx.mir.begin_block();
        if mark != Mark::If {
            phis.iter().for_each(|phi| cx.mir.node_mut(phi).kind = Kind::Phi { settled_at: id });
        }
        id
    }

    pub(super) fn begin_if(&mut self, cx: &mut Context, branch: Value) -> Result<()> {
        let ir = cx.ir;
        let Branch { condition, then, other, merge } = ir[branch].branch();
        let only_jump =
            |label| Some(ir.next(label)).filter(|&jump| ir[jump].op() == Op::Jump && ir[jump].target() == merge);
        let (empty_arm, wanted) = only_jump(other).map_or((only_jump(then), false), |jump| (Some(jump), true));
        // A lane that breaks in an arm would never reach a discard that waits until after it.
        if self.discard != Src::NONE && self.constructs.iter().any(|open| open.is_loop) {
            self.issue_discard(cx);
        }
        let results = declare_phis(cx, merge)?;
        if let Some(jump) = empty_arm {
            copy_on_entry(cx, jump);
        }
        let (condition, discard) = (cx.value(condition), core::mem::take(&mut self.discard));
        cx.flush_spills();
        condition::add_predicate(&mut cx.mir, condition, wanted || empty_arm.is_none());
        let mark = self.mark(cx, Mark::If, results);
        let empty_arm = empty_arm.unwrap_or_default();
        self.constructs.push(Construct { mark, is_loop: false, results, empty_arm, discard })
    }

    pub(super) fn jump(&mut self, cx: &mut Context, jump: Value) -> Result<()> {
        let (target, open) = (cx.ir[jump].target(), self.constructs.last().copied().unwrap_or_default());
        match cx.ir[target].op() {
            Op::Loop if cx.ir[jump].edge() == 0 => return self.begin_loop(cx, jump, target),
            Op::Exit => {
                self.copy_on_edge(cx, jump, None);
                self.mark(cx, Mark::Break, NodeRange::EMPTY);
            }
            _ if jump == open.empty_arm => {}
            _ => self.copy_on_edge(cx, jump, Some(open.mark)),
        }
        Ok(())
    }

    fn begin_loop(&mut self, cx: &mut Context, jump: Value, header: Value) -> Result<()> {
        let (carried, results) = (declare_phis(cx, header)?, declare_phis(cx, cx.ir[header].exit())?);
        copy_on_entry(cx, jump);
        let discard = core::mem::take(&mut self.discard);
        let mark = self.mark(cx, Mark::Loop { skips_helpers: self.helpers_in(header) != Helpers::Run }, carried);
        self.constructs.push(Construct { mark, is_loop: true, results, empty_arm: Value::NONE, discard })
    }

    pub(super) fn label(&mut self, cx: &mut Context, label: Value) {
        match cx.ir[label].op() {
            Op::Loop => {
                cx.begin_trip(label);
                if self.helpers_in(label) == Helpers::SkipOrLeave {
                    self.break_in_helpers(cx);
                }
            }
            Op::Else if self.constructs.last().is_some_and(|open| open.empty_arm.is_some()) => {}
            Op::Else => drop(self.mark(cx, Mark::Else, NodeRange::EMPTY)),
            _ => {
                let Construct { is_loop, results, discard, .. } = self.constructs.pop_top();
                self.mark(cx, if is_loop { Mark::EndLoop } else { Mark::EndIf }, results);
                self.discard = discard;
            }
        }
    }

    /// Runs `body`, which leaves no value behind, in the lanes in which `operand` is zero.
    pub fn if_zero(
        &mut self,
        cx: &mut Context,
        operand: Src,
        body: &mut dyn FnMut(&mut Context) -> Result<()>,
    ) -> Result<()> {
        if operand == Src::ZERO {
            return body(cx);
        }
        cx.flush_spills();
        condition::add_predicate(&mut cx.mir, operand, false);
        self.mark(cx, Mark::If, NodeRange::EMPTY);
        body(cx)?;
        self.mark(cx, Mark::EndIf, NodeRange::EMPTY);
        Ok(())
    }

    /// They leave the loop's results undefined, as the helpers that skip it do.
    #[cold]
    fn break_in_helpers(&mut self, cx: &mut Context) {
        let is_helper = helpers::is_helper(cx);
        condition::add_predicate(&mut cx.mir, is_helper, true);
        for mark in [Mark::If, Mark::Break, Mark::EndIf] {
            self.mark(cx, mark, NodeRange::EMPTY);
        }
    }

    /// Inputs that were made after the mark `opening` are asked to go straight to their phis. A break has no such
    /// mark, since the lanes that stay would see the write.
    fn copy_on_edge(&mut self, cx: &mut Context, jump: Value, opening: Option<NodeId>) {
        // The condition must be read while the phis still have their old values.
        self.issue_discard(cx);
        let is_first_break = opening.is_none() && cx.ir[jump].edge() == 0;
        let first_hint = cx.mir.graph().hints.len();
        for_each_input(cx, jump, &mut |cx, phi, source| {
            if let Some(node) = source.as_plain_node().filter(|&id| opening.is_some_and(|opening| id > opening))
                && matches!(cx.mir.node(node).kind, Kind::Alu(_) | Kind::Phi { .. })
            {
                cx.mir.add_hint(PhiHint { node, phi, role: PhiRole::Producer, ..PhiHint::default() });
            }
            add_copy(cx, phi, source, PhiRole::Temporary, is_first_break);
        });
        for at in first_hint..cx.mir.graph().hints.len() {
            let PhiHint { node, phi, role, .. } = cx.mir.graph().hints[at];
            if role == PhiRole::Temporary {
                add_copy(cx, phi, Src::node(node), PhiRole::Edge, false);
            }
        }
    }

    /// A kill ends its clause and saves no work, so those of one region of the IR are joined and issued at its end.
    /// In a shader that writes memory or asks for helpers they cannot wait.
    pub(super) fn discard(&mut self, cx: &mut Context, condition: Value) {
        let condition = cx.value(condition);
        self.has_discards = true;
        self.discard =
            if self.discard == Src::NONE { condition } else { cx.mir.int2(AluOp::OrInt, self.discard, condition) };
        if cx.effects.writes_memory || cx.effects.asks_for_helpers {
            self.issue_discard(cx);
        }
    }

    /// Adds the kill for the discards that still wait.
    pub fn issue_discard(&mut self, cx: &mut Context) {
        if self.discard != Src::NONE {
            condition::add_kill(&mut cx.mir, core::mem::take(&mut self.discard));
        }
    }
}

/// Adds a node for each phi of a block that is used and kept in a register.
fn declare_phis(cx: &mut Context, label: Value) -> Result<NodeRange> {
    let first = cx.mir.next_node();
    for phi in cx.ir.phis(label) {
        if cx.is_used(phi) && !cx.is_spilled(phi) {
            require_32_bits(cx.ir[phi].ty())?;
            let node = cx.mir.add(Node::bare(Kind::Phi { settled_at: NodeId::NONE }));
            cx.give(phi, Src::node(node));
        }
    }
    Ok(first.until(cx.mir.next_node()))
}

/// Calls `copy` with each phi node at a jump's target, and its input. A spilled phi's input is stored instead.
fn for_each_input(cx: &mut Context, jump: Value, copy: &mut dyn FnMut(&mut Context, NodeId, Src)) {
    let (target, edge) = (cx.ir[jump].target(), cx.ir[jump].edge());
    for phi in cx.ir.phis(target) {
        let input = cx.ir.operand(phi, edge);
        if cx.is_used(phi) && cx.ir[input].op() != Op::Undef {
            let source = cx.value(input);
            match cx.given(phi).as_node() {
                Some(node) => copy(cx, node, source),
                None => cx.store_for_phi(target, phi, source),
            }
        }
    }
    cx.flush_spills();
}

fn add_copy(cx: &mut Context, phi: NodeId, source: Src, role: PhiRole, offers_source: bool) {
    let node = cx.mir.add(Node::mov(source).kept());
    cx.mir.add_hint(PhiHint {
        node,
        phi,
        role,
        offers_source,
        #[cfg(any(feature = "validate", debug_assertions))]
        source: source.as_plain_node().unwrap_or_default(),
    });
}

/// The first values of phis, whose registers hold nothing yet.
fn copy_on_entry(cx: &mut Context, jump: Value) {
    for_each_input(cx, jump, &mut |cx, phi, source| add_copy(cx, phi, source, PhiRole::Edge, true));
}
