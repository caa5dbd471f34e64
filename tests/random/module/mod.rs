//! Writes a program as a SPIR-V module.

mod objects;

use std::collections::BTreeMap;

use shaderkiln::ir::{Op, Stage};
use spirv::{Decoration, GlslStd450Op as Glsl, ImageOperands, Op as Spv, StorageClass};

use crate::lower::{Id, Writer, lower};
use crate::tree::{Object, Program, Texture, Ty};

const VERSION_1_0: u32 = 0x0001_0000;
const GLSL: Id = 1;
const MAIN: Id = 2;

/// A function that is being written.
#[derive(Default)]
struct Function {
    /// Its start, down to its variables.
    head: Vec<u32>,
    body: Vec<u32>,
    variables: BTreeMap<Object, Id>,
}

struct Module<'p> {
    program: &'p Program,
    last_id: Id,
    interface: Vec<Id>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    finished: Vec<u32>,
    /// The functions that are being written, with the innermost last.
    open: Vec<Function>,
    /// Types and constants, by their opcode and operands.
    known: BTreeMap<Vec<u32>, Id>,
    objects: BTreeMap<Object, Id>,
    textures: BTreeMap<Texture, Id>,
    has_other_widths: bool,
}

fn push(words: &mut Vec<u32>, op: Spv, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

fn string(text: &str) -> Vec<u32> {
    [text.as_bytes(), &[0; 4]].concat().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn write(program: &Program) -> Vec<u8> {
    let (interface, decorations, globals, finished, open, known, objects, textures) = Default::default();
    let mut module = Module {
        program,
        last_id: MAIN,
        interface,
        decorations,
        globals,
        finished,
        open,
        known,
        objects,
        textures,
        has_other_widths: false,
    };
    let is_fragment = program.stage == Stage::Fragment;
    module.begin_function(MAIN);
    lower(program, &mut module);
    module.end_call();
    let model = if is_fragment { spirv::ExecutionModel::Fragment } else { spirv::ExecutionModel::Vertex };
    let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_0, 0, module.last_id + 1, 0];
    use spirv::Capability::{DerivativeControl, Float16, Float64, Int8, Int16, Int64, Shader};
    let widths = [Int8, Int16, Int64, Float16, Float64].into_iter().filter(|_| module.has_other_widths);
    for capability in [Shader, DerivativeControl].into_iter().chain(widths) {
        push(&mut words, Spv::Capability, &[capability as u32]);
    }
    push(&mut words, Spv::ExtInstImport, &[vec![GLSL], string("GLSL.std.450")].concat());
    push(&mut words, Spv::MemoryModel, &[spirv::AddressingModel::Logical as u32, spirv::MemoryModel::GLSL450 as u32]);
    push(&mut words, Spv::EntryPoint, &[vec![model as u32, MAIN], string("main"), module.interface].concat());
    if is_fragment {
        push(&mut words, Spv::ExecutionMode, &[MAIN, spirv::ExecutionMode::OriginUpperLeft as u32]);
    }
    [words, module.decorations, module.globals, module.finished]
        .concat()
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .collect()
}

/// The one instruction that does what `op` does.
fn counterpart(op: Op, ty: Ty) -> Result<Spv, Glsl> {
    macro_rules! table {
        ($wrap:ident $kind:ident: $($ours:ident $theirs:ident),*) => {
            match op { $(Op::$ours => return $wrap($kind::$theirs),)* _ => {} }
        };
    }
    if ty == Ty::Bool {
        table!(Ok Spv: And LogicalAnd, Or LogicalOr, Xor LogicalNotEqual, Not LogicalNot);
    }
    table!(Ok Spv: FAdd FAdd, FSub FSub, FMul FMul, FDiv FDiv, FNeg FNegate, Ddx DPdxCoarse, Ddy DPdyCoarse,
        FEq FOrdEqual, FNe FUnordNotEqual, FLt FOrdLessThan, FLe FOrdLessThanEqual,
        IAdd IAdd, ISub ISub, IMul IMul, UDiv UDiv, SDiv SDiv, URem UMod, SRem SRem,
        And BitwiseAnd, Or BitwiseOr, Xor BitwiseXor, Not Not, BitCount BitCount, BitReverse BitReverse,
        Shl ShiftLeftLogical, UShr ShiftRightLogical, SShr ShiftRightArithmetic,
        IEq IEqual, INe INotEqual, ULt ULessThan, ULe ULessThanEqual, SLt SLessThan, SLe SLessThanEqual,
        FToS ConvertFToS, FToU ConvertFToU, SToF ConvertSToF, UToF ConvertUToF, Bitcast Bitcast, Select Select,
        FConvert FConvert, SConvert SConvert, UConvert UConvert);
    table!(Err Glsl: FMin NMin, FMax NMax, FAbs FAbs, Floor Floor, Ceil Ceil, Trunc Trunc, RoundEven RoundEven,
        Fract Fract, Sqrt Sqrt, Rsqrt InverseSqrt, Exp2 Exp2, Log2 Log2, Sin Sin, Cos Cos,
        UMin UMin, UMax UMax, SMin SMin, SMax SMax, FindLsb FindILsb, FindMsb FindUMsb);
    panic!("{op:?} has no counterpart in SPIR-V")
}

impl Module<'_> {
    fn emit(&mut self, op: Spv, operands: &[u32]) {
        push(&mut self.open.last_mut().unwrap().body, op, operands);
    }

    fn result(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh();
        self.emit(op, &[&[ty, id], operands].concat());
        id
    }

    fn extended(&mut self, op: Glsl, ty: Id, operands: &[Id]) -> Id {
        self.result(Spv::ExtInst, ty, &[&[GLSL, op as u32], operands].concat())
    }

    /// A type, or with `ty` a constant.
    fn global(&mut self, op: Spv, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = [&[op as u32], ty.as_slice(), operands].concat();
        self.known.get(&key).copied().unwrap_or_else(|| {
            let id = self.fresh();
            push(&mut self.globals, op, &[ty.as_slice(), &[id], operands].concat());
            *self.known.entry(key).or_insert(id)
        })
    }

    fn ty(&mut self, ty: Ty, lanes: usize) -> Id {
        let scalar = match ty {
            Ty::Bool => self.global(Spv::TypeBool, None, &[]),
            _ if ty.is_float() => self.global(Spv::TypeFloat, None, &[ty.in_ir().bits()]),
            _ => self.global(Spv::TypeInt, None, &[ty.in_ir().bits(), 0]),
        };
        self.has_other_widths |= Ty::WIDE_AND_NARROW.contains(&ty);
        if lanes == 1 { scalar } else { self.global(Spv::TypeVector, None, &[scalar, lanes as u32]) }
    }

    fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        push(&mut self.decorations, Spv::Decorate, &[&[id, decoration as u32], operands].concat());
    }

    fn vector(&mut self, ty: Ty, lanes: &[Id]) -> Id {
        let ty = self.ty(ty, lanes.len());
        self.result(Spv::CompositeConstruct, ty, lanes)
    }

    fn begin_function(&mut self, id: Id) {
        let void = self.global(Spv::TypeVoid, None, &[]);
        let (signature, first) = (self.global(Spv::TypeFunction, None, &[void]), self.fresh());
        let mut head = Vec::new();
        push(&mut head, Spv::Function, &[void, id, 0, signature]);
        push(&mut head, Spv::Label, &[first]);
        self.open.push(Function { head, ..Function::default() });
    }
}

impl Writer for Module<'_> {
    fn fresh(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        let id = Some(self.ty(ty, 1));
        match (ty, bits) {
            (Ty::Bool, 0) => self.global(Spv::ConstantFalse, id, &[]),
            (Ty::Bool, _) => self.global(Spv::ConstantTrue, id, &[]),
            (Ty::Long | Ty::Double, _) => self.global(Spv::Constant, id, &[bits as u32, (bits >> u32::BITS) as u32]),
            _ => self.global(Spv::Constant, id, &[bits as u32]),
        }
    }

    fn apply(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        let (result, float) = (self.ty(ty, 1), if ty.is_float() { ty } else { Ty::Float });
        let [zero, one] = [0.0, 1.0].map(|number| self.constant(float, float.bits_of(number)));
        match op {
            Op::FMulLegacy => {
                let zeros = [0, 1].map(|at| self.apply(Op::FEq, Ty::Bool, &[operands[at], zero]));
                let (has_zero, product) = (self.apply(Op::Or, Ty::Bool, &zeros), self.apply(Op::FMul, ty, operands));
                self.apply(Op::Select, ty, &[has_zero, zero, product])
            }
            Op::Pack64 => {
                let halves = self.vector(Ty::Int, operands);
                self.result(Spv::Bitcast, result, &[halves])
            }
            Op::Low32 | Op::High32 => {
                let halves = self.ty(Ty::Int, 2);
                let halves = self.result(Spv::Bitcast, halves, operands);
                self.result(Spv::CompositeExtract, result, &[halves, (op == Op::High32).into()])
            }
            Op::Rcp => self.result(Spv::FDiv, result, &[one, operands[0]]),
            Op::Saturate => self.extended(Glsl::NClamp, result, &[operands[0], zero, one]),
            Op::Dot => {
                let side = |first| operands.iter().copied().skip(first).step_by(2).collect::<Vec<_>>();
                let sides = [0, 1].map(|first| self.vector(ty, &side(first)));
                self.result(Spv::Dot, result, &sides)
            }
            Op::UMulHigh | Op::SMulHigh => {
                let halves = self.global(Spv::TypeStruct, None, &[result, result]);
                let op = if op == Op::UMulHigh { Spv::UMulExtended } else { Spv::SMulExtended };
                let product = self.result(op, halves, operands);
                self.result(Spv::CompositeExtract, result, &[product, 1])
            }
            Op::PackHalf => {
                let pair = self.vector(Ty::Float, &[operands[0], zero]);
                self.extended(Glsl::PackHalf2x16, result, &[pair])
            }
            Op::UnpackHalf => {
                let pair = self.ty(ty, 2);
                let pair = self.extended(Glsl::UnpackHalf2x16, pair, operands);
                self.result(Spv::CompositeExtract, result, &[pair, 0])
            }
            _ => match counterpart(op, ty) {
                Ok(op) => self.result(op, result, operands),
                Err(op) => self.extended(op, result, operands),
            },
        }
    }

    fn load(&mut self, object: Object, indices: &[Id], lane: u32) -> Id {
        let (pointer, ty) = (self.pointer(object, indices, lane), self.ty(object.ty, 1));
        self.result(Spv::Load, ty, &[pointer])
    }

    fn store(&mut self, object: Object, indices: &[Id], lane: u32, value: Id) {
        let pointer = self.pointer(object, indices, lane);
        self.emit(Spv::Store, &[pointer, value]);
    }

    fn sample(&mut self, op: Op, texture: Texture, operands: &[Id]) -> [Id; 4] {
        let (float, texel, axes) = (self.ty(Ty::Float, 1), self.ty(Ty::Float, 4), texture.axes());
        let description = [float, axes as u32 - 1, 0, (texture == Texture::Layers).into(), 0, 1, 0];
        let image = self.global(Spv::TypeImage, None, &description);
        let combined = self.global(Spv::TypeSampledImage, None, &[image]);
        let known = self.textures.get(&texture).copied();
        let variable = known.unwrap_or_else(|| self.bound(StorageClass::UniformConstant, combined, texture.binding()));
        self.textures.insert(texture, variable);
        let mut resource = self.result(Spv::Load, combined, &[variable]);
        let (point, extras) = operands.split_at(texture.coordinates());
        let point = self.vector(if op == Op::Fetch { Ty::Int } else { Ty::Float }, point);
        let (instruction, extras) = match (op, extras) {
            (Op::Sample, []) => (Spv::ImageSampleImplicitLod, vec![]),
            (Op::Sample, _) => (Spv::ImageSampleImplicitLod, vec![ImageOperands::BIAS.bits(), extras[0]]),
            (Op::SampleLod, _) => (Spv::ImageSampleExplicitLod, vec![ImageOperands::LOD.bits(), extras[0]]),
            (Op::SampleGrad, _) => {
                let [across, down] = [&extras[..axes], &extras[axes..]].map(|lanes| self.vector(Ty::Float, lanes));
                (Spv::ImageSampleExplicitLod, vec![ImageOperands::GRAD.bits(), across, down])
            }
            _ => {
                resource = self.result(Spv::Image, image, &[resource]);
                (Spv::ImageFetch, vec![ImageOperands::LOD.bits(), extras[0]])
            }
        };
        let texel = self.result(instruction, texel, &[vec![resource, point], extras].concat());
        [0, 1, 2, 3].map(|lane| self.result(Spv::CompositeExtract, float, &[texel, lane]))
    }

    fn label(&mut self, label: Id) {
        self.emit(Spv::Label, &[label]);
    }

    fn jump(&mut self, target: Id) {
        self.emit(Spv::Branch, &[target]);
    }

    fn branch(&mut self, condition: Id, targets: [Id; 2], merge: Option<Id>) {
        merge.into_iter().for_each(|merge| self.emit(Spv::SelectionMerge, &[merge, 0]));
        self.emit(Spv::BranchConditional, &[condition, targets[0], targets[1]]);
    }

    fn loop_merge(&mut self, merge: Id, latch: Id) {
        self.emit(Spv::LoopMerge, &[merge, latch, 0]);
    }

    fn switch(&mut self, selector: Id, targets: &[Id], merge: Id) {
        let (&default, cases) = targets.split_last().unwrap();
        let pairs = (0..).zip(cases).flat_map(|(value, &case)| [value, case]);
        self.emit(Spv::SelectionMerge, &[merge, 0]);
        self.emit(Spv::Switch, &[selector, default].into_iter().chain(pairs).collect::<Vec<_>>());
    }

    fn begin_call(&mut self) {
        let (void, callee) = (self.global(Spv::TypeVoid, None, &[]), self.fresh());
        self.result(Spv::FunctionCall, void, &[callee]);
        self.begin_function(callee);
    }

    fn end_call(&mut self) {
        self.emit(Spv::FunctionEnd, &[]);
        let Function { head, body, .. } = self.open.pop().unwrap();
        self.finished.extend([head, body].concat());
    }

    fn leave(&mut self) {
        self.emit(Spv::Return, &[]);
    }

    fn discard(&mut self) {
        self.emit(Spv::Kill, &[]);
    }
}
