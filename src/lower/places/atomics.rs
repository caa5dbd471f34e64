//! Atomic operations and barriers.

use super::Pointer;
use crate::error::Result;
use crate::ir::{AtomicOp, Barrier, MemoryScope, Op, Record, Type, Value};
use crate::lower::Lower;
use crate::lower::functions::images::Texel;

#[derive(Clone, Copy)]
pub(crate) enum AtomicTarget<'p> {
    /// A scalar in a storage buffer or in shared memory.
    Memory(&'p Pointer),
    Texel(Texel),
}

impl Lower<'_, '_> {
    /// Adds nothing for no flags.
    pub(crate) fn barrier(&mut self, flags: Barrier) {
        if !flags.is_empty() {
            self.builder().append(Record::new(Op::Barrier, Type::VOID, []).with_immediate(flags.bits()));
        }
    }

    /// Gives the old value. The two barriers go `before` and `after` it.
    pub(crate) fn atomic(
        &mut self,
        target: AtomicTarget,
        (operation, scope): (AtomicOp, MemoryScope),
        value: Value,
        [before, after]: [Barrier; 2],
    ) -> Result<Value> {
        let ty = self.builder().ty(value).scalar();
        let record = match target {
            AtomicTarget::Memory(pointer) => {
                let operands = [self.base(pointer), self.byte_offset(pointer, 0), value];
                Record::new(Op::Atomic, ty, operands).with_immediate(pointer.access(0)?.bits() | scope.in_immediate())
            }
            AtomicTarget::Texel(Texel { image, coordinate, sample }) => {
                Record::new(Op::ImageAtomic, ty, [image, coordinate, value, sample]).with_flags(scope.in_flags())
            }
        };
        self.barrier(before);
        let old = self.builder().append(record.with_flags(record.flags | operation as u8));
        self.barrier(after);
        Ok(old)
    }
}
