//! The inputs that a shader reads: which components of each, and the operands for them once those are made.

use spirv::BuiltIn;

use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Value, VariableFlags};
use crate::r600::layout::{holds_integers, unsupported_built_in};
use crate::r600::mir::{EMPTY, Src, Vec4};
use crate::r600::registers::MAX_VARYINGS;
use crate::r600::select::{Context, at};

/// Up to four components that arrive together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Location(u8),
    /// By SPIR-V's number.
    BuiltIn(u32),
}

/// What is read: one source in one way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub source: Source,
    pub is_integer: bool,
    /// The stage's own distinction between reads of one source, such as how it is interpolated.
    pub variant: u8,
}

impl Default for Key {
    fn default() -> Self {
        Key { source: Source::Location(0), is_integer: false, variant: 0 }
    }
}

impl Key {
    pub(super) fn of(built_in: BuiltIn) -> Key {
        Key { source: Source::BuiltIn(built_in as u32), ..Key::default() }
    }

    pub(super) fn is(&self, built_in: BuiltIn) -> bool {
        self.source == Source::BuiltIn(built_in as u32)
    }

    pub(super) fn location(&self) -> Option<u8> {
        if let Source::Location(location) = self.source { Some(location) } else { None }
    }

    pub(super) fn built_in(&self) -> Option<BuiltIn> {
        if let Source::BuiltIn(number) = self.source { BuiltIn::from_u32(number) } else { None }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Input {
    pub key: Key,
    /// One bit for each component that is read.
    pub used: u8,
    /// Its variable, for a refusal to name.
    pub variable: Value,
    /// Its components; until it is ready, what they are worked out from.
    pub components: Vec4,
    pub is_ready: bool,
    /// Its place among a pixel shader's parameters.
    pub parameter: u8,
}

impl Input {
    pub(super) fn unsupported(&self) -> Error {
        let number = if let Source::BuiltIn(number) = self.key.source { number } else { u32::MAX };
        at(unsupported_built_in(number), self.variable)
    }
}

/// The chip has only so many dwords of a built-in, whatever its declaration says.
pub(super) fn require_inside_built_in(number: u32, dword: u32) -> Result<()> {
    use BuiltIn::*;
    let dwords = match BuiltIn::from_u32(number) {
        Some(Position | FragCoord) => 4,
        Some(LocalInvocationId | GlobalInvocationId | WorkgroupId | NumWorkgroups | WorkgroupSize | TessCoord) => 3,
        Some(PointCoord | SamplePosition) => 2,
        Some(FrontFacing | SampleId | SampleMask | HelperInvocation | FragDepth | FragStencilRefEXT) => 1,
        Some(VertexIndex | VertexId | InstanceIndex | InstanceId | BaseVertex | BaseInstance | DrawIndex) => 1,
        Some(PointSize | Layer | ViewportIndex | LocalInvocationIndex | ViewIndex | DeviceIndex | ShadingRateKHR) => 1,
        Some(PrimitiveId | InvocationId | PatchVertices) => 1,
        // The distances have a limit of their own, and the rest are refused by name.
        _ => return Ok(()),
    };
    if dword < dwords { Ok(()) } else { Err(Error::invalid("an access runs past the end of a built-in")) }
}

/// What a load reads, and the dword of its variable that it starts at.
#[inline]
pub(super) fn locate(ir: &Ir, load: Value) -> Result<(Key, u32)> {
    let (record, variable) = (&ir[load], ir.variable(ir[load].base()));
    if variable.is_any(VariableFlags::PER_VERTEX | VariableFlags::PER_PRIMITIVE) {
        return Err(Error::unsupported("an input that is PerVertexKHR or PerPrimitiveEXT, on the R600 family,"));
    }
    let offset = ir.constant(record.offset()).ok_or(Error::unsupported("an input at a run-time offset"))?;
    let (dword, count) = (offset as u32 / 4 + u32::from(variable.component), record.ty().lanes() as u32);
    let (number, is_built_in) = (variable.location.get(), variable.is(VariableFlags::BUILT_IN));
    let location = number.saturating_add(dword / 4);
    if !is_built_in && location >= MAX_VARYINGS as u32 {
        return Err(Error::limit(MAX_VARYINGS as u32, "input locations"));
    } else if dword % 4 + count > 4 {
        return Err(Error::unsupported("an input that spans two locations"));
    } else if is_built_in {
        require_inside_built_in(number, dword + count - 1)?;
        return Ok((Key { source: Source::BuiltIn(number), ..Key::default() }, dword));
    }
    Ok((Key { source: Source::Location(location as u8), is_integer: holds_integers(variable), variant: 0 }, dword))
}

/// The components in the mask `used` of a load that starts at `dword`, from the four of its source.
pub(super) fn shifted(source: Vec4, dword: u32, used: u8) -> Vec4 {
    let first = dword as usize % 4;
    core::array::from_fn(|at| if used >> at & 1 != 0 { source[Bounded(first + at)] } else { Src::NONE })
}

pub(super) struct Inputs<'s> {
    pub list: List<'s, Input>,
}

impl<'s> Inputs<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        scratch.list(4).map(|list| Self { list })
    }

    #[inline]
    pub(super) fn add_use(&mut self, key: Key, used: u8, variable: Value) -> Result<()> {
        match self.list.iter_mut().find(|input| input.key == key) {
            Some(input) => input.used |= used,
            None => self.list.push(Input { key, used, variable, components: EMPTY, ..Input::default() })?,
        }
        Ok(())
    }

    /// For a stage that reads each source in one way.
    pub(super) fn note(&mut self, ir: &Ir, load: Value, used: u8) -> Result<()> {
        let (key, dword) = locate(ir, load)?;
        self.add_use(key, used << (dword % 4), ir[load].base())
    }

    /// They were noted from the last load to the first.
    pub(super) fn put_in_order(&mut self) {
        self.list.reverse();
    }

    #[inline]
    pub(super) fn get(&self, key: Key) -> Input {
        self.list.iter().find(|input| input.key == key).copied().unwrap_or_default()
    }

    /// The components that are used of any of `built_ins`.
    pub(super) fn used_of(&self, built_ins: &[BuiltIn]) -> u8 {
        let inputs = self.list.iter().filter(|input| built_ins.iter().any(|&built_in| input.key.is(built_in)));
        inputs.fold(0, |all, input| all | input.used)
    }

    /// Gives each input that is not ready the components that `make` works out.
    pub(super) fn finish(&mut self, make: &mut dyn FnMut(&Input) -> Result<Vec4>) -> Result<()> {
        for input in self.list.iter_mut().filter(|input| !input.is_ready) {
            (input.components, input.is_ready) = (make(input).map_err(|error| at(error, input.variable))?, true);
        }
        Ok(())
    }

    /// For a stage whose inputs are all ready at the start.
    pub(super) fn load(&self, cx: &Context, load: Value) -> Result<Vec4> {
        let (key, dword) = locate(cx.ir, load)?;
        Ok(shifted(self.get(key).components, dword, cx.used_components(load)))
    }
}
