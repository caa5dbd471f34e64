//! Writes a program as text IR in its plainest form: variables stay in memory, and every exit is a direct jump.
//! So the interpreter runs it with no help from the code that builds SSA and structured flow.

use std::collections::{BTreeSet, HashMap};

use shaderkiln::internal::{OpTable, Traits};
use shaderkiln::ir::Op;

use crate::generate::table;
use crate::lower::{Id, Writer, lower};
use crate::tree::{Object, Program, ROW_BYTES, Storage, Texture, Ty, UNIFORMS, elements, uniform_rows};

struct Text<'p> {
    program: &'p Program,
    body: String,
    declarations: BTreeSet<String>,
    /// Private memory is unspecified until it is written, so the shader starts by filling it.
    filling: String,
    constants: HashMap<Id, String>,
    last_id: Id,
    /// Blocks that are jumped to. The others are left out.
    reached: BTreeSet<Id>,
    is_dead: bool,
    /// The block after each open call.
    returns: Vec<Id>,
}

pub fn write(program: &Program) -> String {
    let (body, declarations, filling, constants, reached, returns) = Default::default();
    let mut text =
        Text { program, body, declarations, filling, constants, last_id: 0, reached, is_dead: false, returns };
    lower(program, &mut text);
    let declarations: String = text.declarations.into_iter().collect();
    format!("kiln-ir 1\nshader {}\n{declarations}entry:\n{}{}", program.stage.name(), text.filling, text.body)
}

impl Text<'_> {
    fn name(&self, id: Id) -> String {
        self.constants.get(&id).cloned().unwrap_or_else(|| format!("%{id}"))
    }

    fn list(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.name(id)).collect::<Vec<_>>().join(", ")
    }

    fn line(&mut self, line: &str) {
        if !self.is_dead {
            self.body += &format!("    {line}\n");
        }
    }

    fn define(&mut self, instruction: &str) -> Id {
        let id = self.fresh();
        self.line(&format!("%{id} = {instruction}"));
        id
    }

    fn reach(&mut self, targets: &[Id]) {
        self.reached.extend(targets.iter().filter(|_| !self.is_dead));
    }

    /// Gives the name of `object`'s variable.
    fn declare(&mut self, object: Object) -> String {
        let (ty, location) = (object.ty.stored(), object.number);
        let name =
            format!("@{:?}{:?}{}", object.storage, object.ty, object.number).to_lowercase().replace(['(', ')'], "_");
        let qualifiers = self.program.member(location).1.iter_names().filter(|_| self.program.is_varying(object));
        let qualifiers: String = qualifiers.map(|(name, _)| format!(" {}", name.to_lowercase())).collect();
        let (name, declaration) = match object.storage {
            Storage::Uniform => {
                ("@uniforms".into(), format!("uniform bytes={}", ROW_BYTES * uniform_rows(2 * UNIFORMS.len())))
            }
            Storage::Input => (name, format!("input {ty}x4 location={location}{qualifiers}")),
            Storage::Output => (name, format!("output {ty}x4 location={location}{qualifiers}")),
            Storage::Position => (name, "output f32x4 built_in=Position".into()),
            _ => (name, format!("private bytes={}", ty.bytes() * object.scalars())),
        };
        if self.declarations.insert(format!("{name} = variable {declaration}\n")) && declaration.starts_with("private")
        {
            let words = table(self.program, object).unwrap_or_else(|| vec![0; object.scalars() as usize]);
            for (word, bits) in words.into_iter().enumerate() {
                self.filling += &format!("    store {name}, {}, {bits:#x}:{ty}\n", ty.bytes() as usize * word);
            }
        }
        name
    }

    /// The base and offset of an access.
    fn address(&mut self, object: Object, indices: &[Id], lane: u32) -> String {
        let (name, (levels, lanes)) = (self.declare(object), object.shape());
        let (mut start, element_bytes) = match object.storage {
            Storage::Uniform => (ROW_BYTES * uniform_rows(object.member()) + 4 * lane, ROW_BYTES),
            _ => (object.ty.stored().bytes() * lane, object.ty.stored().bytes() * lanes),
        };
        let mut run_time = Vec::new();
        for (level, &index) in indices.iter().enumerate() {
            let (index, stride) = (self.name(index), element_bytes * elements(&levels[level + 1..]));
            match index.parse::<u32>() {
                Ok(index) => start += index * stride,
                Err(_) => run_time.push(self.define(&format!("mul {index}, {stride}"))),
            }
        }
        let add = |sum, part| format!("%{}", self.define(&format!("add %{part}, {sum}")));
        format!("{name}, {}", run_time.into_iter().fold(start.to_string(), add))
    }

    fn vector(&mut self, lanes: &[Id]) -> String {
        format!("%{}", self.define(&format!("vector {}", self.list(lanes))))
    }
}

impl Writer for Text<'_> {
    fn fresh(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    fn constant(&mut self, ty: Ty, bits: u64) -> Id {
        let (id, float) = (self.fresh(), f32::from_bits(bits as u32));
        let text = match ty {
            Ty::Bool => (bits != 0).to_string(),
            Ty::Int => bits.to_string(),
            Ty::Float if !float.is_nan() => format!("{float:?}"),
            _ => format!("{bits:#x}:{}", ty.in_ir()),
        };
        self.constants.insert(id, text);
        id
    }

    fn apply(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id {
        let ty = ty.in_ir();
        let math = if self.program.is_exact && op.is(Traits::FLOAT) { " fast" } else { "" };
        // SPIR-V has only a division, which on the chip may differ from a reciprocal beside a whole number.
        let (name, dividend) =
            if op == Op::Rcp { (Op::FDiv.name(), format!("1.0:{ty}, ")) } else { (op.name(), String::new()) };
        self.define(&format!("{name} {ty} {dividend}{}{math}", self.list(operands)))
    }

    fn load(&mut self, object: Object, indices: &[Id], lane: u32) -> Id {
        let address = self.address(object, indices, lane);
        let value = self.define(&format!("load {} {address}", object.ty.stored()));
        if object.ty == Ty::Bool { self.define(&format!("ne %{value}, 0")) } else { value }
    }

    fn store(&mut self, object: Object, indices: &[Id], lane: u32, mut value: Id) {
        if object.ty == Ty::Bool {
            value = self.define(&format!("select {}, 1, 0", self.name(value)));
        }
        let address = self.address(object, indices, lane);
        self.line(&format!("store {address}, {}", self.name(value)));
    }

    fn sample(&mut self, op: Op, texture: Texture, operands: &[Id]) -> [Id; 4] {
        let name = format!("@{texture:?}").to_lowercase();
        let (dim, arrayed) = (texture.axes(), if texture == Texture::Layers { " arrayed" } else { "" });
        let declaration = format!("opaque sampled_texture {dim}d f32x4 binding={}{arrayed}", texture.binding());
        self.declarations.insert(format!("{name} = variable {declaration}\n"));
        let (point, extras) = operands.split_at(texture.coordinates());
        let point = self.vector(point);
        let extras = match extras {
            [] => String::new(),
            [level] => format!(", {}", self.name(*level)),
            gradients => format!(", _, _, _, {}, {}", self.vector(&gradients[..dim]), self.vector(&gradients[dim..])),
        };
        let texel = self.define(&format!("{} f32x4 {name}, {name}, {point}{extras}", op.name()));
        [0, 1, 2, 3].map(|lane| self.define(&format!("extract %{texel} lane={lane}")))
    }

    fn label(&mut self, label: Id) {
        self.is_dead = !self.reached.contains(&label);
        if !self.is_dead {
            self.body += &format!("b{label}:\n");
        }
    }

    fn jump(&mut self, target: Id) {
        self.reach(&[target]);
        self.line(&format!("jump b{target}"));
    }

    fn branch(&mut self, condition: Id, targets: [Id; 2], _: Option<Id>) {
        self.reach(&targets);
        self.line(&format!("branch {}, b{}, b{}", self.name(condition), targets[0], targets[1]));
    }

    fn loop_merge(&mut self, _: Id, _: Id) {}

    fn switch(&mut self, selector: Id, targets: &[Id], _: Id) {
        let (&default, cases) = targets.split_last().unwrap();
        for (value, &case) in cases.iter().enumerate() {
            let (is_case, next) = (self.define(&format!("eq %{selector}, {value}")), self.fresh());
            self.branch(is_case, [case, next], None);
            self.label(next);
        }
        self.jump(default);
    }

    fn begin_call(&mut self) {
        let after = self.fresh();
        self.returns.push(after);
    }

    fn end_call(&mut self) {
        let after = self.returns.pop().unwrap();
        self.label(after);
    }

    fn leave(&mut self) {
        match self.returns.last() {
            Some(&after) => self.jump(after),
            None => self.line("return"),
        }
    }

    fn discard(&mut self) {
        self.line("discard true");
        self.line("return");
    }
}
