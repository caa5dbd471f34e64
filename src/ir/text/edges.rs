//! What the parser works out for the writer: the blocks that split edges, edge numbers and the order of phi inputs.

use super::is_label;
use super::line::Line;
use super::parse::{OpenPhi, Parser, on_line};
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::{Ir, Op, Record, Type, Value};

const WRONG_INPUTS: Error = Error::invalid("a phi must name each block that leads to it, once");

/// The blocks that each label is reached from, by edge number.
pub(super) struct Edges<'s> {
    /// For a label, its last jump; for a jump, the one before it to the same label.
    earlier: Table<'s, Value>,
    /// For a jump, its block.
    pub sources: Table<'s, Value>,
}

impl<'s> Edges<'s> {
    pub(super) fn find(ir: &Ir, scratch: Scratch<'s>) -> Result<Self> {
        let table = || scratch.table(ir.record_count(), Value::NONE);
        let (mut edges, mut block) = (Self { earlier: table()?, sources: table()? }, Value::ENTRY);
        for value in ir.body() {
            if is_label(ir, value) {
                block = value;
            } else if ir[value].op() == Op::Jump {
                edges.earlier[value] = core::mem::replace(&mut edges.earlier[ir[value].target()], value);
                edges.sources[value] = block;
            }
        }
        Ok(edges)
    }

    /// The jumps to `label`, last first.
    pub(super) fn jumps_to(&self, label: Value) -> impl Iterator<Item = Value> {
        let earlier = |&value: &Value| Some(self.earlier[value]).filter(|jump| jump.is_some());
        core::iter::successors(earlier(&label), earlier)
    }
}

impl<'t> Parser<'_, '_, 't, '_> {
    pub(super) fn finish_edges(&mut self, scratch: Scratch) -> Result<()> {
        let written = self.ir.record_count();
        let origins = self.split_edges(scratch)?;
        let mut edges = Edges::find(self.ir, scratch)?;
        let mut counts = scratch.table(self.ir.record_count(), 0u16)?;
        let mut value = self.ir.next(Value::ENTRY);
        while value.is_some() {
            if self.ir[value].op() == Op::Jump {
                let count = &mut counts[self.ir[value].target()];
                self.ir[value] = self.ir[value].with_immediate(*count);
                *count += 1;
                // A phi names the block that was written, not one that was added to split its edge.
                if let Some(added) = usize::from(edges.sources[value].id()).checked_sub(written) {
                    edges.sources[value] = origins[added];
                }
            }
            value = self.ir.next(value);
        }
        let mut inputs = scratch.table(written, Value::NONE)?;
        for index in 0..self.phis.len() {
            let open = self.phis[index];
            self.on(open.inputs, |parser, line| parser.finish_phi(open, line, &edges, &mut inputs))?;
        }
        Ok(())
    }

    /// How many branches and jumps name each label as a target.
    fn count_predecessors<'s>(&self, scratch: Scratch<'s>) -> Result<Table<'s, u32>> {
        let mut counts = scratch.table(self.ir.record_count(), 0)?;
        for value in self.ir.body() {
            for (place, &label) in self.ir.operands(value).iter().enumerate().filter(|(_, l)| is_label(self.ir, **l)) {
                if !self.is_placed(label) {
                    return Err(on_line(self.line_of(value))(Error::invalid("no block has this name")));
                }
                counts[label] += u32::from(matches!((self.ir[value].op(), place), (Op::Jump, _) | (Op::Branch, 1 | 2)));
            }
        }
        Ok(counts)
    }

    /// Gives each branch arms of its own. The result has the branch's block for each record that was added.
    fn split_edges<'s>(&mut self, scratch: Scratch<'s>) -> Result<Table<'s, Value>> {
        let (predecessors, written) = (self.count_predecessors(scratch)?, self.ir.record_count());
        let branches = self.ir.body().filter(|&value| self.ir[value].op() == Op::Branch).count();
        let mut origins = scratch.table(4 * branches, Value::NONE)?;
        let (mut value, mut block) = (Value::ENTRY, Value::ENTRY);
        while value.is_some() {
            if is_label(self.ir, value) {
                block = value;
            } else if self.ir[value].op() == Op::Branch {
                let merge = self.ir[value].merge();
                // The first arm comes last, so that it ends up next to the branch.
                for arm in [2, 1] {
                    let target = self.ir[value].args[arm];
                    let is_own = predecessors[target] == 1 && self.ir[target].op() == Op::Block;
                    if !is_own || self.ir.phis(target).next().is_some() {
                        let before =
                            if arm == 2 && merge.id() > Value::ENTRY.id() { merge } else { self.ir.next(value) };
                        let label = self.ir.insert(Record::new(Op::Block, Type::VOID, []), before)?;
                        self.ir.insert(Record::new(Op::Jump, Type::VOID, [target]), before)?;
                        self.ir[value].args[arm] = label;
                        origins[usize::from(label.id()) - written] = block;
                    }
                }
                self.ascribe(self.line_of(value))?;
                if merge.is_some() {
                    self.give_kind(self.ir[value].branch().other, Op::Else, value);
                }
            }
            value = self.ir.next(value);
        }
        Ok(origins)
    }

    /// `inputs` is room for the value from each block. It is empty between calls.
    fn finish_phi(
        &mut self,
        open: OpenPhi,
        line: &mut Line<'t>,
        edges: &Edges,
        inputs: &mut Table<Value>,
    ) -> Result<()> {
        const SYNTAX: &str = "a phi's input is written `[block: value]`";
        let (ty, mut named) = (self.ir[open.phi].ty(), 0);
        while !line.is_empty() {
            if named != 0 {
                line.expect(',', SYNTAX)?;
            }
            line.expect('[', SYNTAX)?;
            let block = self.names.get(line.word_before(':').ok_or(Error::invalid(SYNTAX))?).ok_or(WRONG_INPUTS)?;
            let operand = self.required_operand(line)?;
            inputs[block] = self.resolve(operand, ty)?;
            line.expect(']', SYNTAX)?;
            named += 1;
        }
        let mut operands = heapless::Vec::<Value, { Record::MAX_OPERANDS }>::new();
        for jump in edges.jumps_to(open.block) {
            let too_many = Error::limit(Record::MAX_OPERANDS as u32, "inputs of a phi");
            operands.push(inputs[edges.sources[jump]]).map_err(|_| too_many)?;
        }
        operands.reverse();
        let take = |jump: &Value| core::mem::take(&mut inputs[edges.sources[*jump]]).is_some();
        if edges.jumps_to(open.block).filter(take).count() != named || operands.contains(&Value::NONE) {
            return Err(WRONG_INPUTS);
        }
        let phi = self.ir.with_operands(Record::new(Op::Phi, ty, []), &operands)?;
        self.ir.overwrite(open.phi, phi);
        Ok(())
    }
}
