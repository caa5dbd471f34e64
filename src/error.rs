//! The one error type: small, `Copy`, and free of allocation.

#[allow(unsafe_code)]
mod packed;

use core::fmt;

use crate::ir::Signature;
use packed::Packed;

/// Why an input was refused, which tells the caller what to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input breaks a rule. Retrying cannot help.
    Invalid,
    /// The input may be fine, but uses something outside our subset. Fall back to another compiler.
    Unsupported,
    /// The input is over a stated limit of the compiler or the chip.
    Limit,
    /// A buffer is too small; [`Error::room`] has a size to try.
    NoRoom,
    /// The compiler has found a bug in itself. Use nothing that the call made, fall back to another compiler, and
    /// report the shader.
    Internal,
}

/// Where in the input the trouble is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Place {
    /// The input as a whole.
    Whole,
    /// An offset, in 32-bit words, into SPIR-V or machine code.
    Word(u32),
    /// A line of GLSL or of text IR, counted from 1.
    Line(u32),
    /// A record of the IR.
    Value(u32),
    /// An ALU group, counted from 0.
    Group(u32),
    /// The location of a varying between two stages.
    Location(u32),
    /// An offset, in bytes, into a stored program, a saved cache or a `.gsh` file.
    Byte(u32),
}

/// A buffer that the caller supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Buffer {
    /// The single arena of a one-call compile.
    Arena,
    /// The buffer that holds the IR.
    Ir,
    /// Working memory.
    Scratch,
    /// The buffer for a result.
    Output,
}

/// What a message names after its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    None,
    Number(u32),
    Room(Buffer, u32),
    /// A SPIR-V enumerant, printed by its name in the specification.
    Spirv(Enumerant, u32),
    /// The instruction that is at fault, printed before the cause.
    Instruction(Signature),
}

/// The SPIR-V enumerations whose names appear in messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Enumerant {
    Op,
    GlslStd450,
    Capability,
    ExecutionModel,
    ExecutionMode,
    StorageClass,
    Decoration,
    BuiltIn,
}

/// A refusal: its kind, its place and its cause.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}{}", self.place(), Message(self))]
pub struct Error(Packed);

pub(crate) type Result<T, E = Error> = core::result::Result<T, E>;

impl Error {
    /// Which kind of refusal this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }

    /// Where the trouble is.
    pub fn place(&self) -> Place {
        self.0.place()
    }

    /// For [`ErrorKind::NoRoom`], the buffer that ran short and a size that gets further.
    pub fn room(&self) -> Option<(Buffer, usize)> {
        match self.0.detail() {
            Detail::Room(buffer, bytes) => Some((buffer, bytes as usize)),
            _ => None,
        }
    }

    #[cfg(feature = "glsl")]
    pub(crate) fn cause(&self) -> &'static str {
        self.0.cause()
    }

    #[cold]
    const fn new(kind: ErrorKind, cause: &'static str, detail: Detail) -> Self {
        Self(Packed::new(kind, cause).with_detail(detail))
    }

    /// Prints as `rule`, which says what is wrong.
    pub(crate) const fn invalid(rule: &'static str) -> Self {
        Self::new(ErrorKind::Invalid, rule, Detail::None)
    }

    /// Prints as "`feature` is not supported".
    pub(crate) const fn unsupported(feature: &'static str) -> Self {
        Self::new(ErrorKind::Unsupported, feature, Detail::None)
    }

    /// Prints as "over the limit of `most` `things`".
    pub(crate) const fn limit(most: u32, things: &'static str) -> Self {
        Self::new(ErrorKind::Limit, things, Detail::Number(most))
    }

    /// Prints as "internal error: `broken`", which says what should never have happened.
    pub(crate) const fn internal(broken: &'static str) -> Self {
        Self::new(ErrorKind::Internal, broken, Detail::None)
    }

    /// For a check of the compiler's own work: what would be the input's fault is then a bug.
    #[cold]
    pub(crate) fn in_own_work(self) -> Self {
        if self.kind() == ErrorKind::Invalid { Self(self.0.with_kind(ErrorKind::Internal)) } else { self }
    }

    /// Says that `buffer` is too small, and that `try_bytes` get further.
    pub(crate) fn no_room(buffer: Buffer, try_bytes: usize) -> Self {
        Self::new(ErrorKind::NoRoom, "", Detail::Room(buffer, u32::try_from(try_bytes).unwrap_or(u32::MAX)))
    }

    /// Names a number or an enumerant after the cause.
    pub(crate) const fn naming(self, detail: Detail) -> Self {
        Self(self.0.with_detail(detail))
    }

    /// Names the instruction that breaks a rule.
    pub(crate) fn about(self, instruction: Signature) -> Self {
        if self.kind() == ErrorKind::Invalid { self.naming(Detail::Instruction(instruction)) } else { self }
    }

    /// The same error at another place.
    #[cfg(any(feature = "text-form", feature = "r600", feature = "glsl"))]
    pub(crate) fn moved_to(self, place: Place) -> Self {
        Self(self.0.with_place(place))
    }

    /// Gives the error a place, unless it has one already.
    pub(crate) fn at(self, place: Place) -> Self {
        if self.place() == Place::Whole && self.kind() != ErrorKind::NoRoom {
            Self(self.0.with_place(place))
        } else {
            self
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Error");
        fields.field("kind", &self.kind()).field("place", &self.place());
        fields.field("cause", &self.0.cause()).field("detail", &self.0.detail()).finish()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Word(word) => write!(f, "word {word}: "),
            Self::Line(line) => write!(f, "line {line}: "),
            Self::Value(value) => write!(f, "%{value}: "),
            Self::Group(group) => write!(f, "group {group}: "),
            Self::Location(location) => write!(f, "location {location}: "),
            Self::Byte(byte) => write!(f, "byte {byte}: "),
        }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arena => "arena",
            Self::Ir => "IR buffer",
            Self::Scratch => "scratch buffer",
            Self::Output => "output buffer",
        })
    }
}

struct Message<'a>(&'a Error);

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Message(Error(packed)) = self;
        let (kind, cause, detail) = (packed.kind(), packed.cause(), packed.detail());
        if kind == ErrorKind::Internal {
            f.write_str("internal error: ")?;
        }
        match detail {
            Detail::Room(buffer, bytes) => return write!(f, "the {buffer} is too small: try {bytes} bytes"),
            Detail::Number(most) if kind == ErrorKind::Limit => write!(f, "over the limit of {most} ")?,
            Detail::Instruction(instruction) => write!(f, "{instruction}: ")?,
            _ => {}
        }
        // Formatting a string would link the code that pads one.
        f.write_str(cause)?;
        let gap = if cause.is_empty() { "" } else { " " };
        match detail {
            Detail::Number(number) if kind != ErrorKind::Limit => {
                f.write_str(gap).and_then(|()| write!(f, "{number}"))?
            }
            Detail::Spirv(enumerant, number) => f.write_str(gap).and_then(|()| enumerant.write_name(number, f))?,
            _ => {}
        }
        if kind == ErrorKind::Unsupported { f.write_str(" is not supported") } else { Ok(()) }
    }
}

impl Enumerant {
    fn write_name(self, number: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn write(f: &mut fmt::Formatter<'_>, prefix: &str, name: Option<impl fmt::Debug>, number: u32) -> fmt::Result {
            f.write_str(prefix)?;
            match name.filter(|_| cfg!(feature = "spirv-names")) {
                Some(name) => write!(f, "{name:?}"),
                None => write!(f, "#{number}"),
            }
        }
        match self {
            Self::Op => write(f, "Op", spirv::Op::from_u32(number), number),
            Self::GlslStd450 => write(f, "GLSL.std.450 ", spirv::GlslStd450Op::from_u32(number), number),
            Self::Capability => write(f, "capability ", spirv::Capability::from_u32(number), number),
            Self::ExecutionModel => write(f, "execution model ", spirv::ExecutionModel::from_u32(number), number),
            Self::ExecutionMode => write(f, "execution mode ", spirv::ExecutionMode::from_u32(number), number),
            Self::StorageClass => write(f, "storage class ", spirv::StorageClass::from_u32(number), number),
            Self::Decoration => write(f, "decoration ", spirv::Decoration::from_u32(number), number),
            Self::BuiltIn => write(f, "built-in ", spirv::BuiltIn::from_u32(number), number),
        }
    }
}
