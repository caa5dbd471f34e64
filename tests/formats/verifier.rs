//! One refused input for each rule of the verifier and of the text form.

use shaderkiln::ir::{Level, Op};
use shaderkiln::{Options, with_ir};

use super::{ROOM, open, parse};

const PRELUDE: &str = "kiln-ir 1\nshader vertex\n@in = variable input f32x4\n@out = variable output f32\n\
    @map = variable opaque sampled_texture 2d f32x4\n@maps = variable opaque texture 2d f32x4 elements=2 elements\n\
    entry: %x = load f32 @in, 0\n%c = flt %x, 0.0\n%uv = vector %x, %x\n";
const WRONG_TYPES: &str = "the operands or the result do not have the opcode's number and types";

/// `|` separates the lines of `body`, and `>` marks the one that must be named.
fn source_and_line(body: &str) -> (String, usize) {
    let line = PRELUDE.lines().count() + 1 + body.split('|').position(|line| line.starts_with('>')).unwrap();
    (format!("{PRELUDE}{}", body.replace('|', "\n").replace('>', "")), line)
}

#[test]
fn each_broken_rule_is_named_with_its_line() {
    let rows = [
        (">%y = fmadd %x, %x", "the opcode is unknown"),
        (">y = fneg %x", "a value's name starts with `%`"),
        (">%x = fneg %x", "the name is defined twice"),
        ("jump a|a: jump a|>a: return", "the name is defined twice"),
        (">%y = fneg %z", "an operand is not defined above"),
        (">%y = fadd %x,", "an operand is missing"),
        (">%y = add 1, 4294967296", "a constant does not fit its type"),
        (">%y = add 1, 1:u32", "a constant's type is unknown"),
        (">%y = fneg %x quickly", "an attribute is unknown here"),
        (">jump a b", "the end of the line is not understood"),
        (">jump nowhere", "no block has this name"),
        (">@v = variable input name=\"v", "a string has no closing quote"),
        (">@v = variable input name=\"\\n\"", "a backslash is not followed by two"),
        (">@v = variable register", "a variable's space is unknown"),
        ("jump a|>a: %p = phi f32 [a: %x]|return", "a phi must name each block"),
        ("jump a|>a: %p = phi f32 [entry: %x], [entry: %x]|return", "a phi must name each block"),
        (">nop|return", "the opcode is unknown, or marks a removed record"),
        (">@v = variable input component=4|return", "a variable's space, kind, type, flags, component"),
        ("@q = variable ray_query|>store @q, 0, %x|return", "an image, a sampler or a ray query is used as memory"),
        (">@v = variable uniform sampler|return", "images and samplers, and nothing else, are opaque"),
        (">@v = variable input layout=@in|return", "a declaration has the wrong operands"),
        (">initial @in, 1|return", "a declaration has the wrong operands"),
        ("@u = variable uniform bytes=4|>initial @u, 1, 2|return", "a declaration has the wrong operands"),
        (">%y = vector 1:i32x2, 1|return", "a constant is not a scalar"),
        (">%y = fadd %x, 1:i32|return", WRONG_TYPES),
        (">%y = fmul_legacy 1.0:f64, 2.0:f64|return", WRONG_TYPES),
        (">%y = fneg %uv|return", WRONG_TYPES),
        (">%y = dot %x, %x, %x|return", WRONG_TYPES),
        (">%y = bitcast i64 %x|return", WRONG_TYPES),
        (">%y = select %c, %uv, %uv|return", WRONG_TYPES),
        (">%y = element @map, 0|return", WRONG_TYPES),
        (">%y = load bool @in, 0|return", WRONG_TYPES),
        (">%y = sample_lod f32x4 @map, @map, %x, 0.0|return", WRONG_TYPES),
        (">%y = sample_lod f32x4 @map, @map, %uv|return", WRONG_TYPES),
        (">%y = sample_lod f32x4 @maps, @map, %uv, 0.0|return", "the image or the sampler is not"),
        (">%y = add 1, 1 flags=1|return", "a flag is not one of the opcode's"),
        (">%y = extract %uv lane=2|return", "the immediate is not one of the opcode's"),
        (">discard %c|return", "the instruction does not belong in this stage"),
        (">%y = load f32 @in, 0 space=uniform|return", "the base is neither"),
        (">store @in, 0, %x|return", "a read-only space is written"),
        (">return %x", "a label or terminator has the wrong operands"),
        (">branch %x, a, b|a: return|b: return", "a label or terminator has the wrong operands"),
        (">store @out, 0, %x", "the last block has no terminator"),
        ("return|>return", "a label, and nothing else, must follow each terminator"),
        ("jump a|a: %y = fneg %x|>%p = phi f32 [entry: %x]|return", "a phi is not at the start of its block"),
        ("return|>a: return", "no earlier block leads to this one"),
        ("branch %c, a, b|a: %y = fneg %x|jump b|>b: store @out, 0, %y|return", "a definition does not dominate"),
        (
            "branch %c, a, b|a: %y = fneg %x|jump b|>b: %p = phi f32 [entry: %y], [a: %y]|return",
            "a definition does not",
        ),
        (
            "branch %c, a, b|a: jump b|>b: jump a",
            "irreducible flow (a jump up to a block that does not dominate it) is not supported",
        ),
    ];
    for (body, complaint) in rows {
        let (source, line) = source_and_line(body);
        let message = parse(source.as_bytes()).expect_err(body).to_string();
        assert!(message.starts_with(&format!("line {line}: {complaint}")), "{body}: {message}");
    }
}

#[test]
fn each_rule_of_canonical_form_is_named() {
    let rows = [
        ("branch %c, a, m|a: jump m|m: return", "a branch does not have its own arms and merge block"),
        ("branch %c, a, m merge m|a: return|m: return", "a return is not the last record"),
        ("jump a|a: return", "ifs and loops do not nest"),
        ("jump h|h: loop merge e|branch %c, h, m merge m|m: branch %c, e, n merge n|n: jump h|e: return", "ifs and"),
        (
            "jump h|h: loop merge e|%y = fneg %x|branch %c, e, m merge m|m: jump h|e: store @out, 0, %y|return",
            "a value is used",
        ),
    ];
    for (body, complaint) in rows {
        let (source, _) = source_and_line(&format!(">{body}"));
        let verify = |ir: &mut shaderkiln::ir::Ir, arena: &shaderkiln::arena::Arena| {
            Ok(ir.verify(arena.scratch(), Level::Canonical))
        };
        let message =
            with_ir(source.as_bytes(), &mut vec![0; ROOM], &Options::default(), verify).unwrap().expect_err(body);
        assert!(message.to_string().contains(complaint), "{body}: {message}");
    }
}

/// Rules that text cannot break.
#[test]
fn each_rule_of_the_binary_form_is_named() {
    const OP: usize = 0;
    const TYPE: usize = 1;
    const COUNT: usize = 3;
    const NEXT: usize = 14;
    let operand = |index: usize| 4 + 2 * index;
    let body = ">branch %c, a, m merge m|a: %y = fneg %x|jump m|m: %p = phi f32 [a: %y], [entry: %x]|return";
    let bytes = parse(source_and_line(body).0.as_bytes()).unwrap().2;
    let find = |op: Op| bytes.chunks(16).skip(2).position(|record| record[0] == op as u8).unwrap() + 2;
    let rows = [
        (0, operand(0), b'k', "this is not binary IR"),
        (0, operand(3), u8::MAX, "the IR is cut short"),
        (1, 0, u8::MAX, "the stage or a mode is unknown"),
        (2, OP, Op::Block as u8, "the entry block is missing"),
        (find(Op::FNeg), NEXT, 2, "the order's links are broken"),
        (find(Op::FNeg), OP, u8::MAX, "the opcode is unknown"),
        (find(Op::FNeg), OP, Op::Undef as u8, "constants and declarations, and nothing else, come first"),
        (find(Op::FNeg), TYPE, 15, "the type is unknown"),
        (find(Op::FNeg), operand(0), 1, "an operand names no record in the order"),
        (find(Op::FNeg), operand(1), 2, "an unused field is not zero"),
        (find(Op::FNeg), COUNT, 9, "an operand list or a blob overlaps"),
        (find(Op::Variable), COUNT, 3, "a declaration has too many operands"),
        (find(Op::Variable), operand(1), find(Op::Variable) as u8, "a declaration names a later record"),
        (find(Op::Jump), operand(3), 1, "edges are not numbered in the order of their jumps"),
        (find(Op::Jump), operand(0), bytes[16 * find(Op::Branch) + operand(1)], "a branch's target has another"),
        (find(Op::Jump), operand(0), bytes[16 * find(Op::Branch) + operand(2)], "a branch's target has another"),
        (find(Op::FNeg), OP, Op::Phi as u8, "a branch's target has another predecessor, or a phi"),
    ];
    let refusal = |changes: &[(usize, usize, u8)]| {
        let mut damaged = bytes.clone();
        changes.iter().for_each(|&(record, field, byte)| damaged[16 * record + field] = byte);
        open(&damaged).unwrap_err().to_string()
    };
    for (record, field, byte, complaint) in rows {
        let message = refusal(&[(record, field, byte)]);
        assert!(message.contains(complaint), "{complaint}: {message}");
    }
    let message = refusal(&[(find(Op::Phi), COUNT, 1), (find(Op::Phi), operand(1), 0)]);
    assert!(message.ends_with("a phi does not have one input for each edge"), "{message}");
}
