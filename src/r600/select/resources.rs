//! What the driver binds: the slots of blocks, buffers, images and samplers, and the values that the hardware lacks.
//!
//! Selection notes here what the code uses, for the reflection. The driver's values lie where Mesa's r600 driver has
//! them, and those that it lacks lie where it has nothing.

use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Ir, Value};
use crate::r600::bindings::{self, ROW_BYTES, Rats, check_slots, driver_block, stride_in_file};
use crate::r600::isa::BANK_SIZE;
use crate::r600::mir::Src;
use crate::r600::{Binding, BindingKind, DriverValue, DriverValueKind, HAS_INTEROP, Target, Uniforms};

const BLOCK_BYTES: u32 = BANK_SIZE * ROW_BYTES;
pub(super) const SAMPLES: u32 = 8;
/// The driver's values for the whole stage come first, and then those of each resource.
const STAGE_BYTES: u32 = SAMPLES * ROW_BYTES;
/// Before Evergreen each resource has a record of this size, whose last word is unused.
const RECORD_BYTES: u32 = 2 * ROW_BYTES;

/// Where one block of uniforms is.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// `None` for the constant file.
    pub bank: Option<u8>,
    pub resource: u8,
    pub start: u32,
    pub bytes: u32,
}

impl Block {
    /// One of the blocks that a binding has.
    #[inline]
    pub(super) fn of(binding: &Binding, element: u8, target: &Target) -> Block {
        let (start, bytes) = (u32::from(binding.offset), binding.bytes);
        if target.uniforms == Uniforms::Registers {
            return Block {
                bank: None,
                resource: 0,
                start: start + stride_in_file(binding) * u32::from(element),
                bytes,
            };
        }
        Block { bank: Some(binding.bank + element), resource: binding.resource + element, start, bytes }
    }

    /// The `bytes` from `offset` on.
    #[inline]
    pub(super) fn part(self, offset: u32, bytes: u32) -> Result<Block> {
        let start = self.start.saturating_add(offset);
        if start.saturating_add(bytes) > BLOCK_BYTES {
            return Err(Error::limit(BLOCK_BYTES, "bytes in a uniform block"));
        }
        Ok(Block { start, bytes, ..self })
    }

    #[inline]
    pub(super) fn word(&self, offset: u32) -> Src {
        let dword = (self.start + offset) / 4;
        self.bank.map_or_else(|| Src::in_file(dword), |bank| Src::uniform(bank.into(), dword))
    }

    /// Its words, if it has up to four. The last stands for those that it lacks.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn words(&self) -> [Src; 4] {
        let word = |offset: u32| self.word(offset.min(self.bytes - 4));
        [self.word(0), word(4), word(8), word(12)]
    }
}

pub struct Resources<'i, 's> {
    ir: &'i Ir<'i>,
    target: &'i Target<'i>,
    rats: Rats,
    bindings: List<'s, Binding>,
    driver_values: List<'s, DriverValue>,
}

impl<'i, 's> Resources<'i, 's> {
    #[inline]
    pub(super) fn new(ir: &'i Ir, target: &'i Target, rats: Rats, scratch: Scratch<'s>) -> Result<Self> {
        let rats = rats.on(target.chip);
        Ok(Self {
            ir,
            target,
            rats,
            bindings: bindings::assign(ir, target, rats, scratch)?,
            driver_values: scratch.list(0)?,
        })
    }

    pub(super) fn finish(mut self) -> (List<'s, Binding>, List<'s, DriverValue>) {
        bindings::mark_uncached(&mut self.bindings, self.ir);
        (self.bindings, self.driver_values)
    }

    /// Whether the stage can write memory.
    pub(super) fn has_rats(&self) -> bool {
        self.rats.exist()
    }

    /// The binding of a variable that the code uses. It makes sure that the chip has its slots.
    #[inline]
    pub(super) fn require(&mut self, variable: Value) -> Result<&mut Binding> {
        let found = self.bindings.iter_mut().find(|binding| binding.variable == variable);
        let binding = found.ok_or(Error::unsupported("this kind of resource, or a physical address,"))?;
        if !binding.is_used {
            check_slots(binding, self.rats, self.target)?;
            binding.is_used = true;
        }
        Ok(binding)
    }

    /// The same for one element of a storage buffer or image that the code reaches through its RAT.
    pub(super) fn require_rat(&mut self, variable: Value, element: u8, writes: bool, returns: bool) -> Result<Binding> {
        let (ir, target, rats) = (self.ir, self.target, self.rats);
        let binding = self.require(variable)?;
        bindings::check_rat(binding, rats.first(ir, target)?)?;
        (binding.is_written, binding.has_returns) = (binding.is_written | writes, binding.has_returns | returns);
        Ok(Binding { rat: binding.rat + element, return_resource: binding.return_resource + element, ..*binding })
    }

    pub fn has_driver_values(&self) -> bool {
        driver_block(&self.bindings, self.target).is_some()
    }

    /// The first `N` words of one of the driver's values. `resource` is what it describes, or 0.
    pub fn driver_value<const N: usize>(&mut self, kind: DriverValueKind, resource: u8) -> Result<[Src; N]> {
        let block = self.ask_for(kind, resource)?;
        Ok(core::array::from_fn(|word| block.word(4 * word as u32)))
    }

    /// Tells the driver that a value is read, and gives it as a block of its own.
    #[cold]
    pub(super) fn ask_for(&mut self, kind: DriverValueKind, resource: u8) -> Result<Block> {
        let bindings = &mut self.bindings;
        if bindings.last().is_none_or(|last| last.kind != BindingKind::DriverValues) {
            let lacking = Error::unsupported("a value that the driver must supply, on a target with no place for it,");
            bindings.push(Binding { is_used: true, ..driver_block(bindings, self.target).ok_or(lacking)? })?;
        }
        let rat_of = |storage: &Binding| {
            let element = Some(resource.wrapping_sub(storage.resource)).filter(|&element| element < storage.count)?;
            (storage.kind.is_storage() && (storage.is_written || storage.has_returns))
                .then_some(storage.rat.wrapping_add(element))
        };
        let slot = if HAS_INTEROP && kind == DriverValueKind::RatOffset {
            bindings.iter().find_map(rat_of).unwrap_or(0)
        } else {
            resource
        };
        let own = bindings.top();
        let (offset, bytes) = place_of_driver_value(own, kind, slot, self.target);
        own.bytes = own.bytes.max(offset + bytes);
        let own = *own;
        check_slots(&own, self.rats, self.target)?;
        let start = u32::from(own.offset) + offset;
        let overlaps = |other: &Binding| {
            let (first, banks) = (u32::from(other.offset), other.bank..other.bank.saturating_add(other.count));
            other.kind.is_block()
                && banks.contains(&own.bank)
                && first < start + bytes
                && start < first.saturating_add(other.bytes)
        };
        if bindings.iter().rev().skip(1).any(overlaps) {
            return Err(Error::invalid("the target puts a block where the driver's values are"));
        }
        let value = DriverValue { kind, resource, offset: offset as u16 };
        if !self.driver_values.contains(&value) {
            self.driver_values.push(value)?;
        }
        Block::of(&own, 0, self.target).part(offset, bytes)
    }
}

/// The offset in the `block` and the size of a value, in bytes. `slot` is the resource, or the RAT, that it describes.
fn place_of_driver_value(block: &Binding, kind: DriverValueKind, slot: u8, target: &Target) -> (u32, u32) {
    let abi = target.abi.conventions();
    let texture = u32::from(slot.wrapping_sub(abi.first_texture_resource));
    let early_record = STAGE_BYTES + RECORD_BYTES * texture;
    // Mesa's own buffer has a vertex shader's clip planes, and then its textures' records.
    let after_records = STAGE_BYTES + RECORD_BYTES * (u32::from(abi.textures) + 1) - 4;
    let (draw, step, patch, levels) = match (abi.driver_bank == Some(block.bank), block.offset) {
        (true, 0) => (after_records, RECORD_BYTES, after_records + 4 + 5 * RECORD_BYTES, 0),
        _ => (0, 4, 16, 48),
    };
    match kind {
        DriverValueKind::BaseVertex => (draw, 4),
        DriverValueKind::BaseInstance => (draw + step, 4),
        DriverValueKind::DrawIndex => (draw + 2 * step, 4),
        DriverValueKind::VertexOffset => (draw + 3 * step, 4),
        // A pixel shader reads it too, and has its sample positions at the start.
        DriverValueKind::ViewIndex => (after_records + 4 * RECORD_BYTES, 4),
        DriverValueKind::GroupCount => (16, 12),
        DriverValueKind::PatchLayout => (patch, 16),
        DriverValueKind::PatchVertices => (patch + 16, 4),
        DriverValueKind::PatchStart => (patch + 20, 4),
        DriverValueKind::UnnormalisedSamplers => (after_records + 5 * RECORD_BYTES, 4),
        DriverValueKind::RatOffset => (after_records + 4 + 6 * RECORD_BYTES + 4 * u32::from(slot), 4),
        DriverValueKind::DefaultLevels => (levels, 24),
        DriverValueKind::SamplePositions => (0, STAGE_BYTES),
        DriverValueKind::Cubes if target.chip.generation().is_evergreen_or_later() => (STAGE_BYTES + 4 * texture, 4),
        DriverValueKind::TexelChannels => (early_record, 20),
        DriverValueKind::BufferSize => (early_record + 20, 4),
        DriverValueKind::Cubes => (early_record + 24, 4),
    }
}
