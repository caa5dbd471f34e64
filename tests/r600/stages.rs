//! Hand-written pipelines in the simulator: what each stage is given, and each way in which one can corrupt memory.

use kiln_emulate::simulator::*;
use shaderkiln::internal::isa::*;
use shaderkiln::r600::check::{check, first_complaint};
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::registers::*;
use shaderkiln::r600::{Chip, Generation, Registers, Rule};

use crate::asm::*;

const RING: u32 = 17;

fn add(gpr: u32, chan: u32, a: Src, b: Src) -> Op {
    op(AluOp::AddInt, gpr, chan, &[a, b])
}

fn stage(code: &[u32], registers: &Registers) -> Stage {
    let mut machine = Machine::default();
    machine.resources.insert(RING, Resource::Ring);
    Stage::new(Simulator::new(code, registers).unwrap(), machine)
}

/// Primitive n has the id n, and its vertex m the index 10 n + m.
fn primitives(count: u32, vertices: u32) -> Vec<Primitive> {
    let vertex = |index| Vertex { index, ..Vertex::default() };
    (0..count).map(|id| Primitive { id, vertices: (10 * id..10 * id + vertices).map(vertex).collect() }).collect()
}

fn causes<const N: usize>(values: &[Value]) -> [Result<u32, Cause>; N] {
    std::array::from_fn(|place| values[place].map_err(|poison| poison.cause))
}

fn shaded(emission: &Emission) -> &Invocation {
    let Emission::Vertex { shaded, .. } = emission else { panic!("{emission:?} is no vertex") };
    shaded
}

fn position(emission: &Emission) -> [Result<u32, Cause>; 4] {
    causes(&shaded(emission).exports[&Target::Position])
}

/// Fetches four dwords of the ring into `gpr`, from the offset in a channel of `source`.
fn read_ring(asm: Asm, gpr: u32, [source, chan]: [u32; 2], bytes: u32) -> Asm {
    let place = [vtx0::SRC_CHAN.put(chan) | vtx0::FETCH_TYPE.put(fetch_type::NO_INDEX_OFFSET), 0, bytes, 0];
    let clause = if asm.chip.generation() == Generation::R600 { CfOp::Vtx } else { CfOp::Tex };
    asm.fetches(clause, &[flipped(fetch(FetchOp::Fetch, gpr, source, RING), place)])
}

/// An ES that writes R0, `geometry`, and a copy shader that exports its vertex and has `stream_out`.
struct WithGeometry {
    chip: Chip,
    geometry: Asm,
    registers: GeometryRegisters,
    capture: fn(Asm) -> Asm,
    stream_out: StreamOut,
    is_strip: bool,
}

impl WithGeometry {
    fn new(geometry: Asm) -> Self {
        let (chip, StageRegisters::Geometry(registers)) =
            (geometry.chip, geometry_registers(geometry.chip, |_| {}).stage)
        else {
            unreachable!()
        };
        Self { chip, geometry, registers, capture: |asm| asm, stream_out: StreamOut::default(), is_strip: false }
    }

    fn run(self, primitives: &[Primitive]) -> Result<Vec<Drawn>, FaultKind> {
        let (chip, mut vertex) = (self.chip, VertexRegisters::default());
        vertex.stream_out = self.stream_out;
        let all = [export_registers(chip), geometry_registers(chip, |all| *all = self.registers)];
        let offset = Asm::new(chip).alu([op(AluOp::AndInt, 2, X, &[r(0, X), literal(0x3FFF_FFFF)])]);
        let stages = vec![
            stage(&Asm::new(chip).memory(CfOp::MemRing, memory_type::WRITE, 0, 0, 0).end(), &all[0]),
            stage(&self.geometry.cf(CfOp::Nop, 0, 0).end(), &all[1]),
            stage(
                &(self.capture)(read_ring(offset, 1, [2, X], 0)).position(1),
                &registers_of(chip, StageRegisters::Vertex(vertex)),
            ),
        ];
        let mut draw = Draw::new(PipelineRegisters::new(&all.each_ref(), Patches::default()).unwrap(), stages);
        draw.is_strip_with_adjacency = self.is_strip;
        draw.run(primitives).map_err(|fault| fault.kind)
    }
}

/// Emits R2 as vertex `number` of a stream.
fn emit(asm: Asm, stream: u32, number: u32) -> Asm {
    let written = asm.alu([mov(3, X, literal(number))]).ring_write(stream as usize, 2, 3);
    written.emit(CfOp::EmitVertex, stream)
}

#[test]
fn a_geometry_shader_reads_the_vertex_at_each_offset() {
    let offsets = [[0, X], [0, Y], [0, W], [1, X], [1, Y], [1, Z]];
    for (chip, is_strip) in [(Chip::Rv730, false), (Chip::Cayman, false), (Chip::Cypress, true)] {
        for (vertex, offset) in (0..).zip(offsets) {
            let geometry = emit(read_ring(Asm::new(chip), 2, offset, 0), 0, 0);
            let drawn = WithGeometry { is_strip, ..WithGeometry::new(geometry) }.run(&primitives(70, 6)).unwrap();
            for (id, drawn) in (0..).zip(drawn) {
                let vertex = if is_strip && id % 2 == 1 { (vertex + 2) % 6 } else { vertex };
                assert_eq!(position(&drawn.runs[0][0])[0], Ok(10 * id + vertex), "{chip}");
            }
        }
    }
}

#[test]
fn what_a_primitive_or_its_ring_item_lacks_is_poison() {
    let read = |offset, bytes| {
        let geometry = emit(read_ring(Asm::new(Chip::Cypress), 2, offset, bytes), 0, 0);
        position(&WithGeometry::new(geometry).run(&primitives(2, 3)).unwrap()[0].runs[0][0])
    };
    assert_eq!(read([1, X], 0), [Err(Cause::Input); 4]);
    assert_eq!(read([0, Y], 12), [Ok(0), Err(Cause::Memory), Err(Cause::Memory), Err(Cause::Memory)]);
}

#[test]
fn each_instance_runs_with_its_number_and_only_active_lanes_emit() {
    let ids = Asm::new(Chip::Cypress).alu([mov(2, X, r(0, Z)), mov(2, Y, r(1, W))]);
    let geometry = emit(emit(ids, 0, 0).push_if(r(1, W)), 0, 1).emit(CfOp::CutVertex, 0).pop();
    for reads_primitive_id in [true, false] {
        let mut pipeline = WithGeometry::new(geometry.clone());
        pipeline.registers.instance_cnt = gs_instance_cnt::ENABLE.mask() | gs_instance_cnt::CNT.put(2);
        pipeline.registers.reads_primitive_id = reads_primitive_id;
        let [first, second] = &pipeline.run(&primitives(4, 3)).unwrap()[3].runs[..] else { panic!() };
        assert_eq!((first.len(), second.len(), &second[2]), (1, 3, &Emission::Cut(0)));
        assert_eq!(position(&second[1])[..2], [if reads_primitive_id { Ok(3) } else { Err(Cause::Input) }, Ok(1)]);
    }
}

#[test]
fn a_geometry_shader_stays_within_its_item_and_its_vertices() {
    let run = |geometry| WithGeometry::new(geometry).run(&primitives(1, 3));
    let start = || Asm::new(Chip::Cypress).alu([mov(2, X, literal(7))]);
    let four = (0..4).fold(start(), |asm, number| emit(asm, 0, number));
    assert_eq!(run(four.clone()).unwrap()[0].runs[0].len(), 4);
    assert_eq!(run(four.emit(CfOp::EmitCutVertex, 0)), Err(FaultKind::TooManyVertices));
    assert_eq!(run(emit(start(), 0, 4)), Err(FaultKind::RingOverrun));
    assert_eq!(run(emit(start(), 1, 0)), Err(FaultKind::RingOverrun));
    assert!(matches!(run(start().ring_write(0, 2, 3)), Err(FaultKind::PoisonedAddress(_))));
    // A write comes before its emit, and a vertex has only what was written for it.
    let late = run(emit(emit(start(), 0, 0), 0, 0)).unwrap();
    assert_eq!(
        [0, 1].map(|vertex| position(&late[0].runs[0][vertex])[0]),
        [Err(Cause::Unacknowledged), Err(Cause::Unsent)]
    );
}

#[test]
fn a_stream_has_its_own_part_of_the_ring_and_its_own_buffers() {
    let run = |capture, stride| {
        let first = emit(Asm::new(Chip::Cypress).alu([mov(2, Y, literal(5))]), 0, 0);
        let mut pipeline =
            WithGeometry { capture, ..WithGeometry::new(emit(first.alu([mov(2, Y, literal(6))]), 2, 0)) };
        (pipeline.registers.vertex_item_sizes[2], pipeline.registers.ring_item_size) = (4, 32);
        (pipeline.stream_out.buffers, pipeline.stream_out.strides[3]) = (1 << (4 * 2 + 3), stride);
        pipeline.run(&primitives(1, 3))
    };
    fn in_later_streams(asm: Asm) -> Asm {
        asm.alu([op(AluOp::LshrInt, 2, Y, &[r(0, X), literal(30)])])
            .push_if(r(2, Y))
            .stream_out([2, 3], 1, 1, 0b10)
            .pop()
    }
    let drawn = run(in_later_streams, 3).unwrap();
    let [first, second] = [0, 1].map(|vertex| &shaded(&drawn[0].runs[0][vertex]).captured[3]);
    assert_eq!((first.len(), causes(second)), (0, [Err(Cause::Unsent), Err(Cause::Unsent), Ok(6)]));
    assert_eq!(position(&drawn[0].runs[0][0])[1], Ok(5));
    assert_eq!(run(in_later_streams, 2), Err(FaultKind::StreamOutOverrun));
    assert_eq!(run(|asm| asm.stream_out([2, 3], 1, 1, 0b10), 3), Err(FaultKind::StreamOutOverrun));
}

#[test]
fn the_opening_cut_of_the_first_generation_is_no_event() {
    for (chip, events) in [(Chip::Rv610, 1), (Chip::Rv730, 2)] {
        let geometry = emit(Asm::new(chip).emit(CfOp::CutVertex, 0), 0, 0);
        assert_eq!(WithGeometry::new(geometry).run(&primitives(1, 3)).unwrap()[0].runs[0].len(), events);
    }
}

/// Two isoline patches of two vertices share a group. The LS leaves index and index + 100 at dword 2 x its place. The
/// HS sends `factors`, and the evaluation shader exports u, the patch's id, and the dwords at 4 x its place + 2 and + 3.
fn tessellate(factors: &[u32], lds_dwords: u32) -> Result<Vec<Drawn>, FaultKind> {
    let (chip, times) = (Chip::Cypress, |gpr, chan, a, by| op(AluOp::MulUint24, gpr, chan, &[a, literal(by)]));
    let pair = lds(LdsOp::WriteRel, &[r(1, X), r(0, X), r(1, Y)]).flip(alu1::LDS_OFFSET_0.mask());
    let local = Asm::new(chip).alu([times(1, X, r(0, Y), 8), add(1, Y, r(0, X), literal(100)), pair]);
    let send = |asm: Asm, &byte: &u32| {
        let address = [times(1, X, r(0, Y), 8), add(1, X, r(1, X), r(0, W)), add(1, X, r(1, X), literal(byte))];
        asm.alu(address).alu([add(1, Y, r(0, X), literal(byte))]).write_factor(1)
    };
    let hull = factors.iter().fold(Asm::new(chip), send);
    let addresses = [times(1, X, r(0, Z), 16), add(1, Y, r(1, X), literal(12)), add(1, X, r(1, X), literal(8))];
    let both = vec![mov(2, Z, r(sel::LDS_QUEUE_A_POP, X)), mov(2, W, r(sel::LDS_QUEUE_B_POP, X))];
    let read =
        Asm::new(chip).alu(addresses).clause(CfAluOp::Plain, &[vec![lds(LdsOp::Read2Ret, &[r(1, X), r(1, Y)])], both]);
    let evaluation = read.alu([mov(2, X, r(0, X)), mov(2, Y, r(0, W))]);
    let all = [
        registers_of(chip, StageRegisters::Local(Default::default())),
        hull_registers(chip),
        evaluation_registers(chip),
    ];
    let codes = [local.cf(CfOp::Nop, 0, 0).end(), hull.end(), evaluation.position(2)];
    let mut registers = PipelineRegisters::new(&all.each_ref(), Patches::of(2)).unwrap();
    registers.ls_hs_config = ls_hs_config::NUM_PATCHES.replace(registers.ls_hs_config, 2);
    registers.lds_alloc = lds_dwords;
    let mut draw = Draw::new(registers, codes.iter().zip(&all).map(|(code, own)| stage(code, own)).collect());
    draw.domain_points = vec![[7, 0], [8, 0]];
    draw.run(&primitives(4, 2)).map_err(|fault| fault.kind)
}

#[test]
fn the_patches_of_a_group_share_the_lds() {
    for (id, drawn) in (0..).zip(tessellate(&[0, 4], 8).unwrap()) {
        assert_eq!(drawn.factors, [Ok(id), Ok(id + 4)]);
        assert_eq!(position(&drawn.runs[0][1]), [8, id, 10 * id + 1, 10 * id + 101].map(Ok));
    }
}

#[test]
fn a_patch_stays_within_its_lds_and_has_every_factor() {
    assert_eq!(tessellate(&[0, 4], 7), Err(FaultKind::WriteOutOfRange));
    assert_eq!(tessellate(&[4], 8), Err(FaultKind::Illegal(Rule::FactorMissing)));
    assert_eq!(tessellate(&[0, 4, 8], 8), Err(FaultKind::StrayFactor));
}

#[test]
fn the_registers_must_enable_the_stages_that_are_there() {
    let (registers, code) = (vertex_registers(Chip::Cypress), Asm::new(Chip::Cypress).position(0));
    let run = |change: fn(&mut PipelineRegisters)| {
        let mut all = PipelineRegisters::new(&[&registers], Patches::default()).unwrap();
        change(&mut all);
        let drawn = Draw::new(all, vec![stage(&code, &registers)]).run(&primitives(3, 1));
        drawn.map(|drawn| position(&drawn[2].runs[0][0])[2]).map_err(|fault| fault.kind)
    };
    assert_eq!(run(|_| {}), Ok(Err(Cause::Input)));
    assert_eq!(run(|all| (all.gs_mode, all.primitive_id_en) = (1, 1)), Ok(Ok(2)));
    assert_eq!(run(|all| all.gs_mode = 3), Err(FaultKind::WrongStage));
    assert_eq!(run(|all| all.shader_stages_en = shader_stages_en::VS_EN.put(1)), Err(FaultKind::WrongStage));
}

#[test]
fn each_stage_has_only_its_own_instructions() {
    let chip = Chip::Cypress;
    let stages = [
        ("VS", vertex_registers(chip)),
        ("evaluation", evaluation_registers(chip)),
        ("ES", export_registers(chip)),
        ("GS", geometry_registers(chip, |_| {})),
        ("LS", registers_of(chip, StageRegisters::Local(Default::default()))),
        ("HS", hull_registers(chip)),
    ];
    let start = || Asm::new(chip);
    let samples: [(Asm, Rule, &[&str]); 8] = [
        (start().emit(CfOp::EmitVertex, 0), Rule::StageInstruction, &["GS"]),
        (start().ring_write(0, 0, 0), Rule::StageInstruction, &["ES", "GS"]),
        (start().ring_write(1, 0, 0), Rule::StageInstruction, &["GS"]),
        (start().stream_out([0, 0], 0, 0, 1), Rule::StageInstruction, &["VS", "evaluation"]),
        (start().write_factor(0), Rule::StageInstruction, &["HS"]),
        (start().cf(CfOp::CallFs, 0, 0), Rule::StageInstruction, &["VS", "ES", "LS"]),
        (
            start().alu([lds(LdsOp::Write, &[r(0, X), r(0, Y)])]),
            Rule::StageInstruction,
            &["VS", "ES", "GS", "LS", "HS"],
        ),
        (
            start().export(CfOp::ExportDone, export_type::PARAMETER, 0, 0, XYZW),
            Rule::ExportTarget,
            &["VS", "evaluation"],
        ),
    ];
    for (number, (asm, rule, allowed)) in samples.into_iter().enumerate() {
        let code = asm.cf(CfOp::Nop, 0, 0).end();
        let passes = |registers: &Registers| {
            let mut passes = true;
            check(&code, chip, Some(registers), |complaint| passes &= complaint.rule != rule);
            passes
        };
        let passing: Vec<_> = stages.iter().filter(|(_, registers)| passes(registers)).map(|(name, _)| *name).collect();
        assert_eq!(passing, allowed, "sample {number}");
    }
}

#[test]
fn only_a_copy_shader_may_export_inside_an_if() {
    let nested = |asm: Asm| {
        let position =
            asm.push_if(r(0, X)).export(CfOp::ExportDone, export_type::POSITION, export_base::POSITION, 1, XYZW);
        let code =
            position.export(CfOp::ExportDone, export_type::PARAMETER, 0, 0, NONE).pop().cf(CfOp::Nop, 0, 0).end();
        first_complaint(&code, Chip::Cypress, Some(&vertex_registers(Chip::Cypress)))
            .map_err(|complaint| complaint.rule)
    };
    let fetched = |asm| read_ring(asm, 1, [0, X], 0);
    assert_eq!(nested(fetched(Asm::new(Chip::Cypress))), Ok(()));
    assert_eq!(nested(fetched(Asm::new(Chip::Cypress).cf(CfOp::CallFs, 0, 0))), Err(Rule::ExportInControlFlow));
}

#[test]
fn streams_and_factors_are_listed() {
    let code = Asm::new(Chip::Cayman).ring_write(3, 2, 1).emit(CfOp::EmitVertex, 3).stream_out([2, 1], 5, 4, 0b110);
    let expected = "\
0000  MEM_RING3 [0+R1.x], R2.xyzw size=4095
0001  EMIT_VERTEX stream=3
0002  MEM_STREAM stream2 buffer1[5], R4._yz_
0003  GDS @6 count=1
0006          TF_WRITE         R0.____, R1.xy__
0004  END
";
    assert_eq!(disassemble(&code.write_factor(1).end(), Chip::Cayman).to_string(), expected);
}
