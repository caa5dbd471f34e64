//! Builds IR, for a driver with its own front end.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr;

use shaderkiln::Buffer;
use shaderkiln::arena::Arena;
use shaderkiln::internal::{local_number, numbered_local, numbered_value};
use shaderkiln::ir::{
    Declaration, Dim, Header, Instruction, Ir, Modes, Op, Resource, ShaderBuilder, Space, Stage, Type, Value,
    VariableFlags,
};

use crate::call::{Call, addresses, listed, require, require_pointer};
use crate::options::{self, kiln_options};
use crate::program::kiln_program;
use crate::reader::{kiln_header, kiln_value, kiln_variable};
use crate::report::{Failure, Result, kiln_report, kiln_status};
use crate::target::kiln_target;

/// Begins the code that runs if the condition holds.
pub const KILN_FLOW_IF: u32 = 0;
/// Ends that, and begins the code that runs otherwise.
pub const KILN_FLOW_ELSE: u32 = 1;
pub const KILN_FLOW_END_IF: u32 = 2;
/// Begins a loop, which goes round until a break.
pub const KILN_FLOW_LOOP: u32 = 3;
/// Leaves the innermost loop if the condition holds.
pub const KILN_FLOW_BREAK_IF: u32 = 4;
pub const KILN_FLOW_END_LOOP: u32 = 5;
/// Leaves the innermost loop. What follows this or the next two, to the end of the arm or loop, is checked and dropped.
pub const KILN_FLOW_BREAK: u32 = 6;
/// Goes on with the next trip of the innermost loop, from its start.
pub const KILN_FLOW_CONTINUE: u32 = 7;
/// Ends the invocation. What it has stored stays.
pub const KILN_FLOW_RETURN: u32 = 8;

/// No instruction that the builder takes has more.
const MOST_OPERANDS: usize = 16;

/// A shader that is being built. It lives in the scratch that `kiln_build_begin` was given.
pub struct kiln_builder {
    /// The lifetimes stand for the time for which the caller lends the buffers.
    shader: Result<ShaderBuilder<'static, 'static>>,
    ir: *const Ir<'static>,
    /// The two buffers.
    lent: [Range<usize>; 2],
    work: &'static Arena<'static>,
    set_aside: usize,
}

impl kiln_builder {
    fn take(&mut self) -> Result<ShaderBuilder<'static, 'static>> {
        core::mem::replace(&mut self.shader, Err(Failure::Argument("the builder has finished")))
    }
}

fn narrow<T: TryFrom<u32>>(number: u32) -> Result<T> {
    number.try_into().or(Err(Failure::Argument("a type, a flag or a number is too large")))
}

impl<'c> Call<'c> {
    unsafe fn header(&mut self, header: *const kiln_header) -> Result<Header<'c>> {
        let from = unsafe { self.read("header", header) }?;
        let mut to = Header::new(listed("header.stage", Stage::ALL, from.stage)?);
        if from.name_size != 0 {
            to.name = unsafe { self.bytes("header.name", from.name.cast(), from.name_size) }?;
        }
        if from.workgroup_size != [0; 3] {
            to.workgroup_size = from.workgroup_size;
        }
        to.modes = Modes::from_bits_retain(from.modes);
        (to.output_vertices, to.invocations) = (from.output_vertices, narrow(from.invocations)?);
        Ok(to)
    }

    unsafe fn declaration(&mut self, variable: *const kiln_variable) -> Result<Declaration<'c>> {
        let from = unsafe { self.read("variable", variable) }?;
        let mut to = Declaration::data(listed("variable.space", Space::ALL, from.space)?, from.bytes)
            .bound_to(from.set, from.binding);
        to.name = unsafe { self.bytes("variable.name", from.name.cast(), from.name_size) }?;
        (to.resource, to.dim) =
            (listed("variable.resource", Resource::ALL, from.resource)?, listed("variable.dim", Dim::ALL, from.dim)?);
        (to.ty, to.flags) = (Type::from_byte(narrow(from.data_type)?), VariableFlags::from_bits_retain(from.flags));
        (to.location, to.elements, to.component) = (from.location, from.elements, from.component);
        (to.index, to.format, to.stream) = (from.index, from.format, from.stream);
        Ok(to)
    }
}

/// Starts a shader in `ir`, and sets `*builder`. An empty name stands for "main".
///
/// Unlike other calls it keeps `ir` and `scratch`: leave them alone until `kiln_build_finish`, or until you give up.
/// The kiln_build_* calls in between have no status. After a mistake, or when room runs out, they do nothing and
/// give 0; `kiln_build_status` and `kiln_build_finish` report it. A member of `header` or of a `kiln_variable` that is
/// set where it has no meaning is such a mistake. Returns KILN_OK or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_begin(
    ir: *mut c_void,
    ir_size: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    header: *const kiln_header,
    builder: *mut *mut kiln_builder,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::<'static>::run(report, |call| {
            call.has_scratch = true;
            let (arena, mut scratch) =
                (call.arena("ir", ir, ir_size, Buffer::Ir)?, call.memory("scratch", scratch, scratch_size)?);
            let lent = [ir.addr()..ir.addr() + ir_size, addresses(scratch)];
            let (header, out) = (call.header(header)?, call.one_to_write("builder", builder)?);
            let (state, work) = (call.set_aside_one(&mut scratch)?, call.set_aside_one(&mut scratch)?);
            let arena = call.set_aside_one(&mut scratch)?.write(arena);
            let ir = ptr::from_mut(call.set_aside_one(&mut scratch)?.write(Ir::new(arena, header.stage)?));
            let work = &*work.write(Arena::new(scratch, Buffer::Scratch));
            let shader = Ok(ShaderBuilder::new(&mut *ir, &header, work.scratch())?);
            *out = state.write(kiln_builder { shader, ir, lent, work, set_aside: call.set_aside });
            Ok(())
        })
    }
}

/// Does one step, and keeps its failure for the end.
#[inline]
unsafe fn step(
    builder: *mut kiln_builder,
    work: impl FnOnce(&mut ShaderBuilder<'static, 'static>) -> Result<u32>,
) -> u32 {
    if builder.is_null() || !builder.is_aligned() {
        return 0;
    }
    let builder = unsafe { &mut *builder };
    let Ok(shader) = &mut builder.shader else { return 0 };
    work(shader).unwrap_or_else(|failure| {
        builder.shader = Err(failure);
        0
    })
}

/// Says which KILN_PROFILE_* the shader will be optimised under, so that it is folded for that one and only once.
/// Call it before any instruction is added. For `kiln_build_compile` that is KILN_PROFILE_R600.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_profile(builder: *mut kiln_builder, profile: u32) {
    unsafe {
        step(builder, |shader| {
            options::profile("builder", profile).map(|profile| shader.set_profile(profile)).map(|()| 0)
        })
    };
}

/// Declares a variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_variable(builder: *mut kiln_builder, variable: *const kiln_variable) -> kiln_value {
    unsafe { step(builder, |shader| Ok(shader.declare(&Call::default().declaration(variable)?).id().into())) }
}

/// A constant of a scalar KILN_TYPE_*. Bits beyond its width are dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_constant(builder: *mut kiln_builder, scalar: u32, bits: u64) -> kiln_value {
    unsafe { step(builder, |shader| Ok(shader.constant(Type::from_byte(narrow(scalar)?), bits).id().into())) }
}

/// Adds any instruction but a label, a jump, a phi or a declaration. The numbers are those of a `kiln_record`.
/// KILN_TEXTURE_* has the operands of a texture instruction.
///
/// Constants are folded and equal instructions shared, so it may give an earlier value. That may be used wherever
/// every path has been through this call, even after its loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_op(
    builder: *mut kiln_builder,
    op: u32,
    result_type: u32,
    flags: u32,
    immediate: u32,
    operands: *const kiln_value,
    operand_count: usize,
) -> kiln_value {
    unsafe {
        step(builder, |shader| {
            let mut instruction = Instruction::new(listed("op", Op::ALL, op)?, Type::from_byte(narrow(result_type)?));
            (instruction.flags, instruction.immediate) = (narrow(flags)?, narrow(immediate)?);
            require(operand_count <= MOST_OPERANDS, "an instruction has too many operands")?;
            if operand_count != 0 {
                require_pointer("operands", operands.addr(), align_of::<kiln_value>())?;
            }
            let mut room = [Value::NONE; MOST_OPERANDS];
            let values = room.get_mut(..operand_count).unwrap_or_default();
            values
                .iter_mut()
                .enumerate()
                .for_each(|(index, value)| *value = numbered_value(operands.add(index).read()));
            Ok(shader.add(instruction, values).id().into())
        })
    }
}

/// Gives the first `count` components of a vector, as KILN_OP_EXTRACT would. A scalar is its own first component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_split(
    builder: *mut kiln_builder,
    vector: kiln_value,
    components: *mut kiln_value,
    count: usize,
) {
    let mut room = [Value::NONE; MOST_OPERANDS];
    let has_room = require_pointer("components", components.addr(), align_of::<kiln_value>());
    unsafe {
        step(builder, |shader| {
            let values =
                has_room.and(room.get_mut(..count).ok_or(Failure::Argument("no vector has so many components")))?;
            shader.split(numbered_value(vector), values);
            Ok(0)
        });
        for (index, value) in room.iter().take(has_room.map_or(0, |()| count)).enumerate() {
            components.add(index).write(value.id().into());
        }
    }
}

/// Gives the number of a new scalar variable, which starts at zero and lasts to the end of the shader.
/// It carries a value from either arm of an if, or round a loop, and becomes phis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_local(builder: *mut kiln_builder, scalar: u32) -> u32 {
    unsafe { step(builder, |shader| Ok(local_number(shader.local(Type::from_byte(narrow(scalar)?))))) }
}

/// What a local holds here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_read(builder: *mut kiln_builder, local: u32) -> kiln_value {
    unsafe { step(builder, |shader| Ok(shader.read(numbered_local(local)).id().into())) }
}

/// Gives a local a new value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_write(builder: *mut kiln_builder, local: u32, value: kiln_value) {
    unsafe {
        step(builder, |shader| {
            shader.write(numbered_local(local), numbered_value(value));
            Ok(0)
        });
    }
}

/// Adds one of KILN_FLOW_*. `condition` is a bool for KILN_FLOW_IF and KILN_FLOW_BREAK_IF. It must be 0
/// for KILN_FLOW_BREAK, KILN_FLOW_CONTINUE and KILN_FLOW_RETURN, and is otherwise ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_flow(builder: *mut kiln_builder, flow: u32, condition: kiln_value) {
    unsafe {
        step(builder, |shader| {
            require(condition == 0 || flow < KILN_FLOW_BREAK, "a break, a continue or a return takes no condition")?;
            let condition = numbered_value(condition);
            match flow {
                KILN_FLOW_IF => shader.begin_if(condition),
                KILN_FLOW_ELSE => shader.begin_else(),
                KILN_FLOW_END_IF => shader.end_if(),
                KILN_FLOW_LOOP => shader.begin_loop(),
                KILN_FLOW_BREAK_IF => shader.break_if(condition),
                KILN_FLOW_END_LOOP => shader.end_loop(),
                KILN_FLOW_BREAK => shader.break_loop(),
                KILN_FLOW_CONTINUE => shader.continue_loop(),
                KILN_FLOW_RETURN => shader.return_early(),
                _ => return Err(Failure::Argument("the kind of control flow is unknown")),
            }
            Ok(0)
        });
    }
}

/// Reports the first mistake so far, and leaves the builder as it is. Ask after a call to learn whether that call was at
/// fault. The report's place is the `kiln_value` that the next new value would have had.
///
/// Returns KILN_OK, or what `kiln_build_finish` will return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_status(builder: *const kiln_builder, report: *mut kiln_report) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let builder = call.one("builder", builder)?;
            (call.has_scratch, call.set_aside) = (true, builder.set_aside);
            Ok(builder.shader.as_ref().map_err(|failure| *failure)?.status()?)
        })
    }
}

/// Ends the shader and verifies it. `written` counts the bytes of IR. After a failure they hold nothing of use.
///
/// Returns KILN_OK, KILN_INVALID_INPUT with the first mistake, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_finish(builder: *mut kiln_builder, report: *mut kiln_report) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let builder = call.one_to_write("builder", builder)?;
            (call.has_scratch, call.set_aside) = (true, builder.set_aside);
            builder.take()?.finish()?;
            (call.written, call.peak_bytes) = ((*builder.ir).bytes().len(), builder.work.peak_bytes());
            Ok(())
        })
    }
}

/// In place of `kiln_build_finish` and `kiln_compile`: ends the shader, and compiles it where it lies, with no copy and
/// no second check of what each call has checked. KILN_VALIDATE adds that.
///
/// The work is done in `memory`, which `program` points into afterwards; its `ir` is the builder's. The rest is as for
/// `kiln_compile`, but the IR is optimised in place, so after any failure build it again. A refusal has no place.
///
/// Returns KILN_OK, what `kiln_build_finish` would return, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build_compile(
    builder: *mut kiln_builder,
    memory: *mut c_void,
    memory_size: usize,
    options: *const kiln_options,
    target: *const kiln_target,
    program: *mut kiln_program,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let builder = Call::default().one_to_write("builder", builder)?;
            for lent in &builder.lent {
                call.claim("builder", lent.start, lent.len(), 1, true)?;
            }
            let (mut memory, out) = (call.memory("memory", memory, memory_size)?, call.result("program", program)?);
            let options = call.compile_options("options", options, &[], &mut memory)?;
            let (target, shader) = (call.target(target, &mut memory)?, builder.take()?);
            let program = call.deliver(memory, out, |memory| {
                let program = shaderkiln::compile_built(shader, &Arena::new(memory, Buffer::Arena), &options, &target)?;
                Ok((program, &raw const *(*builder.ir).bytes()))
            })?;
            call.warn_of_unused(&target, program);
            Ok(())
        })
    }
}
