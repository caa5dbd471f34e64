//! Tests the invariants of the machine IR, as selection leaves it.

use super::{Flags, Graph, Kind, Mark, Node, NodeId, PhiRole, Src};
use crate::arena::{Id, Scratch, TableById};
use crate::error::{Detail, Error, Result};

pub fn run(graph: &Graph, scratch: Scratch) -> Result<()> {
    let mut uses = TableById::<NodeId, _>::from(scratch.table(graph.nodes.len(), 0u16)?);
    let mut open = scratch.list::<Option<Mark>>(4)?;
    for id in graph.ids() {
        let (node, before) = (&graph.nodes[id], &graph.nodes[id.minus(1)]);
        for used in node.src.into_iter().filter_map(Src::as_node) {
            require(used.is_some() && used < id, "an operand does not come before machine IR node", id)?;
            uses[used] = uses[used].saturating_add(1);
        }
        let follows_a_leader = before.has_any(Flags::LEADS | Flags::FOLLOWS);
        require(follows_a_leader || !node.has_any(Flags::FOLLOWS), "nothing leads machine IR node", id)?;
        require(has_its_place(node, before, id), "the wrong kind of node comes before machine IR node", id)?;
        require(reads_one_register(graph, node), "several registers hold the operands of machine IR node", id)?;
        if let Kind::Mark(mark, _) = node.kind {
            let is_loop = |mark: &Option<Mark>| matches!(mark, Some(Mark::Loop { .. }));
            let nests = match mark {
                Mark::If | Mark::Loop { .. } => open.push(Some(mark)).map(|()| true)?,
                Mark::Else => open.last_mut().and_then(|top| top.replace(mark)) == Some(Mark::If),
                Mark::EndIf => matches!(open.pop(), Some(Some(Mark::If | Mark::Else))),
                Mark::Break => open.iter().rev().any(is_loop),
                Mark::EndLoop => open.pop().as_ref().is_some_and(is_loop),
            };
            require(nests, "the marks do not nest at machine IR node", id)?;
        }
    }
    require(open.is_empty(), "a construct is still open at machine IR node", graph.end())?;
    for hint in graph.hints.iter() {
        let is_copy = graph.nodes[hint.node].has_any(Flags::KEEP) || hint.role == PhiRole::Producer;
        let is_sound = is_copy && matches!(graph.nodes[hint.phi].kind, Kind::Phi { .. });
        require(is_sound, "a phi's hint is wrong for machine IR node", hint.node)?;
    }
    graph
        .ids()
        .try_for_each(|id| require(uses[id] == graph.nodes[id].uses, "the uses are miscounted of machine IR node", id))
}

fn require(holds: bool, broken: &'static str, id: NodeId) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::internal(broken).naming(Detail::Number(id.index() as u32))) }
}

fn has_its_place(node: &Node, before: &Node, id: NodeId) -> bool {
    match node.kind {
        Kind::Input => id == NodeId::FIRST || before.kind == Kind::Input,
        Kind::Mark(Mark::If, _) => matches!(before.kind, Kind::Test(_)),
        Kind::Result { .. } => {
            matches!(
                before.kind,
                Kind::Fetch(_) | Kind::Address | Kind::Lds(_) | Kind::Gds { .. } | Kind::Result { .. }
            )
        }
        _ => (node.kind == Kind::Address) == matches!(before.kind, Kind::Write { .. }),
    }
}

fn reads_one_register(graph: &Graph, node: &Node) -> bool {
    let mut values = node.src.into_iter().map(|src| graph.value_of(src)).filter(|value| value.is_some());
    let is_transfer =
        matches!(node.kind, Kind::Fetch(_) | Kind::Write { .. } | Kind::Address | Kind::Gds { .. } | Kind::Export(_));
    let Some(first) = values.next().filter(|_| is_transfer) else { return true };
    let tuple = graph.nodes[first].tuple;
    values.all(|value| value == first || (tuple.is_some() && graph.nodes[value].tuple == tuple))
}
