//! Ray tracing and ray queries.

use spirv::{Capability, Op as Spv};

use super::{Id, Section, Writer};
use crate::bounded::MustFit;
use crate::error::{Error, Result};
use crate::ir::{Op, Type, Value, query_getter};

const POINT: Type = Type::F32.with_lanes(3);

impl Writer<'_, '_> {
    /// Whether the source has only NVIDIA's older instructions, which name a payload by its location.
    pub(super) fn has_nvidias_rays(&self) -> bool {
        !self.may_use(Capability::RayTracingKHR) && self.may_use(Capability::RayTracingNV)
    }

    /// Also refuses what only the intel profile makes.
    pub(super) fn write_ray_operation(&mut self, value: Value) -> Result<Id> {
        let (ir, op) = (self.ir, self.ir[value].op());
        let (spelling, is_query) = match op {
            Op::TraceRay if self.has_nvidias_rays() => (Spv::TraceNV, false),
            Op::ExecuteCallable if self.has_nvidias_rays() => (Spv::ExecuteCallableNV, false),
            Op::TraceRay => (Spv::TraceRayKHR, false),
            Op::ExecuteCallable => (Spv::ExecuteCallableKHR, false),
            Op::ReportIntersection => (Spv::ReportIntersectionKHR, false),
            Op::QueryInitialize => (Spv::RayQueryInitializeKHR, true),
            Op::QueryProceed => (Spv::RayQueryProceedKHR, true),
            Op::QueryTerminate => (Spv::RayQueryTerminateKHR, true),
            Op::QueryConfirm => (Spv::RayQueryConfirmIntersectionKHR, true),
            Op::QueryGenerate => (Spv::RayQueryGenerateIntersectionKHR, true),
            Op::QueryGet => return self.write_getter(value),
            _ => return Err(Error::unsupported("writing SPIR-V from IR of the intel profile")),
        };
        // The places of the acceleration structure, and of the ray's origin and direction.
        let (structure, origin) = match op {
            Op::TraceRay => (0, 6),
            Op::QueryInitialize => (1, 4),
            _ => (usize::MAX, usize::MAX - 4),
        };
        let (mut ids, mut place) = (heapless::Vec::<Id, 11>::new(), 0);
        while let Some(rest @ &[operand, ..]) = ir.operands(value).get(place..) {
            let is_point = place == origin || place == origin + 4;
            let id = match place {
                0 if is_query => self.resource_pointer(operand).0,
                _ if place == structure => self.acceleration_structure(operand),
                _ if rest.len() == 1 && matches!(spelling, Spv::TraceNV | Spv::ExecuteCallableNV) => {
                    self.i32(ir.variable(operand).location.get())
                }
                _ if is_point => {
                    let components =
                        [0, 1, 2].map(|component| self.id(rest.get(component).copied().unwrap_or(operand)));
                    self.compute(Spv::CompositeConstruct, POINT, &components)
                }
                _ => self.id(operand),
            };
            ids.push(id).must_fit();
            place += if is_point { POINT.lanes() } else { 1 };
        }
        if ir[value].ty() == Type::BOOL {
            return Ok(self.compute(spelling, Type::BOOL, &ids));
        }
        self.put(Section::Body, spelling, &ids);
        Ok(0)
    }

    fn acceleration_structure(&mut self, value: Value) -> Id {
        if self.ir[value].ty() != Type::I64 {
            return self.load_resource(value);
        }
        let (address, ty) = (self.id(value), self.structure_type());
        self.define(Section::Body, Spv::ConvertUToAccelerationStructureKHR, ty, &[address])
    }

    fn write_getter(&mut self, value: Value) -> Result<Id> {
        let record = &self.ir[value];
        let getter =
            query_getter(record.immediate().into()).ok_or(Error::invalid("a ray query has no such property"))?;
        let operands = [self.resource_pointer(self.ir.operand(value, 0)).0, self.i32(record.flags.into())];
        let ty = if getter.answer.lanes() > 4 { self.matrix_type(POINT, 4) } else { self.shape(getter.answer) };
        Ok(self.define(Section::Body, getter.op, ty, if getter.chooses_hit { &operands } else { &operands[..1] }))
    }
}
