//! What only compute shaders have: their ids, shared memory in the local data share, and barriers.

use spirv::BuiltIn;

use super::storage::only;
use super::{Lanes, Selector, unsupported_built_in};
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, Barrier, Space, Stage, Value};
use crate::r600::DriverValueKind;
use crate::r600::backend::graph::{Flags, Kind, Node};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::{AluOp, LdsOp};
use crate::r600::registers::{ComputeRegisters, StageRegisters, lds_alloc};

const MAX_THREADS: u32 = 1024;

/// The forms without a result and with one.
fn lds_ops(op: AtomicOp) -> [LdsOp; 2] {
    use LdsOp::*;
    match op {
        AtomicOp::Load => [ReadRet; 2],
        AtomicOp::Exchange => [Write, XchgRet],
        AtomicOp::CompareExchange => [CmpXchgRet; 2],
        AtomicOp::Add => [Add, AddRet],
        AtomicOp::UMin => [MinUint, MinUintRet],
        AtomicOp::UMax => [MaxUint, MaxUintRet],
        AtomicOp::SMin => [MinInt, MinIntRet],
        AtomicOp::SMax => [MaxInt, MaxIntRet],
        AtomicOp::And => [And, AndRet],
        AtomicOp::Or => [Or, OrRet],
        AtomicOp::Xor => [Xor, XorRet],
    }
}

impl Selector<'_, '_> {
    fn group_size(&self) -> [u32; 3] {
        self.ir.info().workgroup_size.map(|size| size.get().into())
    }

    fn threads(&self) -> u32 {
        self.group_size().into_iter().fold(1, u32::saturating_mul)
    }

    /// R0 has the local id, and R1 the workgroup's.
    pub(super) fn set_up_compute(&mut self) -> Result<()> {
        use BuiltIn::{GlobalInvocationId, LocalInvocationId, LocalInvocationIndex, WorkgroupId};
        let (group_size, threads) = (self.group_size(), self.threads());
        if threads == 0 {
            return Err(Error::invalid("the compute shader has no workgroup size"));
        } else if threads > MAX_THREADS {
            return Err(Error::limit(MAX_THREADS, "invocations in a workgroup"));
        }
        let waves = 1 + threads.saturating_sub(1).checked_div(self.target.chip.workgroup_wave_size()).unwrap_or(0);
        let lds_alloc = lds_alloc::SIZE.put(self.place_shared_variables()?) | lds_alloc::WAVES.put(waves);
        self.interface.registers.stage = StageRegisters::Compute(ComputeRegisters { group_size, lds_alloc });
        let varying = group_size.iter().rev().fold(0, |axes, &size| axes << 1 | u8::from(size > 1));
        let wanted =
            self.used_of(&[LocalInvocationId, GlobalInvocationId]) | (0b111 * self.used_of(&[LocalInvocationIndex]));
        let local = self.arriving(wanted & varying).map(|id| if id == Src::NONE { Src::ZERO } else { id });
        let group = self.arriving(self.used_of(&[WorkgroupId, GlobalInvocationId]));
        self.finish_built_ins(|selector, built_in, used| selector.compute_built_in(built_in, used, local, group))
    }

    fn compute_built_in(&mut self, built_in: u32, used: u8, local: Lanes, group: Lanes) -> Result<Lanes> {
        let [width, height, depth] = self.group_size();
        let sizes = [width, height, depth, 1];
        Ok(match BuiltIn::from_u32(built_in) {
            Some(BuiltIn::LocalInvocationId) => local,
            Some(BuiltIn::WorkgroupId) => group,
            Some(BuiltIn::WorkgroupSize) => sizes.map(|size| self.int(size)),
            Some(BuiltIn::GlobalInvocationId) => core::array::from_fn(|axis| {
                if used >> axis & 1 != 0 { self.flatten(group[axis], sizes[axis], local[axis]) } else { Src::NONE }
            }),
            Some(BuiltIn::LocalInvocationIndex) => {
                let row = self.flatten(local[2], height, local[1]);
                only(self.flatten(row, width, local[0]))
            }
            Some(BuiltIn::NumWorkgroups) => {
                let [x, y, z] = self.driver_value(DriverValueKind::GroupCount, 0)?;
                [x, y, z, Src::NONE]
            }
            _ => return Err(unsupported_built_in(built_in)),
        })
    }

    /// `outer * size + inner`, where `inner` is below `size`. Ids have at most 16 bits.
    fn flatten(&mut self, outer: Src, size: u32, inner: Src) -> Src {
        match outer {
            Src::ZERO => inner,
            _ if size == 1 => outer,
            _ => {
                let size = self.int(size);
                self.op3(AluOp::MuladdUint24, [outer, size, inner])
            }
        }
    }

    /// Makes each shared variable's operand its address. Gives the dwords that they take.
    fn place_shared_variables(&mut self) -> Result<u32> {
        let (mut dwords, most) = (0, self.generation.lds_dwords());
        for (value, variable) in self.ir.variables() {
            if variable.space() == Space::Shared && self.uses[value] != 0 {
                self.values[value] = self.int(4 * dwords);
                // Even an empty one takes a dword: an access needs an allocation.
                dwords += variable.bytes.get().div_ceil(4).max(1);
                if dwords > most {
                    return Err(Error::limit(4 * most, "bytes of shared memory"));
                }
            }
        }
        Ok(dwords)
    }

    fn shared_address(&mut self, access: Value, lane: usize) -> Result<Src> {
        let [variable, offset, ..] = self.ir[access].args;
        let base = self.constant(self.values[variable]).ok_or(Error::unsupported("this use of shared memory"))?;
        let (base, offset) = (base + 4 * lane as u32, self.value(offset));
        Ok(match self.constant(offset) {
            Some(offset) => self.int(offset.wrapping_add(base)),
            None if base == 0 => offset,
            None => self.int2_with(AluOp::AddInt, offset, base),
        })
    }

    /// Gives what the access returns, if anything. Its operands can have neither a modifier nor a lock.
    fn add_lds(&mut self, op: LdsOp, operands: [Src; 3]) -> Src {
        let [a, b, c] = operands.map(|operand| match operand.class() {
            Class::Constant => self.in_register(operand),
            _ => self.plain(operand),
        });
        let (aux, token) = (op.number(self.generation) as u16, self.memory_token());
        let node = Node { op: AluOp::LdsIdxOp, aux, src: [a, b, c, Src::NONE], ..Node::new(Kind::Write) };
        let mut access = if op == LdsOp::ReadRet {
            self.add(Node { src: [a, b, c, Src::node(token)], ..node })
        } else {
            self.memory_token = self.add(Node { flags: Flags::KEEP, after: token, ..node });
            self.memory_token
        };
        if !op.returns() {
            return Src::NONE;
        }
        Src::node(self.add_with(&mut access, Node { channels: 1, ..Node::new(Kind::Result) }))
    }

    pub(super) fn load_shared(&mut self, load: Value) -> Result<Lanes> {
        let (mut lanes, used) = ([Src::NONE; 4], self.used_lanes(load));
        for (lane, result) in lanes.iter_mut().enumerate().filter(|(lane, _)| used >> lane & 1 != 0) {
            let address = self.shared_address(load, lane)?;
            *result = self.add_lds(LdsOp::ReadRet, [address, Src::NONE, Src::NONE]);
        }
        Ok(lanes)
    }

    pub(super) fn store_shared(&mut self, store: Value, data: Lanes) -> Result<()> {
        for (lane, dword) in data.into_iter().enumerate().filter(|(_, dword)| *dword != Src::NONE) {
            let address = self.shared_address(store, lane)?;
            self.add_lds(LdsOp::Write, [address, dword, Src::NONE]);
        }
        Ok(())
    }

    pub(super) fn atomic_in_shared(&mut self, atomic: Value) -> Result<()> {
        let (op, [new, compared, ..], is_used) = self.atomic_parts(atomic)?;
        let address = self.shared_address(atomic, 0)?;
        let operands = if compared == Src::NONE { [address, new, compared] } else { [address, compared, new] };
        let old = self.add_lds(lds_ops(op)[usize::from(is_used)], operands);
        if is_used { self.define_lanes(atomic, only(old)) } else { Ok(()) }
    }

    /// The local data share works in order, and the lanes of one wave need not wait for each other.
    pub(super) fn barrier(&mut self, barrier: Value) -> Result<()> {
        let flags = Barrier::from_bits_retain(self.ir[barrier].immediate());
        let has_waves = self.ir.stage() == Stage::Compute && self.threads() > self.target.chip.workgroup_wave_size();
        let op = if has_waves && flags.contains(Barrier::CONTROL) { AluOp::GroupBarrier } else { AluOp::Nop };
        let waits = self.writes_memory && flags.intersects(Barrier::BUFFER | Barrier::IMAGE);
        // Even with no instruction, the node keeps reads from passing one another.
        if has_waves || flags.intersects(Barrier::BUFFER | Barrier::IMAGE) {
            let flags = if waits { Flags::AFTER_WRITES } else { Flags::empty() };
            self.add(Node { op, flags, ..Node::new(Kind::Barrier) });
        }
        Ok(())
    }
}
