//! What a run leaves behind, and how two runs are compared.

use std::ops::{AddAssign, Range};

use serde::Serialize;
use shaderkiln::ir::{Op, Space};
use shaderkiln::r600::registers::Domain;
use spirv::BuiltIn;

use super::case::{Binding, is_default};

/// Built-in outputs have locations from here on, by their SPIR-V numbers.
pub const FIRST_BUILT_IN: u32 = 1 << 16;
/// The built-ins that hold a patch's levels, and how many each has.
pub(crate) const LEVELS: [(BuiltIn, usize); 2] = [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)];
/// A tolerance is relative to at least this size, since a difference of larger numbers inherits their rounding.
const LEAST_SCALE: f32 = 1.0 / 16.0;

/// The result of one invocation of a case.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the fragment was dropped. It then has no outputs.
    pub discarded: bool,
    /// The locations that were written, in order.
    pub outputs: Vec<Output>,
    /// The case's buffers, after the run.
    pub buffers: Vec<Contents>,
    /// Its storage images, after the run.
    #[serde(skip_serializing_if = "is_default")]
    pub images: Vec<Contents>,
    /// What it asked of the pipeline, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub events: Vec<Event>,
    /// What transform feedback has captured, by buffer.
    #[serde(skip_serializing_if = "is_default")]
    pub captures: Vec<Capture>,
    /// Whether the program was compiled to feed a later stage, so that it captures nothing and has no layer or viewport.
    #[serde(skip)]
    pub(crate) feeds_a_stage: bool,
    #[serde(skip)]
    pub(crate) idle_cuts: IdleCuts,
    /// The URB and the ray-tracing records, at the end. They are compared only if both runs have them.
    #[serde(skip)]
    pub lowered: Vec<Contents>,
    /// How much work it took.
    pub executed: Executed,
    /// Whether the run [is lost](Self::is_lost), or a result comes from a derivative that lacked a neighbour.
    #[serde(skip_serializing_if = "is_default")]
    pub unspecified: bool,
    /// Whether it turned on an unspecified value, or stored outside a variable. Then any result is right.
    #[serde(skip)]
    pub is_lost: bool,
    /// The locations that the shader writes on some path. If this run did not, they may hold anything.
    #[serde(skip)]
    pub possible_outputs: Vec<Range<u32>>,
    /// Whether an access was not aligned as it claims, or ran past a uniform block's declared size. The compiler
    /// relies on both.
    #[serde(skip)]
    pub breaks_a_claim: bool,
    /// In the simulator, why an output holds something that the hardware leaves undefined.
    #[serde(skip_serializing_if = "is_default")]
    pub poison: Option<String>,
    /// Whether the simulator gave it. Then the bits that are not defined mean nothing, and match no expected value.
    /// Those of the interpreter are what the operations gave, although the shader leaves them open.
    #[serde(skip)]
    pub is_simulated: bool,
}

/// The cuts that a program may lack because they change nothing. The Wii U's emulators take none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum IdleCuts {
    #[default]
    None,
    /// Those after the last vertex.
    Last,
    /// All, since it emits points.
    All,
}

/// One buffer of transform feedback, which starts as zeros.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// Its number.
    pub buffer: u32,
    /// A stride for each vertex of its stream. A chip would repeat those that the primitives of a strip share.
    pub words: Vec<Word>,
}

/// A word of a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(into = "u32")]
pub struct Word {
    /// What it holds.
    pub bits: u32,
    /// The bits that the shader defines. The others were not written, or come from an unspecified value.
    pub defined: u32,
    /// Whether it was last written as a single float.
    pub is_float: bool,
}

/// One location of the outputs, or one built-in.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Output {
    /// Its location, or [`FIRST_BUILT_IN`] plus the built-in's number.
    pub location: u32,
    /// The blend source that it is, or the number of its vertex in a patch or among those emitted.
    #[serde(skip_serializing_if = "is_default")]
    pub index: u32,
    /// The built-in's SPIR-V name.
    #[serde(skip_serializing_if = "is_default")]
    pub built_in: Option<String>,
    /// Four for a location, with zeros where nothing was written.
    pub words: Vec<Word>,
}

/// A vertex emitted, a primitive ended, a ray traced, or the like.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// The instruction's name in text IR.
    pub kind: &'static str,
    /// Its operands, then the payload or the hit attributes that it hands on.
    pub words: Vec<Word>,
}

impl Event {
    pub(super) fn new(op: Op, words: Vec<Word>) -> Self {
        Self { kind: op.name(), words }
    }

    /// A patch reaches the tessellator, with the outer and then the inner levels that its domain has.
    pub(super) fn tessellate(domain: Domain, level: impl Fn(BuiltIn, usize) -> Word) -> Self {
        let counts = [domain as usize + 2, domain as usize];
        let levels =
            LEVELS.into_iter().zip(counts).flat_map(|((name, _), count)| (0..count).map(move |word| (name, word)));
        Self { kind: "tessellate", words: levels.map(|(name, word)| level(name, word)).collect() }
    }
}

/// What a buffer or an image holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contents {
    /// Where it is bound.
    #[serde(flatten)]
    pub at: Binding,
    /// Its words.
    pub words: Vec<Word>,
}

/// Counts of what was executed. A pixel's helpers are left out; a dispatch's invocations are added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Executed {
    /// Instructions, without labels, phis and jumps.
    pub instructions: u64,
    /// Divisions, remainders and reciprocals.
    pub divides: u64,
    /// Roots, powers, logarithms, sines and cosines.
    pub transcendentals: u64,
    /// Messages that read memory.
    pub loads: u64,
    /// Messages that write it.
    pub stores: u64,
    /// URB writes.
    #[serde(skip_serializing_if = "is_default")]
    pub urb_writes: u64,
    /// In the simulator, ALU groups.
    #[serde(skip_serializing_if = "is_default")]
    pub groups: Option<u64>,
    /// In the simulator, clauses.
    #[serde(skip_serializing_if = "is_default")]
    pub clauses: Option<u64>,
}

/// The interpreter's counts.
impl AddAssign for Executed {
    fn add_assign(&mut self, more: Self) {
        self.instructions += more.instructions;
        self.divides += more.divides;
        self.transcendentals += more.transcendentals;
        self.loads += more.loads;
        self.stores += more.stores;
        self.urb_writes += more.urb_writes;
    }
}

impl From<Word> for u32 {
    fn from(word: Word) -> u32 {
        word.bits
    }
}

impl From<u32> for Word {
    fn from(bits: u32) -> Word {
        Word { bits, defined: u32::MAX, is_float: false }
    }
}

impl Word {
    /// Whether `other` is a right answer where this one is expected. All NaNs are alike.
    fn admits(self, other: u32, tolerance: f32) -> bool {
        let (wanted, got) = (f32::from_bits(self.bits), f32::from_bits(other));
        let allowed = tolerance * wanted.abs().max(LEAST_SCALE);
        let keeps_its_size = wanted == 0.0 || (wanted - got).abs() < wanted.abs();
        let is_near = tolerance > 0.0 && wanted.is_finite() && keeps_its_size && (wanted - got).abs() <= allowed;
        (self.bits ^ other) & self.defined == 0 || (self.is_float && (is_near || (wanted.is_nan() && got.is_nan())))
    }
}

impl Output {
    /// The output at `location`, which may be a built-in's.
    pub fn new(location: u32, index: u32, words: Vec<Word>) -> Self {
        let built_in = location.checked_sub(FIRST_BUILT_IN).and_then(BuiltIn::from_u32);
        Self { location, index, built_in: built_in.map(|built_in| format!("{built_in:?}")), words }
    }

    /// Whether the shader defines any of it.
    pub(crate) fn is_defined(&self) -> bool {
        self.words.iter().any(|word| word.defined != 0)
    }

    /// Keeps only the words that have a bit in `components`.
    pub(crate) fn mask(&mut self, components: u8) {
        let dropped = self.words.iter_mut().zip(0..u8::BITS).filter(|(_, word)| components >> word & 1 == 0);
        dropped.for_each(|(word, _)| *word = Word::default());
    }

    /// What people call it.
    pub fn name(&self) -> String {
        match (&self.built_in, self.index) {
            (Some(name), 0) => name.clone(),
            (Some(name), index) => format!("{name} index {index}"),
            (None, 0) => format!("location {}", self.location),
            (None, index) => format!("location {} index {index}", self.location),
        }
    }
}

impl Outcome {
    /// The words at an output location.
    pub fn output(&self, location: u32) -> Option<&[Word]> {
        self.outputs.iter().find(|output| output.location == location).map(|output| output.words.as_slice())
    }

    /// How many vertices a geometry shader has emitted.
    pub fn emitted(&self) -> u32 {
        self.events.iter().filter(|event| event.kind == Op::EmitVertex.name()).count() as u32
    }

    /// Drops the outputs of the vertices that do not reach the rasteriser.
    pub(crate) fn keep_first_stream(&mut self) {
        let emits = self.events.iter().filter(|event| event.kind == Op::EmitVertex.name());
        let streams: Vec<_> = emits.map(|emit| emit.words[0].bits).collect();
        self.outputs.retain(|output| streams.get(output.index as usize).is_none_or(|&stream| stream == 0));
    }

    /// Adds to what `buffer` has captured.
    pub(crate) fn capture(&mut self, buffer: u32, words: Vec<Word>) {
        match self.captures.binary_search_by_key(&buffer, |capture| capture.buffer) {
            Ok(place) => self.captures[place].words.extend(words),
            Err(place) => self.captures.insert(place, Capture { buffer, words }),
        }
    }

    /// Checks `other` against all that this outcome defines, and describes the first difference.
    ///
    /// With a `tolerance` of 0, bits are compared. Otherwise a float may be off by that much, relative to its size or
    /// to 1/16 if that is more, but never by its whole size. An infinity admits only itself, and a NaN only a NaN.
    /// An output that this shader never writes is a difference too.
    pub fn admits(&self, other: &Outcome, tolerance: f32) -> Result<(), String> {
        if self.is_lost {
            return Ok(());
        } else if self.discarded != other.discarded {
            return Err(format!("discarded is {}, not {}", other.discarded, self.discarded));
        }
        let is_for_rasteriser = |output: &Output| {
            [BuiltIn::Layer, BuiltIn::ViewportIndex].map(|name| FIRST_BUILT_IN + name as u32).contains(&output.location)
        };
        for wanted in self.outputs.iter().filter(|wanted| !(other.feeds_a_stage && is_for_rasteriser(wanted))) {
            let got = other.outputs.iter().find(|got| (got.location, got.index) == (wanted.location, wanted.index));
            let got = got.map(|got| got.words.as_slice());
            compare(&wanted.words, got, tolerance)
                .and_then(|()| other.defines(&wanted.words, got.unwrap_or_default()))
                .map_err(|difference| format!("{}, {difference}", wanted.name()))?;
        }
        if let Some(extra) = other.outputs.iter().find(|got| !self.discarded && !self.may_have(got)) {
            return Err(format!("{}, which the shader never writes, is there", extra.name()));
        }
        for (kind, ours, theirs) in [("buffer", &self.buffers, &other.buffers), ("image", &self.images, &other.images)]
        {
            for wanted in ours {
                let got = theirs.iter().find(|got| got.at == wanted.at);
                compare(&wanted.words, got.map(|got| got.words.as_slice()), tolerance)
                    .map_err(|difference| format!("{kind} {}.{}, {difference}", wanted.at.set, wanted.at.binding))?;
            }
        }
        self.admits_events(other, tolerance)?;
        self.admits_captures(other, tolerance)?;
        for wanted in &self.lowered {
            if let Some(got) = other.lowered.iter().find(|got| got.at == wanted.at) {
                let shared = &wanted.words[..wanted.words.len().min(got.words.len())];
                compare(shared, Some(&got.words), tolerance).map_err(|difference| {
                    format!("{} {}, {difference}", Space::ALL[wanted.at.set as usize].name(), wanted.at.binding)
                })?;
            }
        }
        Ok(())
    }

    fn may_have(&self, output: &Output) -> bool {
        self.outputs.iter().any(|own| (own.location, own.index) == (output.location, output.index))
            || self.possible_outputs.iter().any(|locations| locations.contains(&output.location))
    }

    /// Whether the hardware would leave this word of an output undefined.
    pub(super) fn is_undefined(&self, word: Word) -> bool {
        self.is_simulated && word.defined == 0
    }

    /// A masked channel shows as zero, and must not pass for one.
    fn defines(&self, wanted: &[Word], own: &[Word]) -> Result<(), String> {
        let lacking = wanted.iter().zip(own).position(|(wanted, &own)| wanted.defined != 0 && self.is_undefined(own));
        lacking.map_or(Ok(()), |index| Err(format!("word {index}: it is undefined")))
    }

    fn events_without(&self, idle: IdleCuts) -> Vec<&Event> {
        let is_cut = |event: &Event| event.kind == Op::EndPrimitive.name();
        let mut events: Vec<_> = self.events.iter().filter(|event| idle != IdleCuts::All || !is_cut(event)).collect();
        while events.pop_if(|event| idle == IdleCuts::Last && is_cut(event)).is_some() {}
        events
    }

    fn admits_events(&self, other: &Outcome, tolerance: f32) -> Result<(), String> {
        let [wanted, got] = [self, other].map(|outcome| outcome.events_without(other.idle_cuts));
        let [ours, theirs] = [&wanted, &got].map(|events| events.iter().map(|event| event.kind).collect::<Vec<_>>());
        if ours != theirs {
            return Err(format!("the events are {theirs:?}, not {ours:?}"));
        }
        wanted.iter().zip(got).enumerate().try_for_each(|(index, (wanted, got))| {
            compare(&wanted.words, Some(&got.words), tolerance)
                .and_then(|()| other.defines(&wanted.words, &got.words))
                .map_err(|difference| format!("event {index} ({}), {difference}", wanted.kind))
        })
    }

    fn admits_captures(&self, other: &Outcome, tolerance: f32) -> Result<(), String> {
        let [ours, theirs] = [self, other]
            .map(|outcome| outcome.captures.iter().map(|each| (each.buffer, each.words.len())).collect::<Vec<_>>());
        if ours != theirs && !other.feeds_a_stage {
            return Err(format!("the captured buffers and their words are {theirs:?}, not {ours:?}"));
        }
        self.captures.iter().zip(&other.captures).try_for_each(|(wanted, got)| {
            compare(&wanted.words, Some(&got.words), tolerance)
                .and_then(|()| other.defines(&wanted.words, &got.words))
                .map_err(|difference| format!("captured buffer {}, {difference}", wanted.buffer))
        })
    }

    /// As [`admits`](Self::admits), for every invocation of a case.
    pub fn all_admit(wanted: &[Outcome], got: &[Outcome], tolerance: f32) -> Result<(), String> {
        if wanted.len() != got.len() {
            return Err(format!("there are {} invocations, not {}", got.len(), wanted.len()));
        }
        wanted.iter().zip(got).enumerate().try_for_each(|(index, (wanted, got))| {
            let cause = got.poison.as_ref().map(|poison| format!("; an output has {poison}")).unwrap_or_default();
            wanted.admits(got, tolerance).map_err(|difference| format!("invocation {index}: {difference}{cause}"))
        })
    }
}

fn compare(wanted: &[Word], got: Option<&[Word]>, tolerance: f32) -> Result<(), String> {
    let show = |bits: u32| format!("{bits:#010x} ({:?})", f32::from_bits(bits));
    for (index, wanted) in wanted.iter().enumerate().filter(|(_, wanted)| wanted.defined != 0) {
        let got = got.and_then(|got| got.get(index)).ok_or_else(|| format!("word {index}: it is missing"))?;
        if !wanted.admits(got.bits, tolerance) {
            return Err(format!("word {index}: {}, not {}", show(got.bits), show(wanted.bits)));
        }
    }
    Ok(())
}
