//! Compares our state registers with those in the command stream of Mesa 25, when it draws with the same shader.
//!
//! Each word is first merged with the draw's state by the rules that a driver is given. It is then compared in all the
//! bits of its mask, named or not. A register that we do not list must be as it is for the stage's plainest shader.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use shaderkiln::r600::registers::*;
use shaderkiln::r600::{Chip, Program, Target};
use shaderkiln::{Options, compile};

use super::programs::{Compiled, SCRIPT, json_lines};
use super::state_exceptions::EXCEPTIONS;
use crate::exceptions::{Exception, Misses};

const SHADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/state");
/// It has PS_ITER_SAMPLE, which a driver sets for `Program::per_sample_shading`.
const PA_SC_MODE_CNTL: u32 = 0x28A4C;
/// The first and last addresses of what a driver binds, which varies from draw to draw.
const BOUND: [RangeInclusive<u32>; 9] = [
    0x28140..=0x281FC, // the constant buffers' sizes
    0x28940..=0x289FC, // their addresses
    0x28F00..=0x28FFC, // both, for the stages that Evergreen adds
    0x28250..=0x2834C, // each viewport's scissor and depth range
    0x2843C..=0x285B8, // its transform
    0x28780..=0x2879C, // each target's blending
    0x28804..=0x28808, // that of all targets
    0x28894..=0x28894, // the fetch shader's address before Evergreen
    0x288A4..=0x288A4, // and from it on
];

/// What OpenGL is set to for a draw.
#[derive(Clone, Copy)]
pub struct State {
    name: &'static str,
    targets: u8,
    samples: u8,
    sample_shading: bool,
    dual_source: bool,
    clip_planes: u32,
    alpha_test: bool,
}

/// Every shader is drawn so.
pub const USUAL: State = State {
    name: "",
    targets: 1,
    samples: 4,
    sample_shading: false,
    dual_source: false,
    clip_planes: 0,
    alpha_test: false,
};

const OTHERS: [(State, &[&str]); 7] = [
    (State { name: " with no target", targets: 0, ..USUAL }, &["plain.frag", "depth-only.frag", "empty.frag"]),
    (
        State { name: " with three targets", targets: 3, ..USUAL },
        &["plain.frag", "three-targets.frag", "third-target.frag"],
    ),
    (State { name: " with two sources", dual_source: true, ..USUAL }, &["dual-source.frag"]),
    (State { name: " with one sample", samples: 1, ..USUAL }, &["mask-output.frag", "centroid.frag"]),
    (
        State { name: " for each sample", sample_shading: true, ..USUAL },
        &["coverage.frag", "centroid-and-centre.frag", "flat.frag"],
    ),
    (State { name: " with two planes", clip_planes: 0b101, ..USUAL }, &["clip-distances.vert", "clip-and-cull.vert"]),
    (State { name: " with an alpha test", alpha_test: true, ..USUAL }, &["plain.frag", "depth.frag"]),
];

impl State {
    /// Mesa's registers for each shader; none for one that it cannot draw with.
    fn draw<'n>(&self, chip: Chip, names: BTreeSet<&'n str>) -> BTreeMap<&'n str, Compiled> {
        let Self { targets, samples, clip_planes, .. } = self;
        let [sample_shading, dual_source, alpha_test] =
            [self.sample_shading, self.dual_source, self.alpha_test].map(u8::from);
        let state = format!(
            "targets={targets},samples={samples},sample_shading={sample_shading},dual_source={dual_source},\
             clip_planes={clip_planes},alpha_test={alpha_test}"
        );
        let options = ["--backend", "backports", "--force-version", "--separable", "--quick", "--chip", chip.name()];
        let shaders = names.iter().map(|name| Path::new(SHADERS).join(name));
        let output = Command::new(SCRIPT).args(options).args(["--draw", &state]).args(shaders).output().unwrap();
        let drawn = json_lines(&output.stdout);
        assert_eq!(drawn.len(), names.len(), "{}", String::from_utf8_lossy(&output.stderr));
        names.into_iter().zip(drawn).collect()
    }

    fn target(&self, chip: Chip) -> Target<'static> {
        let mut target = Target::new(chip);
        target.key.colour_targets = Some(self.targets);
        (target.key.dual_source, target.key.sample_shading) = (self.dual_source, self.sample_shading);
        target
    }

    /// Follows the rules in the comments of `Registers`.
    fn merge(&self, register: Register) -> u32 {
        use db_shader_control::{MASK_EXPORT_ENABLE, Z_ORDER};
        use vs_out_cntl::{CLIP_DIST_ENA, CULL_DIST_ENA};
        let value = register.value;
        match register.name {
            "PA_CL_VS_OUT_CNTL" => {
                let enabled = CLIP_DIST_ENA.get(value) & self.clip_planes;
                CLIP_DIST_ENA.replace(value, enabled) | CULL_DIST_ENA.put(enabled)
            }
            "DB_SHADER_CONTROL" if self.alpha_test => Z_ORDER.replace(value, 0),
            "DB_SHADER_CONTROL" if self.samples == 1 => MASK_EXPORT_ENABLE.replace(value, 0),
            "CB_SHADER_CONTROL" if self.dual_source => value & !0b10,
            _ => value,
        }
    }
}

/// Puts `ours` in the order of `theirs`, as far as they have the same items, or failing that the same ids.
fn order_as(theirs: &[u32], ours: &mut [u32]) {
    let id = |word| ps_input_cntl::SEMANTIC.get(word);
    for (place, &wanted) in theirs.iter().enumerate().take(ours.len()) {
        if let Some(best) = (place..ours.len()).min_by_key(|&at| (ours[at] != wanted, id(ours[at]) != id(wanted))) {
            ours.swap(place, best);
        }
    }
}

/// Takes over from Mesa what each compiler is free to choose, so that only the meaning is compared: how many registers
/// and how much of the stack the code needs, how large a scratch item is if there is one, and the varyings' order.
pub fn allocate_as(mesa: &Compiled, registers: &mut Registers) {
    let mut words = BTreeMap::<_, Vec<u32>>::new();
    registers.for_each(|register| {
        words.entry(register.name).or_default().push(mesa.registers.get(&register.address).copied().unwrap_or(0))
    });
    let with_gprs = resources::NUM_GPRS.replace(registers.resources, mesa.gprs);
    registers.resources = resources::STACK_SIZE.replace(with_gprs, mesa.stack);
    let (_, item_size) = words.iter().find(|(name, _)| name.ends_with("TMP_RING_ITEMSIZE")).unwrap();
    if registers.scratch_dwords != 0 && item_size[0] != 0 {
        registers.scratch_dwords = item_size[0];
    }
    match &mut registers.stage {
        StageRegisters::Vertex(vertex) => {
            let theirs: Vec<_> =
                words["SPI_VS_OUT_ID"].iter().flat_map(|word| word.to_le_bytes().map(u32::from)).collect();
            let mut ours: Vec<_> = vertex.out_ids[..vertex.parameters()].iter().map(|&id| id.into()).collect();
            order_as(&theirs, &mut ours);
            // The ids past the count are not read.
            vertex.out_ids = std::array::from_fn(|at| ours.get(at).map_or(0, |&id| id as u8));
        }
        StageRegisters::Pixel(pixel) => {
            let theirs = words.remove("SPI_PS_INPUT_CNTL").unwrap_or_default();
            order_as(&theirs, &mut pixel.input_cntl[..theirs.len()]);
        }
        _ => {}
    }
}

fn full_name(register: Register) -> String {
    register.index.map_or(register.name.into(), |index| format!("{}_{index}", register.name))
}

/// Each field that differs, with our value and Mesa's.
fn differences(ours: Register, theirs: u32) -> Vec<String> {
    let name = full_name(ours);
    let fields_of = |word: u32| {
        let mut register = ours;
        register.value = word & ours.mask;
        register.fields()
    };
    let fields = fields_of(ours.value).zip(fields_of(theirs)).filter(|(ours, theirs)| ours != theirs);
    let mut found: Vec<_> =
        fields.map(|((field, ours), (_, theirs))| format!("{name}.{field} {ours}, not {theirs}")).collect();
    let bits = (0..u32::BITS).map(|bit| 1 << bit);
    let unnamed = bits.filter(|&bit| fields_of(bit).all(|(_, value)| value == 0)).sum::<u32>() & ours.mask;
    if (ours.value ^ theirs) & unnamed != 0 {
        found.push(format!("{name} {:#x}, not {:#x}", ours.value & unnamed, theirs & unnamed));
    }
    found
}

/// Our registers, one by one, against those of a draw.
pub struct Comparison {
    state: State,
    /// Mesa's, of those that we have not listed yet.
    unlisted: BTreeMap<u32, u32>,
    /// Ours so far. Two stages may list the same register.
    listed: BTreeMap<u32, u32>,
    found: Vec<String>,
}

impl Comparison {
    pub fn new(mesa: &Compiled, state: State) -> Self {
        Self { state, unlisted: mesa.registers.clone(), listed: BTreeMap::new(), found: Vec::new() }
    }

    pub fn add(&mut self, mut register: Register) {
        assert_eq!(register.value & !register.mask, 0, "{} has bits of the driver's", register.name);
        register.value = self.state.merge(register);
        match (self.listed.insert(register.address, register.value), self.unlisted.remove(&register.address)) {
            (Some(earlier), _) if earlier == register.value => {}
            (Some(_), _) => self.found.push(format!("two stages of ours differ in {}", full_name(register))),
            (None, Some(theirs)) => self.found.extend(differences(register, theirs)),
            (None, None) => self.found.push(format!("{} is not set by Mesa", full_name(register))),
        }
    }

    /// Gives the differences. `also_bound` has further addresses that are the driver's.
    pub fn finish(mut self, plainest: &Compiled, also_bound: &[RangeInclusive<u32>]) -> Vec<String> {
        self.unlisted.retain(|address, _| !BOUND.iter().chain(also_bound).any(|range| range.contains(address)));
        let changed = self.unlisted.iter().filter(|&(address, value)| plainest.registers.get(address) != Some(value));
        self.found.extend(changed.map(|(address, value)| format!("Mesa also sets {address:#X} to {value:#x}")));
        self.found
    }
}

fn compare(program: &Program, state: &State, mesa: &Compiled, plainest: &Compiled) -> Vec<String> {
    let (mut registers, mut comparison) = (program.registers, Comparison::new(mesa, *state));
    allocate_as(mesa, &mut registers);
    registers.for_each(|register| comparison.add(register));
    if let StageRegisters::Pixel(_) = registers.stage {
        let bit = if registers.chip.generation().is_evergreen_or_later() { 16 } else { 17 };
        let iterates = comparison.unlisted.remove(&PA_SC_MODE_CNTL).unwrap() >> bit & 1 != 0;
        if iterates != program.per_sample_shading {
            comparison.found.push(format!("PS_ITER_SAMPLE {}, not {iterates}", program.per_sample_shading));
        }
    }
    comparison.finish(plainest, &[])
}

/// A difference goes by the shader's `name`, unless `exceptions` has it for the whole chip.
pub fn note_differences(found: Vec<String>, chip: Chip, name: &str, exceptions: &[Exception], misses: &mut Misses) {
    for difference in found {
        let anywhere = format!("{chip}: {difference}");
        let is_common = exceptions.iter().any(|(_, names)| names.contains(&&*anywhere));
        let named = if is_common { anywhere } else { format!("{chip} {name}: {difference}") };
        misses.add(&named, "it has no explanation");
    }
}

/// Gives how many shaders both compiled.
fn compare_all(chip: Chip, state: &State, names: &[&str], misses: &mut Misses) -> usize {
    let with_plainest = names.iter().copied().chain(["plain.vert", "plain.frag", "plain.comp"]);
    let (drawn, mut compared) = (state.draw(chip, with_plainest.collect()), 0);
    for &name in names {
        let (mesa, plainest) = (&drawn[name], &drawn[&*format!("plain.{}", name.rsplit('.').next().unwrap())]);
        let (spirv, mut memory) = (fs::read(mesa.file.with_added_extension("spv")).unwrap(), vec![0; 1 << 20]);
        let found = match compile(&spirv, &mut memory, &Options::default(), &state.target(chip)) {
            Err(_) if mesa.registers.is_empty() => vec![],
            Err(_) => vec!["we refuse it".into()],
            Ok(_) if mesa.registers.is_empty() => vec!["Mesa refuses it".into()],
            Ok(program) => {
                compared += 1;
                compare(&program, state, mesa, plainest)
            }
        };
        note_differences(found, chip, &format!("{name}{}", state.name), EXCEPTIONS, misses);
    }
    compared
}

#[test]
#[ignore = "needs Mesa's r600 driver"]
fn our_registers_are_those_of_mesa_s_command_stream() {
    let files = fs::read_dir(SHADERS).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let all: Vec<_> = files.filter(|name| !name.ends_with(".spv")).collect();
    let (all, mut misses) = (Vec::from_iter(all.iter().map(String::as_str)), Misses::default());
    for chip in [Chip::Cypress, Chip::Rv730] {
        let draws = OTHERS.iter().copied().chain([(USUAL, all.as_slice())]);
        let compared: usize = draws.map(|(state, names)| compare_all(chip, &state, names, &mut misses)).sum();
        println!("{chip}: {compared} draws compared");
        assert!(compared > all.len() / 2);
    }
    misses.assert_are(EXCEPTIONS);
}
