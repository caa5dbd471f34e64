//! Turns any reducible graph into canonical form, in which each loop has one preheader, one latch and one exit block.
//!
//! The blocks are emitted again through [`Flow`], down the dominator tree. A back edge leaves a scope that ends at the
//! latch, and a forward edge to a shared block leaves a scope that ends just before it. Nothing is copied twice, so a
//! barrier is reached as before. Values that cross blocks travel in variables.
//!
//! Needs: verified IR of either level. Gives: canonical IR, which is not folded and has dead values.
//! Cost: nothing for canonical IR; otherwise a dominator tree and a copy of the shader. Out of room: nothing has changed.

mod graph;

use super::edit::add_or_undo;
use super::{Changed, Context, Step};
use crate::Passes;
use crate::arena::{List, Scratch, Table};
use crate::bounded::MustFit;
use crate::error::Result;
use crate::ir::views::Branch;
use crate::ir::{
    Builder, Flow, Initial, Level, LoopHints, Op, Record, Region, Rewrites, Scope, Traits, Type, Value, Var,
};
use graph::Block;

/// Where an old record's result is to be found.
#[derive(Clone, Copy, Default)]
struct Whereabouts {
    block: Value,
    copy: Value,
    region: Region,
    /// Its components, if another block uses it.
    carrier: Option<Var>,
    /// For a phi, what the latest edge brought.
    incoming: Var,
    /// For a label: the scope that a forward edge leaves, and the one that a back edge leaves.
    scopes: [Scope; 2],
    /// For a label: it follows the loop with this header directly.
    follows: Value,
}

#[derive(Clone, Copy, Default)]
enum Task {
    Block(Value),
    /// The second arm of a branch.
    Else(Value),
    #[default]
    EndIf,
    EndScope,
    /// With the header of the loop around it.
    EndLoop(Value),
}

struct Emitter<'b, 'a, 's> {
    flow: Flow<'b, 'a, 's>,
    blocks: Table<'s, Block>,
    whereabouts: Table<'s, Whereabouts>,
    tasks: List<'s, Task>,
    values: List<'s, Value>,
    /// The header of the innermost open loop.
    header: Value,
    loops: u32,
}

pub(crate) const STEP: Step = Step::new(Passes::CANONICALIZE_LOOPS, run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    if cx.ir.level == Level::Canonical {
        return Ok(Changed::No);
    }
    cx.forget_census();
    let ir = &mut *cx.ir;
    let (first, last) = (ir.next(Value::ENTRY), ir.prev(Value::NONE));
    let loops = add_or_undo(ir, |ir| {
        let (blocks, whereabouts) =
            (graph::arrange(ir, scratch)?, scratch.table(ir.record_count(), Whereabouts::default())?);
        let mut builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
        builder.cursor = first;
        let (flow, tasks, values) = (Flow::new(builder, scratch, 16)?, scratch.list(16)?, scratch.list(16)?);
        let mut emitter = Emitter { flow, blocks, whereabouts, tasks, values, header: Value::NONE, loops: 0 };
        emitter.declare_variables()?;
        emitter.emit_block(Value::ENTRY, first)?;
        while let Some(task) = emitter.tasks.pop() {
            emitter.perform(task)?;
        }
        emitter.flow.end_root()?;
        emitter.flow.builder.append(Record::new(Op::Return, Type::VOID, []));
        emitter.flow.finish().map(|()| emitter.loops)
    })?;
    ir.unlink_range(first, last);
    ir.level = Level::Canonical;
    cx.report.add(Passes::CANONICALIZE_LOOPS, loops);
    Ok(Changed::Yes)
}

impl Emitter<'_, '_, '_> {
    fn declare_variables(&mut self) -> Result<()> {
        let (mut value, mut block) = (self.flow.builder.cursor, Value::ENTRY);
        while value.is_some() {
            let op = self.flow.builder.ir[value].op();
            if op.is(Traits::LABEL) {
                block = value;
            } else if op == Op::Phi {
                self.whereabouts[value].incoming = self.flow.declare(1, Initial::Undefined)?;
            }
            self.whereabouts[value].block = block;
            for index in 0..self.flow.builder.ir[value].count() {
                let operand = self.flow.builder.ir.operand(value, index);
                let (record, found) = (self.flow.builder.ir[operand], self.whereabouts[operand]);
                let is_result =
                    operand.is_some() && !record.op().is_any(Traits::GLOBAL | Traits::LABEL | Traits::TERMINATOR);
                if is_result && found.carrier.is_none() && (found.block != block || op == Op::Phi) {
                    self.whereabouts[operand].carrier =
                        Some(self.flow.declare(record.ty().lanes(), Initial::Undefined)?);
                }
            }
            value = self.flow.builder.ir.next(value);
        }
        Ok(())
    }

    fn perform(&mut self, task: Task) -> Result<()> {
        match task {
            Task::Block(label) => self.emit_block(label, self.flow.builder.ir.next(label)),
            Task::Else(label) => self.flow.begin_else().and_then(|()| self.go_to(label)),
            Task::EndIf => self.flow.end_if(),
            Task::EndScope => self.flow.end_scope(),
            Task::EndLoop(outer) => {
                self.header = outer;
                self.flow.end_loop()
            }
        }
    }

    /// Opens a scope for each block of a list, which is to follow it. Gives the block that comes first.
    fn open_scopes(&mut self, mut label: Value) -> Result<Value> {
        let mut earliest = Value::NONE;
        while label.is_some() {
            self.whereabouts[label].scopes[0] = self.flow.begin_scope()?;
            self.tasks.extend_from_slice(&[Task::Block(label), Task::EndScope])?;
            (earliest, label) = (label, self.blocks[label].sibling);
        }
        Ok(earliest)
    }

    fn open_loop(&mut self, header: Value) -> Result<()> {
        let follower = self.open_scopes(self.blocks[header].after_loop)?;
        self.whereabouts[follower].follows = header;
        self.flow.begin_loop(LoopHints::from_bits_retain(self.flow.builder.ir[header].flags))?;
        self.whereabouts[header].scopes[1] = self.flow.begin_scope()?;
        self.loops += 1;
        self.tasks.extend_from_slice(&[Task::EndLoop(core::mem::replace(&mut self.header, header)), Task::EndScope])
    }

    fn emit_block(&mut self, label: Value, mut value: Value) -> Result<()> {
        if self.blocks[label].is_header {
            self.open_loop(label)?;
        }
        // The label stands for itself from now on, which tells a back edge from a forward one.
        self.whereabouts[label].copy = label;
        self.open_scopes(self.blocks[label].after_block)?;
        while !self.flow.builder.ir[value].op().is(Traits::TERMINATOR) {
            self.emit_instruction(value)?;
            value = self.flow.builder.ir.next(value);
        }
        let terminator = self.flow.builder.ir[value];
        match terminator.op() {
            Op::Branch => {
                let Branch { condition, then, other, .. } = terminator.branch();
                let condition = self.fetch(condition);
                self.flow.begin_if(condition)?;
                self.tasks.extend_from_slice(&[Task::EndIf, Task::Else(other)])?;
                self.go_to(then)
            }
            Op::Jump => {
                self.pass_inputs(terminator.target(), terminator.edge());
                self.go_to(terminator.target())
            }
            _ => {
                self.flow.leave(Flow::ROOT);
                Ok(())
            }
        }
    }

    fn go_to(&mut self, label: Value) -> Result<()> {
        let Whereabouts { copy, scopes: [forward, back], follows, .. } = self.whereabouts[label];
        if copy.is_some() {
            self.flow.leave(back);
        } else if !self.blocks[label].follows_scope {
            self.tasks.push(Task::Block(label))?;
        } else if follows.is_some() && follows == self.header {
            self.flow.break_loop();
        } else {
            self.flow.leave(forward);
        }
        Ok(())
    }

    fn pass_inputs(&mut self, label: Value, edge: usize) {
        let mut phi = self.flow.builder.ir.next(label);
        while self.flow.builder.ir[phi].op() == Op::Phi {
            let input = self.fetch(self.flow.builder.ir.operand(phi, edge));
            self.flow.write(self.whereabouts[phi].incoming, input);
            phi = self.flow.builder.ir.next(phi);
        }
    }

    fn emit_instruction(&mut self, old: Value) -> Result<()> {
        let record = self.flow.builder.ir[old];
        let copy = if record.op() == Op::Phi {
            self.flow.read(self.whereabouts[old].incoming, record.ty())
        } else {
            self.values.clear();
            for index in 0..record.count() {
                let operand = self.fetch(self.flow.builder.ir.operand(old, index));
                self.values.push(operand)?;
            }
            self.flow.builder.emit_list(record.without_operands(), &self.values)
        };
        self.flow.builder.status()?;
        (self.whereabouts[old].copy, self.whereabouts[old].region) = (copy, self.flow.region());
        if let Some(carrier) = self.whereabouts[old].carrier {
            // Only scalars can pass through a phi, so an element travels as its index.
            let carried = if record.op() == Op::Element { self.flow.builder.ir[copy].index() } else { copy };
            for component in 0..record.ty().lanes() {
                let scalar = self.flow.builder.extract(carried, component);
                self.flow.write(carrier.plus(component), scalar);
            }
        }
        self.flow.builder.status()
    }

    /// What stands for an old value here.
    fn fetch(&mut self, old: Value) -> Value {
        let (record, found) = (self.flow.builder.ir[old], self.whereabouts[old]);
        match found.carrier {
            _ if !found.copy.is_some() => old,
            Some(carrier) if !self.flow.is_open(found.region) && record.op() == Op::Element => {
                let index = self.flow.read(carrier, Type::I32);
                self.flow.builder.append(Record::new(Op::Element, record.ty(), [record.array(), index]))
            }
            Some(carrier) if !self.flow.is_open(found.region) => {
                let mut components = heapless::Vec::<Value, { Type::MAX_LANES }>::new();
                for component in 0..record.ty().lanes() {
                    components.push(self.flow.read(carrier.plus(component), record.ty().scalar())).must_fit();
                }
                self.flow.builder.vector(&components)
            }
            _ => found.copy,
        }
    }
}
