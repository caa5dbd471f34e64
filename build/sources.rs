//! A hash of a tree of Rust sources. It is the same on any host, in any folder, and with either kind of line end.

use std::path::Path;
use std::{fs, io};

use siphasher::sip128::SipHasher13;

pub fn hash(folder: &Path) -> io::Result<u128> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let contents = match path.extension() {
            // Cargo leaves hidden files out of a package, and editors make them.
            _ if name.starts_with('.') => continue,
            _ if path.is_dir() => hash(&path)?,
            Some(extension) if extension == "rs" => of_text(&fs::read_to_string(&path)?.replace('\r', "")),
            _ => continue,
        };
        // A checkout has no empty folders.
        if contents != of_text("") {
            parts.push(format!("{name}/{contents:x}/"));
        }
    }
    parts.sort();
    Ok(of_text(&parts.concat()))
}

fn of_text(text: &str) -> u128 {
    SipHasher13::new().hash(text.as_bytes()).into()
}
