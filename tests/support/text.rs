//! The corpus's GLSL, as its authors wrote it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use shaderkiln::Options;
use shaderkiln::ir::Stage;

use crate::corpus;

/// A line of the index of a set of text.
#[derive(Deserialize)]
pub struct Entry {
    pub name: String,
    /// A file for each stage, in order.
    files: Vec<PathBuf>,
    /// The vertex shader is the corpus's, as the application has none.
    #[serde(default)]
    pub has_stand_in: bool,
    /// What a compiler test expects.
    #[serde(default)]
    pub is_valid: bool,
    /// A compiler test's verdict is that of a link.
    #[serde(default)]
    pub is_linked: bool,
}

/// One stage.
pub struct Source {
    pub text: Vec<u8>,
    pub stage: Stage,
}

impl Source {
    pub fn read(path: &Path) -> Self {
        let stage = stage_of(path).unwrap_or_else(|| panic!("{} is of no stage", path.display()));
        Self { text: fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())), stage }
    }

    /// The same options, with its stage.
    pub fn options<'o>(&self, mut options: Options<'o>) -> Options<'o> {
        options.glsl.stage = Some(self.stage);
        options
    }
}

impl Entry {
    pub fn sources(&self) -> Vec<Source> {
        self.files.iter().map(|path| Source::read(path)).collect()
    }
}

/// By stage.
pub const EXTENSIONS: [&str; 6] = ["vert", "tesc", "tese", "geom", "frag", "comp"];

/// The stage that a file's extension names, if the front end reads it.
pub fn stage_of(path: &Path) -> Option<Stage> {
    let place = EXTENSIONS.iter().position(|end| path.extension() == Some(end.as_ref()));
    place.map(|place| Stage::ALL[place])
}

fn folder(set: &str) -> PathBuf {
    corpus::folder("text").join(set)
}

/// What `CORPUS` picks of `apps`, `piglit`, `pipelines` or `compiler`.
pub fn entries(set: &str) -> Vec<Entry> {
    let picked =
        corpus::index::<Entry>(&format!("text/{set}")).into_iter().filter(|entry| corpus::is_picked(&entry.name));
    picked
        .map(|entry| Entry { files: entry.files.iter().map(|path| folder(set).join(path)).collect(), ..entry })
        .collect()
}

/// The text that a shader of `apps` or `piglit` was made from.
pub fn original(set: &str, shader: &corpus::Shader) -> Source {
    let extension = if set == "apps" { "" } else { &shader.stage[..4] };
    Source::read(&folder(set).join(&shader.name).with_added_extension(extension))
}
