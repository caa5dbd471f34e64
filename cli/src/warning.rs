//! Flags that match nothing in a shader. As in Vulkan they are passed over, but they may be slips of the hand.

use std::fmt::{self, Display};

use serde::Serialize;

/// One of the `warnings` of a JSON line.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Warning {
    UnmatchedSpec { id: u32 },
    UnmatchedBind { set: u32, binding: u32 },
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnmatchedSpec { id } => write!(f, "warning: --spec {id} matches no specialisation constant"),
            Self::UnmatchedBind { set, binding } => {
                write!(f, "warning: --bind {set}.{binding} matches no block, buffer, image or sampler")
            }
        }
    }
}

/// The warnings that all of several shaders have: a flag that one of them takes is no slip.
#[derive(Default)]
pub struct Common(Option<Vec<Warning>>);

impl Common {
    pub fn add_shader(&mut self, warnings: &[Warning]) {
        self.0.get_or_insert_with(|| warnings.to_vec()).retain(|warning| warnings.contains(warning));
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        self.0.unwrap_or_default()
    }
}
