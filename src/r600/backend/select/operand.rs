//! Operands: constants, modifiers, and the small helpers that add ALU nodes.

use super::{Selector, require_32_bits};
use crate::error::Error;
use crate::ir::{Op, Traits, Type, Value};
use crate::r600::backend::graph::{Kind, Node, NodeId};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::AluOp;

pub(super) const SIGN: u32 = 1 << 31;

const INLINE_CONSTANTS: [(u32, Src); 5] = [
    (0, Src::ZERO),
    (1f32.to_bits(), Src::ONE),
    (0.5f32.to_bits(), Src::HALF),
    (1, Src::ONE_INT),
    (u32::MAX, Src::MINUS_ONE_INT),
];

/// What is worked out from an operand and worth sharing within a block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Derivation {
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
    /// Some bits of a table's row.
    Bits {
        op: AluOp,
        constant: u32,
    },
}

impl Derivation {
    fn hash(self) -> u32 {
        match self {
            Derivation::Copy => 1,
            Derivation::Reciprocal => 2,
            Derivation::Angle { .. } => 3,
            Derivation::Terms { .. } => 4,
            Derivation::Row { .. } => 5,
            Derivation::Bits { op, constant } => op as u32 + constant,
        }
    }
}

/// A small direct-mapped cache.
#[derive(Default)]
pub(super) struct Derived([(Derivation, u32, Src); 8]);

impl Selector<'_, '_> {
    /// The operand for a scalar.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value(&mut self, value: Value) -> Src {
        match self.values[value] {
            Src::NONE => self.absent_value(value),
            known => known,
        }
    }

    fn absent_value(&mut self, value: Value) -> Src {
        let record = &self.ir[value];
        let bits = record.bits() as u32;
        let known = match (record.op(), record.ty()) {
            (Op::Const, Type::F32) => self.float_bits(bits),
            (Op::Const, Type::I32) => self.int(bits),
            (Op::Const, Type::BOOL) => self.int(bits.wrapping_neg()),
            (Op::Const | Op::Undef, ty) => {
                self.or_fail(require_32_bits(ty));
                Src::ZERO
            }
            _ => return self.reload(value),
        };
        self.values[value] = known;
        known
    }

    pub(super) fn int(&mut self, bits: u32) -> Src {
        if let Some(&(_, inline)) = INLINE_CONSTANTS.iter().find(|(value, _)| *value == bits) {
            return inline;
        }
        self.literal(bits)
    }

    #[inline]
    pub(super) fn literal(&mut self, bits: u32) -> Src {
        let index = u16::try_from(self.graph.literals.len()).map_err(|_| Error::limit(u16::MAX.into(), "literals"));
        let pushed = index.and_then(|index| self.graph.literals.push(bits).map(|()| Some(Src::literal(index))));
        self.or_fail(pushed).unwrap_or(Src::ZERO)
    }

    pub(super) fn float(&mut self, value: f32) -> Src {
        self.float_bits(value.to_bits())
    }

    /// The sign becomes a modifier, so that a number and its negative share a literal. Other bits stay as they are.
    fn float_bits(&mut self, bits: u32) -> Src {
        let sign = if f32::from_bits(bits).is_normal() { bits & SIGN } else { 0 };
        self.int(bits ^ sign).negated_if(sign != 0)
    }

    /// The bits of a constant operand, with its modifiers applied.
    #[inline]
    pub(super) fn constant(&self, src: Src) -> Option<u32> {
        let bits = match src.class() {
            Class::Literal => self.graph.literals[src.payload()],
            Class::Fixed => INLINE_CONSTANTS.iter().find(|(_, inline)| *inline == src.unmodified())?.0,
            _ => return None,
        };
        let magnitude = if src.is_absolute() { bits & !SIGN } else { bits };
        Some(magnitude ^ if src.is_negated() { SIGN } else { 0 })
    }

    /// The same value without modifiers, for an operation that has none.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn plain(&mut self, src: Src) -> Src {
        if src.has_modifiers() { self.apply_modifiers(src) } else { src }
    }

    fn apply_modifiers(&mut self, src: Src) -> Src {
        match self.constant(src) {
            Some(bits) => self.int(bits),
            None => self.in_register(src),
        }
    }

    /// The same value as a node's result.
    pub(super) fn in_register(&mut self, src: Src) -> Src {
        if src.as_plain_node().is_some() {
            return src;
        }
        self.derive(Derivation::Copy, src.key(), |selector| Src::node(selector.add(Node::mov(src))))
    }

    /// What `make` gives, or gave for the same `key` earlier in this block.
    pub(super) fn derive(&mut self, derivation: Derivation, key: u32, make: impl FnOnce(&mut Self) -> Src) -> Src {
        let place = ((key ^ key >> 16).wrapping_add(derivation.hash()) ^ key >> 10) as usize % 8;
        let (known_derivation, known_key, known) = self.derived.0[place];
        if (known_derivation, known_key) == (derivation, key)
            && self.spills.is_none()
            && known.as_node().is_some_and(|node| node >= self.block_start)
        {
            return known;
        }
        let made = make(self);
        self.derived.0[place] = (derivation, key, made);
        made
    }

    /// The ALU node behind an operand, if it is of this block, where its own operands are as near as it is.
    #[inline]
    pub(super) fn nearby(&self, src: Src) -> Option<&Node> {
        let node = &self.graph.nodes[src.as_node().filter(|&node| node >= self.block_start)?];
        (node.kind == Kind::Alu).then_some(node)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_used_once(&self, value: Value) -> bool {
        self.uses[value] & super::usage::USED_AGAIN == 0
    }

    /// The node behind a value that only the present instruction uses, which may therefore be changed in place.
    #[inline]
    pub(super) fn exclusive(&self, value: Value) -> Option<NodeId> {
        let op = self.ir[value].op();
        let owns_its_node = op.is(Traits::FLOAT) && !matches!(op, Op::FNeg | Op::FAbs)
            || matches!(op, Op::Select | Op::SToF | Op::UToF);
        let id = self.values[value].as_plain_node().filter(|_| self.is_used_once(value) && owns_its_node)?;
        (self.graph.nodes[id].uses == 0 && self.graph.nodes[id].kind == Kind::Alu).then_some(id)
    }

    /// An operation on floats, whose operands may have modifiers.
    #[inline]
    pub(super) fn op1(&mut self, op: AluOp, a: Src) -> Src {
        self.op2(op, a, Src::NONE)
    }

    #[inline]
    pub(super) fn op2(&mut self, op: AluOp, a: Src, b: Src) -> Src {
        Src::node(self.add_alu(op, a, b, Src::NONE))
    }

    /// An operation on bits.
    pub(super) fn int2(&mut self, op: AluOp, a: Src, b: Src) -> Src {
        let (a, b) = (self.plain(a), self.plain(b));
        if self.is_emulated() { self.emulated_int2(op, a, b) } else { self.op2(op, a, b) }
    }

    pub(super) fn int2_with(&mut self, op: AluOp, a: Src, constant: u32) -> Src {
        let constant = self.int(constant);
        self.int2(op, a, constant)
    }

    /// An operation of three operands, which has no ABS, and cannot read three uniforms that lie apart.
    pub(super) fn op3(&mut self, op: AluOp, mut operands: [Src; 3]) -> Src {
        if operands.iter().any(|operand| operand.is_absolute()) {
            for operand in operands.iter_mut().filter(|operand| operand.is_absolute()) {
                *operand = self.plain(operand.absolute()).negated_if(operand.is_negated());
            }
        }
        if !fits_constant_ports(operands) {
            operands[2] = self.in_register(operands[2]);
        }
        Src::node(self.add_alu(op, operands[0], operands[1], operands[2]))
    }

    pub(super) fn mul(&mut self, a: Src, b: Src) -> Src {
        self.op2(AluOp::MulIeee, a, b)
    }

    pub(super) fn mul_add(&mut self, a: Src, b: Src, c: Src) -> Src {
        self.op3(AluOp::MuladdIeee, [a, b, c])
    }

    /// `if_true` where `condition` is not zero.
    pub(super) fn pick(&mut self, condition: Src, if_true: Src, if_false: Src) -> Src {
        let operands = [self.plain(condition), self.plain(if_false), self.plain(if_true)];
        self.op3(AluOp::CndeInt, operands)
    }
}

#[inline]
pub(super) fn fits_constant_ports(operands: [Src; 3]) -> bool {
    let [a, b, c] = operands;
    let differ = |a: Src, b: Src| a.constant_port(true) != b.constant_port(true);
    !(operands.iter().all(|operand| operand.class() == Class::Constant) && differ(a, b) && differ(a, c) && differ(b, c))
}
