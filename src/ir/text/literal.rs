//! Types, constants and strings, in both directions.

use core::fmt::{self, Formatter, Write};

use super::line::{Line, integer};
use crate::arena::List;
use crate::error::{Error, Result};
use crate::ir::float::{from_f64, to_f64};
use crate::ir::{Op, Record, Type};

/// Integers of this size or more are written in hexadecimal.
const LARGE: u64 = 1 << 16;

pub(super) fn parse_type(word: &str) -> Option<Type> {
    let (scalar, components) =
        word.split_once('x').map_or(Some((word, 1)), |(s, components)| Some((s, components.parse().ok()?)))?;
    let ty = match scalar.split_at_checked(1)? {
        ("i", bits) => Type::int(bits.parse().ok()?)?,
        ("f", bits) => Type::float(bits.parse().ok()?)?,
        _ => (scalar == "bool").then_some(Type::BOOL)?,
    };
    (1..=Type::MAX_LANES).contains(&components).then(|| ty.with_lanes(components))
}

/// A constant as it is written.
#[derive(Clone, Copy)]
pub(super) struct Literal<'t> {
    word: &'t str,
    /// The type after its colon.
    pub ty: Option<Type>,
}

impl<'t> Literal<'t> {
    pub(super) fn parse(line: &mut Line<'t>) -> Result<Option<Self>> {
        let is_literal = |word: &str| {
            matches!(word, "true" | "false" | "undef" | "inf")
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let Some(word) = line.word_as(|word| is_literal(word).then_some(word)) else { return Ok(None) };
        let unknown = Error::invalid("a constant's type is unknown");
        let ty = if line.eat(':') { Some(line.word_as(parse_type).ok_or(unknown)?) } else { None };
        Ok(Some(Self { word, ty }))
    }

    /// `context` is the type of the numbers beside it, or void.
    pub(super) fn record(self, context: Type) -> Result<Record> {
        let whole = integer(self.word);
        let ty = self.ty.unwrap_or(match self.word {
            "true" | "false" => Type::BOOL,
            _ if context != Type::VOID => context,
            _ if whole.is_some() => Type::I32,
            _ => Type::F32,
        });
        let bits = match self.word {
            "undef" => return Ok(Record::new(Op::Undef, ty, [])),
            "true" | "false" => (ty == Type::BOOL).then_some(u64::from(self.word == "true")),
            // Going by way of a double would round twice.
            word if ty == Type::F32 && !word.starts_with("0x") => word.parse::<f32>().ok().map(|x| x.to_bits().into()),
            word if ty.is_float() && !word.starts_with("0x") => word.parse().ok().map(|x| from_f64(ty, x)),
            _ => {
                let range = -i128::from(ty.mask() / 2) - 1..=ty.mask().into();
                whole.filter(|whole| range.contains(whole)).map(|whole| whole as u64 & ty.mask())
            }
        };
        bits.map(|bits| Record::constant(ty, bits)).ok_or(Error::invalid("a constant does not fit its type"))
    }
}

/// Writes a constant or an undefined value, with its type unless the spelling implies that.
pub(super) fn write_constant(f: &mut Formatter, record: &Record) -> fmt::Result {
    let (ty, bits) = (record.ty(), record.bits());
    match ty {
        _ if record.op() == Op::Undef => return write!(f, "undef:{ty}"),
        _ if ty.is_float() && to_f64(ty, bits).is_nan() => return write!(f, "{bits:#x}:{ty}"),
        Type::BOOL => return write!(f, "{}", bits != 0),
        Type::F32 => return write!(f, "{:?}", f32::from_bits(bits as u32)),
        _ if ty.is_float() => write!(f, "{:?}", to_f64(ty, bits))?,
        _ if ty.signed(bits).unsigned_abs() < LARGE => write!(f, "{}", ty.signed(bits))?,
        _ => write!(f, "{bits:#x}")?,
    }
    if ty == Type::I32 { Ok(()) } else { write!(f, ":{ty}") }
}

/// Quotes any bytes. All but printable ASCII, and the quote and the backslash, become `\` and two hexadecimal digits.
pub(super) fn write_string(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    f.write_char('"')?;
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => f.write_char(byte.into())?,
            _ => write!(f, "\\{byte:02x}")?,
        }
    }
    f.write_char('"')
}

/// Replaces `bytes` with those that `string` stands for.
pub(super) fn unescape(string: &str, bytes: &mut List<u8>) -> Result<()> {
    bytes.clear();
    append_unescaped(string, bytes)
}

pub(super) fn append_unescaped(string: &str, bytes: &mut List<u8>) -> Result<()> {
    let mut pieces = string.split('\\');
    bytes.extend_from_slice(pieces.next().unwrap_or_default().as_bytes())?;
    for piece in pieces {
        let escape = piece.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = escape.ok_or(Error::invalid("a backslash is not followed by two hexadecimal digits"))?;
        bytes.push(byte)?;
        bytes.extend_from_slice(rest.as_bytes())?;
    }
    Ok(())
}
