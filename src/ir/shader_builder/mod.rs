//! The public builder, for a caller with its own front end.
//!
//! It checks what it is given, and hands it to the [`Builder`] and the [`Flow`] that the SPIR-V reader uses. So it
//! folds, numbers and builds SSA exactly as that does.

mod control;
mod escapes;
mod fields;

use super::verify::{is_plainly_typed, require};
use super::{
    Access, Builder, Declaration, Dominators, FastMath, Flow, Header, Ir, Level, MemoryFlags, Op, Quotients, Record,
    Region, Rewrites, Shape, Signature, Space, Traits, Type, Value, Var,
};
use crate::arena::{Key, List, Scratch};
use crate::bounded::MustFit;
use crate::error::{Detail, Error, Place, Result};
use crate::{Options, Profile};
use control::Construct;

/// An instruction but for its operands. [`Op`] says what each opcode takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    /// The bits of its [`FastMath`] permissions, or the number of its [`AtomicOp`](super::AtomicOp).
    pub flags: u8,
    /// A component, a stream, or the bits of an [`Access`] or a [`Barrier`](super::Barrier).
    pub immediate: u16,
}

impl Instruction {
    /// With no flags and no immediate.
    pub const fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, flags: 0, immediate: 0 }
    }
}

/// A scalar variable, which starts at zero. It carries a value from either arm of an if, or round a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Local(pub(crate) u32);

/// Builds a shader from top to bottom.
///
/// Its methods do not fail. After the first mistake, or when room runs out, they do nothing and give
/// [`Value::NONE`]; [`status`](Self::status) and [`finish`](Self::finish) have the error.
///
/// It folds constants and finds equal instructions as it goes, so a call may give an earlier value. A value may be used
/// wherever every path has been through its definition, even after its loop. Others travel in a [`Local`].
///
/// ```
/// use shaderkiln::Buffer;
/// use shaderkiln::arena::Arena;
/// use shaderkiln::ir::{Declaration, FastMath, Header, Ir, Op, ShaderBuilder, Space, Stage, Type};
///
/// let mut memory = [0; 8192];
/// let arena = Arena::new(&mut memory, Buffer::Arena);
/// let mut ir = Ir::new(&arena, Stage::Fragment)?;
/// let mut shader = ShaderBuilder::new(&mut ir, &Header::new(Stage::Fragment), arena.scratch())?;
/// shader.math = FastMath::all();
/// let input = shader.declare(&Declaration::varying(Space::Input, Type::F32, 0));
/// let output = shader.declare(&Declaration::varying(Space::Output, Type::F32, 0));
/// let start = shader.constant(Type::I32, 0);
/// let x = shader.load(Type::F32, input, start);
/// let square = shader.arithmetic(Op::FMul, &[x, x]);
/// shader.store(output, start, square);
/// shader.finish()?;
/// assert_eq!(ir.body().count(), 4);
/// # Ok::<(), shaderkiln::Error>(())
/// ```
pub struct ShaderBuilder<'b, 'a> {
    /// The permissions that [`arithmetic`](Self::arithmetic) gives to float operations. There are none at first.
    pub math: FastMath,
    flow: Flow<'b, 'a, 'b>,
    quotients: Quotients<'b>,
    scratch: Scratch<'b>,
    /// By id: for a value that the caller was given, the block in which that was.
    given_in: List<'b, Value>,
    /// By a block's id, the region of the IR that it is in.
    regions: List<'b, Region>,
    locals: List<'b, Var>,
    local_types: List<'b, Type>,
    constructs: List<'b, Construct>,
    /// The blocks of the caller's control flow, and the current one; see [`control`].
    dominators: Dominators<'b>,
    block: Value,
    /// What the end need not look for unless it may be there: a use outside the region of its value, a private array,
    /// and what the [facts](super::Facts) call rare.
    has_escapes: bool,
    has_arrays: bool,
    has_rare_records: bool,
}

const EXPECTED_VALUES: usize = 128;
/// No instruction that a caller may add has more.
const MOST_OPERANDS: usize = Type::MAX_LANES;

impl<'b, 'a> ShaderBuilder<'b, 'a> {
    /// Starts a shader in `ir`, in place of what it holds.
    pub fn new(ir: &'b mut Ir<'a>, header: &Header, scratch: Scratch<'b>) -> Result<Self> {
        ir.start(header.stage)?;
        ir.level = Level::Canonical;
        let name = declare_name(ir, header.name)?;
        ir[Value::ENTRY].set_name(name);
        let info = ir.info_mut();
        (info.modes, info.workgroup_size) = (header.modes.bits().into(), header.workgroup_size.map(Into::into));
        (info.output_vertices, info.invocations) = (header.output_vertices.into(), header.invocations.into());
        // The default rewrites lose nothing that any target needs.
        let mut builder = Builder::new(ir, scratch, Options::default().rewrites(), EXPECTED_VALUES)?;
        builder.or_fail(fields::check_header(header).map_err(|error| error.at(Place::Value(Value::ENTRY.id().into()))));
        Ok(Self {
            math: FastMath::empty(),
            flow: Flow::new(builder, scratch, 0)?,
            quotients: Quotients::new(scratch)?,
            scratch,
            given_in: scratch.unpadded_list(EXPECTED_VALUES)?,
            regions: scratch.unpadded_list(0)?,
            locals: scratch.unpadded_list(0)?,
            local_types: scratch.unpadded_list(0)?,
            constructs: scratch.unpadded_list(0)?,
            dominators: Dominators::new(scratch, EXPECTED_VALUES)?,
            block: Value::ENTRY,
            has_escapes: false,
            has_arrays: false,
            has_rare_records: false,
        })
    }

    /// Says which profile the shader will be optimised under, so that it is folded for that one and only once.
    /// Call it before any instruction is added.
    pub fn set_profile(&mut self, profile: Profile) {
        self.attempt(|this| {
            let builder = &mut this.flow.builder;
            require(builder.ir.next(Value::ENTRY) == builder.cursor, "the profile is set after an instruction")?;
            builder.rewrites = Options { profile, ..Options::default() }.rewrites();
            Ok(())
        });
    }

    /// The first mistake so far, or the first shortage of room. Ask after a call to learn whether that call was at fault.
    ///
    /// Its place is the id that the next new value would have had.
    pub fn status(&self) -> Result<()> {
        self.flow.builder.status()
    }

    /// Does `step` unless something has failed, and keeps its failure.
    fn attempt<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> T {
        if self.status().is_err() {
            return T::default();
        }
        let place = Place::Value(self.flow.builder.ir.record_count() as u32);
        let outcome = step(self);
        self.flow.builder.locate_failure(outcome, place).unwrap_or_default()
    }

    /// As `attempt`, for a step that hands the caller a value.
    fn give(&mut self, make: impl FnOnce(&mut Self) -> Result<Value>) -> Value {
        let (place, value) = (self.next_place(), self.attempt(make));
        self.hand_over(value, place)
    }

    fn next_place(&self) -> u32 {
        self.flow.builder.ir.record_count() as u32
    }

    /// Ends a step that began at `place`, and notes where its value was given.
    #[inline]
    fn hand_over(&mut self, value: Value, place: u32) -> Value {
        if (self.flow.builder.has_failed() || value.index() >= self.given_in.len()) && !self.make_room_to_give(place) {
            return Value::NONE;
        }
        let record = &self.flow.builder.ir[value];
        self.has_rare_records |= record.ty().is_wide_or_narrow();
        // A value that is given in two blocks was made before both.
        self.given_in[value] = match self.given_in[value] {
            _ if record.op().is(Traits::GLOBAL) || !value.is_some() => Value::ENTRY,
            earlier if earlier.is_some() && earlier != self.block => {
                self.dominators.common_ancestor(earlier, self.block)
            }
            _ => self.block,
        };
        value
    }

    /// Says whether all is well.
    #[cold]
    fn make_room_to_give(&mut self, place: u32) -> bool {
        let builder = &mut self.flow.builder;
        let length = (2 * builder.ir.record_count()).max(EXPECTED_VALUES);
        let grown = builder.status().and_then(|()| self.given_in.resize(length, Value::NONE));
        builder.locate_failure(grown, Place::Value(place)).is_ok()
    }

    /// The type of a value that the caller was given.
    fn type_of(&self, value: Value) -> Result<Type> {
        let is_known = !value.is_some() || self.given_in.get(value.index()).is_some_and(|block| block.is_some());
        require(is_known, "an operand is not a value of this builder").map(|()| self.flow.builder.ty(value))
    }

    /// What now stands for a value that the caller uses here.
    fn operand(&mut self, value: Value) -> Result<Value> {
        self.type_of(value)?;
        if value.is_some() && !self.may_use(value) {
            let error = Error::invalid("a use is not dominated by the definition of value");
            return Err(error.naming(Detail::Number(value.id().into())));
        }
        Ok(self.flow.builder.ir.resolve(value))
    }

    /// Whether the caller was given `value` on every path to here.
    #[inline]
    fn may_use(&mut self, value: Value) -> bool {
        let block = self.given_in.get(value.index()).copied().unwrap_or_default();
        block == Value::ENTRY || block == self.block || (block.is_some() && self.may_use_from(block))
    }

    #[inline(never)]
    fn may_use_from(&mut self, block: Value) -> bool {
        self.has_escapes |= !self.flow.is_open(self.regions[block]);
        self.dominators.dominates(block, self.block)
    }

    /// Adds a variable.
    pub fn declare(&mut self, declaration: &Declaration) -> Value {
        self.give(|this| {
            let ir = &mut *this.flow.builder.ir;
            fields::check_declaration(declaration, ir.stage())?;
            Ir::verify_variable(&declaration.stored())?;
            this.has_arrays |= declaration.space == Space::Private;
            this.has_rare_records |= declaration.stored().describes_subgroup();
            let name = declare_name(ir, declaration.name)?;
            ir.declare_variable(&declaration.stored(), name, Value::NONE)
        })
    }

    /// A scalar constant. Bits beyond its width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if self.flow.builder.has_failed() || require_scalar(ty).is_err() {
            return self.attempt(|_| require_scalar(ty).map(|()| Value::NONE));
        }
        let (place, value) = (self.next_place(), self.flow.builder.constant(ty, bits));
        self.hand_over(value, place)
    }

    /// Adds any instruction but a label, a jump, a phi or a declaration.
    #[inline]
    pub fn add(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let place = self.next_place();
        // Two operands are the commonest, and have code with no loop.
        let added = match *operands {
            _ if cfg!(small) || self.flow.builder.has_failed() => None,
            [a, b] => self.add_plainly(instruction, &mut [a, b]),
            _ => self.add_list_plainly(instruction, operands),
        };
        match added {
            Some(value) => self.hand_over(value, place),
            None => self.add_any(instruction, operands),
        }
    }

    #[inline(never)]
    fn add_list_plainly(&mut self, instruction: Instruction, operands: &[Value]) -> Option<Value> {
        const MOST: usize = 8;
        let mut room = [Value::NONE; MOST];
        let copies = room.get_mut(..operands.len())?;
        copies.iter_mut().zip(operands).for_each(|(copy, &operand)| *copy = operand);
        self.add_plainly(instruction, copies)
    }

    /// Adds a common instruction that is reached and has no mistake. It does nothing for any other.
    #[cfg_attr(not(small), inline(always))]
    fn add_plainly(&mut self, instruction: Instruction, operands: &mut [Value]) -> Option<Value> {
        for operand in &mut *operands {
            *operand = self.may_use(*operand).then(|| self.flow.builder.ir.resolve(*operand))?;
        }
        let Instruction { op, ty, flags, immediate } = instruction;
        let record = Record::new(op, ty, []).with_flags(flags).with_immediate(immediate);
        if !is_plainly_typed(self.flow.builder.ir, &record, operands) || !self.flow.is_reachable() {
            return None;
        }
        Some(match *operands {
            [a, b] if op.is(Traits::SCALAR) && !matches!(op, Op::FDiv | Op::FSub) => {
                self.flow.builder.emit(Record::new(op, ty, [a, b]).with_flags(flags))
            }
            _ => self.emit(record, operands),
        })
    }

    #[inline(never)]
    fn add_any(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        self.has_rare_records |= matches!(instruction.op, Op::Subgroup | Op::Element);
        self.give(|this| {
            let mut resolved = heapless::Vec::<Value, MOST_OPERANDS>::new();
            for &operand in operands.iter().take(MOST_OPERANDS) {
                resolved.push(this.operand(operand)?).must_fit();
            }
            let Instruction { op, ty, flags, immediate } = instruction;
            let record = Record::new(op, ty, []).with_flags(flags).with_immediate(immediate);
            let checked = require(operands.len() <= MOST_OPERANDS, "there are too many operands")
                .and_then(|()| this.check(record, &resolved));
            checked.map_err(|error| {
                let types = resolved.iter().map(|&operand| this.flow.builder.ty(operand));
                error.about(Signature::new(op, ty, types))
            })?;
            Ok(if this.flow.is_reachable() || record.is_pure() {
                this.emit(record, &resolved)
            } else {
                this.stand_in(ty)
            })
        })
    }

    /// Has the verifier look at the instruction, which folding could otherwise hide.
    fn check(&mut self, record: Record, operands: &[Value]) -> Result<()> {
        let is_special =
            record.op().is_any(Traits::LABEL | Traits::TERMINATOR | Traits::GLOBAL) || record.op() == Op::Phi;
        require(!is_special, "declarations and control flow have calls of their own")?;
        let has_immediate = record.immediate() != 0;
        require(!has_immediate || operands.len() != Record::INLINE_OPERANDS, "four operands leave no immediate")?;
        let ir = &mut *self.flow.builder.ir;
        let records = ir.record_count();
        let trial = ir.with_operands(record, operands).and_then(|record| ir.add(record))?;
        let verdict = ir.verify_types(trial);
        ir.truncate(records);
        verdict
    }

    /// The result of an instruction that is never reached.
    fn stand_in(&mut self, ty: Type) -> Value {
        if ty == Type::VOID {
            return Value::NONE;
        }
        let components = [self.flow.builder.undef(ty.scalar()); Type::MAX_LANES];
        self.flow.builder.vector(components.get(..ty.lanes()).unwrap_or_default())
    }

    /// Adds a well-typed instruction, unless it folds or exists already.
    fn emit(&mut self, record: Record, operands: &[Value]) -> Value {
        let (builder, ty) = (&mut self.flow.builder, record.ty());
        let value = match (record.op(), operands) {
            #[cfg(front_end)]
            (Op::Load, &[base, offset])
                if ty.lanes() <= 4 && builder.ir[base].op() == Op::Variable && builder.ir[offset].op() == Op::Const =>
            {
                let [first, ..] = builder.load_lanes(ty, base, offset, record.access());
                return if ty.lanes() == 1 { first } else { builder.ir[first].vector() };
            }
            (Op::Extract, &[vector]) => builder.component(vector, record.component()),
            (op, _) if matches!(op, Op::Dot | Op::Vector) || operands.len() > Record::INLINE_OPERANDS => {
                builder.emit_list(record, operands)
            }
            (op @ (Op::FDiv | Op::FSub), &[a, b]) => {
                builder.math = record.math();
                self.quotients.binary(builder, op, a, b)
            }
            (op, &[a]) if op.is(Traits::SCALAR) => {
                // A conversion has no permissions, so its quotient is made again with its own.
                builder.math =
                    if op.is(Traits::FLOAT) { record.math() } else { builder.ir[a].math() & FastMath::all() };
                let operand = self.quotients.operand_for(builder, op, a);
                builder.emit(Record::new(op, ty, [operand]).with_flags(record.flags()))
            }
            _ => {
                let record = builder.ir.with_operands(record, operands).map(|record| builder.emit(record));
                builder.or_fail(record)
            }
        };
        // Its components must follow it at once, for a later `Extract` to find them.
        if ty.lanes() > 1 {
            builder.component(value, 0);
        }
        value
    }

    /// Adds an operation whose type follows from its operands: arithmetic, a comparison, `Select`, `Dot` or `Vector`.
    pub fn arithmetic(&mut self, op: Op, operands: &[Value]) -> Value {
        let model = if op == Op::Select { operands.last() } else { operands.first() };
        let model = self.type_of(model.copied().unwrap_or_default()).unwrap_or_default();
        let ty = match op.shape() {
            Shape::FloatCompare | Shape::IntCompare => Type::BOOL,
            _ if op == Op::Vector => model.with_lanes(operands.len()),
            _ => model,
        };
        let flags = if op.is(Traits::FLOAT) { self.math.bits() } else { 0 };
        self.add(Instruction { flags, ..Instruction::new(op, ty) }, operands)
    }

    /// One component of a vector.
    pub fn extract(&mut self, vector: Value, component: u16) -> Value {
        let ty = self.type_of(vector).unwrap_or_default().scalar();
        self.add(Instruction { immediate: component, ..Instruction::new(Op::Extract, ty) }, &[vector])
    }

    /// The first components of a vector, as many as `components` has room for. A scalar is its own first component.
    pub fn split(&mut self, vector: Value, components: &mut [Value]) {
        let place = self.next_place();
        let vector = self.attempt(|this| {
            let fits = components.len() <= this.type_of(vector)?.lanes() && this.type_of(vector)? != Type::VOID;
            require(fits, "a value does not have so many components").and_then(|()| this.operand(vector))
        });
        for (index, component) in components.iter_mut().enumerate() {
            let value = self.flow.builder.component(vector, index);
            *component = self.hand_over(value, place);
        }
    }

    /// Reads a variable at a byte offset that is a multiple of the size of a component.
    pub fn load(&mut self, ty: Type, variable: Value, offset: Value) -> Value {
        let immediate = self.access(variable, ty);
        self.add(Instruction { immediate, ..Instruction::new(Op::Load, ty) }, &[variable, offset])
    }

    /// Writes a variable, likewise.
    pub fn store(&mut self, variable: Value, offset: Value, value: Value) {
        let immediate = self.access(variable, self.type_of(value).unwrap_or_default());
        self.add(Instruction { immediate, ..Instruction::new(Op::Store, Type::VOID) }, &[variable, offset, value]);
    }

    fn access(&self, variable: Value, ty: Type) -> u16 {
        let variable = self.type_of(variable).map_or(Value::NONE, |_| variable);
        Access::new(self.flow.builder.ir.variable(variable).space(), ty.scalar().bytes(), MemoryFlags::empty()).bits()
    }

    /// A new scalar variable, which lasts to the end of the shader.
    pub fn local(&mut self, ty: Type) -> Local {
        self.attempt(|this| {
            require_scalar(ty)?;
            this.locals.push(this.flow.declare_outermost()?)?;
            this.local_types.push(ty)?;
            Ok(Local(this.locals.len() as u32))
        })
    }

    fn find(&self, local: Local) -> Result<(Var, Type)> {
        let index = (local.0 as usize).wrapping_sub(1);
        let found = self.locals.get(index).copied().zip(self.local_types.get(index).copied());
        found.ok_or(Error::invalid("a local is not one of this builder"))
    }

    /// What `local` holds here.
    pub fn read(&mut self, local: Local) -> Value {
        self.give(|this| this.find(local).map(|(var, ty)| this.flow.read(var, ty)))
    }

    /// Gives `local` a new value.
    pub fn write(&mut self, local: Local, value: Value) {
        self.attempt(|this| {
            let (var, ty) = this.find(local)?;
            require(this.type_of(value)? == ty, "a value does not have the type of its local")?;
            let value = this.operand(value)?;
            if this.flow.is_reachable() {
                this.flow.write(var, value);
            }
            Ok(())
        });
    }

    /// Ends the shader and verifies it. After an error the IR is an empty shader.
    pub fn finish(self) -> Result<()> {
        self.end(true).map(drop)
    }

    /// Each call has been checked, so what the verifier finds now is our own mistake.
    pub(crate) fn end(mut self, verifies: bool) -> Result<&'b mut Ir<'a>> {
        self.attempt(|this| require(this.constructs.is_empty(), "an if or a loop is still open"));
        self.attempt(|this| this.flow.end_root());
        let (status, is_straight) = (self.status(), self.flow.is_straight && !self.has_arrays);
        let Builder { ir, rewrites, .. } = self.flow.builder;
        let outcome = ir.edit(self.scratch, |ir, scratch| {
            status?;
            ir.resolve_all();
            if self.has_rare_records {
                ir.note_rare_records();
            }
            if self.has_escapes {
                scratch.scope(|scratch| escapes::mend(ir, scratch))?;
            }
            // The caller's offsets may lack the indices that a front end of ours would have made.
            let is_folded = !self.has_escapes && !rewrites.contains(Rewrites::KEEP_INDICES);
            (ir.facts.is_straight, ir.facts.folded_under) = (is_straight, is_folded.then_some(rewrites));
            if verifies { ir.verify(scratch, Level::Canonical).map_err(Error::in_own_work) } else { Ok(()) }
        });
        if outcome.is_err() {
            ir.start(ir.stage())?;
        }
        outcome.map(|()| ir)
    }
}

fn declare_name(ir: &mut Ir, name: &[u8]) -> Result<Value> {
    if name.is_empty() { Ok(Value::NONE) } else { ir.declare_name(name) }
}

fn require_scalar(ty: Type) -> Result<()> {
    require(ty.bits() != 0 && ty.lanes() == 1, "a constant or a local is not a scalar")
}
