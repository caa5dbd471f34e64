//! Constructors.

use super::Parser;
use super::expressions::{Operand, Traits};
use crate::error::Result;
use crate::glsl::code::{Code, Then};
use crate::glsl::dialect::Feature;
use crate::glsl::types::{Opaque, OpaqueClass, Ty};
use crate::glsl::unit::require;

impl Parser<'_, '_, '_, '_> {
    /// The arguments are the operands from `first` on, and the focus is on the call.
    pub(super) fn construct(&mut self, ty: Ty, first: usize, result: &mut Operand) -> Result<()> {
        let (count, blame) = (self.operands.len() - first, self.unit.blame.get());
        require(count != 0, "a constructor needs arguments")?;
        if let Some(opaque) = ty.opaque() {
            return self.combine(opaque, first, result);
        }
        for index in first..self.operands.len() {
            self.load(&{ self.operands[index] }, Then::Load)?;
        }
        self.unit.blame.set(blame);
        if ty.is_numeric() {
            self.check_components(ty, first)?;
        } else if self.unit.types.array(ty).is_some() {
            require(self.has(Feature::Glsl120), "an array as a value needs GLSL 1.20")?;
            self.adopt_lengths(self.part_type(ty, 0), self.operands[first].ty)?;
            if self.part_count(ty) == 0 {
                self.set_length(ty, count as u32)?;
            }
        }
        require(
            ty.is_numeric() || self.part_count(ty) as usize == count,
            "the constructor needs one argument for each part",
        )?;
        for number in 0..count {
            let (argument, depth) = (self.operands[first + number], (count - 1 - number) as u16);
            match ty.is_numeric() {
                true => self.convert_to_base(&argument, ty.base(), depth),
                false => {
                    self.convert(&argument, self.part_type(ty, number as u32), depth, "the argument has another type")
                }
            }?;
        }
        self.emit(Code::Construct(ty, count as u16))
    }

    fn check_components(&self, ty: Ty, first: usize) -> Result<()> {
        let (arguments, mut given) = (self.operands.tail(first), 0);
        for argument in arguments {
            require(argument.ty.is_numeric(), "the constructor takes scalars, vectors and matrices")?;
            require(given < ty.components(), "there are too many values")?;
            if ty.is_matrix() && argument.ty.is_matrix() {
                require(self.has(Feature::Invariant), "a matrix from a matrix needs GLSL 1.20")?;
                return require(arguments.len() == 1, "a matrix from a matrix takes no other argument");
            }
            given += argument.ty.components();
        }
        require(given == 1 || given >= ty.components(), "there are too few values")
    }

    /// `sampler2D(texture, sampler)`
    fn combine(&mut self, combined: Opaque, first: usize, result: &mut Operand) -> Result<()> {
        let texture = Opaque { class: OpaqueClass::Texture, is_shadow: false, ..combined }.ty();
        let is_sampler = |it: &Operand| it.ty.opaque().is_some_and(|it| it.class == OpaqueClass::Sampler);
        let suits = matches!(self.operands.tail(first), [image, sampler] if image.ty == texture && is_sampler(sampler));
        require(
            suits && combined.class == OpaqueClass::Combined,
            "the constructor takes a texture of its kind, and a sampler",
        )?;
        (result.is_place, result.last, result.traits) = (true, self.here(), result.traits - Traits::TRIVIAL);
        self.emit(Code::Combine(Then::Keep))
    }
}
