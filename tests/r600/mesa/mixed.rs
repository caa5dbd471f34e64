//! Each stage of ours, compiled alone, between Mesa's stages: in Mesa's rings and LDS, and after its fetch shader.
//!
//! It takes our samples, as Mesa's linker packs and reorders the corpus's varyings, and a driver's bridge sees only what is
//! left. A pipeline that Mesa's own code gets wrong is no witness, and `stages` has the reason for each.

use shaderkiln::r600::registers::{Domain, MAX_VARYINGS, StageRegisters};
use shaderkiln::r600::{Chip, NextStage, Target, Varying, VaryingNumber};
use shaderkiln::{Options, compile};

use super::CHIPS;
use super::draws::{self, Programs};
use super::programs::{Compiled, name};
use super::stages::{judge_values, stages_drawn};
use crate::exceptions::Verdicts;
use crate::pipelines;

/// The slot of location 0 in LDS.
const FIRST_SLOT: u8 = 9;
const LOCATIONS: std::ops::Range<u8> = 0..MAX_VARYINGS as u8;

fn in_lds() -> Vec<VaryingNumber> {
    LOCATIONS.map(|location| VaryingNumber::new(location, FIRST_SLOT + location)).collect()
}

/// An ES must write nothing that Mesa's `geometry` shader does not list.
fn in_ring(geometry: &Compiled) -> Vec<VaryingNumber> {
    let slot = |location| {
        let mut inputs = geometry.layout.inputs.iter();
        let input = inputs.find(|input| match location {
            Varying::POSITION => input.name == name::POSITION,
            Varying::POINT_SIZE => input.name == name::POINT_SIZE,
            _ => input.name == name::GENERIC && input.spi_sid == name::FIRST_VARYING_ID + u32::from(location),
        });
        input.map_or(VaryingNumber::NONE, |input| (input.ring_offset / 16) as u8)
    };
    (0..=Varying::POINT_SIZE).map(|location| VaryingNumber::new(location, slot(location))).collect()
}

fn semantic_ids() -> Vec<VaryingNumber> {
    let id = |location| match location {
        Varying::PRIMITIVE_ID => name::PRIMITIVE_ID as u8,
        _ if LOCATIONS.contains(&location) => name::FIRST_VARYING_ID as u8 + location,
        _ => VaryingNumber::NONE,
    };
    (0..=Varying::PRIMITIVE_ID).map(|location| VaryingNumber::new(location, id(location))).collect()
}

/// Puts our code for `module` in the place of stage `at`.
fn replace(programs: &mut Programs, at: usize, module: &[u8], chip: Chip, has_strips: bool) -> anyhow::Result<()> {
    let (stages, mut target) = (&mut programs.stages, Target::new(chip));
    let ring = stages.iter().find(|stage| stage.compiled.hardware == "GS").map(|stage| in_ring(stage.compiled));
    let hardware = stages[at].compiled.hardware.as_str();
    let inputs = if hardware == "GS" { ring.clone().unwrap() } else { in_lds() };
    let (outputs, next_stage) = match hardware {
        "ES" => (ring.unwrap(), NextStage::Geometry),
        "LS" | "HS" => (in_lds(), NextStage::Tessellation),
        _ => (semantic_ids(), NextStage::Fragment),
    };
    (target.input_numbers, target.output_numbers) = (&inputs, &outputs);
    (target.key.next_stage, target.key.fixed_attributes, target.key.no_vertex_offset) = (next_stage, true, true);
    target.key.domain = stages.iter().find_map(|stage| domain_of(&stage.registers.stage));
    target.key.strip_adjacency = has_strips;
    let ours = compile(module, vec![0; 1 << 20].leak(), &Options::default(), &target)?;
    let mesa = std::mem::replace(&mut stages[at].registers, ours.registers);
    if let (StageRegisters::Export(ours), StageRegisters::Export(mesa)) = (&mut stages[at].registers.stage, mesa.stage)
    {
        anyhow::ensure!(ours.ring_item_size <= mesa.ring_item_size.max(4), "the ES writes past Mesa's item");
        ours.ring_item_size = ours.ring_item_size.max(mesa.ring_item_size);
    }
    stages[at].ours = Some(ours);
    if let Some(copy) = ours.copy_shader {
        (stages[at + 1].registers, stages[at + 1].ours) = (copy.registers, Some(ours));
    }
    Ok(())
}

fn domain_of(stage: &StageRegisters) -> Option<Domain> {
    if let StageRegisters::Hull(hull) = stage { hull.tessellator.domain } else { None }
}

#[test]
#[ignore = "needs glslang and Mesa's r600 driver"]
fn each_of_our_stages_runs_between_mesa_s() {
    let (all, mut verdicts) = (pipelines::samples(env!("CARGO_TARGET_TMPDIR")), Verdicts::new(&[]));
    for chip in CHIPS {
        let chosen: Vec<_> = all.iter().filter(|pipeline| pipeline.runs_on(chip)).collect();
        let options = ["--separable", "--code", "--layout"];
        let (drawn, mut right) = (draws::draw_all(&chosen, chip, "sfn", "clip_planes=255", &options, stages_drawn), 0);
        for (pipeline, compiled) in chosen.iter().zip(&drawn) {
            let modules = &pipeline.modules()[..stages_drawn(pipeline)];
            let has_neighbours = compiled.iter().any(|stage| ["GS", "HS"].contains(&stage.hardware.as_str()));
            let mesa = || Programs::new(compiled, modules, chip);
            if !has_neighbours || judge_values(pipeline, &mesa(), chip).is_err() {
                continue;
            }
            let places = compiled.iter().enumerate().filter(|(_, stage)| !stage.is_added() && stage.hardware != "PS");
            for ((at, stage), module) in places.zip(modules) {
                let mut mixed = mesa();
                let result = replace(&mut mixed, at, module, chip, pipeline.has_strips)
                    .and_then(|()| judge_values(pipeline, &mixed, chip));
                right += usize::from(verdicts.note(&format!("{chip} {} {};", stage.hardware, pipeline.name), result));
            }
        }
        println!("{chip}: {right} stages are right between Mesa's");
        assert!(right > 20);
    }
    verdicts.assert_all_explained();
}
