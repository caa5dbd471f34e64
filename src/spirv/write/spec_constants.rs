//! Specialisation constants, and the workgroup size that they may give.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op as Spv};

use super::liveness::Uses;
use super::{Id, Section, Writer};
use crate::error::{Detail, Error};
use crate::ir::{Ir, Op, Type, Value};

/// The refusal of IR in which a constant has taken its default unasked.
pub(super) fn unsettled(ir: &Ir) -> Error {
    let error = Error::unsupported(
        "writing SPIR-V without a value (the options `specializations` and `specialization_defaults`, or --spec ID=VALUE \
         and --spec-defaults) for an array's length or the like that is the specialisation constant",
    );
    let needed = ir.globals().find_map(|value| ir.specialization(value));
    needed.map_or(error, |constant| error.naming(Detail::Number(constant.id)))
}

impl Writer<'_, '_> {
    /// Declares them all, used or not: a pipeline may name any.
    pub(super) fn declare_spec_constants(&mut self) {
        let ir = self.ir;
        let constants = ir.globals().filter_map(|value| Some((value, ir.spec_constant(value)?)));
        for (number, (value, constant)) in constants.enumerate() {
            let (ty, is_signed) = (ir[value].ty(), constant.is_signed != 0);
            // A narrow literal is extended as its type says.
            let bits = if is_signed { ty.signed(constant.default.get()) as u64 } else { constant.default.get() };
            let (own, words) = (self.signed_shape(ty, is_signed), [bits as u32, (bits >> 32) as u32]);
            let (op, literal) = match ty {
                Type::BOOL if bits == 0 => (Spv::SpecConstantFalse, &[][..]),
                Type::BOOL => (Spv::SpecConstantTrue, &[][..]),
                _ => (Spv::SpecConstant, if ty.bits() == 64 { &words[..] } else { &words[..1] }),
            };
            let id = self.earlier_spec_constant(number).unwrap_or_else(|| {
                let id = self.define(Section::Globals, op, own, literal);
                self.decorate(id, Decoration::SpecId, &[constant.id.get()]);
                self.put_name(Spv::Name, &[id], ir.name(value));
                id
            });
            self.ids[value] = id;
            // Values have no sign, and a constant expression has no cast but this.
            if is_signed && (self.uses[value].intersects(Uses::LIVE) || constant.sides != 0) {
                let (plain, zero) = (self.shape(ty), self.constant(ty, 0));
                self.ids[value] =
                    self.define(Section::Globals, Spv::SpecConstantOp, plain, &[Spv::IAdd as u32, id, zero]);
            }
        }
    }

    /// The id of `value` as a constant, if it is a vector of them and some are to be specialised.
    pub(super) fn spec_vector(&mut self, value: Value) -> Option<Id> {
        let ir = self.ir;
        let components = Some(ir.operands(value)).filter(|_| ir[value].op() == Op::Vector)?;
        if !components.iter().any(|&part| ir[part].op() == Op::SpecConst)
            || !components.iter().all(|&part| ir.is_any_constant(part))
        {
            return None;
        }
        let (ty, ids) =
            (self.shape(ir[value].ty()), [0, 1, 2].map(|place| components.get(place).map_or(0, |&part| self.id(part))));
        Some(self.define_constant(Spv::SpecConstantComposite, ty, ids.get(..components.len())?))
    }

    pub(super) fn write_workgroup_size(&mut self) {
        let (ir, sizes) = (self.ir, self.ir.info().workgroup_size.map(|size| size.get().max(1).into()));
        let of_side = |side: usize| {
            let mut constants = ir.globals().filter(|_| ir.facts.has_spec_constants);
            constants.find(|&value| ir.spec_constant(value).is_some_and(|constant| constant.sides >> side & 1 != 0))
        };
        let chosen = [0, 1, 2].map(of_side);
        if chosen == [None; 3] {
            return self.put_mode(ExecutionMode::LocalSize, &sizes);
        }
        let mut ids = [0; 3];
        for ((id, chosen), size) in ids.iter_mut().zip(chosen).zip(sizes) {
            *id = match chosen {
                Some(constant) => self.ids[constant],
                None => self.i32(size),
            };
        }
        // The newer spelling needs a feature of the device, so it is used only where the source has it.
        if ir.modes().any(|mode| mode.is(ExecutionMode::LocalSizeId)) {
            self.append(Section::Modes, Spv::ExecutionModeId, &[self.main, ExecutionMode::LocalSizeId as u32], &ids);
            return;
        }
        self.put_mode(ExecutionMode::LocalSize, &sizes);
        if !self.has_earlier_workgroup_size() {
            let ty = self.shape(Type::I32.with_lanes(3));
            let size = self.define(Section::Globals, Spv::SpecConstantComposite, ty, &ids);
            self.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
        }
    }
}
