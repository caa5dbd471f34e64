//! Follows each value through the allocated code, and proves that every instruction reads what it was meant to.
//!
//! A register that is clobbered shows in the simulator only if some input happens to expose it. This finds it for all
//! inputs at once, without running anything. The idea is that of regalloc2's checker.
//!
//! # How
//!
//! It decodes the finished words and runs them on symbols. Each channel of each register holds the *name* of a value,
//! which is the node that made it, or nothing known. So do PV, PS and AR. The emitter has kept, for each instruction,
//! the nodes that it should read and write. A read must find the right name where the words say to look, and a write
//! leaves its own.
//!
//! ```text
//!                             R0.x   R0.y
//! MUL R0.x, R1.x, R1.y        %3                  %3 = MUL %1, %2
//! ADD R0.y, R0.x, 1.0         %3     %4           %4 = ADD %3, 1.0
//! MOV R0.x, R1.x              %5     %4           a register that was freed too early
//! MAX R0.z, R0.x, R0.y        wrong: %6 = MAX %3, %4 finds %5
//! ```
//!
//! A copy for a phi keeps the name of what it copies, so it does not matter whether coalescing has removed it. On each
//! edge, the place that the allocator claims for a phi must hold the name of that edge's input. Past the mark it holds
//! the phi's own. A write changes only the active lanes, so each lane sees plain control flow, and a state here is
//! what one lane has. Where paths meet, a place keeps its name only if all of them agree.
//!
//! At a loop's header the back edge has not been seen yet. The first walk assumes that it changes nothing, and notes
//! for each loop the places for which that was wrong. The next walk starts the loop without those, and so on until
//! none is new. An assumption can only hide a fault, so one that is found on any walk is real.
//!
//! # What it trusts
//!
//! That selection made the right nodes, and that the scheduler gave each slot the right ones and kept memory accesses in
//! order. It shares nothing with coalescing, the live ranges or the allocator: it takes from them only each phi's
//! place, which it then proves. Whether the words are legal is for `r600::check` to say.

mod flow;
mod state;
#[cfg(test)]
mod tests;

use super::allocate::Allocation;
use super::decode::{Alu, CfKind, Fetch, Gds, Group, Program, Source, Transfer};
use super::emit::Code;
use super::isa::{AluFlags, TRANS_SLOT, export0, swizzle};
use super::mir::{Graph, HAS_GDS, Kind, NodeId, Src};
use crate::arena::{Id, Scratch, TableById};
use crate::bounded::Bounded;
use crate::error::{Detail, Error, Place, Result};
use flow::Flow;
use state::{Location, Places};

/// The name of each node's value: its own, unless it is a copy for a phi.
type Names<'s> = TableById<'s, NodeId, NodeId>;

/// Checks `words`, which were assembled from `code`.
pub fn run(words: &[u32], code: &Code, allocation: &Allocation, scratch: Scratch) -> Result<()> {
    let graph = allocation.graph;
    let mut names = Names::from(scratch.table(graph.nodes.len(), NodeId::NONE)?);
    graph.ids().for_each(|id| names[id] = id);
    for copy in graph.hints.iter().filter(|hint| hint.source.is_some()) {
        names[copy.node] = names[copy.source];
    }
    let mut arrays = Places::default();
    for array in graph.arrays.iter() {
        for register in array.first..array.first.saturating_add(array.count) {
            array.channels.each().for_each(|channel| arrays.add(Location::new(register.into(), channel.number())));
        }
    }
    let flow = Flow::new(allocation, &names, scratch)?;
    let mut checker = Checker { graph, code, names: &names, arrays, flow };
    loop {
        checker.walk(Program::new(words, code.generation()))?;
        if !checker.flow.start_again() {
            return Ok(());
        }
    }
}

fn fault(broken: &'static str, node: NodeId) -> Error {
    Error::internal(broken).naming(Detail::Number(node.index() as u32))
}

fn at_word(word: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(Place::Word(word as u32))
}

/// The place that the allocator claims for a node.
fn claimed(allocation: &Allocation, node: NodeId) -> Location {
    let range = allocation.range(node);
    Location::new(range.register.into(), range.channel.unwrap_or_default().number())
}

/// What lasts only as long as an ALU clause.
#[derive(Default)]
struct Clause {
    /// PV, and then PS.
    previous: [NodeId; 5],
    ar: NodeId,
}

struct Checker<'c, 's> {
    graph: &'c Graph<'c>,
    code: &'c Code<'c>,
    names: &'c Names<'c>,
    /// The places that belong to arrays, and so to no value.
    arrays: Places,
    flow: Flow<'c, 's>,
}

impl Checker<'_, '_> {
    fn walk(&mut self, program: Program) -> Result<()> {
        for input in self.graph.ids().take_while(|&id| self.graph.nodes[id].kind == Kind::Input) {
            let node = &self.graph.nodes[input];
            let register = self.graph.tuples[node.tuple].register.unwrap_or_default();
            self.write(Location::new(register.into(), node.channels.first().number()), input)?;
        }
        let unreadable = |complaint| Error::from(complaint).in_own_work();
        for cf in program.instructions() {
            let cf = cf.map_err(unreadable)?;
            let node = self.code.node_of_control(&cf);
            match cf.kind {
                CfKind::Alu(alu) => {
                    let mut clause = Clause::default();
                    program.groups(&alu).try_for_each(|group| self.group(&group.map_err(unreadable)?, &mut clause))?;
                    self.flow.state.forget_temporaries();
                }
                CfKind::Fetch(clause) => {
                    for fetch in program.fetches(&clause) {
                        let fetch = fetch.map_err(unreadable)?;
                        self.fetch(&fetch).map_err(at_word(fetch.word))?;
                    }
                    for gds in program.gds(&clause).filter(|_| HAS_GDS) {
                        let gds = gds.map_err(unreadable)?;
                        self.gds(&gds).map_err(at_word(gds.word))?;
                    }
                }
                CfKind::Transfer(transfer) => {
                    self.transfer(node, &transfer, cf.words[0]).map_err(at_word(cf.word()))?
                }
                CfKind::Flow { .. } => {}
            }
            if let Kind::Mark(..) = self.graph.nodes[node].kind {
                self.flow.pass_marks_through(node).map_err(at_word(cf.word()))?;
            }
        }
        Ok(())
    }

    fn expect(&self, found: NodeId, value: NodeId) -> Result<()> {
        let holds = found == self.names[value] || !self.flow.state.is_reached;
        if holds { Ok(()) } else { Err(fault("an instruction does not find the value of machine IR node", value)) }
    }

    /// `value` is `NONE` for a write of nothing that is wanted.
    fn write(&mut self, place: Location, value: NodeId) -> Result<()> {
        if self.arrays.has(place) {
            return Err(fault("an array is overwritten by machine IR node", value));
        }
        self.flow.state[place] = self.names[value];
        Ok(())
    }

    /// A group reads all its operands, and only then writes.
    fn group(&mut self, group: &Group, clause: &mut Clause) -> Result<()> {
        group.instructions().try_for_each(|alu| self.read_operands(alu, clause).map_err(at_word(alu.word)))?;
        clause.previous = Default::default();
        for (slot, alu) in group.by_slot() {
            let origin = self.code.origin_of_slot(alu.word);
            let kind = self.graph.nodes[origin.node].kind;
            let result = if kind.has_result() { origin.node } else { NodeId::NONE };
            if result.is_some() {
                clause.previous[Bounded(if alu.op.has(AluFlags::REDUCES) { 0 } else { slot })] = self.names[result];
            }
            if alu.loads_ar() {
                clause.ar = self.names[origin.operands[0]];
            }
            if let Some(register) = alu.destination().filter(|_| !matches!(kind, Kind::WriteArray { .. })) {
                self.write(Location::new(register.into(), alu.chan() as u32), result).map_err(at_word(alu.word))?;
            }
        }
        Ok(())
    }

    fn read_operands(&self, alu: &Alu, clause: &Clause) -> Result<()> {
        let origin = self.code.origin_of_slot(alu.word);
        for (operand, value) in alu.operands().zip(origin.operands).filter(|(_, value)| value.is_some()) {
            let found = match operand.source {
                Source::Gpr(gpr) if !operand.relative => {
                    self.flow.state[Location::new(gpr.into(), operand.chan.into())]
                }
                Source::Pv => clause.previous[Bounded(operand.chan)],
                Source::Ps => clause.previous[TRANS_SLOT],
                _ => NodeId::NONE,
            };
            self.expect(found, value)?;
        }
        match self.graph.nodes[origin.node].index().as_node() {
            Some(index) if alu.uses_ar() => self.expect(clause.ar, index),
            _ => Ok(()),
        }
    }

    /// Each value among `node`'s operands must be in the channel of `register` that its select names.
    fn read_register(&self, node: NodeId, register: u32, selects: [u8; 4]) -> Result<()> {
        for (operand, select) in self.graph.nodes[node].src.into_iter().zip(selects.map(u32::from)) {
            match self.graph.value_of(operand) {
                NodeId::NONE if operand == Src::ONE && select != swizzle::ONE => {
                    return Err(fault("a swizzle loses the constant of machine IR node", node));
                }
                NodeId::NONE => {}
                value if select < 4 => self.expect(self.flow.state[Location::new(register, select)], value)?,
                value => self.expect(NodeId::NONE, value)?,
            }
        }
        Ok(())
    }

    /// Each channel of `register` gets the result of `node` that its select names.
    fn write_register(&mut self, node: NodeId, register: u32, selects: [u8; 4]) -> Result<()> {
        for (channel, component) in (0..).zip(selects).filter(|&(_, select)| u32::from(select) != swizzle::MASKED) {
            let mut results = self.graph.results(node).iter();
            let result = results.find(|&result| self.graph.nodes[result].kind == Kind::Result { component });
            let value = match self.graph.nodes[node] {
                // It changes its operand in place, as it is meant to.
                cleared if matches!(cleared.kind, Kind::ClearValid(_)) => self.graph.value_of(cleared.src[0]),
                _ => result.unwrap_or_default(),
            };
            self.write(Location::new(register, channel), value)?;
        }
        Ok(())
    }

    fn fetch(&mut self, fetch: &Fetch) -> Result<()> {
        let node = self.code.node_of_fetch(fetch.word);
        self.read_register(node, fetch.source(), fetch.source_selects())?;
        self.write_register(node, fetch.destination(), fetch.destination_selects())
    }

    fn gds(&mut self, gds: &Gds) -> Result<()> {
        let node = self.code.node_of_fetch(gds.word);
        self.read_register(node, gds.source(), gds.source_selects())?;
        self.write_register(node, gds.destination(), gds.destination_selects())
    }

    fn transfer(&mut self, node: NodeId, transfer: &Transfer, word0: u32) -> Result<()> {
        for step in 0..transfer.burst {
            self.read_register(node.plus(step as u16), transfer.gpr + step, transfer.selects)?;
        }
        if transfer.is_export() {
            return Ok(());
        }
        let address = node.plus(1);
        self.read_register(address, export0::INDEX_GPR.get(word0), [0, 1, 2, 3])?;
        if self.graph.results(address).len() == 0 {
            Ok(())
        } else {
            self.write_register(address, transfer.gpr, transfer.selects)
        }
    }
}
