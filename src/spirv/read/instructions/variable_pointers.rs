//! The instructions that take a variable pointer, which is a [reference](crate::spirv::read::values::references).

use spirv::GlslStd450Op::{Frexp, Modf};

use crate::error::Result;
use crate::ir::{Initial, Op, Type, Value};
use crate::lower::functions::resize;
use crate::lower::{Components, Pointer, Rvalue, splat};
use crate::spirv::read::ids::Entry;
use crate::spirv::read::op;
use crate::spirv::read::values::references::{SHAPE, Site, Sites, UNRESOLVED};
use crate::spirv::read::values::{Index, Values};
use crate::spirv::read::words::Instruction;

/// Any instruction, in a module that may have variable pointers.
#[cold]
pub(in crate::spirv::read) fn read(values: &mut Values, instruction: Instruction) -> Result<()> {
    let opcode = instruction.opcode();
    let has_result = !matches!(opcode, op::Store | op::AtomicStore | op::CopyMemory);
    let id = instruction.word(if has_result { 3 } else { 1 });
    match opcode {
        op::PtrEqual | op::PtrNotEqual | op::PtrDiff => compare(values, instruction),
        op::PtrAccessChain if !values.is_physical(id)? => access_chain(values, instruction),
        op::AccessChain | op::InBoundsAccessChain if values.is_reference(id)? => access_chain(values, instruction),
        op::Load | op::Store | op::ArrayLength | op::AtomicLoad..=op::AtomicXor | op::AtomicFAddEXT
            if values.is_reference(id)? =>
        {
            access(values, instruction, [id, id], has_result)
        }
        op::CopyMemory => match (values.is_reference(id)?, instruction.word(2)) {
            (is_target, source) if values.is_reference(source)? => {
                access(values, instruction, [source, if is_target { id } else { source }], false)
            }
            (true, _) => access(values, instruction, [id, id], false),
            (false, _) => super::read(values, instruction),
        },
        op::ExtInst
            if matches!(values.ids.get(id)?, Entry::GlslInstructions)
                && [Modf as u32, Frexp as u32].contains(&instruction.word(4))
                && values.is_reference(instruction.word(6))? =>
        {
            access(values, instruction, [instruction.word(6); 2], true)
        }
        _ => super::read(values, instruction),
    }
}

fn each(sites: Sites) -> impl Iterator<Item = u32> {
    (0..Sites::BITS).filter(move |number| sites >> number & 1 != 0)
}

fn is_at(values: &mut Values, [site, ..]: Components, number: u32) -> Value {
    let number = values.builder().i32(number);
    values.builder().binary(Op::IEq, site, number)
}

/// What `get` gives at whichever site the pointer or reference `id` has. It is also given the steps.
fn choose(
    values: &mut Values,
    id: u32,
    is_null_possible: bool,
    get: &dyn Fn(&mut Values, Site, Value) -> Result<Components>,
) -> Result<Components> {
    let null = splat(values.builder().i32(0));
    if !values.is_reference(id)? {
        let pointer = values.pointer(id).ok().filter(|pointer| pointer.is_memory() && !pointer.address.is_some());
        let site = values.site_of(pointer.ok_or(UNRESOLVED)?)?;
        return get(values, site, null[3]);
    }
    let (parts, sites) = values.reference(id)?;
    let mut chosen = Some(null).filter(|_| is_null_possible);
    for number in each(sites) {
        let (site, is_here) = (values.site(number, parts), is_at(values, parts, number));
        let here = get(values, site, parts[3])?;
        chosen = Some(chosen.map_or(here, |other| values.lower.select_components(SHAPE, splat(is_here), here, other)));
    }
    Ok(chosen.unwrap_or(null))
}

fn access_chain(values: &mut Values, instruction: Instruction) -> Result<()> {
    let ty = values.ids.ty(instruction.result_type())?;
    let result =
        choose(values, instruction.operand(0), false, &|values, Site { mut pointer, mut stride, .. }, mut steps| {
            let mut indices = instruction.operands_from(1);
            if instruction.opcode() == op::PtrAccessChain {
                let count = values.integer(indices.next().unwrap_or(0))?;
                let (count, own) =
                    (resize(values.builder(), count, Type::I32, true), values.stride_at(&pointer, Some(ty))?);
                if values.builder().ir.constant(count) != Some(0) {
                    // A reference has steps of only one size.
                    if own != stride {
                        let known = values.builder().ir.constant(steps).ok_or(UNRESOLVED)?;
                        pointer.offset = pointer.offset.wrapping_add(stride.wrapping_mul(known as u32));
                        (steps, stride) = (values.builder().i32(0), own);
                    }
                    if stride == 0 || pointer.element_levels != 0 {
                        return Err(UNRESOLVED);
                    }
                    steps = values.builder().binary(Op::IAdd, steps, count);
                }
            }
            for id in indices {
                match values.index(id)? {
                    Index::Constant(index) => values.lower.step(&mut pointer, index)?,
                    Index::Dynamic(index) => _ = values.lower.step_at_run_time(&mut pointer, index)?,
                }
            }
            if values.builder().ir.constant(steps) == Some(0) {
                stride = values.stride_at(&pointer, None)?;
            }
            values.refer(pointer, steps, stride)
        })?;
    values.define_vector(instruction, ty, result)
}

fn moved(values: &mut Values, Site { mut pointer, stride, .. }: Site, steps: Value) -> Pointer {
    if stride != 0 && values.builder().ir.constant(steps) != Some(0) {
        values.lower.add_scaled(&mut pointer, steps, stride);
    }
    pointer
}

/// Reads the instruction once for each site, with `ids` standing for the pointers there. They differ only for a copy.
fn access(values: &mut Values, instruction: Instruction, ids: [u32; 2], has_result: bool) -> Result<()> {
    let [id, other] = ids;
    let ((parts, sites), (other_parts, other_sites)) = (values.reference(id)?, values.reference(other)?);
    let mut result = None;
    if has_result {
        let ty = values.ids.ty(instruction.result_type())?;
        let scalars = values.lower.count_scalars(ty)?;
        result = Some(Pointer::to_variables(ty, values.lower.flow.declare(scalars as usize, Initial::Zero)?));
    }
    let entries = [(id, *values.ids.get(id)?), (other, *values.ids.get(other)?)];
    let is_only = sites.is_power_of_two() && other_sites.is_power_of_two();
    let others = |number: u32| each(if id == other { 1 << number } else { other_sites });
    for (number, other_number) in each(sites).flat_map(|number| others(number).map(move |other| (number, other))) {
        if !is_only {
            let (is_here, is_there) = (is_at(values, parts, number), is_at(values, other_parts, other_number));
            let is_both = values.builder().binary(Op::And, is_here, is_there);
            values.lower.flow.begin_if(is_both)?;
        }
        for (id, number, parts) in [(id, number, parts), (other, other_number, other_parts)] {
            let site = values.site(number, parts);
            let pointer = moved(values, site, parts[3]);
            *values.ids.get(id)? = Entry::Operand(values.keep_pointer(pointer)?);
        }
        super::read(values, instruction)?;
        for (id, entry) in entries {
            *values.ids.get(id)? = entry;
        }
        if let Some(result) = &result {
            super::memory::store_id(values, result, instruction.result())?;
        }
        if !is_only {
            values.lower.flow.end_if()?;
        }
    }
    let Some(result) = result else { return Ok(()) };
    let value = values.lower.load(&result)?;
    values.define_value(instruction, value)
}

fn compare(values: &mut Values, instruction: Instruction) -> Result<()> {
    let is_difference = instruction.opcode() == op::PtrDiff;
    // The variable, its element, the byte, and the size of what is there.
    let mut place = |id| {
        choose(values, id, !is_difference, &|values, site, steps| {
            let mut pointer = moved(values, site, steps);
            let (size, byte) = (values.stride_at(&pointer, None)?, values.lower.byte_offset(&pointer, 0));
            let [variable, size, zero] =
                [pointer.variable.id().into(), size, 0].map(|number| values.builder().i32(number));
            if is_difference && size == zero {
                return Err(UNRESOLVED);
            }
            let [&mut element, ..] = pointer.run_time_parts();
            Ok([variable, if element.is_some() { element } else { zero }, byte, size])
        })
    };
    let (a, b) = (place(instruction.operand(0))?, place(instruction.operand(1))?);
    let ty = values.result(instruction, |shape| {
        if is_difference { shape.is_int() && shape.lanes() == 1 } else { shape == Type::BOOL }
    })?;
    let builder = values.builder();
    let result = if is_difference {
        let bytes = builder.binary(Op::ISub, a[2], b[2]);
        let count = builder.binary(Op::SDiv, bytes, a[3]);
        resize(builder, count, ty.shape, true)
    } else {
        let [variables, elements, bytes] =
            [(a[0], b[0]), (a[1], b[1]), (a[2], b[2])].map(|(a, b)| builder.binary(Op::IEq, a, b));
        let is_equal = [elements, bytes].into_iter().fold(variables, |all, one| builder.binary(Op::And, all, one));
        if instruction.opcode() == op::PtrEqual { is_equal } else { builder.unary(Op::Not, is_equal) }
    };
    values.define_value(instruction, Rvalue::vector(ty, splat(result)))
}
