//! An instruction's opcode and types, small enough to travel in an error.

use core::fmt;

use super::{Op, Type};

/// Prints as `fadd (i32, i32) -> f32`. Variables and absent operands have no type, and are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    op: Op,
    result: Type,
    /// Void after the last. If there are more than fit, the last is `MORE`.
    operands: [Type; 5],
}

/// No type has this byte.
const MORE: Type = Type::from_byte(u8::MAX);

impl Signature {
    pub(super) fn new(op: Op, result: Type, operands: impl Iterator<Item = Type>) -> Self {
        let mut typed = operands.filter(|&ty| ty != Type::VOID);
        let mut operands = [(); 5].map(|()| typed.next().unwrap_or_default());
        if typed.next().is_some() {
            operands[4] = MORE;
        }
        Self { op, result, operands }
    }

    pub(crate) const fn to_bits(self) -> u64 {
        let [a, b, c, d, e] = self.operands;
        u64::from_le_bytes([self.op as u8, self.result.0, a.0, b.0, c.0, d.0, e.0, 0])
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        let [op, result, operands @ .., _] = bits.to_le_bytes();
        Self { op: Op::from_byte(op), result: Type(result), operands: operands.map(Type) }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Every build prints errors, and the names take much flash.
        if !cfg!(feature = "spirv-names") {
            return write!(f, "opcode #{}", self.op as u32);
        }
        write!(f, "{} (", self.op.name())?;
        for (place, &ty) in self.operands.iter().take_while(|&&ty| ty != Type::VOID).enumerate() {
            f.write_str(if place == 0 { "" } else { ", " })?;
            if ty == MORE { f.write_str("...") } else { ty.fmt(f) }?;
        }
        write!(f, ") -> {}", self.result)
    }
}
