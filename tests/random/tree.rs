//! A random program, as a tree that the shrinker can cut anywhere.

use shaderkiln::ir::{Op, Stage};

/// Inputs and outputs have this many locations of floats, and then as many of integers.
pub const LOCATIONS: u32 = 3;
/// The uniform block has this many vectors of floats, and then as many of integers.
pub const UNIFORM_VECTORS: u32 = 40;
/// For each array, its length and the lanes of an element.
pub const ARRAYS: [(u32, u32); 8] = [(2, 1), (3, 4), (4, 1), (5, 1), (8, 4), (13, 1), (40, 1), (140, 4)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ty {
    Bool,
    Int,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    Variable,
    Array,
    Uniform,
    Input,
    Output,
    Position,
}

/// Something that a shader declares. Variables and arrays start as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub storage: Storage,
    pub ty: Ty,
    pub number: u32,
}

/// One scalar of an object.
#[derive(Clone, Debug)]
pub struct Place {
    pub object: Object,
    /// For an array or a uniform. It is limited to the length when the program is written out.
    pub index: Option<Box<Expr>>,
    pub lane: u32,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Ty, u32),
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
    pub stage: Stage,
    pub body: Vec<Statement>,
}

impl Object {
    /// How many elements it has, if it is indexed, and how many lanes each has.
    pub fn shape(self) -> (Option<u32>, u32) {
        match self.storage {
            Storage::Variable => (None, 1),
            Storage::Array => (Some(ARRAYS[self.number as usize].0), ARRAYS[self.number as usize].1),
            Storage::Uniform => (Some(UNIFORM_VECTORS), 4),
            _ => (None, 4),
        }
    }

    /// The location of an input or output.
    pub fn location(self) -> u32 {
        self.number + LOCATIONS * u32::from(self.ty == Ty::Int)
    }

    pub fn whole(self) -> Place {
        Place { object: self, index: None, lane: 0 }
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

impl Expr {
    pub fn ty(&self) -> Ty {
        match self {
            Expr::Constant(ty, _) | Expr::Apply(_, ty, _) => *ty,
            Expr::Load(place) => place.object.ty,
        }
    }
}
