//! Reading inputs.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::failure::{Failure, Kind};

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let bytes = if is_dash(path) { read_standard_input() } else { fs::read(path) };
    bytes.map_err(|error| Failure::io("read", path, error))
}

fn read_standard_input() -> io::Result<Vec<u8>> {
    static IS_READ: AtomicBool = AtomicBool::new(false);
    if IS_READ.swap(true, Ordering::Relaxed) {
        return Err(io::Error::other("standard input has been read already"));
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

/// The files that `a.vert.spv,a.frag.spv` names, unless one file has that whole name.
pub fn stages(path: &Path) -> Option<Vec<&Path>> {
    let names = path.to_str().filter(|names| names.contains(',') && !path.exists())?;
    Some(names.split(',').map(Path::new).collect())
}

/// Whether `bytes` start as a module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    [spirv::MAGIC_NUMBER.to_le_bytes(), spirv::MAGIC_NUMBER.to_be_bytes()].iter().any(|magic| bytes.starts_with(magic))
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

/// The regular file that `path` leads to, however it is spelt.
pub fn identity(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok().filter(|file| file.is_file())
}

/// The [`identity`] of each input that has one.
pub fn identities<'p>(inputs: impl IntoIterator<Item = &'p Path>) -> HashSet<PathBuf> {
    inputs.into_iter().filter_map(|path| identity(if is_dash(path) { Path::new("/dev/stdin") } else { path })).collect()
}
