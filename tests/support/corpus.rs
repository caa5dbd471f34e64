//! The corpus that `tools/corpus/build` leaves in the cache.

use std::path::PathBuf;
use std::{env, fs, panic};

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// How many failures a test describes.
const SHOWN: usize = 20;

/// A line of a set's index.
#[derive(Deserialize)]
pub struct Shader {
    pub name: String,
    pub stage: String,
    /// What a piglit case exercises.
    #[serde(default)]
    pub group: String,
    pub files: Files,
}

#[derive(Deserialize)]
pub struct Files {
    pub spirv: PathBuf,
    pub case: Option<PathBuf>,
    /// The upgraded text that glslang compiled.
    pub glsl: Option<PathBuf>,
}

/// The user's cache folder.
pub fn cache() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    cache.expect("there is no home folder")
}

pub(crate) fn folder(set: &str) -> PathBuf {
    cache().join("shaderkiln-corpus").join(set)
}

pub(crate) fn index<Row: DeserializeOwned>(set: &str) -> Vec<Row> {
    let index =
        fs::read_to_string(folder(set).join("index.jsonl")).expect("tools/corpus/build or build-text has not been run");
    index.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `CORPUS=part` picks the names that hold `part`.
pub(crate) fn is_picked(name: &str) -> bool {
    name.contains(&env::var("CORPUS").unwrap_or_default())
}

/// Whether tests take the whole corpus, and not a sample.
pub fn takes_all() -> bool {
    env::var_os("KILN_ALL").is_some()
}

/// The shaders of `set`, `apps` or `piglit`, that `CORPUS` picks, with whole paths.
pub fn shaders(set: &str) -> Vec<Shader> {
    let folder = folder(set);
    let placed = index::<Shader>(set).into_iter().filter(|shader| is_picked(&shader.name)).map(|shader| {
        let Files { spirv, case, glsl } = shader.files;
        let [case, glsl] = [case, glsl].map(|path| path.map(|path| folder.join(path)));
        Shader { files: Files { spirv: folder.join(spirv), case, glsl }, ..shader }
    });
    placed.collect()
}

/// Gives `test` each shader with its SPIR-V, and fails afterwards if any of them did.
pub fn test_each(shaders: &[Shader], mut test: impl FnMut(&Shader, &[u8]) -> Result<()>) {
    let failures = shaders.iter().filter_map(|shader| {
        let attempt = panic::AssertUnwindSafe(|| test(shader, &fs::read(&shader.files.spirv)?));
        let error = panic::catch_unwind(attempt).unwrap_or(Err(anyhow!("it panicked"))).err()?;
        Some(format!("{}: {error:#}", shader.name))
    });
    let failures: Vec<_> = failures.collect();
    let shown = &failures[..failures.len().min(SHOWN)];
    assert!(failures.is_empty(), "{} of {} shaders failed\n{}", failures.len(), shaders.len(), shown.join("\n"));
}
