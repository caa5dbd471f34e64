//! The public builder, for a caller with its own front end. It checks what it is given, and folds nothing.

use zerocopy::IntoBytes;

use super::verify::require;
use super::{
    Access, Builder, Declaration, FastMath, Flow, Header, Ir, Level, LoopHints, MemoryFlags, Op, Record, Rewrites,
    Shape, Traits, Type, Value, Var,
};
use crate::arena::{Key, List, Scratch};
use crate::error::{Error, Result};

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
    /// A lane, a stream, or the bits of an [`Access`] or a [`Barrier`](super::Barrier).
    pub immediate: u16,
}

impl Instruction {
    /// With no flags and no immediate.
    pub const fn new(op: Op, ty: Type) -> Self {
        Self { op, ty, flags: 0, immediate: 0 }
    }
}

/// A scalar variable, which starts at zero. It carries a value out of an arm or round a loop, and becomes phis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Local(#[doc(hidden)] pub u32);

#[derive(Clone, Copy, Default, PartialEq, Eq, IntoBytes)]
#[repr(u8)]
enum Construct {
    #[default]
    Then,
    Else,
    Loop,
}

/// Builds a shader from top to bottom.
///
/// Its methods do not fail. After the first mistake, or when room runs out, they do nothing and give
/// [`Value::NONE`]; [`finish`](Self::finish) has the error. A value made in an arm or a loop is not visible after it.
///
/// ```
/// use shaderkiln::Buffer;
/// use shaderkiln::arena::Arena;
/// use shaderkiln::ir::{Declaration, Header, Ir, Op, ShaderBuilder, Space, Stage, Type};
///
/// let mut memory = [0; 8192];
/// let arena = Arena::new(&mut memory, Buffer::Arena);
/// let mut ir = Ir::new(&arena, Stage::Fragment)?;
/// let mut shader = ShaderBuilder::new(&mut ir, &Header::new(Stage::Fragment), arena.scratch())?;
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
    scratch: Scratch<'b>,
    /// By id, whether a record is a value that the caller was given.
    is_given: List<'b, bool>,
    locals: List<'b, Var>,
    local_types: List<'b, Type>,
    open: List<'b, Construct>,
    loops: u32,
}

impl<'b, 'a> ShaderBuilder<'b, 'a> {
    /// Starts a shader in `ir`, in place of what it holds.
    pub fn new(ir: &'b mut Ir<'a>, header: &Header, scratch: Scratch<'b>) -> Result<Self> {
        const EXPECTED_VALUES: usize = 64;
        ir.start(header.stage)?;
        ir.level = Level::Canonical;
        ir[Value::ENTRY].args[0] = declare_name(ir, header.name)?;
        let info = ir.info_mut();
        (info.modes, info.workgroup_size) = (header.modes.bits().into(), header.workgroup_size.map(Into::into));
        (info.output_vertices, info.invocations) = (header.output_vertices.into(), header.invocations.into());
        let flow = Flow::new(Builder::new(ir, scratch, Rewrites::empty(), EXPECTED_VALUES)?, scratch, 0)?;
        let (is_given, open) = (scratch.unpadded_list(EXPECTED_VALUES)?, scratch.unpadded_list(0)?);
        let (locals, local_types) = (scratch.unpadded_list(0)?, scratch.unpadded_list(0)?);
        Ok(Self { math: FastMath::empty(), flow, scratch, is_given, locals, local_types, open, loops: 0 })
    }

    /// Does `step` unless something has failed, and keeps its failure.
    fn attempt<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> T {
        let outcome = self.flow.builder.status().and_then(|()| step(self));
        self.flow.builder.or_fail(outcome)
    }

    fn give(&mut self, make: impl FnOnce(&mut Self) -> Result<Value>) -> Value {
        self.attempt(|this| {
            let value = make(this)?;
            this.flow.builder.status()?;
            this.is_given.resize(this.is_given.len().max(value.index() + 1), false)?;
            this.is_given[value] = true;
            Ok(value)
        })
    }

    /// The type of a value that the caller was given.
    fn ty(&self, value: Value) -> Result<Type> {
        let is_known = !value.is_some() || self.is_given.get(value.index()) == Some(&true);
        require(is_known, "an operand is not a value of this builder").map(|()| self.flow.builder.ty(value))
    }

    /// The value with this [id](Value::id). One that this builder did not give is refused where it is used.
    #[doc(hidden)]
    pub fn value(&self, id: u32) -> Value {
        Value::new(id.try_into().unwrap_or(u16::MAX))
    }

    /// Adds a variable.
    pub fn declare(&mut self, declaration: &Declaration) -> Value {
        self.give(|this| {
            let ir = &mut *this.flow.builder.ir;
            let name = declare_name(ir, declaration.name)?;
            ir.declare_variable(&declaration.stored(), name, Value::NONE)
        })
    }

    /// A scalar constant. Bits beyond its width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.give(|this| require_scalar(ty).map(|()| this.flow.builder.constant(ty, bits)))
    }

    /// Adds any instruction but a label, a jump, a phi or a declaration.
    pub fn add(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        let Instruction { op, ty, flags, immediate } = instruction;
        self.give(|this| {
            let is_special = op.is(Traits::LABEL | Traits::TERMINATOR | Traits::GLOBAL) || op == Op::Phi;
            require(!is_special, "declarations and control flow have calls of their own")?;
            require(immediate == 0 || operands.len() != Record::INLINE_OPERANDS, "four operands leave no immediate")?;
            operands.iter().try_for_each(|&operand| this.ty(operand).map(drop))?;
            let builder = &mut this.flow.builder;
            let record = Record::new(op, ty, []).with_flags(flags).with_immediate(immediate);
            let record = builder.ir.with_operands(record, operands)?;
            let value = builder.ir.insert(record, builder.cursor)?;
            builder.ir.verify_types(value).map(|()| value)
        })
    }

    /// Adds an operation whose type follows from its operands: arithmetic, a comparison, `Select`, `Dot` or `Vector`.
    pub fn arithmetic(&mut self, op: Op, operands: &[Value]) -> Value {
        let model = if op == Op::Select { operands.last() } else { operands.first() };
        let model = self.ty(model.copied().unwrap_or_default()).unwrap_or_default();
        let ty = match op.shape() {
            Shape::FloatCompare | Shape::IntCompare => Type::BOOL,
            _ if op == Op::Vector => model.with_lanes(operands.len()),
            _ => model,
        };
        let flags = if op.is(Traits::FLOAT) { self.math.bits() } else { 0 };
        self.add(Instruction { flags, ..Instruction::new(op, ty) }, operands)
    }

    /// One lane of a vector.
    pub fn extract(&mut self, vector: Value, lane: u16) -> Value {
        let ty = self.ty(vector).unwrap_or_default().scalar();
        self.add(Instruction { immediate: lane, ..Instruction::new(Op::Extract, ty) }, &[vector])
    }

    /// Reads a variable at a byte offset that is a multiple of the size of a lane.
    pub fn load(&mut self, ty: Type, variable: Value, offset: Value) -> Value {
        let immediate = self.access(variable, ty);
        self.add(Instruction { immediate, ..Instruction::new(Op::Load, ty) }, &[variable, offset])
    }

    /// Writes a variable, likewise.
    pub fn store(&mut self, variable: Value, offset: Value, value: Value) {
        let immediate = self.access(variable, self.ty(value).unwrap_or_default());
        self.add(Instruction { immediate, ..Instruction::new(Op::Store, Type::VOID) }, &[variable, offset, value]);
    }

    fn access(&self, variable: Value, ty: Type) -> u16 {
        let variable = self.ty(variable).map_or(Value::NONE, |_| variable);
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
            require(this.ty(value)? == ty, "a value does not have the type of its local")?;
            let value = this.flow.builder.ir.resolve(value);
            this.flow.write(var, value);
            Ok(())
        });
    }

    fn condition(&self, value: Value) -> Result<Value> {
        require(self.ty(value)? == Type::BOOL, "a condition is not a bool").map(|()| value)
    }

    /// Begins the code that runs if `condition` holds.
    pub fn begin_if(&mut self, condition: Value) {
        self.attempt(|this| this.flow.begin_if(this.condition(condition)?).and(this.open.push(Construct::Then)));
    }

    /// Ends that, and begins the code that runs otherwise.
    pub fn begin_else(&mut self) {
        self.attempt(|this| {
            require(this.open.pop() == Some(Construct::Then), "an else follows no if")?;
            this.flow.begin_else().and(this.open.push(Construct::Else))
        });
    }

    /// Ends the innermost if.
    pub fn end_if(&mut self) {
        self.attempt(|this| {
            require(matches!(this.open.pop(), Some(Construct::Then | Construct::Else)), "no if is open")?;
            this.flow.end_if()
        });
    }

    /// Begins a loop, which goes round until a break.
    pub fn begin_loop(&mut self) {
        self.loops += 1;
        self.attempt(|this| this.flow.begin_loop(LoopHints::empty()).and(this.open.push(Construct::Loop)));
    }

    /// Leaves the innermost loop if `condition` holds.
    pub fn break_if(&mut self, condition: Value) {
        self.attempt(|this| {
            require(this.loops != 0, "a break is outside every loop")?;
            this.flow.break_if(this.condition(condition)?)
        });
    }

    /// Ends the innermost loop.
    pub fn end_loop(&mut self) {
        self.attempt(|this| {
            require(this.open.pop() == Some(Construct::Loop), "no loop is open")?;
            this.loops -= 1;
            this.flow.end_loop()
        });
    }

    /// Ends the shader and verifies it. An error about one instruction has its value for a place.
    /// After an error the IR is an empty shader.
    pub fn finish(mut self) -> Result<()> {
        let scratch = self.scratch;
        self.attempt(|this| require(this.open.is_empty(), "an if or a loop is still open"));
        self.attempt(|this| this.flow.end_root());
        let builder = &mut self.flow.builder;
        let status = builder.status();
        let outcome = builder.ir.edit(scratch, |ir, scratch| {
            status?;
            ir.settle();
            ir.verify(scratch, Level::Canonical)
        });
        if outcome.is_err() {
            builder.ir.start(builder.ir.stage())?;
        }
        outcome
    }
}

fn declare_name(ir: &mut Ir, name: &[u8]) -> Result<Value> {
    if name.is_empty() { Ok(Value::NONE) } else { ir.declare_name(name) }
}

fn require_scalar(ty: Type) -> Result<()> {
    require(ty.bits() != 0 && ty.lanes() == 1, "a constant or a local is not a scalar")
}
