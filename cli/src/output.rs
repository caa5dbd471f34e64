//! Where an output goes, and writing it there so that nothing is lost.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::iter;
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::files;

const STANDARD_OUTPUT: &str = "/dev/stdout";
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Whether `path` is `-`, or another name for standard output. The report must then go elsewhere.
pub fn is_standard(path: &Path) -> bool {
    let is_redirected_to = |file| Some(file) == files::identity(Path::new(STANDARD_OUTPUT));
    files::is_dash(path) || descriptor(path) == Some(1) || files::identity(path).is_some_and(is_redirected_to)
}

/// Refuses an output that is one of the `inputs`, which come from [`files::identities`].
pub fn keep_apart(output: &Path, inputs: &HashSet<PathBuf>) -> Result<(), Failure> {
    let file = files::identity(if files::is_dash(output) { Path::new(STANDARD_OUTPUT) } else { output });
    if file.is_some_and(|file| inputs.contains(&file)) {
        return Err(Failure::io("write", output, "it is also an input"));
    }
    Ok(())
}

/// A file is left either as it was or with all of `bytes`. An open descriptor, a device or a pipe is just written.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = match (descriptor(path), fs::metadata(path)) {
        _ if is_standard(path) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        (Some(number), Ok(_)) => duplicate(number).and_then(|mut file| file.write_all(bytes)),
        (_, Ok(old)) if !old.is_file() => fs::write(path, bytes),
        (_, Ok(old)) => replace(path, bytes, Some(old.permissions())),
        (None, Err(error)) if error.kind() == io::ErrorKind::NotFound => replace(path, bytes, None),
        (_, Err(error)) => Err(error),
    };
    written.map_err(|error| Failure::unwritten(path, &error))
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path`, and then what each symbolic link leads to. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    iter::successors(Some(path.to_owned()), |link| Some(folder(link).join(fs::read_link(link).ok()?))).take(MOST_LINKS)
}

/// The N of a path that leads to `/dev/fd/N`.
fn descriptor(path: &Path) -> Option<i32> {
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let entry = links(path).find(|link| fs::canonicalize(folder(link)).is_ok_and(|folder| folder == descriptors))?;
    entry.file_name()?.to_str()?.parse().ok()
}

/// Opening it again by its name would lose its position, and whether it appends.
#[cfg(unix)]
fn duplicate(descriptor: i32) -> io::Result<File> {
    // SAFETY: `/dev/fd` lists it, so it is open, and this one thread closes nothing meanwhile.
    unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned().map(File::from)
}

#[cfg(not(unix))]
fn duplicate(_: i32) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Without `permissions`, the file gets those of any new file.
fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let path = links(path).last().unwrap_or_default();
    let mut temporary =
        tempfile::Builder::new().prefix(".kiln-").make_in(folder(&path), |name| File::create_new(name))?;
    permissions.map_or(Ok(()), |permissions| temporary.as_file().set_permissions(permissions))?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(&path).map(drop).map_err(|refusal| refusal.error)
}
