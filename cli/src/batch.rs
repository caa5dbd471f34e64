//! Works through the inputs: where each output goes, what is printed for it, and the progress so far.

use std::collections::HashSet;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::{Failure, Kind, complain};
use crate::warning::{Common, Warning};
use crate::{Status, files, output};

/// Goes to the start of the terminal's line, and clears it.
const CLEAR_LINE: &str = "\r\x1B[K";
const ONLY_ONE: &str = "standard output takes only one binary output: name a folder with -o";

#[derive(clap::Args)]
pub struct Batch {
    /// Shaders: GLSL, SPIR-V, binary IR or text IR; - is standard input
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The output file, or - for standard output; with several inputs or a pipeline, a folder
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
    /// In their place, for a pipeline: the output files of its stages.
    pub parts: Vec<Part>,
    /// One more file, which is written only into a folder.
    pub companion: Option<Part>,
    /// The fields of its JSON line.
    pub fields: Value,
    /// What a person is shown instead.
    pub report: String,
    /// An expectation that it did not meet.
    pub miss: Option<String>,
    pub warnings: Vec<Warning>,
    /// The [identities](files::identity) of the files that were read for it, with those that are included.
    pub sources: Vec<PathBuf>,
}

/// An output file in a folder.
pub struct Part {
    /// It is named after this, with the `infix`, if any, before the format.
    pub input: PathBuf,
    pub infix: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Serialize)]
struct Line<'l> {
    file: &'l str,
    #[serde(flatten)]
    fields: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Warning>,
}

/// What `--emit` chooses. Its name is what the names of the outputs in a folder end with.
pub trait Emit: ValueEnum + Copy {
    fn is_text(self) -> bool;
}

impl Batch {
    /// Whether the result is for a person to read, as it goes nowhere else.
    pub fn shows_output(&self) -> bool {
        self.output.is_none() && !self.json
    }

    /// A binary format that was asked for by name goes to a redirect or a pipe, as with `-o -`.
    pub fn follow_redirect(&mut self, named: Option<impl Emit>) {
        if self.shows_output() && named.is_some_and(|format| !format.is_text()) && !io::stdout().is_terminal() {
            self.output = Some("-".into());
        }
    }

    pub fn run(
        &self,
        format: impl Emit,
        out: &mut dyn Write,
        mut work: impl FnMut(&Path) -> Result<Done, Failure>,
    ) -> Status {
        let is_standard = self.output.as_deref().is_some_and(output::is_standard);
        // Binary outputs end to end could not be told apart.
        let holds_one = is_standard && !format.is_text();
        if holds_one && self.inputs.len() > 1 {
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{ONLY_ONE}\n")).exit();
        }
        let out = if is_standard { &mut io::stderr() } else { out };
        let format = format.to_possible_value().unwrap_or_default();
        let mut inputs =
            files::identities(self.inputs.iter().flat_map(|input| files::stages(input).unwrap_or(vec![input])));
        let shows_progress = self.inputs.len() > 1 && io::stderr().is_terminal() && !is_standard;
        let (mut written, mut common, mut is_all_done) = (HashSet::new(), Common::default(), true);
        for (index, input) in self.inputs.iter().enumerate() {
            if shows_progress {
                write!(io::stderr(), "{CLEAR_LINE}{index}/{} done", self.inputs.len())?;
            }
            let result = work(input).and_then(|done| {
                common.add_shader(&done.warnings);
                inputs.extend(done.sources.iter().cloned());
                if holds_one && !done.parts.is_empty() {
                    return Err(Failure::new(Kind::Io, ONLY_ONE));
                }
                let whole = done.parts.is_empty().then_some((input, "", &done.bytes));
                let parts = done.parts.iter().chain(done.companion.iter().filter(|_| self.has_folder()));
                for (input, infix, bytes) in whole.into_iter().chain(parts.map(|it| (&it.input, it.infix, &it.bytes))) {
                    let Some(path) = self.destination(input, [infix, format.get_name()], whole.is_some())? else {
                        break;
                    };
                    output::keep_apart(&path, &inputs)?;
                    if !is_standard && !written.insert(path.clone()) {
                        return Err(Failure::io("write", &path, "an earlier input has the same name"));
                    }
                    output::write(&path, bytes)?;
                }
                Ok(done)
            });
            if shows_progress {
                write!(io::stderr(), "{CLEAR_LINE}")?;
            }
            let warnings = result.as_ref().map_or_else(|failure| &failure.warnings, |done| &done.warnings);
            warnings.iter().filter(|it| !it.is_about_a_flag()).for_each(|it| it.show(&input.to_string_lossy()));
            is_all_done &= print(input, result, self.json, out)?;
        }
        let subject = if let [input] = &self.inputs[..] { input.to_string_lossy() } else { "all inputs".into() };
        common.into_warnings().iter().for_each(|warning| complain(&subject, warning));
        Ok(is_all_done)
    }

    /// Whether `-o` is a folder even for an input that has one output.
    fn has_folder(&self) -> bool {
        self.output.as_ref().is_some_and(|path| !output::is_standard(path) && (self.inputs.len() > 1 || path.is_dir()))
    }

    fn destination(
        &self,
        input: &Path,
        [infix, format]: [&str; 2],
        is_whole: bool,
    ) -> Result<Option<PathBuf>, Failure> {
        let Some(output) = &self.output else { return Ok(None) };
        if output::is_standard(output) || is_whole && !self.has_folder() {
            return Ok(Some(output.clone()));
        }
        fs::create_dir_all(output).map_err(|error| Failure::io("make the folder", output, error))?;
        let name = if files::is_dash(input) { "stdin".as_ref() } else { input.file_name().unwrap_or_default() };
        Ok(Some(output.join(name).with_added_extension(infix).with_added_extension(format)))
    }
}

/// Prints what came of a subcommand's only input, and says whether all was well.
pub fn show(input: &Path, result: Result<Done, Failure>, as_json: bool, out: &mut dyn Write) -> Status {
    let warnings = result.as_ref().map_or_else(|failure| &failure.warnings, |done| &done.warnings);
    warnings.iter().for_each(|warning| warning.show(&input.to_string_lossy()));
    print(input, result, as_json, out)
}

/// As [`show`], but warnings are only in the JSON.
fn print(input: &Path, result: Result<Done, Failure>, as_json: bool, out: &mut dyn Write) -> Status {
    let file = &input.to_string_lossy();
    let (complaint, done) = match result {
        Ok(mut done) => (done.miss.take().map(|miss| Failure::new(Kind::Invalid, miss)), done),
        Err(failure) if failure.is_closed_pipe => return Err(io::ErrorKind::BrokenPipe.into()),
        Err(mut failure) => {
            let (fields, warnings) = (json!({ "error": failure }), std::mem::take(&mut failure.warnings));
            (Some(failure), Done { fields, warnings, ..Done::default() })
        }
    };
    if as_json {
        writeln!(out, "{}", serde_json::to_string(&Line { file, fields: done.fields, warnings: done.warnings })?)?;
    } else {
        out.write_all(done.report.as_bytes())?;
    }
    out.flush()?;
    Ok(complaint.inspect(|failure| failure.show(file)).is_none())
}
