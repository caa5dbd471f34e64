//! Declares the variables at global scope.

use super::Emitter;
use super::locations::{self, Varying, is_captured};
use super::places::Place;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::glsl::Varyings;
use crate::glsl::built_ins::variables::Becomes;
use crate::glsl::qualifiers::{Given, Layout, Number, Storage};
use crate::glsl::types::{Base, Contents, Member, Ty};
use crate::glsl::unit::{Marks, Unit, Variable, XFB_BUFFERS, require};
use crate::ir::{LOCATION_BYTES, Modes, Space, Stage, VariableFlags};
use crate::lower::interface::Extras;
use crate::lower::types::{Qualifiers, TypeFlags};
use crate::lower::{Interface, Pointer, TypeId};

/// Gives bindings to what has none: the lowest that are free in set 0.
struct Bindings {
    /// For textures and images, and for blocks if they are numbered apart: a bit for each that is taken, and the next to try.
    taken: [u128; 2],
    next: [u32; 2],
    are_apart: bool,
}

impl Bindings {
    fn new(unit: &Unit) -> Bindings {
        let mut bindings = Bindings { taken: [0; 2], next: [0; 2], are_apart: unit.options.is_for_gx2 };
        for variable in unit.variables.iter().filter(|variable| variable.storage.is_bound()) {
            let (layout, contents) = (unit.layout(variable.layout), unit.types.contents(variable.ty));
            if let Some(first) = layout
                .get(Number::Binding)
                .filter(|_| layout.or_zero(Number::Set) == 0 && !contents.contains(Contents::COUNTER))
            {
                let kind = bindings.kind(contents.contains(Contents::BLOCK));
                bindings.taken[kind] |= bindings.run(first, unit.types.flat_count(variable.ty));
            }
        }
        let kind = bindings.kind(true);
        bindings.taken[kind] |= unit.options.loose_uniform_binding.map_or(0, |binding| bindings.run(binding, 1));
        bindings
    }

    fn kind(&self, is_block: bool) -> Bounded<usize> {
        Bounded(usize::from(is_block && self.are_apart))
    }

    /// In Vulkan an array takes one binding, and under GX2 one for each element.
    #[cfg_attr(small, inline(never))]
    fn run(&self, first: u32, count: u32) -> u128 {
        (!u128::MAX.unbounded_shl(if self.are_apart { count.max(1) } else { 1 })).unbounded_shl(first)
    }

    fn take(&mut self, is_block: bool, count: u32) -> u32 {
        let kind = self.kind(is_block);
        let first =
            (self.next[kind]..u32::MAX).find(|&first| self.taken[kind] & self.run(first, count) == 0).unwrap_or(0);
        self.taken[kind] |= self.run(first, count);
        self.next[kind] = if first < u128::BITS { 0 } else { first + 1 };
        first
    }
}

fn is_loose(unit: &Unit, variable: &Variable) -> bool {
    let contents = unit.types.contents(variable.ty);
    let is_kept = variable.marks.contains(Marks::USED) || !unit.options.is_for_gx2;
    variable.storage == Storage::Uniform
        && contents.contains(Contents::DATA)
        && !contents.contains(Contents::BLOCK)
        && is_kept
}

/// The type of the block that holds the loose uniforms, if there are any.
fn gather_loose_uniforms(unit: &mut Unit) -> Result<Option<Ty>> {
    let mut block = None;
    for id in 0..unit.variables.len() {
        let variable = unit.variables[id];
        if is_loose(unit, &variable) {
            let ty = match block {
                Some(ty) => ty,
                None => {
                    unit.types.begin_struct(unit.symbols.intern(unit.options.loose_uniform_block.as_bytes())?, true)?
                }
            };
            unit.types
                .add_member(*block.insert(ty), Member { name: variable.name, ty: variable.ty, ..Member::default() })?;
        }
    }
    Ok(block)
}

impl Emitter<'_, '_> {
    #[cfg_attr(small, inline(never))]
    pub(super) fn declare_globals(&mut self, unit: &mut Unit, published: Option<&mut Varyings>) -> Result<()> {
        let (loose, unit, target) = (gather_loose_uniforms(unit)?, &*unit, self.options.target_info());
        let extras = Extras::of(target, self.sought.is_some());
        let (interface, bindings) =
            (&mut Interface::new(&unit.symbols, extras, self.scratch)?, &mut Bindings::new(unit));
        let next = unit.options.next_inputs.filter(|_| unit.stage.precedes_rasteriser());
        let (outputs, inputs) = (self.locate(unit, Storage::Out, next)?, self.locate(unit, Storage::In, None)?);
        published.map_or(Ok(()), |published| locations::publish(unit, &inputs, published))?;
        if let Some(block) = loose {
            self.declare_loose_uniforms(unit, interface, block, bindings)?;
        }
        let (strides, mut located) = (self.xfb_strides(unit)?, [inputs.iter(), outputs.iter()]);
        for (id, variable) in (0..).zip(unit.variables.iter()) {
            if matches!(variable.storage, Storage::Local | Storage::Parameter | Storage::Constant) {
                continue;
            }
            self.note(unit, variable.at)?;
            match variable.storage {
                Storage::Global => self.declare_private(unit, id)?,
                Storage::In | Storage::Out => {
                    let rest = &mut located[usize::from(variable.storage == Storage::Out)];
                    let varying = rest.as_slice().first().filter(|varying| varying.id == id).and_then(|_| rest.next());
                    self.declare_varying(unit, interface, id, varying, &strides)?
                }
                Storage::Shared => {
                    let (ty, qualifiers) = (
                        self.data(unit, variable.ty)?,
                        self.of_varying(variable.name, variable.flags, &Layout::default()),
                    );
                    self.variables[id] =
                        Place::at(interface.declare(&mut self.lower, ty, Space::Shared, &qualifiers)?);
                }
                _ if unit.types.is_mixed(variable.ty) => {
                    (self.variables[id].mixed, self.variables[id].first_resource) = (variable.ty, id + 1)
                }
                _ if unit.types.holds(variable.ty, Contents::OPAQUE | Contents::BLOCK) => {
                    self.declare_bound(unit, interface, id, bindings)?
                }
                _ => {}
            }
        }
        let unfed = next.map_or(0, |next| locations::unfed(next, &outputs));
        for location in (0..u32::BITS).take_while(|_| unfed != 0).filter(|location| unfed >> location & 1 != 0) {
            let mut ty = self.numeric(Ty::vector(Base::Float, 4))?;
            if unit.stage == Stage::TessellationControl {
                ty = self.lower.types.array(ty, unit.layout.or_zero(Number::Vertices), 0)?;
            }
            interface.declare(&mut self.lower, ty, Space::Output, &Qualifiers { location, ..Qualifiers::default() })?;
        }
        Ok(())
    }

    /// They make one std140 block, in the order of their declarations, as they do through glslang.
    fn declare_loose_uniforms(
        &mut self,
        unit: &Unit,
        interface: &mut Interface,
        block: Ty,
        bindings: &mut Bindings,
    ) -> Result<()> {
        let mut layout = Layout::default();
        layout.given = Given::STD140;
        if unit.options.is_for_gx2 {
            layout.set(Number::Align, LOCATION_BYTES);
        }
        let (ty, binding) = (
            self.lay_out(unit, block, &layout)?,
            unit.options.loose_uniform_binding.unwrap_or_else(|| bindings.take(true, 1)),
        );
        let qualifiers = Qualifiers { binding, flags: VariableFlags::DEFAULT_BLOCK, ..Qualifiers::default() };
        let (whole, mut initial) =
            (interface.declare(&mut self.lower, ty, Space::Uniform, &qualifiers)?, self.scratch.list(0)?);
        let members = (0u16..).zip(unit.variables.iter()).filter(|(_, variable)| is_loose(unit, variable));
        for (number, (id, variable)) in (0..).zip(members) {
            let mut pointer = whole;
            self.lower.step(&mut pointer, number)?;
            self.variables[id] = Place::at(pointer);
            if let Some(value) = variable.value {
                unit.focus(variable.at, crate::glsl::diagnostic::Subject::Name(variable.name));
                self.lower.write_constant(&pointer, self.constants[value], &mut initial)?;
            }
        }
        if initial.is_empty() {
            Ok(())
        } else {
            self.lower.builder().ir.declare_initial_bytes(whole.variable, &initial).map(drop)
        }
    }

    /// A block of uniforms or of storage, or a resource.
    fn declare_bound(
        &mut self,
        unit: &Unit,
        interface: &mut Interface,
        id: u16,
        bindings: &mut Bindings,
    ) -> Result<()> {
        let (variable, types) = (&unit.variables[id], &unit.types);
        let (layout, contents) = (unit.layout(variable.layout), types.contents(variable.ty));
        let (is_block, is_pushed) = (contents.contains(Contents::BLOCK), layout.given.contains(Given::PUSH_CONSTANT));
        let binding = match layout.get(Number::Binding) {
            None if unit.options.is_for_gx2 && !variable.marks.contains(Marks::USED) => return Ok(()),
            None if !is_pushed => bindings.take(is_block, types.flat_count(variable.ty)),
            given => given.unwrap_or(0),
        };
        let (set, offset, location) =
            (layout.or_zero(Number::Set), layout.or_zero(Number::Offset), layout.or_zero(Number::InputAttachment));
        let qualifiers = Qualifiers {
            name: self.name(variable.name),
            flags: variable.flags,
            set,
            binding,
            offset,
            location,
            ..Qualifiers::default()
        };
        let ty = match is_block {
            true => self
                .lay_out(unit, types.innermost(variable.ty), layout)
                .and_then(|one| self.in_arrays(unit, variable.ty, one, 0))?,
            false => self.resource(unit, variable.ty, layout.or_zero(Number::Format) as u8)?,
        };
        let space = match variable.storage {
            Storage::Buffer => Space::Global,
            _ if is_pushed => Space::PushConstant,
            _ if is_block => Space::Uniform,
            _ => Space::Opaque,
        };
        self.variables[id] = Place::at(match contents.contains(Contents::COUNTER) {
            true if !cfg!(feature = "counters") => {
                return Err(crate::Error::unsupported("an atomic counter, in a build without them,"));
            }
            true => interface.declare_counter(&mut self.lower, ty, &qualifiers)?,
            false => interface.declare(&mut self.lower, ty, space, &qualifiers)?,
        });
        Ok(())
    }

    fn declare_varying(
        &mut self,
        unit: &Unit,
        interface: &mut Interface,
        id: u16,
        located: Option<&Varying>,
        strides: &[u32; XFB_BUFFERS],
    ) -> Result<()> {
        let variable = &unit.variables[id];
        let (mut qualifiers, is_output) = (
            self.of_varying(variable.name, variable.flags, unit.layout(variable.layout)),
            variable.storage == Storage::Out,
        );
        let is_captured = is_captured(unit, variable);
        match (variable.becomes(), located) {
            (Some(Becomes::System(number)), _) if variable.marks.contains(Marks::USED) || is_captured => {
                (qualifiers.location, qualifiers.flags) = (number.into(), qualifiers.flags | VariableFlags::BUILT_IN);
                let is_flat = unit.stage == Stage::Fragment && !is_output && variable.ty == Ty::INT;
                qualifiers.flags.set(VariableFlags::FLAT, is_flat);
            }
            (becomes, Some(&Varying { location: Some(location), component, .. })) => {
                (qualifiers.location, qualifiers.component) = (location, component);
                qualifiers.index |= u8::from(becomes == Some(Becomes::Colour(1)));
            }
            (_, Some(_)) if variable.marks.contains(Marks::USED) => return self.declare_private(unit, id),
            _ => return Ok(()),
        }
        qualifiers.flags |=
            if is_output && unit.is_all_invariant { VariableFlags::INVARIANT } else { VariableFlags::empty() };
        (qualifiers.set, qualifiers.binding) =
            if is_captured { (qualifiers.set, strides[Bounded(qualifiers.set)]) } else { (0, 0) };
        let (ty, space) = (self.data(unit, variable.ty)?, if is_output { Space::Output } else { Space::Input });
        self.declare_located(interface, ty, space, &qualifiers).map(|pointer| self.variables[id] = Place::at(pointer))
    }

    fn declare_located(
        &mut self,
        interface: &mut Interface,
        ty: TypeId,
        space: Space,
        qualifiers: &Qualifiers,
    ) -> Result<Pointer> {
        match interface.declare_plainly(&mut self.lower, ty, space, qualifiers)? {
            Some(pointer) => Ok(pointer),
            None => interface.declare(&mut self.lower, ty, space, qualifiers),
        }
    }

    /// A buffer that has no stride of its own ends with the last thing that is captured to it.
    fn xfb_strides(&mut self, unit: &Unit) -> Result<[u32; XFB_BUFFERS]> {
        let mut strides = unit.xfb_strides;
        for variable in unit.variables.iter().filter(|variable| is_captured(unit, variable)) {
            self.note(unit, variable.at)?;
            let (layout, inner) = (unit.layout(variable.layout), unit.types.innermost(variable.ty));
            let is_block = unit.types.holds(inner, Contents::BLOCK);
            let members = unit.types.members(inner).iter().map(|member| (member.layout, member.ty));
            let mut end = 0;
            for (layout, ty) in members.chain([(variable.layout, if is_block { inner } else { variable.ty })]) {
                let Some(offset) = unit.layout(layout).get(Number::XfbOffset) else { continue };
                let lowered = self.data(unit, ty)?;
                let info = &self.lower.types[lowered];
                end = offset.saturating_add(info.bytes).max(end);
                end = end.saturating_add(if info.flags.contains(TypeFlags::WIDE) { end % 8 } else { 0 });
            }
            // Each element of an array of blocks goes to the next buffer.
            let (first, count) = (
                layout.or_zero(Number::XfbBuffer) as usize,
                if is_block { unit.types.flat_count(variable.ty) } else { 1 },
            );
            for (stride, given) in strides.iter_mut().zip(unit.xfb_strides).skip(first).take(count as usize) {
                require(given == 0 || end <= given, "the output ends past the stride of its buffer")?;
                *stride = end.max(*stride);
            }
            self.lower.builder().ir.info_mut().modes |= Modes::XFB.bits();
        }
        Ok(strides)
    }
}
