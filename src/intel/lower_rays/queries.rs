//! Ray queries. Only `QueryProceed` needs the traversal unit: the rest are loads and stores of the query's record.

use super::{DWORD, Lowering};
use crate::analysis::CHUNK;
use crate::intel::ray_layout::{self, hit, hit_places, ray, stack};
use crate::ir::{Op, Record, Type, Value, query_getter};

/// A whole hit, or the ray in its object's space.
const HALF_RAY: Type = Type::I32.with_lanes((hit::BYTES / DWORD) as usize);

impl Lowering<'_, '_, '_, '_> {
    pub(super) fn query(&mut self, value: Value) -> Value {
        let (op, old) = (self.edit.ir[value].op(), self.edit.ir.operand(value, 0));
        let mut query = self.moved[self.edit.ir.root(old)].variable;
        if self.edit.ir[old].op() == Op::Element {
            let index = self.edit.ir[old].index();
            query = self.edit.append(Record::new(Op::Element, Type::VOID, [query, index]));
        }
        match op {
            Op::QueryProceed => return self.traverse(op, Type::BOOL, [query]),
            Op::QueryGet => return self.get(query, self.edit.ir[value]),
            Op::QueryInitialize => {
                self.store_ray(query, value, 1, ray::QUERY_INTEGERS);
                let zero = self.edit.i32(0);
                // The first chunk of a hit has its kind, which zero makes none.
                let zeros = self.edit.vector(&[zero; (CHUNK / DWORD) as usize]);
                self.store(query, stack::COMMITTED, zeros);
                self.store(query, stack::STATE, zeros);
            }
            Op::QueryTerminate => {
                let one = self.edit.i32(1);
                self.store(query, stack::IS_TERMINATED, one);
            }
            _ => self.commit_hit(query, self.edit.ir.operand(value, 1)),
        }
        Value::NONE
    }

    /// Copies the candidate over the committed hit, with another distance if there is one.
    fn commit_hit(&mut self, query: Value, distance: Value) {
        let [(from, from_ray), (to, to_ray)] = [false, true].map(hit_places);
        let [candidate, ray] = [from, from_ray].map(|place| self.load(HALF_RAY, query, place));
        let committed = self.edit.vector_with(HALF_RAY.lanes(), |edit, component| match component as u32 * DWORD {
            hit::T if distance.is_some() => edit.retype(distance, Type::I32),
            _ => edit.extract(candidate, component),
        });
        self.store(query, to, committed);
        self.store(query, to_ray, ray);
    }

    fn get(&mut self, query: Value, record: Record) -> Value {
        use spirv::Op::*;
        let getter = query_getter(record.immediate().into()).map_or(Nop, |getter| getter.op);
        let is_committed = record.flags != 0;
        let (base, place) = self.locate(query, ray_layout::getter(getter, is_committed));
        let bits = match getter {
            RayQueryGetIntersectionTypeKHR => hit::TYPE_BITS,
            RayQueryGetIntersectionFrontFaceKHR => hit::FRONT_FACE,
            RayQueryGetIntersectionCandidateAABBOpaqueKHR => hit::OPAQUE,
            _ => return self.load(record.ty(), base, place),
        };
        let kind = self.load(Type::I32, base, place);
        let bits = self.edit.with_constant(Op::And, kind, bits.into());
        match record.ty() {
            Type::BOOL => self.edit.with_constant(Op::INe, bits, 0),
            // A candidate is never none, so its types are numbered from the triangle.
            _ => self.edit.with_constant(Op::ISub, bits, if is_committed { 0 } else { hit::TRIANGLE.into() }),
        }
    }
}
