//! What the compiler says about a place in GLSL text, and how a person is shown it.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Serialize, Serializer};
use serde_json::json;
use shaderkiln::glsl;

use crate::failure::printable;

/// How many bytes of a line are kept on either side of the column. The renderer cuts them to a terminal's width.
const MOST_CONTEXT: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub is_error: bool,
    file: String,
    pub line: u32,
    column: u32,
    message: String,
    /// The line, and where the token at fault is in it.
    excerpt: Vec<u8>,
    span: Range<usize>,
}

impl From<&glsl::Diagnostic<'_>> for Diagnostic {
    fn from(told: &glsl::Diagnostic) -> Self {
        let at = (told.column as usize).saturating_sub(1).min(told.text.len());
        let kept = at.saturating_sub(MOST_CONTEXT)..told.text.len().min(at + MOST_CONTEXT);
        Self {
            is_error: told.kind.is_some(),
            file: told.file.into(),
            line: told.line,
            column: told.column,
            message: told.message.to_string(),
            span: at - kept.start..kept.end.min(at + told.length as usize) - kept.start,
            excerpt: told.text[kept].into(),
        }
    }
}

impl Diagnostic {
    /// Shows it on standard error, under the name of the `input` if it is in another file.
    pub fn show(&self, input: &str) {
        let Self { file, line, column, message, .. } = self;
        let (level, class) = if self.is_error { (Level::ERROR, "error") } else { (Level::WARNING, "warning") };
        let (text, span) = self.readable_excerpt();
        let snippet = Snippet::source(text).line_start(*line as usize).annotation(AnnotationKind::Primary.span(span));
        let snippet = Renderer::plain().render(&[Group::with_level(level).element(snippet)]);
        let is_own = input == file || input.split(',').any(|name| name == file || name == "-" && file == "<stdin>");
        let heading = if is_own { String::new() } else { format!("kiln: while reading {}:\n", printable(input)) };
        let text = format!("{heading}{}:{line}:{column}: {class}: {message}\n{snippet}\n", printable(file));
        // As for a complaint, a closed standard error is no reason to stop.
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// What is not UTF-8 is taken for Latin-1. A character that the span cuts is all in it.
    fn readable_excerpt(&self) -> (String, Range<usize>) {
        let characters = self.excerpt.utf8_chunks().flat_map(|chunk| {
            let valid = chunk.valid().chars().map(|character| (character, character.len_utf8()));
            valid.chain(chunk.invalid().iter().map(|&byte| (byte.into(), 1)))
        });
        let (mut text, mut span, mut at) = (String::new(), 0..0, 0);
        for (character, bytes) in characters {
            text += &if character == '\t' { character.into() } else { printable(character) };
            span.start = if at + bytes <= self.span.start { text.len() } else { span.start };
            span.end = if at < self.span.end { text.len() } else { span.end };
            at += bytes;
        }
        (text, span)
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.line, self.column, self.message)
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { file, line, column, .. } = self;
        json!({ "message": self.to_string(), "file": file, "line": line, "column": column }).serialize(serializer)
    }
}
