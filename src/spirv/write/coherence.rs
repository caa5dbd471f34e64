//! Barriers, and what accesses and atomic operations say of their scopes and semantics.
//!
//! Under the GLSL450 memory model coherence is a variable's decoration, and a barrier both acquires and releases. Under
//! Vulkan's those decorations are banned, and each instruction says its own.

use spirv::{Capability, ImageOperands, MemoryAccess, MemorySemantics, Op as Spv, Scope};

use super::{Id, Section, Writer};
use crate::bounded::MustFit;
use crate::ir::{AtomicOp, Barrier, MemoryFlags, MemoryScope, Op, Record, Space, Stage, Value, VariableFlags};

/// A mask and the words that follow it; nothing for an empty mask.
pub(super) type Operands = heapless::Vec<u32, 3>;

const SEMANTICS: [(Barrier, MemorySemantics); 6] = [
    (Barrier::SHARED, MemorySemantics::WORKGROUP_MEMORY),
    (Barrier::BUFFER, MemorySemantics::UNIFORM_MEMORY),
    (Barrier::IMAGE, MemorySemantics::IMAGE_MEMORY),
    (Barrier::OUTPUT, MemorySemantics::OUTPUT_MEMORY),
    (Barrier::MAKE_AVAILABLE, MemorySemantics::MAKE_AVAILABLE),
    (Barrier::MAKE_VISIBLE, MemorySemantics::MAKE_VISIBLE),
];
const BOTH_WAYS: Barrier = Barrier::ACQUIRE.union(Barrier::RELEASE);
const MEMORY: Barrier = Barrier::SHARED.union(Barrier::BUFFER).union(Barrier::IMAGE).union(Barrier::OUTPUT);

fn flags_of(barrier: &Record) -> Barrier {
    if barrier.op() == Op::Barrier { Barrier::from_bits_truncate(barrier.immediate()) } else { Barrier::empty() }
}

impl Writer<'_, '_> {
    /// Whether the module has Vulkan's memory model.
    pub(super) fn find_memory_model(&self) -> bool {
        self.ir.enables().is_some() && self.may_use(Capability::VulkanMemoryModel)
    }

    fn semantics(&self, mut flags: Barrier, scope: MemoryScope) -> MemorySemantics {
        if !self.has_vulkan_memory {
            flags = flags & (MEMORY - Barrier::OUTPUT) | BOTH_WAYS;
        } else if scope == MemoryScope::Unstated {
            flags |= BOTH_WAYS | Barrier::MAKE_AVAILABLE | Barrier::MAKE_VISIBLE;
        }
        let order = match flags & BOTH_WAYS {
            _ if !flags.intersects(MEMORY) => return MemorySemantics::empty(),
            Barrier::ACQUIRE => MemorySemantics::ACQUIRE,
            Barrier::RELEASE => MemorySemantics::RELEASE,
            _ => MemorySemantics::ACQUIRE_RELEASE,
        };
        SEMANTICS.iter().filter(|(flag, _)| flags.contains(*flag)).fold(order, |all, &(_, bit)| all | bit)
    }

    /// The id of a scope that an instruction states, or else of the `usual` one.
    fn scope(&mut self, scope: MemoryScope, usual: Scope) -> Id {
        self.i32(match scope {
            MemoryScope::Subgroup => scope as u32,
            MemoryScope::Unstated | MemoryScope::NonPrivate if self.has_vulkan_memory && usual == Scope::Device => {
                Scope::QueueFamily as u32
            }
            MemoryScope::Unstated | MemoryScope::NonPrivate => usual as u32,
            _ if self.has_vulkan_memory => scope as u32,
            _ => usual as u32,
        })
    }

    /// Whether `barrier` stands for one `half` of the semantics of `atomic`, which is next to it, and so is written there.
    fn belongs_to(&self, barrier: Value, half: Barrier, atomic: Value) -> bool {
        let (barrier, atomic) = (&self.ir[barrier], &self.ir[atomic]);
        let may_have_it = half == Barrier::ACQUIRE || atomic.atomic_op() != AtomicOp::Load;
        flags_of(barrier) & (BOTH_WAYS | Barrier::OF_ATOMIC) == half | Barrier::OF_ATOMIC
            && matches!(atomic.op(), Op::Atomic | Op::ImageAtomic)
            && may_have_it
            && barrier.scope() == atomic.scope()
    }

    pub(super) fn write_barrier(&mut self, barrier: Value) {
        let (ir, flags) = (self.ir, flags_of(&self.ir[barrier]));
        if self.belongs_to(barrier, Barrier::RELEASE, ir.next(barrier))
            || self.belongs_to(barrier, Barrier::ACQUIRE, ir.prev(barrier))
        {
            return;
        }
        let semantics = self.semantics(flags, ir[barrier].scope());
        let usual = match ir.stage() {
            stage if stage.has_workgroups() && !flags.contains(Barrier::DEVICE) => Scope::Workgroup,
            _ if semantics.is_empty() => Scope::Invocation,
            Stage::TessellationControl if self.has_vulkan_memory && !flags.contains(Barrier::DEVICE) => {
                Scope::Workgroup
            }
            _ => Scope::Device,
        };
        let waiting = if flags.contains(Barrier::CONTROL) { Scope::Workgroup } else { Scope::Subgroup };
        let memory = [self.scope(ir[barrier].scope(), usual), self.i32(semantics.bits())];
        if flags.intersects(Barrier::CONTROL | Barrier::SUBGROUP) {
            let waiting = self.i32(waiting as u32);
            self.append(Section::Body, Spv::ControlBarrier, &[waiting], &memory);
        } else if !semantics.is_empty() {
            self.put(Section::Body, Spv::MemoryBarrier, &memory);
        }
    }

    /// The scope of an atomic operation, its semantics, and those of a comparison that fails.
    pub(super) fn atomic_operands(&mut self, atomic: Value, usual: Scope) -> [Id; 3] {
        let (ir, record) = (self.ir, &self.ir[atomic]);
        let half = |barrier, half| {
            if self.belongs_to(barrier, half, atomic) { flags_of(&ir[barrier]) } else { Barrier::empty() }
        };
        let (release, acquire) = (half(ir.prev(atomic), Barrier::RELEASE), half(ir.next(atomic), Barrier::ACQUIRE));
        let is_volatile = match record.op() {
            Op::Atomic => record.access().is_volatile(),
            _ => ir.variable(record.image()).is(VariableFlags::VOLATILE),
        };
        let volatile = if is_volatile && self.has_vulkan_memory { MemorySemantics::VOLATILE.bits() } else { 0 };
        let [equal, unequal] = [release | acquire, acquire].map(|flags| self.semantics(flags, record.scope()).bits());
        let (scope, equal) = (self.scope(record.scope(), usual), self.i32(equal | volatile));
        [scope, equal, if record.atomic_op() == AtomicOp::CompareExchange { self.i32(unequal | volatile) } else { 0 }]
    }

    /// Whether the present access is not private, and the scope at which it is available or visible.
    fn availability(&mut self, flags: MemoryFlags) -> (bool, Option<Id>) {
        let record = &self.ir[self.current];
        let is_buffer = record.op().takes_image() || record.access().space() == Space::Global;
        match record.scope() {
            _ if !self.has_vulkan_memory => (false, None),
            MemoryScope::NonPrivate => (true, None),
            MemoryScope::Unstated if !(flags.contains(MemoryFlags::COHERENT) && is_buffer) => (false, None),
            scope => (true, Some(self.scope(scope, Scope::Device))),
        }
    }

    /// Those of an `OpLoad` or `OpStore` that is written for the present access. Under GLSL450 only `is_volatile` counts.
    pub(super) fn memory_operands(&mut self, op: Spv, is_volatile: bool, alignment: Option<u32>) -> Operands {
        let (flags, mut mask) = (self.ir[self.current].access().flags(), MemoryAccess::empty());
        let (is_shared, scope) = self.availability(flags);
        let shows =
            if op == Spv::Load { MemoryAccess::MAKE_POINTER_VISIBLE } else { MemoryAccess::MAKE_POINTER_AVAILABLE };
        mask.set(
            MemoryAccess::VOLATILE,
            if self.has_vulkan_memory { flags.contains(MemoryFlags::VOLATILE) } else { is_volatile },
        );
        mask.set(MemoryAccess::ALIGNED, alignment.is_some());
        mask.set(MemoryAccess::NONTEMPORAL, alignment.is_some() && flags.contains(MemoryFlags::NONTEMPORAL));
        mask.set(shows, scope.is_some());
        mask.set(MemoryAccess::NON_PRIVATE_POINTER, is_shared);
        let mut operands = Operands::new();
        for word in [(!mask.is_empty()).then_some(mask.bits()), alignment, scope].into_iter().flatten() {
            operands.push(word).must_fit();
        }
        operands
    }

    /// Pushes the operands of the present read or write of a storage image.
    pub(super) fn push_texel_operands(&mut self, sample: Value) {
        let (record, mut mask) = (&self.ir[self.current], ImageOperands::empty());
        let flags = MemoryFlags::from_bits_truncate(record.flags);
        let (is_shared, scope) = self.availability(flags);
        let shows = match record.op() {
            Op::ImageLoad => ImageOperands::MAKE_TEXEL_VISIBLE,
            _ => ImageOperands::MAKE_TEXEL_AVAILABLE,
        };
        mask.set(ImageOperands::SAMPLE, sample.is_some());
        mask.set(shows, scope.is_some());
        mask.set(ImageOperands::NON_PRIVATE_TEXEL, is_shared);
        mask.set(ImageOperands::VOLATILE_TEXEL, self.has_vulkan_memory && flags.contains(MemoryFlags::VOLATILE));
        let sample = sample.is_some().then(|| self.id(sample));
        for word in [(!mask.is_empty()).then_some(mask.bits()), sample, scope].into_iter().flatten() {
            self.push_operand(word);
        }
    }
}
