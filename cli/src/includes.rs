//! Finds the files that GLSL includes, as a C compiler does. Each is read once, however often the shader is.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use elsa::sync::FrozenVec;
use shaderkiln::glsl::{File, Include};

use crate::files;

struct Text {
    name: String,
    /// As it was first spelt.
    path: PathBuf,
    bytes: Vec<u8>,
}

/// Ways to the index of a text.
#[derive(Default)]
struct Index {
    by_name: HashMap<String, usize>,
    by_identity: HashMap<PathBuf, usize>,
    /// By the text that quotes a path, and that path.
    by_request: HashMap<(Option<usize>, String), Option<usize>>,
}

/// A shader's own text, which is the first, and those that it has included.
pub struct Includes<'i> {
    folders: &'i [PathBuf],
    texts: FrozenVec<Box<Text>>,
    index: Mutex<Index>,
}

impl<'i> Includes<'i> {
    pub fn new(path: &Path, bytes: Vec<u8>, folders: &'i [PathBuf]) -> Self {
        let mut includes = Self { folders, texts: FrozenVec::new(), index: Mutex::default() };
        let mut index = Index::default();
        includes.add(&mut index, path.into(), bytes);
        includes.index = index.into();
        includes
    }

    pub fn first(&self) -> File<'_> {
        self.file(0).expect("it is added at the start")
    }

    /// The [identity](files::identity) of each file that has been read.
    pub fn identities(&self) -> Vec<PathBuf> {
        self.index.lock().map(|index| index.by_identity.keys().cloned().collect()).unwrap_or_default()
    }

    pub fn find(&self, request: &Include) -> Option<File<'_>> {
        let index = &mut *self.index.lock().ok()?;
        let from = index.by_name.get(request.from).copied().filter(|_| !request.is_system);
        let key = (from, request.path.to_owned());
        if let Some(&known) = index.by_request.get(&key) {
            return self.file(known?);
        }
        let beside = from.and_then(|from| self.texts.get(from)?.path.parent());
        let folders = beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let whole = Path::new(request.path).has_root().then(|| request.path.into());
        let mut candidates = whole.into_iter().chain(folders.map(|folder| folder.join(request.path)));
        // Only a regular file has an identity, so no device or pipe is opened.
        let found = candidates.find_map(|path| Some((files::identity(&path)?, path))).and_then(|(identity, path)| {
            index.by_identity.get(&identity).copied().or_else(|| Some(self.add(index, path, fs::read(identity).ok()?)))
        });
        index.by_request.insert(key, found);
        self.file(found?)
    }

    fn file(&self, number: usize) -> Option<File<'_>> {
        self.texts.get(number).map(|text| File { name: &text.name, text: &text.bytes })
    }

    fn add(&self, index: &mut Index, path: PathBuf, bytes: Vec<u8>) -> usize {
        let number = self.texts.len();
        let is_standard_input = number == 0 && files::is_dash(&path);
        let name = if is_standard_input { "<stdin>".into() } else { path.to_string_lossy().into_owned() };
        index.by_name.insert(name.clone(), number);
        index.by_identity.extend(files::identity(&path).filter(|_| !is_standard_input).map(|file| (file, number)));
        self.texts.push_get_index(Box::new(Text { name, path, bytes }))
    }
}
