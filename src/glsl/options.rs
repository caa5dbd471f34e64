//! What the caller says about GLSL text, and what it lends the compiler.

use core::fmt;
use core::panic::RefUnwindSafe;

use super::{Diagnostic, Varyings};
use crate::ir::{Stage, Type};

/// How GLSL text is read. Other input ignores it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options<'o> {
    /// The text does not say which stage it is. Only a pair may leave it out.
    pub stage: Option<Stage>,
    /// What messages call the text.
    pub name: &'o str,
    /// Strings that follow the input, as in `glShaderSource`. Lines are counted through them all.
    pub more_strings: &'o [&'o [u8]],
    /// Macros, each as a C compiler's `-D` takes it: `NAME`, `NAME=VALUE` or `NAME(A)=VALUE`.
    pub defines: &'o [&'o str],
    /// The version of text that has no `#version`. It is 110 by default. From 150 on it has the compatibility profile.
    pub default_version: u16,
    /// Finds included files, and takes messages.
    pub host: Option<&'o dyn Host>,
    /// The host is told nothing. It is for reading the same text a second time.
    pub is_quiet: bool,
    /// The inputs of the next stage, from [`inputs`](super::inputs), which this one's outputs meet by name.
    /// The calls that take several stages see to that themselves.
    pub next_inputs: Option<&'o Varyings>,
    /// The binding, in set 0, of the block that gathers loose uniforms. By default it is the lowest that is free.
    pub loose_uniform_binding: Option<u32>,
    /// That block's name.
    pub loose_uniform_block: &'o str,
    /// Each loose uniform starts a vec4, blocks and samplers without a binding are numbered apart, and those of them that
    /// are not used take no room. A compile under GX2's ABI sets it.
    pub is_for_gx2: bool,
    /// Varyings without a location are numbered in the order of their names, as Mesa numbers a separable stage's. Stages
    /// that declare the same ones then meet, though they are compiled apart.
    pub sorts_varyings: bool,
    /// The extensions that need OpenGL 4's hardware have no macros, so that text which asks takes its fall-back. A compile
    /// for a chip before Evergreen sets it.
    pub hides_gl4_extensions: bool,
}

impl Options<'_> {
    pub(crate) const DEFAULT: Options<'static> = Options {
        stage: None,
        name: "0",
        more_strings: &[],
        defines: &[],
        default_version: 110,
        host: None,
        is_quiet: false,
        next_inputs: None,
        loose_uniform_binding: None,
        loose_uniform_block: "gl_DefaultUniformBlock",
        is_for_gx2: false,
        sorts_varyings: false,
        hides_gl4_extensions: false,
    };

    /// The options with which a compile for `target` reads text, for a caller that reads the same text by itself.
    #[cfg(feature = "r600")]
    #[must_use]
    pub fn for_target(mut self, target: &crate::r600::Target) -> Self {
        self.is_for_gx2 |= target.abi == crate::r600::Abi::Gx2;
        self.hides_gl4_extensions |= !target.chip.generation().is_evergreen_or_later();
        self
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Options::DEFAULT
    }
}

/// The program round the compiler. Threads may share options, so they may share this too.
pub trait Host: Sync + RefUnwindSafe {
    /// The file that an `#include` names, if there is one. It may be asked again for the same shader.
    fn include(&self, _request: &Include) -> Option<File<'_>> {
        None
    }

    /// Takes each warning, and the error that refuses a shader. An [`Error`](crate::Error) has only the line and the cause.
    fn report(&self, _diagnostic: &Diagnostic) {}

    /// Takes each specialisation constant that is declared. The IR lacks those that it could not keep.
    fn specialization_constant(&self, _id: u32, _ty: Type) {}
}

impl fmt::Debug for dyn Host + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Host")
    }
}

/// An `#include`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Include<'i> {
    /// What stands between the quotes or the angle brackets.
    pub path: &'i str,
    /// The name of the file that asks.
    pub from: &'i str,
    /// It has angle brackets, so a C compiler would not look beside that file.
    pub is_system: bool,
}

/// An included file.
#[derive(Clone, Copy, Debug)]
pub struct File<'f> {
    /// What messages call it. `#pragma once` knows it by this too.
    pub name: &'f str,
    /// Its contents.
    pub text: &'f [u8],
}
