//! Control-flow instructions: the masks and the stack.

use shaderkiln::internal::decode::{AluClause, Cf, CfKind};
use shaderkiln::internal::isa::{AluFlags, CfAluOp, CfOp, cf_alu1, cf1, cond};
use shaderkiln::internal::least_stack_size;
use shaderkiln::r600::Rule;

use super::program::{Decoded, Step};
use super::wave::{Mask, Shared, Wave, lanes_of};
use super::{Fault, FaultKind, Simulator};

/// LOOP_START_DX10 counts no rounds, so a lane that never breaks hangs the chip. This watchdog reports it.
const MOST_ROUNDS: u32 = 1 << 21;

/// An open if or loop, with the lanes that entered it.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    If { entered: Mask },
    Loop(Loop),
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// The lanes that were active before it, and those of them that run it.
    before: Mask,
    entered: Mask,
    outer_broke: Mask,
    outer_continued: Mask,
    rounds: u32,
}

/// Where execution goes after an instruction.
enum Next {
    Following,
    At(u32),
    /// Nowhere until the rest of the workgroup arrives.
    Barrier,
}

impl Shared<'_> {
    fn step(&mut self, word: usize) -> Result<(), Fault> {
        self.steps += 1;
        if self.steps > self.machine.step_limit { Err(FaultKind::StepLimit.at(word)) } else { Ok(()) }
    }
}

/// Every lane of each quad that has one in `mask`.
fn whole_quads(mask: Mask) -> Mask {
    const FIRST_LANES: Mask = Mask::MAX / 0xF;
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & FIRST_LANES) * 0xF
}

impl Wave<'_> {
    /// Runs until the program ends or passes a barrier.
    pub(super) fn run_to_barrier(&mut self, simulator: &Simulator, shared: &mut Shared<'_>) -> Result<(), Fault> {
        let mut from = 0;
        while let Some(address) = self.address {
            let step = simulator.main.at(address).map_err(|rule| FaultKind::Illegal(rule).at(from))?;
            from = step.cf.word();
            let next = match step.cf.kind {
                CfKind::Flow { op: CfOp::CallFs, .. } => self.call(simulator.fetch_shader.as_ref(), from, shared)?,
                _ => self.execute(step, shared)?,
            };
            self.address = match next {
                Next::Barrier => return Ok(()),
                Next::At(target) if target != step.cf.next => Some(target),
                _ if !step.cf.ends => Some(step.cf.next),
                _ if self.stack.is_empty() => None,
                _ => return Err(FaultKind::Illegal(Rule::Unbalanced).at(from)),
            };
        }
        lanes_of(self.valid).find_map(|lane| self.lanes[lane].fault).map_or(Ok(()), Err)
    }

    fn call(&mut self, fetch_shader: Option<&Decoded>, word: usize, shared: &mut Shared<'_>) -> Result<Next, Fault> {
        if self.registers.stack_size() == 0 {
            return Err(FaultKind::Illegal(Rule::StackSize).at(word));
        }
        let Some(fetch_shader) = fetch_shader else {
            self.load_attributes();
            return Ok(Next::Following);
        };
        let mut address = 0;
        self.first_resource = shared.machine.fetch_shader_resources;
        loop {
            let step = fetch_shader.at(address).map_err(|rule| FaultKind::Illegal(rule).at(word))?;
            if matches!(step.cf.kind, CfKind::Flow { op: CfOp::Return, .. }) {
                self.first_resource = 0;
                return Ok(Next::Following);
            }
            address = if let Next::At(target) = self.execute(step, shared)? { target } else { step.cf.next };
        }
    }

    fn execute(&mut self, step: &Step, shared: &mut Shared<'_>) -> Result<Next, Fault> {
        let (cf, word) = (&step.cf, step.cf.word());
        shared.step(word)?;
        let lanes = self.lanes_for(cf);
        match &cf.kind {
            CfKind::Alu(clause) => return self.run_alu_clause(step, clause, lanes, shared),
            CfKind::Fetch(clause) => {
                if matches!(clause.op, CfOp::TexAck | CfOp::VtxAck) {
                    self.acknowledge(shared);
                }
                shared.outcome.clauses += 1;
                self.run_fetch_clause(&step.fetches, lanes, shared)?;
                self.run_gds_clause(&step.gds, lanes, shared)?;
            }
            CfKind::Transfer(transfer) if transfer.is_export() => self.export(transfer, lanes, word),
            CfKind::Transfer(transfer) if transfer.is_ring_write() || transfer.op == CfOp::MemStream => {
                self.send(cf, transfer, lanes).map_err(|kind| kind.at(word))?
            }
            CfKind::Transfer(transfer) => {
                self.transfer(transfer, cf.words, lanes, shared).map_err(|kind| kind.at(word))?
            }
            CfKind::Flow { op: CfOp::WaitAck, target: 0, .. } => self.acknowledge(shared),
            CfKind::Flow { .. } if cf1::COND.get(cf.words[1]) != cond::ACTIVE => {
                return Err(FaultKind::Unsupported("a condition on a control-flow instruction").at(word));
            }
            &CfKind::Flow { op, .. } if op.is_emit_or_cut() => {
                self.emit(op, cf, lanes).map_err(|kind| kind.at(word))?
            }
            &CfKind::Flow { op, target, pop_count } => {
                let taken = self.branch(op, pop_count, lanes).map_err(|kind| kind.at(word))?;
                return Ok(if taken { Next::At(target) } else { Next::Following });
            }
        }
        Ok(Next::Following)
    }

    /// The lanes that an instruction acts on.
    fn lanes_for(&self, cf: &Cf) -> Mask {
        let (generation, word1) = (self.registers.chip.generation(), cf.words[1]);
        let (valid_only, whole_quad) = match cf.kind {
            CfKind::Alu(_) => (false, cf_alu1::WHOLE_QUAD_MODE.is_set(word1)),
            CfKind::Fetch(_) => {
                (cf1::VALID_PIXEL_MODE.on(generation).is_set(word1), cf1::WHOLE_QUAD_MODE.on(generation).is_set(word1))
            }
            _ => (cf1::VALID_PIXEL_MODE.on(generation).is_set(word1), false),
        };
        let lanes = if valid_only { self.active & self.valid } else { self.active };
        if whole_quad { whole_quads(lanes) & Mask::MAX >> (Mask::BITS as usize - self.lanes.len()) } else { lanes }
    }

    fn run_alu_clause(
        &mut self,
        step: &Step,
        clause: &AluClause,
        lanes: Mask,
        shared: &mut Shared<'_>,
    ) -> Result<Next, Fault> {
        let word = step.cf.word();
        if self.resume_at == 0 {
            if clause.op == CfAluOp::PushBefore {
                self.push(Frame::If { entered: self.active }).map_err(|kind| kind.at(word))?;
            }
            self.next_active = self.active;
            shared.outcome.clauses += 1;
        }
        while let Some(bundle) = step.groups.get(self.resume_at) {
            self.resume_at += 1;
            shared.step(word)?;
            shared.outcome.groups += 1;
            self.run_group(bundle, clause, lanes, shared)?;
            if bundle.flags.contains(AluFlags::BARRIER) {
                return Ok(Next::Barrier);
            }
        }
        (self.resume_at, self.active, self.indices) = (0, self.next_active, self.next_indices);
        for lane in &mut self.lanes {
            if std::mem::take(&mut lane.clause).queues.iter().any(|queue| !queue.is_empty()) {
                return Err(FaultKind::Illegal(Rule::QueueLeft).at(word));
            }
        }
        let popped = match clause.op {
            CfAluOp::Plain | CfAluOp::PushBefore => Ok(()),
            CfAluOp::PopAfter => self.pop(1),
            CfAluOp::Pop2After => self.pop(2),
            other => Err(FaultKind::Unsupported(other.name())),
        };
        popped.map(|()| Next::Following).map_err(|kind| kind.at(word))
    }

    /// Runs a plain control-flow instruction on `lanes`, and says whether it goes to its target.
    fn branch(&mut self, op: CfOp, pop_count: u32, lanes: Mask) -> Result<bool, FaultKind> {
        match op {
            CfOp::Nop | CfOp::End | CfOp::WaitAck => Ok(false),
            CfOp::Push => self.push(Frame::If { entered: self.active }).map(|()| lanes == 0),
            CfOp::Pop => self.pop(pop_count).map(|()| true),
            CfOp::Jump if lanes != 0 => Ok(false),
            CfOp::Jump => self.pop(pop_count).map(|()| true),
            CfOp::Else => {
                let Some(&Frame::If { entered }) = self.stack.last() else { return Err(Rule::Unbalanced.into()) };
                self.active = entered & !(self.active | self.broke | self.continued);
                if self.active == 0 { self.pop(pop_count).map(|()| true) } else { Ok(false) }
            }
            CfOp::LoopStartDx10 if lanes == 0 => Ok(true),
            CfOp::LoopStartDx10 => self.start_loop(lanes).map(|()| false),
            CfOp::LoopBreak | CfOp::LoopContinue => self.leave_round(op, lanes),
            CfOp::LoopEnd => self.end_round(),
            other => Err(FaultKind::Unsupported(other.name())),
        }
    }

    fn push(&mut self, frame: Frame) -> Result<(), FaultKind> {
        self.stack.push(frame);
        let ifs = self.stack.iter().filter(|frame| matches!(frame, Frame::If { .. })).count();
        let needed = least_stack_size(self.registers.chip, self.stack.len() - ifs, ifs);
        if needed > self.registers.stack_size() { Err(Rule::StackSize.into()) } else { Ok(()) }
    }

    fn pop(&mut self, count: u32) -> Result<(), FaultKind> {
        for _ in 0..count {
            let Some(Frame::If { entered }) = self.stack.pop() else { return Err(Rule::Unbalanced.into()) };
            self.active = entered & !(self.broke | self.continued);
        }
        Ok(())
    }

    fn start_loop(&mut self, lanes: Mask) -> Result<(), FaultKind> {
        let (outer_broke, outer_continued) = (self.broke, self.continued);
        let frame = Loop { before: self.active, entered: lanes, outer_broke, outer_continued, rounds: 0 };
        (self.active, self.broke, self.continued) = (lanes, 0, 0);
        self.push(Frame::Loop(frame))
    }

    /// BREAK and CONTINUE go to the loop's end only once no lane is left in the round, closing the ifs on the way.
    fn leave_round(&mut self, op: CfOp, lanes: Mask) -> Result<bool, FaultKind> {
        let mut frames = self.stack.iter().enumerate().rev();
        let innermost = frames
            .find_map(|(depth, frame)| if let Frame::Loop(open) = frame { Some((depth, open.entered)) } else { None });
        let (depth, entered) = innermost.ok_or(Rule::Unbalanced)?;
        *if op == CfOp::LoopBreak { &mut self.broke } else { &mut self.continued } |= lanes;
        self.active &= !lanes;
        let is_over = entered & !(self.broke | self.continued) == 0;
        if is_over {
            self.stack.truncate(depth + 1);
        }
        Ok(is_over)
    }

    fn end_round(&mut self) -> Result<bool, FaultKind> {
        let Some(Frame::Loop(open)) = self.stack.last_mut() else { return Err(Rule::Unbalanced.into()) };
        self.active |= std::mem::take(&mut self.continued);
        open.rounds += 1;
        if self.active & !self.astray != 0 {
            return if open.rounds < MOST_ROUNDS { Ok(true) } else { Err(FaultKind::LoopLimit) };
        }
        (self.active, self.broke, self.continued) = (open.before, open.outer_broke, open.outer_continued);
        self.stack.pop();
        Ok(false)
    }
}
