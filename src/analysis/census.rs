//! One cheap walk that says which passes can have work.
//!
//! It says only what is there, never how much: a pass must do the same to a piece of code whatever stands beside it.

use core::hint::select_unpredictable;

use bitflags::bitflags;

use crate::ir::{Ir, Op, Space};

bitflags! {
    /// What a shader contains.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Census: u8 {
        const IFS = 1 << 0;
        /// More than one if.
        const SEVERAL_IFS = 1 << 1;
        const LOOPS = 1 << 2;
        /// A store to a private array.
        const PRIVATE_STORES = 1 << 3;
        const DISCARDS = 1 << 4;
    }
}

impl Census {
    /// It takes no branch on what it finds, since those would be mispredicted.
    #[inline(never)]
    pub(crate) fn take(ir: &Ir) -> Census {
        const BY_OPCODE: &[Census; Op::NUMBERS] = &{
            let mut table = [Census::empty(); Op::NUMBERS];
            table[Op::Branch as usize] = Census::IFS;
            table[Op::Loop as usize] = Census::LOOPS;
            table[Op::Store as usize] = Census::PRIVATE_STORES;
            table[Op::Discard as usize] = Census::DISCARDS;
            table
        };
        if ir.facts.is_straight {
            // Outside a loop no pass asks whether there really is one.
            return Census::DISCARDS;
        }
        ir.walk_work().fold(Census::empty(), |census, (_, record)| {
            let is_private = record.access().is_in(Space::Private);
            let counts = select_unpredictable(is_private, Census::all(), !Census::PRIVATE_STORES);
            let own = BY_OPCODE[record.op() as usize] & counts;
            let several = (census & own & Census::IFS).bits() * Census::SEVERAL_IFS.bits();
            census | own | Census::from_bits_retain(several)
        })
    }
}
