//! Reads IR a record at a time, for a driver with its own back end, and for names and block layouts.

use core::ffi::{c_char, c_void};

use shaderkiln::internal::view_unverified;
use shaderkiln::ir::{Declaration, Header, Ir, Layout, Op, Value};

use crate::call::{Call, Growing};
use crate::report::{Failure, kiln_status};

/// A record of the IR, and so its result, its block or its variable. 0 is none.
pub type kiln_value = u32;

/// What holds for a whole shader.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_header {
    pub struct_size: u32,
    /// A KILN_STAGE_*.
    pub stage: u32,
    /// The entry point's name. A name in the IR has no NUL at its end, and need not be UTF-8.
    pub name: *const c_char,
    pub name_size: usize,
    /// Any of KILN_MODE_*.
    pub modes: u32,
    /// A compute shader's.
    pub workgroup_size: [u16; 3],
    /// The most vertices that a geometry shader emits, or those of a tessellation patch.
    pub output_vertices: u16,
    /// A geometry shader's.
    pub invocations: u32,
}

/// An instruction, a label or a declaration.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_record {
    pub struct_size: u32,
    /// A KILN_OP_*.
    pub op: u32,
    /// A constant's, zero-extended.
    pub bits: u64,
    /// Of its result: a KILN_TYPE_*, or a KILN_VECTOR of one.
    pub result_type: u32,
    /// KILN_MATH_*, KILN_LOOP_* or a KILN_ATOMIC_*, as the opcode says.
    pub flags: u32,
    /// A lane, an edge, a stream, a KILN_ACCESS or KILN_BARRIER_*, as the opcode says.
    pub immediate: u32,
    pub operand_count: u32,
    /// Its neighbours in the order, or 0.
    pub previous: kiln_value,
    pub next: kiln_value,
}

/// An input, output, block, image or private array. In a varying, a location takes 16 bytes and a component 4.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_variable {
    pub struct_size: u32,
    /// A KILN_SPACE_*.
    pub space: u32,
    /// It may be empty.
    pub name: *const c_char,
    pub name_size: usize,
    /// A KILN_RESOURCE_*.
    pub resource: u32,
    /// An image's KILN_DIM_*.
    pub dim: u32,
    /// The scalar or vector at each location of an input or output, or an image's texel.
    pub data_type: u32,
    /// Any of KILN_VARIABLE_*.
    pub flags: u32,
    /// The size of its data, or of one element's, without a run-time array at its end.
    pub bytes: u32,
    pub set: u32,
    pub binding: u32,
    /// A location, an input attachment's index, or with KILN_VARIABLE_BUILT_IN a KILN_BUILT_IN_*.
    pub location: u32,
    /// With KILN_VARIABLE_ELEMENTS, how many; 0 if the driver chooses.
    pub elements: u32,
    /// The first component of an input or output. Byte offsets count from it.
    pub component: u8,
    /// The blend source that a fragment output is.
    pub index: u8,
    /// A storage image's SPIR-V format.
    pub format: u8,
    pub stream: u8,
}

/// A variable's data, or a part of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_layout {
    pub struct_size: u32,
    /// A KILN_LAYOUT_*.
    pub kind: u32,
    /// A member's name, or at the root the name of the block's type.
    pub name: *const c_char,
    pub name_size: usize,
    /// A scalar or vector's type, or that of a matrix's column.
    pub data_type: u32,
    /// 1 if its integers have a sign.
    pub is_signed: u32,
    /// 1 if a matrix is stored a row at a time.
    pub is_row_major: u32,
    /// How many lanes, columns, elements or members it has; 0 for an array that runs to the end of its buffer.
    pub count: u32,
    /// A member's offset in bytes from the start of its struct; otherwise 0.
    pub offset: u32,
    /// The bytes from one lane, column (or row) or element to the next.
    pub stride: u32,
    /// 1 if the source has bools, which are stored as integers.
    pub is_bool: u32,
    pub reserved: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_header {}
// SAFETY: as the trait asks.
unsafe impl Growing for kiln_record {}
// SAFETY: as the trait asks.
unsafe impl Growing for kiln_variable {}
// SAFETY: as the trait asks.
unsafe impl Growing for kiln_layout {}

fn header(header: Header) -> kiln_header {
    kiln_header {
        struct_size: 0,
        stage: header.stage as u32,
        name: header.name.as_ptr().cast(),
        name_size: header.name.len(),
        modes: header.modes.bits(),
        workgroup_size: header.workgroup_size,
        output_vertices: header.output_vertices,
        invocations: header.invocations.into(),
    }
}

fn record(ir: &Ir, value: Value) -> kiln_record {
    let record = &ir[value];
    kiln_record {
        struct_size: 0,
        op: record.op() as u32,
        bits: ir.constant(value).unwrap_or(0),
        result_type: record.ty().to_byte().into(),
        flags: record.flags().into(),
        immediate: if value.is_some() && record.has_immediate() { record.immediate().into() } else { 0 },
        operand_count: record.count() as u32,
        previous: ir.prev(value).id().into(),
        next: ir.next(value).id().into(),
    }
}

fn variable(from: Declaration) -> kiln_variable {
    kiln_variable {
        struct_size: 0,
        space: from.space as u32,
        name: from.name.as_ptr().cast(),
        name_size: from.name.len(),
        resource: from.resource as u32,
        dim: from.dim as u32,
        data_type: from.ty.to_byte().into(),
        flags: from.flags.bits(),
        bytes: from.bytes,
        set: from.set,
        binding: from.binding,
        location: from.location,
        elements: from.elements,
        component: from.component,
        index: from.index,
        format: from.format,
        stream: from.stream,
    }
}

fn layout(part: Layout) -> kiln_layout {
    kiln_layout {
        struct_size: 0,
        kind: part.kind() as u32,
        name: part.name().as_ptr().cast(),
        name_size: part.name().len(),
        data_type: part.ty().to_byte().into(),
        is_signed: part.is_signed().into(),
        is_row_major: part.is_row_major().into(),
        count: part.count(),
        offset: part.offset(),
        stride: part.stride(),
        is_bool: part.is_bool().into(),
        reserved: 0,
    }
}

fn variable_at(ir: &Ir, id: kiln_value) -> Option<Value> {
    ir.value(id).filter(|&value| ir[value].op() == Op::Variable)
}

unsafe fn look_up<T: Growing>(
    ir: *const c_void,
    ir_size: usize,
    result: *mut T,
    find: impl FnOnce(&Ir) -> Option<T>,
) -> kiln_status {
    Call::run_quietly(|call| unsafe {
        let (ir, out) = (call.bytes("ir", ir, ir_size)?, call.result("result", result)?);
        view_unverified(ir, find)?.map(|found| out.fill(found)).ok_or(Failure::NotFound)
    })
}

/// Gives a shader's stage, name and modes. Names point into `ir`, here and below.
///
/// The kiln_ir_* calls stay inside `ir` whatever it holds, but check only its first bytes: give them IR that another
/// call has made or verified. They return KILN_OK, KILN_NOT_FOUND, or KILN_INVALID_INPUT for what is not IR.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_ir_header(ir: *const c_void, ir_size: usize, result: *mut kiln_header) -> kiln_status {
    unsafe { look_up(ir, ir_size, result, |ir| Some(header(ir.header()))) }
}

/// Gives one record. To walk a shader, start from record 0 and follow `next` until it is 0 again: constants and
/// declarations come first, then KILN_OP_ENTRY and the body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_ir_record(
    ir: *const c_void,
    ir_size: usize,
    value: kiln_value,
    result: *mut kiln_record,
) -> kiln_status {
    unsafe { look_up(ir, ir_size, result, |ir| ir.value(value).map(|value| record(ir, value))) }
}

/// One operand of a record; 0 if it is absent, or on any failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_ir_operand(
    ir: *const c_void,
    ir_size: usize,
    value: kiln_value,
    index: u32,
) -> kiln_value {
    let find = |ir: &Ir| ir.value(value).map_or(0, |value| ir.operand(value, index as usize).id().into());
    view_unverified(unsafe { Call::default().bytes("ir", ir, ir_size) }.unwrap_or_default(), find).unwrap_or(0)
}

/// Describes a KILN_OP_VARIABLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_ir_variable(
    ir: *const c_void,
    ir_size: usize,
    value: kiln_value,
    result: *mut kiln_variable,
) -> kiln_status {
    unsafe { look_up(ir, ir_size, result, |ir| variable_at(ir, value).map(|value| variable(ir.declaration(value)))) }
}

/// Gives the little-endian bytes with which GLSL's initialisers start a uniform block, and how many there are. They point
/// into `ir`. There are none if it has no initialiser, and the rest of the block starts as zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_ir_initial_bytes(
    ir: *const c_void,
    ir_size: usize,
    value: kiln_value,
    bytes: *mut *const c_void,
    size: *mut usize,
) -> kiln_status {
    Call::run_quietly(|call| unsafe {
        let ir = call.bytes("ir", ir, ir_size)?;
        let (bytes, size) = (call.one_to_write("bytes", bytes)?, call.one_to_write("size", size)?);
        let find = |ir: &Ir| variable_at(ir, value).map(|block| core::ptr::from_ref(ir.initial_bytes(block)));
        let found = view_unverified(ir, find)?.ok_or(Failure::NotFound)?;
        (*bytes, *size) = (found.cast(), found.len());
        Ok(())
    })
}

/// Lists the parts of a variable's data, each before its children: a struct's `count` members, or an array's one
/// element. A lone scalar or vector, an image and a variable from the builder have none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_ir_layout(
    ir: *const c_void,
    ir_size: usize,
    value: kiln_value,
    index: u32,
    result: *mut kiln_layout,
) -> kiln_status {
    let find = |ir: &Ir| ir.layout_parts(variable_at(ir, value)?).nth(index as usize).map(layout);
    unsafe { look_up(ir, ir_size, result, find) }
}
