//! Tells the kinds of declaration apart, and declares variables.

use super::Parser;
use super::expressions::Traits;
use super::layouts::MISPLACED;
use super::qualifiers::{OF_LOCALS, OF_NAMES, Qualifiers};
use super::scopes::{Meaning, TAKEN};
use crate::error::Result;
use crate::glsl::code::{Code, Then};
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::qualifiers::{Given, Number, Storage};
use crate::glsl::types::{Contents, Sizing, Ty};
use crate::glsl::unit::{Marks, Variable, require};
use crate::glsl::words::{Keyword, Role};
use crate::ir::VariableFlags;

impl Parser<'_, '_, '_, '_> {
    /// Whether the statement in hand is one. A type starts a constructor if `(` follows its brackets.
    pub(super) fn is_at_declaration(&self) -> bool {
        let rest = match self.role() {
            Role::Keyword(Keyword::Unsigned) => self.rest.get(1..).unwrap_or_default(),
            Role::Keyword(Keyword::NonUniform) => self.rest,
            Role::Keyword(keyword) => {
                return keyword.is_qualifier() || matches!(keyword, Keyword::Struct | Keyword::Precision);
            }
            _ if self.named_type().is_some() => self.rest,
            // No expression has two names in a row, and this way the message is about the type.
            _ => return self.token.kind == Kind::Name && self.peek() == Kind::Name,
        };
        let mut depth = 0;
        let after = rest.iter().find(|token| {
            let was_inside = depth != 0;
            depth += i32::from(token.kind == Kind::OpenBracket) - i32::from(token.kind == Kind::CloseBracket);
            !was_inside && depth <= 0
        });
        after.is_none_or(|token| token.kind != Kind::OpenParen)
    }

    /// A function's definition is read only up to its brace.
    pub(super) fn declaration(&mut self) -> Result<()> {
        if self.eat_keyword(Keyword::Precision) {
            return self.default_precision();
        }
        let (start, qualifiers) = (self.token, &mut Qualifiers::default());
        self.qualifiers(qualifiers)?;
        if !qualifiers.are_among(0) {
            self.unit.focus(start.at, Subject::Nothing);
            if self.eat(Kind::Semicolon) {
                return self.default_layout(qualifiers);
            } else if self.is_at_name() && self.peek() == Kind::OpenBrace {
                return self.block(qualifiers);
            } else if self.is_at_name() && self.named_type().is_none() && qualifiers.are_among(OF_NAMES) {
                return self.qualify_names(qualifiers);
            }
        }
        let (at, is_new_struct) = (self.token.at, self.keyword() == Some(Keyword::Struct));
        let ty = self.any_type()?;
        if self.eat(Kind::Semicolon) {
            return self.declare_nothing(ty, qualifiers);
        }
        let mut name = self.expect_name()?;
        self.check_precision(ty, qualifiers, at)?;
        if self.token.kind == Kind::OpenParen {
            self.focus(name);
            require(
                !is_new_struct || !self.has(Feature::Es300),
                "in ES 3, a function's result cannot define a struct",
            )?;
            return self.function(name, ty, qualifiers);
        }
        loop {
            self.variable(name, ty, qualifiers)?;
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
            name = self.expect_name()?;
        }
    }

    fn declare_nothing(&mut self, ty: Ty, qualifiers: &Qualifiers) -> Result<()> {
        self.unit.focus(self.token.at, Subject::Type(ty));
        require(!self.unit.dialect.is_es || !self.unit.types.is_unsized(ty), "the array needs a length")?;
        require(
            qualifiers.precision == 0 || self.unit.types.structure(ty).is_none(),
            "the type cannot have a precision",
        )?;
        if self.unit.types.holds(ty, Contents::COUNTER) {
            self.place_counters(&mut { qualifiers.layout }, 0)?;
        }
        Ok(())
    }

    /// `invariant a, b;`
    fn qualify_names(&mut self, qualifiers: &Qualifiers) -> Result<()> {
        loop {
            let name = self.expect_name()?;
            let meaning = self.look_up(name)?;
            self.focus(name);
            let Some(Meaning::Variable(id) | Meaning::Member(id, _)) = meaning else {
                return Err(self.fault_at(name, "the name is not declared"));
            };
            if qualifiers.has(Keyword::Invariant) {
                let variable = self.unit.variables[id];
                require(self.is_global(), "`invariant` can stand only at global scope")?;
                require(!variable.marks.contains(Marks::USED), "the variable is made invariant after its use")?;
                self.check_invariant(variable.storage)?;
                self.unit.variables[id].flags |= VariableFlags::INVARIANT;
            }
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    /// What follows the `name` of a variable, up to a comma or the end.
    pub(super) fn variable(&mut self, name: Token, ty: Ty, qualifiers: &Qualifiers) -> Result<()> {
        let ty = self.declarator_type(ty)?;
        self.focus(name);
        require(ty != Ty::VOID, "it cannot be void")?;
        let mut variable =
            Variable { name: name.symbol, ty, flags: qualifiers.flags, at: name.at, ..Variable::default() };
        if self.is_global() {
            variable.storage = self.storage(qualifiers)?;
            if self.unit.spelling(name).starts_with(b"gl_") {
                return self.redeclare_built_in(name, &variable, qualifiers);
            }
        } else {
            require(qualifiers.are_among(OF_LOCALS), "it cannot have this qualifier")?;
            variable.storage = if qualifiers.has(Keyword::Const) { Storage::Constant } else { Storage::Local };
        }
        if let Some(Meaning::Variable(earlier)) = self.meaning_here(name.symbol) {
            return self.give_length(earlier, &variable);
        }
        match variable.storage {
            Storage::Local | Storage::Global | Storage::Constant | Storage::Shared => {
                self.check_data(&variable, qualifiers)?
            }
            _ => self.describe_interface(&mut variable, qualifiers)?,
        }
        let id = self.unit.add_variable(variable)?;
        if self.eat(Kind::Assign) {
            self.initialize(id, name, qualifiers)?;
        } else if variable.storage == Storage::Constant {
            return Err(self.fault_at(name, "a constant needs a value"));
        } else if !ty.is_numeric() {
            self.check_open_length(ty, variable.storage)?;
            if self.unit.types.is_mixed(ty) {
                self.add_inner_resources(id)?;
            }
        }
        self.declare(name, Meaning::Variable(id))
    }

    /// For a variable that is no part of the interface.
    fn check_data(&self, variable: &Variable, qualifiers: &Qualifiers) -> Result<()> {
        require(
            !self.unit.types.holds(variable.ty, Contents::OPAQUE),
            "a sampler, image or counter must be a uniform or a parameter",
        )?;
        if !self.is_global() {
            return Ok(());
        }
        let allowed = if variable.storage == Storage::Constant {
            const { Given::of(&[Number::ConstantId]) }
        } else {
            Given::empty()
        };
        require(allowed.contains(qualifiers.layout.given) && qualifiers.layout.modes.is_empty(), MISPLACED)?;
        let allowed = if variable.storage == Storage::Shared {
            VariableFlags::COHERENT | VariableFlags::VOLATILE
        } else {
            VariableFlags::empty()
        };
        require(allowed.contains(variable.flags) && !qualifiers.interpolate(), "it cannot have this qualifier")
    }

    /// For a declaration that has no initialiser.
    pub(super) fn check_open_length(&mut self, ty: Ty, storage: Storage) -> Result<()> {
        let types = &self.unit.types;
        let Some(array) = types.array(ty) else { return Ok(()) };
        require(!types.is_unsized(array.element), "only the outermost array may lack a length")?;
        let is_resources =
            storage.is_bound() && types.holds(ty, Contents::OPAQUE | Contents::BLOCK) && self.has(Feature::NonUniform);
        let is_open = array.count == 0 && array.sizing == Sizing::ByUse && !is_resources;
        require(
            !is_open || !(self.unit.dialect.is_es || types.holds(ty, Contents::COUNTER)),
            "the array needs a length",
        )
    }

    /// `float a[]; float a[4];`
    fn give_length(&mut self, earlier: u16, again: &Variable) -> Result<()> {
        let (Variable { ty, storage, .. }, types) = (self.unit.variables[earlier], &self.unit.types);
        let (Some(old), Some(&new)) = (types.array(ty), types.array(again.ty)) else { return require(false, TAKEN) };
        require(old.count == 0 && storage == again.storage && types.are_same(old.element, new.element), TAKEN)?;
        self.set_length(ty, new.count)?;
        if self.eat(Kind::Assign) {
            let name = Token::name(again.name, again.at);
            self.initialize(earlier, name, &Qualifiers::default())?;
        }
        Ok(())
    }

    /// For an array that has had none. A `length` of 0 leaves it so.
    pub(super) fn set_length(&mut self, array: Ty, length: u32) -> Result<()> {
        let array = self.unit.types.entry(array);
        require(length == 0 || length >= array.reach, "the array has had an index past this length")?;
        require(array.limit == 0 || length <= array.limit.into(), "the built-in cannot be so long")?;
        array.count = length;
        Ok(())
    }

    fn initialize(&mut self, id: u16, name: Token, qualifiers: &Qualifiers) -> Result<()> {
        let (Variable { ty, storage, .. }, start) = (self.unit.variables[id], self.here());
        let can_be = match storage {
            Storage::Uniform => {
                require(self.has(Feature::UniformInitializers), "a uniform's initialiser needs desktop GLSL 1.20")?;
                !self.unit.types.holds(ty, Contents::OPAQUE)
            }
            _ => matches!(storage, Storage::Local | Storage::Global | Storage::Constant),
        };
        require(can_be, "the variable cannot have an initialiser")?;
        require(
            self.has(Feature::Glsl120) || self.unit.types.array(ty).is_none(),
            "an array as a value needs GLSL 1.20",
        )?;
        if self.is_global() {
            self.emit(Code::Statement(name.at))?;
        }
        self.emit(Code::Variable(Then::Keep, id))?;
        let operand = self.initializer(ty)?;
        let is_constant = operand.traits.contains(Traits::CONSTANT);
        self.focus(name);
        if is_constant && matches!(storage, Storage::Constant | Storage::Uniform) {
            let mut value = self.emitter.evaluate(self.unit, operand.start)?;
            self.focus(name);
            if let Some(id) = qualifiers.layout.get(Number::ConstantId) {
                require(ty.is_scalar(), "a specialisation constant must be a scalar")?;
                value = self.emitter.specialize(self.unit, value, id, name.symbol)?;
            }
            self.unit.code.truncate(start as usize);
            self.unit.variables[id].value = Some(self.emitter.keep(value)?);
            return Ok(());
        }
        let may_vary = match storage {
            Storage::Constant => self.has(Feature::Pack420) && !self.is_global(),
            Storage::Global => self.has(Feature::RunTimeGlobals),
            _ => storage == Storage::Local,
        };
        let cause = if self.has(Feature::Invariant) {
            "the initialiser must be a constant expression"
        } else {
            "the initialiser must be constant, and in GLSL 1.10 no call is"
        };
        require(is_constant || may_vary, cause)?;
        if storage == Storage::Constant {
            let variable = &mut self.unit.variables[id];
            (variable.storage, variable.marks) = (Storage::Local, Marks::READ_ONLY);
        }
        self.assign(Some(id), &operand).map(|()| self.drop_copied_value())
    }
}
