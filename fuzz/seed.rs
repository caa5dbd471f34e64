//! Writes each target's seeds into a folder of its name, under the folder that is given. Further folders hold more GLSL.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::args_os().nth(1).ok_or(io::Error::other("give a folder"))?);
    for target in kiln_fuzz::TARGETS {
        let folder = root.join(target.name);
        fs::create_dir_all(&folder)?;
        let more = env::args_os().skip(2).filter(|_| target.name == "glsl");
        let more = more.flat_map(|folder| kiln_fuzz::glsl_under(folder.as_ref()));
        for (number, seed) in (target.seeds)().into_iter().chain(more).enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
