//! An operand of the machine IR.

use super::{Channel, LiteralId, NodeId};
use crate::arena::Id;
use crate::r600::clauses::Constant;
use crate::r600::isa::{BANK_SIZE, Field, GPR_COUNT, operand, sel};

/// The low 13 bits are the hardware's operand field, so encoding is a mask. The rest says what is still to fill in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Src(u32);

impl Default for Src {
    #[inline(always)]
    fn default() -> Src {
        Src::NONE
    }
}

const HARDWARE: Field = Field::new(0, 12);
const ABS: Field = Field::new(13, 13);
const PAYLOAD: Field = Field::new(14, 29);
const CLASS: Field = Field::new(30, 31);
/// The class and the payload together.
const NODE_INDEX: Field = Field::new(14, 31);
const MODIFIERS: u32 = operand::NEG.mask() | ABS.mask();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// The result of a node.
    Node,
    /// The selector is final: an inline constant, a parameter, or a channel of an array in registers.
    Fixed,
    /// A uniform, by bank and index.
    Constant,
    /// An entry of the graph's literals.
    Literal,
}

impl Src {
    /// An absent operand. No array starts at R0, so this is not part of one.
    pub const NONE: Src = Src::fixed(0, Channel::X);
    pub const ZERO: Src = Src::fixed(sel::ZERO, Channel::X);
    pub const ONE: Src = Src::fixed(sel::ONE, Channel::X);
    pub const HALF: Src = Src::fixed(sel::HALF, Channel::X);
    pub const ONE_INT: Src = Src::fixed(sel::ONE_INT, Channel::X);
    /// Also "true".
    pub const MINUS_ONE_INT: Src = Src::fixed(sel::MINUS_ONE_INT, Channel::X);

    pub const fn fixed(selector: u32, channel: Channel) -> Src {
        Src::new(Class::Fixed, selector, channel, 0)
    }

    #[inline(always)]
    const fn new(class: Class, selector: u32, channel: Channel, payload: u32) -> Src {
        Src(CLASS.put(class as u32)
            | operand::SEL.put(selector)
            | operand::CHAN.put(channel.number())
            | PAYLOAD.put(payload))
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn node(node: NodeId) -> Src {
        Src::new(Class::Node, 0, Channel::X, node.index() as u32)
    }

    pub fn literal(literal: LiteralId) -> Src {
        Src::new(Class::Literal, sel::LITERAL, Channel::X, literal.index() as u32)
    }

    /// Dword `dword` of a bank. Its clause may give it another selector.
    pub const fn uniform(bank: u32, dword: u32) -> Src {
        let selector = Constant::new(0, (dword / 4) as u16).usual_selector();
        Src::new(Class::Constant, selector, Channel::of_dword(dword), bank * BANK_SIZE + dword / 4)
    }

    /// Dword `dword` of the constant file. To the scheduler's locks, all of the file is one line.
    pub const fn in_file(dword: u32) -> Src {
        Src::new(Class::Constant, sel::CONSTANT_FILE | (dword / 4), Channel::of_dword(dword), 0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn class(self) -> Class {
        match CLASS.get(self.0) {
            0 => Class::Node,
            1 => Class::Fixed,
            2 => Class::Constant,
            _ => Class::Literal,
        }
    }

    /// The number of its node, uniform or literal.
    #[cfg_attr(not(small), inline(always))]
    pub fn payload(self) -> u16 {
        PAYLOAD.get(self.0) as u16
    }

    /// The entry of an operand of [`Class::Literal`].
    #[cfg_attr(not(small), inline(always))]
    pub fn literal_id(self) -> LiteralId {
        LiteralId::new(self.payload().into())
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn as_node(self) -> Option<NodeId> {
        (self.class() == Class::Node).then(|| NodeId::new(self.node_index()))
    }

    /// The node's place in a table; for any other operand, a place past the end of every such table.
    #[cfg_attr(not(small), inline(always))]
    pub fn node_index(self) -> usize {
        NODE_INDEX.get(self.0) as usize
    }

    /// Whether it is a uniform or a literal.
    #[cfg_attr(not(small), inline(always))]
    pub fn is_uniform_or_literal(self) -> bool {
        self.class() as u32 >= Class::Constant as u32
    }

    /// Whether it is an interpolation parameter.
    #[inline]
    pub fn is_parameter(self) -> bool {
        self.class() == Class::Fixed && self.selector() >= sel::PARAMETER
    }

    /// The node, if this is its result as it stands.
    #[cfg_attr(not(small), inline(always))]
    pub fn as_plain_node(self) -> Option<NodeId> {
        self.as_node().filter(|_| !self.has_modifiers())
    }

    /// The vec4 of a uniform.
    #[cfg_attr(not(small), inline(always))]
    pub fn constant(self) -> Constant {
        Src::constant_of(self.payload())
    }

    /// The same from its payload alone.
    #[cfg_attr(not(small), inline(always))]
    pub fn constant_of(payload: u16) -> Constant {
        Constant::new((u32::from(payload) / BANK_SIZE) as u8, payload % BANK_SIZE as u16)
    }

    /// What a uniform takes of a group's constant ports: one scalar, or its half of the vec4. It is never 0.
    #[cfg_attr(not(small), inline(always))]
    pub fn constant_port(self, by_halves: bool) -> u32 {
        self.0 & !(MODIFIERS | operand::CHAN.put(by_halves as u32))
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn selector(self) -> u32 {
        operand::SEL.get(self.0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn channel(self) -> Channel {
        Channel::of_dword(operand::CHAN.get(self.0))
    }

    pub fn is_in_array(self) -> bool {
        self.class() == Class::Fixed && self.selector() < GPR_COUNT && self != Self::NONE
    }

    /// The same register or uniform, plus AR.
    pub fn relative(self) -> Src {
        Src(self.0 | operand::REL.mask())
    }

    /// The same operand, with more of its hardware's field filled in.
    #[cfg_attr(not(small), inline(always))]
    pub fn with_field(self, more: u32) -> Src {
        Src(self.0 | HARDWARE.put(more))
    }

    /// The hardware's operand field, as far as it is known.
    #[cfg_attr(not(small), inline(always))]
    pub fn field(self) -> u32 {
        HARDWARE.get(self.0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn has_modifiers(self) -> bool {
        self.0 & MODIFIERS != 0
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn is_negated(self) -> bool {
        operand::NEG.is_set(self.0)
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn is_absolute(self) -> bool {
        ABS.is_set(self.0)
    }

    pub fn unmodified(self) -> Src {
        Src(self.0 & !MODIFIERS)
    }

    pub fn absolute(self) -> Src {
        Src(self.unmodified().0 | ABS.mask())
    }

    pub fn negated_if(self, negate: bool) -> Src {
        Src(self.0 ^ operand::NEG.flag(negate))
    }

    /// Calls `visit` with each node among `operands`.
    #[cfg_attr(not(small), inline(always))]
    pub fn for_each_node([a, b, c, d]: [Src; 4], mut visit: impl FnMut(NodeId)) {
        a.as_node().map(&mut visit);
        b.as_node().map(&mut visit);
        c.as_node().map(&mut visit);
        d.as_node().map(&mut visit);
    }

    /// All of it, for a cache's key or a packed table.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Src {
        Src(bits)
    }
}

impl core::ops::Neg for Src {
    type Output = Src;

    fn neg(self) -> Src {
        self.negated_if(true)
    }
}
