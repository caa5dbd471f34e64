//! A vertex shader's inputs: its ids in R0, and its attributes in the registers that follow.

use spirv::BuiltIn;

use super::inputs::Input;
use super::{Selector, unsupported_built_in};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp;
use crate::r600::registers::StageRegisters;
use crate::r600::{DriverValueKind, Varying};

impl Selector<'_, '_> {
    pub(super) fn set_up_vertex_inputs(&mut self) -> Result<()> {
        const VERTEX: [BuiltIn; 2] = [BuiltIn::VertexIndex, BuiltIn::VertexId];
        const INSTANCE: [BuiltIn; 2] = [BuiltIn::InstanceIndex, BuiltIn::InstanceId];
        let [vertex, .., instance] = self.arriving(self.used_of(&VERTEX) | self.used_of(&INSTANCE) << 3);
        let mut locations = self
            .inputs
            .iter()
            .filter(|input| !input.key.is_built_in)
            .fold(0u32, |all, input| all | 1 << (input.key.number & 31));
        while locations != 0 {
            let location = locations.trailing_zeros();
            locations &= locations - 1;
            let is_here = |input: &Input| !input.key.is_built_in && input.key.number == location;
            let (slot, components) = (
                self.graph.input_registers,
                self.inputs.iter().filter(|input| is_here(input)).fold(0, |all, input| all | input.used),
            );
            let lanes = self.arriving(components);
            self.inputs
                .iter_mut()
                .filter(|input| is_here(input))
                .for_each(|input| (input.lanes, input.is_ready) = (lanes, true));
            if let StageRegisters::Vertex(registers) = &mut self.interface.registers.stage {
                registers.semantics[Bounded(slot - 1)] = location as u8;
            }
            let is_integer = self.inputs.iter().any(|input| is_here(input) && input.key.is_integer);
            self.interface.inputs.push(Varying {
                location: location as u8,
                components,
                slot,
                semantic: 0,
                is_integer,
            })?;
        }
        if (vertex, instance) != (Src::NONE, Src::NONE) {
            self.ask_for_integer_registers();
        }
        self.finish_built_ins(|selector, built_in, _| {
            selector.vertex_built_in(built_in, vertex, instance).map(|id| [id; 4])
        })
    }

    /// The hardware's ids leave out SQ_VTX_BASE_VTX_LOC and SQ_VTX_START_INST_LOC, which only fetches add. With no place
    /// for the driver's values, those are taken to be zero.
    fn vertex_built_in(&mut self, built_in: u32, vertex: Src, instance: Src) -> Result<Src> {
        let (id, kind) = match BuiltIn::from_u32(built_in) {
            Some(BuiltIn::VertexIndex | BuiltIn::VertexId) if self.target.key.no_vertex_offset => return Ok(vertex),
            Some(BuiltIn::VertexIndex | BuiltIn::VertexId) => (vertex, DriverValueKind::VertexOffset),
            Some(BuiltIn::InstanceIndex) => (instance, DriverValueKind::BaseInstance),
            Some(BuiltIn::InstanceId) => return Ok(instance),
            Some(BuiltIn::BaseVertex) => (Src::NONE, DriverValueKind::BaseVertex),
            Some(BuiltIn::BaseInstance) => (Src::NONE, DriverValueKind::BaseInstance),
            Some(BuiltIn::DrawIndex) => (Src::NONE, DriverValueKind::DrawIndex),
            _ => return Err(unsupported_built_in(built_in)),
        };
        if id != Src::NONE && !self.has_driver_values() {
            return Ok(id);
        }
        let [value] = self.driver_value(kind, 0)?;
        Ok(if id == Src::NONE { value } else { self.int2(AluOp::AddInt, id, value) })
    }
}
