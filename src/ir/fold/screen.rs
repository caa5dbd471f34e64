//! Tells from tables that no rule applies to an operation of one or two operands, as holds for most.
//!
//! Each operand falls into some *classes*, by its opcode and, for a constant, its value. Each opcode lists the classes
//! that its rules look for. So this file must know of every rule for the opcodes in `watch`. With debug assertions, the
//! rules are run as well on whatever it lets through.

use super::Step;
use crate::ir::numbering::hash;
use crate::ir::{Builder, Op, Record, Traits, Value};

/// Every operand is in this class.
const ANY: u16 = 1 << 0;
const CONSTANT: u16 = 1 << 1;
const NEGATION: u16 = 1 << 2;
const SELECT: u16 = 1 << 3;
const SUM: u16 = 1 << 4;
const PRODUCT: u16 = 1 << 5;
/// A minimum, a maximum, a function of one float, or a conversion.
const FUNCTION: u16 = 1 << 6;
const DOT: u16 = 1 << 7;
const VECTOR: u16 = 1 << 8;
/// A constant that is the second operand, one that is zero, a float one of either sign, and one whose top bit is set.
const SECOND: u16 = 1 << 9;
const ZERO: u16 = 1 << 10;
const UNIT: u16 = 1 << 11;
const NEGATIVE: u16 = 1 << 12;

const fn class(op: Op) -> u16 {
    use Op::*;
    ANY | match op {
        Const => CONSTANT,
        FNeg => NEGATION,
        Select => SELECT,
        FAdd | FSub | IAdd => SUM,
        FMul => PRODUCT,
        FMin | FMax | FAbs | Saturate | Floor | Ceil | Trunc | RoundEven | Fract | Rcp | Sqrt | Rsqrt => FUNCTION,
        Exp2 | Log2 | Sin | Cos | FToS | SToF | UToF => FUNCTION,
        Dot => DOT,
        Vector => VECTOR,
        _ => 0,
    }
}

/// The classes for which `op` has a rule: if no operand is constant, if one is, and if its two operands are the same.
const fn watch(op: Op) -> [u16; 3] {
    use Op::*;
    const FLOAT: u16 = NEGATION | SUM | PRODUCT | FUNCTION | DOT;
    match op {
        FAdd => [NEGATION, ZERO | NEGATION | SELECT | SUM, NEGATION],
        FMul => [NEGATION, ZERO | UNIT | NEGATION | SELECT | PRODUCT, NEGATION | FUNCTION],
        FSub => [NEGATION | FUNCTION, SECOND | ZERO | NEGATION | SELECT | FUNCTION, ANY],
        FMin => [0, SELECT | FUNCTION, ANY],
        FMax => [0, ZERO | SELECT | FUNCTION, ANY],
        FLt | FLe | FEq | FNe => [SELECT, ZERO | NEGATIVE | SELECT | FUNCTION, ANY],
        IAdd => [0, ZERO | SELECT | SUM, 0],
        IEq | INe | SLt | SLe | ULt | ULe => [SELECT, ZERO | SELECT, ANY],
        FAbs => [SELECT | FLOAT, ANY, ANY],
        Sqrt | Exp2 => [SELECT | FUNCTION | PRODUCT, ANY, ANY],
        FNeg | Saturate | Floor | Ceil | Trunc | RoundEven | Fract | Rcp | Rsqrt | Log2 | Sin | Cos => {
            [SELECT | FUNCTION | NEGATION, ANY, ANY]
        }
        FToS | FToU | SToF | UToF => [SELECT | FUNCTION, ANY, ANY],
        Extract => [VECTOR, ANY, ANY],
        _ => [ANY; 3],
    }
}

/// What is known of an opcode: as an operand, and ahead of its own.
#[derive(Clone, Copy)]
struct Row {
    class: u16,
    watched: [u16; 3],
}

const ROWS: [Row; Op::NUMBERS] = {
    let (mut rows, mut number) = ([Row { class: ANY, watched: [ANY; 3] }; _], 0);
    while number < Op::ALL.len() {
        rows[number] = Row { class: class(Op::ALL[number]), watched: watch(Op::ALL[number]) };
        number += 1;
    }
    rows
};

impl Builder<'_, '_, '_> {
    /// The bits of a pure record once it is folded, if no rule does more than order its operands.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::ir) fn screen(&mut self, head: u32, bits: u64) -> Option<u64> {
        if cfg!(small) {
            return None;
        }
        let (op, a, b) = (Op::from_byte(head as u8), Value::new(bits as u16), Value::new((bits >> 16) as u16));
        let (left, right) = (self.ir.get(a)?, self.ir.get(b)?);
        let (left_class, right_class) = (ROWS[left.op() as usize].class, ROWS[right.op() as usize].class);
        let (classes, [plain, with_constant, twice]) = (left_class | right_class, &ROWS[op as usize].watched);
        // For two operands, which are all of the bits.
        let turned = u64::from((bits as u32).rotate_left(16));
        let is_reversed = if classes & CONSTANT == 0 {
            let is_settled = classes & if a == b { twice } else { plain } == 0;
            (is_settled && !(op == Op::FSub && self.may_exist(hash(head, turned)))).then_some(a.id() > b.id())?
        } else {
            let is_left = right_class & CONSTANT == 0;
            let constant = if is_left { left } else { right };
            let (number, is_word) = (constant.bits() as u32, constant.ty().bits() == 32);
            let classes = classes
                | (u16::from(!is_left) * SECOND)
                | (u16::from(number << 1 == 0) * ZERO)
                | (u16::from(number << 1 == 1f32.to_bits() << 1) * UNIT)
                | ((number >> 31) as u16 * NEGATIVE);
            (classes & with_constant == 0 && left_class != right_class && is_word).then_some(is_left)?
        };
        let bits = if is_reversed & op.is(Traits::COMMUTES) { turned } else { bits };
        debug_assert!(self.is_folded(Record::from_parts(head, bits)), "a rule has been passed over");
        Some(bits)
    }

    fn is_folded(&mut self, record: Record) -> bool {
        let mut folded = record;
        record.is_pure() && matches!(self.step(&mut folded), Step::Keep) && folded.bits() == record.bits()
    }
}
