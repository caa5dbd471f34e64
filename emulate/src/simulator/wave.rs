//! The state of a wave and its lanes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use shaderkiln::internal::isa::{GPR_COUNT, swizzle};
use shaderkiln::r600::Registers;
use shaderkiln::r600::registers::{MAX_STREAMS, StageRegisters, ring_item_size};

use super::flow::Frame;
use super::rings::UNSENT;
use super::{Cause, Fault, Invocation, Machine, Outcome, Poison, Quad, Value, Vertex};

/// One bit a lane.
pub(super) type Mask = u64;

pub(super) const QUAD_LANES: usize = 4;

pub(super) fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// What a lane loses at the end of a clause.
pub(super) struct ClauseState {
    /// PV.x to PV.w, and PS.
    pub(super) previous: [Value; 5],
    pub(super) ar: [Value; 4],
    pub(super) predicate: Result<bool, Poison>,
    pub(super) queues: [VecDeque<Value>; 2],
    /// Counted down from R127.
    temporaries: [[Value; 4]; 4],
}

impl Default for ClauseState {
    fn default() -> Self {
        let lost = Cause::ClauseState.poison();
        let (predicate, queues) = (Cause::ClauseState.poison(), Default::default());
        Self { previous: [lost; 5], ar: [lost; 4], predicate, queues, temporaries: [[lost; 4]; 4] }
    }
}

pub(super) struct Lane {
    gprs: Vec<[Value; 4]>,
    temporaries: usize,
    pub(super) clause: ClauseState,
    pub(super) scratch: Vec<Value>,
    pub(super) result: Invocation,
    /// The stream of a vertex in the VS stage.
    pub(super) stream: u8,
    /// How many vertices a geometry shader has emitted in each stream.
    pub(super) emitted: [u32; MAX_STREAMS],
    /// What fails the run at its end, unless the pixel has been killed by then.
    pub(super) fault: Option<Fault>,
}

impl Lane {
    fn new(registers: &Registers) -> Self {
        let temporaries = usize::from(registers.clause_temporaries).min(4);
        Self {
            gprs: vec![
                [Cause::Unwritten.poison(); 4];
                (registers.gprs() as usize).min(GPR_COUNT as usize - temporaries)
            ],
            temporaries,
            clause: ClauseState::default(),
            scratch: vec![
                Cause::Memory.poison();
                registers.scratch_dwords.min(ring_item_size::ITEMSIZE.max()) as usize
            ],
            result: Invocation::default(),
            stream: 0,
            emitted: [0; MAX_STREAMS],
            fault: None,
        }
    }

    /// Gives it room for all that it may hand on, once its stream is known.
    pub(super) fn prepare(&mut self, stage: &StageRegisters) {
        if let StageRegisters::Export(export) = stage {
            self.result.ring = vec![UNSENT; export.ring_item_size.min(ring_item_size::ITEMSIZE.max()) as usize];
        } else if let StageRegisters::Vertex(vertex) = stage {
            let enabled = vertex.stream_out.buffers >> (4 * self.stream);
            for buffer in (0..MAX_STREAMS).filter(|buffer| enabled >> buffer & 1 == 1) {
                self.result.captured[buffer] = vec![UNSENT; vertex.stream_out.strides[buffer].into()];
            }
        }
    }

    fn temporary(&self, gpr: u32) -> Option<usize> {
        (GPR_COUNT - 1)
            .checked_sub(gpr)
            .map(|from_top| from_top as usize)
            .filter(|&from_top| from_top < self.temporaries)
    }

    /// An ordinary register.
    pub(super) fn gpr(&self, gpr: u32) -> [Value; 4] {
        self.gprs.get(gpr as usize).copied().unwrap_or([Cause::PastGprs.poison(); 4])
    }

    pub(super) fn gpr_mut(&mut self, gpr: u32) -> Option<&mut [Value; 4]> {
        self.gprs.get_mut(gpr as usize)
    }

    /// Loads a register. Past NUM_GPRS the values are lost.
    pub(super) fn load(&mut self, gpr: u32, values: [Value; 4]) {
        if let Some(register) = self.gpr_mut(gpr) {
            *register = values;
        }
    }

    /// A channel of an ordinary register or a clause temporary.
    pub(super) fn read(&self, gpr: u32, chan: usize) -> Value {
        match self.gprs.get(gpr as usize) {
            Some(register) => register[chan],
            None => self.temporary(gpr).map_or(Cause::PastGprs.poison(), |index| self.clause.temporaries[index][chan]),
        }
    }

    pub(super) fn write(&mut self, gpr: u32, chan: usize, value: Value) {
        if let Some(register) = self.gpr_mut(gpr) {
            register[chan] = value;
        } else if let Some(index) = self.temporary(gpr) {
            self.clause.temporaries[index][chan] = value;
        }
    }
}

/// What each select of a swizzle takes from `values`.
pub(super) fn swizzled(values: [Value; 4], selects: [u8; 4], one: u32) -> [Value; 4] {
    selects.map(|select| match select.into() {
        swizzle::ZERO => Ok(0),
        swizzle::ONE => Ok(one),
        _ => values.get(usize::from(select)).copied().unwrap_or(Cause::Masked.poison()),
    })
}

/// What the lanes of a wave stand for.
#[derive(Clone, Copy)]
pub(super) enum Feed<'a> {
    Vertices(&'a [Vertex]),
    Quads(&'a [Quad]),
    Threads,
}

/// A write whose effect waits for WAIT_ACK.
pub(super) enum Pending {
    Scratch { lane: usize, dword: usize, value: Value },
    Return { rat: u32, index: u32, values: [Value; 4] },
    Store { buffer: usize, dword: usize },
}

/// What the waves of a run share.
pub(super) struct Shared<'a> {
    pub(super) machine: &'a mut Machine,
    pub(super) lds: Vec<Value>,
    /// The ring that the stage reads.
    pub(super) ring: Vec<Value>,
    /// The factors of a control shader's patches.
    pub(super) factors: Vec<Option<Value>>,
    /// By RAT and index.
    pub(super) returns: BTreeMap<(u32, u32), [Value; 4]>,
    /// By buffer, the dwords that a fetch may find either old or new, because nothing has waited for their store.
    pub(super) in_flight: BTreeSet<(usize, usize)>,
    pub(super) outcome: Outcome,
    pub(super) steps: u64,
}

pub(super) struct Wave<'a> {
    pub(super) registers: &'a Registers,
    pub(super) feed: Feed<'a>,
    pub(super) id: u32,
    pub(super) lanes: Vec<Lane>,
    /// The next control-flow instruction; none once the program has ended.
    pub(super) address: Option<u32>,
    /// The next group of that instruction's clause, after a barrier.
    pub(super) resume_at: usize,
    pub(super) active: Mask,
    /// What `active` becomes at the end of the clause.
    pub(super) next_active: Mask,
    /// Lanes that are neither helpers nor killed.
    pub(super) valid: Mask,
    pub(super) broke: Mask,
    pub(super) continued: Mask,
    /// Helpers that have branched on a derivative without its neighbours. On a chip that is some number, so where they
    /// would go is unknown, and they hold up no loop.
    pub(super) astray: Mask,
    pub(super) stack: Vec<Frame>,
    /// By index mode, so the first is always zero.
    pub(super) indices: [Value; 4],
    /// What `indices` becomes at the end of the clause.
    pub(super) next_indices: [Value; 4],
    pub(super) pending: Vec<Pending>,
    /// What is added to each resource number.
    pub(super) first_resource: u32,
}

impl<'a> Wave<'a> {
    pub(super) fn new(registers: &'a Registers, feed: Feed<'a>, id: usize, lanes: usize) -> Self {
        let all = Mask::MAX >> (Mask::BITS as usize - lanes);
        let indices = [Ok(0), Cause::Index.poison(), Cause::Index.poison(), Cause::Index.poison()];
        Self {
            registers,
            feed,
            id: id as u32,
            lanes: (0..lanes).map(|_| Lane::new(registers)).collect(),
            address: Some(0),
            resume_at: 0,
            active: all,
            next_active: all,
            valid: all,
            broke: 0,
            continued: 0,
            astray: 0,
            stack: Vec::new(),
            indices,
            next_indices: indices,
            pending: Vec::new(),
            first_resource: 0,
        }
    }

    /// A bank, resource, sampler or RAT number, with its index register added.
    pub(super) fn indexed(&self, number: u32, mode: u32) -> Value {
        Ok(number.wrapping_add(self.indices[mode as usize % 4]?))
    }
}
