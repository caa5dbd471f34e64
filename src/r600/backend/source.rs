//! An operand of the machine IR.

use super::graph::NodeId;
use crate::r600::clauses::Constant;
use crate::r600::isa::{BANK_SIZE, Field, GPR_COUNT, operand, sel};

/// The low 13 bits are the hardware's operand field, so encoding is a mask. The rest says what is still to fill in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Src(u32);

const HARDWARE: Field = Field::new(0, 12);
const ABS: Field = Field::new(13, 13);
const CLASS: Field = Field::new(14, 15);
const PAYLOAD: Field = Field::new(16, 31);
const MODIFIERS: u32 = operand::NEG.mask() | ABS.mask();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// The selector is final: an inline constant, a parameter, or a cell of an array in registers.
    Fixed,
    /// The result of a node.
    Node,
    /// A uniform, by bank and index.
    Constant,
    /// An entry of the graph's literals.
    Literal,
}

impl Src {
    /// An absent operand. No array starts at R0, so this is not a cell.
    pub(super) const NONE: Src = Src(0);
    pub(super) const ZERO: Src = Src::fixed(sel::ZERO, 0);
    pub(super) const ONE: Src = Src::fixed(sel::ONE, 0);
    pub(super) const HALF: Src = Src::fixed(sel::HALF, 0);
    pub(super) const ONE_INT: Src = Src::fixed(sel::ONE_INT, 0);
    /// Also "true".
    pub(super) const MINUS_ONE_INT: Src = Src::fixed(sel::MINUS_ONE_INT, 0);

    pub(super) const fn fixed(selector: u32, channel: u32) -> Src {
        Src(operand::SEL.put(selector) | operand::CHAN.put(channel))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) const fn node(node: NodeId) -> Src {
        Src(CLASS.put(Class::Node as u32) | PAYLOAD.put(node as u32))
    }

    pub(super) const fn literal(index: u16) -> Src {
        Src(sel::LITERAL | CLASS.put(Class::Literal as u32) | PAYLOAD.put(index as u32))
    }

    /// Dword `dword` of a bank. The clause markers fill in its selector.
    pub(super) const fn uniform(bank: u32, dword: u32) -> Src {
        let place = PAYLOAD.put(bank * BANK_SIZE + dword / 4);
        Src(Self::fixed(sel::KCACHE0, dword % 4).0 | CLASS.put(Class::Constant as u32) | place)
    }

    /// Dword `dword` of the constant file. To the scheduler's locks, all of the file is one line.
    pub(super) const fn in_file(dword: u32) -> Src {
        Src(Self::fixed(sel::CONSTANT_FILE | (dword / 4), dword % 4).0 | CLASS.put(Class::Constant as u32))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn class(self) -> Class {
        match CLASS.get(self.0) {
            0 => Class::Fixed,
            1 => Class::Node,
            2 => Class::Constant,
            _ => Class::Literal,
        }
    }

    /// The node, or the literal's index.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn payload(self) -> u16 {
        PAYLOAD.get(self.0) as u16
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn as_node(self) -> Option<NodeId> {
        if self.0 & CLASS.mask() == Self::node(0).0 { Some(self.payload()) } else { None }
    }

    /// The node, if this is its result as it stands.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn as_plain_node(self) -> Option<NodeId> {
        self.as_node().filter(|_| !self.has_modifiers())
    }

    /// The vec4 of a uniform.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn constant(self) -> Constant {
        Constant::new((u32::from(self.payload()) / BANK_SIZE) as u8, self.payload() % BANK_SIZE as u16)
    }

    /// What a uniform takes of a group's constant ports: one scalar, or its half of the vec4. It is never 0.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn constant_port(self, by_halves: bool) -> u32 {
        self.0 & !(MODIFIERS | operand::CHAN.put(by_halves as u32))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn selector(self) -> u32 {
        operand::SEL.get(self.0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn channel(self) -> u8 {
        operand::CHAN.get(self.0) as u8
    }

    pub(super) fn is_cell(self) -> bool {
        self.class() == Class::Fixed && self.selector() < GPR_COUNT && self != Self::NONE
    }

    /// The same cell, plus AR.
    pub(super) fn relative(self) -> Src {
        Src(self.0 | operand::REL.mask())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn bits(self) -> u32 {
        HARDWARE.get(self.0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has_modifiers(self) -> bool {
        self.0 & MODIFIERS != 0
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_negated(self) -> bool {
        operand::NEG.is_set(self.0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is_absolute(self) -> bool {
        ABS.is_set(self.0)
    }

    pub(super) fn unmodified(self) -> Src {
        Src(self.0 & !MODIFIERS)
    }

    pub(super) fn absolute(self) -> Src {
        Src(self.unmodified().0 | ABS.mask())
    }

    pub(super) fn negated_if(self, negate: bool) -> Src {
        Src(self.0 ^ operand::NEG.flag(negate))
    }

    /// Calls `visit` with each node among `operands`. It is written out because this is the back end's hottest loop.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn for_each_node([a, b, c, d]: [Src; 4], mut visit: impl FnMut(NodeId)) {
        a.as_node().map(&mut visit);
        b.as_node().map(&mut visit);
        c.as_node().map(&mut visit);
        d.as_node().map(&mut visit);
    }

    /// A key for a cache.
    pub(super) fn key(self) -> u32 {
        self.0
    }
}

impl core::ops::Neg for Src {
    type Output = Src;

    fn neg(self) -> Src {
        self.negated_if(true)
    }
}
