//! Stands in for the acceleration structure and the other shaders of a pipeline. Nothing is really traversed: each
//! answer follows from the case's `scene` seed and from how many questions came before it.

use shaderkiln::ir::{Type, Value};

use super::memory::Memory;
use super::schedule::Run;
use super::{Scalar, Word};
use crate::Random;
use crate::case::random_words;

/// Instance 0 is the one that a hit shader's built-ins describe.
pub(super) const INSTANCES: u32 = 4;
const MATRIX: usize = 12;
const MAX_CANDIDATES: u32 = 4;
const SMALL: u32 = 3;

/// Keeps the streams of different questions apart.
#[derive(Clone, Copy)]
pub(super) enum Question {
    Incoming,
    Record,
    Call,
    Report,
    Candidate,
    Instance,
}

/// A ray's operands: the structure's address, then the integers and the floats in the order of `TraceRay`.
#[derive(Clone, Default)]
pub(super) struct Ray {
    pub structure: Scalar,
    pub integers: Vec<Scalar>,
    pub floats: Vec<Scalar>,
}

impl Ray {
    pub(super) fn words(&self) -> Vec<Word> {
        let Scalar { bits, undefined } = self.structure;
        let halves = [self.structure, Scalar { bits: bits >> 32, undefined: undefined >> 32 }];
        let integers = halves.iter().chain(&self.integers).map(|scalar| scalar.word(Type::I32));
        integers.chain(self.floats.iter().map(|scalar| scalar.word(Type::F32))).collect()
    }
}

/// Floats are given by their bits.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub t: Scalar,
    pub barycentrics: [u32; 2],
    pub is_box: bool,
    pub is_front: bool,
    pub is_opaque: bool,
    pub primitive: u32,
    pub geometry: u32,
    pub instance: u32,
    pub origin: [u32; 3],
    pub direction: [u32; 3],
}

pub(super) struct Instance {
    pub object_to_world: [u32; MATRIX],
    pub world_to_object: [u32; MATRIX],
    pub custom_index: u32,
    pub record_offset: u32,
}

fn floats<const N: usize>(random: &mut Random) -> [u32; N] {
    [(); N].map(|()| random.between(0.125, 0.5).to_bits())
}

impl Run<'_> {
    fn key(&self, question: Question, number: u32) -> [u64; 3] {
        [self.invocation.scene, question as u64, number.into()]
    }

    /// What another shader leaves in `variable`. `given` goes before what is random.
    pub(super) fn contents(&self, variable: Value, question: Question, given: &[u32]) -> Memory {
        let mut words = random_words(self.shader.ir, variable, &self.key(question, self.outcome.events.len() as u32));
        words.iter_mut().zip(given).for_each(|(word, &given)| *word = given);
        Memory::from_words(&words).part(0, self.shader.ir.declaration(variable).bytes.into())
    }

    pub(super) fn accepts_report(&self) -> bool {
        Random::new(&self.key(Question::Report, self.outcome.events.len() as u32)).chance(75)
    }

    /// What a query finds after `step` earlier candidates.
    pub(super) fn candidate(&self, step: u32) -> Option<Hit> {
        let random = &mut Random::new(&self.key(Question::Candidate, self.outcome.events.len() as u32));
        (step < MAX_CANDIDATES && random.chance(75)).then(|| Hit {
            t: Scalar::defined(floats::<1>(random)[0]),
            barycentrics: floats(random),
            is_box: random.chance(40),
            is_front: random.chance(50),
            is_opaque: random.chance(50),
            primitive: random.below(SMALL),
            geometry: random.below(SMALL),
            instance: 1 + random.below(INSTANCES - 1),
            origin: floats(random),
            direction: floats(random),
        })
    }

    pub(super) fn instance(&self, id: u32) -> Instance {
        let random = &mut Random::new(&self.key(Question::Instance, id));
        Instance {
            object_to_world: floats(random),
            world_to_object: floats(random),
            custom_index: random.below(SMALL),
            record_offset: random.below(SMALL),
        }
    }
}
