//! Fits a vertex shader to the inputs of its fragment shader.

use super::registers::StageRegisters;
use super::{Program, Target};
use crate::arena::Scratch;
use crate::error::{Error, Place, Result};
use crate::ir::views::Memory;
use crate::ir::{Builder, Ir, Op, Record, Rewrites, Space, Stage, Value, VariableFlags};

impl<'t> Target<'t> {
    /// The same target, for the vertex shader that feeds `fragment`. This sets [`Target::fragment_inputs`].
    ///
    /// # Errors
    /// `fragment` is not a fragment shader, or was compiled for another chip.
    pub fn linked_to(self, fragment: &Program<'t>) -> Result<Self> {
        if !matches!(fragment.registers.stage, StageRegisters::Pixel(_)) {
            Err(Error::invalid("the program to link to is not a fragment shader"))
        } else if fragment.registers.chip != self.chip {
            Err(Error::invalid("the fragment shader to link to was compiled for another chip"))
        } else {
            Ok(Self { fragment_inputs: Some(fragment.inputs), ..self })
        }
    }
}

/// Refuses a vertex shader that does not declare all that the fragment shader reads, in the same kind of number.
#[inline]
pub(super) fn check(ir: &Ir, target: &Target) -> Result<()> {
    let inputs = target.fragment_inputs.filter(|_| ir.stage() == Stage::Vertex).unwrap_or_default();
    for input in inputs.iter().filter(|input| input.location < super::Varying::CLIP_DISTANCES) {
        let (mut declared, mut differs) = (0, false);
        for (_, output) in ir.variables().filter(|(_, variable)| variable.space() == Space::Output) {
            if output.locations().contains(&input.location.into()) {
                let components = if output.ty().lanes() == 0 { 4 } else { output.ty().lanes().min(4) };
                let components = ((1u8 << components) - 1) << (output.component & 3);
                declared |= components;
                differs |= components & input.components != 0 && output.ty().is_int() != input.is_integer;
            }
        }
        let complaint = match declared {
            0 => "the fragment shader reads a varying that the vertex shader does not have",
            _ if differs => "one shader has integers and the other floats in the varying",
            _ if input.components & !declared != 0 => {
                "the fragment shader reads more components than the vertex shader has"
            }
            _ => continue,
        };
        return Err(Error::invalid(complaint).at(Place::Location(input.location.into())));
    }
    Ok(())
}

/// Removes what is stored to varyings that are not read, so that the passes remove the work that feeds it.
pub(crate) fn drop_unread(ir: &mut Ir, target: &Target, scratch: Scratch) -> Result<()> {
    let is_output_store = |record: &Record| record.op() == Op::Store && record.access().space() == Space::Output;
    if ir.stage() != Stage::Vertex || !ir.facts.has_top_level_outputs {
        return Ok(());
    }
    let mut builder = Builder::new(ir, scratch, Rewrites::empty(), 0)?;
    let mut value = builder.ir.next(Value::ENTRY);
    while value.is_some() {
        let next = builder.ir.next(value);
        if is_output_store(&builder.ir[value]) {
            trim(&mut builder, value, target)?;
        }
        value = next;
    }
    Ok(())
}

fn trim(builder: &mut Builder, store: Value, target: &Target) -> Result<()> {
    let Memory { base: variable, offset, data } = builder.ir[store].memory();
    let (output, ty) = (*builder.ir.variable(variable), builder.ty(data));
    let offset = builder.ir.constant(offset).filter(|_| !output.is(VariableFlags::BUILT_IN));
    let Some(offset) = offset.filter(|_| ty.scalar().bits() == u32::BITS && ty.lanes() <= 4) else { return Ok(()) };
    let is_read = |component: usize| {
        let dword = offset as u32 / 4 + u32::from(output.component) + component as u32;
        target.components_read(output.location.get().saturating_add(dword / 4)) >> (dword % 4) & 1 != 0
    };
    if !(0..ty.lanes()).any(is_read) {
        builder.ir.remove(store);
    } else if !(0..ty.lanes()).all(is_read) {
        builder.cursor = store;
        let mut components = [Value::NONE; 4];
        for (component, kept) in components.iter_mut().enumerate().take(ty.lanes()) {
            *kept = if is_read(component) { builder.extract(data, component) } else { builder.undef(ty.scalar()) };
        }
        let trimmed = builder.vector(components.get(..ty.lanes()).unwrap_or_default());
        builder.status()?;
        builder.ir[store].set_data(trimmed);
    }
    Ok(())
}
