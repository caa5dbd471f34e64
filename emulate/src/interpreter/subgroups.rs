//! Subgroup operations. A group's threads fill its subgroups in order, and those at one instruction are active.

use shaderkiln::ir::group_operation::{CLUSTERED_REDUCE, EXCLUSIVE_SCAN, INCLUSIVE_SCAN, PARTITIONED};
use shaderkiln::ir::{Op, SubgroupOp, Type, Value};
use spirv::BuiltIn;

use super::schedule::{QUAD, Run};
use super::thread::Components;
use super::{Scalar, arithmetic};

/// A bit for each lane.
type Ballot = u128;

fn words(ballot: Ballot) -> [u32; 4] {
    [0, 32, 64, 96].map(|shift| (ballot >> shift) as u32)
}

fn below(lane: usize) -> Ballot {
    Ballot::MAX.unbounded_shr(Ballot::BITS - lane as u32)
}

impl Run<'_> {
    pub(super) fn subgroup_built_in(&self, thread: usize, built_in: BuiltIn) -> Option<[u32; 4]> {
        let size = self.shader.subgroup_size;
        let lane = thread % size;
        Some(match built_in {
            BuiltIn::SubgroupSize => [size as u32; 4],
            BuiltIn::SubgroupLocalInvocationId => [lane as u32; 4],
            BuiltIn::SubgroupId => [(thread / size) as u32; 4],
            BuiltIn::NumSubgroups => [self.threads.len().div_ceil(size) as u32; 4],
            BuiltIn::SubgroupEqMask => words(1 << lane),
            BuiltIn::SubgroupLtMask => words(below(lane)),
            BuiltIn::SubgroupLeMask => words(below(lane + 1)),
            BuiltIn::SubgroupGeMask => words(below(size) & !below(lane)),
            BuiltIn::SubgroupGtMask => words(below(size) & !below(lane + 1)),
            _ => return None,
        })
    }

    fn is_beside(&self, thread: usize, other: usize) -> bool {
        self.threads.get(other).is_some_and(|other| other.at == self.threads[thread].at)
    }

    fn ballot(&self, thread: usize, value: Value) -> Ballot {
        let all = self.components(thread, value).iter().rfold(0, |high, low| high << 32 | Ballot::from(low.bits));
        all & below(self.shader.subgroup_size)
    }

    pub(super) fn subgroup_operation(&self, thread: usize, at: Value) -> Components {
        use SubgroupOp::*;
        let ir = self.shader.ir;
        let (op, [value, second, third]) =
            (SubgroupOp::ALL[usize::from(ir[at].flags())], [0, 1, 2].map(|place| ir.operand(at, place)));
        let size =
            if matches!(op, QuadBroadcast | QuadSwap | QuadAll | QuadAny) { QUAD } else { self.shader.subgroup_size };
        let (first, lane) = (thread - thread % size, thread % size);
        let active: Vec<_> = (first..first + size).filter(|&other| self.is_beside(thread, other)).collect();
        let of = |other: usize| self.components(other, value);
        let are_defined = |other: usize| {
            let mut operands = ir.operands(at).iter().flat_map(|&operand| self.components(other, operand));
            !self.threads[other].is_lost && operands.all(|component| component.is_defined())
        };
        let is_defined = active.iter().all(|&other| are_defined(other));
        let one = |bits: u64| Components::from_iter([Scalar::defined(bits).provided(is_defined)]);
        let ballot_of = |votes: &dyn Fn(usize) -> bool| {
            let ballot = active.iter().filter(|&&other| votes(other)).map(|other| 1 << (other - first)).sum();
            words(ballot).map(|word| Scalar::defined(word).provided(is_defined)).into()
        };
        let (operand, ballot) = (self.scalar(thread, second), || self.ballot(thread, value));
        let read = |lane: usize| {
            let other = first.checked_add(lane).filter(|other| active.contains(other) && operand.is_defined());
            of(other.unwrap_or(thread)).iter().map(|component| component.provided(other.is_some())).collect()
        };
        let (number, is_true) = (operand.bits as usize, |other: usize| of(other)[0].bits != 0);
        let is_same = |other: usize| {
            let mut pairs = of(other).iter().zip(of(thread));
            let ty = ir[value].ty().scalar();
            let equal = if ty.is_float() { Op::FEq } else { Op::IEq };
            pairs.all(|(&a, &b)| arithmetic::apply(self.shader.arithmetic, equal, [ty, Type::BOOL], a, b).bits != 0)
        };
        match op {
            Elect => one((active[0] == thread).into()),
            All | QuadAll => one(active.iter().copied().all(is_true).into()),
            Any | QuadAny => one(active.iter().copied().any(is_true).into()),
            AllEqual => one(active.iter().all(|&other| other == thread || is_same(other)).into()),
            Ballot => ballot_of(&is_true),
            Partition => ballot_of(&|other| other == thread || is_same(other)),
            InverseBallot => one((ballot() >> lane & 1) as u64),
            BallotBitExtract => one((ballot().unbounded_shr(number as u32) & 1) as u64),
            BallotBitCount => one((ballot() & scanned(ir[at].immediate(), lane)).count_ones().into()),
            BallotFindLsb | BallotFindMsb if ballot() == 0 => [Scalar::UNSPECIFIED].into(),
            BallotFindLsb => one(ballot().trailing_zeros().into()),
            BallotFindMsb => one(ballot().ilog2().into()),
            BroadcastFirst => read(active[0] - first),
            Broadcast | Shuffle | QuadBroadcast => read(number),
            ShuffleXor => read(lane ^ number),
            ShuffleUp => read(lane.wrapping_sub(number)),
            ShuffleDown => read(lane.saturating_add(number)),
            QuadSwap => read(lane ^ number.wrapping_add(1)),
            Rotate => {
                let ring =
                    if third.is_some() { (self.scalar(thread, third).bits as usize).clamp(1, size) } else { size };
                read(lane - lane % ring + lane.wrapping_add(number) % ring)
            }
            _ => {
                let lanes = match ir[at].immediate() {
                    CLUSTERED_REDUCE => {
                        let cluster = number.clamp(1, size);
                        below(cluster) << (lane - lane % cluster)
                    }
                    scan @ PARTITIONED.. => self.ballot(thread, second) & scanned(scan - PARTITIONED, lane),
                    scan => scanned(scan, lane),
                };
                let members: Vec<_> =
                    active.iter().copied().filter(|other| lanes >> (other - first) & 1 != 0).collect();
                self.reduce(op, value, &members)
            }
        }
    }

    fn reduce(&self, op: SubgroupOp, value: Value, members: &[usize]) -> Components {
        let (ty, combiner) = (self.shader.ir[value].ty(), op.combiner().expect("all that is left is a reduction"));
        let combine = |a, b| arithmetic::apply(self.shader.arithmetic, combiner, [ty.scalar(); 2], a, b);
        let component = |component: usize| {
            let scalars = members.iter().map(|&member| self.components(member, value)[component]);
            scalars.reduce(combine).unwrap_or(Scalar::defined(op.identity(ty.scalar())))
        };
        (0..ty.lanes()).map(component).collect()
    }
}

/// The lanes that a reduction or a scan covers for `lane`.
fn scanned(operation: u16, lane: usize) -> Ballot {
    match operation {
        INCLUSIVE_SCAN => below(lane + 1),
        EXCLUSIVE_SCAN => below(lane),
        _ => Ballot::MAX,
    }
}
