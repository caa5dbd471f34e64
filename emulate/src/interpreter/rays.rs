//! Traces, callables, reports and ray queries as the reader gives them. `regions` runs their lowered forms.

use shaderkiln::ir::{Declaration, Op, Space, Stage, Type, Value};
use spirv::BuiltIn;

use super::memory::Memory;
use super::scene::{Hit, Question, Ray};
use super::schedule::{Local, Run};
use super::thread::Components;
use super::{Scalar, Word};
use crate::Result;
use crate::declaration::built_in;
use crate::{Event, Invocation, Output};

const RAY_FLOATS: usize = 8;
/// Where structures would lie, by their set, binding and element.
const STRUCTURES: u64 = 0x5 << 60;

#[derive(Clone, Default)]
pub(super) struct Query {
    ray: Ray,
    step: u32,
    is_terminated: bool,
    candidate: Option<Hit>,
    committed: Option<Hit>,
}

pub(super) fn is_incoming(variable: &Declaration) -> bool {
    matches!(variable.space, Space::IncomingPayload | Space::IncomingCallableData)
}

impl Run<'_> {
    pub(super) fn find_variable(&self, is_wanted: impl Fn(&Declaration) -> bool) -> Option<Value> {
        self.shader.ir.declarations().find(|(_, variable)| is_wanted(variable)).map(|(value, _)| value)
    }

    pub(super) fn hit_attributes(&self) -> Option<Value> {
        self.find_variable(|variable| variable.space == Space::HitAttribute)
    }

    /// Fills the variables that come from the caller, the task shader, the hit or the shader binding table.
    pub(super) fn receive(&mut self) -> Result<()> {
        let ir = self.shader.ir;
        for (value, variable) in ir.declarations() {
            let Invocation { payload, hit_attributes, shader_record, .. } = self.invocation;
            let (question, given) = match variable.space {
                Space::HitAttribute if ir.stage() != Stage::Intersection => (Question::Candidate, hit_attributes),
                Space::ShaderRecord => (Question::Record, shader_record),
                Space::TaskPayload => (Question::Incoming, payload),
                _ if is_incoming(&variable) => (Question::Incoming, payload),
                _ => continue,
            };
            *self.local(0, value)? = self.contents(value, question, given);
        }
        Ok(())
    }

    /// What goes back to the caller is an output at its location.
    pub(super) fn hand_back(&mut self) -> Result<()> {
        if let Some(payload) = self.find_variable(is_incoming) {
            let words = self.local(0, payload)?.defined_words();
            self.outcome.outputs.push(Output::new(self.shader.ir.declaration(payload).location, 0, words));
        }
        Ok(())
    }

    pub(super) fn structure_address(&self, thread: usize, structure: Value) -> Scalar {
        let (at, given) = (self.binding(thread, structure), self.scalar(thread, structure));
        if self.shader.ir[structure].ty() == Type::I64 {
            return given;
        }
        let address = STRUCTURES ^ u64::from(at.set) << 48 ^ u64::from(at.binding) << 32 ^ u64::from(at.element) << 8;
        Scalar::defined(address).provided(given.is_defined())
    }

    fn ray(&self, thread: usize, operands: &[Value]) -> Ray {
        let mut integers: Vec<_> = operands[1..].iter().map(|&operand| self.scalar(thread, operand)).collect();
        let floats = integers.split_off(integers.len() - RAY_FLOATS);
        Ray { structure: self.structure_address(thread, operands[0]), integers, floats }
    }

    /// Notes a call with its `arguments` and what `payload` holds, and gives what the callee leaves there.
    pub(super) fn call(&mut self, op: Op, arguments: Vec<Word>, payload: Value, sent: &Memory) -> Memory {
        self.outcome.events.push(Event::new(op, [arguments, sent.defined_words()].concat()));
        self.contents(payload, Question::Call, &[])
    }

    /// Notes a report, and says whether it is accepted.
    pub(super) fn report(&mut self, t: Scalar, kind: Scalar, attributes: &Memory) -> bool {
        let words = [vec![t.word(Type::F32), kind.word(Type::I32)], attributes.defined_words()].concat();
        self.outcome.events.push(Event::new(Op::ReportIntersection, words));
        self.accepts_report()
    }

    /// Notes a step of a query, and gives its next candidate.
    pub(super) fn proceed(&mut self, ray: &Ray, step: u32, is_terminated: bool) -> Option<Hit> {
        self.outcome.events.push(Event::new(Op::QueryProceed, ray.words()));
        self.candidate(step).filter(|_| !is_terminated)
    }

    pub(super) fn execute_ray(&mut self, thread: usize, at: Value) -> Result<Components> {
        let (op, operands) = (self.shader.ir[at].op(), self.shader.ir.operands(at));
        let (first, last) = (self.scalar(thread, operands[0]), operands[operands.len() - 1]);
        match op {
            Op::TraceRay | Op::ExecuteCallable => {
                let arguments = match op {
                    Op::TraceRay => self.ray(thread, &operands[..operands.len() - 1]).words(),
                    _ => vec![first.word(Type::I32)],
                };
                let sent = self.local(thread, last)?.clone();
                *self.local(thread, last)? = self.call(op, arguments, last, &sent);
            }
            Op::ReportIntersection => {
                let attributes = self.hit_attributes().map(|value| self.local(thread, value).cloned()).transpose()?;
                let is_accepted = self.report(first, self.scalar(thread, last), &attributes.unwrap_or_default());
                let t_max = self.find_variable(|variable| built_in(variable) == Some(BuiltIn::RayTmaxKHR));
                if let Some(t_max) = t_max.filter(|_| is_accepted) {
                    self.local(thread, t_max)?.write(0, Type::F32, first);
                }
                return Ok(Components::from_iter([Scalar::defined(is_accepted)]));
            }
            _ if self.decide(thread, last) => {
                self.outcome.events.push(Event::new(op, vec![]));
                self.threads[thread].is_ending = true;
            }
            _ => {}
        }
        Ok(Components::new())
    }

    pub(super) fn execute_query(&mut self, thread: usize, at: Value) -> Components {
        let (ir, operands) = (self.shader.ir, self.shader.ir.operands(at));
        let element = self.scalar(thread, operands[0]);
        let key = Local { variable: ir.root(operands[0]).id(), element: element.bits as u32, owner: Some(thread) };
        let known = self.queries.remove(&key);
        if !element.is_defined() || (known.is_none() && ir[at].op() != Op::QueryInitialize) {
            self.lose(thread);
        }
        let (mut query, mut result) = (known.unwrap_or_default(), Components::new());
        match ir[at].op() {
            Op::QueryInitialize => query = Query { ray: self.ray(thread, &operands[1..]), ..Query::default() },
            Op::QueryTerminate => query.is_terminated = true,
            Op::QueryProceed => {
                query.candidate = self.proceed(&query.ray, query.step, query.is_terminated);
                query.step += 1;
                result.extend([Scalar::defined(query.candidate.is_some())]);
            }
            Op::QueryGet => {
                let known = self.get(&query, ir[at].immediate(), ir[at].flags() != 0).unwrap_or_default();
                let unknown = Scalar::default().provided(false);
                result
                    .extend((0..ir[at].ty().lanes()).map(|component| known.get(component).copied().unwrap_or(unknown)));
            }
            op => {
                let is_generated = op == Op::QueryGenerate;
                let t = |hit: Hit| if is_generated { self.scalar(thread, operands[1]) } else { hit.t };
                query.committed =
                    query.candidate.filter(|hit| hit.is_box == is_generated).map(|hit| Hit { t: t(hit), ..hit });
                if query.committed.is_none() {
                    self.lose(thread);
                }
            }
        }
        self.queries.insert(key, query);
        result
    }

    /// Nothing if the hit that is asked about does not exist.
    fn get(&self, query: &Query, getter: u16, is_committed: bool) -> Option<Vec<Scalar>> {
        use spirv::Op::*;
        let hit = if is_committed { query.committed } else { query.candidate };
        let (floats, defined) =
            (&query.ray.floats, |words: &[u32]| words.iter().map(|&word| Scalar::defined(word)).collect());
        let instance = || Some(self.instance(hit?.instance));
        Some(match spirv::Op::from_u32(getter.into())? {
            RayQueryGetWorldRayOriginKHR => floats.get(..3)?.to_vec(),
            RayQueryGetRayTMinKHR => floats.get(3..4)?.to_vec(),
            RayQueryGetWorldRayDirectionKHR => floats.get(4..7)?.to_vec(),
            RayQueryGetRayFlagsKHR => query.ray.integers.get(..1)?.to_vec(),
            RayQueryGetIntersectionTypeKHR if is_committed => {
                defined(&[hit.map_or(0, |hit| 1 + u32::from(hit.is_box))])
            }
            RayQueryGetIntersectionTypeKHR => defined(&[hit?.is_box.into()]),
            RayQueryGetIntersectionTKHR => vec![hit?.t],
            RayQueryGetIntersectionBarycentricsKHR => defined(&hit?.barycentrics),
            RayQueryGetIntersectionFrontFaceKHR => defined(&[hit?.is_front.into()]),
            RayQueryGetIntersectionCandidateAABBOpaqueKHR => defined(&[hit?.is_opaque.into()]),
            RayQueryGetIntersectionPrimitiveIndexKHR => defined(&[hit?.primitive]),
            RayQueryGetIntersectionGeometryIndexKHR => defined(&[hit?.geometry]),
            RayQueryGetIntersectionInstanceIdKHR => defined(&[hit?.instance]),
            RayQueryGetIntersectionObjectRayOriginKHR => defined(&hit?.origin),
            RayQueryGetIntersectionObjectRayDirectionKHR => defined(&hit?.direction),
            RayQueryGetIntersectionInstanceCustomIndexKHR => defined(&[instance()?.custom_index]),
            RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => defined(&[instance()?.record_offset]),
            RayQueryGetIntersectionObjectToWorldKHR => defined(&instance()?.object_to_world),
            RayQueryGetIntersectionWorldToObjectKHR => defined(&instance()?.world_to_object),
            _ => return None,
        })
    }
}
