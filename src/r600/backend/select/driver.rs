//! The values that the hardware lacks and the driver supplies. They lie where Mesa's r600 driver has them,
//! and those that it lacks lie where it has nothing.

use super::uniforms::Block;
use super::{Lanes, Selector};
use crate::error::{Error, Result};
use crate::r600::backend::bindings::{ROW_BYTES, check_slots, driver_block};
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp;
use crate::r600::{Binding, BindingKind, DriverValue, DriverValueKind};

const SAMPLES: u32 = 8;
/// The values of the whole stage come first, and then those of each resource.
const STAGE_BYTES: u32 = SAMPLES * ROW_BYTES;
/// Before Evergreen each resource has a record of this size, whose last word is unused.
const RECORD_BYTES: u32 = 2 * ROW_BYTES;

impl Selector<'_, '_> {
    /// The offset in the `block` and the size of a value, in bytes.
    fn place_of_driver_value(&self, block: &Binding, kind: DriverValueKind, resource: u8) -> (u32, u32) {
        let abi = self.target.abi.conventions();
        let texture = u32::from(resource.wrapping_sub(abi.first_texture_resource));
        let early_record = STAGE_BYTES + RECORD_BYTES * texture;
        // Mesa's own buffer has a vertex shader's clip planes, and then its textures' records.
        let (draw, step) = match (abi.driver_bank == Some(block.bank), block.offset) {
            (true, 0) => (STAGE_BYTES + RECORD_BYTES * (u32::from(abi.textures) + 1) - 4, RECORD_BYTES),
            _ => (0, 4),
        };
        match kind {
            DriverValueKind::BaseVertex => (draw, 4),
            DriverValueKind::BaseInstance => (draw + step, 4),
            DriverValueKind::DrawIndex => (draw + 2 * step, 4),
            DriverValueKind::VertexOffset => (draw + 3 * step, 4),
            DriverValueKind::GroupCount => (16, 12),
            DriverValueKind::SamplePositions => (0, STAGE_BYTES),
            DriverValueKind::Cubes if self.generation.is_evergreen_or_later() => (STAGE_BYTES + 4 * texture, 4),
            DriverValueKind::TexelChannels => (early_record, 20),
            DriverValueKind::BufferSize => (early_record + 20, 4),
            DriverValueKind::Cubes => (early_record + 24, 4),
        }
    }

    pub(super) fn has_driver_values(&self) -> bool {
        driver_block(&self.interface.bindings, self.target).is_some()
    }

    /// Tells the driver that a value is read, and gives it as a block of its own.
    #[cold]
    fn ask_for(&mut self, kind: DriverValueKind, resource: u8) -> Result<Block> {
        let bindings = &mut self.interface.bindings;
        if bindings.last().is_none_or(|last| last.kind != BindingKind::DriverValues) {
            let lacking = Error::unsupported("a value that the driver must supply, on a target with no place for it,");
            bindings.push(Binding { is_used: true, ..driver_block(bindings, self.target).ok_or(lacking)? })?;
        }
        let last = bindings.len() - 1;
        let (offset, bytes) = self.place_of_driver_value(&self.interface.bindings[last], kind, resource);
        let bindings = &mut self.interface.bindings;
        bindings[last].bytes = bindings[last].bytes.max(offset + bytes);
        let own = bindings[last];
        check_slots(&own, self.ir.stage(), self.target)?;
        let start = u32::from(own.offset) + offset;
        let overlaps = |other: &Binding| {
            let (first, banks) = (u32::from(other.offset), other.bank..other.bank.saturating_add(other.count));
            other.kind.is_block()
                && banks.contains(&own.bank)
                && first < start + bytes
                && start < first.saturating_add(other.bytes)
        };
        if bindings.iter().take(last).any(overlaps) {
            return Err(Error::invalid("the target puts a block where the driver's values are"));
        }
        let value = DriverValue { kind, resource, offset: offset as u16 };
        if !self.interface.driver_values.contains(&value) {
            self.interface.driver_values.push(value)?;
        }
        self.block(&own, 0).part(offset, bytes)
    }

    /// The first `N` words of a value. `resource` is what it describes, or 0.
    pub(super) fn driver_value<const N: usize>(&mut self, kind: DriverValueKind, resource: u8) -> Result<[Src; N]> {
        let block = self.ask_for(kind, resource)?;
        Ok(core::array::from_fn(|word| block.word(4 * word as u32)))
    }

    /// Where a sample is in its pixel.
    pub(super) fn sample_position(&mut self, sample: Src) -> Result<Lanes> {
        let block = self.ask_for(DriverValueKind::SamplePositions, 0)?;
        let [x, y] = match self.constant(sample) {
            Some(sample) => [0, 4].map(|bytes| block.word(sample % SAMPLES * ROW_BYTES + bytes)),
            None => {
                let row = self.int2_with(AluOp::AndInt, sample, SAMPLES - 1);
                let [x, y, ..] = self.read_row(&block, row, 0, 0b11)?;
                [x, y]
            }
        };
        Ok([x, y, Src::NONE, Src::NONE])
    }
}
