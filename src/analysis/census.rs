//! One cheap walk that says which passes can fire.

use bitflags::bitflags;

use crate::ir::{Ir, Op, Space};

bitflags! {
    /// What a shader holds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Census: u8 {
        const SELECTIONS = 1 << 0;
        const LOOPS = 1 << 1;
        /// A store to a private array.
        const PRIVATE_STORES = 1 << 2;
    }
}

impl Census {
    pub(crate) fn take(ir: &Ir) -> Census {
        ir.body().fold(Census::empty(), |census, value| match ir[value].op() {
            Op::Branch => census | Census::SELECTIONS,
            Op::Loop => census | Census::LOOPS,
            Op::Store if ir[value].access().space() == Space::Private => census | Census::PRIVATE_STORES,
            _ => census,
        })
    }
}
