//! The rules for the stage, the constants and the variables.

use super::types::is_data;
use super::{at, require};
use crate::error::Result;
use crate::ir::{Dim, Ir, Layout, Mode, Modes, Op, Resource, Space, Stage, Type, Value, Variable, VariableFlags};

pub(super) fn check(ir: &Ir) -> Result<()> {
    let info = ir.info();
    let is_known = usize::from(info.stage) < Stage::ALL.len() && Modes::all().contains(info.modes());
    require(is_known, "the stage or a mode is unknown").map_err(at(super::records::INFO))?;
    ir.globals().chain([Value::ENTRY]).try_for_each(|value| check_global(ir, value).map_err(at(value)))
}

fn check_global(ir: &Ir, value: Value) -> Result<()> {
    let record = &ir[value];
    let (ty, count) = (record.ty(), record.count());
    let is_named = || matches!(ir[ir.operand(value, 0)].op(), Op::Nop | Op::Name);
    let is_plain = ty == Type::VOID && record.flags == 0;
    let is_well_formed = match record.op() {
        Op::Const | Op::Undef => {
            let allowed = if record.op() == Op::Const { ty.mask() } else { 0 };
            let is_scalar = is_data(ty) && ty.lanes() == 1 && count == 0 && record.flags == 0;
            return require(
                is_scalar && record.bits() & !allowed == 0,
                "a constant is not a scalar that fits its type",
            );
        }
        Op::Name => is_plain && count == 0,
        Op::Entry => {
            let has_enables = count == 3 && ir.operands(value).iter().skip(1).all(|&list| ir[list].op() == Op::Name);
            is_plain && (count == 1 || has_enables) && is_named() && record.immediate() == 0
        }
        Op::Mode => {
            let leads = !ir.prev(value).is_some() || ir[ir.prev(value)].op() == Op::Mode;
            is_plain && count == 0 && leads && ir.mode(value).is_some_and(Mode::is_known)
        }
        Op::SpecConst => {
            let fits = ir.spec_constant(value).is_some_and(|constant| {
                constant.default.get() & !ty.mask() == 0
                    && constant.is_signed <= u8::from(ty.is_int())
                    && constant.sides <= if ty == Type::I32 { 0b111 } else { 0 }
            });
            is_data(ty) && ty.lanes() == 1 && record.flags == 0 && count == 1 && is_named() && fits
        }
        Op::Variable => {
            let has_layout = matches!(ir[ir.operand(value, 1)].op(), Op::Nop | Op::Layout);
            is_plain && count == 2 && is_named() && has_layout && ir.blob(value).len() == size_of::<Variable>()
        }
        Op::Layout => {
            let joins_members = count == 2 && is_named() && ir[ir.operand(value, 1)].op() == Op::Variable;
            is_plain && (count == 0 || joins_members) && Layout::is_well_formed(ir.blob(value))
        }
        Op::Initial => {
            let block = ir.variable(ir.operand(value, 0));
            is_plain
                && count == 1
                && ir[ir.operand(value, 0)].op() == Op::Variable
                && block.space() == Space::Uniform
                && !block.is(VariableFlags::ELEMENTS)
                && ir.blob(value).len().is_multiple_of(size_of::<u32>())
                && ir.blob(value).len() <= block.bytes.get() as usize
        }
        _ => false,
    };
    require(is_well_formed, "a declaration has the wrong operands or size")?;
    if record.op() == Op::Variable { check_variable(ir.variable(value)) } else { Ok(()) }
}

pub(super) fn check_variable(variable: &Variable) -> Result<()> {
    let is_known = usize::from(variable.space) < Space::ALL.len()
        && usize::from(variable.resource) < Resource::ALL.len()
        && usize::from(variable.dim) < Dim::ALL.len()
        && (variable.ty() == Type::VOID || is_data(variable.ty()))
        && VariableFlags::all().contains(variable.flags())
        && variable.component < 4
        && variable.is(VariableFlags::BUILT_IN) == variable.built_in().is_some();
    require(is_known, "a variable's space, kind, type, flags, component or built-in is unknown")?;
    let is_counter = cfg!(feature = "counters") && variable.is(VariableFlags::COUNTER);
    require(!is_counter || variable.space() == Space::Global, "an atomic counter is not in global memory")?;
    let is_opaque = variable.space() == Space::Opaque;
    require(is_opaque != (variable.resource() == Resource::Data), "images and samplers, and nothing else, are opaque")
}
