//! The tables against words that LLVM 19 assembled, and the listing.

use shaderkiln::internal::isa::*;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::registers::{Register, ps_input_cntl};
use shaderkiln::r600::{Chip, Generation};

use crate::asm::*;

#[test]
fn instructions_have_the_words_that_llvm_gives_them() {
    let sin = op(AluOp::Sin, 0, X, &[r(sel::PV, W)]);
    let muladd = op(AluOp::MuladdIeee, 0, W, &[r(0, X), literal(7), r(sel::HALF, X)]);
    let words = |chip, op: &Op| encode(chip, &singly([op.clone()])).0;
    assert_eq!(words(Chip::R600, &sin), [0x8000_0CFE, 0x0000_6E10]);
    assert_eq!(words(Chip::Rv770, &sin), [0x8000_0CFE, 0x0000_3710]);
    assert_eq!(words(Chip::Cypress, &sin), [0x8000_0CFE, 0x0000_4690]);
    assert_eq!(words(Chip::Rv770, &muladd), [0x801F_A000, 0x6002_80FC, 7, 0]);
    assert_eq!(words(Chip::Cayman, &muladd), [0x801F_A000, 0x6003_00FC, 7, 0]);

    let export = |chip| Asm::new(chip).export(CfOp::ExportDone, export_type::PIXEL, 0, 0, [0, 7, 7, 7]).end();
    assert_eq!(export(Chip::Rv770), [0xC000_0000, 0x9420_0FF8]);
    assert_eq!(export(Chip::Cypress), [0xC000_0000, 0x9520_0FF8]);
    assert_eq!(export(Chip::Cayman)[2..], [0, 0x8800_0000]);
}

#[test]
fn every_operation_decodes_to_itself() {
    for generation in Generation::ALL {
        for op in AluOp::ALL.into_iter().filter(|op| op.exists(generation)) {
            assert_eq!(AluOp::decode(op.encode(generation), generation), Some(op));
        }
    }
}

#[test]
fn every_chip_is_found_by_its_name() {
    assert!(Chip::ALL.iter().all(|&chip| Chip::from_name(chip.name()) == Some(chip)));
    assert_eq!(Chip::from_name("Cypress"), None);
}

#[test]
fn registers_are_listed_with_their_fields() {
    let registers = pixel_registers(Chip::Latte, |pixel| pixel.input_cntl[0] = ps_input_cntl::SEMANTIC.put(0x8A));
    let mut listed = Vec::<Register>::new();
    registers.for_each(|register| listed.push(register));
    let find = |name| listed.iter().find(|register| register.name == name);
    assert_eq!(find("SQ_LOOP_CONST").unwrap().value, 0x0100_0FFF);
    assert_eq!(find("SPI_PS_INPUT_CNTL").unwrap().fields().next(), Some(("SEMANTIC", 0x8A)));
    assert_eq!(find("CB_SHADER_CONTROL").unwrap().value, 1);
    assert!(find("SPI_BARYC_CNTL").is_none());
}

#[test]
fn a_program_is_listed_and_counted() {
    let scaled = op(AluOp::MulIeee, 1, Y, &[r(sel::KCACHE0 + 3, Z), float(2.5)]).flip(alu1::CLAMP.mask());
    let groups = [vec![scaled, op(AluOp::Sin, 1, X, &[r(0, X)])], vec![test(r(sel::PS, X))]];
    let opened = Asm::new(Chip::Cypress).clause(CfAluOp::PushBefore, &groups);
    let code = opened.fetches(CfOp::Tex, &[fetch(FetchOp::Sample, 2, 1, 18)]).pop().colour(2);
    let expected = "\
0000  ALU_PUSH_BEFORE @4 slots=4 KC0=CB0[0-15]
0004     + y: MUL_IEEE         R1.y, CB0[3].z, #2.5 clamp
0005       t: SIN              R1.x, R0.x
0007     + x: PRED_SETNE_INT   __, PS, 0 update_mask update_predicate
0001  TEX @8 count=1
0008          SAMPLE           R2.xyzw, R1.xyzw, t18, s0
0002  POP @3 pop=1
0003  EXPORT_DONE pixel0, R2.xyzw end
";
    assert_eq!(disassemble(&code, Chip::Cypress).to_string(), expected);
    let counts = count(&code, Chip::Cypress).unwrap();
    assert_eq!([counts.dwords, counts.groups, counts.slots, counts.literal_dwords, counts.cf], [20, 2, 3, 2, 4]);
    assert!(disassemble(&code[..19], Chip::Cypress).to_string().ends_with("past the end of the code\n"));
}
