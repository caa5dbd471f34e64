//! One rejected program for each rule of the checker.

use shaderkiln::internal::isa::*;
use shaderkiln::r600::check::check;
use shaderkiln::r600::registers::{
    GeometryRegisters, LocalRegisters, StageRegisters, VertexRegisters, gs_instance_cnt, resources,
};
use shaderkiln::r600::{Chip, Complaint, Registers, Rule};

use crate::asm::*;

struct Sample {
    chip: Chip,
    code: Vec<u32>,
    registers: Option<Registers>,
}

impl Sample {
    fn complaints(&self) -> Vec<Complaint> {
        let mut complaints = Vec::new();
        check(&self.code, self.chip, self.registers.as_ref(), |complaint| complaints.push(complaint));
        complaints
    }

    fn with(self, change: impl FnOnce(&mut Registers)) -> Self {
        let mut registers = pixel_registers(self.chip, |_| {});
        change(&mut registers);
        Self { registers: Some(registers), ..self }
    }
}

fn code(chip: Chip, code: Vec<u32>) -> Sample {
    Sample { chip, code, registers: None }
}

/// Makes a pixel shader of some instructions.
fn pixel(asm: Asm) -> Sample {
    code(asm.chip, asm.colour(0))
}

fn cypress() -> Asm {
    Asm::new(Chip::Cypress)
}

fn plain() -> Op {
    mov(0, X, r(1, X))
}

fn load_ar() -> Op {
    bare(AluOp::MovaInt, &[r(1, X)])
}

fn nested(asm: Asm, ifs: usize) -> Asm {
    let opened = (0..ifs).fold(asm, |asm, _| asm.push_if(r(0, X)));
    (0..ifs).fold(opened, |asm, _| asm.pop())
}

fn sample(gpr: u32, source: u32) -> [u32; 4] {
    fetch(FetchOp::Sample, gpr, source, 0)
}

fn undecodable(rule: Rule) -> Option<Sample> {
    let shortened = |mut code: Vec<u32>| {
        code.pop();
        code
    };
    Some(match rule {
        Rule::NoEnd => code(Chip::Cypress, cypress().cf(CfOp::Nop, 0, 0).lay_out()),
        Rule::UnknownCf => code(Chip::Cayman, cypress().fetches(CfOp::Vtx, &[sample(0, 0)]).colour(0)),
        Rule::UnknownAlu => code(Chip::Cayman, Asm::new(Chip::Cayman).alu([plain().flip(0x7F << 7)]).colour(0)),
        Rule::UnknownFetch => pixel(Asm::new(Chip::Rv730).fetches(CfOp::Tex, &[fetch(FetchOp::Gather4, 0, 0, 0)])),
        Rule::LoneExtended => pixel(cypress().extended(0)),
        Rule::ClauseOutside => code(Chip::Cypress, shortened(cypress().alu([plain()]).colour(0))),
        Rule::GroupOverrunsClause => pixel(cypress().alu([mov(0, X, literal(7))]).flip([0, cf_alu1::COUNT.put(1)])),
        Rule::SlotTaken => pixel(Asm::new(Chip::Cayman).group([plain(), plain()])),
        _ => return None,
    })
}

fn in_a_group(rule: Rule) -> Option<Sample> {
    let (x, one, cached) = (r(1, X), r(sel::ONE, X), |entry| r(sel::KCACHE0 + entry, X));
    let in_trans = |chip, trans: Op| pixel(Asm::new(chip).group([mov(2, X, one), trans]));
    let recip = |chan, gpr| op(AluOp::RecipIeee, 0, chan, &[r(gpr, X)]).swizzled(chan.min(gpr - 1));
    let flat = |chan| op(AluOp::InterpLoadP0, 0, chan, &[r(sel::PARAMETER + chan, X)]);
    Some(match rule {
        Rule::SlotOrder => pixel(cypress().group([mov(0, Y, x), plain()])),
        Rule::IncompleteOperation => pixel(cypress().group((0..3).map(|chan| op(AluOp::Dot4, 0, chan, &[x, x])))),
        Rule::ReplicasDiffer => pixel(Asm::new(Chip::Cayman).group([recip(X, 1), recip(Y, 1), recip(Z, 3)])),
        Rule::SameDestination => pixel(cypress().group([plain(), mov(0, X, r(1, Y))])),
        Rule::ReservedValue => pixel(cypress().alu([mov(0, X, r(200, X))])),
        Rule::FixedSwizzle => {
            pixel(cypress().group((0..4).map(|chan| op(AluOp::InterpXy, 0, chan, &[x, r(sel::PARAMETER, X)]))))
        }
        Rule::ReadPort => pixel(cypress().group([plain(), mov(0, Y, r(2, X))])),
        Rule::TransConstants => in_trans(Chip::Cypress, op(AluOp::Cnde, 0, X, &[one; 3])),
        Rule::TransCycle => in_trans(Chip::Cypress, op(AluOp::Cnde, 0, X, &[one, r(1, Y), x])),
        Rule::TransPreviousCycle => {
            let trans = op(AluOp::Cnde, 0, X, &[one, x, r(sel::PV, X)]);
            pixel(cypress().clause(CfAluOp::Plain, &[vec![plain()], vec![mov(2, X, one), trans]]))
        }
        Rule::ConstantPorts => pixel(cypress().alu([op(AluOp::Muladd, 0, X, &[cached(0), cached(1), cached(2)])])),
        Rule::ConstantMode => pixel(Asm::new(Chip::Latte).alu([mov(0, X, r(sel::CONSTANT_FILE, X))])).with(|_| {}),
        Rule::UnusedLiteral => pixel(cypress().alu([op(AluOp::Mov, 0, X, &[x, literal(1)])])),
        Rule::OncePerGroup => pixel(cypress().group([kill(x), test(x).flip(alu1::DST_CHAN.put(Y))])),
        Rule::MixedParameters => pixel(cypress().group([flat(X), flat(Y)])),
        Rule::UpdateWithoutPredicate => pixel(cypress().alu([plain().flip(alu1::UPDATE_PRED.mask())])),
        Rule::BarrierNotAlone => pixel(cypress().group([bare(AluOp::GroupBarrier, &[]), mov(0, Y, x)])),
        Rule::ForwardedDouble => {
            let sum = [X, Y].map(|channel| op(AluOp::Add64, 0, channel, &[x, r(sel::PV, X)]));
            pixel(cypress().clause(CfAluOp::Plain, &[vec![plain()], sum.to_vec()]))
        }
        Rule::UntriedModifier => pixel(cypress().alu([op(AluOp::Fract, 0, X, &[x]).flip(alu1::CLAMP.mask())])),
        Rule::IntegerModifier => pixel(cypress().alu([op(AluOp::NotInt, 0, X, &[x]).flip(alu1::CLAMP.mask())])),
        Rule::MuladdInTrans => in_trans(Chip::Rv770, op(AluOp::MuladdIeee, 0, X, &[x; 3])),
        Rule::LdsSlot => pixel(cypress().alu([lds(LdsOp::Write, &[x, x]).flip(alu1::DST_CHAN.put(Y))])),
        _ => return None,
    })
}

fn in_a_clause(rule: Rule) -> Option<Sample> {
    let (x, indexed) = (r(1, X), cf_alu_extended0::BANK_INDEX_MODE0.put(cf_index::IDX0));
    let by_ar = |chan| mov(0, chan, relative(2, X));
    let last_line = [cf_alu0::MODE0.mask(), cf_alu1::LINE0.mask()];
    Some(pixel(match rule {
        Rule::UnlockedConstant => cypress().alu([mov(0, X, r(sel::KCACHE0 + 16, X))]),
        Rule::LockPastBank => cypress().alu([plain()]).flip(last_line),
        Rule::IndexedHighBank => {
            let loaded = cypress().alu([load_ar(), bare(AluOp::SetCfIdx0, &[])]);
            loaded.extended(indexed).alu([plain()]).flip([cf_alu0::BANK0.put(14), 0])
        }
        Rule::IndexNotLoaded => cypress().extended(indexed).alu([plain()]),
        Rule::NoPreviousResult => cypress().alu([plain()]).alu([mov(0, X, r(sel::PV, X))]),
        Rule::ArNotLoaded => cypress().alu([load_ar(), plain()]).alu([by_ar(X)]),
        Rule::ArInLoadingGroup => {
            let reload = vec![load_ar(), mov(0, Y, relative(2, Y))];
            cypress().clause(CfAluOp::Plain, &[vec![load_ar()], reload, vec![plain()]])
        }
        Rule::WrongMova => Asm::new(Chip::Rv630).alu([load_ar(), by_ar(X)]),
        Rule::NoWaterfall => Asm::new(Chip::Rv670).alu([load_ar(), by_ar(X)]),
        Rule::StaleRelative => Asm::new(Chip::Rv770).alu([load_ar(), plain().flip(alu1::DST_REL.mask()), plain()]),
        Rule::PredicateNotSet => cypress().alu([plain().flip0(alu0::PRED_SEL.put(pred_sel::ONE))]),
        Rule::TemporaryNotWritten => cypress().alu([mov(127, X, x)]).alu([mov(0, X, r(127, X))]),
        Rule::MaskUpdateNotLast => cypress().alu([test(x), plain()]),
        Rule::QueueEmpty => cypress().alu([mov(0, X, r(sel::LDS_QUEUE_A_POP, X))]),
        Rule::QueueLeft => cypress().alu([lds(LdsOp::ReadRet, &[x])]),
        Rule::KillNotLast => cypress().alu([kill(x), plain()]),
        Rule::MovaEndsClause => cypress().alu([load_ar()]),
        Rule::BarrierClause => cypress().alu([load_ar(), by_ar(X), bare(AluOp::GroupBarrier, &[])]),
        Rule::ExtendedPush => cypress().extended(0).push_if(x).pop(),
        _ => return None,
    }))
}

fn in_fetches(rule: Rule) -> Option<Sample> {
    let tex = |fetches: &[[u32; 4]]| cypress().fetches(CfOp::Tex, fetches);
    Some(pixel(match rule {
        Rule::TemporaryOutsideAlu => tex(&[sample(126, 0)]),
        // The export that follows reads as a harmless group.
        Rule::ClauseInControlFlow => cypress().raw([alu0::LAST.mask(), 0]).alu([plain()]).flip([3, 0]),
        Rule::FetchAlignment => {
            cypress().fetches(CfOp::Vtx, &[[0; 4]; 2]).flip([1, cf1::COUNT.on(Chip::Cypress.generation()).put(1)])
        }
        Rule::FetchClauseLength => tex(&[sample(1, 0); 17]),
        Rule::FetchClauseKind => Asm::new(Chip::R600).fetches(CfOp::Tex, &[fetch(FetchOp::Fetch, 1, 0, 0)]),
        Rule::FetchDependence => tex(&[sample(1, 0), sample(2, 1)]),
        Rule::FetchBesideAddress => {
            let masked = swizzle::MASKED as u8;
            let to_w =
                fetch1::DST_SWIZZLE.put(swizzle::pack([0, 1, 2, 3]) ^ swizzle::pack([masked, masked, masked, 3]));
            let from_xyz = tex2::SRC_SWIZZLE.put(swizzle::pack([0, 0, 0, 3]));
            tex(&[flipped(sample(1, 0), [0, to_w, 0, 0]), flipped(sample(2, 1), [0, 0, from_xyz, 0])])
        }
        Rule::FetchStateNotSet => tex(&[fetch(FetchOp::SetGradientsH, 0, 1, 0), fetch(FetchOp::SampleG, 1, 0, 0)]),
        Rule::LoadOffset => tex(&[flipped(fetch(FetchOp::Ld, 1, 0, 0), [0, 0, tex2::OFFSET_X.put(2), 0])]),
        _ => return None,
    }))
}

fn in_control_flow(rule: Rule) -> Option<Sample> {
    let open_if = || cypress().push_if(r(0, X));
    let a_loop =
        |exit| cypress().cf(CfOp::LoopStartDx10, exit, 0).cf(CfOp::LoopBreak, exit - 1, 0).cf(CfOp::LoopEnd, 1, 0);
    Some(match rule {
        Rule::TargetOutside => pixel(cypress().cf(CfOp::Call, 9, 0)),
        Rule::BranchTarget => pixel(open_if().cf(CfOp::Jump, 4, 0).alu([plain()]).pop()),
        Rule::LoopTarget => pixel(a_loop(2)),
        Rule::Unbalanced => pixel(cypress().pop()),
        Rule::TooDeep => pixel(nested(cypress(), 257)),
        Rule::StackSize => pixel(nested(cypress(), 16)).with(|_| {}),
        Rule::PushErratum => pixel(nested(Asm::new(Chip::Barts), 3)),
        Rule::EndOnCallFs => code(Chip::Cypress, cypress().cf(CfOp::CallFs, 0, 0).end()),
        Rule::EndOnBranch => code(Chip::Cypress, cypress().cf(CfOp::Call, 0, 0).end()),
        Rule::NoBarrierBit => pixel(cypress().alu([plain()]).flip([0, cf1::BARRIER.mask()])),
        Rule::LoopConstant => pixel(a_loop(3)).with(|registers| registers.loop_const = 0),
        _ => return None,
    })
}

fn in_exports_and_registers(rule: Rule) -> Option<Sample> {
    let colour = |asm: Asm, op, target| asm.export(op, export_type::PIXEL, target, 0, XYZW);
    let position = cypress().export(CfOp::ExportDone, export_type::POSITION, export_base::POSITION, 0, XYZW);
    let changed = |chip, sample: Sample, change: fn(&mut shaderkiln::r600::registers::PixelRegisters)| {
        sample.with(|registers| *registers = pixel_registers(chip, change))
    };
    Some(match rule {
        Rule::ExportTarget => pixel(colour(cypress(), CfOp::Export, 8)),
        Rule::ExportMissing => code(Chip::Cypress, position.end()),
        Rule::ExportDone => code(Chip::Cypress, colour(cypress(), CfOp::Export, 0).end()),
        Rule::ExportInControlFlow => pixel(colour(cypress().push_if(r(0, X)), CfOp::Export, 1).pop()),
        Rule::ExportCount => pixel(colour(cypress(), CfOp::Export, 1)).with(|_| {}),
        Rule::ColourGap => changed(Chip::Rv730, pixel(Asm::new(Chip::Rv730)), |pixel| pixel.cb_shader_mask = 0xFF),
        Rule::KillNotEnabled => {
            changed(Chip::Cypress, pixel(cypress().alu([kill(r(0, X))])), |pixel| pixel.db_shader_control = 0)
        }
        Rule::InputSetup => changed(Chip::Cypress, pixel(cypress()), |pixel| pixel.baryc_cntl = 0),
        Rule::GprCount => pixel(cypress().alu([mov(16, X, r(0, X))])).with(|_| {}),
        Rule::UnmarkedWrite => {
            let mark = export1::MARK.on(Chip::Cypress.generation()).mask();
            pixel(cypress().memory(CfOp::MemScratch, memory_type::ACKNOWLEDGED, 0, 0, 0).flip([0, mark]))
        }
        Rule::NoGprs => {
            let masked = cypress().export(CfOp::ExportDone, export_type::PIXEL, 0, 0, NONE).end();
            code(Chip::Cypress, masked).with(|all| all.resources &= !resources::NUM_GPRS.mask())
        }
        Rule::TooManyGprs => {
            pixel(cypress()).with(|all| all.resources = resources::NUM_GPRS.replace(all.resources, 125))
        }
        Rule::ScratchSize => {
            pixel(cypress().memory(CfOp::MemScratch, memory_type::WRITE, 2, 0, 0)).with(|all| all.scratch_dwords = 8)
        }
        Rule::LdsSize => code(Chip::Cayman, Asm::new(Chip::Cayman).end())
            .with(|all| *all = compute_registers(Chip::Cayman, [64, 1, 1], 8192)),
        Rule::CachedFirstInstruction => {
            pixel(Asm::new(Chip::R600)).with(|all| all.resources ^= resources::UNCACHED_FIRST_INST.mask())
        }
        Rule::CounterPlace => {
            let word0 =
                fetch0::INST.put(FetchOp::Memory.number(Chip::Cypress.generation())) | gds0::MEM_OP.put(mem_op::GDS);
            let past_the_last = gds1::ALLOC_CONSUME.mask() | gds1::UAV_ID.put(12);
            pixel(cypress().fetches(CfOp::Gds, &[[word0, past_the_last, swizzle::pack(NONE), 0]]))
        }
        Rule::VertexWithoutAlu => code(Chip::Rv730, Asm::new(Chip::Rv730).position(0)),
        _ => return None,
    })
}

fn in_other_stages(rule: Rule) -> Option<Sample> {
    let with = |asm: Asm, registers| Sample { chip: asm.chip, code: asm.end(), registers: Some(registers) };
    let geometry =
        |asm: Asm, change: fn(&mut GeometryRegisters)| with(asm.clone(), geometry_registers(asm.chip, change));
    let emit = |chip| Asm::new(chip).emit(CfOp::EmitVertex, 0);
    Some(match rule {
        Rule::StageInstruction => with(emit(Chip::Cypress), export_registers(Chip::Cypress)),
        Rule::StageSetup => geometry(emit(Chip::Rv730), |all| all.instance_cnt = gs_instance_cnt::CNT.put(2)),
        Rule::ElementSize => geometry(cypress().ring_write(0, 0, 0).flip([export0::ELEM_SIZE.put(1), 0]), |_| {}),
        Rule::RingSize => with(cypress().memory(CfOp::MemRing, 0, 1, 0, 0), export_registers(Chip::Cypress)),
        Rule::StreamOutBuffer => captures(1, 1 << 6),
        Rule::FactorMissing => with(cypress().write_factor(0), hull_registers(Chip::Cypress)),
        Rule::NoOpeningCut => geometry(emit(Chip::Rv670), |_| {}),
        _ => return None,
    })
}

/// Captures dword 1 of stream 1 in buffer 2.
fn captures(stride: u16, buffers: u16) -> Sample {
    let mut vertex = VertexRegisters::default();
    (vertex.stream_out.strides[2], vertex.stream_out.buffers) = (stride, buffers);
    let registers = Some(registers_of(Chip::Cypress, StageRegisters::Vertex(vertex)));
    Sample { chip: Chip::Cypress, code: cypress().stream_out([1, 2], 1, 0, 1).position(0), registers }
}

#[test]
fn buffers_rings_and_the_lds_must_hold_what_is_written() {
    let rules = |sample: Sample| sample.complaints().iter().map(|complaint| complaint.rule).collect::<Vec<_>>();
    assert_eq!(rules(captures(2, 1 << 6)), []);
    assert_eq!(rules(captures(2, 1 << 2)), [Rule::StreamOutBuffer]);
    assert_eq!(rules(captures(2, 1 << 6 | 1 << 2)), [Rule::StreamOutBuffer]);
    let fifth_vertex = |asm: Asm| asm.memory(CfOp::MemRing, memory_type::WRITE, 16, 0, 0);
    let guarded = fifth_vertex(cypress().push_if(r(0, X))).pop().cf(CfOp::Nop, 0, 0);
    for (asm, wanted) in [(fifth_vertex(cypress()), &[Rule::RingSize][..]), (guarded, &[])] {
        let registers = Some(geometry_registers(Chip::Cypress, |_| {}));
        assert_eq!(rules(Sample { chip: Chip::Cypress, code: asm.end(), registers }), wanted);
    }
    let mut local = LocalRegisters::default();
    (local.start, local.vertex_bytes) = (Some(32 << 10), 16);
    let registers = Some(registers_of(Chip::Cypress, StageRegisters::Local(local)));
    assert_eq!(
        rules(Sample { chip: Chip::Cypress, code: cypress().cf(CfOp::Nop, 0, 0).end(), registers }),
        [Rule::LdsSize]
    );
    for (chip, item, is_right) in [(Chip::Cypress, 15, false), (Chip::Rv610, 16, false), (Chip::Rv670, 16, true)] {
        let registers = Some(geometry_registers(chip, |all| all.ring_item_size = item));
        let sample = Sample { chip, code: Asm::new(chip).emit(CfOp::CutVertex, 0).end(), registers };
        assert_eq!(rules(sample), Vec::from_iter((!is_right).then_some(Rule::RingSize)), "{chip}");
    }
}

#[test]
fn each_rule_rejects_a_program_that_breaks_no_other() {
    let families =
        [undecodable, in_a_group, in_a_clause, in_fetches, in_control_flow, in_exports_and_registers, in_other_stages];
    let mut wrong = Vec::new();
    for &rule in Rule::ALL {
        let sample =
            families.iter().find_map(|family| family(rule)).unwrap_or_else(|| panic!("no sample for {rule:?}"));
        let complaints = sample.complaints();
        if complaints.is_empty() || complaints.iter().any(|complaint| complaint.rule != rule) {
            wrong.push((rule, complaints));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_complaint_names_the_word_and_the_rule() {
    let complaints = pixel(cypress().alu([plain(), mov(0, X, r(sel::PS, X))])).complaints();
    assert_eq!(complaints[0].to_string(), format!("word 6: {}", Rule::NoPreviousResult.text()));
}

#[test]
fn a_loop_with_an_if_and_an_else_passes_on_every_chip() {
    for &chip in Chip::ALL {
        let opened = Asm::new(chip).cf(CfOp::LoopStartDx10, 9, 0).cf(CfOp::Push, 2, 0).alu([test(r(0, X))]);
        let arms = opened.cf(CfOp::Jump, 5, 0).alu([plain()]).cf(CfOp::Else, 8, 1).cf(CfOp::LoopBreak, 8, 0).pop();
        assert_eq!(pixel(arms.cf(CfOp::LoopEnd, 1, 0)).with(|_| {}).complaints(), [], "{chip}");
    }
}
