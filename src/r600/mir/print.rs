//! The machine IR as text, for people and file tests. It is not read back, and may change in any version.

use core::fmt::{Display, Formatter, Result};

use super::{
    Channel, Class, Fetch, FetchMode, Flags, Graph, Kind, Mark, Modifiers, Node, NodeId, PhiRole, Src, VirtualRegister,
};
use crate::arena::Id;
use crate::r600::isa::{AluFlags, AluOp, fetch0, operand, sel};

impl Display for NodeId {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "%{}", self.index())
    }
}

impl Display for VirtualRegister {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "v{}", self.index())
    }
}

impl Display for Channel {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(["x", "y", "z", "w"][*self])
    }
}

impl Display for Graph<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        // The copies' hints are in order, so one walk finds them all.
        let (mut depth, mut copies) = (0, self.hints.iter().filter(|hint| hint.role == PhiRole::Edge).peekable());
        for id in self.ids() {
            let (node, copy) = (&self.nodes[id], copies.next_if(|hint| hint.node == id));
            let mark = if let Kind::Mark(mark, _) = node.kind { Some(mark) } else { None };
            depth -= usize::from(matches!(mark, Some(Mark::Else | Mark::EndIf | Mark::EndLoop)));
            if node.kind != Kind::Dead {
                write!(f, "{:indent$}", "", indent = 4 * depth)?;
                self.write_node(f, id, node)?;
                copy.map_or(Ok(()), |copy| write!(f, " -> {}", copy.phi))?;
                writeln!(f)?;
            }
            depth += usize::from(matches!(mark, Some(Mark::If | Mark::Else | Mark::Loop { .. })));
        }
        Ok(())
    }
}

fn write_flag(f: &mut Formatter<'_>, name: &str, is_set: bool) -> Result {
    if is_set { write!(f, " {name}") } else { Ok(()) }
}

impl Graph<'_> {
    fn write_node(&self, f: &mut Formatter<'_>, id: NodeId, node: &Node) -> Result {
        if !matches!(node.kind, Kind::Mark(..) | Kind::Export(_) | Kind::Barrier { .. } | Kind::Emit { .. }) {
            write!(f, "{id} {} ", if node.has_any(Flags::FOLLOWS) { '&' } else { '=' })?;
        }
        self.write_kind(f, node)?;
        let is_float = matches!(node.kind.issue(), super::Issue::InGroup(op) if op.has(AluFlags::FLOAT_IN));
        let count = node.src.iter().rposition(|&src| src != Src::NONE).map_or(0, |last| last + 1);
        for (at, src) in node.src.into_iter().take(count).enumerate() {
            f.write_str(if at == 0 { " " } else { ", " })?;
            self.write_operand(f, src, is_float)?;
        }
        if let Kind::Alu(alu) = node.kind {
            f.write_str(["", " *2", " *4", " /2"][Channel::of_dword(alu.modifiers.scale())])?;
            write_flag(f, "clamp", alu.modifiers.contains(Modifiers::CLAMP))?;
            if alu.next_term.is_some() {
                write!(f, " term_of={}", alu.next_term)?;
            }
        }
        self.write_constraints(f, id, node)
    }

    fn write_kind(&self, f: &mut Formatter<'_>, node: &Node) -> Result {
        match node.kind {
            Kind::Dead => f.write_str("dead"),
            Kind::Token => f.write_str("token"),
            Kind::Input => write!(f, "input R{}", self.tuples[node.tuple].register.unwrap_or_default()),
            Kind::Phi { .. } => f.write_str("phi"),
            Kind::Alu(super::Alu { op, .. }) | Kind::Test(op) => f.write_str(op.name()),
            Kind::WriteArray { register } => write!(f, "{} to R{register}:", AluOp::Mov.name()),
            Kind::Fetch(fetch) => self.write_fetch(f, fetch),
            Kind::ClearValid(_) => f.write_str("clear_valid"),
            Kind::Write { waits_for_writes, .. } => {
                f.write_str("write").and_then(|()| write_flag(f, "waits", waits_for_writes))
            }
            Kind::Emit { op, stream } => write!(f, "{} {stream}", op.name()),
            Kind::Address => f.write_str("address"),
            Kind::Lds(op) => f.write_str(op.name()),
            Kind::Gds { mode, .. } => {
                f.write_str("gds").and_then(|()| write_flag(f, "valid_pixels", mode.contains(FetchMode::VALID_PIXELS)))
            }
            Kind::LoadIndex { register } => write!(f, "load_index{}", register - 1),
            Kind::Result { component } => write!(f, "result {component}"),
            Kind::Export(export) => {
                let kind = ["pixel", "position", "parameter"].get(usize::from(export.kind)).unwrap_or(&"?");
                write!(f, "export{} {kind}{}", if export.is_done { "_done" } else { "" }, export.base)
            }
            Kind::Mark(mark, phis) => {
                f.write_str(name_of(mark))?;
                phis.iter().filter(|_| mark != Mark::If).try_for_each(|phi| write!(f, " {phi}"))
            }
            Kind::Barrier { waits_for_workgroup, waits_for_writes } => {
                f.write_str("barrier")?;
                write_flag(f, "workgroup", waits_for_workgroup)?;
                write_flag(f, "writes", waits_for_writes)
            }
        }
    }

    fn write_fetch(&self, f: &mut Formatter<'_>, fetch: Fetch) -> Result {
        write!(f, "{} resource={}", fetch.op.name(), fetch0::RESOURCE.get(self.words[fetch.words][0]))?;
        write_flag(f, "vtx", fetch.mode.contains(FetchMode::VERTEX_CACHE))?;
        write_flag(f, "valid_pixels", fetch.mode.contains(FetchMode::VALID_PIXELS))?;
        write_flag(f, "waits", fetch.mode.contains(FetchMode::WAITS_FOR_WRITES))
    }

    fn write_constraints(&self, f: &mut Formatter<'_>, id: NodeId, node: &Node) -> Result {
        if !node.channels.is_all() {
            write!(f, " .{}", node.channels.first())?;
        }
        if node.tuple.is_some() {
            write!(f, " tuple={}", node.tuple.index())?;
        }
        if node.vreg != VirtualRegister::of(id) {
            write!(f, " in {}", node.vreg)?;
        }
        if node.overwrites.is_some() {
            write!(f, " overwrites={}", node.overwrites)?;
        }
        write_flag(f, "starts_region", node.has_any(Flags::STARTS_REGION))?;
        write_flag(
            f,
            "unused",
            node.kind.has_result() && node.uses == 0 && !node.has_any(Flags::KEEP | Flags::LEADS | Flags::FOLLOWS),
        )
    }

    fn write_operand(&self, f: &mut Formatter<'_>, src: Src, is_float: bool) -> Result {
        let (bar, index) =
            (if src.is_absolute() { "|" } else { "" }, if operand::REL.is_set(src.field()) { "+AR" } else { "" });
        let (selector, channel) = (src.selector(), src.channel());
        write!(f, "{}{bar}", if src.is_negated() { "-" } else { "" })?;
        match (src.class(), src.unmodified()) {
            (_, Src::NONE) => f.write_str("_"),
            (Class::Node, _) => src.as_node().unwrap_or_default().fmt(f),
            (Class::Literal, _) => match self.literals[src.literal_id()] {
                bits if is_float && f32::from_bits(bits).is_normal() => write!(f, "{:?}", f32::from_bits(bits)),
                bits => write!(f, "{bits:#x}"),
            },
            (Class::Constant, _) if selector >= sel::CONSTANT_FILE => {
                write!(f, "C[{}{index}].{channel}", selector - sel::CONSTANT_FILE)
            }
            (Class::Constant, _) => write!(f, "CB{}[{}].{channel}", src.constant().bank, src.constant().index),
            (_, Src::ZERO) => f.write_str("0"),
            (_, Src::ONE) => f.write_str("1.0"),
            (_, Src::HALF) => f.write_str("0.5"),
            (_, Src::ONE_INT) => f.write_str("1"),
            (_, Src::MINUS_ONE_INT) => f.write_str("-1"),
            _ if src.is_in_array() => write!(f, "R[{selector}{index}].{channel}"),
            _ if selector >= sel::PARAMETER => write!(f, "P{}.{channel}", selector - sel::PARAMETER),
            _ => write!(f, "SEL{selector}"),
        }?;
        f.write_str(bar)
    }
}

pub fn name_of(mark: Mark) -> &'static str {
    match mark {
        Mark::If => "if",
        Mark::Else => "else",
        Mark::EndIf => "end_if",
        Mark::Loop { skips_helpers: false } => "loop",
        Mark::Loop { skips_helpers: true } => "loop skips_helpers",
        Mark::Break => "break",
        Mark::EndLoop => "end_loop",
    }
}
