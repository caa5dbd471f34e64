//! Why one input was refused.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use shaderkiln::{ErrorKind, Place};

use crate::diagnostic::Diagnostic;
use crate::warning::Warning;

/// The `error` of a JSON line.
#[derive(Debug, Serialize)]
pub struct Failure {
    kind: Kind,
    #[serde(flatten)]
    cause: Cause,
    /// The reader of the output has gone, which ends the command quietly.
    #[serde(skip)]
    pub is_closed_pipe: bool,
    /// They stand beside the `error`.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Cause {
    Plain {
        message: String,
        /// The line that the library's error has, if any.
        #[serde(skip)]
        line: Option<u32>,
    },
    InText(Box<Diagnostic>),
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
        let cause = Cause::Plain { message: message.to_string(), line: None };
        Self { kind, cause, is_closed_pipe: false, warnings: Vec::new() }
    }

    /// The library's `error`, in the words of `message`.
    fn refused(error: shaderkiln::Error, message: impl Display) -> Self {
        let kind = match error.kind() {
            ErrorKind::Unsupported => Kind::Unsupported,
            ErrorKind::Limit => Kind::Limit,
            ErrorKind::NoRoom => Kind::NoRoom,
            ErrorKind::Internal => Kind::Internal,
            _ => Kind::Invalid,
        };
        let line = if let Place::Line(line) = error.place() { Some(line) } else { None };
        Self { cause: Cause::Plain { message: message.to_string(), line }, ..Self::new(kind, "") }
    }

    /// Takes the whole message from the front end's `errors`, if it is one of those.
    pub fn explained_by(self, mut errors: impl Iterator<Item = Diagnostic>) -> Self {
        let Cause::Plain { line: Some(line), .. } = self.cause else { return self };
        match errors.find(|error| error.line == line) {
            Some(error) => Self { cause: Cause::InText(error.into()), ..self },
            None => self,
        }
    }

    /// Says it on standard error.
    pub fn show(&self, input: &str) {
        match &self.cause {
            Cause::Plain { message, .. } => complain(input, message),
            Cause::InText(diagnostic) => diagnostic.show(input),
        }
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
        Self::refused(error, error)
    }
}

impl From<shaderkiln::PairError> for Failure {
    fn from(refusal: shaderkiln::PairError) -> Self {
        Self::refused(refusal.error, refusal)
    }
}

impl From<shaderkiln::r600::Complaint> for Failure {
    fn from(complaint: shaderkiln::r600::Complaint) -> Self {
        Self::new(Kind::Invalid, complaint)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.cause {
            Cause::Plain { message, .. } => f.write_str(message),
            Cause::InText(diagnostic) => diagnostic.fmt(f),
        }
    }
}

/// Says on standard error what is wrong with `file`. If that is closed, the exit status still tells.
pub fn complain(file: impl Display, cause: &impl Display) {
    let _ = writeln!(io::stderr(), "kiln: {}: {}", printable(file), printable(cause));
}

/// `text` without what a terminal would obey: control characters, and the marks that change the direction of writing.
pub fn printable(text: impl Display) -> String {
    let is_obeyed = |it: char| it.is_control() || matches!(it, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    text.to_string().replace(is_obeyed, "\u{FFFD}")
}
