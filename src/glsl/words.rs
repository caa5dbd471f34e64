//! What the language makes of a name: a keyword, a type or a built-in function.
//!
//! The table is hashed when the crate is built, so a compile has nothing to set up. The many names of samplers, images and
//! look-ups are taken apart instead.

use super::built_ins::functions::{FUNCTION_NAMES, FUNCTIONS, counter_operation};
use super::built_ins::textures::LookUp;
use super::dialect::{Dialect, Feature};
use super::name_list::{NameList, name_list};
use super::spelling::hash_bytes;
use super::types::{Base, Opaque, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    // Qualifiers come first, up to `Layout`.
    Const,
    In,
    Out,
    InOut,
    Attribute,
    Varying,
    Uniform,
    Buffer,
    Shared,
    Centroid,
    Sample,
    Patch,
    Flat,
    Smooth,
    NoPerspective,
    Invariant,
    Precise,
    Coherent,
    Volatile,
    Restrict,
    ReadOnly,
    WriteOnly,
    Low,
    Medium,
    High,
    Subroutine,
    NonUniform,
    Layout,
    Precision,
    Struct,
    Unsigned,
    If,
    Else,
    Switch,
    Case,
    Default,
    For,
    While,
    Do,
    Break,
    Continue,
    Return,
    Discard,
    Demote,
    True,
    False,
    /// No shader may use it.
    Reserved,
}

impl Keyword {
    pub(super) fn is_qualifier(self) -> bool {
        self as u8 <= Keyword::Layout as u8
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// A shader may declare it. So it may the last three.
    #[default]
    Plain,
    Keyword(Keyword),
    Type(Ty),
    /// A type that only Vulkan has, whose name other shaders use freely.
    VulkanType(Ty),
    /// The row of a built-in function.
    Function(u8),
    LookUp(LookUp),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    pub role: Role,
    needs: Feature,
    /// With this and without the other, it is reserved.
    reserved: Feature,
}

impl Word {
    const fn new(role: Role, needs: Feature, reserved: Feature) -> Word {
        Word { role, needs, reserved }
    }

    /// Leaves it the role that it has in `dialect`.
    pub(super) fn settle(&mut self, dialect: &Dialect) {
        if !dialect.has(self.needs) && !matches!(self.role, Role::Function(_)) {
            self.role = if dialect.has(self.reserved) { Role::Keyword(Keyword::Reserved) } else { Role::Plain };
        }
    }
}

macro_rules! words {
    (
        keywords { $($keyword:literal $meaning:ident $needs:ident $reserved:ident;)* }
        reserved { $($since:ident: $($name:literal)*;)* }
        types { $($base:ident $type_needs:ident $type_reserved:ident: $($spelling:literal $columns:literal $rows:literal)*;)* }
    ) => {
        const NAMES: NameList = name_list!("void", "packed", "row_major", $($keyword,)* $($($name,)*)* $($($spelling),*),*);
        const WORDS: &[Word] = &[
            Word::new(Role::Type(Ty::VOID), Feature::Always, Feature::Never),
            Word::new(Role::Plain, Feature::UniformBlocks, Feature::Always),
            Word::new(Role::Plain, Feature::UniformBlocks, Feature::Glsl130),
            $(Word::new(Role::Keyword(Keyword::$meaning), Feature::$needs, Feature::$reserved),)*
            $($({
                _ = $name;
                Word::new(Role::Plain, Feature::Never, Feature::$since)
            },)*)*
            $($(Word::new(Role::Type(Ty::matrix(Base::$base, $columns, $rows)), Feature::$type_needs, Feature::$type_reserved),)*)*
        ];
    };
}

words! {
    keywords {
        "const" Const Always Never; "in" In Always Never; "out" Out Always Never; "inout" InOut Always Never;
        "attribute" Attribute OldQualifiers Always; "varying" Varying OldQualifiers Always;
        "uniform" Uniform Always Never; "buffer" Buffer StorageBlocks Never; "shared" Shared Compute Never;
        "centroid" Centroid Centroid Never; "sample" Sample SampleInterpolation Es300; "patch" Patch Tessellation Es300;
        "flat" Flat Integers Es; "smooth" Smooth Glsl130 Never; "noperspective" NoPerspective NoPerspective Es300;
        "invariant" Invariant Invariant Never; "precise" Precise Shader5 Never;
        "coherent" Coherent MemoryQualifiers Es300; "volatile" Volatile MemoryQualifiers Always; "restrict" Restrict MemoryQualifiers Es300;
        "readonly" ReadOnly MemoryQualifiers Es300; "writeonly" WriteOnly MemoryQualifiers Es300;
        "lowp" Low Precision Glsl120; "mediump" Medium Precision Glsl120; "highp" High Precision Glsl120;
        "precision" Precision Precision Glsl120; "subroutine" Subroutine Streams Es300; "layout" Layout Layout Never;
        "nonuniformEXT" NonUniform NonUniform Never; "struct" Struct Always Never; "unsigned" Unsigned Shader4 Always;
        "if" If Always Never; "else" Else Always Never; "switch" Switch Glsl130 Always; "case" Case Glsl130 Never;
        "default" Default Glsl130 Always; "for" For Always Never; "while" While Always Never; "do" Do Always Never;
        "break" Break Always Never; "continue" Continue Always Never; "return" Return Always Never;
        "discard" Discard Always Never; "demote" Demote Demote Never; "true" True Always Never; "false" False Always Never;
    }
    reserved {
        Always: "asm" "class" "union" "enum" "typedef" "template" "this" "goto" "inline" "noinline" "public" "static"
            "extern" "external" "interface" "long" "short" "half" "fixed" "input" "output" "hvec2" "hvec3" "hvec4"
            "fvec2" "fvec3" "fvec4" "sampler3DRect" "sizeof" "cast" "namespace" "using";
        Precision: "superp";
        Glsl130: "common" "partition" "active" "filter";
        Es300: "resource";
    }
    types {
        Bool Always Never: "bool" 1 1 "bvec2" 1 2 "bvec3" 1 3 "bvec4" 1 4;
        Int Always Never: "int" 1 1 "ivec2" 1 2 "ivec3" 1 3 "ivec4" 1 4;
        Uint Integers Never: "uint" 1 1 "uvec2" 1 2 "uvec3" 1 3 "uvec4" 1 4;
        Int64 Int64 Never: "int64_t" 1 1 "i64vec2" 1 2 "i64vec3" 1 3 "i64vec4" 1 4;
        Uint64 Int64 Never: "uint64_t" 1 1 "u64vec2" 1 2 "u64vec3" 1 3 "u64vec4" 1 4;
        Float Always Never: "float" 1 1 "vec2" 1 2 "vec3" 1 3 "vec4" 1 4 "mat2" 2 2 "mat3" 3 3 "mat4" 4 4;
        Float Glsl120 Never: "mat2x2" 2 2 "mat2x3" 2 3 "mat2x4" 2 4 "mat3x2" 3 2 "mat3x3" 3 3 "mat3x4" 3 4
            "mat4x2" 4 2 "mat4x3" 4 3 "mat4x4" 4 4;
        Double Doubles Always: "double" 1 1 "dvec2" 1 2 "dvec3" 1 3 "dvec4" 1 4;
        Double Doubles Never: "dmat2" 2 2 "dmat3" 3 3 "dmat4" 4 4 "dmat2x2" 2 2 "dmat2x3" 2 3 "dmat2x4" 2 4
            "dmat3x2" 3 2 "dmat3x3" 3 3 "dmat3x4" 3 4 "dmat4x2" 4 2 "dmat4x3" 4 3 "dmat4x4" 4 4;
    }
}

const SLOT_BITS: u32 = if cfg!(small) { 9 } else { 10 };
const SLOTS: usize = 1 << SLOT_BITS;

/// The rows are counted through the words and then the functions.
const ROW_BITS: u32 = 9;
const _: () = assert!(WORDS.len() + FUNCTIONS.len() < 1 << ROW_BITS && NAMES.len() == WORDS.len());

const fn name(row: usize) -> &'static [u8] {
    if row < WORDS.len() { NAMES.get(row) } else { FUNCTION_NAMES.get(row - WORDS.len()) }
}

/// A hash's first slot, and more of its bits, which spare most names that are no words any comparison.
const fn slot_and_tag(hash: u32) -> (usize, u16) {
    ((hash >> (u32::BITS - SLOT_BITS)) as usize, ((hash >> (u16::BITS - SLOT_BITS)) as u16) >> ROW_BITS)
}

/// A tag, over one more than the row; or 0. A clash takes the next slot.
static TABLE: [u16; SLOTS] = {
    let (mut table, mut row) = ([0; SLOTS], 0);
    while row < WORDS.len() + FUNCTIONS.len() {
        let (mut slot, tag) = slot_and_tag(hash_bytes(name(row)));
        while table[slot % SLOTS] != 0 {
            slot += 1;
        }
        row += 1;
        table[slot % SLOTS] = tag << ROW_BITS | row as u16;
    }
    table
};

/// Whether some dialect has it as a keyword or a type.
#[cold]
pub(super) fn is_known(text: &[u8]) -> bool {
    matches!(word(text, hash_bytes(text)).role, Role::Keyword(_) | Role::Type(_) | Role::VulkanType(_))
}

/// `hash` is that of `text`.
pub(super) fn word(text: &[u8], hash: u32) -> Word {
    let (mut slot, tag) = slot_and_tag(hash);
    while let taken @ 1.. = TABLE[slot % SLOTS] {
        let row = usize::from((taken - 1) % (1 << ROW_BITS));
        if taken >> ROW_BITS == tag && name(row) == text {
            let function = row.wrapping_sub(WORDS.len());
            let needs = FUNCTIONS.get(function).map_or(Feature::Never, |function| function.needs);
            return WORDS.get(row).copied().unwrap_or(Word::new(Role::Function(function as u8), needs, Feature::Never));
        }
        slot += 1;
    }
    if text.len() < b"sampler".len() || !matches!(text, [b'a' | b'i' | b's' | b't' | b'u', ..]) {
        return Word::default();
    } else if let Some(look_up) = LookUp::named(text) {
        return Word::new(Role::LookUp(look_up), Feature::Always, Feature::Never);
    } else if let Some(row) = counter_operation(text) {
        return Word::new(Role::Function(row), Feature::Always, Feature::Never);
    }
    Opaque::named(text).map_or(Word::default(), |opaque| {
        let (needs, reserved) = opaque.needs();
        Word::new(if opaque.is_vulkans() { Role::VulkanType } else { Role::Type }(opaque.ty()), needs, reserved)
    })
}
