//! One cheap walk that says which passes can fire.

use bitflags::bitflags;

use crate::ir::{Ir, Op, Space};

bitflags! {
    /// What a shader holds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Holds: u8 {
        const SELECTIONS = 1 << 0;
        const LOOPS = 1 << 1;
        /// A store to a private array.
        const PRIVATE_STORES = 1 << 2;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Census {
    holds: Holds,
    /// How many sums, products and selects there are.
    pub regroupable: u32,
}

impl Census {
    pub(crate) fn take(ir: &Ir) -> Census {
        let mut census = Census { holds: Holds::empty(), regroupable: 0 };
        for value in ir.body() {
            match ir[value].op() {
                Op::FAdd | Op::FSub | Op::FMul | Op::Dot | Op::Select => census.regroupable += 1,
                Op::Branch => census.holds |= Holds::SELECTIONS,
                Op::Loop => census.holds |= Holds::LOOPS,
                Op::Store if ir[value].access().space() == Space::Private => census.holds |= Holds::PRIVATE_STORES,
                _ => {}
            }
        }
        census
    }

    /// Whether the shader holds any of these.
    pub(crate) fn has(self, any: Holds) -> bool {
        self.holds.intersects(any)
    }
}
