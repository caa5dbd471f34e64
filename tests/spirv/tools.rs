//! Runs glslang, SPIRV-Tools and the scripts that drive lavapipe.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

use crate::{file_name, files_in};

/// A test's own folder for the files that tools read and write.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new(test: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("spirv").join(test);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn save(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.join(name), bytes).unwrap();
    }

    /// Runs `program` here with `arguments`, which spaces divide, and gives what it printed.
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &str) -> Result<String> {
        let mut command = Command::new(program);
        let done = command.args(arguments.split_whitespace()).current_dir(&self.0).output();
        let done = done.with_context(|| format!("cannot run {command:?}"))?;
        let [printed, complaint] = [done.stdout, done.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        ensure!(done.status.success(), "{command:?}: {printed}{complaint}");
        Ok(printed)
    }

    pub fn compile(&self, source: &Path, flags: &str) -> Result<Vec<u8>> {
        self.save(&file_name(source), &fs::read(source)?);
        self.run("glslangValidator", &format!("{flags} {} -o out.spv", file_name(source)))?;
        Ok(fs::read(self.0.join("out.spv"))?)
    }

    /// Passes a module through a tool that takes `in.spv -o out.spv` after `flags`.
    pub fn convert(&self, program: &str, flags: &str, module: &[u8]) -> Result<Vec<u8>> {
        self.save("in.spv", module);
        self.run(program, &format!("{flags} in.spv -o out.spv"))?;
        Ok(fs::read(self.0.join("out.spv"))?)
    }

    /// Runs `spirv-val` for the oldest Vulkan that takes the module's version.
    pub fn validate(&self, module: &[u8]) -> Result<()> {
        self.validate_with(module, "")
    }

    pub fn validate_with(&self, module: &[u8], flags: &str) -> Result<()> {
        let target = match module[5] {
            0 => "vulkan1.0",
            1..=3 => "vulkan1.1 --scalar-block-layout",
            4 | 5 => "vulkan1.2 --scalar-block-layout",
            _ => "vulkan1.3 --scalar-block-layout",
        };
        self.save("written.spv", module);
        self.run("spirv-val", &format!("--target-env {target} {flags} written.spv")).map(drop)
    }

    fn compile_feature_shaders(&self) -> Vec<(String, Vec<u8>)> {
        let mut modules = Vec::new();
        for source in files_in("tests/spirv/shaders") {
            let (name, text) = (file_name(&source), fs::read_to_string(&source).unwrap());
            let oldest = if text.contains("GL_EXT_ray") || text.contains("GL_EXT_buffer") { "1.2" } else { "1.0" };
            let [old, new] = [oldest, "1.3"]
                .map(|version| self.compile(&source, &format!("-V --target-env vulkan{version}")).unwrap());
            modules.push((
                format!("{name}, optimised"),
                self.convert("spirv-opt", "-O --scalar-block-layout", &old).unwrap(),
            ));
            modules.extend([(format!("{name} for Vulkan 1.3"), new), (name, old)]);
        }
        modules
    }
}

/// The shaders that go through every feature, for the oldest and the newest Vulkan, and after `spirv-opt -O`.
pub fn feature_shaders() -> Vec<(String, Vec<u8>)> {
    static MODULES: OnceLock<Vec<(String, Vec<u8>)>> = OnceLock::new();
    MODULES.get_or_init(|| Folder::new("shaders").compile_feature_shaders()).clone()
}
