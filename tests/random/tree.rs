//! A random program, as a tree that the shrinker can cut anywhere.

use Level::{Array, Struct};
use shaderkiln::internal::float;
use shaderkiln::ir::{Op, Stage, Type, VariableFlags};

/// Inputs and outputs have `BLOCKS` runs of `MEMBERS` locations, and each run has the same types and qualifiers.
pub const BLOCKS: u32 = 2;
pub const MEMBERS: u32 = 3;
/// The shapes of arrays and constant tables: their levels, and the lanes of an element.
pub const ARRAYS: [(&[Level], u32); 14] = [
    (&[Array(2)], 1),
    (&[Array(3)], 4),
    (&[Array(4)], 1),
    (&[Array(5)], 1),
    (&[Array(8)], 4),
    (&[Array(13)], 1),
    (&[Array(7)], 3),
    (&[Array(3), Array(5)], 1),
    (&[Array(2), Array(3), Array(2)], 2),
    (&[Array(5), Struct(3)], 1),
    (&[Array(3), Struct(2), Array(3)], 4),
    (&[Array(40)], 1),
    (&[Array(140)], 4),
    (&[Array(256)], 1),
];
/// The members of the uniform block: these of floats, and then the same of integers. Each element has a row.
pub const UNIFORMS: [(&[Level], u32); 4] =
    [(&[Array(40)], 4), (&[Array(5)], 1), (&[Array(3), Array(4)], 4), (&[Array(3), Struct(3)], 2)];
pub const ROW_BYTES: u32 = 16;

/// One step into an aggregate, with the number of its parts. The members of a struct are all alike.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    Array(u32),
    Struct(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ty {
    Bool,
    Int,
    Float,
    /// These are only in variables, arrays and tables.
    Byte,
    Short,
    Long,
    Half,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    Variable,
    Array,
    Table(Filling),
    Uniform,
    Input,
    Output,
    Position,
}

/// How a table gets its constants in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filling {
    /// Each look-up stores them whole to a function's variable of its own, as glslang writes it.
    Copied,
    /// The same, but the tables of one type take turns in one variable, so it is not constant.
    InTurns(u8),
    FunctionInitialiser,
    PrivateInitialiser,
    /// The same, and the program stores to it too.
    Overwritten,
}

/// Something that a shader declares. Variables and arrays start as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub storage: Storage,
    pub ty: Ty,
    /// The location of an input or output, or else the place in `ARRAYS` or `UNIFORMS`.
    pub number: u32,
}

/// One scalar of an object.
#[derive(Clone, Debug)]
pub struct Place {
    pub object: Object,
    /// One for each level.
    pub indices: Vec<Index>,
    pub lane: u32,
}

/// When the program is written out, the value is limited to the length and the index is put together from parts.
#[derive(Clone, Debug)]
pub struct Index {
    pub value: Expr,
    pub parts: Parts,
}

/// Each of these gives an index within the array, though its parts are not.
#[derive(Clone, Debug)]
pub enum Parts {
    One,
    /// `i + c`, where `i` may be negative or `c` far out of range.
    Plus(u32),
    /// `(length - 1 - c) - i`, with the same `i`.
    Minus(u32),
    /// `i * 2 + c`, where the product wraps.
    Doubled(u32),
    /// `x + i + 1`, where `x` is any number and the sum wraps.
    Cancelling(Expr),
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Ty, u64),
    Load(Place),
    /// Operands for which it is unspecified are replaced when the program is written out.
    Apply(Op, Ty, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Texture {
    Plane,
    Volume,
    Layers,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Store(Place, Expr),
    /// The coordinates, then the level or the gradients. Each place gets the channel of its position.
    Sample(Op, Texture, Vec<Expr>, [Option<Place>; 4]),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// The counter goes from 0 up to the low bits of `trips`, which is evaluated for each test.
    Loop {
        counter: Object,
        trips: Expr,
        tests_first: bool,
        body: Vec<Statement>,
    },
    /// Case n is for the value n, and the last is the default. A case that does not break falls into the next.
    Switch(Expr, Vec<Vec<Statement>>),
    /// A function, which `Return` leaves.
    Call(Vec<Statement>),
    Break,
    Continue,
    Return,
    Discard,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub stage: Stage,
    /// Whether its floats stay so short that no operation rounds, in any order. It is then compiled with fast math.
    pub is_exact: bool,
    /// Whether a vertex shader's outputs, or a fragment shader's inputs, are one array of blocks.
    pub has_blocks: bool,
    /// The type of each member, and its qualifiers between the two stages.
    pub members: [(Ty, VariableFlags); MEMBERS as usize],
    pub body: Vec<Statement>,
}

impl Ty {
    pub const WIDE_AND_NARROW: [Ty; 5] = [Ty::Byte, Ty::Short, Ty::Long, Ty::Half, Ty::Double];

    pub fn in_ir(self) -> Type {
        [Type::BOOL, Type::I32, Type::F32, Type::I8, Type::I16, Type::I64, Type::F16, Type::F64][self as usize]
    }

    /// As memory holds it.
    pub fn stored(self) -> Type {
        if self == Ty::Bool { Type::I32 } else { self.in_ir() }
    }

    pub fn is_float(self) -> bool {
        self.in_ir().is_float()
    }

    /// The bits of the nearest number of this type, or of its low part.
    pub fn bits_of(self, number: f64) -> u64 {
        if self.is_float() { float::from_f64(self.in_ir(), number) } else { self.cut(number as i64 as u64) }
    }

    pub fn cut(self, bits: u64) -> u64 {
        bits & u64::MAX >> (u64::BITS - self.in_ir().bits())
    }
}

impl Level {
    pub fn count(self) -> u32 {
        let (Array(count) | Struct(count)) = self;
        count
    }
}

/// How many scalars or vectors an aggregate of `levels` has.
pub fn elements(levels: &[Level]) -> u32 {
    levels.iter().map(|level| level.count()).product()
}

/// The rows of the uniform block's first `count` members.
pub fn uniform_rows(count: usize) -> u32 {
    UNIFORMS.iter().cycle().take(count).map(|(levels, _)| elements(levels)).sum()
}

impl Program {
    /// Whether `object` passes between the two stages.
    pub fn is_varying(&self, object: Object) -> bool {
        object.storage == if self.stage == Stage::Fragment { Storage::Input } else { Storage::Output }
    }

    pub fn member(&self, location: u32) -> (Ty, VariableFlags) {
        self.members[(location % MEMBERS) as usize]
    }
}

impl Object {
    /// Its levels, and the lanes of an element.
    pub fn shape(self) -> (&'static [Level], u32) {
        match self.storage {
            Storage::Variable => (&[], 1),
            Storage::Array | Storage::Table(_) => ARRAYS[self.number as usize],
            Storage::Uniform => UNIFORMS[self.number as usize],
            _ => (&[], 4),
        }
    }

    pub fn scalars(self) -> u32 {
        elements(self.shape().0) * self.shape().1
    }

    /// A uniform's place among the members of the block.
    pub fn member(self) -> usize {
        self.number as usize + UNIFORMS.len() * usize::from(self.ty == Ty::Int)
    }

    pub fn whole(self) -> Place {
        self.lane(0)
    }

    pub fn lane(self, lane: u32) -> Place {
        Place { object: self, indices: Vec::new(), lane }
    }
}

impl Texture {
    pub const ALL: [Texture; 3] = [Texture::Plane, Texture::Volume, Texture::Layers];

    pub fn coordinates(self) -> usize {
        if self == Texture::Plane { 2 } else { 3 }
    }

    pub fn axes(self) -> usize {
        if self == Texture::Volume { 3 } else { 2 }
    }

    /// The uniform block is at 0.
    pub fn binding(self) -> u32 {
        1 + self as u32
    }
}

impl Statement {
    pub fn blocks(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Statement::If(_, then, other) => vec![then, other],
            Statement::Loop { body, .. } | Statement::Call(body) => vec![body],
            Statement::Switch(_, cases) => cases.iter_mut().collect(),
            _ => vec![],
        }
    }
}

impl Expr {
    pub fn ty(&self) -> Ty {
        match self {
            Expr::Constant(ty, _) | Expr::Apply(_, ty, _) => *ty,
            Expr::Load(place) => place.object.ty,
        }
    }
}
