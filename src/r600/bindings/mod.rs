//! Gives each block, buffer, image and sampler its hardware slots: those that the driver chose, or else the next
//! free ones of its ABI, in the order of (set, binding). GX2 has rules of its own for blocks, textures and samplers.

mod counters;
mod gx2;

use crate::arena::{List, Scratch};
use crate::error::{Error, Place, Result};
use crate::ir::{Dim, Ir, Resource, Space, Stage, Variable, VariableFlags};
use crate::r600::isa::BANK_COUNT;
use crate::r600::stages::HAS_STAGES;
use crate::r600::{Abi, Binding, BindingKind, Chip, NextStage, Slots, Target, Uniforms};

/// More than any chip has slots for. It bounds the sorting.
const MAX_BINDINGS: usize = 256;
/// In place of a slot past the last of its kind.
pub(super) const NO_SLOT: u8 = u8::MAX;
pub(super) const ROW_BYTES: u32 = 16;
pub(super) const CONSTANT_FILE_ROWS: u32 = 256;
/// Colour targets and RATs together.
const RATS: u8 = 12;
pub(super) const SAMPLERS: u8 = 18;
/// The fetch resources of any stage. One with RATs has 16 more, which Mesa gives to returns and to storage.
const RESOURCES: u8 = 160;
const HIGH_STORAGE: u8 = 8;

fn kind_of(variable: &Variable) -> Option<BindingKind> {
    Some(match (variable.space(), variable.resource()) {
        (Space::Uniform, _) => BindingKind::UniformBlock,
        (Space::PushConstant, _) => BindingKind::PushConstants,
        (Space::Global, _) if variable.is(VariableFlags::COUNTER) && cfg!(feature = "counters") => {
            BindingKind::AtomicCounters
        }
        (Space::Global, _) => BindingKind::StorageBuffer,
        (Space::Opaque, Resource::Sampler) => BindingKind::Sampler,
        (Space::Opaque, Resource::SampledTexture) => BindingKind::SampledTexture,
        (Space::Opaque, _) if variable.dim() == Dim::Subpass => BindingKind::InputAttachment,
        (Space::Opaque, Resource::Texture) => BindingKind::Texture,
        (Space::Opaque, Resource::StorageImage) => BindingKind::StorageImage,
        _ => return None,
    })
}

fn order(binding: &Binding) -> (bool, u32, u32) {
    (binding.kind == BindingKind::PushConstants, binding.set, binding.binding)
}

/// The random-access targets of a hardware stage, through which it writes memory.
#[derive(Clone, Copy)]
pub(super) enum Rats {
    /// It has none, and a write is refused with these words.
    None(&'static str),
    /// They start at the number that this gives.
    From(fn(&Ir, &Target) -> u8),
}

impl Rats {
    pub(super) const TOO_EARLY: &str = "writing a storage buffer or image before Evergreen";

    /// Those that are left on `chip`.
    pub(super) fn on(self, chip: Chip) -> Rats {
        let is_evergreen = chip.generation().is_evergreen_or_later();
        if is_evergreen { self } else { Rats::None(Self::TOO_EARLY) }
    }

    pub(super) fn exist(self) -> bool {
        matches!(self, Rats::From(_))
    }

    pub(super) fn first(self, ir: &Ir, target: &Target) -> Result<u8> {
        match self {
            Rats::None(refusal) => Err(Error::unsupported(refusal)),
            Rats::From(first) => Ok(first(ir, target)),
        }
    }
}

/// The declared variables in the order of (set, binding), with the push constants last.
/// A slot past the last is refused only if the code uses it; see [`check_slots`].
pub(super) fn assign<'s>(ir: &Ir, target: &Target, rats: Rats, scratch: Scratch<'s>) -> Result<List<'s, Binding>> {
    let mut bindings = scratch.list::<Binding>(3)?;
    for (value, variable) in ir.variables() {
        let Some(kind) = kind_of(variable) else { continue };
        if bindings.len() == MAX_BINDINGS {
            return Err(Error::limit(MAX_BINDINGS as u32, "blocks, buffers, images and samplers")
                .at(Place::Value(value.id().into())));
        }
        let elements = if variable.is(VariableFlags::ELEMENTS) { variable.elements.get() } else { 1 };
        let (set, binding, count) = (variable.set.get(), variable.binding.get(), elements.min(u8::MAX.into()) as u8);
        let bytes = variable.bytes.get();
        let new = Binding { set, binding, kind, count, bytes, variable: value, ..Binding::default() };
        let later = bindings.iter().rev().take_while(|binding| order(binding) > order(&new)).count();
        bindings.insert(bindings.len() - later, new)?;
    }
    if cfg!(feature = "counters") && bindings.iter().any(|binding| binding.kind == BindingKind::AtomicCounters) {
        counters::assign(&mut bindings, ir, target)?;
    }
    if target.abi == Abi::Gx2 {
        gx2::assign(&mut bindings, ir, target);
    }
    let mut numbering = Numbering { ir, target, rats, taken: None, next: [0; 4], storage: 0, file_bytes: 0 };
    let has_own_ring = HAS_STAGES && target.ring_resource.is_some();
    if !target.binds.is_empty()
        || target.push_constants != Slots::PRESET
        || target.driver_values != Slots::PRESET
        || has_own_ring
    {
        numbering.set_aside(&bindings);
    }
    bindings.iter_mut().for_each(|binding| numbering.number(binding));
    Ok(bindings)
}

/// The slots that the driver has chosen for a binding.
pub(super) fn chosen(target: &Target, binding: &Binding) -> Slots {
    let mut binds = target.binds.iter();
    match binding.kind {
        BindingKind::PushConstants => target.push_constants,
        _ => binds
            .find(|bind| (bind.set, bind.binding) == (binding.set, binding.binding))
            .map_or(Slots::PRESET, |bind| bind.slots),
    }
}

/// Marks the storage that may change while the code runs. Without `restrict`, two bindings may be one buffer.
#[inline]
pub(super) fn mark_uncached(bindings: &mut [Binding], ir: &Ir) {
    let is_storage = |binding: &Binding| binding.kind.is_storage() && binding.is_used;
    if !bindings.iter().any(is_storage) {
        return;
    }
    let writes = bindings.iter().any(|binding| binding.is_written);
    for binding in bindings.iter_mut().filter(|binding| is_storage(binding)) {
        let variable = ir.variable(binding.variable);
        binding.is_uncached = binding.is_written
            || variable.is_any(VariableFlags::COHERENT | VariableFlags::VOLATILE)
            || binding.has_returns
            || writes && !variable.is_any(VariableFlags::NON_WRITABLE | VariableFlags::RESTRICT);
    }
    // A single member, or a single load, may be coherent too.
    for variable in ir.body().filter(|&value| ir.is_coherent_read(value)).map(|read| ir.root(ir[read].resource())) {
        bindings
            .iter_mut()
            .for_each(|binding| binding.is_uncached |= is_storage(binding) && binding.variable == variable);
    }
}

/// A kind of slot.
#[derive(Clone, Copy)]
enum Pool {
    Bank,
    Resource,
    Sampler,
    Rat,
}

struct Numbering<'n> {
    ir: &'n Ir<'n>,
    target: &'n Target<'n>,
    rats: Rats,
    /// By pool, one bit for each slot that is spoken for. Only a driver's choices make this necessary.
    taken: Option<[[u32; 8]; 4]>,
    /// By pool, the slot after the last that was given.
    next: [u8; 4],
    /// How many storage buffers and images there have been.
    storage: u8,
    /// The end of what the constant file holds.
    file_bytes: u16,
}

impl Numbering<'_> {
    #[cold]
    fn set_aside(&mut self, bindings: &[Binding]) {
        self.taken = Some([[0; 8]; 4]);
        self.mark(Pool::Bank, self.target.driver_values.bank, 1);
        self.mark(Pool::Resource, driver_slots(self.target).map(|(_, resource)| resource), 1);
        let is_export = self.ir.stage().precedes_rasteriser() && self.target.key.next_stage == NextStage::Geometry;
        if HAS_STAGES && (is_export || self.ir.stage() == Stage::Geometry) {
            self.mark(Pool::Resource, Some(self.target.ring_resource()), 1);
        }
        for binding in bindings {
            let (slots, kind) = (chosen(self.target, binding), binding.kind);
            self.mark(Pool::Bank, slots.bank.filter(|_| kind.is_block()), binding.count);
            self.mark(Pool::Resource, slots.resource.filter(|_| kind.has_resource()), binding.count);
            self.mark(Pool::Sampler, slots.sampler.filter(|_| kind.has_sampler()), binding.count);
            self.mark(Pool::Rat, slots.rat.filter(|_| kind.is_storage()), binding.count);
            self.mark(Pool::Resource, slots.return_resource.filter(|_| kind.is_storage()), binding.count);
            if let Some(offset) = slots.offset.filter(|_| kind.is_block()) {
                self.file_bytes = self.file_bytes.max(end_in_file(&Binding { offset, ..*binding }));
            }
        }
    }

    fn mark(&mut self, pool: Pool, first: Option<u8>, count: u8) {
        if let (Some(taken), Some(first)) = (&mut self.taken, first) {
            let slots = first..first.saturating_add(count);
            slots.for_each(|slot| taken[pool as usize][usize::from(slot / 32)] |= 1 << (slot % 32));
        }
    }

    /// The first of `count` free slots in a row, from `from` on and before `end`.
    #[inline]
    fn free(&mut self, pool: Pool, from: u8, count: u8, end: u8) -> u8 {
        let first = if self.taken.is_some() { self.around_choices(pool, from, count) } else { from };
        if first.saturating_add(count) <= end { first } else { NO_SLOT }
    }

    #[cold]
    fn around_choices(&mut self, pool: Pool, from: u8, count: u8) -> u8 {
        let taken = self.taken.map_or([0; 8], |taken| taken[pool as usize]);
        let is_free = |slot: u8| taken[usize::from(slot / 32)] >> (slot % 32) & 1 == 0;
        let first = (from..NO_SLOT).find(|&first| (first..first.saturating_add(count)).all(is_free));
        self.mark(pool, first, count);
        first.unwrap_or(NO_SLOT)
    }

    /// As `free`, after those that were given before.
    #[inline]
    fn next(&mut self, pool: Pool, from: u8, count: u8, most: u8) -> u8 {
        let first = self.free(pool, from.max(self.next[pool as usize]), count, from.saturating_add(most));
        self.next[pool as usize] = first.saturating_add(count);
        first
    }

    #[inline]
    fn number(&mut self, binding: &mut Binding) {
        let mut slots = if self.taken.is_some() { chosen(self.target, binding) } else { Slots::PRESET };
        let (abi, count) = (self.target.abi.conventions(), binding.count);
        if self.target.abi == Abi::Gx2 {
            (slots.bank, slots.sampler) = (Some(binding.bank), Some(binding.sampler));
            slots.resource = if binding.kind.is_texture() { Some(binding.resource) } else { slots.resource };
        }
        if binding.kind.is_block() {
            self.number_block(binding, &slots);
        } else if binding.kind.is_storage() {
            self.number_storage(binding, &slots);
        } else if binding.kind.has_resource() {
            binding.resource = slots
                .resource
                .unwrap_or_else(|| self.next(Pool::Resource, abi.first_texture_resource, count, abi.textures));
        }
        if binding.kind.has_sampler() {
            binding.sampler = slots.sampler.unwrap_or_else(|| self.next(Pool::Sampler, 0, count, SAMPLERS));
        }
    }

    #[inline]
    fn number_block(&mut self, binding: &mut Binding, slots: &Slots) {
        let (abi, count) = (self.target.abi.conventions(), binding.count);
        if self.target.uniforms == Uniforms::Registers {
            binding.offset = slots.offset.unwrap_or(self.file_bytes);
            self.file_bytes = self.file_bytes.max(end_in_file(binding));
            return;
        }
        binding.offset = slots.offset.unwrap_or(0);
        binding.bank = slots.bank.unwrap_or_else(|| self.next(Pool::Bank, 0, count, abi.banks));
        // What shares a bank with the driver's values shares their buffer.
        let shared = driver_slots(self.target).filter(|&(bank, _)| bank == binding.bank).map(|(_, resource)| resource);
        let preset = abi.first_block_resource.saturating_add(binding.bank);
        binding.resource =
            slots.resource.or(shared).unwrap_or_else(|| self.free(Pool::Resource, preset, count, RESOURCES));
    }

    /// Past Mesa's eight, and in a stage that lacks those, the resources follow the textures'.
    #[cold]
    fn number_storage(&mut self, binding: &mut Binding, slots: &Slots) {
        let (abi, count, earlier) = (self.target.abi.conventions(), binding.count, self.storage);
        self.storage = earlier.saturating_add(count);
        let first_rat = self.rats.first(self.ir, self.target).ok();
        let (returns, reads, most) = if first_rat.is_some() && self.storage <= HIGH_STORAGE {
            (RESOURCES, RESOURCES + HIGH_STORAGE, HIGH_STORAGE)
        } else {
            let first = abi.first_texture_resource + abi.textures;
            (first + abi.textures, first, abi.textures)
        };
        let mut resource = |first: u8| self.free(Pool::Resource, first.saturating_add(earlier), count, first + most);
        binding.resource = slots.resource.unwrap_or_else(|| resource(reads));
        if let Some(first) = first_rat {
            binding.return_resource = slots.return_resource.unwrap_or_else(|| resource(returns));
            binding.rat = slots.rat.unwrap_or_else(|| self.next(Pool::Rat, first, count, RATS.saturating_sub(first)));
        }
    }
}

/// From one block of an array to the next, in the constant file.
pub(super) fn stride_in_file(block: &Binding) -> u32 {
    block.bytes.div_ceil(ROW_BYTES).saturating_mul(ROW_BYTES)
}

fn end_in_file(block: &Binding) -> u16 {
    let bytes = stride_in_file(block).saturating_mul(block.count.into());
    block.offset.saturating_add(bytes.min(u16::MAX.into()) as u16)
}

/// The bank and the resource of the driver's values, if they have any.
#[inline]
fn driver_slots(target: &Target) -> Option<(u8, u8)> {
    let (slots, abi) = (&target.driver_values, target.abi.conventions());
    let bank = slots.bank.or(abi.driver_bank)?;
    Some((bank, slots.resource.unwrap_or(abi.first_block_resource.saturating_add(bank))))
}

/// The block of the driver's values, still empty, if the target has a place for one.
pub(super) fn driver_block(bindings: &[Binding], target: &Target) -> Option<Binding> {
    let (block, chosen) =
        (Binding { kind: BindingKind::DriverValues, count: 1, ..Binding::default() }, target.driver_values);
    if target.uniforms == Uniforms::Registers {
        let end = bindings.iter().filter(|other| other.kind.is_block()).map(end_in_file).max().unwrap_or(0);
        let offset = chosen.offset.or(target.abi.conventions().driver_bank.map(|_| end))?;
        return Some(Binding { offset, ..block });
    }
    let (bank, resource) = driver_slots(target)?;
    Some(Binding { bank, resource, offset: chosen.offset.unwrap_or(0), ..block })
}

fn require(binding: &Binding, first: u8, end: u8, limit: Error) -> Result<()> {
    if first.saturating_add(binding.count) <= end { Ok(()) } else { Err(limit) }
}

/// Makes sure that the chip has the slots of a binding that the code uses.
pub(super) fn check_slots(binding: &Binding, rats: Rats, target: &Target) -> Result<()> {
    let abi = target.abi.conventions();
    if cfg!(feature = "counters") && binding.kind == BindingKind::AtomicCounters {
        return counters::check(binding, target);
    } else if binding.count == 0 {
        return Err(Error::unsupported("an array of resources with no fixed length"));
    } else if u32::from(binding.offset) % ROW_BYTES != 0 && binding.offset != u16::MAX {
        return Err(Error::invalid("the offset that the target gives a block is not a multiple of 16"));
    } else if binding.kind.is_block() && target.uniforms == Uniforms::Registers {
        let fits = u32::from(end_in_file(binding)) <= CONSTANT_FILE_ROWS * ROW_BYTES;
        return if fits { Ok(()) } else { Err(Error::limit(CONSTANT_FILE_ROWS, "vec4 of uniform registers")) };
    } else if binding.kind.is_block() {
        require(binding, binding.bank, BANK_COUNT as u8, Error::limit(abi.banks.into(), "banks for uniform blocks"))?;
    }
    if binding.kind.has_resource() {
        let end = RESOURCES + if rats.exist() { 2 * HIGH_STORAGE } else { 0 };
        let limit = match binding.resource.max(binding.return_resource) {
            NO_SLOT if binding.kind.is_storage() => Error::limit(abi.textures.into(), "storage buffers and images"),
            NO_SLOT if binding.count > 1 => {
                Error::limit(abi.textures.into(), "textures, with each array in free slots in a row")
            }
            NO_SLOT => Error::limit(abi.textures.into(), "textures"),
            _ => Error::limit(end.into(), "fetch resources"),
        };
        require(binding, binding.resource.max(binding.return_resource), end, limit)?;
    }
    if binding.kind.has_sampler() {
        require(binding, binding.sampler, SAMPLERS, Error::limit(SAMPLERS.into(), "samplers"))?;
    }
    Ok(())
}

/// Makes sure that a storage buffer or image can be reached through a RAT, where the stage's start at `first`.
pub(super) fn check_rat(binding: &Binding, first: u8) -> Result<()> {
    if binding.rat < first {
        return Err(Error::invalid("the target gives a storage buffer or image the RAT of a colour target"));
    }
    require(
        binding,
        binding.rat,
        RATS,
        Error::limit(RATS.into(), "colour targets, storage buffers and images together"),
    )
}
