//! GLSL text is accepted and then held to what any shader is, or is refused with one message that can be shown.
//!
//! An input is a shader, whose first line may name its stage as `// vert` does. More parts may follow, each after a NUL:
//!
//! | It starts with | The rest is                                     |
//! | -------------- | ----------------------------------------------- |
//! | `D`            | a macro, as for `-D`                            |
//! | `S`            | a further string of the shader                  |
//! | `F`            | a fragment shader to link it with               |
//! | anything else  | a file to include, which that character names   |

use std::sync::atomic::{AtomicU32, Ordering};

use kiln_emulate::Random;
use shaderkiln::glsl::{Diagnostic, File, Host, Include, check};
use shaderkiln::ir::Stage;
use shaderkiln::{ErrorKind, Source, compile_pair};

use crate::memory;
use crate::shader::{exercise_with, must_be_no_bug, settings};

const STAGES: [(&str, Stage); 6] = [
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessellationControl),
    ("tese", Stage::TessellationEvaluation),
    ("geom", Stage::Geometry),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
];

/// The input for a shader whose file has this extension, if that is a stage's.
pub fn glsl_input(extension: &str, text: &[u8]) -> Option<Vec<u8>> {
    STAGES.iter().any(|(name, _)| *name == extension).then(|| [b"// ", extension.as_bytes(), b"\n", text].concat())
}

struct Parts<'i> {
    all: Vec<&'i [u8]>,
    errors: AtomicU32,
}

impl<'i> Parts<'i> {
    fn of_kind(&self, letter: u8) -> impl Iterator<Item = &'i [u8]> {
        self.all.iter().filter_map(move |part| part.strip_prefix(&[letter]))
    }
}

impl Host for Parts<'_> {
    fn include(&self, request: &Include) -> Option<File<'_>> {
        let (name, text) =
            self.all.iter().find(|part| part.first() == request.path.as_bytes().first())?.split_at_checked(1)?;
        Some(File { name: str::from_utf8(name).ok()?, text })
    }

    fn report(&self, diagnostic: &Diagnostic) {
        let message = diagnostic.message.to_string();
        assert!(!message.is_empty() && message.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{message:?}");
        let end = diagnostic.column as usize - 1 + diagnostic.length as usize;
        assert!(end <= diagnostic.text.len(), "the caret is past its line: {diagnostic}");
        self.errors.fetch_add(diagnostic.kind.is_some().into(), Ordering::Relaxed);
    }
}

pub fn glsl(input: &[u8]) -> bool {
    let mut parts = input.split(|&byte| byte == 0);
    let (text, parts) = (parts.next().unwrap_or_default(), Parts { all: parts.collect(), errors: AtomicU32::new(0) });
    let defines: Vec<_> = parts.of_kind(b'D').filter_map(|define| str::from_utf8(define).ok()).collect();
    let strings: Vec<_> = parts.of_kind(b'S').collect();
    let named = STAGES.iter().find(|(name, _)| text.get(3..7) == Some(name.as_bytes()));
    let stage = named.map_or(Stage::Fragment, |&(_, stage)| stage);

    let ((mut options, target), mut memory) = (settings(input), memory());
    (options.glsl.stage, options.glsl.host) = (Some(stage), Some(&parts as &dyn Host));
    (options.glsl.defines, options.glsl.more_strings) = (&defines, &strings);
    options.glsl.is_for_gx2 = Random::new(&[input.len() as u64, 1]).chance(20);
    options.validate = true;

    let refusal = check(text, &mut memory, &options).inspect_err(must_be_no_bug).err();
    let is_told = refusal.is_some_and(|error| error.kind() != ErrorKind::NoRoom);
    assert_eq!(parts.errors.load(Ordering::Relaxed), u32::from(is_told), "{refusal:?}");
    if refusal.is_some() || Source::of(text) != Source::Glsl {
        return false;
    }
    if let Some(fragment) = parts.of_kind(b'F').next() {
        let mut second = options;
        (second.glsl.stage, second.glsl.more_strings) = (None, &[]);
        let linked = compile_pair([text, fragment], &mut memory, [&options, &second], &target);
        _ = linked.inspect_err(|refusal| must_be_no_bug(&refusal.error));
    }
    exercise_with(text, &options, &target, memory)
}
