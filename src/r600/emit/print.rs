//! The scheduled code as text: its clauses and groups, with the node behind each result and operand.

use core::fmt::{Display, Formatter, Result};

use super::Code;
use crate::r600::decode::{AluClause, CfKind, Group, Program, Source, write_modifiers, write_operand};
use crate::r600::isa::swizzle;
use crate::r600::mir::{Channel, Graph, Kind, NodeId, print};

pub struct Schedule<'p> {
    /// The assembled program.
    pub words: &'p [u32],
    pub code: &'p Code<'p>,
    pub graph: &'p Graph<'p>,
    /// Whether its registers have been allocated. If not, the virtual ones are shown.
    pub has_registers: bool,
}

impl Display for Schedule<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let program = Program::new(self.words, self.code.generation());
        for cf in program.instructions().flatten() {
            let node = self.code.node_of_control(&cf);
            match cf.kind {
                CfKind::Alu(clause) => {
                    writeln!(f, "{}", clause.op.name())?;
                    program.groups(&clause).flatten().try_for_each(|group| self.write_group(f, &group, &clause))?;
                }
                CfKind::Fetch(clause) => {
                    writeln!(f, "{}", clause.op.name())?;
                    for fetch in program.fetches(&clause).flatten() {
                        let node = self.code.node_of_fetch(fetch.word);
                        write!(f, "         {}", fetch.op.name())?;
                        self.write_results(f, node, fetch.destination(), fetch.destination_selects())?;
                        self.write_reads(f, node, fetch.source(), fetch.source_selects())?;
                    }
                    for gds in program.gds(&clause).flatten() {
                        let node = self.code.node_of_fetch(gds.word);
                        write!(f, "         {}", gds.op.map_or("TF_WRITE", |op| op.name()))?;
                        self.write_results(f, node, gds.destination(), gds.destination_selects())?;
                        self.write_reads(f, node, gds.source(), gds.source_selects())?;
                    }
                }
                CfKind::Transfer(transfer) => {
                    for step in 0..transfer.burst {
                        write!(f, "{} {}", transfer.op.name(), transfer.base + step)?;
                        self.write_reads(f, node.plus(step as u16), transfer.gpr + step, transfer.selects)?;
                    }
                }
                CfKind::Flow { op, .. } => writeln!(f, "{}", op.name())?,
            }
            if let Kind::Mark(mark, _) = self.graph.nodes[node].kind {
                writeln!(f, "; {}", print::name_of(mark))?;
            }
        }
        Ok(())
    }
}

impl Schedule<'_> {
    fn write_value(&self, f: &mut Formatter<'_>, node: NodeId, register: u32, channel: u32) -> Result {
        let (channel, vreg) = (Channel::of_dword(channel), self.graph.nodes[node].vreg);
        if self.has_registers {
            write!(f, "{node}:R{register}.{channel}")
        } else {
            write!(f, "{node}:{vreg}.{channel}")
        }
    }

    fn write_group(&self, f: &mut Formatter<'_>, group: &Group, clause: &AluClause) -> Result {
        for (slot, alu) in group.by_slot() {
            let (origin, name) = (self.code.origin_of_slot(alu.word), alu.lds.map_or(alu.op.name(), |lds| lds.name()));
            let (opening, slot_name) =
                (if alu.word == group.word { '+' } else { ' ' }, "xyzwt".get(slot..=slot).unwrap_or("?"));
            write!(f, "    {opening} {slot_name}: {name} ")?;
            match alu.destination() {
                Some(gpr) if self.graph.nodes[origin.node].kind.has_result() => {
                    self.write_value(f, origin.node, gpr.into(), alu.chan() as u32)
                }
                Some(gpr) => {
                    let index = if alu.writes_relative() { "+AR" } else { "" };
                    write!(f, "R[{gpr}{index}].{}", Channel::of_dword(alu.chan() as u32))
                }
                None if origin.node.is_some() => origin.node.fmt(f),
                None => f.write_str(if alu.loads_ar() { "AR" } else { "__" }),
            }?;
            for (operand, node) in alu.operands().zip(origin.operands) {
                write_operand(f, operand, alu, group, clause, &|f| match operand.source {
                    _ if !node.is_some() => Ok(false),
                    Source::Gpr(gpr) => self.write_value(f, node, gpr.into(), operand.chan.into()).map(|()| true),
                    _ => write!(f, "{node}:").map(|()| false),
                })?;
            }
            write_modifiers(f, alu, slot)?;
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_results(&self, f: &mut Formatter<'_>, fetch: NodeId, register: u32, selects: [u8; 4]) -> Result {
        for result in self.graph.results(fetch).iter() {
            let is_here = |&(_, component): &(u32, u8)| self.graph.nodes[result].kind == Kind::Result { component };
            for (channel, _) in (0..).zip(selects).filter(is_here) {
                f.write_str(" ")?;
                self.write_value(f, result, register, channel)?;
            }
        }
        f.write_str(" <-")
    }

    fn write_reads(&self, f: &mut Formatter<'_>, node: NodeId, register: u32, selects: [u8; 4]) -> Result {
        for (operand, select) in self.graph.nodes[node].src.into_iter().zip(selects.map(u32::from)) {
            f.write_str(" ")?;
            match (self.graph.value_of(operand), select) {
                (_, swizzle::ZERO) => f.write_str("0"),
                (_, swizzle::ONE) => f.write_str("1.0"),
                (NodeId::NONE, _) => f.write_str("_"),
                (value, channel) => self.write_value(f, value, register, channel),
            }?;
        }
        writeln!(f)
    }
}
