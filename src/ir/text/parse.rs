//! Reads text into records, line by line. Edges and phis are finished afterwards, in `edges`.

use super::attributes::{self, named};
use super::line::{Line, lines};
use super::literal::{Literal, parse_type, unescape};
use super::{KEYWORD, VERSION, enables, has_one_type, implied_type, name_in};
use crate::arena::{Arena, List, Map, Scratch};
use crate::error::{Detail, Error, Place, Result};
use crate::ir::{Ir, Op, Record, SpecConstant, Stage, Traits, Type, Value};

/// Whether `bytes` begin as text IR does, comments apart.
pub fn is_text(bytes: &[u8]) -> bool {
    // GLSL is told by its first letter, and then need not be decoded.
    if bytes.trim_ascii_start().first().is_some_and(|first| first.is_ascii_graphic() && !b";k".contains(first)) {
        return false;
    }
    let start = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    lines(start).next().is_some_and(|mut line| line.eat_word(KEYWORD))
}

/// Reads and verifies text IR, of either level. An error names the line.
pub fn parse<'a>(text: &[u8], arena: &'a Arena<'a>, scratch: Scratch<'_>) -> Result<Ir<'a>> {
    let mut ir = Ir::new(arena, Stage::Vertex)?;
    parse_into(&mut ir, text, Value::NONE, scratch).map(|_| ir)
}

/// Reads text again, over `ir`, and gives the line that made `value` the first time.
#[cfg(all(feature = "r600", feature = "text"))]
pub(crate) fn origin(value: Value, ir: &mut Ir, text: &[u8], scratch: Scratch) -> Result<Place> {
    parse_into(ir, text, value, scratch).map(Place::Line)
}

/// Gives the line of `sought`.
fn parse_into(ir: &mut Ir, text: &[u8], sought: Value, scratch: Scratch) -> Result<u32> {
    let text = str::from_utf8(text).map_err(|_| Error::invalid("text IR must be UTF-8"))?;
    let mut lines = lines(text);
    let (mut first, mut second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    version(&mut first).map_err(on_line(first.number.max(1)))?;
    let stage = if second.eat_word("shader") { named(Stage::ALL, Stage::name, second.word()) } else { None };
    let stage = stage.ok_or(Error::invalid("`shader` and a stage must follow the version line"));
    ir.start(stage.map_err(on_line(second.number.max(first.number)))?)?;
    // The text has its own return.
    ir.remove(ir.prev(Value::NONE));
    ir.truncate(0);
    ir.edit(scratch, |ir, scratch| {
        let mut parser = Parser::new(ir, scratch)?;
        parser.on(second, Parser::header)?;
        lines.try_for_each(|line| parser.on(line, Parser::line))?;
        parser.finish_edges(scratch)?;
        let verified = parser.ir.verify_input(scratch);
        verified.map(|_| parser.line_of(sought)).map_err(|error| match error.place() {
            Place::Value(value) => error.moved_to(Place::Line(parser.line_of(Value::new(value as u16)))),
            _ => error,
        })
    })
}

fn version(line: &mut Line) -> Result<()> {
    if !line.eat_word(KEYWORD) {
        return Err(Error::invalid("text IR starts with `kiln-ir` and a version"));
    }
    match line.number()? {
        VERSION => line.finish(),
        other => Err(Error::unsupported("text IR version").naming(Detail::Number(other))),
    }
}

pub(super) fn on_line(number: u32) -> impl Fn(Error) -> Error {
    move |error| error.at(Place::Line(number))
}

#[derive(Clone, Copy)]
pub(super) enum Operand<'t> {
    Value(Value),
    Literal(Literal<'t>),
}

/// A phi whose inputs are read once every name and edge is known.
#[derive(Clone, Copy, Default)]
pub(super) struct OpenPhi<'t> {
    pub phi: Value,
    pub block: Value,
    pub inputs: Line<'t>,
}

pub(super) struct Parser<'p, 'a, 't, 's> {
    pub ir: &'p mut Ir<'a>,
    /// Values, declarations and labels, with their sigils. A label has a record from its first mention.
    pub names: Map<'s, &'t str, Value>,
    pub phis: List<'s, OpenPhi<'t>>,
    constants: Map<'s, (u32, u64), Value>,
    /// The line that made each record.
    lines: List<'s, u32>,
    bytes: List<'s, u8>,
    /// The current block, once the body has begun.
    block: Value,
}

impl<'p, 'a, 't, 's> Parser<'p, 'a, 't, 's> {
    fn new(ir: &'p mut Ir<'a>, scratch: Scratch<'s>) -> Result<Self> {
        let (names, constants) = (Map::new(scratch), Map::new(scratch));
        let (phis, lines, bytes) = (scratch.list(0)?, scratch.list(0)?, scratch.list(0)?);
        Ok(Self { ir, names, phis, constants, lines, bytes, block: Value::NONE })
    }

    /// Does `work` on a whole line, which its errors and new records are then ascribed to.
    pub(super) fn on(
        &mut self,
        mut line: Line<'t>,
        work: impl FnOnce(&mut Self, &mut Line<'t>) -> Result<()>,
    ) -> Result<()> {
        let number = line.number;
        work(self, &mut line).and_then(|()| line.finish()).map_err(on_line(number))?;
        self.ascribe(number)
    }

    /// Says which line the newest records come from.
    pub(super) fn ascribe(&mut self, line: u32) -> Result<()> {
        self.lines.resize(self.ir.record_count(), line)
    }

    pub(super) fn line_of(&self, value: Value) -> u32 {
        self.lines.get(usize::from(value.id())).copied().unwrap_or_default()
    }

    fn header(&mut self, line: &mut Line<'t>) -> Result<()> {
        if let Some(name) = line.string()? {
            let name = self.name(name)?;
            self.ir[Value::ENTRY].set_name(name);
        }
        attributes::parse_info(line, self.ir.info_mut())
    }

    fn line(&mut self, line: &mut Line<'t>) -> Result<()> {
        if let Some(label) = line.word_before(':') {
            self.begin_block(label, line)?;
            if line.is_empty() {
                return Ok(());
            }
        }
        let result = line.word_before('=');
        if result.is_none() && line.eat_word(enables::KEYWORD) {
            return enables::parse(line, self.ir, &mut self.bytes);
        }
        let op = named(Op::ALL, Op::name, line.word()).ok_or(Error::invalid("the opcode is unknown"))?;
        let sigil = if op.is(Traits::BLOB) { '@' } else { '%' };
        if result.is_some_and(|result| !result.starts_with(sigil)) {
            return Err(Error::invalid("a value's name starts with `%`, and a declaration's with `@`"));
        }
        if !self.block.is_some() && !op.is(Traits::GLOBAL) {
            self.block = Value::ENTRY;
        }
        let value = match op {
            Op::Variable => self.variable(result.unwrap_or_default(), line),
            Op::SpecConst => self.spec_constant(result.unwrap_or_default(), line),
            Op::Mode if result.is_none() => return self.ir.declare_mode(attributes::parse_mode(line)?),
            Op::Initial if result.is_none() => self.initial(line),
            Op::Jump | Op::Branch => self.terminator(op, line),
            Op::Phi => self.phi(line),
            Op::Layout => self.layout(line),
            _ if op.is_any(Traits::GLOBAL | Traits::LABEL) => {
                Err(Error::invalid("constants and labels are not instructions"))
            }
            _ => self.instruction(op, line),
        }?;
        result.map_or(Ok(()), |name| self.define(name, value))
    }

    fn define(&mut self, name: &'t str, value: Value) -> Result<()> {
        self.names.insert(name, value)?.map_or(Ok(()), |_| Err(Error::invalid("the name is defined twice")))
    }

    pub(super) fn is_placed(&self, label: Value) -> bool {
        label == Value::ENTRY || self.ir.prev(label).is_some()
    }

    fn label(&mut self, name: &'t str) -> Result<Value> {
        if name.is_empty() || name.starts_with(['%', '@']) {
            return Err(Error::invalid("a block's name is missing"));
        } else if let Some(label) = self.names.get(name) {
            return Ok(label);
        }
        let label = self.ir.add(Record::new(Op::Block, Type::VOID, []))?;
        self.define(name, label).map(|()| label)
    }

    /// Says that a label is the `op` of `owner`, unless it has a kind already.
    pub(super) fn give_kind(&mut self, label: Value, op: Op, owner: Value) {
        if self.ir[label].op() == Op::Block {
            self.ir.overwrite(label, Record::new(op, Type::VOID, [owner]));
        }
    }

    fn begin_block(&mut self, name: &'t str, line: &mut Line<'t>) -> Result<()> {
        if !self.block.is_some() {
            self.block = Value::ENTRY;
            return self.define(name, Value::ENTRY);
        }
        let label = self.label(name)?;
        if self.is_placed(label) {
            return Err(Error::invalid("the name is defined twice"));
        }
        self.ir.link(label, Value::NONE);
        self.block = label;
        self.ascribe(line.number)?;
        self.lines[label] = line.number;
        if line.eat_word("loop") {
            let exit = self.merge(line)?;
            let header = attributes::parse_instruction(line, self.ir, Record::new(Op::Loop, Type::VOID, [exit]))?;
            self.ir.overwrite(label, header);
            self.give_kind(exit, Op::Exit, label);
        }
        Ok(())
    }

    fn merge(&mut self, line: &mut Line<'t>) -> Result<Value> {
        if line.eat_word("merge") { self.label(line.word()) } else { Ok(Value::NONE) }
    }

    fn terminator(&mut self, op: Op, line: &mut Line<'t>) -> Result<Value> {
        if op == Op::Jump {
            let target = self.label(line.word())?;
            return self.ir.insert(Record::new(op, Type::VOID, [target]), Value::NONE);
        }
        let condition = self.required_operand(line)?;
        let mut operands = [self.resolve(condition, Type::BOOL)?; 4];
        for target in &mut operands[1..3] {
            line.expect(',', "a branch has a condition and two targets")?;
            *target = self.label(line.word())?;
        }
        operands[3] = self.merge(line)?;
        let branch = self.ir.insert(Record::new(op, Type::VOID, operands), Value::NONE)?;
        self.give_kind(operands[3], Op::Merge, branch);
        Ok(branch)
    }

    fn phi(&mut self, line: &mut Line<'t>) -> Result<Value> {
        let ty = line.word_as(parse_type).ok_or(Error::invalid("a phi needs its type"))?;
        let phi = self.ir.insert(Record::new(Op::Phi, ty, []), Value::NONE)?;
        self.phis.push(OpenPhi { phi, block: self.block, inputs: core::mem::take(line) })?;
        Ok(phi)
    }

    fn instruction(&mut self, op: Op, line: &mut Line<'t>) -> Result<Value> {
        let record = self.record(op, line)?;
        let record = attributes::parse_instruction(line, self.ir, record)?;
        self.ir.insert(record, Value::NONE)
    }

    /// Reads a type and operands.
    fn record(&mut self, op: Op, line: &mut Line<'t>) -> Result<Record> {
        const TOO_MANY: Error = Error::limit(Record::MAX_OPERANDS as u32, "operands of an instruction");
        let ty = line.word_as(parse_type);
        let mut written = heapless::Vec::<Operand, { Record::MAX_OPERANDS }>::new();
        written.extend(self.operand(line)?);
        while line.eat(',') {
            written.push(self.required_operand(line)?).map_err(|_| TOO_MANY)?;
        }
        let known_types = written.iter().filter_map(|operand| match operand {
            Operand::Value(value) => Some(self.ir[*value].ty()),
            Operand::Literal(literal) => literal.ty,
        });
        let context = known_types.chain(ty).find(|&ty| has_one_type(op) && (ty.is_float() || ty.is_int()));
        let mut operands = [Value::NONE; Record::MAX_OPERANDS];
        for (value, &operand) in operands.iter_mut().zip(&written) {
            *value = self.resolve(operand, context.unwrap_or_default().scalar())?;
        }
        let operands = operands.get(..written.len()).unwrap_or_default();
        let ty = ty.unwrap_or_else(|| implied_type(self.ir, op, operands));
        self.ir.with_operands(Record::new(op, ty, []), operands)
    }

    fn operand(&mut self, line: &mut Line<'t>) -> Result<Option<Operand<'t>>> {
        let value = if let Some(name) = line.string()? {
            self.name(name)?
        } else if let Some(name) = line.word_as(|word| word.starts_with(['%', '@']).then_some(word)) {
            self.names.get(name).ok_or(Error::invalid("an operand is not defined above"))?
        } else if line.eat_word("_") {
            Value::NONE
        } else {
            return Ok(Literal::parse(line)?.map(Operand::Literal));
        };
        Ok(Some(Operand::Value(value)))
    }

    pub(super) fn required_operand(&mut self, line: &mut Line<'t>) -> Result<Operand<'t>> {
        self.operand(line)?.ok_or(Error::invalid("an operand is missing"))
    }

    /// A constant with no type of its own gets that of `context`, unless it is void.
    pub(super) fn resolve(&mut self, operand: Operand, context: Type) -> Result<Value> {
        let record = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Literal(literal) => literal.record(context)?,
        };
        let key = (record.head(), record.bits());
        if let Some(known) = self.constants.get(key) {
            return Ok(known);
        }
        let constant = self.ir.insert(record, Value::ENTRY)?;
        self.constants.insert(key, constant).map(|_| constant)
    }

    fn name(&mut self, string: &str) -> Result<Value> {
        unescape(string, &mut self.bytes)?;
        self.ir.declare_name(&self.bytes)
    }

    fn variable(&mut self, symbol: &str, line: &mut Line<'t>) -> Result<Value> {
        let (mut name, mut layout) = (None, Value::NONE);
        let variable = attributes::parse_variable(line, |key, line| {
            let field = match key {
                "name" => name.insert(Value::NONE),
                "layout" => &mut layout,
                _ => return Ok(false),
            };
            *field = self.named_operand(line)?;
            Ok(true)
        })?;
        let name = self.name_or_symbol(name, symbol)?;
        self.ir.declare_variable(&variable, name, layout)
    }

    fn spec_constant(&mut self, symbol: &str, line: &mut Line<'t>) -> Result<Value> {
        let default = Literal::parse(line)?.map(|literal| literal.record(Type::VOID)).transpose()?;
        let default = default.ok_or(Error::invalid("a specialisation constant needs its default"))?;
        let (mut constant, mut name) = (SpecConstant { default: default.bits().into(), ..Default::default() }, None);
        while !line.is_empty() {
            match line.word_before('=') {
                Some("name") => name = Some(self.named_operand(line)?),
                key => attributes::parse_spec_constant(line, key, &mut constant)?,
            }
        }
        let name = self.name_or_symbol(name, symbol)?;
        self.ir.declare_spec_constant(default.ty(), &constant, name)
    }

    fn name_or_symbol(&mut self, name: Option<Value>, symbol: &str) -> Result<Value> {
        match (name, name_in(symbol)) {
            (Some(name), _) => Ok(name),
            (None, "") => Ok(Value::NONE),
            (None, implied) => self.ir.declare_name(implied.as_bytes()),
        }
    }

    /// An operand of a declaration.
    fn named_operand(&mut self, line: &mut Line<'t>) -> Result<Value> {
        let operand = self.required_operand(line)?;
        self.resolve(operand, Type::VOID)
    }

    fn initial(&mut self, line: &mut Line<'t>) -> Result<Value> {
        let block = self.named_operand(line)?;
        super::initial::parse(line, &mut self.bytes)?;
        self.ir.declare_initial_bytes(block, &self.bytes)
    }

    fn layout(&mut self, line: &mut Line<'t>) -> Result<Value> {
        let mut record = Record::new(Op::Layout, Type::VOID, []);
        if line.eat_word("joins") {
            let first = self.named_operand(line)?;
            let name = if line.eat_word("as") { self.named_operand(line)? } else { Value::NONE };
            line.expect(',', "a comma follows what a layout joins")?;
            record = Record::new(Op::Layout, Type::VOID, [name, first]);
        }
        super::layout::parse(line, &mut self.bytes)?;
        self.ir.declare(record, &self.bytes)
    }
}
