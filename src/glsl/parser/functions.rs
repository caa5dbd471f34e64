//! Prototypes, and the heads of definitions.

use super::Parser;
use super::qualifiers::{OF_PARAMETERS, OF_RESULTS, Qualifiers};
use super::scopes::{Meaning, TAKEN};
use crate::error::{Error, Result};
use crate::glsl::built_ins::functions::{FUNCTIONS, signature};
use crate::glsl::code::Code;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::qualifiers::Storage;
use crate::glsl::symbols::Symbol;
use crate::glsl::types::{Contents, Ty};
use crate::glsl::unit::{Function, Marks, Parameter, Variable, numbered, require};
use crate::glsl::words::{Keyword, Role};

/// Each call looks at them all.
const MAX_OVERLOADS: u32 = 256;

impl Parser<'_, '_, '_, '_> {
    /// The parenthesis after its `name` is in hand.
    #[cfg_attr(small, inline(never))]
    pub(super) fn function(&mut self, name: Token, result: Ty, qualifiers: &Qualifiers) -> Result<()> {
        let first = self.unit.parameters.len() as u32;
        self.parameters()?;
        let (parameters, precision) = ([first, self.unit.parameters.len() as u32], qualifiers.precision);
        let new = Function { name: name.symbol, result, precision, parameters, at: name.at, ..Function::default() };
        self.check_new_name(name)?;
        require(qualifiers.are_among(OF_RESULTS), "it cannot have this qualifier")?;
        self.check_function(&new)?;
        let number = self.find_or_add(new)?;
        if self.token.kind != Kind::OpenBrace || !self.is_global() {
            return self.expect(Kind::Semicolon);
        }
        require(self.unit.functions[number].code == [0; 2], "the function has a body already")?;
        self.advance();
        self.emit(Code::Function(0))?;
        let (start, variables) = (self.here(), [self.unit.variables.len() as u16; 2]);
        let function = &mut self.unit.functions[number];
        *function = Function { earlier: function.earlier, code: [start; 2], variables, ..new };
        (self.function, self.has_returned) = (number, false);
        self.begin_body()?;
        for index in first..parameters[1] {
            let Parameter { name, ty, flags, at, is_const, .. } = self.unit.parameters[index];
            let marks = if is_const { Marks::READ_ONLY } else { Marks::empty() };
            let id = self.unit.add_variable(Variable {
                name,
                ty,
                storage: Storage::Parameter,
                marks,
                flags,
                at,
                ..Variable::default()
            })?;
            if name != Symbol::NONE {
                self.declare(Token::name(name, at), Meaning::Variable(id))?;
            }
        }
        Ok(())
    }

    /// Its closing brace has been read.
    pub(super) fn end_function(&mut self) -> Result<()> {
        let (end, variables) = (self.here(), self.unit.variables.len() as u16);
        let function = &mut self.unit.functions[self.function];
        (function.code[1], function.variables[1]) = (end, variables);
        let Function { name, result, code, at, .. } = *function;
        if result != Ty::VOID && !self.has_returned {
            return Err(self.unit.invalid(at, Subject::Name(name), "the function has a result, and no `return`"));
        }
        self.skip_to_here(code[0] - 1);
        self.emit(Code::EndFunction)
    }

    fn parameters(&mut self) -> Result<()> {
        self.advance();
        if self.named_type() == Some(Ty::VOID) && self.peek() == Kind::CloseParen {
            self.advance();
        }
        let mut is_last = self.token.kind == Kind::CloseParen;
        while !is_last {
            self.parameter()?;
            is_last = !self.eat(Kind::Comma);
        }
        self.expect(Kind::CloseParen)
    }

    fn parameter(&mut self) -> Result<()> {
        let (start, qualifiers) = (self.token, &mut Qualifiers::default());
        self.qualifiers(qualifiers)?;
        let mut ty = self.plain_type()?;
        let name = if self.is_at_name() { self.advance() } else { Token::name(Symbol::NONE, start.at) };
        ty = self.declarator_type(ty)?;
        self.check_precision(ty, qualifiers, start.at)?;
        self.unit.focus(name.at, Subject::Name(name.symbol));
        let (contents, is_const) = (self.unit.types.contents(ty), qualifiers.has(Keyword::Const));
        let (goes_in, comes_out) =
            (!qualifiers.has(Keyword::Out), qualifiers.storage.is_some_and(|it| it != Keyword::In));
        require(qualifiers.are_among(OF_PARAMETERS), "it cannot have this qualifier")?;
        require(
            qualifiers.flags.is_empty() || contents.contains(Contents::IMAGE),
            "only an image can have this qualifier",
        )?;
        require(ty != Ty::VOID, "it cannot be void")?;
        require(!self.unit.types.is_unsized(ty), "the array needs a length")?;
        require(
            !comes_out || !(is_const || contents.contains(Contents::OPAQUE)),
            "a constant, a sampler or an image cannot come out",
        )?;
        require(
            !comes_out || self.has(Feature::Invariant) || self.unit.types.array(ty).is_none(),
            "an array as a value needs GLSL 1.20",
        )?;
        let (precision, flags) = (qualifiers.precision, qualifiers.flags);
        self.unit.parameters.push(Parameter {
            name: name.symbol,
            ty,
            goes_in,
            comes_out,
            is_const,
            precision,
            flags,
            at: name.at,
        })
    }

    fn check_function(&self, function: &Function) -> Result<()> {
        let (entry, types, dialect) = (&self.unit.symbols[function.name], &self.unit.types, &self.unit.dialect);
        require(self.is_global() || dialect.version == 110, "a function can be declared only at global scope")?;
        let is_taken = match self.meaning(function.name) {
            Some(Meaning::Struct(_)) => true,
            meaning => meaning.is_some() && dialect.version != 110,
        };
        require(!is_taken && entry.blocks == 0, TAKEN)?;
        require(
            !types.holds(function.result, Contents::OPAQUE),
            "a function cannot return a sampler, an image or a counter",
        )?;
        let is_array = types.array(function.result).is_some();
        require(
            !is_array || (self.has(Feature::Glsl120) && !types.is_unsized(function.result)),
            "the function cannot return this array",
        )?;
        if entry.text == b"main" {
            require(
                function.result == Ty::VOID && function.parameters[0] == function.parameters[1],
                "it must be `void main()`",
            )?;
        }
        if dialect.is_es {
            let arguments: heapless::Vec<Ty, 6> =
                self.unit.parameters_of(function).iter().take(6).fold(heapless::Vec::new(), |mut all, it| {
                    _ = all.push(it.ty);
                    all
                });
            let is_built_in = match entry.word.role {
                Role::Function(row) => FUNCTIONS.get(usize::from(row)).is_some_and(|function| {
                    let is_same = |it: crate::glsl::built_ins::Signature| {
                        it.parameters.iter().map(|it| it.0).eq(arguments.iter().copied())
                    };
                    self.has(function.needs)
                        && (self.has(Feature::Es300) || signature(row, &arguments, dialect).is_some_and(is_same))
                }),
                Role::LookUp(look_up) => self.has(Feature::Es300) && look_up.exists(dialect, self.unit.stage),
                _ => false,
            };
            require(!is_built_in, "in ES, a built-in function cannot be declared again")?;
        }
        Ok(())
    }

    /// The overloads of `name`, from the last on.
    pub(super) fn overloads(&self, name: Symbol) -> impl Iterator<Item = (u16, &Function)> + Clone {
        let numbered =
            |link: u16| self.unit.functions.get(usize::from(link).wrapping_sub(1)).map(|function| (link - 1, function));
        core::iter::successors(numbered(self.unit.symbols[name].function), move |(_, function)| {
            numbered(function.earlier)
        })
    }

    fn find_or_add(&mut self, new: Function) -> Result<u16> {
        let (unit, mut count) = (&*self.unit, 0);
        let pairs = |old| unit.parameters_of(old).iter().zip(unit.parameters_of(&new));
        for (number, old) in self.overloads(new.name) {
            count += 1;
            if unit.parameters_of(old).len() == unit.parameters_of(&new).len()
                && pairs(old).all(|(a, b)| unit.types.are_same(a.ty, b.ty))
            {
                let differ = |a: u8, b: u8| unit.dialect.is_es && a != b && a != 0 && b != 0;
                let is_alike = |(a, b): (&Parameter, &Parameter)| {
                    (a.goes_in, a.comes_out, a.is_const) == (b.goes_in, b.comes_out, b.is_const)
                        && !differ(a.precision, b.precision)
                };
                let agrees = unit.types.are_same(old.result, new.result)
                    && !differ(old.precision, new.precision)
                    && pairs(old).all(is_alike);
                require(agrees, "the prototype has another result or other qualifiers")?;
                let is_repeated =
                    unit.dialect.version == 100 && self.token.kind == Kind::Semicolon && old.code == [0; 2];
                return require(!is_repeated, "in ES 1.00, a function has one prototype").map(|()| number);
            }
        }
        if count == MAX_OVERLOADS {
            return Err(Error::limit(MAX_OVERLOADS, "functions of one name"));
        }
        let number = numbered(unit.functions.len(), "functions")?;
        let entry = &mut self.unit.symbols[new.name];
        let earlier = core::mem::replace(&mut entry.function, number + 1);
        self.unit.main = if entry.text == b"main" { Some(number) } else { self.unit.main };
        self.unit.functions.push(Function { earlier, ..new }).map(|()| number)
    }
}
