//! Takes modules apart, and puts small ones together.

use spirv::{Capability, Decoration, Op, StorageClass};

pub fn words(module: &[u8]) -> Vec<u32> {
    module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The word at which each instruction starts.
pub fn starts(words: &[u32]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + (words[at] >> 16) as usize).filter(|&next| next < words.len());
    std::iter::successors(Some(5), next).collect()
}

/// Each instruction's opcode and operands.
pub fn instructions(module: &[u8]) -> impl Iterator<Item = (Op, Vec<u32>)> + use<> {
    let words = words(module);
    starts(&words).into_iter().map(move |at| {
        (Op::from_u32(words[at] & 0xFFFF).unwrap(), words[at + 1..at + (words[at] >> 16) as usize].to_vec())
    })
}

pub fn has_capability(module: &[u8], capability: Capability) -> bool {
    instructions(module).any(|(op, operands)| op == Op::Capability && operands[0] == capability as u32)
}

/// A vertex shader with one unsigned input and one such output. Its entry point is open.
pub struct Module {
    pub capabilities: Vec<u32>,
    /// The inputs and outputs that the entry point lists.
    pub listed: Vec<u32>,
    annotations: Vec<u32>,
    globals: Vec<u32>,
    functions: Vec<u32>,
    pub bound: u32,
    main: u32,
    pub void: u32,
    signature: u32,
    pub int: u32,
    pub bool: u32,
    pub input: u32,
    pub output: u32,
    pub first_block: u32,
}

fn add(section: &mut Vec<u32>, op: Op, operands: &[u32]) {
    section.push((operands.len() as u32 + 1) << 16 | op as u32);
    section.extend(operands);
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Module {
    pub fn new() -> Self {
        let [main, void, signature, int, bool, first_block, bound] = [1, 2, 3, 4, 5, 6, 7];
        let [annotations, mut globals, mut functions] = [vec![], vec![], vec![]];
        add(&mut globals, Op::TypeVoid, &[void]);
        add(&mut globals, Op::TypeFunction, &[signature, void]);
        add(&mut globals, Op::TypeInt, &[int, 32, 0]);
        add(&mut globals, Op::TypeBool, &[bool]);
        add(&mut functions, Op::Function, &[void, main, 0, signature]);
        add(&mut functions, Op::Label, &[first_block]);
        let (capabilities, input, output) = (vec![Capability::Shader as u32], 0, 0);
        let mut module = Self {
            capabilities,
            listed: vec![],
            annotations,
            globals,
            functions,
            bound,
            main,
            void,
            signature,
            int,
            bool,
            input,
            output,
            first_block,
        };
        [module.input, module.output] = [StorageClass::Input, StorageClass::Output].map(|class| {
            let variable = module.variable(class, int);
            module.decorate(variable, Decoration::Location, &[0]);
            module.listed.push(variable);
            variable
        });
        module
    }

    pub fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, operands: &[u32]) {
        add(&mut self.annotations, Op::Decorate, &[&[id, decoration as u32], operands].concat());
    }

    pub fn decorate_member(&mut self, id: u32, member: u32, decoration: Decoration, operand: u32) {
        add(&mut self.annotations, Op::MemberDecorate, &[id, member, decoration as u32, operand]);
    }

    /// With a decoration that has no operand.
    pub fn qualify_member(&mut self, id: u32, member: u32, decoration: Decoration) {
        add(&mut self.annotations, Op::MemberDecorate, &[id, member, decoration as u32]);
    }

    pub fn declare(&mut self, op: Op, operands: &[u32]) {
        add(&mut self.globals, op, operands);
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.declare(op, &[&[id], operands].concat());
        id
    }

    pub fn global(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.declare(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn constant(&mut self, value: u32) -> u32 {
        self.global(Op::Constant, self.int, &[value])
    }

    pub fn array(&mut self, element: u32, length: u32) -> u32 {
        let length = self.constant(length);
        self.ty(Op::TypeArray, &[element, length])
    }

    pub fn variable(&mut self, class: StorageClass, ty: u32) -> u32 {
        let pointer = self.ty(Op::TypePointer, &[class as u32, ty]);
        self.global(Op::Variable, pointer, &[class as u32])
    }

    pub fn body(&mut self, op: Op, operands: &[u32]) {
        add(&mut self.functions, op, operands);
    }

    pub fn compute(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.body(op, &[&[ty, id], operands].concat());
        id
    }

    fn end_function(&mut self) {
        self.body(Op::Return, &[]);
        self.body(Op::FunctionEnd, &[]);
    }

    /// Ends the open function, and begins one that takes and gives nothing.
    pub fn next_function(&mut self, id: u32) {
        self.end_function();
        let label = self.id();
        self.body(Op::Function, &[self.void, id, 0, self.signature]);
        self.body(Op::Label, &[label]);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_function();
        let mut head = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, self.bound, 0];
        self.capabilities.iter().for_each(|&capability| add(&mut head, Op::Capability, &[capability]));
        add(&mut head, Op::MemoryModel, &[0, 1]);
        add(&mut head, Op::EntryPoint, &[&[0, self.main, u32::from_le_bytes(*b"main"), 0], &self.listed[..]].concat());
        bytes(&[head, self.annotations, self.globals, self.functions].concat())
    }
}

pub fn made(build: impl FnOnce(&mut Module)) -> Vec<u8> {
    let mut module = Module::new();
    build(&mut module);
    module.finish()
}
