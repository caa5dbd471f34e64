//! Why one input was refused.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use shaderkiln::ErrorKind;

use crate::warning::Warning;

/// The `error` of a JSON line.
#[derive(Debug, Serialize)]
pub struct Failure {
    kind: Kind,
    message: String,
    /// The reader of the output has gone, which ends the command quietly.
    #[serde(skip)]
    pub is_closed_pipe: bool,
    /// They stand beside the `error`.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Invalid,
    Unsupported,
    Limit,
    NoRoom,
    Internal,
    Io,
}

impl Failure {
    pub fn new(kind: Kind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), is_closed_pipe: false, warnings: Vec::new() }
    }

    pub fn with_warnings(self, warnings: Vec<Warning>) -> Self {
        Self { warnings, ..self }
    }

    /// `action` is what could not be done to `path`.
    pub fn io(action: &str, path: &Path, cause: impl Display) -> Self {
        Self::new(Kind::Io, format_args!("cannot {action} {}: {cause}", path.display()))
    }

    pub fn unwritten(path: &Path, error: &io::Error) -> Self {
        Self { is_closed_pipe: error.kind() == io::ErrorKind::BrokenPipe, ..Self::io("write", path, error) }
    }
}

impl From<shaderkiln::Error> for Failure {
    fn from(error: shaderkiln::Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Unsupported => Kind::Unsupported,
            ErrorKind::Limit => Kind::Limit,
            ErrorKind::NoRoom => Kind::NoRoom,
            ErrorKind::Internal => Kind::Internal,
            _ => Kind::Invalid,
        };
        Self::new(kind, error)
    }
}

impl From<shaderkiln::PairError> for Failure {
    fn from(refusal: shaderkiln::PairError) -> Self {
        Self::new(Self::from(refusal.error).kind, refusal)
    }
}

impl From<shaderkiln::r600::Complaint> for Failure {
    fn from(complaint: shaderkiln::r600::Complaint) -> Self {
        Self::new(Kind::Invalid, complaint)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Says on standard error what is wrong with `file`. If that is closed, the exit status still tells.
pub fn complain(file: impl Display, cause: &impl Display) {
    let _ = writeln!(io::stderr(), "kiln: {file}: {cause}");
}
