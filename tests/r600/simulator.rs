//! Hand-written programs for what Mesa's code in the corpus does not reach, and for each kind of poison.

use kiln_emulate::simulator::*;
use kiln_emulate::texture::{Dimension, Sampler, Shape, Texture};
use shaderkiln::internal::isa::*;
use shaderkiln::r600::registers::resources;
use shaderkiln::r600::{Chip, Registers, Rule};

use crate::asm::*;

fn cypress() -> Asm {
    Asm::new(Chip::Cypress)
}

/// R2 of `count` vertices, whose index is in R0.x.
fn run_with(asm: Asm, registers: &Registers, machine: &mut Machine, count: u32) -> Result<Vec<[Value; 4]>, FaultKind> {
    let vertices: Vec<_> = (0..count).map(|index| Vertex { index, ..Vertex::default() }).collect();
    let outcome =
        Simulator::new(&asm.position(2), registers).and_then(|program| program.run_vertices(machine, &vertices));
    Ok(outcome
        .map_err(|fault| fault.kind)?
        .invocations
        .iter()
        .map(|vertex| vertex.exports[&Target::Position])
        .collect())
}

/// R2.x of each vertex.
fn run(asm: Asm, count: u32) -> Result<Vec<Result<u32, Cause>>, FaultKind> {
    let mut registers = vertex_registers(asm.chip);
    registers.scratch_dwords = 16;
    let results = run_with(asm, &registers, &mut Machine::default(), count)?;
    Ok(results.into_iter().map(|[x, ..]| x.map_err(|poison| poison.cause)).collect())
}

fn add(gpr: u32, chan: u32, a: Src, b: Src) -> Op {
    op(AluOp::AddInt, gpr, chan, &[a, b])
}

/// Sums the odd numbers up to the vertex's index, with a break and a continue.
pub fn sum_of_odd_numbers(chip: Chip) -> Asm {
    let (count, zero) = (r(3, X), r(sel::ZERO, X));
    let start = Asm::new(chip).alu([mov(2, X, zero), mov(3, X, zero)]).cf(CfOp::LoopStartDx10, 15, 0);
    let step = [add(3, X, count, r(sel::ONE_INT, X)), op(AluOp::SetgtInt, 4, X, &[count, r(0, X)])];
    let broken = start.alu(step).push_if(r(4, X)).cf(CfOp::Jump, 7, 1).cf(CfOp::LoopBreak, 14, 0).pop();
    let parity =
        broken.alu([op(AluOp::AndInt, 4, X, &[count, r(sel::ONE_INT, X)])]).push_if(r(4, X)).cf(CfOp::Jump, 10, 0);
    let continued = parity.cf(CfOp::Else, 13, 1).cf(CfOp::LoopContinue, 14, 0).pop();
    continued.alu([add(2, X, r(2, X), count)]).cf(CfOp::LoopEnd, 2, 0)
}

#[test]
fn lanes_leave_a_loop_in_their_own_time() {
    for chip in [Chip::Rv610, Chip::Rv730, Chip::Cypress, Chip::Cayman] {
        let squares: Vec<_> = (0..70u32).map(|index| Ok(index.div_ceil(2).pow(2))).collect();
        assert_eq!(run(sum_of_odd_numbers(chip), 70), Ok(squares), "{chip}");
    }
}

#[test]
fn a_small_stack_a_missing_pop_and_an_endless_loop_are_faults() {
    let mut registers = vertex_registers(Chip::Cypress);
    registers.resources = resources::STACK_SIZE.replace(registers.resources, 1);
    let overflow = run_with(sum_of_odd_numbers(Chip::Cypress), &registers, &mut Machine::default(), 1);
    assert_eq!(overflow, Err(FaultKind::Illegal(Rule::StackSize)));
    assert_eq!(run(cypress().push_if(r(0, X)), 2), Err(FaultKind::Illegal(Rule::Unbalanced)));
    assert_eq!(run(cypress().cf(CfOp::LoopStartDx10, 2, 0).cf(CfOp::LoopEnd, 1, 0), 1), Err(FaultKind::LoopLimit));
    let mut machine = Machine::default();
    machine.step_limit = 100;
    assert_eq!(
        run_with(cypress().cf(CfOp::Nop, 0, 0).cf(CfOp::Pop, 0, 0), &registers, &mut machine, 1),
        Err(FaultKind::StepLimit)
    );
}

#[test]
fn a_group_reads_before_it_writes_and_derives_its_slots() {
    let groups =
        [vec![mov(3, X, literal(1)), mov(4, X, literal(2))], vec![mov(3, X, r(sel::PS, X)), mov(4, X, r(3, X))]];
    let swapped = cypress().clause(CfAluOp::Plain, &groups).alu([op(AluOp::SubInt, 2, X, &[r(3, X), r(4, X)])]);
    assert_eq!(run(swapped, 1), Ok(vec![Ok(1)]));
}

#[test]
fn what_the_hardware_leaves_undefined_is_poison() {
    let (index, out) = (r(0, X), |source| mov(2, X, source));
    let dot = (0..4).map(|chan| op(AluOp::Dot4, 3, chan, &[index, index])).collect();
    let samples = [
        (cypress().alu([out(r(5, X))]), Cause::Unwritten),
        (cypress().alu([mov(16, X, index), out(r(16, X))]), Cause::PastGprs),
        (cypress().alu([mov(3, X, index)]).alu([out(r(sel::PV, X))]), Cause::ClauseState),
        (cypress().alu([mov(127, X, index)]).alu([out(r(127, X))]), Cause::ClauseState),
        (cypress().alu([bare(AluOp::MovaInt, &[index])]).alu([out(relative(0, X))]), Cause::ClauseState),
        (cypress().clause(CfAluOp::Plain, &[dot, vec![out(r(sel::PV, Y))]]), Cause::NoResult),
        (cypress().alu([out(r(sel::KCACHE1, X))]), Cause::Constant),
        (cypress().alu([op(AluOp::Sin, 2, X, &[float(2.0)])]), Cause::Operand),
        (cypress().alu([op(AluOp::FltToInt, 2, X, &[float(2.5)])]), Cause::Operand),
        (cypress().fetches(CfOp::Tex, &[fetch(FetchOp::Fetch, 2, 0, 9)]), Cause::Resource),
    ];
    for (asm, cause) in samples {
        assert_eq!(run(asm, 1), Ok(vec![Err(cause)]));
    }
    let branch = run(cypress().push_if(r(5, X)).pop(), 1).unwrap_err().to_string();
    assert_eq!(branch, "a branch or a kill depends on a register that was never written, read at word 8");
}

#[test]
fn each_lane_indexes_registers_with_its_own_ar() {
    for (chip, load) in [(Chip::R600, AluOp::MovaGprInt), (Chip::Latte, AluOp::MovaInt), (Chip::Cayman, AluOp::MovaInt)]
    {
        let filled = Asm::new(chip).alu([mov(4, X, literal(10)), mov(5, X, literal(20))]);
        let bumped = add(4, X, relative(4, X), r(sel::ONE_INT, X)).flip(alu1::DST_REL.mask());
        let asm = filled.alu([bare(load, &[r(0, X)]), bumped]).alu([op(AluOp::SubInt, 2, X, &[r(5, X), r(4, X)])]);
        assert_eq!(run(asm, 2), Ok(vec![Ok(9), Ok(11)]), "{chip}");
    }
}

#[test]
fn scratch_memory_is_read_only_after_its_write_is_acknowledged() {
    let last_element = [0, export1::ARRAY_SIZE.put(3)];
    let flags = mem_read0::ELEM_SIZE.mask() | mem_read0::UNCACHED.mask() | mem_read0::INDEXED.mask();
    let read = flipped(fetch(FetchOp::Memory, 2, 0, 0), [flags, 0, mem_read2::ARRAY_SIZE.put(3), 0]);
    let both = memory_type::INDEXED | memory_type::ACKNOWLEDGED;
    for chip in [Chip::Rv770, Chip::Cedar, Chip::Cayman] {
        let written = Asm::new(chip).memory(CfOp::MemScratch, both, 0, 0, 0).flip(last_element);
        assert_eq!(run(written.clone().fetches(CfOp::Tex, &[read]), 1), Ok(vec![Err(Cause::Unacknowledged)]));
        let waited = written.cf(CfOp::WaitAck, 0, 0).fetches(CfOp::Tex, &[read]);
        assert_eq!(run(waited.clone(), 3), Ok(vec![Ok(0), Ok(1), Ok(2)]));
        assert_eq!(run(waited, 5), Err(FaultKind::WriteOutOfRange));
    }
    let written = Asm::new(Chip::R600).memory(CfOp::MemScratch, memory_type::WRITE, 1, 0, 0);
    let read = written.memory(CfOp::MemScratch, both, 0, 2, 0).flip(last_element);
    assert_eq!(run(read, 2), Ok(vec![Err(Cause::Memory), Ok(1)]));
}

#[test]
fn an_index_register_moves_a_bank_and_the_constant_file_stands_in_for_banks() {
    let mut machine = Machine::default();
    (0..3).for_each(|bank| machine.bind_uniforms(Some(bank), bank as u32, vec![bank as u32 + 50]));
    machine.constant_file = (0..32).collect();
    let loaded = cypress().alu([bare(AluOp::MovaInt, &[literal(2)]), bare(AluOp::SetCfIdx1, &[])]);
    let indexed =
        loaded.extended(cf_alu_extended0::BANK_INDEX_MODE0.put(cf_index::IDX1)).alu([mov(2, X, r(sel::KCACHE0, X))]);
    assert_eq!(run_with(indexed, &vertex_registers(Chip::Cypress), &mut machine, 1).unwrap()[0][0], Ok(52));

    let mut registers = vertex_registers(Chip::Latte);
    registers.constant_file = true;
    let from_file =
        Asm::new(Chip::Latte).alu([bare(AluOp::MovaInt, &[r(0, X)]), mov(2, X, relative(sel::CONSTANT_FILE + 2, Y))]);
    assert_eq!(run_with(from_file, &registers, &mut machine, 2).unwrap()[1][0], Ok(13));
}

#[test]
fn a_fetch_shader_converts_and_routes_attributes() {
    let format = vtx1::DATA_FORMAT.put(data_format::XY16 ^ data_format::XYZW32_FLOAT) | vtx1::SIGNED.mask();
    let swapped = vtx2::OFFSET.put(4) | vtx2::ENDIAN_SWAP.put(endian_swap::IN_16);
    let attribute = flipped(fetch(FetchOp::Semantic, 0, 0, 160), [0, format, swapped, 0]);
    let fetch_shader = Asm::new(Chip::Latte).fetches(CfOp::Vtx, &[attribute]).cf(CfOp::Return, 0, 0).lay_out();
    let main = Asm::new(Chip::Latte).cf(CfOp::CallFs, 0, 0).position(1);
    let simulator =
        Simulator::new(&main, &vertex_registers(Chip::Latte)).unwrap().with_fetch_shader(&fetch_shader).unwrap();
    let mut machine = Machine::default();
    machine.buffers.push(vec![0, 0, 0, u32::from_le_bytes([0x7F, 0xFF, 0x80, 0x00])]);
    machine.resources.insert(160, Resource::Buffer { buffer: 0, stride: 8 });
    let outcome = simulator.run_vertices(&mut machine, &[Vertex { index: 1, ..Vertex::default() }]).unwrap();
    assert_eq!(
        outcome.invocations[0].exports[&Target::Position],
        [1f32, -1.0, 0.0, 1.0].map(|part| Ok(part.to_bits()))
    );
}

#[test]
fn helpers_and_killed_pixels_still_feed_derivatives() {
    let mut quad = Quad::default();
    quad.parameters.insert(0, [0f32, 3.0, 5.0].map(|corner| [corner.to_bits(); 4]));
    for (number, pixel) in quad.pixels.iter_mut().enumerate() {
        (pixel.barycentrics[1], pixel.helper) = ([(number % 2) as f32, (number / 2) as f32], number == 2);
    }
    let weight = |chan| r(0, 1 - chan % 2);
    let interpolate = (0..4).map(|chan| op(AluOp::InterpXy, 0, chan, &[weight(chan), r(sel::PARAMETER, chan)]));
    for asm in [Asm::new(Chip::Rv730), cypress().group(interpolate)] {
        let registers = pixel_registers(asm.chip, |_| {});
        let killed = asm.alu([bare(AluOp::Kille, &[r(0, X), float(3.0)])]);
        let code = killed.fetches(CfOp::Tex, &[fetch(FetchOp::GetGradientsH, 1, 0, 0)]).colour(1);
        let outcome =
            Simulator::new(&code, &registers).unwrap().run_quads(&mut Machine::default(), &[quad.clone()]).unwrap();
        assert!(outcome.invocations.iter().map(|pixel| pixel.killed).eq([false, true, true, false]));
        assert_eq!(outcome.invocations[3].exports[&Target::Colour(0)][1], Ok(3f32.to_bits()));
    }
}

#[test]
fn evergreen_gathers_in_another_order_than_cayman() {
    let mut machine = Machine::default();
    let numbered = |at: kiln_emulate::texture::Address| [(at.position[0] + 2 * at.position[1]) as u32; 4];
    machine.bind_texture(0, Texture::from_fn(Shape::new(Dimension::D2, [2, 2, 1]), numbered));
    machine.samplers.insert(0, Sampler::default());
    for (chip, texels) in [(Chip::Cayman, [2, 3, 1, 0]), (Chip::Cypress, [1, 2, 3, 0])] {
        let centre = Asm::new(chip).alu([X, Y].map(|chan| mov(3, chan, r(sel::HALF, X))));
        let gather = centre.fetches(CfOp::Tex, &[fetch(FetchOp::Gather4, 2, 3, 0)]);
        assert_eq!(run_with(gather, &vertex_registers(chip), &mut machine, 1), Ok(vec![texels.map(Ok)]));
    }
}

const THREADS: u32 = 100;

/// Runs one workgroup, and gives the buffer behind RAT 0.
fn dispatch(asm: Asm) -> Result<Vec<u32>, FaultKind> {
    let mut machine = Machine::default();
    machine.buffers.push(vec![0; THREADS as usize + 1]);
    machine.rats.insert(0, Rat::Buffer(0));
    machine.resources.insert(0, Resource::Buffer { buffer: 0, stride: 4 });
    machine.resources.insert(160, Resource::Returns(0));
    let registers = compute_registers(asm.chip, [THREADS, 1, 1], THREADS);
    Simulator::new(&asm.end(), &registers).unwrap().dispatch(&mut machine, [1; 3]).map_err(|fault| fault.kind)?;
    Ok(machine.buffers.remove(0))
}

fn rat(asm: Asm, op: RatOp, kind: u32, gpr: u32, index_gpr: u32) -> Asm {
    let base = export0::RAT_INST.put(op.number(asm.chip.generation()));
    asm.memory(CfOp::MemRat, memory_type::INDEXED | kind, base, gpr, index_gpr)
}

#[test]
fn waves_see_each_other_s_lds_writes_only_after_a_barrier() {
    let reversal = |chip, barrier: AluOp| {
        let write = [
            op(AluOp::LshlInt, 3, X, &[r(0, X), literal(2)]),
            lds(LdsOp::Write, &[r(3, X), r(0, X)]),
            bare(barrier, &[]),
        ];
        let mirrored = op(AluOp::SubInt, 3, X, &[literal(4 * (THREADS - 1)), r(3, X)]);
        let read = [mirrored, lds(LdsOp::ReadRet, &[r(3, X)]), mov(2, X, r(sel::LDS_QUEUE_A_POP, X))];
        dispatch(rat(Asm::new(chip).alu(write).alu(read), RatOp::StoreTyped, 0, 2, 0))
    };
    for chip in [Chip::Cedar, Chip::Cayman] {
        assert_eq!(reversal(chip, AluOp::GroupBarrier), Ok((0..THREADS).rev().chain([0]).collect()));
        assert!(matches!(reversal(chip, AluOp::Nop), Err(FaultKind::PoisonedStore(_))));
    }
}

#[test]
fn an_atomic_returns_its_value_once_it_and_the_one_before_are_acknowledged() {
    let tickets = |before, wait| {
        let lane = [X, Y].into_iter().zip([AluOp::Mbcnt32loAccumPrevInt, AluOp::Mbcnt32hiInt]);
        let counted = cypress().group(lane.map(|(chan, count)| op(count, 5, chan, &[r(sel::MINUS_ONE_INT, X)])));
        let operands = counted.alu([mov(3, X, r(sel::ONE_INT, X)), mov(3, Y, r(5, X)), mov(4, X, literal(THREADS))]);
        let unread = rat(operands, RatOp::NopRet, memory_type::ACKNOWLEDGED, 3, 0).cf(before, 0, 0);
        let added = rat(unread, RatOp::AddRet, memory_type::ACKNOWLEDGED, 3, 4).cf(wait, 0, 0);
        dispatch(rat(added.fetches(CfOp::Tex, &[fetch(FetchOp::Fetch, 2, 5, 160)]), RatOp::StoreTyped, 0, 2, 0))
    };
    assert_eq!(tickets(CfOp::WaitAck, CfOp::WaitAck), Ok((0..=THREADS).collect()));
    for result in [tickets(CfOp::WaitAck, CfOp::Nop), tickets(CfOp::Nop, CfOp::WaitAck)] {
        assert!(matches!(result, Err(FaultKind::PoisonedStore(_))));
    }
}

#[test]
fn a_store_is_read_back_only_once_it_is_acknowledged() {
    let read_back = |kind, wait| {
        let stored = rat(cypress(), RatOp::StoreTyped, kind, 0, 0).cf(wait, 0, 0);
        dispatch(rat(stored.fetches(CfOp::Tex, &[fetch(FetchOp::Fetch, 2, 0, 0)]), RatOp::StoreTyped, 0, 2, 0))
    };
    assert_eq!(read_back(memory_type::ACKNOWLEDGED, CfOp::WaitAck), Ok((0..THREADS).chain([0]).collect()));
    for result in [read_back(memory_type::ACKNOWLEDGED, CfOp::Nop), read_back(0, CfOp::WaitAck)] {
        assert!(matches!(result, Err(FaultKind::PoisonedStore(poison)) if poison.cause == Cause::Unacknowledged));
    }
}
