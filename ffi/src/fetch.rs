//! The fetch shader, from a vertex layout.

use shaderkiln::r600::registers::MAX_VARYINGS;
use shaderkiln::r600::{Attribute, ByteSwap, Channels, Number, Select, fetch_shader};

use crate::call::{Call, require_of};
use crate::program::kiln_program;
use crate::report::{Failure, Remark, Result, kiln_report, kiln_status};

/// The channels of an attribute in memory, from the lowest address or bit, and their widths.
pub const KILN_CHANNELS_X8: u8 = 0;
pub const KILN_CHANNELS_XY8: u8 = 1;
pub const KILN_CHANNELS_XYZ8: u8 = 2;
pub const KILN_CHANNELS_XYZW8: u8 = 3;
pub const KILN_CHANNELS_X16: u8 = 4;
pub const KILN_CHANNELS_XY16: u8 = 5;
pub const KILN_CHANNELS_XYZ16: u8 = 6;
pub const KILN_CHANNELS_XYZW16: u8 = 7;
pub const KILN_CHANNELS_X32: u8 = 8;
pub const KILN_CHANNELS_XY32: u8 = 9;
pub const KILN_CHANNELS_XYZ32: u8 = 10;
pub const KILN_CHANNELS_XYZW32: u8 = 11;
pub const KILN_CHANNELS_XYZ10W2: u8 = 12;

/// What the bits of a channel mean, as in the names of Vulkan's formats. A float has 16 or 32 bits.
pub const KILN_NUMBER_UNORM: u8 = 0;
pub const KILN_NUMBER_SNORM: u8 = 1;
pub const KILN_NUMBER_USCALED: u8 = 2;
pub const KILN_NUMBER_SSCALED: u8 = 3;
pub const KILN_NUMBER_UINT: u8 = 4;
pub const KILN_NUMBER_SINT: u8 = 5;
pub const KILN_NUMBER_FLOAT: u8 = 6;

/// Where a component comes from; SAME is the channel in its own place. One that the format lacks is 0, or 1 if w.
pub const KILN_SELECT_SAME: u8 = 0;
pub const KILN_SELECT_X: u8 = 1;
pub const KILN_SELECT_Y: u8 = 2;
pub const KILN_SELECT_Z: u8 = 3;
pub const KILN_SELECT_W: u8 = 4;
pub const KILN_SELECT_ZERO: u8 = 5;
pub const KILN_SELECT_ONE: u8 = 6;

/// Which bytes are reversed as they are read, for buffers that a big-endian processor wrote.
pub const KILN_SWAP_NONE: u8 = 0;
pub const KILN_SWAP_IN16: u8 = 1;
pub const KILN_SWAP_IN32: u8 = 2;

/// One attribute of a vertex layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_attribute {
    /// The vertex shader's input location.
    pub location: u8,
    /// The vertex buffer, from 0 to 15. Its stride is part of its resource, not of the code.
    pub buffer: u8,
    /// In bytes from the start of each element.
    pub offset: u16,
    /// A KILN_CHANNELS_*.
    pub channels: u8,
    /// A KILN_NUMBER_*.
    pub number: u8,
    /// A KILN_SWAP_*.
    pub swap: u8,
    /// 0 for an element to each vertex. With 1 there is one to each `divisor` instances, or if that is 0 one for all.
    pub per_instance: u8,
    /// A KILN_SELECT_* for each component.
    pub swizzle: [u8; 4],
    pub divisor: u32,
}

fn nth<T: Copy>(all: &[T], number: u8) -> Option<T> {
    all.get(usize::from(number)).copied()
}

impl kiln_attribute {
    /// It is item `index` of the layout.
    fn translate(&self, call: &mut Call, index: usize) -> Result<Attribute> {
        use {Channels::*, Number::*, Select::*};
        let wrong = |complaint| Failure::Named(Remark::new("attributes", Some(index), complaint));
        let channels = [X8, Xy8, Xyz8, Xyzw8, X16, Xy16, Xyz16, Xyzw16, X32, Xy32, Xyz32, Xyzw32, Xyz10W2];
        let channels = nth(&channels, self.channels).ok_or(wrong("`channels` is no KILN_CHANNELS_*"))?;
        let numbers = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
        let number = nth(&numbers, self.number).ok_or(wrong("`number` is no KILN_NUMBER_*"))?;
        let mut attribute = Attribute::new(self.location, self.buffer, self.offset, channels, number);
        for (to, from) in attribute.swizzle.iter_mut().zip(self.swizzle) {
            *to = nth(&[*to, X, Y, Z, W, Zero, One], from).ok_or(wrong("a part of `swizzle` is no KILN_SELECT_*"))?;
        }
        let swaps = [ByteSwap::None, ByteSwap::In16, ByteSwap::In32];
        attribute.swap = nth(&swaps, self.swap).ok_or(wrong("`swap` is no KILN_SWAP_*"))?;
        attribute.divisor =
            nth(&[None, Some(self.divisor)], self.per_instance).ok_or(wrong("`per_instance` is over 1"))?;
        let is_ignored = self.divisor != 0 && self.per_instance == 0;
        call.warn_if(is_ignored, "attributes", Some(index), "`divisor` is ignored without `per_instance`");
        Ok(attribute)
    }
}

/// Writes the fetch shader that feeds a vertex shader from a layout of up to 32 attributes. `written` counts its words.
///
/// Attributes that the shader does not read are passed over. Vertex buffer n is resource n of the fetch shader, or
/// before Evergreen resource 160 + n. Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_fetch_shader(
    attributes: *const kiln_attribute,
    attribute_count: usize,
    output: *mut u32,
    output_words: usize,
    vertex: *const kiln_program,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (output, vertex) = (call.output("output", output, output_words)?, call.program("vertex", vertex)?);
            let mut layout = heapless::Vec::<Attribute, MAX_VARYINGS>::new();
            for (index, attribute) in call.input("attributes", attributes, attribute_count)?.iter().enumerate() {
                require_of("attribute_count", layout.push(attribute.translate(call, index)?).is_ok(), "it is over 32")?;
            }
            call.written = fetch_shader(&layout, &vertex.registers, output)?.len();
            Ok(())
        })
    }
}
