//! Works through the inputs: where each output goes, what is printed for it, and the progress so far.

use std::collections::HashSet;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::{Failure, complain};
use crate::{Status, files};

/// Goes to the start of the terminal's line, and clears it.
const CLEAR_LINE: &str = "\r\x1B[K";

#[derive(clap::Args)]
pub struct Batch {
    /// Shaders: SPIR-V, binary IR or text IR
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The output file; with several inputs or a linked pair, a folder
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print one line of JSON for each input
    #[arg(long)]
    json: bool,
}

/// What came of one input.
#[derive(Default)]
pub struct Done {
    /// The output file's contents.
    pub bytes: Vec<u8>,
    /// In their place, for a linked pair: each input, and the contents of its own output file.
    pub parts: Vec<(PathBuf, Vec<u8>)>,
    /// The fields of its JSON line.
    pub fields: Value,
    /// What a person is shown instead.
    pub report: String,
    /// An expectation that it did not meet.
    pub miss: Option<String>,
}

#[derive(Serialize)]
struct Line<'l> {
    file: &'l str,
    #[serde(flatten)]
    fields: Value,
}

impl Batch {
    /// Whether the result is for a person to read, as it goes nowhere else.
    pub fn shows_output(&self) -> bool {
        self.output.is_none() && !self.json
    }

    /// The name of `format` is what the names of the outputs in a folder end with.
    pub fn run(
        &self,
        format: impl ValueEnum,
        out: &mut dyn Write,
        mut work: impl FnMut(&Path) -> Result<Done, Failure>,
    ) -> Status {
        let format = format.to_possible_value().unwrap_or_default();
        let paths = self.inputs.iter().flat_map(|input| files::pair(input).unwrap_or([input; 2]));
        let inputs = files::identities(&paths.map(PathBuf::from).collect::<Vec<_>>());
        let shows_progress = self.inputs.len() > 1 && io::stderr().is_terminal();
        let (mut written, mut is_all_done) = (HashSet::new(), true);
        for (index, input) in self.inputs.iter().enumerate() {
            if shows_progress {
                write!(io::stderr(), "{CLEAR_LINE}{index}/{} done", self.inputs.len())?;
            }
            let result = work(input).and_then(|done| {
                let whole = done.parts.is_empty().then_some((input, &done.bytes));
                for (input, bytes) in done.parts.iter().map(|(input, bytes)| (input, bytes)).chain(whole) {
                    let Some(path) = self.destination(input, format.get_name(), whole.is_some())? else { break };
                    files::keep_apart(&path, &inputs)?;
                    if !written.insert(path.clone()) {
                        return Err(Failure::io("write", &path, "an earlier input has the same name"));
                    }
                    files::replace(&path, bytes)?;
                }
                Ok(done)
            });
            if shows_progress {
                write!(io::stderr(), "{CLEAR_LINE}")?;
            }
            is_all_done &= show(input, result, self.json, out)?;
        }
        Ok(is_all_done)
    }

    fn destination(&self, input: &Path, format: &str, is_whole: bool) -> Result<Option<PathBuf>, Failure> {
        let Some(output) = &self.output else { return Ok(None) };
        if is_whole && self.inputs.len() == 1 && !output.is_dir() {
            return Ok(Some(output.clone()));
        }
        fs::create_dir_all(output).map_err(|error| Failure::io("make the folder", output, error))?;
        Ok(Some(output.join(input.file_name().unwrap_or_default()).with_added_extension(format)))
    }
}

/// Prints what came of `input`, and says whether all was well.
pub fn show(input: &Path, result: Result<Done, Failure>, as_json: bool, out: &mut dyn Write) -> Status {
    let file = &input.to_string_lossy();
    let (complaint, done) = match result {
        Ok(mut done) => (done.miss.take(), done),
        Err(failure) => (Some(failure.to_string()), Done { fields: json!({ "error": failure }), ..Done::default() }),
    };
    if as_json {
        writeln!(out, "{}", serde_json::to_string(&Line { file, fields: done.fields })?)?;
    } else {
        out.write_all(done.report.as_bytes())?;
    }
    out.flush()?;
    Ok(complaint.inspect(|cause| complain(file, cause)).is_none())
}
