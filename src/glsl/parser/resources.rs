//! Makes a uniform of its own for each sampler or image that is inside a struct, under its path: `lights[1].shadow`.

use super::Parser;
use crate::arena::List;
use crate::error::Result;
use crate::glsl::files::joined;
use crate::glsl::qualifiers::Storage;
use crate::glsl::types::{Contents, Ty};
use crate::glsl::unit::{Marks, Variable, require};

/// A struct or an array that the walk is inside: its next part, and the length of its path.
#[derive(Clone, Copy, Default)]
struct Inside {
    ty: Ty,
    next: u32,
    path: u32,
}

impl Parser<'_, '_, '_, '_> {
    /// They follow the variable `id`, which is the last, in the order of its parts.
    #[cold]
    pub(super) fn add_inner_resources(&mut self, id: u16) -> Result<()> {
        let Variable { name, ty, at, .. } = self.unit.variables[id];
        require(!self.unit.types.is_unsized(ty), "the array needs a length")?;
        let (mut path, mut walk): (List<u8>, List<Inside>) = self.scratch.lists(&[32, 2])?;
        path.extend_from_slice(self.unit.symbols[name].text)?;
        walk.push(Inside { ty, next: 0, path: path.len() as u32 })?;
        while let Some(inside) = walk.pop() {
            self.emitter.lower.budget.spend(1 + path.len() as u32)?;
            if inside.next == self.part_count(inside.ty) {
                continue;
            }
            walk.push(Inside { next: inside.next + 1, ..inside })?;
            path.truncate(inside.path as usize);
            match self.unit.types.members(inside.ty).get(inside.next as usize) {
                Some(member) => {
                    path.push(b'.').and_then(|()| path.extend_from_slice(self.unit.symbols[member.name].text))
                }
                None => ["[", itoa::Buffer::new().format(inside.next), "]"]
                    .iter()
                    .try_for_each(|it| path.extend_from_slice(it.as_bytes())),
            }?;
            let ty = self.part_type(inside.ty, inside.next);
            if self.unit.types.is_mixed(ty) {
                walk.push(Inside { ty, next: 0, path: path.len() as u32 })?;
            } else if self.unit.types.holds(ty, Contents::OPAQUE) {
                let name = self.unit.symbols.intern(joined(self.scratch, &path, &[])?)?;
                self.unit.add_variable(Variable {
                    name,
                    ty,
                    storage: Storage::Uniform,
                    marks: Marks::USED,
                    at,
                    ..Variable::default()
                })?;
            }
        }
        Ok(())
    }
}
