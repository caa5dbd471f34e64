//! Builds canonical control flow and SSA in one pass, from ifs, loops, scopes and variables.
//!
//! A front end calls `begin_if`, `end_loop` and the like in the order of its source, and adds instructions through the
//! builder in between. A stack of frames holds what is open. [`variables`] makes the phis.
//!
//! Canonical form has one jump, the break from the innermost loop. For the others there is the *scope*, a stretch of
//! code that can be left early: an inlined function, a loop's body before its continue construct, a case of a switch.
//! Leaving one sets a flag, and what remains of the scope is put under a *guard*, an if that tests the flag:
//!
//! ```text
//! scope {                         is_leaving = false
//!     if (c) leave                if (c) is_leaving = true
//!     rest              ->        if (!is_leaving) { rest }
//! }
//! ```
//!
//! The flags are variables like any other, so they mostly fold away: here the guard tests `!c`. A guard opens after each
//! construct that some lanes may come out of leaving, and closes with the arm, loop or scope around it. Lanes that leave
//! from inside a loop break from it, and from each outer loop that the scope holds. Each scope also has a flag of its own,
//! which tells at its end the lanes that have arrived from those that are bound further out.
//!
//! A variable takes a phi for each guard that it is changed in, and an input for each break of a loop that changes it. So
//! that many early exits do not cost the square of their number, guards nest only a few deep before they are closed and a
//! new one follows them. And only a loop's first few breaks jump: the others leave its body as if that were a scope.
//!
//! A value made inside an arm, a loop or a guard is not visible after it: pass it out in a variable.
//! After any error the IR is unfinished, and must be dropped.

#[cfg(front_end)]
mod flatten;
mod variables;
#[cfg(front_end)]
mod vectors;

use zerocopy::IntoBytes;

use super::views::Branch;
use super::{Builder, LoopHints, Op, Record, Type, Value, Visible};
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
#[cfg(front_end)]
pub(crate) use flatten::Flattening;
pub(crate) use variables::{Initial, Var, Variables};

/// How deep ifs, loops, scopes and guards may nest together.
pub(crate) const MAX_DEPTH: usize = 4096;

/// How many guards nest directly, and how many breaks of one loop are jumps.
pub(crate) const MOST_NESTED_GUARDS: usize = 4;
const MOST_DIRECT_BREAKS: u16 = 8;

/// An open scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoBytes)]
#[repr(transparent)]
pub(crate) struct Scope(u16);

/// The arm, loop, guard or call that is being built, for [`Flow::is_open`]: a serial number above a frame's index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoBytes)]
#[repr(transparent)]
pub(crate) struct Region(pub u32);

#[cfg(front_end)]
impl Region {
    /// It is never open: only the root has no serial number.
    pub(crate) const NEVER: Region = Region(1);
}

#[derive(Clone, Copy, Default, PartialEq, Eq, IntoBytes)]
#[repr(u8)]
enum Kind {
    #[default]
    Scope,
    Then,
    Else,
    Guard,
    Loop,
}

/// What the lanes that reach the cursor are doing.
#[derive(Clone, Copy, Default, PartialEq, Eq, IntoBytes)]
#[repr(u8)]
enum Lanes {
    #[default]
    Running,
    /// All are leaving some scope, and have their flags set.
    Leaving,
    /// All are leaving the innermost loop. The jump is added when the region ends.
    Breaking,
}

const NO_TARGET: u16 = u16::MAX;
const CACHED_REGIONS: usize = 16;

#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct Frame {
    kind: Kind,
    then_lanes: Lanes,
    /// The label that opened this arm or loop.
    label: Value,
    /// An if's branch.
    branch: Value,
    visible: Visible,
    region: Region,
    outer_region: Region,
    /// The frame of the loop around this one, or 0.
    outer_loop: u16,
    /// The outermost scope that lanes at the end of this frame may be leaving.
    leaving: u16,
    /// For a loop, the same for lanes that break.
    breaking: u16,
    /// For a scope or a loop: whether any lane leaves it by a flag, and its first variable, which says which lanes do.
    is_left: bool,
    padding: u8,
    flag: Var,
}

pub(crate) struct Flow<'b, 'a, 's> {
    pub builder: Builder<'b, 'a, 's>,
    /// Frame 0 is the scope of the whole shader.
    frames: List<'s, Frame>,
    variables: Variables<'s>,
    lanes: Lanes,
    region: Region,
    /// A direct-mapped cache of the open regions, by their frames. An empty place has the root's.
    open_regions: [Region; CACHED_REGIONS],
    regions_opened: u32,
    innermost_loop: u16,
    /// True in the lanes that are leaving any scope.
    is_leaving: Var,
    pub guards: Guards,
    /// No if or loop has been left in the IR.
    pub is_straight: bool,
    /// Which ifs become straight code, if any.
    #[cfg(front_end)]
    pub flattening: Option<Flattening<'b>>,
}

/// What is done about guards that nest deeply.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Guards {
    #[default]
    Shallow,
    /// Some have been closed before the end of their arm.
    Cut,
    /// They nest to any depth, for a front end that cannot pass all its values on.
    #[cfg(front_end)]
    Deep,
}

impl<'b, 'a, 's> Flow<'b, 'a, 's> {
    /// The scope of everything that this flow builds.
    pub(crate) const ROOT: Scope = Scope(0);

    /// Builds at the builder's cursor, with room for about `variables` scalars.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn new(builder: Builder<'b, 'a, 's>, scratch: Scratch<'s>, variables: usize) -> Result<Self> {
        let (variables, is_leaving, flag) = (Variables::with_zeros::<2>(scratch, variables + 4)?, Var(0), Var(1));
        let (mut frames, region) = (scratch.unpadded_list(4)?, Region::default());
        frames.push_reserved(Frame {
            flag,
            visible: builder.visible(),
            leaving: NO_TARGET,
            breaking: NO_TARGET,
            ..Frame::default()
        });
        Ok(Self {
            builder,
            frames,
            variables,
            lanes: Lanes::Running,
            region,
            open_regions: [region; CACHED_REGIONS],
            regions_opened: 0,
            innermost_loop: 0,
            is_leaving,
            guards: Guards::Shallow,
            is_straight: true,
            #[cfg(front_end)]
            flattening: None,
        })
    }

    /// Ends the root scope. Variables declared directly in it can still be read, and straight code can follow.
    pub(crate) fn end_root(&mut self) -> Result<()> {
        self.close_guards()?;
        self.lanes = Lanes::Running;
        self.builder.status()
    }

    /// Brings every operand up to date, after `end_root`.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.builder.status().map(|()| self.builder.ir.resolve_all())
    }

    /// `count` scalar variables in a row, which live until the innermost scope ends.
    /// Declare them before opening any if or loop in that scope.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn declare(&mut self, count: usize, initial: Initial) -> Result<Var> {
        self.variables.declare(count, initial)
    }

    /// A quick `declare` of a vector's, if there is room at hand.
    #[cfg(front_end)]
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn declare_plainly(&mut self, shape: Type, initial: Initial) -> Option<Var> {
        if shape == Type::VOID { None } else { self.variables.declare_plainly(shape.lanes(), initial) }
    }

    /// One variable of the root scope that starts at zero, from inside any construct or scope.
    pub(crate) fn declare_outermost(&mut self) -> Result<Var> {
        self.variables.declare_outermost()
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn read(&mut self, var: Var, ty: Type) -> Value {
        self.variables.read(&mut self.builder, var, ty)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn write(&mut self, var: Var, value: Value) {
        self.variables.write(&mut self.builder, var, value);
    }

    /// Whether any path to here has written `var`. Ask outside loops.
    #[cfg(front_end)]
    pub(crate) fn is_written(&self, var: Var) -> bool {
        self.variables.is_written(var)
    }

    /// Whether any lane runs code added now. If not, add none: end the current arm, loop or scope.
    #[inline]
    pub(crate) fn is_reachable(&self) -> bool {
        self.lanes == Lanes::Running
    }

    #[inline]
    pub(crate) fn region(&self) -> Region {
        self.region
    }

    /// Whether the values that were made in `region` are still visible.
    #[inline]
    pub(crate) fn is_open(&self, region: Region) -> bool {
        region == self.region
            || self.frames.get(region.0 as usize % MAX_DEPTH).is_some_and(|frame| frame.region == region)
    }

    /// As `is_open`, but it may miss a region that others have been nested in very deeply.
    #[cfg(front_end)]
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_plainly_open(&self, region: Region) -> bool {
        self.open_regions[region.0 as usize % CACHED_REGIONS] == region
    }

    /// Makes the top frame a new region.
    fn open_region(&mut self) -> Result<()> {
        const MAX_REGIONS: u32 = u32::MAX / MAX_DEPTH as u32;
        if self.regions_opened == MAX_REGIONS {
            return Err(Error::limit(MAX_REGIONS, "blocks and calls"));
        }
        self.regions_opened += 1;
        self.region = Region(self.regions_opened * MAX_DEPTH as u32 + self.frames.len() as u32 - 1);
        self.top().region = self.region;
        self.open_regions[self.region.0 as usize % CACHED_REGIONS] = self.region;
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn push(&mut self, frame: Frame) -> Result<u16> {
        let index = self.frames.len();
        if index >= MAX_DEPTH {
            return Err(Error::limit(MAX_DEPTH as u32, "nested ifs, loops, calls and early exits"));
        }
        let (visible, outer_region, outer_loop) = (self.builder.visible(), self.region, self.innermost_loop);
        self.frames.push(Frame {
            visible,
            outer_region,
            outer_loop,
            leaving: NO_TARGET,
            breaking: NO_TARGET,
            ..frame
        })?;
        if frame.kind != Kind::Scope {
            self.open_region()?;
        }
        Ok(index as u16)
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.top()
    }

    /// Pops a frame, and says whether lanes may come out of it that are leaving an outer scope.
    fn pop(&mut self) -> bool {
        let frame = self.frames.pop_top();
        (self.region, self.innermost_loop) = (frame.outer_region, frame.outer_loop);
        let displaced = self.frames.get(self.frames.len().wrapping_sub(CACHED_REGIONS));
        self.open_regions[self.frames.len() % CACHED_REGIONS] =
            displaced.map_or(Region::default(), |frame| frame.region);
        let target = frame.leaving.min(frame.breaking);
        let is_outside = usize::from(target) < self.frames.len();
        if is_outside {
            self.top().leaving = self.top().leaving.min(target);
        }
        is_outside
    }

    fn label(&mut self, op: Op, operand: Value) -> Result<Value> {
        self.builder.ir.add(Record::new(op, Type::VOID, [operand]))
    }

    fn place(&mut self, label: Value) {
        self.builder.ir.link(label, self.builder.cursor);
    }

    #[cfg_attr(not(small), inline(always))]
    fn jump(&mut self, target: Value, edge: u16) -> Result<()> {
        let jump = Record::new(Op::Jump, Type::VOID, [target]).with_immediate(edge);
        self.builder.append(jump);
        self.builder.status()
    }

    /// Begins the first arm of an if. A constant condition is not special: skip the other arm yourself.
    pub(crate) fn begin_if(&mut self, condition: Value) -> Result<()> {
        self.open_if(Kind::Then, condition)
    }

    fn open_if(&mut self, kind: Kind, condition: Value) -> Result<()> {
        let (branch, then) =
            (self.builder.append(Record::default()), self.builder.append(Record::new(Op::Block, Type::VOID, [])));
        self.builder.status()?;
        let targets = [condition, then, self.label(Op::Else, branch)?, self.label(Op::Merge, branch)?];
        self.builder.ir.overwrite(branch, Record::new(Op::Branch, Type::VOID, targets));
        self.variables.begin_if()?;
        self.push(Frame { kind, label: then, branch, ..Frame::default() }).map(drop)
    }

    /// Ends the first arm and begins the second.
    pub(crate) fn begin_else(&mut self) -> Result<()> {
        self.close_guards()?;
        self.switch_arms()
    }

    fn switch_arms(&mut self) -> Result<()> {
        let (frame, then_lanes) = (*self.top(), core::mem::take(&mut self.lanes));
        debug_assert!(matches!(frame.kind, Kind::Then | Kind::Guard));
        let Branch { other, merge, .. } = self.builder.ir[frame.branch].branch();
        if then_lanes == Lanes::Breaking { self.jump_out_of_loop() } else { self.jump(merge, 0) }?;
        self.place(other);
        self.builder.forget_since(frame.visible);
        self.variables.switch_arms();
        *self.top() = Frame { kind: Kind::Else, label: other, then_lanes, ..frame };
        self.open_region()
    }

    /// Ends an if, with an empty second arm if none was begun.
    pub(crate) fn end_if(&mut self) -> Result<()> {
        self.close_guards()?;
        if self.close_if()? { self.guard() } else { Ok(()) }
    }

    fn close_if(&mut self) -> Result<bool> {
        #[cfg(front_end)]
        if let Some(flattening) = self.flattening
            && self.flatten(flattening)?
        {
            return Ok(self.pop());
        }
        self.is_straight = false;
        if self.top().kind != Kind::Else {
            let is_guard = self.top().kind == Kind::Guard;
            self.switch_arms()?;
            if is_guard {
                self.lanes = Lanes::Leaving;
            }
        }
        let frame = *self.top();
        let merge = self.builder.ir[frame.branch].merge();
        let then_arrives = frame.then_lanes != Lanes::Breaking;
        // A merge block is always reached: if both arms break, the second does so after it.
        let else_arrives = self.lanes != Lanes::Breaking || !then_arrives;
        if else_arrives { self.jump(merge, then_arrives.into()) } else { self.jump_out_of_loop() }?;
        self.place(merge);
        self.builder.forget_since(frame.visible);
        self.variables.end_if(&mut self.builder, frame.branch, [then_arrives, else_arrives]);
        self.lanes = match (frame.then_lanes, self.lanes) {
            (Lanes::Breaking, only) | (only, Lanes::Breaking) => only,
            (Lanes::Leaving, Lanes::Leaving) => Lanes::Leaving,
            _ => Lanes::Running,
        };
        Ok(self.pop())
    }

    /// Keeps the lanes that are leaving out of what follows.
    pub(crate) fn guard(&mut self) -> Result<()> {
        if self.lanes != Lanes::Running {
            return Ok(());
        }
        if matches!(self.guards, Guards::Shallow | Guards::Cut) && self.are_guards::<MOST_NESTED_GUARDS>() {
            self.guards = Guards::Cut;
            self.close_guards()?;
        }
        let is_leaving = self.read(self.is_leaving, Type::BOOL);
        let is_running = self.builder.unary(Op::Not, is_leaving);
        self.open_if(Kind::Guard, is_running)?;
        self.set(self.is_leaving, false);
        Ok(())
    }

    /// Whether the innermost `N` frames are.
    #[cfg_attr(not(small), inline(always))]
    fn are_guards<const N: usize>(&self) -> bool {
        self.frames.last_chunk::<N>().is_some_and(|frames| frames.iter().all(|frame| frame.kind == Kind::Guard))
    }

    /// Cuts the guards that were let nest deeply, at a point that no value needs to pass.
    #[cfg(feature = "glsl")]
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn cut_deep_guards(&mut self) -> Result<()> {
        if self.are_guards::<{ MOST_NESTED_GUARDS + 1 }>() { self.guard() } else { Ok(()) }
    }

    /// Lets the lanes that left the innermost scope rejoin, so that its variables can be read just before it ends.
    pub(crate) fn close_guards(&mut self) -> Result<()> {
        while self.top().kind == Kind::Guard {
            self.close_if()?;
        }
        Ok(())
    }

    fn set(&mut self, flag: Var, value: bool) {
        let value = self.builder.bool(value);
        self.write(flag, value);
    }

    pub(crate) fn begin_scope(&mut self) -> Result<Scope> {
        let flag = self.variables.declare(1, Initial::Zero)?;
        self.push(Frame { flag, ..Frame::default() }).map(Scope)
    }

    /// Begins a scope that is also a region, so that what refers to its variables is known to end with it.
    #[cfg(front_end)]
    pub(crate) fn begin_call(&mut self) -> Result<Scope> {
        let scope = self.begin_scope()?;
        self.open_region().map(|()| scope)
    }

    /// Sends the running lanes to the end of `scope`.
    pub(crate) fn leave(&mut self, scope: Scope) {
        self.frames[scope.0].is_left = true;
        self.lanes = Lanes::Leaving;
        if usize::from(scope.0) + 1 == self.frames.len() && self.top().leaving >= scope.0 {
            return; // The scope ends next, and no flag will be tested.
        }
        self.set(self.is_leaving, true);
        self.set(self.frames[scope.0].flag, true);
        if self.innermost_loop > scope.0 && self.variables.breaks() < MOST_DIRECT_BREAKS {
            let crossed = &mut self.frames[self.innermost_loop];
            crossed.breaking = crossed.breaking.min(scope.0);
            self.lanes = Lanes::Breaking;
        } else {
            self.top().leaving = self.top().leaving.min(scope.0);
        }
    }

    /// Ends the innermost scope, and the variables that were declared in it.
    pub(crate) fn end_scope(&mut self) -> Result<()> {
        if self.close_scope()? { self.guard() } else { Ok(()) }
    }

    /// The first half of `end_scope`, after which what was made in the scope is still visible. Says whether a
    /// [`guard`](Self::guard) must follow.
    pub(crate) fn close_scope(&mut self) -> Result<bool> {
        self.close_guards()?;
        let frame = *self.top();
        debug_assert!(frame.kind == Kind::Scope);
        let others_leave = self.pop();
        if frame.is_left && self.lanes != Lanes::Breaking {
            self.lanes = Lanes::Running;
            if others_leave {
                self.stop_leaving(frame.flag);
            } else if frame.leaving != NO_TARGET {
                self.set(self.is_leaving, false);
            }
        }
        self.variables.drop_from(frame.flag);
        Ok(others_leave)
    }

    /// The lanes that have `flag` set have arrived.
    fn stop_leaving(&mut self, flag: Var) {
        let (arrived, is_leaving) = (self.read(flag, Type::BOOL), self.read(self.is_leaving, Type::BOOL));
        let still_leaving = self.builder.binary(Op::Xor, is_leaving, arrived);
        self.write(self.is_leaving, still_leaving);
    }

    #[cfg(front_end)]
    pub(crate) fn is_in_loop(&self) -> bool {
        self.innermost_loop != 0
    }

    /// Says that the invocation has ended, by a discard or the like, or that this point is never reached.
    /// End the current arm or scope next. The lanes leave every open loop, and may then run on harmlessly.
    #[cfg(front_end)]
    pub(crate) fn end_invocation(&mut self) {
        if self.innermost_loop != 0 {
            self.leave(Self::ROOT);
        }
    }

    pub(crate) fn begin_loop(&mut self, hints: LoopHints) -> Result<()> {
        self.is_straight = false;
        let header = self.label(Op::Loop, Value::NONE)?;
        let exit = self.label(Op::Exit, header)?;
        self.builder.ir[header] = Record::new(Op::Loop, Type::VOID, [exit]).with_flags(hints.bits());
        self.jump(header, 0)?;
        self.place(header);
        self.variables.begin_loop(header)?;
        let flag = self.variables.declare(1, Initial::Zero)?;
        self.innermost_loop = self.push(Frame { kind: Kind::Loop, label: header, flag, ..Frame::default() })?;
        Ok(())
    }

    /// Sends the running lanes out of the innermost loop.
    pub(crate) fn break_loop(&mut self) {
        debug_assert!(self.innermost_loop != 0);
        if self.variables.breaks() < MOST_DIRECT_BREAKS || self.top().kind == Kind::Loop {
            self.lanes = Lanes::Breaking;
        } else {
            self.leave(Scope(self.innermost_loop));
        }
    }

    /// Sends the running lanes out of the innermost loop by a jump, if `condition` holds.
    pub(crate) fn break_if(&mut self, condition: Value) -> Result<()> {
        self.lanes = Lanes::Running;
        self.begin_if(condition)?;
        self.lanes = Lanes::Breaking;
        self.end_if()
    }

    fn jump_out_of_loop(&mut self) -> Result<()> {
        let exit = self.builder.ir[self.frames[self.innermost_loop].label].exit();
        let edge = self.variables.note_break()?;
        self.jump(exit, edge)
    }

    /// Ends the body: the running lanes go round again.
    pub(crate) fn end_loop(&mut self) -> Result<()> {
        self.close_guards()?;
        let (frame, is_running) = (*self.top(), self.is_reachable());
        debug_assert!(frame.kind == Kind::Loop);
        if !is_running || frame.leaving != NO_TARGET {
            let leaves = if is_running { self.read(self.is_leaving, Type::BOOL) } else { self.builder.bool(true) };
            if frame.is_left {
                self.stop_leaving(frame.flag);
            }
            self.break_if(leaves)?;
            if is_running {
                self.set(self.is_leaving, false);
            }
        }
        self.variables.drop_from(frame.flag);
        self.jump(frame.label, 1)?;
        self.place(self.builder.ir[frame.label].exit());
        self.builder.forget_since(frame.visible);
        self.variables.end_loop(&mut self.builder)?;
        if self.pop() { self.guard() } else { Ok(()) }
    }
}
