//! Compares the registers of our linked pipelines with those in the command stream of Mesa 25, for each of our samples.
//!
//! It follows [`state`](super::state). How much of a ring or of the LDS a vertex takes is each compiler's choice, but
//! ours must not be more than Mesa's.

use std::ops::RangeInclusive;

use shaderkiln::r600::registers::*;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile_pipeline};

use super::draws::{self, Stream};
use super::programs::Compiled;
use super::state::{Comparison, USUAL, allocate_as, note_differences};
use super::state_exceptions::OF_PIPELINES;
use crate::exceptions::Misses;
use crate::pipelines::{self, Pipeline};

/// What else a driver binds or sets for these stages.
const DRIVER_S: [RangeInclusive<u32>; 10] = [
    0x2886C..=0x2886C, // where the programs are: GS and ES before Evergreen
    0x28880..=0x28880,
    0x28874..=0x28874, // and GS, ES, HS and LS from it on
    0x2888C..=0x2888C,
    0x288B8..=0x288B8,
    0x288D0..=0x288D0,
    0x28A54..=0x28A5C, // GS_PER_ES, ES_PER_GS and GS_PER_VS
    0x28AD0..=0x28B0C, // the stream-out buffers, those that the shader does not write included
    0x28C0C..=0x28C18, // the guard band, which is wider for points and lines
    0x28A0C..=0x28A0C, // when the line stipple starts again
];

/// Takes over Mesa's size of a vertex in each ring, where ours is no larger and both have one or neither has.
/// And its parameters, if ours are among them, since it also exports some that the fragment shader does not read.
fn lay_out_as(mesa: &Compiled, registers: &mut Registers) {
    let stream = Stream::new(mesa, registers.chip);
    let spare = |ours: u32, theirs: u32| if ours == 0 { 0 } else { theirs.saturating_sub(ours) };
    match &mut registers.stage {
        StageRegisters::Export(export) => {
            export.ring_item_size += spare(export.ring_item_size, stream.word("SQ_ESGS_RING_ITEMSIZE"))
        }
        StageRegisters::Geometry(geometry) => {
            for (ours, theirs) in geometry.vertex_item_sizes.iter_mut().zip(stream.geometry().vertex_item_sizes) {
                geometry.ring_item_size += spare(*ours, theirs) * geometry.max_vert_out;
                *ours += spare(*ours, theirs);
            }
        }
        StageRegisters::Vertex(vertex) => {
            let theirs = stream.vertex(VertexRegisters::default());
            if vertex.out_ids[..vertex.parameters()].iter().all(|id| theirs.out_ids[..theirs.parameters()].contains(id))
            {
                (vertex.out_ids, vertex.out_config) = (theirs.out_ids, theirs.out_config);
            }
        }
        _ => {}
    }
}

fn compare(pipeline: &Pipeline, chip: Chip, mesa: &[Compiled], plainest: &Compiled) -> Vec<String> {
    let (modules, mut memory, mut target) = (pipeline.modules(), vec![0; 1 << 20], Target::new(chip));
    (target.key.patch_vertices, target.key.strip_adjacency) = (Some(pipeline.patch_vertices), pipeline.has_strips);
    let (inputs, options) = (Vec::from_iter(modules.iter().map(Vec::as_slice)), Options::default());
    let ours = compile_pipeline(&inputs, &mut memory, &vec![&options; inputs.len()], &target).unwrap();
    let stages = ours
        .programs()
        .flat_map(|(_, program)| [program.registers].into_iter().chain(program.copy_shader.map(|copy| copy.registers)));
    let (stages, mut comparison) = (Vec::from_iter(stages), Comparison::new(&mesa[0], USUAL));
    assert_eq!(stages.len(), mesa.len(), "{}", pipeline.name);
    for (mut registers, theirs) in stages.into_iter().zip(mesa) {
        allocate_as(theirs, &mut registers);
        lay_out_as(theirs, &mut registers);
        registers.for_each(|register| comparison.add(register));
    }
    let mut patches = Patches::of(pipeline.patch_vertices);
    patches.has_lower_left_origin = true;
    let mut all = ours.registers(patches).unwrap();
    // Mesa gives the size in bytes.
    if let Some([.., patch_bytes, _, start, _]) = mesa.get(1).map(|hull| &hull.lds_layout[..])
        && (1..=start + patch_bytes).contains(&(4 * lds_alloc::SIZE.get(all.lds_alloc)))
    {
        all.lds_alloc = lds_alloc::SIZE.replace(all.lds_alloc, 0) | (start + patch_bytes);
    }
    all.for_each(|register| comparison.add(register));
    comparison.finish(plainest, &DRIVER_S)
}

#[test]
#[ignore = "needs glslang and Mesa's r600 driver"]
fn our_pipelines_registers_are_those_of_mesa_s_command_stream() {
    let (samples, mut misses) = (pipelines::samples(env!("CARGO_TARGET_TMPDIR")), Misses::default());
    for chip in [Chip::Cypress, Chip::Rv730] {
        let mut plain = samples[0].clone();
        plain.spirv = ["plain.vert.spv", "plain.frag.spv"].map(|file| plain.spirv[0].with_file_name(file)).into();
        let chosen = [&plain].into_iter().chain(samples.iter().filter(|sample| sample.runs_on(chip)));
        let chosen: Vec<_> = chosen.collect();
        let drawn = draws::draw_all(&chosen, chip, "backports", "samples=4", &[], |pipeline| pipeline.spirv.len());
        for (sample, mesa) in chosen.iter().zip(&drawn).skip(1) {
            let found = match mesa[0].registers.is_empty() {
                true => vec!["Mesa cannot draw with it".into()],
                false => compare(sample, chip, mesa, &drawn[0][0]),
            };
            note_differences(found, chip, &sample.name, OF_PIPELINES, &mut misses);
        }
        println!("{chip}: {} pipelines compared", chosen.len() - 1);
    }
    misses.assert_are(OF_PIPELINES);
}
