//! What Vulkan allows but may be a slip of the hand: flags that match nothing in a shader, and varyings that are linked
//! although their names differ. And passes that stopped at a limit, and what the GLSL front end warns of.

use std::fmt::{self, Display};

use serde::Serialize;
use shaderkiln::passes::Pass;
use shaderkiln::{Mismatch, Options, Passes, VaryingName, compare_varyings};

use crate::diagnostic::Diagnostic;
use crate::failure::complain;
use crate::memory::Memory;

/// One of the `warnings` of a JSON line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Warning {
    UnmatchedSpec {
        id: u32,
    },
    UnmatchedBind {
        set: u32,
        binding: u32,
    },
    MismatchedVarying {
        location: u32,
        /// Left out for a vertex and a fragment shader.
        #[serde(skip_serializing_if = "Option::is_none")]
        stages: Option<[&'static str; 2]>,
        vertex: String,
        fragment: String,
        crossed: bool,
        message: String,
    },
    PassCutShort {
        pass: &'static str,
    },
    InitialValuesLeftOut {
        set: u32,
        binding: u32,
    },
    Glsl(Diagnostic),
}

impl Warning {
    /// Says it on standard error.
    pub fn show(&self, input: &str) {
        match self {
            Self::Glsl(diagnostic) => diagnostic.show(input),
            other => complain(input, other),
        }
    }

    pub fn is_about_a_flag(&self) -> bool {
        matches!(self, Self::UnmatchedSpec { .. } | Self::UnmatchedBind { .. })
    }
}

impl From<&Mismatch<'_>> for Warning {
    fn from(mismatch: &Mismatch) -> Self {
        let [vertex, fragment] = [mismatch.vertex, mismatch.fragment].map(|VaryingName { block, member, .. }| {
            let dot: &[u8] = if block.is_empty() { b"" } else { b"." };
            String::from_utf8_lossy(&[block, dot, member].concat()).into_owned()
        });
        let (location, crossed, message) = (mismatch.location, mismatch.is_crossed, mismatch.to_string());
        let stages = Some(mismatch.stages.map(|stage| stage.name())).filter(|&it| it != ["vertex", "fragment"]);
        Self::MismatchedVarying { location, stages, vertex, fragment, crossed, message }
    }
}

pub fn cut_short(passes: Passes) -> impl Iterator<Item = Warning> {
    let stopped = Pass::ALL.iter().filter(move |pass| passes.contains(pass.flag));
    stopped.map(|pass| Warning::PassCutShort { pass: pass.name })
}

/// A pair that cannot be read has none: compiling it says why.
pub fn mismatches(inputs: [&[u8]; 2], options: [&Options; 2], memory: &mut Memory) -> Vec<Warning> {
    let compare = |memory: &mut [u8]| {
        let mut found = Vec::new();
        compare_varyings(inputs, memory, options, &mut |mismatch| found.push(mismatch.into()))
            .map(|()| found)
            .map_err(|refusal| refusal.error)
    };
    // The size that was asked for is that of the compile.
    memory.lend(compare).or_else(|_| Memory::default().lend(compare)).unwrap_or_default()
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnmatchedSpec { id } => write!(f, "warning: --spec {id} matches no specialisation constant"),
            Self::UnmatchedBind { set, binding } => {
                write!(f, "warning: --bind {set}.{binding} matches no block, buffer, image or sampler")
            }
            Self::MismatchedVarying { message, .. } => write!(f, "warning: {message}"),
            Self::PassCutShort { pass } => write!(f, "warning: {pass} stopped at a limit, so the result may be slower"),
            Self::InitialValuesLeftOut { set, binding } => write!(
                f,
                "warning: SPIR-V cannot hold the initial values of the uniforms in block {set}.{binding}; --json has them"
            ),
            Self::Glsl(diagnostic) => write!(f, "warning: {diagnostic}"),
        }
    }
}

/// The warnings that all of several shaders have: a flag that one of them takes is no slip.
#[derive(Default)]
pub struct Common(Option<Vec<Warning>>);

impl Common {
    pub fn add_shader(&mut self, warnings: &[Warning]) {
        self.0
            .get_or_insert_with(|| warnings.to_vec())
            .retain(|warning| warning.is_about_a_flag() && warnings.contains(warning));
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        self.0.unwrap_or_default()
    }
}
