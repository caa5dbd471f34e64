//! Operands: constants and modifiers, and ALU operations whose operands are made legal for them.

use super::Builder;
use crate::bounded::Bounded;
use crate::error::Error;
use crate::r600::isa::AluOp;
use crate::r600::mir::{Class, LiteralId, Src};
use crate::r600::select::emulated;

pub const SIGN: u32 = 1 << 31;

const INLINE_CONSTANTS: [(u32, Src); 5] = [
    (0, Src::ZERO),
    (1f32.to_bits(), Src::ONE),
    (0.5f32.to_bits(), Src::HALF),
    (1, Src::ONE_INT),
    (u32::MAX, Src::MINUS_ONE_INT),
];

/// What is worked out from an operand and worth sharing within a block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Derivation {
    #[default]
    Copy,
    Reciprocal,
    /// An angle for SIN and COS. It rounds differently if its constants are regrouped.
    Angle {
        may_regroup: bool,
    },
    /// The sum of an offset's scaled indices, in rows.
    Terms {
        row_bytes: u32,
    },
    /// The row of an array or block, from an offset's run-time part.
    Row {
        row_bytes: u32,
        added: u32,
        last_row: u32,
    },
    /// Where a vertex is in a ring, or in the area of LDS that starts at this slot.
    Vertex {
        area: u16,
        is_constant: bool,
    },
    /// An index times the bytes of so many slots.
    Slots(u16),
    /// A copy in x, as the index of a write.
    Index,
    /// Some bits of a table's row.
    Bits {
        op: AluOp,
        constant: u32,
    },
}

impl Derivation {
    /// Its entry of the cache, for `key`.
    fn place(self, key: u32) -> Bounded<u32> {
        let own = match self {
            Derivation::Copy => 1,
            Derivation::Reciprocal => 2,
            Derivation::Angle { .. } => 3,
            Derivation::Terms { .. } => 4,
            Derivation::Row { .. } => 5,
            Derivation::Vertex { .. } => 6,
            Derivation::Slots(_) | Derivation::Index => 7,
            Derivation::Bits { op, constant } => op as u32 + constant,
        };
        Bounded(((key ^ key >> 14).wrapping_add(own) ^ key >> 10) % Derived::ENTRIES as u32)
    }
}

/// A small direct-mapped cache.
pub(super) struct Derived {
    entries: [(Derivation, u32, Src); Self::ENTRIES],
    is_on: bool,
}

impl Derived {
    const ENTRIES: usize = 8;

    pub(super) fn new(is_on: bool) -> Self {
        Self { entries: Default::default(), is_on }
    }
}

impl Builder<'_> {
    pub fn int(&mut self, bits: u32) -> Src {
        if let Some(&(_, inline)) = INLINE_CONSTANTS.iter().find(|(value, _)| *value == bits) {
            return inline;
        }
        self.literal(bits)
    }

    #[inline]
    pub fn literal(&mut self, bits: u32) -> Src {
        let index = self.graph.literals.len();
        let pushed = match u16::try_from(index) {
            Ok(_) => self.graph.literals.push(bits).map(|()| Some(Src::literal(LiteralId::new(index)))),
            Err(_) => Err(Error::limit(u16::MAX.into(), "literals")),
        };
        self.or_fail(pushed).unwrap_or(Src::ZERO)
    }

    pub fn float(&mut self, value: f32) -> Src {
        self.float_bits(value.to_bits())
    }

    /// The sign becomes a modifier, so that a number and its negative share a literal. Other bits stay as they are.
    pub fn float_bits(&mut self, bits: u32) -> Src {
        let sign = if f32::from_bits(bits).is_normal() { bits & SIGN } else { 0 };
        self.int(bits ^ sign).negated_if(sign != 0)
    }

    /// The bits of a constant operand, with its modifiers applied.
    #[inline]
    pub fn constant(&self, src: Src) -> Option<u32> {
        let bits = match src.class() {
            Class::Literal => self.graph.literals[src.literal_id()],
            Class::Fixed => INLINE_CONSTANTS.iter().find(|(_, inline)| *inline == src.unmodified())?.0,
            _ => return None,
        };
        let magnitude = if src.is_absolute() { bits & !SIGN } else { bits };
        Some(magnitude ^ if src.is_negated() { SIGN } else { 0 })
    }

    /// The operand and the constant of `src`, if it is an `op` of those in this block.
    pub fn as_with(&self, op: AluOp, src: Src) -> Option<(Src, u32)> {
        let (_, node) = self.nearby(src).filter(|(alu, _)| alu.op == op)?;
        Some((node.src[0], self.constant(node.src[1])?))
    }

    /// The same value without modifiers, for an operation that has none.
    #[cfg_attr(not(small), inline(always))]
    pub fn plain(&mut self, src: Src) -> Src {
        if src.has_modifiers() { self.apply_modifiers(src) } else { src }
    }

    fn apply_modifiers(&mut self, src: Src) -> Src {
        match self.constant(src) {
            Some(bits) => self.int(bits),
            None => self.in_register(src),
        }
    }

    /// The same value as a node's result.
    pub fn in_register(&mut self, src: Src) -> Src {
        if src.as_plain_node().is_some() {
            return src;
        }
        self.derive(Derivation::Copy, src, |mir| mir.op1(AluOp::Mov, src))
    }

    /// What `make` gives, or gave for the same operand earlier in this block.
    #[inline]
    pub fn derive(&mut self, derivation: Derivation, from: Src, make: impl FnOnce(&mut Self) -> Src) -> Src {
        self.recall(derivation, from.to_bits()).unwrap_or_else(|| {
            let made = make(self);
            self.remember(derivation, from.to_bits(), made)
        })
    }

    pub fn recall(&self, derivation: Derivation, key: u32) -> Option<Src> {
        let (known_derivation, known_key, known) = self.derived.entries[derivation.place(key)];
        let is_near = known.as_node().is_some_and(|id| self.is_in_block(id));
        ((known_derivation, known_key) == (derivation, key) && self.derived.is_on && is_near).then_some(known)
    }

    /// Gives `made` back.
    pub fn remember(&mut self, derivation: Derivation, key: u32, made: Src) -> Src {
        self.derived.entries[derivation.place(key)] = (derivation, key, made);
        made
    }

    /// An operation on floats, whose operands may have modifiers.
    #[inline]
    pub fn op1(&mut self, op: AluOp, a: Src) -> Src {
        self.op2(op, a, Src::NONE)
    }

    #[inline]
    pub fn op2(&mut self, op: AluOp, a: Src, b: Src) -> Src {
        Src::node(self.add_alu(op, a, b, Src::NONE))
    }

    /// An operation on bits.
    pub fn int2(&mut self, op: AluOp, a: Src, b: Src) -> Src {
        let (a, b) = (self.plain(a), self.plain(b));
        if self.is_emulated() { emulated::int2(self, op, a, b) } else { self.op2(op, a, b) }
    }

    pub fn int2_with(&mut self, op: AluOp, a: Src, constant: u32) -> Src {
        let constant = self.int(constant);
        self.int2(op, a, constant)
    }

    pub fn plus(&mut self, a: Src, constant: u32) -> Src {
        if constant == 0 { a } else { self.int2_with(AluOp::AddInt, a, constant) }
    }

    /// An operation of three operands, which has no ABS, and cannot read three uniforms that lie apart.
    #[inline]
    pub fn op3(&mut self, op: AluOp, operands @ [a, b, c]: [Src; 3]) -> Src {
        if a.is_absolute() | b.is_absolute() | c.is_absolute() | (c.class() == Class::Constant) {
            return self.op3_with_copies(op, operands);
        }
        Src::node(self.add_alu(op, a, b, c))
    }

    #[inline(never)]
    fn op3_with_copies(&mut self, op: AluOp, mut operands: [Src; 3]) -> Src {
        for operand in operands.iter_mut().filter(|operand| operand.is_absolute()) {
            *operand = self.plain(operand.absolute()).negated_if(operand.is_negated());
        }
        if !fits_constant_ports(operands) {
            operands[2] = self.in_register(operands[2]);
        }
        Src::node(self.add_alu(op, operands[0], operands[1], operands[2]))
    }

    pub fn mul(&mut self, a: Src, b: Src) -> Src {
        self.op2(AluOp::MulIeee, a, b)
    }

    #[inline]
    pub fn mul_add(&mut self, a: Src, b: Src, c: Src) -> Src {
        self.op3(AluOp::MuladdIeee, [a, b, c])
    }

    /// `if_true` where `condition` is not zero.
    pub fn pick(&mut self, condition: Src, if_true: Src, if_false: Src) -> Src {
        let operands = [self.plain(condition), self.plain(if_false), self.plain(if_true)];
        self.op3(AluOp::CndeInt, operands)
    }
}

#[inline]
pub fn fits_constant_ports(operands: [Src; 3]) -> bool {
    let [a, b, c] = operands;
    let differ = |a: Src, b: Src| a.constant_port(true) != b.constant_port(true);
    !(operands.iter().all(|operand| operand.class() == Class::Constant) && differ(a, b) && differ(a, c) && differ(b, c))
}
