//! The flags that several subcommands share.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use shaderkiln::passes::Pass;
use shaderkiln::r600::{Abi, Chip, Target};
use shaderkiln::{Options, Passes, Profile, Specialization};

/// How a shader is read and optimised.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading and optimising")]
pub struct ShaderFlags {
    /// The entry point, where the module has several; NAME:STAGE if they share a name
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a specialisation constant: true, false, an integer, or a float with a point (1.0; 1.0f64 for a double)
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = specialization)]
    specializations: Vec<Specialization>,
    /// Let the other specialisation constants keep their defaults, even in SPIR-V that is written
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
    pub fn options(&self, profile: ProfileName) -> Options<'_> {
        let mut options = Options::default();
        options.entry = self.entry.as_deref();
        options.specializations = &self.specializations;
        options.specialization_defaults = self.spec_defaults;
        options.strip_names = self.strip_names;
        options.strict_math = self.strict_math;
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

/// What the driver tells the back end.
#[derive(clap::Args)]
#[command(next_help_heading = "The driver")]
pub struct TargetFlags {
    /// Whose numbering of slots and semantic ids to follow
    #[arg(long, default_value = "mesa")]
    abi: AbiName,
    /// The most registers to use; what does not fit goes to scratch memory
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=128))]
    max_gprs: Option<u8>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AbiName {
    /// Mesa's r600 driver
    Mesa,
    /// The Wii U
    Gx2,
}

impl TargetFlags {
    pub fn target(&self, chip: Chip) -> Target<'_> {
        let mut target = Target::new(chip);
        target.max_gprs = self.max_gprs;
        target.abi = match self.abi {
            AbiName::Mesa => Abi::Mesa,
            AbiName::Gx2 => Abi::Gx2,
        };
        target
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

fn specialization(text: &str) -> Result<Specialization, &'static str> {
    let (id, value) = text.split_once('=').ok_or("it has no `=`")?;
    let bits = match (value, value.strip_prefix("0x"), value.strip_suffix("f64")) {
        ("true" | "false", ..) => Some(u64::from(value == "true")),
        (_, Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
        (_, _, Some(double)) => double.parse().ok().map(f64::to_bits),
        _ => value
            .parse::<i128>()
            .map(|whole| whole as u64)
            .or_else(|_| value.parse::<f32>().map(|x| x.to_bits().into()))
            .ok(),
    };
    Ok(Specialization {
        id: id.parse().map_err(|_| "the id is not a number")?,
        bits: bits.ok_or("the value is not a number, true or false")?,
    })
}
