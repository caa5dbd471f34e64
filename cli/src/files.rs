//! Reading inputs, and replacing outputs so that nothing is lost.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;

use crate::failure::{Failure, Kind};

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::io("read", path, error))
}

/// The two files that `a.vert.spv,a.frag.spv` names, unless one file has that whole name.
pub fn pair(path: &Path) -> Option<[&Path; 2]> {
    let (vertex, fragment) = path.to_str().filter(|_| !path.exists())?.split_once(',')?;
    Some([vertex, fragment].map(Path::new))
}

/// The words of raw machine code.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>, Failure> {
    match bytes.as_chunks() {
        (words, []) => Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => Err(Failure::new(
            Kind::Invalid,
            "this is no shader or program, nor the whole 32-bit words of raw machine code",
        )),
    }
}

/// What `paths` lead to, however they are spelt.
pub fn identities<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> HashSet<PathBuf> {
    paths.into_iter().filter_map(|path| fs::canonicalize(path).ok()).collect()
}

/// Refuses an output that is one of the `inputs`, which come from [`identities`].
pub fn keep_apart(output: &Path, inputs: &HashSet<PathBuf>) -> Result<(), Failure> {
    let is_input = fs::canonicalize(output).is_ok_and(|output| inputs.contains(&output));
    if is_input { Err(Failure::io("write", output, "it is also an input")) } else { Ok(()) }
}

/// Leaves `path` either as it was or with all of `bytes`. A link is followed, and a device or a pipe is just written.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = match fs::metadata(path) {
        Ok(old) if !old.is_file() => fs::write(path, bytes),
        Ok(old) => fs::canonicalize(path).and_then(|path| swap_in(&path, bytes, Some(old.permissions()))),
        Err(_) => swap_in(path, bytes, None),
    };
    written.map_err(|error| Failure::io("write", path, error))
}

fn swap_in(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let temporary = path.with_file_name(format!(".kiln-{}.tmp", process::id()));
    let mut file = File::create_new(&temporary)?;
    file.write_all(bytes)
        .and_then(|()| permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions)))
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}
