//! Gives inputs and outputs their locations.
//!
//! Those that have one keep it, and the others take the lowest that are free, in the order of their declarations, as
//! glslang does. If the inputs of the next stage are known, an output goes where the input of its name is.

use super::Emitter;
use crate::arena::List;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::glsl::built_ins::variables::{Becomes, CLIP_VERTEX};
use crate::glsl::diagnostic::Subject;
use crate::glsl::qualifiers::{Number, Storage};
use crate::glsl::symbols::Symbol;
use crate::glsl::types::{Contents, Ty};
use crate::glsl::unit::{Marks, Unit, Variable, require};
use crate::glsl::varyings::{Input, Varyings};
use crate::ir::{Stage, VariableFlags};

/// The locations that are kept track of. A back end refuses the others, or has them.
const LOCATIONS: u32 = 64;
/// So many there are on the chips.
const USUAL_LOCATIONS: u32 = 32;

/// An input or output that takes locations.
#[derive(Clone, Copy, Default)]
pub(super) struct Varying {
    pub id: u16,
    /// `None` for one that is left out of the interface.
    pub location: Option<u32>,
    pub component: u8,
    /// The name that it links by, and its type for one vertex.
    name: Symbol,
    ty: Ty,
    count: u32,
    /// A bit for each of its components.
    components: u8,
    /// It is a patch's, or a second source for blending. Those are numbered apart.
    is_apart: bool,
    is_explicit: bool,
    is_fixed_function: bool,
}

/// A bit for each location that is taken: by component, and then whether it is apart.
#[derive(Default)]
struct Taken([[u64; 4]; 2]);

fn run(first: u32, count: u32) -> u64 {
    (!u64::MAX.unbounded_shl(count)).unbounded_shl(first)
}

impl Taken {
    /// Says whether all was free. If not, it takes nothing.
    fn take(&mut self, varying: &Varying, first: u32, count: u32) -> bool {
        let (wanted, plane) = (run(first, count), &mut self.0[usize::from(varying.is_apart)]);
        let has = |component: &usize| varying.components >> component & 1 != 0;
        let is_free = (0..4).filter(has).all(|component| plane[Bounded(component)] & wanted == 0);
        (0..4).filter(has).filter(|_| is_free).for_each(|component| plane[Bounded(component)] |= wanted);
        is_free
    }

    /// In SPIR-V a patch's locations must differ from a vertex's, so they do while there is room.
    fn take_lowest(&mut self, varying: &Varying) -> u32 {
        let any = |plane: &[u64; 4]| plane[0] | plane[1] | plane[2] | plane[3];
        let (own, both) = (any(&self.0[usize::from(varying.is_apart)]), any(&self.0[0]) | any(&self.0[1]));
        let lowest = |taken: u64, end: u32| {
            (0..=end.checked_sub(varying.count)?).find(|&first| taken & run(first, varying.count) == 0)
        };
        let first = lowest(both, USUAL_LOCATIONS).or_else(|| lowest(own, LOCATIONS)).unwrap_or(LOCATIONS);
        self.take(varying, first, varying.count);
        first
    }
}

impl<'e> Emitter<'e, '_> {
    /// All that are in `storage` and take locations, in order.
    pub(super) fn locate(
        &mut self,
        unit: &Unit,
        storage: Storage,
        next: Option<&Varyings>,
    ) -> Result<List<'e, Varying>> {
        let (mut all, mut taken) = (self.scratch.list(8)?, Taken::default());
        for (id, variable) in (0..).zip(unit.variables.iter()).filter(|(_, variable)| variable.storage == storage) {
            if !matches!(variable.becomes(), Some(Becomes::System(_) | Becomes::Vertices)) {
                self.describe(unit, id, variable).and_then(|varying| all.push(varying))?;
            }
        }
        let mut given = self.scratch.table(all.len(), false)?;
        if let Some(next) = next {
            meet(unit, next, &mut all, &mut given, &mut taken)?;
        }
        let mut declared = Taken::default();
        for (varying, is_given) in all.iter_mut().zip(given.iter_mut()).filter(|(_, is_given)| !**is_given) {
            let variable = &unit.variables[varying.id];
            unit.focus(variable.at, Subject::Name(varying.name));
            // Without clip planes, it matters only to a later stage that reads it.
            let is_clip_vertex = storage == Storage::Out && variable.becomes() == Some(Becomes::Varying(CLIP_VERTEX));
            let is_read = next.is_some_and(|next| {
                next.inputs.iter().any(|input| input.is_fixed_function && input.location == CLIP_VERTEX)
            });
            if (is_clip_vertex && !is_read && unit.stage != Stage::TessellationControl)
                || (varying.is_fixed_function && !variable.marks.contains(Marks::USED))
            {
                (varying.location, *is_given) = (None, true);
            } else if varying.is_explicit {
                // Attributes may share a location, and built-in colours are checked by their uses.
                let may_share = (unit.stage, storage) == (Stage::Vertex, Storage::In)
                    || matches!(variable.becomes(), Some(Becomes::Colour(_)));
                let is_free = self.take_declared(unit, varying, &mut declared)?;
                require(is_free || may_share, "another variable has this location")?;
                *is_given = self.take_declared(unit, varying, &mut taken)? || !is_free;
            }
        }
        let is_crowded = all.iter().fold(0u32, |sum, varying| sum.saturating_add(varying.count)) > USUAL_LOCATIONS;
        let is_sorted = unit.options.sorts_varyings
            && !matches!((unit.stage, storage), (Stage::Vertex, Storage::In) | (Stage::Fragment, Storage::Out));
        for (varying, is_given) in all.iter_mut().zip(given.iter_mut()).filter(|(_, is_given)| !**is_given) {
            let variable = &unit.variables[varying.id];
            let is_idle = !variable.marks.contains(Marks::USED)
                && (is_crowded || (unit.options.is_for_gx2 && unit.stage == Stage::Vertex && storage == Storage::In));
            let is_unread = next.is_some() && unit.stage != Stage::TessellationControl;
            let is_left_out = (is_idle || is_unread) && !is_captured(unit, variable);
            varying.location = (!is_left_out).then(|| if is_sorted { LOCATIONS } else { taken.take_lowest(varying) });
            *is_given = is_left_out || !is_sorted;
        }
        let name_of = |varying: &Varying| unit.symbols[varying.name].text;
        for _ in 0..LOCATIONS {
            let waiting = all.iter_mut().zip(given.iter_mut()).filter(|(_, is_given)| !**is_given);
            let Some((first, is_given)) =
                waiting.reduce(|least, next| if name_of(next.0) < name_of(least.0) { next } else { least })
            else {
                break;
            };
            (first.location, *is_given) = (Some(taken.take_lowest(first)), true);
        }
        Ok(all)
    }

    fn describe(&mut self, unit: &Unit, id: u16, variable: &Variable) -> Result<Varying> {
        let (layout, types) = (unit.layout(variable.layout), &unit.types);
        let ty = types
            .array(variable.ty)
            .filter(|_| variable.marks.contains(Marks::PER_VERTEX))
            .map_or(variable.ty, |array| array.element);
        let (inner, lowered) = (types.innermost(ty), self.data(unit, ty)?);
        let block = types.structure(inner).filter(|_| types.holds(inner, Contents::BLOCK));
        let (location, index) = match variable.becomes() {
            Some(Becomes::Varying(location)) => (Some(location.into()), 0),
            Some(Becomes::Colour(index)) => (Some(0), index.into()),
            _ => {
                let of_first =
                    types.members(inner).first().and_then(|first| unit.layout(first.layout).get(Number::Location));
                (of_first.or(layout.get(Number::Location)), layout.or_zero(Number::Index))
            }
        };
        let component = layout.or_zero(Number::Component) as u8;
        let dwords = if inner.is_vector() { inner.rows() as u32 * inner.base().shape().bits() / u32::BITS } else { 4 };
        Ok(Varying {
            id,
            location,
            component,
            name: block.map_or(variable.name, |block| block.name),
            ty,
            count: self.lower.types[lowered].locations,
            components: run(component.into(), dwords.min(4)) as u8,
            is_apart: variable.flags.contains(VariableFlags::PATCH) || index != 0,
            is_explicit: location.is_some(),
            is_fixed_function: matches!(variable.becomes(), Some(Becomes::Varying(_) | Becomes::Colour(_))),
        })
    }

    /// Takes the locations that the shader has given it, or its members, and says whether they were free.
    fn take_declared(&mut self, unit: &Unit, varying: &Varying, taken: &mut Taken) -> Result<bool> {
        let (members, mut next) = (unit.types.members(varying.ty), varying.location.unwrap_or(0));
        if members.iter().all(|member| !unit.layout(member.layout).has(Number::Location)) {
            // Three doubles leave half of their second location.
            let inner = unit.types.innermost(varying.ty);
            if inner.is_vector() && inner.rows() == 3 && unit.types.holds(inner, Contents::WIDE) {
                let halves = |second| Varying { components: if second % 2 == 0 { 0xF } else { 0x3 }, ..*varying };
                return Ok(
                    (0..varying.count.min(LOCATIONS)).all(|at| taken.take(&halves(at), next.saturating_add(at), 1))
                );
            }
            return Ok(taken.take(varying, next, varying.count));
        }
        members.iter().try_fold(true, |is_free, member| {
            let (layout, lowered) = (unit.layout(member.layout), self.data(unit, member.ty)?);
            let (first, count) = (layout.get(Number::Location).unwrap_or(next), self.lower.types[lowered].locations);
            next = first.saturating_add(count);
            let components = run(layout.or_zero(Number::Component), 1) as u8;
            Ok(taken.take(&Varying { components, ..*varying }, first, count) && is_free)
        })
    }
}

pub(super) fn is_captured(unit: &Unit, variable: &Variable) -> bool {
    let members = unit.types.members(unit.types.innermost(variable.ty));
    let has_offset = |id| unit.layout(id).has(Number::XfbOffset);
    variable.storage == Storage::Out
        && (has_offset(variable.layout) || members.iter().any(|member| has_offset(member.layout)))
}

/// Puts each output that links by name where the next stage has it.
fn meet(unit: &Unit, next: &Varyings, outputs: &mut [Varying], given: &mut [bool], taken: &mut Taken) -> Result<()> {
    let main = unit.blame.get().at;
    for input in next.inputs.iter().filter(|input| !input.is_fixed_function) {
        let (name, wanted) = (next.name(input), run(input.location.into(), input.count.into()));
        let is_there =
            |output: &Varying| output.is_explicit && run(output.location.unwrap_or(0), output.count) & wanted != 0;
        let namesake = outputs.iter().position(|output| unit.symbols[output.name].text == name);
        let is_located = input.is_explicit
            && outputs.iter().any(|output| is_there(output) || unit.types.holds(output.ty, Contents::BLOCK));
        let by_name = namesake.and_then(|index| outputs.get_mut(index).zip(given.get_mut(index)));
        match by_name.filter(|(output, _)| !(output.is_explicit && input.is_explicit)) {
            Some((output, is_given)) => {
                let both = Subject::Link(output.name, output.ty, Ty(input.numeric));
                unit.focus(
                    unit.variables[output.id].at,
                    if input.numeric == 0 { Subject::Name(output.name) } else { both },
                );
                let is_alike = unit.types.signature(output.ty, &unit.symbols) == input.signature
                    && output.is_apart == input.is_of_patch;
                require(is_alike, "the next stage has another type, or other members, for the varying")?;
                output.components = output.components >> output.component << input.component;
                (output.location, output.component, *is_given) = (Some(input.location.into()), input.component, true);
                taken.take(output, input.location.into(), output.count);
            }
            None if is_located => {}
            None => {
                unit.focus(main, Subject::Input(input.name));
                return require(false, "the next stage reads a varying that this one does not declare");
            }
        }
    }
    Ok(())
}

/// Adds those of the `inputs` that the code names.
pub(super) fn publish(unit: &Unit, inputs: &[Varying], to: &mut Varyings) -> Result<()> {
    for varying in inputs.iter().filter(|varying| unit.variables[varying.id].marks.contains(Marks::USED)) {
        let input = Input {
            signature: unit.types.signature(varying.ty, &unit.symbols),
            numeric: if varying.ty.is_numeric() { varying.ty.0 } else { 0 },
            name: [0; 2],
            location: varying.location.unwrap_or(0).min(LOCATIONS) as u8,
            count: varying.count.min(LOCATIONS) as u8,
            component: varying.component,
            is_of_patch: varying.is_apart,
            is_explicit: varying.is_explicit,
            is_fixed_function: varying.is_fixed_function,
        };
        to.add(input, unit.symbols[varying.name].text)?;
    }
    Ok(())
}

/// A bit for each location of a fixed-function input of the `next` stage that no output has. OpenGL lets them be read all the same.
pub(super) fn unfed(next: &Varyings, outputs: &[Varying]) -> u32 {
    let fixed = next.inputs.iter().filter(|input| input.is_fixed_function);
    let wanted = fixed.fold(0, |all, input| all | run(input.location.into(), input.count.into()));
    let fed = outputs.iter().fold(0, |all, output| all | output.location.map_or(0, |first| run(first, output.count)));
    (wanted & !fed) as u32
}
