//! One cheap walk that says which passes can have work.
//!
//! It says only what is there, never how much: a pass must do the same to a piece of code whatever stands beside it.

use bitflags::bitflags;

use crate::ir::{Ir, Op, Space, Traits};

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
    #[inline(never)]
    pub(crate) fn take(ir: &Ir) -> Census {
        let notable =
            ir.walk().filter(|(_, record)| record.op().is_any(Traits::LABEL | Traits::TERMINATOR | Traits::EFFECT));
        notable.fold(Census::empty(), |census, (_, record)| {
            census
                | match record.op() {
                    Op::Branch if census.contains(Census::IFS) => Census::SEVERAL_IFS,
                    Op::Branch => Census::IFS,
                    Op::Loop => Census::LOOPS,
                    Op::Store if record.access().space() == Space::Private => Census::PRIVATE_STORES,
                    Op::Discard => Census::DISCARDS,
                    _ => Census::empty(),
                }
        })
    }
}
