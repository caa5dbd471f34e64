//! Turns scalar variables into SSA values while structured control flow is being built.
//!
//! Each variable has one slot, with its value at the cursor. So a read or a write in straight code is one access, and no
//! block has a table of its own. The slot also has a *depth*: that of the innermost open construct which knows of the
//! variable. A variable is noticed only when a deeper construct first uses it.
//!
//! - **An if** logs the old value at the first write. The else starts from the log, and the merge makes a phi for each
//!   entry whose arms differ. The entries then pass to the if around it.
//! - **A loop** gives the variable a header phi at its first read or write, since a later write may come round. Each break
//!   notes the values that differ from their phis. At the end, a phi that never changed is replaced by its initial value,
//!   and each variable that did change gets a phi at the exit.
//!
//! ```text
//! x = a                   slot: a
//! if (c) {
//!     x = b               slot: b     log: x was a
//! }                       slot: phi(b, a)
//! ```
//!
//! The cost is in proportion to the phis made. Whether a value is visible after a construct is told from its id, so the
//! records inside a construct must be newer than the one that opens it.

use zerocopy::IntoBytes;

use crate::arena::{Fault, Key, List, Scratch};
use crate::error::{Error, Result};
use crate::ir::views::Branch;
use crate::ir::{Builder, Op, Record, Traits, Type, Value};

/// How many scalar variables may be live at once.
const MAX_VARIABLES: usize = 1 << 20;

/// A scalar variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoBytes)]
#[repr(transparent)]
pub(crate) struct Var(pub u32);

impl Var {
    /// The variable `count` places after this one.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn plus(self, count: usize) -> Var {
        Var(self.0.wrapping_add(count as u32))
    }
}

impl Key for Var {
    #[cfg_attr(not(small), inline(always))]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a variable holds until it is written.
#[derive(Clone, Copy)]
pub(crate) enum Initial {
    /// For the source's variables: applications do read them unwritten.
    Zero,
    /// For variables that no lane reads unwritten.
    Undefined,
}

/// These stand for a zero and an undefined value whose type is not known yet.
pub(super) const ZERO: Value = Value::new(1);
const UNDEFINED: Value = Value::NONE;

#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C, align(4))]
pub(super) struct Slot {
    pub value: Value,
    /// How many constructs were open when it was declared, or when its older value was last set aside.
    pub depth: u16,
}

/// The slots of a vector are read and written as four, so this many follow the last variable's.
const SPARE_SLOTS: usize = 3;

/// A variable that an open if has changed.
#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct Change {
    var: Var,
    before: Slot,
    after_then: Value,
    padding: u16,
}

/// A variable that an open loop has used. These and the break values are chained by index + 1.
#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct Carried {
    var: Var,
    before: Slot,
    phi: Value,
    padding: u16,
    next: u32,
    break_values: u32,
}

/// What a carried variable held at one break, if that was not its phi.
#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct BreakValue {
    edge: u16,
    value: Value,
    next: u32,
}

#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct Loop {
    header: Value,
    depth: u16,
    breaks: u16,
    padding: u16,
    carried: u32,
}

pub(crate) struct Variables<'s> {
    pub(super) slots: List<'s, Slot>,
    /// How many of them outlast every scope.
    kept: usize,
    pub(super) depth: u16,
    /// The depth of the innermost loop's body, or 0.
    pub(super) loop_depth: u16,
    changes: List<'s, Change>,
    /// Where each open if's changes start.
    ifs: List<'s, u32>,
    loops: List<'s, Loop>,
    carried: List<'s, Carried>,
    break_values: List<'s, BreakValue>,
}

impl<'s> Variables<'s> {
    pub(crate) fn new(scratch: Scratch<'s>, expected: usize) -> Result<Self> {
        Self::with_zeros::<0>(scratch, expected)
    }

    /// The first `N` have been declared.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn with_zeros<const N: usize>(scratch: Scratch<'s>, expected: usize) -> Result<Self> {
        let mut slots = scratch.unpadded_list(expected.min(MAX_VARIABLES) + N + SPARE_SLOTS)?;
        (0..N + SPARE_SLOTS).for_each(|_| slots.push_reserved(Slot { value: ZERO, depth: 0 }));
        Ok(Self {
            slots,
            kept: 0,
            depth: 0,
            loop_depth: 0,
            changes: scratch.unpadded_list(0)?,
            ifs: scratch.unpadded_list(0)?,
            loops: scratch.unpadded_list(0)?,
            carried: scratch.unpadded_list(0)?,
            break_values: scratch.unpadded_list(0)?,
        })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn declare(&mut self, count: usize, initial: Initial) -> Result<Var> {
        self.declare_plainly(count, initial).map_or_else(|| self.declare_any(count, initial), Ok)
    }

    /// Up to four, with no loop, if there is room at hand.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn declare_plainly(&mut self, count: usize, initial: Initial) -> Option<Var> {
        let (length, slot) = (self.slots.len(), self.fresh_slot(initial));
        if cfg!(small) || count > 4 || length > MAX_VARIABLES - 4 || !self.slots.has_room_for(4) {
            return None;
        }
        *self.slots.last_chunk_mut()? = [slot; SPARE_SLOTS];
        self.slots.extend_from_slice(&[slot; 4]).ok()?;
        self.slots.truncate(length + count);
        Some(Var((length - SPARE_SLOTS) as u32))
    }

    #[inline(never)]
    fn declare_any(&mut self, count: usize, initial: Initial) -> Result<Var> {
        let first = self.slots.len().saturating_sub(SPARE_SLOTS);
        if count > MAX_VARIABLES - first {
            return Err(Error::limit(MAX_VARIABLES as u32, "scalars in variables"));
        }
        self.slots.reserve(count)?;
        self.slots.truncate(first);
        self.slots.resize(first + count + SPARE_SLOTS, self.fresh_slot(initial)).map(|()| Var(first as u32))
    }

    #[cfg_attr(not(small), inline(always))]
    fn fresh_slot(&self, initial: Initial) -> Slot {
        Slot { value: if matches!(initial, Initial::Zero) { ZERO } else { UNDEFINED }, depth: self.depth }
    }

    /// As if it had been declared before every open construct, and not used since.
    pub(crate) fn declare_outermost(&mut self) -> Result<Var> {
        let var = self.declare(1, Initial::Zero)?;
        (self.slots[var].depth, self.kept) = (0, var.index() + 1);
        Ok(var)
    }

    /// They were declared at this depth, so no open construct knows of them.
    pub(crate) fn drop_from(&mut self, first: Var) {
        self.slots.truncate(first.index().max(self.kept) + SPARE_SLOTS);
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn read(&mut self, builder: &mut Builder, var: Var, ty: Type) -> Value {
        match self.slots.get(var.index()) {
            Some(slot) if slot.depth >= self.loop_depth && slot.value.id() > ZERO.id() => slot.value,
            _ => self.read_slowly(builder, var, ty),
        }
    }

    #[inline(never)]
    fn read_slowly(&mut self, builder: &mut Builder, var: Var, ty: Type) -> Value {
        if self.slots[var].depth < self.loop_depth {
            self.carry(builder, var, ty);
        }
        typed(builder, self.slots[var].value, ty)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn write(&mut self, builder: &mut Builder, var: Var, value: Value) {
        match self.slots.get_mut(var.index()) {
            Some(slot) if slot.depth >= self.depth => slot.value = value,
            _ => self.write_first(builder, var, value),
        }
    }

    /// The first write inside the innermost construct.
    #[inline(never)]
    fn write_first(&mut self, builder: &mut Builder, var: Var, value: Value) {
        self.set_aside(builder, var, builder.ty(value));
        self.slots[var].value = value;
    }

    /// Whether any path to here has written `var`. Ask outside loops.
    pub(crate) fn is_written(&self, var: Var) -> bool {
        self.slots[var].value.id() > ZERO.id()
    }

    /// Remembers the value from before the innermost construct, which is about to change it.
    fn set_aside(&mut self, builder: &mut Builder, var: Var, ty: Type) {
        if self.slots[var].depth < self.loop_depth {
            self.carry(builder, var, ty);
        }
        let before = self.slots[var];
        if before.depth < self.depth {
            builder.or_fail(self.changes.push(Change { var, before, after_then: before.value, padding: 0 }));
            self.slots[var].depth = self.depth;
        }
    }

    /// Gives `var` a phi in each open loop that it has not been used in.
    #[inline(never)]
    fn carry(&mut self, builder: &mut Builder, var: Var, ty: Type) {
        let known = self.slots[var].depth;
        for open in self.loops.iter_mut().filter(|open| open.depth > known) {
            let before = self.slots[var];
            let entering = typed(builder, before.value, ty);
            let phi = add_phi_of_two(builder, open.header, ty, [entering; 2]);
            let pushed =
                self.carried.push(Carried { var, before, phi, padding: 0, next: open.carried, break_values: 0 });
            if pushed.is_ok() {
                open.carried = self.carried.len() as u32;
            }
            builder.or_fail(pushed);
            self.slots[var] = Slot { value: phi, depth: open.depth };
        }
    }

    /// For a walk over finished IR: takes in the control flow that the record `value` stands for, if any.
    /// It may move the cursor.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn follow(&mut self, builder: &mut Builder, value: Value) -> Result<()> {
        let ir = &*builder.ir;
        match ir[value].op() {
            Op::Branch => self.begin_if()?,
            Op::Else => self.switch_arms(),
            Op::Merge => {
                let branch = ir[value].opener();
                let Branch { other, merge, .. } = ir[branch].branch();
                let arrives = [other, merge].map(|next_label| ir[ir.prev(next_label)].target() == merge);
                builder.cursor = ir.next(ir.phis(merge).last().unwrap_or(merge));
                self.end_if(builder, branch, arrives);
            }
            Op::Loop => self.begin_loop(value)?,
            Op::Jump if ir[ir[value].target()].op() == Op::Exit => drop(self.note_break()?),
            Op::Exit => self.end_loop(builder)?,
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn begin_if(&mut self) -> Result<()> {
        self.depth += 1;
        self.ifs.push(self.changes.len() as u32)
    }

    pub(crate) fn switch_arms(&mut self) {
        let start = *self.ifs.top() as usize;
        for change in self.changes.iter_mut().skip(start) {
            change.after_then = core::mem::replace(&mut self.slots[change.var].value, change.before.value);
        }
    }

    /// `arrives` says which arms reach the merge block. The cursor is in that block, after its phis.
    pub(crate) fn end_if(&mut self, builder: &mut Builder, branch: Value, arrives: [bool; 2]) {
        self.end_if_by(&mut |values| join(builder, branch, values, arrives));
    }

    /// Ends an if whose arms both run, with selects.
    #[cfg(front_end)]
    pub(super) fn end_flat_if(&mut self, builder: &mut Builder, condition: Value) {
        self.end_if_by(&mut |[a, b]| match (resolved(builder, a), resolved(builder, b)) {
            (a, b) if a == b || b == UNDEFINED => a,
            (a, b) if a == UNDEFINED => b,
            (a, b) => {
                let ty = builder.ty(if a == ZERO { b } else { a });
                let (a, b) = (typed(builder, a, ty), typed(builder, b, ty));
                builder.select(condition, a, b)
            }
        });
    }

    /// How many ifs are open, and how many variables the innermost has changed.
    #[cfg(front_end)]
    pub(super) fn innermost_if(&self) -> (usize, usize) {
        (self.ifs.len(), self.changes.len() - self.ifs.last().map_or(0, |&start| start as usize))
    }

    /// `join` gives a variable's value from those at the ends of the arms.
    #[cfg_attr(not(small), inline(always))]
    fn end_if_by(&mut self, join: &mut dyn FnMut([Value; 2]) -> Value) {
        let start = self.ifs.pop_top() as usize;
        self.depth -= 1;
        // The changes become the outer if's, unless it has them already or a loop lies between.
        let mut kept = start;
        for index in start..self.changes.len() {
            let Change { var, before, after_then, .. } = self.changes[index];
            let value = join([after_then, self.slots[var].value]);
            self.slots[var] = Slot { value, depth: self.depth };
            if before.depth < self.depth {
                self.changes[kept] = Change { var, before, after_then: before.value, padding: 0 };
                kept += 1;
            }
        }
        self.changes.truncate(kept);
    }

    pub(crate) fn begin_loop(&mut self, header: Value) -> Result<()> {
        self.depth += 1;
        self.loop_depth = self.depth;
        self.loops.push(Loop { header, depth: self.depth, breaks: 0, padding: 0, carried: 0 })
    }

    /// How many breaks the innermost loop has so far.
    pub(super) fn breaks(&self) -> u16 {
        self.loops.last().map_or(0, |open| open.breaks)
    }

    /// Notes the variables' values at a break, and gives the number of its edge.
    pub(crate) fn note_break(&mut self) -> Result<u16> {
        let open = self.loops.top();
        let (edge, mut link) = (open.breaks, open.carried);
        if usize::from(edge) == Record::MAX_OPERANDS {
            return Err(Error::limit(Record::MAX_OPERANDS as u32, "exits from one loop"));
        }
        open.breaks += 1;
        while let Some(carried) = self.carried.get_mut((link as usize).wrapping_sub(1)) {
            let value = self.slots[carried.var].value;
            if value != carried.phi {
                self.break_values.push(BreakValue { edge, value, next: carried.break_values })?;
                carried.break_values = self.break_values.len() as u32;
            }
            link = carried.next;
        }
        Ok(edge)
    }

    pub(crate) fn end_loop(&mut self, builder: &mut Builder) -> Result<()> {
        builder.status()?;
        let closed = self.loops.pop_top();
        self.depth -= 1;
        self.loop_depth = self.loops.last().map_or(0, |open| open.depth);
        let mut link = closed.carried;
        while let Some(&carried) = self.carried.get((link as usize).wrapping_sub(1)) {
            let at_latch = builder.ir.resolve(self.slots[carried.var].value);
            let is_steady =
                at_latch == carried.phi || at_latch == builder.ir.resolve(builder.ir[carried.phi].initial());
            builder.ir[carried.phi].set_carried(at_latch);
            if is_steady {
                builder.ir.replace(carried.phi, builder.ir[carried.phi].initial());
            }
            self.slots[carried.var] = carried.before;
            // Even a write of the value that it had counts, since an output that is never written is not stored.
            if closed.breaks != 0 && (at_latch != carried.phi || carried.break_values != 0) {
                let value = self.value_after(builder, &closed, &carried);
                self.write(builder, carried.var, value);
            }
            link = carried.next;
        }
        if self.loops.is_empty() {
            self.carried.clear();
            self.break_values.clear();
        }
        builder.status()
    }

    fn value_after(&self, builder: &mut Builder, closed: &Loop, carried: &Carried) -> Value {
        let mut inputs = [builder.ir.resolve(carried.phi); Record::MAX_OPERANDS];
        let inputs = inputs.get_mut(..closed.breaks.into()).unwrap_or_default();
        let mut link = carried.break_values;
        while let Some(at_break) = self.break_values.get((link as usize).wrapping_sub(1)) {
            match inputs.get_mut(usize::from(at_break.edge)) {
                Some(input) => *input = at_break.value,
                None => builder.ir.faults().note(Fault::Index),
            }
            link = at_break.next;
        }
        match *inputs {
            [first, ..] if inputs.iter().all(|&input| input == first) && predates(builder, first, closed.header) => {
                first
            }
            _ => add_phi(builder, builder.ir[closed.header].exit(), builder.ty(carried.phi), inputs),
        }
    }
}

#[cfg_attr(not(small), inline(always))]
fn typed(builder: &mut Builder, value: Value, ty: Type) -> Value {
    match value.id() {
        0 => builder.undef(ty),
        1 => builder.constant(ty, 0),
        _ => value,
    }
}

/// `ZERO` has the id of a record that is no instruction.
#[cfg(front_end)]
fn resolved(builder: &Builder, value: Value) -> Value {
    if value == ZERO { value } else { builder.ir.resolve(value) }
}

/// Whether `value` is visible after the construct that `opening` began.
fn predates(builder: &Builder, value: Value, opening: Value) -> bool {
    value.id() < opening.id() || builder.ir[value].op().is(Traits::GLOBAL)
}

#[cfg_attr(not(small), inline(always))]
fn add_phi_of_two(builder: &mut Builder, label: Value, ty: Type, inputs: [Value; 2]) -> Value {
    builder.insert(Record::new(Op::Phi, ty, inputs), builder.ir.next(label))
}

fn add_phi(builder: &mut Builder, label: Value, ty: Type, inputs: &[Value]) -> Value {
    let phi = builder.ir.with_operands(Record::new(Op::Phi, ty, []), inputs);
    let phi = builder.or_fail(phi);
    if phi.op() == Op::Phi { builder.insert(phi, builder.ir.next(label)) } else { Value::NONE }
}

/// The value after an if of a variable that had `values` at the ends of its arms.
fn join(builder: &mut Builder, branch: Value, values: [Value; 2], arrives: [bool; 2]) -> Value {
    let Branch { condition, merge, .. } = builder.ir[branch].branch();
    let [a, b] = values;
    if arrives != [true, true] {
        let only = if arrives[0] { a } else { b };
        return if predates(builder, only, branch) { only } else { add_phi(builder, merge, builder.ty(only), &[only]) };
    }
    if a == b || (b == UNDEFINED && predates(builder, a, branch)) {
        return a;
    } else if a == UNDEFINED && predates(builder, b, branch) {
        return b;
    }
    let ty = builder.ty(if a.id() > ZERO.id() { a } else { b });
    let [a, b] = values.map(|value| typed(builder, value, ty));
    match (builder.ir.constant(a), builder.ir.constant(b)) {
        _ if a == b => a,
        (Some(1), Some(0)) if ty == Type::BOOL => condition,
        (Some(0), Some(1)) if ty == Type::BOOL => builder.unary(Op::Not, condition),
        _ => add_phi_of_two(builder, merge, ty, [a, b]),
    }
}
