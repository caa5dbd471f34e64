//! The flags that several subcommands share.

use std::collections::BTreeSet;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use shaderkiln::passes::Pass;
use shaderkiln::r600::Chip;
use shaderkiln::{Options, Passes, Profile, Specialization};

use crate::specialize;
use crate::warning::Warning;

/// How a shader is read and optimised.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading and optimising")]
pub struct ShaderFlags {
    /// The entry point, where the module has several; NAME:STAGE if they share a name
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialisation constant: a number, true or false; or its bits, in hexadecimal
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = specialize::parse)]
    pub settings: Vec<specialize::Setting>,
    /// Give the other specialisation constants their defaults, even in IR and SPIR-V that is written
    #[arg(long)]
    spec_defaults: bool,
    /// Leave out the names of variables and members
    #[arg(long)]
    strip_names: bool,
    /// Make no inexact rewrite of float arithmetic
    #[arg(long)]
    strict_math: bool,
    /// 0 runs only the passes that the output needs
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// Run only these passes; `kiln passes` lists them
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = pass(), hide_possible_values = true)]
    passes: Option<Vec<Passes>>,
    /// Leave these passes out
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = pass(), hide_possible_values = true)]
    skip: Vec<Passes>,
    /// Verify the IR and check the machine code, to catch a bug in the compiler
    #[arg(long)]
    validate: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ProfileName {
    /// Any GPU
    #[default]
    Generic,
    /// Outputs become URB writes, and ray-tracing storage becomes the four regions
    Intel,
    /// What the R600 back end starts from
    R600,
}

impl ShaderFlags {
    /// For a subcommand that has none of them, and takes a shader as it is written.
    pub const NONE: &Self = &Self {
        entry: None,
        settings: Vec::new(),
        spec_defaults: false,
        strip_names: false,
        strict_math: false,
        level: 0,
        passes: None,
        skip: Vec::new(),
        validate: false,
    };

    /// Each `--spec` that has found no constant in `options`.
    pub fn unmatched(&self, options: &Options) -> impl Iterator<Item = Warning> {
        let is_matched = |id| options.specializations.iter().any(|found| found.id == id);
        let ids: BTreeSet<_> = self.settings.iter().map(|setting| setting.id).filter(|&id| !is_matched(id)).collect();
        ids.into_iter().map(|id| Warning::UnmatchedSpec { id })
    }

    pub fn options<'o>(&'o self, profile: ProfileName, specializations: &'o [Specialization]) -> Options<'o> {
        let mut options = Options::default();
        options.entry = self.entry.as_deref();
        options.specializations = specializations;
        options.specialization_defaults = self.spec_defaults;
        options.strip_names = self.strip_names;
        options.strict_math = self.strict_math;
        options.validate = self.validate;
        options.profile = match profile {
            ProfileName::Generic => Profile::Generic,
            ProfileName::Intel => Profile::Intel,
            ProfileName::R600 => Profile::R600,
        };
        let chosen = match &self.passes {
            Some(passes) => passes.iter().copied().collect(),
            None if self.level == 0 => Passes::empty(),
            None => Passes::all(),
        };
        options.passes = chosen - self.skip.iter().copied().collect();
        options
    }
}

pub fn chip() -> impl TypedValueParser<Value = Chip> {
    PossibleValuesParser::new(Chip::ALL.iter().map(|chip| chip.name()))
        .try_map(|name| Chip::from_name(&name).ok_or("no such chip"))
}

fn pass() -> impl TypedValueParser<Value = Passes> {
    let names = PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name));
    names.try_map(|name| Pass::named(&name).map(|pass| pass.flag).ok_or("no such pass"))
}
