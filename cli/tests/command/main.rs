//! The `kiln` command, as a person or a script uses it.

mod driver;
mod files;
mod glsl;
mod gsh;
#[cfg(target_os = "linux")]
mod limits;
mod machine_code;
mod manual;
mod pipelines;
mod results;
#[cfg(unix)]
mod streams;
mod warnings;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// A folder of one test's own, which starts with `a.spv` and `b.spv`.
struct Folder(PathBuf);

struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new(name: &str) -> Self {
        let folder = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        fs::remove_dir_all(&folder.0).ok();
        fs::create_dir_all(&folder.0).unwrap();
        folder.write("a.spv", include_bytes!("../../../examples/shaders/lit.frag.spv"));
        folder.write("b.spv", include_bytes!("../../../examples/shaders/lit.vert.spv"));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kiln"));
        command.current_dir(&self.0).args(line.split(' ')).stdout(Stdio::piped());
        command
    }

    fn kiln(&self, line: &str) -> Ran {
        Ran::from(&mut self.command(line))
    }

    /// Runs a script in which `kiln` is the command.
    #[cfg(unix)]
    fn shell(&self, script: &str) -> Ran {
        let script = format!("kiln() {{ \"$0\" \"$@\"; }}; {script}");
        Ran::from(Command::new("sh").current_dir(&self.0).args(["-c", &script, env!("CARGO_BIN_EXE_kiln")]))
    }

    /// Runs a command that must succeed, and gives what it printed.
    fn ok(&self, line: &str) -> String {
        let ran = self.kiln(line);
        assert_eq!((ran.status, ran.err.as_str()), (0, ""), "kiln {line}");
        ran.out
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }
}

impl Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), out, err }
    }

    fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
