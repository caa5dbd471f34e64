//! What a key says of the files that GLSL includes. Only the preprocessor can tell which those are.

use core::panic::AssertUnwindSafe;

use spin::RwLock;

use super::key::Digest;
use crate::Options;
use crate::glsl::{self, File, Host, Include};
use crate::source::Input;

/// Adds each of a host's answers to a key. The names count too, as `#pragma once` skips a file by its name.
struct Listener<'l> {
    host: &'l dyn Host,
    digest: AssertUnwindSafe<RwLock<&'l mut Digest>>,
}

impl Host for Listener<'_> {
    fn include(&self, request: &Include) -> Option<File<'_>> {
        let (file, mut digest) = (self.host.include(request)?, self.digest.write());
        [request.from.as_bytes(), file.name.as_bytes(), file.text].iter().for_each(|text| digest.add_counted(text));
        Some(file)
    }
}

/// Adds the files that `input` includes, and says whether all were found.
pub(super) fn add(digest: &mut Digest, input: &[u8], memory: &mut [u8], options: &Options) -> bool {
    let Some(host) = options.glsl.host else { return true };
    let Some(options) = Input::new(input).as_glsl(options) else { return true };
    if !may_include([input].iter().chain(options.glsl.more_strings).flat_map(|text| text.iter().copied())) {
        return true;
    }
    let listener = Listener { host, digest: AssertUnwindSafe(RwLock::new(digest)) };
    let options = Options { glsl: glsl::Options { host: Some(&listener), ..options.glsl }, ..options };
    glsl::preprocess(input, memory, &options)
}

/// No macro makes a directive, so its name is in the text, though line continuations may break it up.
fn may_include(text: impl Iterator<Item = u8>) -> bool {
    const NAME: u64 = u64::from_be_bytes(*b"include\0");
    let mut last = 0;
    text.filter(|byte| !matches!(byte, b'\\' | b'\r' | b'\n')).any(|byte| {
        last = (last | u64::from(byte)) << u8::BITS;
        last == NAME
    })
}
