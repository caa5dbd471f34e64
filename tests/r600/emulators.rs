//! For each form that Cemu lacks, a legal program that has it and a sibling that has not.

use shaderkiln::internal::isa::*;
use shaderkiln::r600::Chip;
use shaderkiln::r600::check::{EmulatorGap, check, emulator_gaps};

use crate::asm::*;

fn latte() -> Asm {
    Asm::new(Chip::Latte)
}

fn groups(groups: &[Vec<Op>]) -> Vec<u32> {
    latte().clause(CfAluOp::Plain, groups).colour(0)
}

fn alone(operation: AluOp, sources: &[Src]) -> Vec<u32> {
    groups(&singly([op(operation, 0, X, sources)]))
}

fn fetched(clause: CfOp, fetches: &[[u32; 4]]) -> Vec<u32> {
    latte().fetches(clause, fetches).colour(0)
}

fn gaps(code: &[u32]) -> Vec<EmulatorGap> {
    check(code, Chip::Latte, None, |complaint| assert!(complaint.rule.is_caution(), "{complaint}"));
    let mut found = Vec::new();
    emulator_gaps(code, |_, gap| found.push(gap));
    found
}

/// `program` has the form if it is told to.
#[track_caller]
fn assert_found(gap: EmulatorGap, program: impl Fn(bool) -> Vec<u32>) {
    assert_eq!([gaps(&program(true)), gaps(&program(false))], [vec![gap], vec![]]);
}

#[test]
fn missing_opcodes() {
    let x = r(1, X);
    for lacking in [AluOp::Ceil, AluOp::MulhiUint, AluOp::MulhiInt, AluOp::RecipUint, AluOp::MuladdIeeeM2] {
        let operands = |op: AluOp| vec![x; op.sources()];
        assert_found(EmulatorGap::AluOpcode, |has| {
            let op = if has { lacking } else { AluOp::Floor };
            alone(op, &operands(op))
        });
    }
    assert_found(EmulatorGap::LogicalShift, |has| alone(if has { AluOp::LshrInt } else { AluOp::AshrInt }, &[x, x]));
    assert_found(EmulatorGap::ControlFlowOpcode, |has| {
        fetched(if has { CfOp::Vtx } else { CfOp::Tex }, &[fetch(FetchOp::Fetch, 0, 1, 0)])
    });
    assert_found(EmulatorGap::FetchOpcode, |has| {
        fetched(CfOp::Tex, &[fetch(if has { FetchOp::SampleCLb } else { FetchOp::SampleC }, 0, 1, 0)])
    });
}

#[test]
fn a_burst_of_parameters_but_not_of_colours() {
    let burst = [0, export1::BURST_COUNT.on(Chip::Latte.generation()).put(1)];
    assert_found(EmulatorGap::VertexExportBurst, |has| {
        let (asm, kind) = match has {
            true => {
                let position = latte().export(CfOp::ExportDone, export_type::POSITION, export_base::POSITION, 1, XYZW);
                (position, export_type::PARAMETER)
            }
            false => (latte(), export_type::PIXEL),
        };
        asm.export(CfOp::ExportDone, kind, 0, 1, XYZW).flip(burst).end()
    });
}

#[test]
fn a_cube_lane_that_is_only_forwarded() {
    assert_found(EmulatorGap::UnwrittenCubeLane, |has| {
        let lane =
            |(slot, a, b)| op(AluOp::Cube, 2, slot, &[r(1, a), r(1, b)]).flip(alu1::WRITE.flag(has && slot == Z));
        let cube = [(X, Z, Y), (Y, Z, X), (Z, X, Z), (W, Y, Z)].map(lane);
        groups(&[cube.to_vec(), vec![mov(0, X, r(sel::PV, Z))]])
    });
}

#[test]
fn a_previous_scalar_whose_register_an_earlier_slot_overwrites() {
    let program = |written, overwritten, reader| {
        let mut second = [(written, mov(overwritten, written, r(1, X))), (reader, mov(0, reader, r(sel::PS, X)))];
        second.sort_by_key(|&(slot, _)| slot);
        groups(&[vec![op(AluOp::RecipIeee, 2, written, &[r(1, X)])], second.map(|(_, op)| op).to_vec()])
    };
    assert_found(EmulatorGap::OverwrittenPreviousScalar, |has| program(Y, if has { 2 } else { 3 }, Z));
    assert_found(EmulatorGap::OverwrittenPreviousScalar, |has| program(if has { Y } else { X }, 2, Z));
    assert_found(EmulatorGap::OverwrittenPreviousScalar, |has| program(Y, 2, if has { W } else { X }));
}

#[test]
fn a_relative_read_after_a_write_in_its_group() {
    assert_found(EmulatorGap::OverwrittenArray, |has| {
        let (write, read) = (mov(4, X, r(1, Y)), mov(0, Y, relative(4, if has { X } else { Z })));
        groups(&[vec![bare(AluOp::MovaInt, &[r(1, X)])], vec![write, read]])
    });
}

#[test]
fn an_inline_integer_of_the_wrong_type() {
    let (one, minus_one) = (r(sel::ONE_INT, X), r(sel::MINUS_ONE_INT, X));
    let found = EmulatorGap::InlineInteger;
    assert_found(found, |has| alone(AluOp::SetgtUint, &[r(1, X), if has { minus_one } else { one }]));
    assert_found(found, |has| alone(if has { AluOp::Add } else { AluOp::AddInt }, &[r(1, X), one]));
    assert_found(found, |has| {
        groups(&singly([mov(0, X, one), op(if has { AluOp::Floor } else { AluOp::FltToInt }, 0, Y, &[r(1, X)])]))
    });
}

#[test]
fn offsets_and_constant_selects_in_fetches() {
    assert_found(EmulatorGap::FetchOffset, |has| {
        fetched(CfOp::Tex, &[flipped(fetch(FetchOp::Fetch, 0, 1, 0), [0, 0, vtx2::OFFSET.put(48 * u32::from(has)), 0])])
    });
    let zero_in_w = |has| [0, 0, tex2::SRC_SWIZZLE.put(swizzle::pack([0, 0, 0, if has { 7 } else { 0 }])), 0];
    assert_found(EmulatorGap::ConstantSelect, |has| {
        fetched(CfOp::Tex, &[flipped(fetch(FetchOp::SampleCL, 0, 1, 0), zero_in_w(has))])
    });
    assert_found(EmulatorGap::ConstantSelect, |has| {
        let across = flipped(fetch(FetchOp::SetGradientsH, 0, 1, 0), zero_in_w(has));
        fetched(CfOp::Tex, &[across, fetch(FetchOp::SetGradientsV, 0, 2, 0), fetch(FetchOp::SampleG, 0, 3, 0)])
    });
}

/// A fetch from R1 to R0, with these selects in place of xyzw.
fn selecting(op: FetchOp, sources: [u8; 4], destinations: [u8; 4]) -> Vec<u32> {
    let [sources, destinations] = [sources, destinations].map(|selects| swizzle::pack(selects) ^ swizzle::pack(XYZW));
    let flips = [0, fetch1::DST_SWIZZLE.put(destinations), tex2::SRC_SWIZZLE.put(sources), 0];
    fetched(CfOp::Tex, &[flipped(fetch(op, 0, 1, 0), flips)])
}

#[test]
fn constant_selects_in_each_kind_of_fetch() {
    use FetchOp::*;
    for (op, lane) in [(SampleC, 3), (SampleCLz, 0), (GetLod, 1), (GetGradientsV, 2), (SetCubemapIndex, 0)] {
        let mut sources = XYZW;
        sources[lane] = swizzle::ONE as u8;
        assert_found(EmulatorGap::ConstantSelect, |has| selecting(if has { op } else { Sample }, sources, XYZW));
    }
    assert_found(EmulatorGap::ConstantSelect, |has| selecting(Sample, XYZW, [0, 1, 2, if has { 5 } else { 7 }]));
}

#[test]
fn a_derivative_whose_lanes_change_places() {
    assert_found(EmulatorGap::DerivativeOrder, |has| {
        selecting(FetchOp::GetGradientsH, [0, 1, 4, 4], if has { [7, 1, 7, 0] } else { [7, 0, 7, 1] })
    });
}

#[test]
fn a_texel_offset_with_a_bias_or_a_gather() {
    for op in [FetchOp::SampleLb, FetchOp::SampleCL, FetchOp::Fetch4] {
        assert_found(EmulatorGap::TexelOffset, |has| {
            let plain = fetch(if has { op } else { FetchOp::SampleL }, 0, 1, 0);
            fetched(CfOp::Tex, &[flipped(plain, [0, 0, tex2::OFFSET_Y.put(2), 0])])
        });
    }
}

#[test]
fn a_size_query_without_plain_integer_registers() {
    let program = |first: AluOp, is_relative| {
        let write = mov(4, X, r(1, Y)).flip(alu1::DST_REL.flag(is_relative));
        let asm = latte().clause(CfAluOp::Plain, &[vec![bare(first, &[r(1, X)])], vec![write]]);
        asm.fetches(CfOp::Tex, &[fetch(FetchOp::GetTextureResinfo, 0, 1, 0)]).colour(0)
    };
    assert_found(EmulatorGap::SizeRegister, |has| program(AluOp::MovaInt, has));
    assert_found(EmulatorGap::SizeRegister, |has| program(if has { AluOp::Floor } else { AluOp::MovaInt }, false));
}

#[test]
fn a_cube_s_index_beside_a_relative_write() {
    assert_found(EmulatorGap::CubeIndexRegister, |has| {
        let write = mov(4, X, r(1, Y)).flip(alu1::DST_REL.flag(has));
        let asm = latte().clause(CfAluOp::Plain, &[vec![bare(AluOp::MovaInt, &[r(1, X)])], vec![write]]);
        let mut index = fetch(FetchOp::Sample, 0, 1, 0);
        index[0] = fetch0::INST.put(FetchOp::SetCubemapIndex.number(Chip::Latte.generation())) | fetch0::SRC_GPR.put(1);
        asm.fetches(CfOp::Tex, &[index, fetch(FetchOp::Sample, 0, 1, 0)]).colour(0)
    });
}

#[test]
fn a_vertex_s_id_in_float_registers() {
    let program = |first, gpr| {
        latte().cf(CfOp::CallFs, 0, 0).alu([op(first, 2, X, &[r(1, X)]), mov(1, X, r(gpr, W))]).position(1)
    };
    assert_found(EmulatorGap::FloatVertexId, |has| program(if has { AluOp::Floor } else { AluOp::NotInt }, 0));
    assert_found(EmulatorGap::FloatVertexId, |has| program(AluOp::Floor, if has { 0 } else { 1 }));
}

#[test]
fn a_load_that_names_another_sampler() {
    let with_sampler = |op, gpr, sampler| flipped(fetch(op, gpr, 1, 2), [0, 0, tex2::SAMPLER.put(sampler), 0]);
    assert_found(EmulatorGap::LoadSampler, |has| {
        fetched(
            CfOp::Tex,
            &[with_sampler(FetchOp::Sample, 0, 2), with_sampler(FetchOp::Ld, 3, if has { 0 } else { 2 })],
        )
    });
}

/// These are parts of pipelines, and no whole programs.
#[track_caller]
fn assert_found_in_part(gap: EmulatorGap, part: impl Fn(bool) -> Asm) {
    let found = [true, false].map(|has| {
        let mut found = Vec::new();
        emulator_gaps(&part(has).end(), |_, gap| found.push(gap));
        found
    });
    assert_eq!(found, [vec![gap], vec![]]);
}

#[test]
fn ring_writes_and_stream_out() {
    let slot = |base| latte().memory(CfOp::MemRing, memory_type::WRITE, base, 1, 0);
    let sized = |asm: Asm, size| asm.flip([0, export1::ARRAY_SIZE.put(size)]);
    assert_found_in_part(EmulatorGap::RingSlot, |has| slot(if has { 6 } else { 8 }));
    assert_found_in_part(EmulatorGap::StreamOutBuffer, |has| {
        sized(latte().stream_out([0, 1 + u32::from(has)], 0, 1, 0xF), 3)
    });
    assert_found_in_part(EmulatorGap::StreamOutSize, |has| {
        sized(latte().stream_out([0, 0], 0, 1, 0xF), if has { 0xFFF } else { 3 })
    });
}

#[test]
fn a_copy_shader_only_moves_whole_slots() {
    let fetched = |index| latte().fetches(CfOp::Vtx, &[fetch(FetchOp::Fetch, 1, index, 0x9F)]);
    let export = |asm: Asm, base, selects| asm.export(CfOp::ExportDone, export_type::PARAMETER, base, 1, selects);
    assert_found_in_part(EmulatorGap::CopyShaderInstruction, |has| {
        export(if has { fetched(0).alu([mov(1, X, r(1, Y))]) } else { fetched(0) }, 0, XYZW)
    });
    assert_found_in_part(EmulatorGap::CopyShaderSwizzle, |has| export(fetched(has.into()), 0, XYZW));
    assert_found_in_part(EmulatorGap::CopyShaderSwizzle, |has| export(fetched(0), 0, [has.into(), 1, 2, 3]));
    assert_found_in_part(EmulatorGap::CopyShaderParameter, |has| export(fetched(0), 15 + u32::from(has), XYZW));
}
