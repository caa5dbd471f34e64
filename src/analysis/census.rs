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

/// Regrouping one row of a matrix product gains about as much as this many links of a chain.
const MATRIX_LINKS: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Census {
    holds: Holds,
    pub selections: u32,
    pub phis: u32,
    /// How many sums, products and selects have an operand that might be regrouped with them.
    /// A selection counts too, for the selects that it may become.
    pub links: u32,
}

impl Census {
    pub(crate) fn take(ir: &Ir) -> Census {
        use Op::*;
        let mut census = Census { holds: Holds::empty(), selections: 0, phis: 0, links: 0 };
        for value in ir.body() {
            let [a, b, c, _] = ir[value].args;
            match ir[value].op() {
                FAdd | FSub => {
                    census.links += u32::from([a, b].iter().any(|&x| matches!(ir[x].op(), FAdd | FSub | Dot)))
                }
                FMul => census.links += u32::from(ir[a].op() == FMul || ir[b].op() == FMul),
                Select => census.links += u32::from(ir[b].op() == Select || ir[c].op() == Select),
                Dot => match ir[ir.operand(value, 0)].op() {
                    Dot => census.links += MATRIX_LINKS,
                    first => census.links += 2 * u32::from(first == FMul),
                },
                Branch => (census.selections, census.links) = (census.selections + 1, census.links + 1),
                Phi => census.phis += 1,
                Loop => census.holds |= Holds::LOOPS,
                Store if ir[value].access().space() == Space::Private => census.holds |= Holds::PRIVATE_STORES,
                _ => {}
            }
        }
        census.holds.set(Holds::SELECTIONS, census.selections != 0);
        census
    }

    /// Whether the shader holds any of these.
    pub(crate) fn has(self, any: Holds) -> bool {
        self.holds.intersects(any)
    }
}
