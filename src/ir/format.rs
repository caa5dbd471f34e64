//! The structs that binary IR is made of, as version 1 lays them out.
//!
//! The IR is edited in its stored form, so a new field in one of these would change the format. That stops the build
//! here. Whatever is not stored belongs in `Ir` itself; what callers see is `Header`, `Declaration` and `Layout`.

use core::mem::offset_of;

use super::{Info, Node, Record, SpecConstant, Variable};

macro_rules! frozen {
    ($($name:ident, $bytes:literal bytes { $($field:ident: $offset:literal),* })*) => {
        const _: () = {$(
            assert!(size_of::<$name>() == $bytes);
            $(assert!(offset_of!($name, $field) == $offset);)*
        )*};
    };
}

frozen! {
    Record, 16 bytes { op: 0, ty: 1, flags: 2, count: 3, args: 4, prev: 12, next: 14 }
    Info, 16 bytes { stage: 0, spirv_minor: 1, output_vertices: 2, modes: 4, workgroup_size: 8, invocations: 14 }
    Node, 17 bytes { kind: 0, ty: 1, flags: 2, name_bytes: 3, count: 5, offset: 9, stride: 13 }
    SpecConstant, 14 bytes { default: 0, id: 8, is_signed: 12, sides: 13 }
    Variable, 32 bytes {
        space: 0, resource: 1, dim: 2, ty: 3, flags: 4, bytes: 8, set: 12, binding: 16, location: 20, elements: 24,
        component: 28, index: 29, format: 30, stream: 31
    }
}
