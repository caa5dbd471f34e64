//! The shaders of one input, each with all that its options borrow.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

use shaderkiln::glsl::{self, File, Host, Include, Varyings};
use shaderkiln::ir::{Stage, Type};
use shaderkiln::r600::Target;
use shaderkiln::{Options, Source, Specialization, with_ir};

use crate::batch::Done;
use crate::diagnostic::Diagnostic;
use crate::failure::{Failure, Kind};
use crate::files;
use crate::flags::{ProfileName, ShaderFlags};
use crate::glsl::GlslFlags;
use crate::includes::Includes;
use crate::memory::Memory;
use crate::specialize;
use crate::warning::Warning;

pub struct Shader<'s> {
    pub path: &'s Path,
    reading: Reading<'s>,
    /// Only GLSL has one here.
    stage: Option<Stage>,
    defines: Vec<&'s str>,
    texts: Includes<'s>,
    specializations: Vec<Specialization>,
    next_inputs: Option<Varyings>,
    told: Mutex<Told>,
}

/// What the front end has said of a shader, however often that was read.
#[derive(Default)]
struct Told {
    warnings: Vec<Diagnostic>,
    known_warnings: HashSet<Diagnostic>,
    last_error: Option<Diagnostic>,
    constant_types: HashMap<u32, Type>,
}

/// How a subcommand reads its shaders.
#[derive(Clone, Copy)]
pub struct Reading<'r> {
    pub flags: &'r ShaderFlags,
    pub glsl: &'r GlslFlags,
    pub profile: ProfileName,
    /// Text is read as a compile for it would read it.
    pub target: Option<Target<'r>>,
    /// The stages are read one by one, so each must be told the next one's inputs. A compile of them all sees to that itself.
    pub reads_apart: bool,
}

impl<'r> Reading<'r> {
    /// With no pass.
    pub fn plain(glsl: &'r GlslFlags) -> Self {
        Self { flags: ShaderFlags::NONE, glsl, profile: ProfileName::Generic, target: None, reads_apart: true }
    }

    /// Lends `work` the shaders in `paths`, and adds to its result what the front end has said of them.
    pub fn with_files(
        self,
        paths: &[&'r Path],
        work: impl FnOnce(&[Shader]) -> Result<Done, Failure>,
    ) -> Result<Done, Failure> {
        self.with_contents(paths, paths.iter().map(|path| files::read(path)).collect::<Result<_, _>>()?, work)
    }

    /// The same for files that have been read.
    pub fn with_contents(
        self,
        paths: &[&'r Path],
        contents: Vec<Vec<u8>>,
        work: impl FnOnce(&[Shader]) -> Result<Done, Failure>,
    ) -> Result<Done, Failure> {
        let opened = contents.into_iter().enumerate().map(|(index, bytes)| Shader::new(self, paths, index, bytes));
        let mut shaders = opened.collect::<Result<Vec<_>, _>>()?;
        let result = prepare(&mut shaders).and_then(|()| work(&shaders));
        let sources = shaders.iter().flat_map(|shader| shader.texts.identities()).collect();
        let told = shaders.into_iter().filter_map(|shader| shader.told.into_inner().ok());
        let (warnings, errors): (Vec<_>, Vec<_>) = told.map(|told| (told.warnings, told.last_error)).unzip();
        // Two stages may include one file.
        let mut shown = HashSet::new();
        let warnings = warnings.iter().flatten().filter(|&warning| shown.insert(warning)).cloned().map(Warning::Glsl);
        match result {
            Ok(done) => Ok(Done { warnings: warnings.chain(done.warnings).collect(), sources, ..done }),
            Err(mut failure) => {
                failure.warnings.splice(..0, warnings);
                Err(failure.explained_by(errors.into_iter().flatten()))
            }
        }
    }
}

/// Does what must come before the work, and be no part of its time.
fn prepare(shaders: &mut [Shader]) -> Result<(), Failure> {
    let (mut next_inputs, mut memory) = (None, Memory::default());
    for (index, shader) in shaders.iter_mut().enumerate().rev() {
        shader.specialize(&mut memory)?;
        shader.next_inputs = next_inputs.take();
        // What is wrong with the text is told when the work reads it.
        let (bytes, mut options) = (shader.bytes(), shader.options());
        options.glsl.is_quiet = true;
        if shader.stage.is_some() && index > 0 && shader.reading.reads_apart {
            next_inputs = memory.lend(|memory| glsl::inputs(bytes, memory, &options)).ok();
        } else if shader.stage.is_some() && may_include(bytes) {
            _ = memory.lend(|memory| glsl::check(bytes, memory, &options));
        }
    }
    Ok(())
}

/// It only spares the timed work the reading of files, so it may miss an odd spelling.
fn may_include(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'#').skip(1).any(|directive| directive.trim_ascii_start().starts_with(b"include"))
}

/// Whether `bytes` are not SPIR-V or IR. A name says no more than which stage GLSL is.
fn may_be_glsl(bytes: &[u8]) -> bool {
    matches!(Source::of(bytes), Source::Glsl | Source::Spirv) && !files::is_spirv(bytes)
}

/// That of text whose name and flags give none: a pipeline starts with a vertex shader.
fn stage_by_place(paths: &[&Path], index: usize) -> Result<Stage, Failure> {
    let subject = match paths {
        [_] => "this".into(),
        _ if index == 0 => return Ok(Stage::Vertex),
        _ => paths[index].to_string_lossy(),
    };
    let remedy = "GLSL text needs its stage: give --stage, or end its name with .vert, .frag or the like";
    Err(Failure::new(Kind::Invalid, format_args!("{subject} is not SPIR-V or IR, and {remedy}")))
}

impl<'s> Shader<'s> {
    fn new(reading: Reading<'s>, paths: &[&'s Path], index: usize, bytes: Vec<u8>) -> Result<Self, Failure> {
        let stage = if may_be_glsl(&bytes) { reading.glsl.stage(paths, index)? } else { None };
        let stage = match stage {
            None if Source::of(&bytes) == Source::Glsl => Some(stage_by_place(paths, index)?),
            known => known,
        };
        Ok(Self {
            path: paths[index],
            reading,
            stage,
            defines: reading.glsl.defines.iter().map(String::as_str).collect(),
            texts: Includes::new(paths[index], bytes, &reading.glsl.folders),
            specializations: Vec::new(),
            next_inputs: None,
            told: Mutex::default(),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.texts.first().text
    }

    pub fn options(&self) -> Options<'_> {
        let Reading { flags, glsl, profile, target, .. } = self.reading;
        let mut options = flags.options(profile, &self.specializations);
        let own = &mut options.glsl;
        (own.stage, own.name, own.defines) = (self.stage, self.texts.first().name, &self.defines);
        own.host = Some(self);
        own.next_inputs = self.next_inputs.as_ref();
        own.default_version = glsl.default_version.unwrap_or(own.default_version);
        if let Some(target) = &target {
            *own = own.for_target(target);
        }
        options
    }

    fn specialize(&mut self, memory: &mut Memory) -> Result<(), Failure> {
        let settings = &self.reading.flags.settings;
        if settings.is_empty() || self.stage.is_none() {
            self.specializations = specialize::resolve(settings, self.bytes())?;
            return Ok(());
        }
        // Text may be refused under one constant's default, before the next is declared.
        loop {
            let read = memory.lend(|memory| with_ir(self.bytes(), memory, &self.options(), |_, _| Ok(())));
            let types = self.told.get_mut().map(|told| std::mem::take(told).constant_types).unwrap_or_default();
            let found = specialize::resolve_by_types(settings, &types)?;
            let has_found_more = found.len() > self.specializations.len();
            if has_found_more {
                self.specializations = found;
            }
            if read.is_ok() || !has_found_more {
                return Ok(());
            }
        }
    }
}

impl Host for Shader<'_> {
    fn include(&self, request: &Include) -> Option<File<'_>> {
        self.texts.find(request)
    }

    fn report(&self, diagnostic: &glsl::Diagnostic) {
        let (Ok(mut told), diagnostic) = (self.told.lock(), Diagnostic::from(diagnostic)) else { return };
        if diagnostic.is_error {
            told.last_error = Some(diagnostic);
        } else if told.known_warnings.insert(diagnostic.clone()) {
            told.warnings.push(diagnostic);
        }
    }

    fn specialization_constant(&self, id: u32, ty: Type) {
        if let Ok(mut told) = self.told.lock() {
            told.constant_types.insert(id, ty);
        }
    }
}
