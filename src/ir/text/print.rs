//! Writes IR as text.

use crate::ir::views::Branch;
use core::fmt::{self, Display, Formatter};

use super::edges::Edges;
use super::literal::{write_constant, write_string};
use super::{KEYWORD, VERSION, attributes, enables, implied_type, initial, is_label, layout};
use crate::arena::{Map, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Traits, Type, Value};

/// A shader's text, for `Display`. Values and blocks are numbered from the top, so equal shaders print alike.
pub struct Text<'t> {
    ir: &'t Ir<'t>,
    /// What tells a record from the others of its kind. For a variable, 0 says that its name is enough.
    numbers: Table<'t, u16>,
    edges: Edges<'t>,
}

impl<'t> Text<'t> {
    /// Prepares to print `ir`.
    pub fn new(ir: &'t Ir<'t>, scratch: Scratch<'t>) -> Result<Self> {
        let mut text = Text { ir, numbers: scratch.table(ir.record_count(), 0)?, edges: Edges::find(ir, scratch)? };
        scratch.scope(|scratch| text.number_declarations(scratch))?;
        let (mut values, mut labels, mut block) = (0, 0, Value::ENTRY);
        for value in ir.body() {
            if is_label(ir, value) && !text.is_implied(value) {
                labels += 1;
                (text.numbers[value], block) = (labels, value);
            } else if has_result(ir, value) {
                values += 1;
                text.numbers[value] = values;
            } else if ir[value].op() == Op::Branch {
                for arm in [1, 2].map(|place| ir.operand(value, place)) {
                    if text.is_implied(arm) {
                        text.edges.sources[ir.next(arm)] = block;
                    }
                }
            }
        }
        ir.faults().check().and(scratch.faults().check()).map(|()| text)
    }

    fn number_declarations(&mut self, scratch: Scratch) -> Result<()> {
        let (ir, mut seen, mut declarations) = (self.ir, Map::new(scratch), 0);
        for value in ir.globals().filter(|&value| is_declaration(ir, value)) {
            let name = self.plain_name(value);
            if name.is_empty() || seen.insert(name, ())?.is_some() {
                declarations += 1;
                self.numbers[value] = declarations;
            }
        }
        Ok(())
    }

    /// Whether `label` begins an empty arm that the parser would put back. Such an arm is left out.
    fn is_implied(&self, label: Value) -> bool {
        let ir = self.ir;
        let target_of = |arm: Value| {
            let jump = &ir[ir.next(arm)];
            (jump.op() == Op::Jump)
                .then(|| jump.target())
                .filter(|&target| matches!(ir[target].op(), Op::Merge | Op::Exit))
        };
        let Some(target) = target_of(label) else { return false };
        let (before, owner) = (&ir[ir.prev(label)], &ir[ir.operand(label, 0)]);
        match ir[label].op() {
            // A phi could not tell two such arms with one target apart.
            Op::Block => {
                before.op() == Op::Branch
                    && before.branch().then == label
                    && target_of(before.branch().other) != Some(target)
            }
            Op::Else if owner.op() == Op::Branch => {
                let Branch { other, merge, .. } = owner.branch();
                other == label && merge.is_some() && ir.next(ir.next(label)) == merge
            }
            _ => false,
        }
    }

    /// A variable's name, if it can stand in a symbol.
    fn plain_name(&self, declaration: Value) -> &'t str {
        let ir = self.ir;
        let name = ir.operand(declaration, 0);
        let name = if ir[declaration].op() != Op::Layout && name.is_some() { ir.blob(name) } else { &[] };
        let is_plain = name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        str::from_utf8(name).ok().filter(|_| is_plain).unwrap_or_default()
    }

    fn operand(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            let (ir, number) = (self.ir, self.numbers[value]);
            match ir[value].op() {
                _ if !value.is_some() => f.write_str("_"),
                Op::Const | Op::Undef => write_constant(f, &ir[value]),
                Op::Name => write_string(f, ir.blob(value)),
                Op::Entry => f.write_str("entry"),
                op if op.is(Traits::GLOBAL) && number == 0 => write!(f, "@{}", self.plain_name(value)),
                op if op.is(Traits::GLOBAL) => write!(f, "@{}.{number}", self.plain_name(value)),
                op if op.is(Traits::LABEL) => write!(f, "{}{number}", op.name()),
                _ => write!(f, "%{number}"),
            }
        })
    }

    fn write_declaration(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let ir = self.ir;
        write!(f, "{} = {}", self.operand(value), ir[value].op().name())?;
        if ir[value].op() != Op::Layout {
            if let Some(constant) = ir.spec_constant(value) {
                f.write_str(" ")?;
                write_constant(f, &Record::constant(ir[value].ty(), constant.default.get()))?;
                attributes::write_spec_constant(f, &constant)?;
            } else {
                attributes::write_variable(f, ir.variable(value))?;
            }
            let (name, layout) = (ir.operand(value, 0), ir.operand(value, 1));
            if name.is_some() && self.plain_name(value).is_empty() {
                write!(f, " name={}", self.operand(name))?;
            }
            if layout.is_some() {
                write!(f, " layout={}", self.operand(layout))?;
            }
        } else {
            if let [name, first] = *ir.operands(value) {
                write!(f, " joins {} as {},", self.operand(first), self.operand(name))?;
            }
            layout::write(f, ir.blob(value))?;
        }
        writeln!(f)
    }

    fn write_type_and_operands(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let (record, operands) = (&self.ir[value], self.ir.operands(value));
        if record.ty() != implied_type(self.ir, record.op(), operands) {
            write!(f, " {}", record.ty())?;
        }
        operands
            .iter()
            .enumerate()
            .try_for_each(|(index, &operand)| write!(f, "{}{}", gap(index), self.operand(operand)))
    }

    fn write_merge(&self, f: &mut Formatter, merge: Value) -> fmt::Result {
        if merge.is_some() { write!(f, " merge {}", self.operand(merge)) } else { Ok(()) }
    }

    fn write_label(&self, f: &mut Formatter, label: Value) -> fmt::Result {
        write!(f, "{}:", self.operand(label))?;
        if self.ir[label].op() == Op::Loop {
            f.write_str(" loop")?;
            self.write_merge(f, self.ir[label].exit())?;
            attributes::write_instruction(f, self.ir, &self.ir[label])?;
        }
        writeln!(f)
    }

    fn write_phi(&self, f: &mut Formatter, block: Value, phi: Value) -> fmt::Result {
        write!(f, " {}", self.ir[phi].ty())?;
        for (edge, &input) in self.ir.operands(phi).iter().enumerate() {
            let jump = self.edges.jumps_to(block).find(|&jump| usize::from(self.ir[jump].immediate()) == edge);
            let source = self.edges.sources[jump.unwrap_or_default()];
            write!(f, "{}[{}: {}]", gap(edge), self.operand(source), self.operand(input))?;
        }
        Ok(())
    }

    fn write_instruction(&self, f: &mut Formatter, block: Value, value: Value) -> fmt::Result {
        let (ir, record) = (self.ir, &self.ir[value]);
        f.write_str("    ")?;
        if has_result(ir, value) {
            write!(f, "{} = ", self.operand(value))?;
        }
        f.write_str(record.op().name())?;
        match record.op() {
            Op::Phi => self.write_phi(f, block, value)?,
            Op::Jump => write!(f, " {}", self.operand(record.target()))?,
            Op::Branch => {
                let Branch { condition, then, other, merge } = record.branch();
                let [then, other] =
                    [then, other].map(|arm| if self.is_implied(arm) { ir[ir.next(arm)].target() } else { arm });
                write!(f, " {}, {}, {}", self.operand(condition), self.operand(then), self.operand(other))?;
                self.write_merge(f, merge)?;
            }
            _ => {
                self.write_type_and_operands(f, value)?;
                attributes::write_instruction(f, ir, record)?;
            }
        }
        writeln!(f)
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ir = self.ir;
        write!(f, "{KEYWORD} {VERSION}\nshader {}", ir.stage().name())?;
        if ir[Value::ENTRY].name().is_some() {
            write!(f, " {}", self.operand(ir[Value::ENTRY].name()))?;
        }
        attributes::write_info(f, ir.info())?;
        writeln!(f)?;
        ir.enables().map_or(Ok(()), |list| enables::write(f, list))?;
        ir.modes().try_for_each(|mode| attributes::write_mode(f, mode))?;
        ir.globals()
            .filter(|&value| is_declaration(ir, value))
            .try_for_each(|value| self.write_declaration(f, value))?;
        ir.globals()
            .filter(|&value| ir[value].op() == Op::Initial)
            .try_for_each(|value| initial::write(f, self.operand(ir.operand(value, 0)), ir.blob(value)))?;
        let mut block = Value::ENTRY;
        self.write_label(f, block)?;
        for value in ir.body() {
            if is_label(ir, value) {
                block = value;
            }
            match block == value {
                _ if self.is_implied(block) => {}
                true => self.write_label(f, value)?,
                false => self.write_instruction(f, block, value)?,
            }
        }
        Ok(())
    }
}

/// Names are written where they are used, and modes and initial values have no symbol.
fn is_declaration(ir: &Ir, value: Value) -> bool {
    ir[value].op().is(Traits::BLOB) && !matches!(ir[value].op(), Op::Name | Op::Mode | Op::Initial)
}

fn has_result(ir: &Ir, value: Value) -> bool {
    ir[value].ty() != Type::VOID || ir[value].is_pure()
}

fn gap(index: usize) -> &'static str {
    if index == 0 { " " } else { ", " }
}
