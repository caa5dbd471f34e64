//! The rules of the input level: reducible flow, laid out from top to bottom, with ordinary dominance.

use super::records::Places;
use super::{at, require};
use crate::arena::{Scratch, Table};
use crate::error::{Error, Result};
use crate::ir::views::Branch;
use crate::ir::{Dominators, Ir, Op, Traits, Value};

struct Tree<'t, 's> {
    ir: &'t Ir<'t>,
    places: &'t Places<'t>,
    dominators: Dominators<'s>,
    /// The block of each instruction that has been passed.
    blocks: Table<'s, Value>,
}

pub(super) fn check(ir: &Ir, places: &Places, scratch: Scratch) -> Result<()> {
    let (dominators, blocks) = (Dominators::new(scratch, places.len())?, scratch.table(places.len(), Value::NONE)?);
    let mut tree = Tree { ir, places, dominators, blocks };
    let mut block = Value::ENTRY;
    for value in ir.body() {
        if ir[value].op().is(Traits::LABEL) {
            block = value;
        }
        tree.step(block, value).map_err(at(value))?;
    }
    Ok(())
}

impl Tree<'_, '_> {
    fn step(&mut self, block: Value, value: Value) -> Result<()> {
        let (ir, record) = (self.ir, &self.ir[value]);
        match record.op() {
            op if op.is(Traits::LABEL) => return self.attach(block),
            Op::Phi => {}
            Op::Branch => {
                let Branch { condition, then, other, .. } = record.branch();
                self.require_available(condition, block)?;
                self.add_edge(block, then)?;
                self.add_edge(block, other)?;
            }
            Op::Jump => {
                self.add_edge(block, record.target())?;
                ir.phis(record.target()).try_for_each(|phi| {
                    self.require_available(ir.operand(phi, record.edge()), block).map_err(at(phi))
                })?;
            }
            _ => ir.operands(value).iter().try_for_each(|&operand| self.require_available(operand, block))?,
        }
        self.blocks[value] = block;
        Ok(())
    }

    fn attach(&mut self, block: Value) -> Result<()> {
        require(self.dominators.parent(block).is_some(), "no earlier block leads to this one")?;
        self.dominators.attach(block);
        Ok(())
    }

    fn add_edge(&mut self, from: Value, to: Value) -> Result<()> {
        if self.places[to] > self.places[from] {
            self.dominators.add_edge(from, to);
        } else if !self.dominators.dominates(to, from) {
            return Err(Error::unsupported("irreducible flow (a jump up to a block that does not dominate it)"));
        }
        Ok(())
    }

    fn require_available(&self, value: Value, block: Value) -> Result<()> {
        let is_global = !value.is_some() || self.ir[value].op().is(Traits::GLOBAL);
        let defining = self.blocks[value];
        require(
            is_global || (defining.is_some() && self.dominators.dominates(defining, block)),
            "a definition does not dominate its use",
        )
    }
}
