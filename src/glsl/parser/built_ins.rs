//! Declares a built-in variable when it is first named, and lets a shader declare some of them again.

use spirv::BuiltIn;

use super::Parser;
use super::expressions::Traits;
use super::layouts::{CONTRADICTS, MISPLACED};
use super::qualifiers::Qualifiers;
use super::scopes::Meaning;
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::built_ins::variables::{Becomes, Length, ROWS, Row, STRUCTS, constant, is_named};
use crate::glsl::code::Code;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::Token;
use crate::glsl::name_list::words_of;
use crate::glsl::qualifiers::{DEPTHS, Given, Layout, Number, Storage};
use crate::glsl::symbols::Symbol;
use crate::glsl::types::{Base, Member, Ty};
use crate::glsl::unit::{Marks, Variable, require};
use crate::ir::{Modes, Stage, VariableFlags};

/// What has been made of the tables so far.
pub(super) struct Declared<'s> {
    structs: [Ty; STRUCTS.len()],
    /// The variables that stand for members of `gl_in` and `gl_out`.
    vertex_members: List<'s, u16>,
    /// For inputs and for outputs, a bit for each row that the shader's own `gl_PerVertex` has, if it has one.
    per_vertex: [Option<u128>; 2],
}

impl<'s> Declared<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { structs: Default::default(), vertex_members: scratch.list(0)?, per_vertex: [None; 2] })
    }
}

fn side(storage: Storage) -> Bounded<usize> {
    Bounded(usize::from(storage == Storage::Out))
}

const _: () = assert!(ROWS.len() <= u128::BITS as usize);

impl Parser<'_, '_, '_, '_> {
    /// What a name means, which may be a built-in.
    #[inline]
    pub(super) fn look_up(&mut self, name: Token) -> Result<Option<Meaning>> {
        match (self.meaning(name.symbol), self.unit.symbols[name.symbol].built_in) {
            (Some(meaning), _) => Ok(Some(meaning)),
            (None, 0) => self.declare_built_in(name).map(|id| id.map(Meaning::Variable)),
            (None, number) => Ok(Some(Meaning::Variable(number - 1))),
        }
    }

    /// The row for `name` in these `columns` of its stages, and the storage that it has there.
    fn find_row(&self, name: Symbol, columns: [usize; 2]) -> Option<(u8, &'static Row, Storage)> {
        let (text, stage) = (self.unit.symbols[name].text.strip_prefix(b"gl_")?, 1 << self.unit.stage as u8);
        (0u8..).zip(ROWS).find_map(|(number, row)| {
            let has = |column: usize| row.stages[Bounded(column)] & stage != 0;
            let [is_input, is_output] = [has(columns[0]), has(columns[1])];
            if !(is_input || is_output) || !is_named(number.into(), text) || !self.has(row.needs) {
                return None;
            }
            let storage = if columns == [3; 2] || !is_input { Storage::Out } else { Storage::In };
            let kept = self.built_ins.per_vertex[side(storage)]
                .filter(|_| row.is_per_vertex() && self.unit.stage != Stage::Fragment);
            kept.is_none_or(|rows| rows.wrapping_shr(number.into()) & 1 != 0).then_some((number, row, storage))
        })
    }

    #[inline(never)]
    fn declare_built_in(&mut self, name: Token) -> Result<Option<u16>> {
        let mut variable = Variable { name: name.symbol, at: name.at, ..Variable::default() };
        self.focus(name);
        match self.find_row(name.symbol, [0, 1]) {
            Some((_, Row { becomes: Becomes::WorkGroupSize, .. }, _)) => {
                let is_known = self.unit.layout.given.intersects(const { Given::of(&super::layouts::SIZES) });
                require(is_known, "the size of the workgroup is not declared yet")?;
                let value = self.emitter.workgroup_size(self.unit)?;
                (variable.ty, variable.storage) = (Ty::vector(Base::Uint, 3), Storage::Constant);
                variable.value = Some(self.emitter.keep(value)?);
            }
            Some((number, row, storage)) => self.describe_built_in(&mut variable, number, row, storage)?,
            None => {
                let text = self.unit.spelling(name).strip_prefix(b"gl_");
                let Some((ty, value)) = text.and_then(|text| constant(text, &self.unit.dialect)) else {
                    return Ok(None);
                };
                let value = self.emitter.literal(ty, value as u64)?;
                (variable.ty, variable.storage, variable.value) =
                    (ty, Storage::Constant, Some(self.emitter.keep(value)?));
            }
        }
        let id = self.unit.add_variable(variable)?;
        self.unit.symbols[name.symbol].built_in = id + 1;
        Ok(Some(id))
    }

    fn describe_built_in(&mut self, variable: &mut Variable, number: u8, row: &Row, storage: Storage) -> Result<()> {
        let element = match row.becomes {
            Becomes::State(Some(number)) => self.state_struct(number.into())?,
            Becomes::Vertices => {
                let name = self.unit.symbols.intern(b"gl_PerVertex")?;
                self.unit.types.begin_struct(name, true)?
            }
            _ => row.ty,
        };
        let has_one_colour = matches!(row.becomes, Becomes::Colour(_)) && !self.has(Feature::DrawBuffers);
        variable.ty = match row.length {
            Length::NoArray if row.becomes == Becomes::Vertices => self.unit.types.add_array(element, 0)?,
            Length::NoArray => element,
            Length::Fixed(count) => self.unit.types.add_array(element, count.into())?,
            Length::UpTo(limit) => {
                let ty = self.unit.types.add_array(element, 0)?;
                self.unit.types.entry(ty).limit = if has_one_colour { 1 } else { limit };
                ty
            }
        };
        variable.row = Some(number);
        variable.storage = if matches!(row.becomes, Becomes::State(_)) { Storage::Uniform } else { storage };
        variable.marks.set(Marks::READ_ONLY, variable.storage != Storage::Out);
        if row.becomes == Becomes::Vertices {
            self.mark_per_vertex(variable)?;
        }
        Ok(())
    }

    fn state_struct(&mut self, number: usize) -> Result<Ty> {
        let (ty, (name, runs)) = (&mut self.built_ins.structs[Bounded(number)], STRUCTS[Bounded(number)]);
        if *ty == Ty::VOID {
            let unit = &mut *self.unit;
            *ty = unit.types.begin_struct(unit.symbols.intern(name.as_bytes())?, false)?;
            for &(rows, names) in runs {
                for name in words_of(names.as_bytes()) {
                    let (name, own) = (unit.symbols.intern(name)?, Ty::vector(Base::Float, rows.into()));
                    unit.types.add_member(*ty, Member { name, ty: own, ..Member::default() })?;
                }
            }
        }
        Ok(*ty)
    }

    /// The struct of fixed-function state that the token in hand names.
    #[cold]
    pub(super) fn built_in_type(&mut self) -> Result<Option<Ty>> {
        let text = self.unit.spelling(self.token);
        let number = STRUCTS.iter().position(|(name, _)| name.as_bytes() == text);
        number
            .filter(|&number| number == 0 || self.has(Feature::FixedFunction))
            .map(|number| self.state_struct(number))
            .transpose()
    }

    /// The variable that stands for a member of `gl_in` or `gl_out`.
    pub(super) fn vertex_member(&mut self, name: Token, storage: Storage) -> Result<u16> {
        let column = 2 + side(storage).0;
        let (number, row, _) =
            self.find_row(name.symbol, [column; 2]).ok_or_else(|| self.fault_at(name, "there is no such member"))?;
        let is_it =
            |id: &&u16| (self.unit.variables[**id].row, self.unit.variables[**id].storage) == (Some(number), storage);
        if let Some(&id) = self.built_ins.vertex_members.iter().find(is_it) {
            return Ok(id);
        }
        let mut variable = Variable { name: name.symbol, at: name.at, ..Variable::default() };
        self.describe_built_in(&mut variable, number, row, storage)?;
        variable.ty = self.unit.types.add_array(variable.ty, 0)?;
        self.mark_per_vertex(&mut variable)?;
        let id = self.unit.add_variable(variable)?;
        self.built_ins.vertex_members.push(id).map(|()| id)
    }

    pub(super) fn is_built_in(&self, variable: u16, becomes: Becomes) -> bool {
        self.unit.variables[variable].becomes() == Some(becomes)
    }

    /// Pushes the operand `ftransform()`.
    pub(super) fn fixed_transform(&mut self, call: Token) -> Result<()> {
        require(self.unit.stage == Stage::Vertex, "only a vertex shader has the function")?;
        for text in ["gl_ModelViewProjectionMatrix", "gl_Vertex"] {
            let symbol = self.unit.symbols.intern(text.as_bytes())?;
            self.push_name(Token { symbol, ..call })?;
            self.load_top()?;
        }
        let vertex = self.operands.pop_top();
        let product = self.operands.top();
        (product.ty, product.traits) = (vertex.ty, Traits::SINGLE | Traits::PURE);
        self.emit(Code::Product(vertex.ty))
    }

    /// A declaration at global scope of a name that starts with `gl_`.
    pub(super) fn redeclare_built_in(&mut self, name: Token, again: &Variable, qualifiers: &Qualifiers) -> Result<()> {
        let Some(Meaning::Variable(id)) = self.look_up(name)? else { return self.check_new_name(name) };
        self.focus(name);
        let (variable, mut layout) = (self.unit.variables[id], qualifiers.layout);
        let row = variable.built_in().filter(|_| variable.storage.is_varying());
        let row = row.ok_or(Error::invalid("the built-in cannot be declared again"))?;
        let is = |built_in: BuiltIn| row.becomes == Becomes::System(built_in as u16);
        let (given, modes, needs) = match () {
            _ if is(BuiltIn::FragCoord) => {
                (Given::empty(), Modes::ORIGIN_UPPER_LEFT | Modes::PIXEL_CENTER_INTEGER, Feature::CoordConventions)
            }
            _ if is(BuiltIn::FragDepth) => (Given::DEPTH_ANY, DEPTHS, Feature::ConservativeDepth),
            _ if row.is_per_vertex() && row.length != Length::NoArray => (Given::XFB, Modes::empty(), Feature::Always),
            _ if matches!(row.becomes, Becomes::Varying(_)) => (Given::XFB, Modes::empty(), Feature::Integers),
            _ if matches!(row.becomes, Becomes::System(_)) => (Given::XFB, Modes::empty(), Feature::VaryingLocations),
            _ => (Given::empty(), Modes::empty(), Feature::Never),
        };
        require(self.has(needs), "the built-in cannot be declared again")?;
        require(given.contains(layout.given) && modes.contains(layout.modes), MISPLACED)?;
        let is_listed = row.is_per_vertex() && self.built_ins.per_vertex[side(variable.storage)].is_some();
        require(!is_listed, "`gl_PerVertex` has declared it already")?;
        if !modes.is_empty() {
            let earlier = self.unit.layout(variable.layout);
            if variable.marks.contains(Marks::REDECLARED) {
                require((earlier.given, earlier.modes) == (layout.given, layout.modes), CONTRADICTS)?;
            } else {
                require(!variable.marks.contains(Marks::USED), "the built-in is declared again after its use")?;
            }
            self.unit.layout.modes |= layout.modes;
            require((self.unit.layout.modes & DEPTHS).bits().count_ones() <= 1, CONTRADICTS)?;
        }
        if variable.storage == Storage::Out {
            self.complete_output_layout(&mut layout)?;
        }
        self.restate(id, again, &layout)
    }

    /// Gives a built-in the length and the qualifiers that the shader declares it with.
    fn restate(&mut self, id: u16, again: &Variable, layout: &Layout) -> Result<()> {
        let (variable, types) = (self.unit.variables[id], &self.unit.types);
        let ty = types
            .array(variable.ty)
            .filter(|_| variable.marks.contains(Marks::PER_VERTEX))
            .map_or(variable.ty, |it| it.element);
        require(variable.storage == again.storage, "the built-in has another storage")?;
        match (types.array(ty), types.array(again.ty)) {
            (Some(old), Some(new))
                if old.element == new.element && (old.count == 0 || new.count == 0 || old.count == new.count) =>
            {
                self.set_length(ty, old.count.max(new.count))?
            }
            _ if ty == again.ty => {}
            _ => {
                return Err(self.unit.invalid(
                    again.at,
                    Subject::Mismatch(ty, again.ty),
                    "the built-in has another type",
                ));
            }
        }
        let layout = self.unit.add_layout(layout)?;
        let variable = &mut self.unit.variables[id];
        (variable.layout, variable.marks) = (layout, variable.marks | Marks::REDECLARED);
        variable.flags |= again.flags - VariableFlags::PATCH;
        Ok(())
    }

    /// `gl_PerVertex`, whose members are those from `first` on. What follows the instance's name is still to be read.
    pub(super) fn redeclare_per_vertex(
        &mut self,
        storage: Storage,
        first: usize,
        instance: Option<Token>,
        layout: &Layout,
    ) -> Result<()> {
        let stage = self.unit.stage;
        let wanted: &[u8] = match (storage, stage) {
            (Storage::In, Stage::Fragment) => {
                require(self.has(Feature::FixedFunction), "the stage has no such block").map(|()| b"")?
            }
            (Storage::In, _) => b"gl_in",
            (Storage::Out, Stage::TessellationControl) => b"gl_out",
            _ => require(storage == Storage::Out, "the stage has no such block").map(|()| b"")?,
        };
        require(
            self.unit.symbols[instance.unwrap_or_default().symbol].text == wanted,
            "the block has another instance name",
        )?;
        let is_member = |variable: &Variable| {
            let row = variable.built_in();
            variable.storage == storage && row.is_some_and(Row::is_per_vertex)
        };
        let is_late = self.built_ins.per_vertex[side(storage)].is_some() || self.unit.variables.iter().any(is_member);
        require(!is_late, "the block comes after a use of its members")?;
        if let Some(name) = instance
            && let Some(Meaning::Variable(id)) = self.look_up(name)?
        {
            let declared = self.declarator_type(Ty::FLOAT)?;
            self.focus(name);
            let mut again = Variable { ty: declared, storage, ..Variable::default() };
            self.mark_per_vertex(&mut again)?;
            let count = self.unit.types.entry(declared).count;
            self.set_length(self.unit.variables[id].ty, count)?;
        }
        let (mut rows, mut offset) = (0u128, layout.get(Number::XfbOffset));
        for index in first..self.members.len() {
            let Member { name, ty, layout, flags, at } = self.members[index];
            let token = Token::name(name, at);
            let meaning = match instance {
                Some(_) => Some(Meaning::Variable(self.vertex_member(token, storage)?)),
                None => self.look_up(token)?,
            };
            let id = match meaning {
                Some(Meaning::Variable(id)) if is_member(&self.unit.variables[id]) || stage == Stage::Fragment => id,
                _ => return Err(self.fault_at(token, "there is no such member")),
            };
            self.focus(token);
            // With an offset on the block, the members are captured one after another.
            let mut layout = *self.unit.layout(layout);
            if let Some(start) = offset.map(|next| layout.get(Number::XfbOffset).unwrap_or(next)) {
                layout.set(Number::XfbOffset, start);
                let scalars =
                    self.unit.types.flat_count(ty).saturating_mul(self.unit.types.innermost(ty).rows() as u32);
                offset = Some(start.saturating_add(scalars.saturating_mul(4)));
            }
            self.restate(id, &Variable { ty, storage, flags, at, ..Variable::default() }, &layout)?;
            rows |= 1u128.wrapping_shl(self.unit.variables[id].row.unwrap_or(0).into());
        }
        self.built_ins.per_vertex[side(storage)] = Some(rows);
        self.members.truncate(first);
        Ok(())
    }
}
