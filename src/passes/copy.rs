//! Copies the records of a loop's body one by one, folding as it goes. Unrolling and versioning build on it.
//!
//! The copy is built beside the original, and nothing older refers to it until the caller switches over.

use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Builder, Ir, Op, Record, Rewrites, Traits, Type, Value, Visible};

pub(super) struct Copier<'b, 'a, 's> {
    pub builder: Builder<'b, 'a, 's>,
    /// The latest copy of each record. One that has none stands for itself.
    copies: List<'s, Value>,
    /// What was visible where each open region began.
    regions: List<'s, Visible>,
    operands: List<'s, Value>,
}

impl<'b, 'a, 's> Copier<'b, 'a, 's> {
    pub(super) fn new(ir: &'b mut Ir<'a>, scratch: Scratch<'s>, rewrites: Rewrites) -> Result<Self> {
        let expected = ir.record_count();
        Ok(Self {
            builder: Builder::new(ir, scratch, rewrites | Rewrites::FOLD, expected / 2)?,
            copies: scratch.list(expected)?,
            regions: scratch.list(4)?,
            operands: scratch.list(Type::MAX_LANES)?,
        })
    }

    /// Lets `build` add records just before `before`. If it fails or gives `None`, they are taken out again.
    pub(super) fn build_aside<T>(
        &mut self,
        before: Value,
        build: impl FnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.copies.resize(self.builder.ir.record_count(), Value::NONE)?;
        let (last_old, visible) = (self.builder.ir.prev(before), self.builder.visible());
        self.builder.cursor = before;
        let built = build(self).and_then(|built| self.builder.status().map(|()| built));
        self.builder.forget_since(visible);
        self.regions.clear();
        let ir = &mut *self.builder.ir;
        if !matches!(built, Ok(Some(_))) && ir.next(last_old) != before {
            ir.unlink_range(ir.next(last_old), ir.prev(before));
        }
        built
    }

    /// What stands for `old` in the copy.
    #[inline]
    pub(super) fn get(&self, old: Value) -> Value {
        let old = self.builder.ir.resolve(old);
        self.copies.get(usize::from(old.id())).copied().filter(|copy| copy.is_some()).unwrap_or(old)
    }

    /// What stands for one input of an old phi.
    pub(super) fn input(&self, phi: Value, edge: usize) -> Value {
        self.get(self.builder.ir.operand(phi, edge))
    }

    #[inline]
    pub(super) fn set(&mut self, old: Value, new: Value) {
        self.copies[old] = new;
    }

    /// Copies one record. Labels must come in their order, with everything between them.
    #[inline]
    pub(super) fn copy(&mut self, old: Value) -> Result<()> {
        let mut record = self.builder.ir[old];
        let new = match record.op() {
            Op::Jump => return self.copy_jump(record),
            op if op.is(Traits::LABEL) => return self.place(self.get(old)),
            Op::Branch => {
                let new = self.add_branch(self.get(record.condition()))?;
                let [old_labels, labels] = [record, self.builder.ir[new]].map(|branch| branch.branch().labels());
                for (old, new) in old_labels.into_iter().zip(labels) {
                    self.set(old, new);
                }
                new
            }
            op if matches!(op, Op::Dot | Op::Vector) || record.count() > Record::INLINE_OPERANDS => {
                self.copy_list(old)?
            }
            _ => {
                let count = record.count();
                record.args.iter_mut().take(count).for_each(|operand| *operand = self.get(*operand));
                self.builder.emit(record)
            }
        };
        self.set(old, new);
        self.builder.status()
    }

    fn copy_list(&mut self, old: Value) -> Result<Value> {
        self.operands.clear();
        for &operand in self.builder.ir.operands(old) {
            self.operands.push(self.get(operand))?;
        }
        Ok(self.builder.emit_list(self.builder.ir[old].without_operands(), &self.operands))
    }

    fn copy_jump(&mut self, jump: Record) -> Result<()> {
        let (target, edge) = (jump.target(), jump.immediate());
        let label = self.builder.ir[target];
        if label.op() == Op::Loop && edge == 0 {
            let header = self.add_loop(label.flags)?;
            self.set(target, header);
            self.set(label.exit(), self.builder.ir[header].exit());
            return Ok(());
        } else if label.op() == Op::Loop {
            self.close_phis(target);
        }
        self.end_region(self.get(target), edge)
    }

    /// Gives the copies of a header's phis their inputs from the latch, which have been copied by now.
    fn close_phis(&mut self, old_header: Value) {
        let mut phi = self.builder.ir.next(old_header);
        while self.builder.ir[phi].op() == Op::Phi {
            let (copy, at_latch) = (self.get(phi), self.input(phi, 1));
            self.builder.ir[copy].set_carried(at_latch);
            phi = self.builder.ir.next(phi);
        }
    }

    /// Adds a branch whose labels are still to be placed.
    pub(super) fn add_branch(&mut self, condition: Value) -> Result<Value> {
        let ir = &mut *self.builder.ir;
        let branch = ir.insert(Record::default(), self.builder.cursor)?;
        let then = ir.add(Record::new(Op::Block, Type::VOID, []))?;
        let other = ir.add(Record::new(Op::Else, Type::VOID, [branch]))?;
        let merge = ir.add(Record::new(Op::Merge, Type::VOID, [branch]))?;
        ir.overwrite(branch, Record::new(Op::Branch, Type::VOID, [condition, then, other, merge]));
        Ok(branch)
    }

    /// Adds the jump into a loop whose header and exit are still to be placed. Gives the header.
    pub(super) fn add_loop(&mut self, hints: u8) -> Result<Value> {
        let ir = &mut *self.builder.ir;
        let header = ir.add(Record::default())?;
        let exit = ir.add(Record::new(Op::Exit, Type::VOID, [header]))?;
        ir[header] = Record::new(Op::Loop, Type::VOID, [exit]).with_flags(hints);
        ir.insert(Record::new(Op::Jump, Type::VOID, [header]), self.builder.cursor)?;
        Ok(header)
    }

    /// Puts a new label at the cursor.
    pub(super) fn place(&mut self, label: Value) -> Result<()> {
        self.builder.ir.link(label, self.builder.cursor);
        let opens_region = !matches!(self.builder.ir[label].op(), Op::Merge | Op::Exit);
        if opens_region { self.regions.push(self.builder.visible()) } else { Ok(()) }
    }

    /// Ends an arm or a loop's body with a jump.
    pub(super) fn end_region(&mut self, target: Value, edge: u16) -> Result<()> {
        let mark = self.regions.pop_top();
        self.builder.forget_since(mark);
        self.builder.append(Record::new(Op::Jump, Type::VOID, [target]).with_immediate(edge));
        self.builder.status()
    }
}
