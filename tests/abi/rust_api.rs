//! The Rust API keeps its released names, signatures and traits: if one is lost, this does not compile.

use shaderkiln::r600::clauses::{CfAluOp, Constant, Run, form};
use shaderkiln::r600::{Bind, Chip, Slots, Target};
use shaderkiln::{Error, Options};

#[expect(dead_code, reason = "it only has to compile")]
#[allow(clippy::all, reason = "it repeats signatures as they were released")]
mod released {
    use std::error::Error as StdError;
    use std::fmt::{Debug, Display};
    use std::hash::Hash;

    use shaderkiln::*;

    /// `path[generics](arguments) -> result;` becomes a function that forwards to `path`.
    macro_rules! functions {
        ($($(#[$constness:tt])? $($path:ident)::+ [$($generics:tt)*] ($($name:ident: $ty:ty),*) -> $result:ty;)*) => {$(
            const _: () = {
                $($constness)? fn call<$($generics)*>($($name: $ty),*) -> $result {
                    $($path)::+($($name),*)
                }
            };
        )*};
    }

    macro_rules! fields {
        ($($owner:ty { $($field:tt: $ty:ty),* })*) => {$(
            const _: () = {
                fn read<'a>(owner: &'a $owner) {
                    $(let _: &$ty = &owner.$field;)*
                }
            };
        )*};
    }

    macro_rules! variants {
        ($($owner:ty { $($variant:ident $(($($item:tt)*))? $({ $($field:tt)* })?),* })*) => {$(
            const _: () = {
                type Owner = $owner;
                fn tell(owner: Owner) {
                    $(_ = matches!(owner, Owner::$variant $(($($item)*))? $({ $($field)* })?);)*
                }
            };
        )*};
    }

    /// `owner [type] { NAMES }`, where the owner is a module or a type.
    macro_rules! constants {
        ($($($owner:ident)::+ [$ty:ty] $names:tt)*) => {$(
            const _: () = {
                use $($owner)::+ as owner;
                constants!(@each owner, $ty, $names);
            };
        )*};
        (@each $owner:ident, $ty:ty, { $($name:ident),* }) => { $(const _: $ty = $owner::$name;)* };
    }

    macro_rules! traits {
        ($([$($bound:tt)*] { $($ty:ty),* })*) => {$(
            const _: () = {
                const fn has<T: $($bound)*>() {}
                $(has::<$ty>();)*
            };
        )*};
    }

    include!("frozen/rust-0.1.rs");
}

/// As in the `driver-state.md` of 0.1.0.
#[test]
fn the_manuals_compile_still_runs() -> Result<(), Error> {
    let (spirv, mut memory) = (include_bytes!("../../examples/shaders/lit.vert.spv"), [0; 64 * 1024]);
    let mut slots = Slots::PRESET;
    slots.bank = Some(3);
    let binds = [Bind::new(0, 0, slots)];
    let mut target = Target::new(Chip::Cypress);
    target.binds = &binds;
    target.key.colour_targets = Some(1);
    let program = shaderkiln::compile(spirv, &mut memory, &Options::default(), &target)?;
    let mut written = Vec::new();
    program.registers.for_each(|register| written.push((register.name, register.index, register.value)));
    assert!(written.contains(&("SQ_PGM_RESOURCES_VS", None, program.registers.resources)));
    assert_eq!(program.bindings[0].bank, 3);
    Ok(())
}

/// As in the `clauses.md` of 0.1.0.
#[test]
fn the_manuals_clauses_still_form() -> Result<(), Error> {
    // One group: ADD R0.x of two constants.
    let (mut groups, mut markers) = ([1 << 31 | 128 << 13 | 128, 1 << 4], [0; 6]);
    let mut run = Run::new(Chip::Barts);
    run.address = 40;
    run.marker_address = 3;
    run.kind = CfAluOp::PushBefore;
    run.nesting.ifs = 2;
    let formed = form(&run, &mut groups, &[Constant::new(0, 30), Constant::new(1, 0)], &mut markers)?;
    assert_eq!((formed.clauses, markers[formed.marker_words - 2] & 0x3F_FFFF), (1, 40));
    Ok(())
}
