//! The flags that stand in for a driver.

use std::collections::BTreeSet;
use std::str::FromStr;

use clap::ValueEnum;
use serde::de::DeserializeOwned;
use shaderkiln::ir::{Ir, Space};
use shaderkiln::r600::registers::{Domain, MAX_PATCH_VERTICES, MAX_STREAMS};
use shaderkiln::r600::{
    Abi, Attribute, Bind, ByteSwap, Capture, Chip, NextStage, Select, Slots, Target, Uniforms, VaryingNumber,
};

use crate::warning::Warning;

/// What the driver tells the back end.
#[derive(clap::Args)]
#[command(next_help_heading = "The driver")]
pub struct TargetFlags {
    /// Whose numbering of slots and semantic ids to follow
    #[arg(long, default_value = "mesa")]
    abi: AbiName,
    /// Choose a binding's slots, as in 0.1:bank=2,resource=5. The slots: bank, offset, resource, sampler, rat, returns
    #[arg(long, value_name = "SET.BINDING:SLOTS", value_parser = bind)]
    bind: Vec<Bind>,
    /// Choose where the push constants are, as in bank=15,offset=256
    #[arg(long, value_name = "SLOTS", value_parser = slots)]
    push_constants: Option<Slots>,
    /// Choose where the driver's own values are
    #[arg(long, value_name = "SLOTS", value_parser = slots)]
    driver_values: Option<Slots>,
    /// Where uniforms are read from
    #[arg(long, value_name = "MODE", default_value = "blocks")]
    uniforms: UniformsName,
    /// The most registers to use; what does not fit goes to scratch memory
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=128))]
    max_gprs: Option<u8>,
    /// Refuse a shader that needs scratch memory
    #[arg(long)]
    no_scratch: bool,
    /// How many colour targets are bound
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=8))]
    colour_targets: Option<u8>,
    /// Export both blend sources of one colour target
    #[arg(long, conflicts_with = "colour_targets")]
    dual_source: bool,
    /// On a back face, read location BACK in place of FRONT; up to two pairs
    #[arg(long, value_name = "FRONT=BACK,..", value_parser = two_sided)]
    two_sided: Option<[Option<[u8; 2]>; 2]>,
    /// Export every colour with an alpha of one
    #[arg(long)]
    alpha_to_one: bool,
    /// Keep run-time offsets inside their uniform blocks and storage buffers
    #[arg(long)]
    robust: bool,
    /// The pipeline runs the fragment shader for each sample
    #[arg(long)]
    sample_shading: bool,
    /// The driver leaves SQ_VTX_BASE_VTX_LOC at zero, so VertexIndex needs no value from it
    #[arg(long)]
    no_vertex_offset: bool,
    /// What follows a lone vertex or evaluation shader
    #[arg(long, value_name = "STAGE", default_value = "fragment")]
    next_stage: NextStageName,
    /// The domain, for a control or evaluation shader that does not declare it
    #[arg(long)]
    domain: Option<DomainName>,
    /// How many vertices a patch has as the shader, or the pipeline, gets it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_PATCH_VERTICES)))]
    pub patch_vertices: Option<u8>,
    /// The geometry shader is given triangle strips with adjacency
    #[arg(long)]
    pub strip_adjacency: bool,
    /// A lone vertex or evaluation shader passes the primitive's id on to the fragment shader
    #[arg(long)]
    primitive_id: bool,
    /// On Latte, keep the cuts that end no strip early, which Cemu cannot translate
    #[arg(long)]
    keep_idle_cuts: bool,
    /// The fetch resource of the ring that a geometry shader and its copy shader read
    #[arg(long, value_name = "N")]
    ring_resource: Option<u8>,
    /// The first of the chip's atomic counters that the shader may take
    #[arg(long, value_name = "N", default_value = "0")]
    first_counter: u16,
    /// Choose the semantic id of an input, or its slot in a ring or in LDS
    #[arg(long, value_name = "LOCATION=N,..", value_delimiter = ',', value_parser = varying_number)]
    input_numbers: Vec<VaryingNumber>,
    /// The same for an output. With `none`, the next stage does not get it
    #[arg(long, value_name = "LOCATION=N,..", value_delimiter = ',', value_parser = varying_number)]
    output_numbers: Vec<VaryingNumber>,
    /// Capture components of an output, as in 2.yz:buffer=1,offset=4,stream=0. The offset is in dwords
    #[arg(long, value_name = "LOCATION.COMPONENTS[:SETTINGS]", value_parser = capture)]
    capture: Vec<Capture>,
    /// The dwords of a vertex in each buffer of the captures
    #[arg(long, value_name = "N,..", value_parser = strides, requires = "capture")]
    capture_strides: Option<[u16; MAX_STREAMS]>,
    /// A vertex shader expects location n in register n + 1, and its fetch shader loads every attribute
    #[arg(long)]
    pub fixed_attributes: bool,
    /// The vertex shader's output that is the edge flag
    #[arg(long, value_name = "LOCATION", value_parser = clap::value_parser!(u8).range(0..32))]
    edge_flag: Option<u8>,
    /// The sampler slots whose coordinates count texels
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(0..18))]
    unnormalised_samplers: Vec<u8>,
    /// A value from the driver says which samplers count texels
    #[arg(long)]
    ask_for_unnormalised_samplers: bool,
    /// Add a value from the driver to each index into a buffer's RAT
    #[arg(long)]
    rat_offsets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum AbiName {
    /// Mesa's r600 driver
    Mesa,
    /// The Wii U
    Gx2,
}

#[derive(Clone, Copy, ValueEnum)]
enum UniformsName {
    /// Buffers, bound as constant banks
    Blocks,
    /// The constant file of R600 and R700
    Registers,
}

#[derive(Clone, Copy, ValueEnum)]
enum NextStageName {
    /// The rasteriser: the shader runs as VS
    Fragment,
    /// A geometry shader: it runs as ES
    Geometry,
    /// A control shader: it runs as LS
    Tessellation,
}

#[derive(Clone, Copy, ValueEnum)]
enum DomainName {
    Triangles,
    Quads,
    Isolines,
}

impl TargetFlags {
    pub fn domain(&self) -> Option<Domain> {
        self.domain.map(|name| match name {
            DomainName::Triangles => Domain::Triangles,
            DomainName::Quads => Domain::Quads,
            DomainName::Isolines => Domain::Isolines,
        })
    }

    pub fn target(&self, chip: Chip) -> Target<'_> {
        let mut target = Target::new(chip);
        target.abi = match self.abi {
            AbiName::Mesa => Abi::Mesa,
            AbiName::Gx2 => Abi::Gx2,
        };
        target.uniforms = match self.uniforms {
            UniformsName::Blocks => Uniforms::Blocks,
            UniformsName::Registers => Uniforms::Registers,
        };
        target.binds = &self.bind;
        target.push_constants = self.push_constants.unwrap_or_default();
        target.driver_values = self.driver_values.unwrap_or_default();
        (target.max_gprs, target.forbid_scratch) = (self.max_gprs, self.no_scratch);
        let key = &mut target.key;
        (key.colour_targets, key.dual_source) = (self.colour_targets, self.dual_source);
        key.two_sided_colours = self.two_sided.unwrap_or_default();
        (key.alpha_to_one, key.robust_buffer_access) = (self.alpha_to_one, self.robust);
        key.sample_shading = self.sample_shading;
        key.no_vertex_offset = self.no_vertex_offset;
        key.next_stage = match self.next_stage {
            NextStageName::Fragment => NextStage::Fragment,
            NextStageName::Geometry => NextStage::Geometry,
            NextStageName::Tessellation => NextStage::Tessellation,
        };
        (key.domain, key.patch_vertices) = (self.domain(), self.patch_vertices);
        (key.strip_adjacency, key.primitive_id) = (self.strip_adjacency, self.primitive_id);
        key.first_counter = self.first_counter;
        (key.fixed_attributes, key.edge_flag, key.rat_offsets) =
            (self.fixed_attributes, self.edge_flag, self.rat_offsets);
        key.unnormalised_samplers = self.unnormalised_samplers.iter().fold(0, |all, slot| all | 1 << slot);
        key.asks_for_unnormalised_samplers = self.ask_for_unnormalised_samplers;
        (target.input_numbers, target.output_numbers) = (&self.input_numbers, &self.output_numbers);
        (target.captures, target.capture_strides) = (&self.capture, self.capture_strides.unwrap_or_default());
        target.key.keeps_idle_cuts = self.keep_idle_cuts;
        target.ring_resource = self.ring_resource;
        target
    }

    /// Each `--bind` for which `ir` declares nothing.
    pub fn unmatched(&self, ir: &Ir) -> impl Iterator<Item = Warning> {
        let mut places: BTreeSet<_> = self.bind.iter().map(|bind| (bind.set, bind.binding)).collect();
        for (_, variable) in ir.declarations() {
            if matches!(variable.space, Space::Uniform | Space::Global | Space::Opaque) {
                places.remove(&(variable.set, variable.binding));
            }
        }
        places.into_iter().map(|(set, binding)| Warning::UnmatchedBind { set, binding })
    }
}

fn split(text: &str, separator: char) -> Result<(&str, &str), String> {
    text.split_once(separator).ok_or_else(|| format!("`{text}` has no `{separator}`"))
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a number in range"))
}

fn named<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(text.into()).map_err(|error| error.to_string())
}

fn slots(text: &str) -> Result<Slots, String> {
    let mut slots = Slots::PRESET;
    for item in text.split(',') {
        match split(item, '=')? {
            ("bank", value) => slots.bank = Some(number(value)?),
            ("offset", value) => slots.offset = Some(number(value)?),
            ("resource", value) => slots.resource = Some(number(value)?),
            ("sampler", value) => slots.sampler = Some(number(value)?),
            ("rat", value) => slots.rat = Some(number(value)?),
            ("returns", value) => slots.return_resource = Some(number(value)?),
            (other, _) => return Err(format!("`{other}` is not bank, offset, resource, sampler, rat or returns")),
        }
    }
    Ok(slots)
}

fn bind(text: &str) -> Result<Bind, String> {
    let (place, chosen) = split(text, ':')?;
    let (set, binding) = split(place, '.')?;
    Ok(Bind::new(number(set)?, number(binding)?, slots(chosen)?))
}

fn two_sided(text: &str) -> Result<[Option<[u8; 2]>; 2], String> {
    let pair = |text| split(text, '=').and_then(|(front, back)| Ok([number(front)?, number(back)?]));
    Ok(match text.split_once(',') {
        Some((first, second)) => [Some(pair(first)?), Some(pair(second)?)],
        None => [Some(pair(text)?), None],
    })
}

fn varying_number(text: &str) -> Result<VaryingNumber, String> {
    let (location, chosen) = split(text, '=')?;
    Ok(VaryingNumber::new(number(location)?, if chosen == "none" { VaryingNumber::NONE } else { number(chosen)? }))
}

fn capture(text: &str) -> Result<Capture, String> {
    let (output, settings) = text.split_once(':').unwrap_or((text, ""));
    let (location, components) = split(output, '.')?;
    let first = "xyzw".find(components).ok_or("the components are a part of xyzw")?;
    let mut capture = Capture::new(number(location)?, components.len() as u8, 0, 0);
    capture.component = first as u8;
    for item in settings.split_terminator(',') {
        match split(item, '=')? {
            ("buffer", value) => capture.buffer = number(value)?,
            ("offset", value) => capture.offset = number(value)?,
            ("stream", value) => capture.stream = number(value)?,
            (other, _) => return Err(format!("`{other}` is not buffer, offset or stream")),
        }
    }
    Ok(capture)
}

fn strides(text: &str) -> Result<[u16; MAX_STREAMS], String> {
    let mut strides = [0; MAX_STREAMS];
    for (buffer, stride) in text.split(',').enumerate() {
        *strides.get_mut(buffer).ok_or("there are four buffers")? = number(stride)?;
    }
    Ok(strides)
}

/// `LOCATION:CHANNELS_NUMBER`, and then any settings.
pub fn attribute(text: &str) -> Result<Attribute, String> {
    let (location, rest) = split(text, ':')?;
    let mut items = rest.split(',');
    let (channels, kind) = split(items.next().unwrap_or_default(), '_')?;
    let mut attribute = Attribute::new(number(location)?, 0, 0, named(channels)?, named(kind)?);
    for item in items {
        match split(item, '=')? {
            ("buffer", value) => attribute.buffer = number(value)?,
            ("offset", value) => attribute.offset = number(value)?,
            ("divisor", value) => attribute.divisor = Some(number(value)?),
            ("stride", "half") => attribute.has_half_stride = true,
            ("swap", "16") => attribute.swap = ByteSwap::In16,
            ("swap", "32") => attribute.swap = ByteSwap::In32,
            ("swizzle", value) => {
                attribute.swizzle = swizzle(value).ok_or("a swizzle is four of x, y, z, w, 0 and 1")?
            }
            _ => {
                return Err(format!(
                    "`{item}` is not buffer=N, offset=N, divisor=N, stride=half, swizzle=xyzw, swap=16 or swap=32"
                ));
            }
        }
    }
    Ok(attribute)
}

fn swizzle(text: &str) -> Option<[Select; 4]> {
    const SELECTS: [Select; 6] = [Select::X, Select::Y, Select::Z, Select::W, Select::Zero, Select::One];
    let selects: Option<Vec<_>> = text.chars().map(|name| Some(SELECTS["xyzw01".find(name)?])).collect();
    selects?.try_into().ok()
}
