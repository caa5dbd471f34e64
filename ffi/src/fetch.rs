//! The fetch shader, from a vertex layout.

use shaderkiln::r600::registers::MAX_VARYINGS;
use shaderkiln::r600::{Attribute, ByteSwap, Channels, Number, Select, fetch_shader, fixed_fetch_shader};

use crate::call::{Call, require_of};
use crate::chip::{self, kiln_chip};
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
pub const KILN_CHANNELS_XY4: u8 = 13;
pub const KILN_CHANNELS_XYZW4: u8 = 14;
/// This and the next two have no sign.
pub const KILN_CHANNELS_X5Y6Z5: u8 = 15;
pub const KILN_CHANNELS_XYZ5W1: u8 = 16;
pub const KILN_CHANNELS_X1YZW5: u8 = 17;
/// Only floats.
pub const KILN_CHANNELS_XY11Z10: u8 = 18;

/// Added to an attribute's `buffer`: its resource has half its stride, so the index is doubled. Before Cayman, that is the
/// way to a stride of 2,048. The chip does not double SQ_VTX_BASE_VTX_LOC or SQ_VTX_START_INST_LOC: move the buffer's start
/// by the other half.
pub const KILN_BUFFER_HALF_STRIDE: u8 = 0x80;

/// What the bits of a channel mean, as in the names of Vulkan's formats. A float has 10, 11, 16 or 32 bits.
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
        let channels = [
            X8, Xy8, Xyz8, Xyzw8, X16, Xy16, Xyz16, Xyzw16, X32, Xy32, Xyz32, Xyzw32, Xyz10W2, Xy4, Xyzw4, X5Y6Z5,
            Xyz5W1, X1Yzw5, Xy11Z10,
        ];
        let channels = nth(&channels, self.channels).ok_or(wrong("`channels` is no KILN_CHANNELS_*"))?;
        let numbers = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
        let number = nth(&numbers, self.number).ok_or(wrong("`number` is no KILN_NUMBER_*"))?;
        let mut attribute =
            Attribute::new(self.location, self.buffer & !KILN_BUFFER_HALF_STRIDE, self.offset, channels, number);
        attribute.has_half_stride = self.buffer & KILN_BUFFER_HALF_STRIDE != 0;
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

impl Call<'_> {
    unsafe fn layout(
        &mut self,
        attributes: *const kiln_attribute,
        count: usize,
    ) -> Result<heapless::Vec<Attribute, MAX_VARYINGS>> {
        let mut layout = heapless::Vec::new();
        for (index, attribute) in unsafe { self.input("attributes", attributes, count) }?.iter().enumerate() {
            require_of("attribute_count", layout.push(attribute.translate(self, index)?).is_ok(), "it is over 32")?;
        }
        Ok(layout)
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
            let layout = call.layout(attributes, attribute_count)?;
            call.written = fetch_shader(&layout, &vertex.registers, output)?.len();
            Ok(())
        })
    }
}

/// As `kiln_fetch_shader`, with no vertex shader: it loads every attribute, and location n goes to register n + 1.
///
/// That suits any vertex shader with KILN_FIXED_ATTRIBUTES that has those registers, as one does that declares the highest
/// location. For any other, raise its NUM_GPRS to that location + 2. A location from 32 up gives KILN_OVER_LIMIT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_fixed_fetch_shader(
    attributes: *const kiln_attribute,
    attribute_count: usize,
    output: *mut u32,
    output_words: usize,
    chip: kiln_chip,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (output, chip) = (call.output("output", output, output_words)?, chip::numbered("chip", chip)?);
            let layout = call.layout(attributes, attribute_count)?;
            call.written = fixed_fetch_shader(&layout, chip, output)?.len();
            Ok(())
        })
    }
}
