//! One ALU group: every operand is read before any result lands.

use std::array::from_fn;

use shaderkiln::internal::decode::{AluClause, Operand, Source};
use shaderkiln::internal::isa::{AluFlags, AluOp, BANK_COUNT, TRANS_SLOT, lock_mode, pred_sel, sel};
use shaderkiln::internal::{ChipErrata, Errata};

use super::launch::interpolate;
use super::operations::{evaluate, modify_result, product};
use super::program::{Bundle, Slot};
use super::value::all;
use super::wave::{Feed, Mask, Shared, Wave, lanes_of};
use super::{Cause, Fault, FaultKind, Machine, Poison, Value, doubles};
use crate::chip_math;
use crate::texture::cube;

const SIGN: u32 = 1 << 31;
const NO_RESULT: Value = Cause::NoResult.poison();

/// The operands of each slot.
type Operands = [[Value; 3]; 5];

fn float(value: Value) -> Result<f32, Poison> {
    value.map(f32::from_bits)
}

impl Wave<'_> {
    pub(super) fn run_group(
        &mut self,
        bundle: &Bundle,
        clause: &AluClause,
        lanes: Mask,
        shared: &mut Shared<'_>,
    ) -> Result<(), Fault> {
        let mut indices = [None; 4];
        for lane in lanes_of(lanes) {
            let mut operands: Operands = [[Ok(0); 3]; 5];
            for slot in &bundle.slots {
                for (value, operand) in operands[slot.number].iter_mut().zip(&slot.operands) {
                    let bits = self.read(lane, slot, operand, bundle, clause, shared.machine);
                    let signed = bits.map(|bits| if operand.absolute { bits & !SIGN } else { bits });
                    *value = signed.map(|bits| if operand.negate { bits ^ SIGN } else { bits });
                }
            }
            let mut results = [NO_RESULT; 5];
            for slot in bundle.slots.iter().rev() {
                results[slot.number] = self.compute(lane, slot, bundle, &operands, &results)?;
            }
            let state = &mut self.lanes[lane].clause;
            for (queue, _) in state.queues.iter_mut().zip(bundle.pops).filter(|&(_, pops)| pops) {
                queue.pop_front();
            }
            let before = (state.predicate, state.ar);
            state.previous = [Cause::ClauseState.poison(); 5];
            for slot in &bundle.slots {
                let result = modify_result(&slot.alu, results[slot.number], self.registers);
                let result = result.map_err(|poison| poison.read_at(slot.alu.word));
                let effects = Effects { lane, slot, result, operands: &operands[slot.number], before };
                self.commit(&effects, &mut indices, shared).map_err(|kind| kind.at(slot.alu.word))?;
            }
        }
        for (next, loaded) in self.next_indices.iter_mut().zip(indices) {
            *next = loaded.unwrap_or(*next);
        }
        Ok(())
    }

    fn read(
        &self,
        number: usize,
        slot: &Slot,
        operand: &Operand,
        bundle: &Bundle,
        clause: &AluClause,
        machine: &Machine,
    ) -> Value {
        let (lane, chan) = (&self.lanes[number], usize::from(operand.chan));
        let index = if operand.relative { lane.clause.ar[slot.ar_channel]? } else { 0 };
        let constant =
            |words: &[u32], entry: u32| Cause::Constant.unless(words.get(4 * entry as usize + chan).copied());
        match operand.source {
            Source::Gpr(gpr) if operand.relative => lane.gpr(index.wrapping_add(gpr.into()))[chan],
            Source::Gpr(gpr) => lane.read(gpr.into(), chan),
            Source::Kcache { set, offset } if !self.registers.constant_file && !operand.relative => {
                let lock = &clause.locks[usize::from(set)];
                let entry = lock.constants().nth(offset.into()).filter(|_| lock.mode != lock_mode::LOOP_INDEXED);
                let bank = self.indexed(lock.bank, lock.bank_index)?;
                let is_ignored = lock.bank_index != 0
                    && bank >= BANK_COUNT - 2
                    && self.registers.chip.has(Errata::INDEXED_HIGH_BANKS);
                let buffer = machine
                    .banks
                    .get(bank as usize)
                    .filter(|_| !is_ignored)
                    .and_then(|&buffer| machine.buffers.get(buffer?));
                constant(Cause::Constant.unless(buffer)?, Cause::Constant.unless(entry)?)
            }
            Source::ConstantFile(entry) if self.registers.constant_file => constant(
                &machine.constant_file,
                Cause::Constant.unless(u8::try_from(index.wrapping_add(entry.into())).ok())?.into(),
            ),
            Source::Kcache { .. } | Source::ConstantFile(_) => Cause::Constant.poison(),
            Source::Inline(bits) => Ok(bits),
            Source::Literal => Ok(bundle.literals[chan]),
            Source::Pv => lane.clause.previous[chan],
            Source::Ps => lane.clause.previous[TRANS_SLOT],
            Source::Queue { queue, .. } => {
                *Cause::ClauseState.unless(lane.clause.queues[usize::from(queue)].front())?
            }
            Source::Special(selector) => self.special(selector.into()),
            Source::Parameter(_) => Cause::Operand.poison(),
        }
    }

    fn special(&self, selector: u32) -> Value {
        match selector {
            _ if !self.registers.chip.generation().is_evergreen_or_later() => Cause::Operand.poison(),
            sel::WAVE_ID => Ok(self.id),
            sel::SIMD_ID | sel::ENGINE_ID => Ok(0),
            sel::MASK_LO => Ok(self.active as u32),
            sel::MASK_HI => Ok((self.active >> u32::BITS) as u32),
            _ => Cause::Operand.poison(),
        }
    }

    /// A slot's result before its modifiers. `later` has those of the slots after it.
    fn compute(
        &self,
        lane: usize,
        slot: &Slot,
        bundle: &Bundle,
        operands: &Operands,
        later: &[Value; 5],
    ) -> Result<Value, Fault> {
        let (op, [a, b, _]) = (slot.alu.op, operands[slot.number]);
        let next = later.get(slot.number + 1).filter(|_| slot.number + 1 < TRANS_SLOT).copied().unwrap_or(NO_RESULT);
        let lanes_below = (1 << lane) - 1 as Mask;
        let fills = |slots| bundle.slots.iter().filter(|other| other.alu.op == op).count() == slots;
        Ok(match op {
            AluOp::Dot4 | AluOp::Dot4Ieee | AluOp::Max4 | AluOp::Cube | AluOp::InterpXy | AluOp::InterpZw
                if !fills(4) =>
            {
                NO_RESULT
            }
            AluOp::Dot4 | AluOp::Dot4Ieee => {
                let products = from_fn(|part| product(op == AluOp::Dot4, operands[part][0], operands[part][1]));
                all(products).map(|[x, y, z, w]| [y, z, w].into_iter().fold(x, chip_math::add).to_bits())
            }
            AluOp::Max4 => all(from_fn(|part| float(operands[part][0])))
                .map(|[x, y, z, w]| [y, z, w].into_iter().fold(x, chip_math::max).to_bits()),
            AluOp::Dot | AluOp::DotIeee => all([product(op == AluOp::Dot, a, b), float(next)])
                .map(|[own, rest]| chip_math::add(own, rest).to_bits()),
            AluOp::Cube => cube_coordinates(operands).map(|parts| parts[slot.number].to_bits()),
            AluOp::Mbcnt32hiInt => a.map(|mask| (mask & (lanes_below >> u32::BITS) as u32).count_ones()),
            AluOp::Mbcnt32loAccumPrevInt => {
                all([a, next]).map(|[mask, rest]| (mask & lanes_below as u32).count_ones().wrapping_add(rest))
            }
            AluOp::SetCfIdx0 | AluOp::SetCfIdx1 => self.lanes[lane].clause.ar[0],
            AluOp::Nop | AluOp::GroupBarrier | AluOp::LdsIdxOp => NO_RESULT,
            _ if op.has(AluFlags::DOUBLE) => {
                doubles::evaluate(slot, bundle, operands).ok_or(FaultKind::Unsupported(op.name()).at(slot.alu.word))?
            }
            _ if op.has(AluFlags::INTERP) => self.interpolate(lane, slot, operands),
            _ => evaluate(op, operands[slot.number], self.registers.chip.generation())
                .ok_or(FaultKind::Unsupported(op.name()).at(slot.alu.word))?,
        })
    }

    /// Two slots make one channel: the first of them has the weight j, and the second i.
    fn interpolate(&self, lane: usize, slot: &Slot, operands: &Operands) -> Value {
        let last = Cause::Operand.unless(slot.operands.last())?;
        let Source::Parameter(parameter) = last.source else { return Cause::Operand.poison() };
        let pair = match (slot.alu.op, slot.number) {
            (AluOp::InterpLoadP0, _) => {
                // Unless the input is flat, the first vertex here need not be the provoking one.
                let (corners, is_flat) = self.parameter(lane, parameter, last.chan.into())?;
                return Cause::Input.unless(is_flat.then_some(corners[0]));
            }
            (AluOp::InterpXy | AluOp::InterpX, 0) | (AluOp::InterpZw, 2) => 0,
            (AluOp::InterpXy, 1) | (AluOp::InterpZw, 3) | (AluOp::InterpZ, 2) => 2,
            _ => return NO_RESULT,
        };
        let weights = all([float(operands[pair + 1][0]), float(operands[pair][0])])?;
        Ok(interpolate(self.parameter(lane, parameter, slot.number)?.0, weights))
    }

    /// `indices` gathers what the lanes load into each index register.
    fn commit(
        &mut self,
        effects: &Effects<'_>,
        indices: &mut [Option<Value>; 4],
        shared: &mut Shared<'_>,
    ) -> Result<(), FaultKind> {
        let &Effects { lane: number, slot, mut result, operands, before: (predicate, ar) } = effects;
        let alu = &slot.alu;
        match (alu.predicate(), predicate) {
            (pred_sel::OFF, _) => {}
            (wanted, Ok(predicate)) if predicate == (wanted == pred_sel::ONE) => {}
            (_, Ok(_)) => return Ok(()),
            (_, Err(poison)) => result = Err(poison),
        }
        let lane = &mut self.lanes[number];
        // Only PV.x is known to hold the result of a reduction.
        lane.clause.previous[slot.number] =
            if slot.number > 0 && alu.op.has(AluFlags::REDUCES) { NO_RESULT } else { result };
        match slot.destination {
            Some(gpr) if alu.writes_relative() => {
                let place = ar[slot.ar_channel]
                    .map_err(FaultKind::PoisonedAddress)
                    .and_then(|index| lane.gpr_mut(index.wrapping_add(gpr.into())).ok_or(FaultKind::WriteOutOfRange));
                match place {
                    Ok(register) => register[alu.chan()] = result,
                    Err(fault) if self.valid >> number & 1 == 1 => return Err(fault),
                    Err(_) => {}
                }
            }
            Some(gpr) => lane.write(gpr.into(), alu.chan(), result),
            None => {}
        }
        if alu.op.has(AluFlags::MOVA | AluFlags::SETS_CF_INDEX) {
            self.load_index(number, slot, result, indices);
        } else if alu.op.has(AluFlags::PRED | AluFlags::KILL) {
            self.decide(number, slot, result)?;
        } else if let Some(op) = alu.lds {
            let results = shared.access_lds(op, alu.lds_offset(), *operands)?;
            for ((queue, adds), value) in lane.clause.queues.iter_mut().zip(alu.queues()).zip(results) {
                queue.extend(adds.then_some(value));
            }
        }
        Ok(())
    }

    fn load_index(&mut self, lane: usize, slot: &Slot, value: Value, indices: &mut [Option<Value>; 4]) {
        let ar = &mut self.lanes[lane].clause.ar;
        match slot.alu.loads_index() {
            Some(index) => {
                let loaded = indices[index as usize].get_or_insert(value);
                *loaded = if *loaded == value { value } else { Cause::Index.poison() };
                ar[0] = Cause::ClauseState.poison();
            }
            None if slot.number == TRANS_SLOT || self.registers.chip.generation().is_evergreen_or_later() => {
                ar[0] = value
            }
            None => ar[slot.number] = value,
        }
    }

    /// A PRED_SET gives zero when its test holds, and a KILL when it does not.
    fn decide(&mut self, lane: usize, slot: &Slot, result: Value) -> Result<(), FaultKind> {
        let (alu, bit, is_zero) = (&slot.alu, 1 << lane, result.map(|bits| bits == 0));
        if alu.updates_predicate() {
            self.lanes[lane].clause.predicate = is_zero;
        }
        let mask = match (alu.op.has(AluFlags::KILL), alu.updates_mask(), is_zero) {
            (false, false, _) | (.., Ok(true)) => return Ok(()),
            (is_kill, _, Err(poison)) if self.valid & bit != 0 => {
                // A shader may leave a value undefined for the pixels that it discards, and the kill may come later.
                if poison.cause != Cause::Unwritten || !matches!(self.feed, Feed::Quads(_)) {
                    return Err(FaultKind::PoisonedBranch(poison));
                }
                self.lanes[lane].fault.get_or_insert(FaultKind::PoisonedBranch(poison).at(alu.word));
                if is_kill {
                    return Ok(());
                }
                &mut self.next_active
            }
            (true, ..) => &mut self.valid,
            (false, ..) => &mut self.next_active,
        };
        *mask &= !bit;
        if is_zero.is_err_and(|poison| poison.cause == Cause::Neighbour) {
            self.astray |= bit;
        }
        Ok(())
    }
}

/// What one slot does in one lane.
struct Effects<'a> {
    lane: usize,
    slot: &'a Slot,
    result: Value,
    operands: &'a [Value; 3],
    /// The predicate and AR as they were before the group.
    before: (Result<bool, Poison>, [Value; 4]),
}

/// CUBE takes zzxy and yxzz, and gives t, s, twice the major axis, and the face.
fn cube_coordinates(operands: &Operands) -> Result<[f32; 4], Poison> {
    let [first, second] = [0, 1].map(|source| all::<_, 4>(from_fn(|slot| operands[slot][source])));
    let (first @ [z, _, x, y], second) = (first?, second?);
    if first != [z, z, x, y] || second != [y, x, z, z] {
        return Cause::Operand.poison();
    }
    let direction = [x, y, z].map(|bits| chip_math::flush(f32::from_bits(bits)));
    let face = cube::face_of(direction);
    let [s, t, _] = cube::to_face(face, direction);
    Ok([t, s, 2.0 * direction[face as usize / 2], face as f32].map(chip_math::flush))
}
