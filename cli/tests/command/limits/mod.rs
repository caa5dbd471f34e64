//! Each limit of docs/limits.md: an input just below it works, and one past it is refused by name, in 256 MiB.
//!
//! `--nocapture` shows how long each refusal took.

mod glsl;
mod gx2;
mod intel;
mod machine_code;
mod reading;
mod running;

use std::process::Command;
use std::time::Instant;

use kiln_test_support::module;

use crate::{Folder, Ran};

/// `command` finds what `make` made in the file `input`, beside the file `empty`.
#[track_caller]
fn assert_limit_of<I: AsRef<[u8]>>(command: &str, make: impl Fn(u32) -> I, [most, too_many]: [u32; 2], name: &str) {
    let folder = Folder::new(&format!("limit-{}", std::panic::Location::caller()).replace('/', "-"));
    folder.write("empty", "");
    let run = |size| {
        folder.write("input", make(size));
        let (mut shell, start) = (Command::new("sh"), Instant::now());
        shell.current_dir(&folder.0).arg("-c").arg(format!("ulimit -v 262144; exec \"$0\" {command} --json"));
        (Ran::from(shell.arg(env!("CARGO_BIN_EXE_kiln"))), start.elapsed())
    };
    let [(below, _), (past, time)] = [most, too_many].map(run);
    std::fs::remove_dir_all(&folder.0).unwrap();
    assert_eq!((below.status, below.err.as_str()), (0, ""), "{most} {name}");
    assert!(past.status == 1 && past.err.contains(name), "{too_many} {name}: {}", past.err);
    assert_eq!(past.lines()[0]["error"]["kind"], "limit");
    println!("{name}: refused in {time:.2?}");
}

#[track_caller]
fn assert_limit<I: AsRef<[u8]>>(make: impl Fn(u32) -> I, sizes: [u32; 2], name: &str) {
    assert_limit_of("opt input", make, sizes, name);
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Text IR with the float `%x`, and the output `@out`.
fn shader(stage: &str, declarations: &str, body: &str) -> String {
    format!(
        "kiln-ir 1\nshader {stage}\n@in = variable input f32\n@out = variable output f32\n{declarations}\n\
         entry:\n%x = load f32 @in, 0\n{body}\nreturn\n"
    )
}
