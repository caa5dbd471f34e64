//! How a driver describes its vertex buffers.

use serde::Deserialize;

/// The channels of an attribute in memory, from the lowest address or bit, and their widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Channels {
    X8,
    Xy8,
    Xyz8,
    Xyzw8,
    X16,
    Xy16,
    Xyz16,
    Xyzw16,
    X32,
    Xy32,
    Xyz32,
    Xyzw32,
    Xyz10W2,
    Xy4,
    Xyzw4,
    X5Y6Z5,
    Xyz5W1,
    X1Yzw5,
    Xy11Z10,
}

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
#[non_exhaustive]
pub enum Number {
    /// An unsigned integer that becomes a float from 0 to 1.
    Unorm,
    /// A signed integer that becomes a float from -1 to 1.
    Snorm,
    /// An unsigned integer that becomes the float of the same value.
    Uscaled,
    /// A signed integer that becomes the float of the same value.
    Sscaled,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float of 16 or 32 bits, or one of 10 or 11 with no sign.
    Float,
}

/// Where one component of an attribute comes from. A channel that the format lacks is zero, or one if it is w.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Select {
    X,
    Y,
    Z,
    W,
    Zero,
    One,
}

/// Which bytes are reversed as they are read, for buffers that a big-endian processor wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum ByteSwap {
    /// None are.
    #[default]
    None,
    /// Those of each 16 bits.
    In16,
    /// Those of each 32 bits.
    In32,
}

/// One attribute of a vertex layout. Start from [`Attribute::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Attribute {
    /// The vertex shader's input location.
    pub location: u8,
    /// The vertex buffer, from 0 to 15. Its stride is part of its resource, not of the code.
    pub buffer: u8,
    /// In bytes from the start of each element.
    pub offset: u16,
    /// What is in memory.
    pub channels: Channels,
    /// How it is converted.
    pub number: Number,
    /// The source of each component.
    pub swizzle: [Select; 4],
    /// The byte order.
    pub swap: ByteSwap,
    /// With `None` there is an element for each vertex. Otherwise there is one for this many instances, or with 0
    /// one for them all.
    pub divisor: Option<u32>,
    /// The buffer's resource has half its stride, so the index is doubled. Before Cayman, that is the way to a stride of
    /// 2,048. The chip does not double SQ_VTX_BASE_VTX_LOC or SQ_VTX_START_INST_LOC: move the buffer's start by the other half.
    pub has_half_stride: bool,
}

impl Attribute {
    /// An attribute of each vertex, with its channels in order and no byte swap.
    pub const fn new(location: u8, buffer: u8, offset: u16, channels: Channels, number: Number) -> Self {
        let swizzle = [Select::X, Select::Y, Select::Z, Select::W];
        Self {
            location,
            buffer,
            offset,
            channels,
            number,
            swizzle,
            swap: ByteSwap::None,
            divisor: None,
            has_half_stride: false,
        }
    }
}
