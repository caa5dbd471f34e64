//! Compares the names of the varyings between two stages.
//!
//! SPIR-V links by location. Where the source has none, glslang numbers each stage in order of declaration, so a pair
//! that GLSL links by name may be crossed. A module does not say whether its locations were written or made up, and
//! with written ones `outColour` and `inColour` are ordinary. So two names that differ only in such words are alike,
//! unless one of them is also the very name of another varying in the other stage.

use core::fmt;

use heapless::Vec;

use crate::bounded::MustFit;
use crate::compile::NOT_A_PAIR;
use crate::error::{Error, Result};
use crate::ir::{Ir, Layout, LayoutKind, NodeFlags, Op, Space, Stage, Value, VariableFlags};
use crate::r600::registers::MAX_VARYINGS;
use crate::{Options, PairError, Profile, with_ir};

/// What authors and compilers put round a name to say which side it is on. The first is for none.
const AFFIXES: &str = " in out input output v f i o p vs fs ps vp fp vert frag vertex fragment pixel var varying pass \
    vsout vsoutput vout psin psinput pin fsin fsinput fin vertout fragin vertexout vertexoutput fragmentin fragmentinput \
    g gs geom geometry gin gout gsin gsout c tc tcs tesc control tcin tcout e te tes tese eval tein teout hs ds";
/// Names are alike if this many of their letters are.
const LETTERS: usize = 64;

/// A varying's name. It prints in quotes, with whatever is not printable ASCII escaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VaryingName<'n> {
    /// The name of its block, or of the variable whose struct it is in; or empty.
    pub block: &'n [u8],
    /// Its own name.
    pub member: &'n [u8],
}

/// An input of the later shader that is fed by an output of another name, or by none although one has its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch<'n> {
    /// The input's location.
    pub location: u32,
    /// The earlier shader's output there, or else the one elsewhere that has the input's name.
    pub vertex: VaryingName<'n>,
    /// The input.
    pub fragment: VaryingName<'n>,
    /// Whether the other stage has one of the two names elsewhere, so that linking by name would differ.
    pub is_crossed: bool,
    /// The stages of the earlier and the later shader.
    pub stages: [Stage; 2],
}

impl VaryingName<'_> {
    /// HLSL's compilers name a lone varying by a path, as in `out.var.COLOR`, of which the last part counts.
    fn own(&self) -> &[u8] {
        self.member.rsplit(|&byte| byte == b'.' && self.block.is_empty()).next().unwrap_or_default()
    }
}

impl fmt::Display for VaryingName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.block.is_empty() { "" } else { "." };
        write!(f, "\"{}{dot}{}\"", self.block.escape_ascii(), self.member.escape_ascii())
    }
}

impl fmt::Display for Mismatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { location, vertex, fragment, is_crossed, stages } = self;
        let [writer, reader] = stages.map(Stage::name);
        if vertex == fragment {
            write!(
                f,
                "the varyings' names are crossed: the {reader} shader reads {fragment} at location {location}, "
            )?;
            return write!(f, "and the {writer} shader has it in another place");
        }
        let fault = if *is_crossed { "are crossed" } else { "do not match" };
        write!(f, "the varyings' names {fault}: the {writer} shader's {vertex} is linked to ")?;
        write!(f, "the {reader} shader's {fragment}, at location {location}")
    }
}

/// Calls `visit` for each input that a shader reads from an output of an unlike name in the stage before it.
///
/// The arguments are those of [`compile_pair`](crate::compile_pair), or two neighbours in a pipeline. Varyings without names are passed over,
/// and so are two stages in GLSL, which link by name.
/// It reads both shaders again, side by side, so it needs twice the memory that reading the larger does.
pub fn compare_varyings(
    [vertex, fragment]: [&[u8]; 2],
    memory: &mut [u8],
    options: [&Options; 2],
    visit: &mut dyn FnMut(&Mismatch),
) -> Result<(), PairError> {
    #[cfg(feature = "glsl")]
    if [vertex, fragment].iter().all(|input| crate::Source::of(input) == crate::Source::Glsl) {
        return Ok(());
    }
    // Only this profile keeps the names of blocks.
    let options =
        options.map(|options| Options { profile: Profile::Generic, specialization_defaults: true, ..options.quiet() });
    let (first, second) = memory.split_at_mut(memory.len() / 2);
    let mut stage = Stage::Fragment;
    with_ir(fragment, first, &options[1], |fragment, _| {
        stage = Stage::Vertex;
        with_ir(vertex, second, &options[0], |vertex, _| {
            let stages @ [writer, reader] = [vertex.stage(), fragment.stage()];
            if writer as u8 >= reader as u8 || reader as u8 > Stage::Fragment as u8 {
                stage = if reader == Stage::Fragment { Stage::Vertex } else { Stage::Fragment };
                return Err(NOT_A_PAIR);
            }
            compare(stages, &varyings(vertex, Space::Output), &varyings(fragment, Space::Input), visit);
            Ok(())
        })
    })
    .map_err(|error| {
        let error = error.room().map_or(error, |(buffer, bytes)| Error::no_room(buffer, bytes.saturating_mul(2)));
        PairError { stage, error }
    })
}

#[derive(Clone, Copy)]
struct Varying<'n> {
    variable: Value,
    name: VaryingName<'n>,
    is_read: bool,
    is_of_patch: bool,
    /// Its first location, and one bit for each that it takes.
    location: u8,
    locations: u32,
    components: u8,
}

/// One for each component of each location.
type Varyings<'n> = Vec<Varying<'n>, { 4 * MAX_VARYINGS }>;

fn varyings<'n>(ir: &'n Ir, space: Space) -> Varyings<'n> {
    let mut all = Varyings::new();
    for value in ir.globals() {
        if ir[value].op() == Op::Layout && ir[value].count() != 0 {
            name_members(ir, value, &mut all);
        }
        let (variable, member) = (ir.variable(value), ir.name(value));
        let is_varying = ir[value].op() == Op::Variable && variable.space() == space && !member.is_empty();
        let is_located = !variable.is(VariableFlags::BUILT_IN) && variable.location.get() < MAX_VARYINGS as u32;
        if is_varying && is_located && !all.is_full() {
            let locations = variable.locations().take(MAX_VARYINGS).fold(0, |all, at| all | 1u32.unbounded_shl(at));
            let components = ((1 << variable.ty().lanes().clamp(1, 4)) - 1) << (variable.component & 3);
            let (name, location) = (VaryingName { block: &[], member }, variable.location.get() as u8);
            all.push(Varying {
                variable: value,
                name,
                is_read: false,
                is_of_patch: variable.is(VariableFlags::PATCH),
                location,
                locations,
                components,
            })
            .must_fit();
        }
    }
    for read in ir.body().filter(|&value| matches!(ir[value].op(), Op::Load | Op::Interpolate)) {
        let variable = ir.root(ir[read].base());
        all.iter_mut().for_each(|varying| varying.is_read |= varying.variable == variable);
    }
    all
}

/// A layout that joins members follows the last of them. A block goes by its type's name, and a struct by its variable's.
fn name_members<'n>(ir: &'n Ir, joining: Value, all: &mut Varyings<'n>) {
    let mut parts = core::iter::successors(Layout::parse(ir.blob(joining)), |part| part.children().next());
    let (Some(whole), first) = (parts.next(), ir[joining].first_member()) else { return };
    let is_array = whole.kind() == LayoutKind::Array;
    let is_block = [whole].into_iter().chain(parts).any(|part| part.flags().contains(NodeFlags::BLOCK));
    let Some(start) = all.iter().position(|varying| varying.variable == first) else { return };
    for VaryingName { block, member } in all.iter_mut().skip(start).map(|varying| &mut varying.name) {
        *block = if is_block { whole.name() } else { ir.name(joining) };
        // The members of an array's elements start with the variable's name.
        *member = member.strip_prefix(ir.name(joining)).filter(|_| is_array).unwrap_or(member);
    }
}

fn compare(stages: [Stage; 2], outputs: &[Varying], inputs: &[Varying], visit: &mut dyn FnMut(&Mismatch)) {
    let place = |varying: &Varying| (varying.is_of_patch, varying.location, varying.components.trailing_zeros());
    let is_at = |one: &Varying, other: &Varying| place(one) == place(other);
    for input in inputs.iter().filter(|input| input.is_read) {
        let feeds = |output: &&Varying| {
            output.locations >> input.location & 1 != 0
                && output.components & input.components != 0
                && output.is_of_patch == input.is_of_patch
        };
        let namesake = || outputs.iter().find(|output| output.name == input.name);
        let Some(output) = outputs.iter().find(feeds).or_else(namesake) else { continue };
        if output.name == input.name && is_at(output, input) {
            continue;
        }
        let (vertex, fragment) = (output.name, input.name);
        let is_crossed = outputs.iter().any(|other| other.name == fragment && !is_at(other, input))
            || inputs.iter().any(|other| other.name == vertex && !is_at(other, output));
        let are_blocks_alike =
            vertex.block.is_empty() || fragment.block.is_empty() || are_alike(vertex.block, fragment.block);
        if is_crossed || !are_blocks_alike || !are_alike(vertex.own(), fragment.own()) {
            visit(&Mismatch { location: input.location.into(), vertex, fragment, is_crossed, stages });
        }
    }
}

/// Whether two names are equal but for case, punctuation and an affix at either end.
fn are_alike(one: &[u8], other: &[u8]) -> bool {
    let [one, other] = [one, other].map(|name| {
        let letters = name.iter().filter(|byte| !byte.is_ascii_punctuation()).map(u8::to_ascii_lowercase);
        let mut kept = Vec::<u8, LETTERS>::new();
        letters.take(LETTERS).for_each(|letter| kept.push(letter).must_fit());
        kept
    });
    stems(&one).any(|stem| stems(&other).any(|its| its == stem))
}

fn stems(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let affixes = || AFFIXES.split(' ').map(str::as_bytes);
    let rests = affixes().filter_map(move |prefix| name.strip_prefix(prefix));
    rests.flat_map(move |rest| {
        affixes().filter(|suffix| suffix.len() != 1).filter_map(move |suffix| rest.strip_suffix(suffix))
    })
}
