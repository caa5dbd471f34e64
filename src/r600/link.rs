//! Fits a shader to the inputs of the next stage.

use super::layout::{Cell, element_dwords, holds_integers, is_sound};
use super::registers::{ExportRegisters, MAX_VARYINGS, StageRegisters, VertexRegisters};
use super::stages::capture::{is_captured, is_listed};
use super::stages::writes_outputs_to_memory;
use super::{HAS_INTEROP, NextStage, PipelineKey, Program, Reader, Target, Varying, numbers};
use crate::arena::Scratch;
use crate::error::{Error, Place, Result};
use crate::ir::views::Memory;
use crate::ir::{Builder, Ir, Op, Record, Rewrites, Space, Stage, Value, Variable, VariableFlags};

impl<'t> Target<'t> {
    /// The same target, for the shader that feeds `next`. For a fragment shader this sets [`Target::fragment_inputs`],
    /// and for any other [`Target::reader`] and what the key says of the next stage.
    ///
    /// # Errors
    /// `next` is a vertex or compute shader, or was compiled for another chip.
    pub fn linked_to(self, next: &Program<'t>) -> Result<Self> {
        use StageRegisters::*;
        if next.registers.chip != self.chip {
            return Err(Error::invalid("the shader to link to was compiled for another chip"));
        }
        let (next_stage, start, domain) = match next.registers.stage {
            Pixel(_) => {
                let key = PipelineKey { next_stage: NextStage::Fragment, ..self.key };
                return Ok(Self { fragment_inputs: Some(next.inputs), reader: None, key, ..self });
            }
            Geometry(_) => (NextStage::Geometry, 0, None),
            Hull(hull) => (NextStage::Tessellation, hull.input_start, None),
            Vertex(VertexRegisters { tessellator: Some(declared), .. })
            | Export(ExportRegisters { tessellator: Some(declared), .. }) => {
                (NextStage::Tessellation, 0, declared.domain)
            }
            _ => return Err(Error::invalid("the program to link to is a vertex or compute shader")),
        };
        if !is_sound(next.inputs) {
            return Err(Error::invalid("the inputs of the program to link to are damaged"));
        }
        let key = PipelineKey { next_stage, domain: domain.or(self.key.domain), ..self.key };
        Ok(Self { fragment_inputs: None, reader: Some(Reader { inputs: next.inputs, start }), key, ..self })
    }
}

/// Refuses a shader that does not declare all that the next stage reads, in the same kind of number.
#[inline]
pub(super) fn check(ir: &Ir, target: &Target) -> Result<()> {
    target.require_built_choices()?;
    if HAS_INTEROP && !(target.input_numbers.is_empty() && target.output_numbers.is_empty()) {
        numbers::check(target.input_numbers).and(numbers::check(target.output_numbers))?;
    }
    match (target.reader, target.fragment_inputs) {
        (Some(reader), _) if writes_outputs_to_memory(ir, target) && ir.stage() != Stage::Geometry => {
            check_against(ir, reader.inputs, false)
        }
        (_, Some(inputs)) if feeds_rasteriser(ir, target) => {
            check_against(ir, inputs, true)?;
            if HAS_INTEROP { check_ids(ir, inputs, target) } else { Ok(()) }
        }
        _ => Ok(()),
    }
}

/// A list of inputs that a driver has made itself may have no ids.
fn check_ids(ir: &Ir, inputs: &[Varying], target: &Target) -> Result<()> {
    inputs.iter().try_for_each(|&Varying { location, semantic, .. }| {
        let is_edge_flag = ir.stage() == Stage::Vertex && target.key.edge_flag == Some(location);
        let complaint = match () {
            _ if is_edge_flag || target.withholds(location) => {
                "the fragment shader reads a varying that it does not get"
            }
            _ if semantic != 0 && semantic != target.output_id(location) => "the stages give the varying different ids",
            _ => return Ok(()),
        };
        Err(numbers::at_location(Error::invalid(complaint), location))
    })
}

fn feeds_rasteriser(ir: &Ir, target: &Target) -> bool {
    ir.stage() == Stage::Geometry || (ir.stage().precedes_rasteriser() && !writes_outputs_to_memory(ir, target))
}

fn check_against(ir: &Ir, inputs: &[Varying], is_fragment: bool) -> Result<()> {
    const OF_A_PAIR: [&str; 2] = [
        "the fragment shader reads a varying that the vertex shader does not have",
        "the fragment shader reads more components than the vertex shader has",
    ];
    const OF_OTHERS: [&str; 2] = [
        "the next stage reads a varying that this one does not have",
        "the next stage reads more components than this one has",
    ];
    let [lacks_all, lacks_some] = if is_fragment && ir.stage() == Stage::Vertex { OF_A_PAIR } else { OF_OTHERS };
    for input in inputs {
        let of_patch = input.location.checked_sub(Varying::PATCH);
        let location = u32::from(of_patch.unwrap_or(input.location));
        if location >= MAX_VARYINGS as u32 {
            continue;
        }
        let (mut declared, mut differs) = (0, false);
        for (_, output) in ir.variables().filter(|(_, variable)| variable.space() == Space::Output) {
            let is_of_patch = ir.stage() == Stage::TessellationControl && !output.is(VariableFlags::ELEMENTS);
            if output.locations().contains(&location) && is_of_patch == of_patch.is_some() && output.stream == 0 {
                let components = components_at(output, location);
                declared |= components;
                differs |= components & input.components != 0 && holds_integers(output) != input.is_integer;
            }
        }
        let complaint = match declared {
            0 => lacks_all,
            _ if differs => "one shader has integers and the other floats in the varying",
            _ if input.components & !declared != 0 => lacks_some,
            _ => continue,
        };
        return Err(Error::invalid(complaint).at(Place::Location(location)));
    }
    Ok(())
}

/// Those that an output has at one of its locations. A vector of 64-bit numbers may run on into a second.
fn components_at(output: &Variable, location: u32) -> u8 {
    let (dwords, stride) = element_dwords(output);
    let before = (4 * (location - output.location.get())).checked_rem(stride).unwrap_or(0);
    ((1u8 << dwords.saturating_sub(before).min(4)) - 1) << (output.component & 3)
}

/// Removes what is stored to varyings that are not read, so that the passes remove the work that feeds it.
pub(crate) fn drop_unread(ir: &mut Ir, target: &Target, scratch: Scratch) -> Result<()> {
    let is_output_store = |record: &Record| record.op() == Op::Store && record.access().space() == Space::Output;
    if ir.stage() == Stage::Geometry || !feeds_rasteriser(ir, target) || !ir.facts.has_top_level_outputs {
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
    let offset = builder
        .ir
        .constant(offset)
        .filter(|_| !output.is(VariableFlags::BUILT_IN) && !is_captured(builder.ir, target, &output));
    let Some(offset) = offset.filter(|_| ty.scalar().bits() == u32::BITS && ty.lanes() <= 4) else { return Ok(()) };
    let is_read = |component: usize| {
        let dword = offset as u32 / 4 + u32::from(output.component) + component as u32;
        let location = output.location.get().saturating_add(dword / 4);
        target.components_read(location) >> (dword % 4) & 1 != 0
            || is_listed(target, 0, Cell::new(location as u8, dword % 4))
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
