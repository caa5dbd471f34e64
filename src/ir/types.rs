//! Value types. Integers have no sign: opcodes do.

use core::fmt;

/// A scalar, or a vector of up to 16 of them, in one byte.
#[derive(Clone, Copy, Default, PartialEq, Eq, zerocopy::IntoBytes)]
#[repr(transparent)]
pub struct Type(pub(crate) u8);

const NAMES: [&str; 9] = ["void", "bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"];

impl Type {
    /// No value.
    pub const VOID: Type = Type(0);
    /// One bit.
    pub const BOOL: Type = Type(1);
    /// An 8-bit integer.
    pub const I8: Type = Type(2);
    /// A 16-bit integer.
    pub const I16: Type = Type(3);
    /// A 32-bit integer.
    pub const I32: Type = Type(4);
    /// A 64-bit integer or address.
    pub const I64: Type = Type(5);
    /// A half float.
    pub const F16: Type = Type(6);
    /// A single float.
    pub const F32: Type = Type(7);
    /// A double float.
    pub const F64: Type = Type(8);
    /// The most lanes that a vector has.
    pub const MAX_LANES: usize = 16;

    /// The integer type of 8, 16, 32 or 64 bits.
    pub const fn int(bits: u32) -> Option<Type> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }

    /// The float type of 16, 32 or 64 bits.
    pub const fn float(bits: u32) -> Option<Type> {
        match bits {
            16 => Some(Self::F16),
            32 => Some(Self::F32),
            64 => Some(Self::F64),
            _ => None,
        }
    }

    /// The type that a byte of the binary format stands for. The verifier refuses one that is unknown.
    pub const fn from_byte(byte: u8) -> Type {
        Type(byte)
    }

    /// That byte: the scalar's number, plus 16 for each lane after the first.
    pub const fn to_byte(self) -> u8 {
        self.0
    }

    /// The same scalar in 1 to 16 lanes.
    pub const fn with_lanes(self, lanes: usize) -> Type {
        Type(self.0 & 15 | (lanes.wrapping_sub(1) as u8) << 4)
    }

    /// 1 for a scalar.
    pub const fn lanes(self) -> usize {
        (self.0 >> 4) as usize + 1
    }

    /// The type of one lane.
    pub const fn scalar(self) -> Type {
        Type(self.0 & 15)
    }

    /// Whether the lanes are floats.
    pub const fn is_float(self) -> bool {
        matches!(self.scalar(), Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether the lanes are integers.
    pub const fn is_int(self) -> bool {
        matches!(self.scalar(), Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether the lanes are numbers of 8 or 16 bits.
    pub(crate) const fn is_narrow(self) -> bool {
        matches!(self.scalar(), Self::I8 | Self::I16 | Self::F16)
    }

    /// Whether the lanes are numbers of any width but 32 bits.
    pub(crate) const fn is_wide_or_narrow(self) -> bool {
        self.is_narrow() || matches!(self.scalar(), Self::I64 | Self::F64)
    }

    /// The width of one lane.
    pub const fn bits(self) -> u32 {
        const BITS: &[u8; 16] = &[0, 1, 8, 16, 32, 64, 16, 32, 64, 0, 0, 0, 0, 0, 0, 0];
        BITS[(self.0 & 15) as usize] as u32
    }

    /// The size of all lanes in memory.
    pub const fn bytes(self) -> u32 {
        self.bits() / 8 * self.lanes() as u32
    }

    /// All the bits of one lane.
    pub(crate) const fn mask(self) -> u64 {
        if self.bits() >= 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// The bits of one lane as a signed number.
    pub(crate) const fn signed(self, bits: u64) -> i64 {
        let spare = 64u32.wrapping_sub(self.bits()) & 63;
        (bits << spare) as i64 >> spare
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES.get(usize::from(self.scalar().0)).unwrap_or(&"?"))?;
        if self.lanes() > 1 { write!(f, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
