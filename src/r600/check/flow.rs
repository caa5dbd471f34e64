//! The nesting of ifs and loops, their targets, and the stack that they need.

use super::Checker;
use crate::r600::decode::{Cf, CfKind};
use crate::r600::isa::{CfAluOp, CfOp, cf1};
use crate::r600::registers::loop_const;
use crate::r600::{Chip, Errata, Generation, Rule};

const MOST_FRAMES: usize = 256;

/// The stack elements that these open loops and ifs take, with the chip's reserve.
fn stack_elements(chip: Chip, loops: usize, ifs: usize) -> u32 {
    let reserve = match chip.generation() {
        Generation::R600 | Generation::R700 if ifs > 0 => 2,
        Generation::Evergreen if ifs > 0 => 1,
        Generation::Cayman if loops + ifs > 0 => 2,
        _ => 0,
    };
    loops as u32 * chip.stack_entry_size() + ifs as u32 + reserve
}

/// The STACK_SIZE that holds them. It counts four elements at a time on every chip.
pub fn least_stack_size(chip: Chip, loops: usize, ifs: usize) -> u32 {
    stack_elements(chip, loops, ifs).div_ceil(4)
}

/// A forward branch whose target has not been reached yet.
#[derive(Clone, Copy)]
struct Branch {
    word: u32,
    target: u32,
    /// How many more ifs must close before the target.
    pops: u8,
    /// Whether it has left an if already. Lanes may then be active again, so it may skip only more pops.
    has_left: bool,
}

#[derive(Clone, Copy)]
struct OpenLoop {
    body: u32,
    exit: u32,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    /// None for an if.
    open_loop: Option<OpenLoop>,
    branch: Option<Branch>,
}

#[derive(Default)]
pub(super) struct Flow {
    frames: heapless::Vec<Frame, MOST_FRAMES>,
    outermost: Frame,
    loops: usize,
    /// Once the nesting has gone wrong, nothing more can be said about it.
    lost: bool,
    overflowed: bool,
    /// Whether it has done what no fetch shader does.
    is_main: bool,
}

impl Flow {
    pub(super) fn is_nested(&self) -> bool {
        !self.lost && !self.frames.is_empty()
    }

    pub(super) fn add(&mut self, checker: &mut Checker<'_>, cf: &Cf) {
        checker.require(cf1::BARRIER.is_set(cf.words[1]), Rule::NoBarrierBit, cf.word());
        self.is_main |= matches!(cf.kind, CfKind::Transfer(_) | CfKind::Flow { op: CfOp::CallFs, .. });
        if let (true, CfKind::Flow { op, .. }) = (cf.ends, cf.kind) {
            // Only a fetch shader has a caller to return to.
            checker.require(op != CfOp::Return || !self.is_main && checker.registers.is_none(), Rule::NoEnd, cf.word());
            checker.require(op != CfOp::CallFs, Rule::EndOnCallFs, cf.word());
            checker.require(!op.has_target(), Rule::EndOnBranch, cf.word());
        }
        if !self.lost
            && let Err(rule) = self.nest(checker, cf)
        {
            checker.require(false, rule, cf.word());
            self.lost = true;
        }
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().unwrap_or(&mut self.outermost)
    }

    fn nest(&mut self, checker: &mut Checker<'_>, cf: &Cf) -> Result<(), Rule> {
        self.top().branch.take_if(|branch| branch.pops == 0 && branch.target == cf.address);
        let is_pop = matches!(cf.kind, CfKind::Flow { op: CfOp::Pop, .. });
        self.drop_branch_if(checker, |branch| branch.has_left && !is_pop);
        match cf.kind {
            CfKind::Alu(clause) => self.alu_clause(checker, cf, clause.op)?,
            CfKind::Flow { op, target, pop_count } => self.instruction(checker, cf, op, target, pop_count)?,
            _ => {}
        }
        if cf.ends {
            self.drop_branch_if(checker, |_| true);
        }
        if cf.ends && !self.frames.is_empty() { Err(Rule::Unbalanced) } else { Ok(()) }
    }

    /// Complains about the innermost pending branch if it `is_wrong`.
    fn drop_branch_if(&mut self, checker: &mut Checker<'_>, is_wrong: impl FnOnce(&mut Branch) -> bool) {
        if let Some(branch) = self.top().branch.take_if(is_wrong) {
            checker.require(false, Rule::BranchTarget, branch.word as usize);
        }
    }

    fn alu_clause(&mut self, checker: &mut Checker<'_>, cf: &Cf, op: CfAluOp) -> Result<(), Rule> {
        match op {
            CfAluOp::PushBefore => {
                self.push(checker, cf, None)?;
                let (chip, elements) =
                    (checker.chip, stack_elements(checker.chip, self.loops, self.frames.len() - self.loops));
                let at_boundary =
                    [elements, elements - 1].iter().any(|elements| elements.is_multiple_of(chip.stack_entry_size()));
                let fails = at_boundary && chip.has(Errata::PUSH_AT_ENTRY_BOUNDARY)
                    || self.loops >= 2 && chip.has(Errata::PUSH_IN_NESTED_LOOPS);
                checker.require(!fails, Rule::PushErratum, cf.word());
                Ok(())
            }
            CfAluOp::PopAfter => self.pop(checker, cf, 1),
            CfAluOp::Pop2After => self.pop(checker, cf, 2),
            CfAluOp::ElseAfter => self.flip(checker),
            CfAluOp::Break | CfAluOp::Continue => self.innermost_loop().map(drop),
            _ => Ok(()),
        }
    }

    fn instruction(
        &mut self,
        checker: &mut Checker<'_>,
        cf: &Cf,
        op: CfOp,
        target: u32,
        pop_count: u32,
    ) -> Result<(), Rule> {
        let word = cf.word();
        if matches!(op, CfOp::Push | CfOp::Pop) {
            checker.require(target == cf.next, Rule::BranchTarget, word);
        }
        match op {
            CfOp::Push => self.push(checker, cf, None)?,
            CfOp::Pop => self.pop(checker, cf, pop_count)?,
            CfOp::Jump | CfOp::Else => {
                if op == CfOp::Else {
                    self.flip(checker)?;
                }
                self.add_branch(checker, Branch { word: word as u32, target, pops: pop_count as u8, has_left: false });
            }
            CfOp::LoopBreak | CfOp::LoopContinue => {
                checker.require(target.wrapping_add(1) == self.innermost_loop()?.exit, Rule::LoopTarget, word);
            }
            CfOp::LoopEnd => {
                self.drop_branch_if(checker, |_| true);
                let open = self.frames.pop().and_then(|frame| frame.open_loop).ok_or(Rule::Unbalanced)?;
                self.loops -= 1;
                checker.require(target == open.body && open.exit == cf.next, Rule::LoopTarget, word);
            }
            CfOp::CallFs => checker.require(
                checker.registers.is_none_or(|registers| registers.stack_size() > 0),
                Rule::StackSize,
                word,
            ),
            _ if op.is_loop_start() => {
                let has_count =
                    checker.registers.is_none_or(|registers| loop_const::COUNT.is_set(registers.loop_const));
                checker.require(has_count, Rule::LoopConstant, word);
                self.push(checker, cf, Some(OpenLoop { body: cf.next, exit: target }))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn innermost_loop(&self) -> Result<OpenLoop, Rule> {
        self.frames.iter().rev().find_map(|frame| frame.open_loop).ok_or(Rule::Unbalanced)
    }

    /// Branches that are pending together must agree.
    fn add_branch(&mut self, checker: &mut Checker<'_>, branch: Branch) {
        self.drop_branch_if(checker, |other| (other.target, other.pops) != (branch.target, branch.pops));
        self.top().branch = Some(branch);
    }

    fn push(&mut self, checker: &mut Checker<'_>, cf: &Cf, open_loop: Option<OpenLoop>) -> Result<(), Rule> {
        self.frames.push(Frame { open_loop, branch: None }).map_err(|_| Rule::TooDeep)?;
        self.loops += usize::from(open_loop.is_some());
        let needed = least_stack_size(checker.chip, self.loops, self.frames.len() - self.loops);
        let fits = checker.registers.is_none_or(|registers| needed <= registers.stack_size());
        checker.require(fits || self.overflowed, Rule::StackSize, cf.word());
        self.overflowed |= !fits;
        Ok(())
    }

    /// An else wakes other lanes, so no branch may pass it.
    fn flip(&mut self, checker: &mut Checker<'_>) -> Result<(), Rule> {
        self.frames.last().filter(|frame| frame.open_loop.is_none()).ok_or(Rule::Unbalanced)?;
        self.drop_branch_if(checker, |_| true);
        Ok(())
    }

    fn pop(&mut self, checker: &mut Checker<'_>, cf: &Cf, count: u32) -> Result<(), Rule> {
        for later_pops in (0..count).rev() {
            self.drop_branch_if(checker, |branch| {
                branch.pops == 0 || branch.pops == 1 && (branch.target != cf.next || later_pops > 0)
            });
            let frame = self.frames.pop().filter(|frame| frame.open_loop.is_none()).ok_or(Rule::Unbalanced)?;
            if let Some(branch) = frame.branch.filter(|branch| branch.pops > 1) {
                self.add_branch(checker, Branch { pops: branch.pops - 1, has_left: true, ..branch });
            }
        }
        Ok(())
    }
}
