//! Task and mesh shaders.

use crate::error::Result;
use crate::ir::{Op, Record, Space, Stage, Type, Value};
use crate::spirv::read::values::{Values, wrong_type};
use crate::spirv::read::words::Instruction;

pub(super) fn set_outputs(values: &mut Values, instruction: Instruction) -> Result<()> {
    values.require(Stage::Mesh)?;
    let counts = [values.whole(instruction.word(1), Type::I32)?, values.whole(instruction.word(2), Type::I32)?];
    values.builder().append(Record::new(Op::SetMeshOutputs, Type::VOID, counts));
    Ok(())
}

#[cold]
pub(in crate::spirv::read) fn emit_tasks(values: &mut Values, instruction: Instruction) -> Result<()> {
    values.require(Stage::Task)?;
    let mut counts = [Value::NONE; 3];
    for (index, count) in (1..).zip(&mut counts) {
        *count = values.whole(instruction.word(index), Type::I32)?;
    }
    let ([x, y, z], id) = (counts, instruction.word(4));
    let record = match if id == 0 { None } else { Some(values.pointer(id)?) } {
        None => Record::new(Op::EmitMeshTasks, Type::VOID, counts),
        Some(payload) if payload.space == Space::TaskPayload && payload.is_at_start() => {
            Record::new(Op::EmitMeshTasks, Type::VOID, [x, y, z, payload.variable])
        }
        Some(_) => return Err(wrong_type(id)),
    };
    values.builder().append(record);
    Ok(())
}
