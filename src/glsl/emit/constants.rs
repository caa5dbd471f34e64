//! Constant expressions, and specialisation constants.

use super::Emitter;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::glsl::code::Code;
use crate::glsl::qualifiers::Number;
use crate::glsl::symbols::Symbol;
use crate::glsl::types::{Base, Ty};
use crate::glsl::unit::Unit;
use crate::ir::{FastMath, Rewrites, SpecConstant, Type, Value};
use crate::lower::interface::{Names, keep_spec_constant};
use crate::lower::{Components, Rvalue, splat};

impl Emitter<'_, '_> {
    /// Does `work` with folding on, whatever the options are, and with nothing kept whole for a target.
    fn folding<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let builder = self.lower.builder();
        let (math, rewrites, last) = (builder.math, builder.rewrites, builder.ir.prev(builder.cursor));
        (builder.math, builder.rewrites) =
            (math | FastMath::APPROXIMATE | FastMath::REASSOCIATE, (rewrites & Rewrites::NUMBER) | Rewrites::FOLD);
        let result = work(self);
        let builder = self.lower.builder();
        (builder.math, builder.rewrites) = (math, rewrites);
        if builder.ir.prev(builder.cursor) != last {
            builder.ir.facts.folded_under = None;
        }
        result
    }

    /// The value of the code from `start` on, which is a constant expression. What does not fold, such as a quotient by
    /// zero, stands at the start of the shader, where all can see it.
    pub(in crate::glsl) fn evaluate(&mut self, unit: &Unit, start: u32) -> Result<Rvalue> {
        let outcome = self.folding(|emitter| emitter.run(unit, start, unit.code.len() as u32));
        self.lower.builder().status().and(outcome).map(|()| self.values.pop_top())
    }

    /// As `compute`, where the options forbid some folding. A constant expression is worked out all the same.
    #[inline(never)]
    pub(super) fn compute_with_care(&mut self, unit: &Unit, code: Code) -> Result<()> {
        let (count, end) = match code {
            Code::Convert(_, depth) => (1, self.values.len().wrapping_sub(depth.into())),
            _ => (code.operand_count().unwrap_or(0), self.values.len()),
        };
        let operands = self.values.get(end.wrapping_sub(count)..end).unwrap_or_default();
        let takes_a_place = matches!(code, Code::LookUp(..) | Code::Increment { .. } | Code::LoadUnder | Code::Length)
            || matches!(code, Code::BuiltIn { row, .. } if !super::functions::way(row).is_pure());
        if !takes_a_place && operands.iter().all(|&operand| self.is_constant(operand)) {
            return self.folding(|emitter| emitter.compute(unit, code));
        }
        self.compute(unit, code)
    }

    pub(super) fn is_constant(&self, value: Rvalue) -> bool {
        let is_one = |scalar: &Value| self.lower.flow.builder.ir.constant(*scalar).is_some();
        if value.ty.is_vector() {
            value.components().iter().take(value.ty.shape.lanes()).all(is_one)
        } else {
            self.lower.is_constant(value)
        }
    }

    /// Gives the number that [`Code::Constant`] takes.
    pub(in crate::glsl) fn keep(&mut self, value: Rvalue) -> Result<u32> {
        self.constants.push(value).map(|()| self.constants.len() as u32 - 1)
    }

    /// A vector whose components all have these bits.
    pub(in crate::glsl) fn literal(&mut self, ty: Ty, bits: u64) -> Result<Rvalue> {
        Ok(Rvalue::vector(self.numeric(ty)?, splat(self.lower.builder().constant(ty.base().shape(), bits))))
    }

    /// The bits of a scalar, if it is a constant.
    pub(in crate::glsl) fn bits(&mut self, value: Rvalue, is_needed: bool) -> Option<u64> {
        let (ir, [scalar, ..]) = (&*self.lower.flow.builder.ir, value.components());
        let bits = ir.constant(scalar);
        if bits.is_none() && is_needed && self.needed_constant.is_none() {
            self.needed_constant = ir.specialization_behind(scalar).map(|constant| constant.id);
        }
        bits
    }

    /// The specialisation constant `id`, whose default is `value`.
    pub(in crate::glsl) fn specialize(&mut self, unit: &Unit, value: Rvalue, id: u32, name: Symbol) -> Result<Rvalue> {
        let default = self
            .bits(value, false)
            .ok_or(crate::Error::invalid("a specialisation constant's default must be a plain constant"))?;
        let constant = SpecConstant {
            default: default.into(),
            id: id.into(),
            is_signed: self.base_of(value.ty).is_signed().into(),
            sides: 0,
        };
        self.spec_constant(unit, value.ty.shape, &constant, name).map(|scalar| Rvalue::vector(value.ty, splat(scalar)))
    }

    fn spec_constant(&mut self, unit: &Unit, shape: Type, constant: &SpecConstant, name: Symbol) -> Result<Value> {
        if let Some(host) = unit.options.host.filter(|_| !unit.options.is_quiet) {
            host.specialization_constant(constant.id.get(), shape);
        }
        let (default, builder) = (constant.default.get(), self.lower.builder());
        let chosen = self.options.specialized(constant.id.get(), default);
        let name = unit.symbols.text(if self.options.strip_names { Symbol::NONE } else { name }.name());
        let kept = if chosen.is_some() {
            None
        } else {
            keep_spec_constant(builder.ir, shape, constant, name, self.needed_constant)?
        };
        let bits = chosen.unwrap_or(default);
        Ok(kept.unwrap_or_else(|| builder.constant(shape, if shape == Type::BOOL { (bits != 0).into() } else { bits })))
    }

    pub(in crate::glsl) fn workgroup_size(&mut self, unit: &Unit) -> Result<Rvalue> {
        use Number::*;
        let mut sides = Components::default();
        for (side, (size, id)) in [(SizeX, SizeIdX), (SizeY, SizeIdY), (SizeZ, SizeIdZ)].into_iter().enumerate() {
            let length = unit.layout.get(size).unwrap_or(1);
            sides[Bounded(side)] = match (self.sides[Bounded(side)], unit.layout.get(id)) {
                (Some(known), _) => known,
                (None, Some(id)) => {
                    let constant = SpecConstant {
                        default: u64::from(length).into(),
                        id: id.into(),
                        is_signed: 0,
                        sides: 1 << side,
                    };
                    let value = self.spec_constant(unit, Type::I32, &constant, Symbol::NONE)?;
                    *self.sides[Bounded(side)].insert(value)
                }
                (None, None) => self.lower.builder().i32(length),
            };
        }
        Ok(Rvalue::vector(self.numeric(Ty::vector(Base::Uint, 3))?, sides))
    }
}
