//! Expressions, by precedence, with a stack of operands and a stack of the operators and brackets that wait for theirs.
//!
//! An operand's code is written as it is read. One that names a variable or a part of one stays a *place* until its use is
//! known; the step that leaves it is then [told](Then) to load it.

use bitflags::bitflags;

use super::Parser;
use super::scopes::Meaning;
use crate::error::{Error, Result};
use crate::glsl::code::{Code, Then};
use crate::glsl::diagnostic::Subject;
use crate::glsl::lexer::{ASSIGNMENT, CONDITIONAL, Kind, PREFIX, SEQUENCE, Token};
use crate::glsl::numbers;
use crate::glsl::qualifiers::Storage;
use crate::glsl::types::{Base, Contents, Ty};
use crate::glsl::unit::{Marks, require};
use crate::glsl::words::{Keyword, Role};
use crate::ir::{Type, VariableFlags};

/// Operators and brackets that wait for operands.
const MAX_NESTING: u32 = 4096;

bitflags! {
    /// What holds of an expression if it holds of all its parts.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Traits: u8 {
        const CONSTANT = 1 << 0;
        /// It has no comma operator.
        const SINGLE = 1 << 1;
        /// It has no effect.
        const PURE = 1 << 2;
        /// It costs next to nothing, and cannot go wrong where a condition would have skipped it.
        const TRIVIAL = 1 << 3;
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Operand {
    pub ty: Ty,
    pub traits: Traits,
    pub is_place: bool,
    /// The variable that a place is in, if it has a name.
    pub variable: Option<u16>,
    /// Why it cannot be assigned to, whatever its variable allows.
    pub obstacle: Obstacle,
    /// How many places its run-time indices choose among.
    pub choices: u8,
    /// Those of its variable and its members.
    pub flags: VariableFlags,
    /// The places of its first and its last step, and its position.
    pub start: u32,
    pub last: u32,
    pub at: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Obstacle {
    #[default]
    None,
    RepeatedComponent,
    OtherVertex,
}

impl Operand {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value(ty: Ty, traits: Traits, start: u32, at: u32) -> Operand {
        Operand { ty, traits, start, at, ..Operand::default() }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Waiting {
    #[default]
    Prefix,
    Binary,
    /// The third operand of `?:`. The mark is the place of its second mark.
    Otherwise,
    // The rest are brackets.
    Parenthesis,
    Index,
    /// The second operand of `?:`.
    Question,
    /// The mark is the first argument's place among the operands.
    Call,
    /// A length in the type of a constructor. The mark is the first one's place among the lengths.
    Length,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub waiting: Waiting,
    /// 0 for a bracket.
    precedence: u8,
    /// What a call constructs, or void.
    pub ty: Ty,
    pub token: Token,
    pub mark: u32,
}

impl Parser<'_, '_, '_, '_> {
    /// Reads an expression, and gives it loaded.
    pub(super) fn value(&mut self, takes_commas: bool) -> Result<Operand> {
        self.expression(takes_commas)?;
        self.load_top().map(|()| self.operands.pop_top())
    }

    /// Reads one whose value is not wanted.
    pub(super) fn effect(&mut self) -> Result<()> {
        self.expression(true)?;
        let operand = self.operands.pop_top();
        self.drop_place(&operand);
        self.drop_copied_value();
        Ok(())
    }

    /// Nothing wants the value of the last step.
    pub(super) fn drop_copied_value(&mut self) {
        if let Some(Code::Copy(gives_value)) = self.unit.code.last_mut() {
            *gives_value = false;
        }
    }

    /// Reads one and leaves it on the stack of operands.
    pub(super) fn expression(&mut self, takes_commas: bool) -> Result<()> {
        loop {
            while !self.operand()? {}
            if !self.operators(takes_commas)? {
                return Ok(());
            }
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn wait(&mut self, waiting: Waiting, precedence: u8, token: Token, mark: u32) -> Result<()> {
        if self.frames.len() >= MAX_NESTING as usize {
            return Err(Error::limit(MAX_NESTING, "nested operators and brackets"));
        }
        self.frames.push(Frame { waiting, precedence, ty: Ty::VOID, token, mark })
    }

    /// Reads a token where an operand may start, and says whether that completes one.
    fn operand(&mut self) -> Result<bool> {
        let token = self.token;
        match (token.kind, self.role()) {
            (Kind::Name, Role::Plain)
                if self.peek() != Kind::OpenParen
                    && !matches!(self.meaning(token.symbol), Some(Meaning::Struct(_))) =>
            {
                self.push_name(token)?
            }
            (Kind::Number, _) => {
                self.focus(token);
                let (base, bits) = numbers::parse(self.unit.spelling(token), &self.unit.dialect)?;
                self.push_literal(base, bits, token.at)?;
            }
            (Kind::OpenParen, _) => {
                self.advance();
                return self.wait(Waiting::Parenthesis, 0, token, 0).map(|()| false);
            }
            (Kind::Plus | Kind::Minus | Kind::Bang | Kind::Tilde | Kind::Increment | Kind::Decrement, _) => {
                self.advance();
                return self.wait(Waiting::Prefix, PREFIX, token, 0).map(|()| false);
            }
            (_, Role::Keyword(word @ (Keyword::True | Keyword::False))) => {
                self.push_literal(Base::Bool, (word == Keyword::True).into(), token.at)?
            }
            // Every index may differ from lane to lane.
            (_, Role::Keyword(Keyword::NonUniform)) if self.peek() == Kind::OpenParen => {
                self.unit.layout.modes |= crate::ir::Modes::NON_UNIFORM;
                self.advance();
                return Ok(false);
            }
            _ => return self.named_operand(),
        }
        self.advance();
        Ok(true)
    }

    /// The same, for a constructor, a call, or a variable that has the name of something built in.
    fn named_operand(&mut self) -> Result<bool> {
        let token = self.token;
        if let Some(ty) = self.eat_type_name() {
            self.unit.focus(token.at, Subject::Type(ty));
            require(ty != Ty::VOID, "the type has no constructor")?;
            return self.constructor_lengths(token, ty, self.lengths.len());
        } else if !self.is_at_name() {
            return Err(self.unexpected("expected an expression"));
        } else if self.unit.spelling(token).starts_with(b"gl_")
            && let Some(ty) = self.built_in_type()?
        {
            self.advance();
            return self.begin_call(token, ty);
        }
        self.advance();
        if self.token.kind == Kind::OpenParen {
            self.begin_call(token, Ty::VOID)
        } else {
            self.push_name(token).map(|()| true)
        }
    }

    /// Goes on with the brackets after a constructor's type, whose lengths start at `first`.
    fn constructor_lengths(&mut self, token: Token, mut ty: Ty, first: usize) -> Result<bool> {
        while self.eat(Kind::OpenBracket) {
            if !self.eat(Kind::CloseBracket) {
                self.wait(Waiting::Length, 0, token, first as u32)?;
                self.frames.top().ty = ty;
                return Ok(false);
            }
            self.lengths.push(0)?;
        }
        if self.lengths.len() > first {
            self.unit.focus(token.at, Subject::Nothing);
            ty = self.array_of(ty, first)?;
        }
        self.begin_call(token, ty)
    }

    /// Says whether the call is complete, as one without arguments is.
    fn begin_call(&mut self, token: Token, ty: Ty) -> Result<bool> {
        self.expect(Kind::OpenParen)?;
        if self.peek() == Kind::CloseParen && matches!(self.role(), Role::Type(Ty::VOID)) {
            self.advance();
        }
        let frame = Frame { waiting: Waiting::Call, precedence: 0, ty, token, mark: self.operands.len() as u32 };
        if self.eat(Kind::CloseParen) {
            return self.end_call(frame).map(|()| true);
        }
        self.wait(Waiting::Call, 0, token, frame.mark)?;
        self.frames.top().ty = ty;
        Ok(false)
    }

    /// Reads what follows an operand, and says whether another must come.
    fn operators(&mut self, takes_commas: bool) -> Result<bool> {
        loop {
            let token = self.token;
            match token.kind {
                Kind::Dot => self.selection()?,
                Kind::Increment | Kind::Decrement => {
                    self.advance();
                    self.increment(token, true)?;
                }
                Kind::OpenBracket => {
                    self.advance();
                    return self.wait(Waiting::Index, 0, token, 0).map(|()| true);
                }
                kind if kind.precedence() > SEQUENCE => {
                    let precedence = kind.precedence();
                    self.reduce(precedence + u8::from(precedence <= CONDITIONAL))?;
                    self.advance();
                    return self.begin_binary(token).map(|()| true);
                }
                _ => {
                    self.reduce(SEQUENCE)?;
                    let bracket = self.frames.last().map(|frame| frame.waiting);
                    if token.kind == Kind::Comma && bracket.map_or(takes_commas, |it| it != Waiting::Length) {
                        self.advance();
                        return if bracket == Some(Waiting::Call) {
                            Ok(true)
                        } else {
                            self.begin_binary(token).map(|()| true)
                        };
                    } else if bracket.is_none() {
                        return Ok(false);
                    } else if !self.close_bracket()? {
                        return Ok(true);
                    }
                }
            }
        }
    }

    /// Says whether that completes an operand.
    fn close_bracket(&mut self) -> Result<bool> {
        let frame = self.frames.pop_top();
        self.expect(match frame.waiting {
            Waiting::Index | Waiting::Length => Kind::CloseBracket,
            Waiting::Question => Kind::Colon,
            _ => Kind::CloseParen,
        })?;
        match frame.waiting {
            Waiting::Index => self.index(frame.token)?,
            Waiting::Call => self.end_call(frame)?,
            Waiting::Question => {
                self.load_top_or_void()?;
                self.wait(Waiting::Otherwise, ASSIGNMENT, frame.token, self.here())?;
                return self.emit(Code::Otherwise(None, 0)).map(|()| false);
            }
            Waiting::Length => {
                let length = self.take_length()?;
                self.lengths.push(length)?;
                return self.constructor_lengths(frame.token, frame.ty, frame.mark as usize);
            }
            _ => {}
        }
        Ok(true)
    }

    /// Applies the operators that bind at least as tightly as `least`.
    #[inline]
    fn reduce(&mut self, least: u8) -> Result<()> {
        while let Some(&frame) = self.frames.last().filter(|frame| frame.precedence >= least) {
            self.frames.pop();
            match frame.waiting {
                Waiting::Prefix => self.prefix(frame.token),
                Waiting::Otherwise => self.end_conditional(frame),
                _ => self.end_binary(frame),
            }?;
        }
        Ok(())
    }

    pub(super) fn push_literal(&mut self, base: Base, bits: u64, at: u32) -> Result<()> {
        let ty = Ty::vector(base, 1);
        self.operands.push(Operand::value(ty, Traits::all(), self.here(), at))?;
        if base.shape().bits() <= Type::I32.bits() {
            return self.emit(Code::Literal(base, bits as u32));
        }
        let value = self.emitter.literal(ty, bits)?;
        self.emitter.keep(value).and_then(|number| self.emit(Code::Constant(number)))
    }

    pub(super) fn push_name(&mut self, name: Token) -> Result<()> {
        let (id, member) = match self.look_up(name)? {
            Some(Meaning::Variable(id)) => (id, None),
            Some(Meaning::Member(id, member)) => (id, Some(member)),
            _ if self.unit.symbols[name.symbol].function != 0 => {
                return Err(self.fault_at(name, "a function can only be called"));
            }
            _ => return Err(self.unknown(name, "the name is not declared")),
        };
        let (start, variable) = (self.here(), &mut self.unit.variables[id]);
        variable.marks |= Marks::USED;
        let mut operand = Operand::value(variable.ty, Traits::all(), start, name.at);
        let code = match variable.value.filter(|_| variable.storage == Storage::Constant) {
            Some(number) => Code::Constant(number),
            None => {
                operand.traits -= Traits::CONSTANT;
                (operand.is_place, operand.flags, operand.last) = (true, variable.flags, start);
                Code::Variable(Then::Keep, id)
            }
        };
        operand.variable = Some(id);
        self.operands.push(operand)?;
        self.emit(code)?;
        member.map_or(Ok(()), |member| self.step_to_member(member))
    }

    /// Has the step that leaves a place do `then` with it.
    #[inline]
    pub(super) fn load(&mut self, operand: &Operand, then: Then) -> Result<()> {
        if !operand.ty.is_numeric() || operand.flags.contains(VariableFlags::NON_READABLE) {
            self.check_loadable(operand)?;
        }
        if operand.is_place {
            self.unit.code[operand.last].set_then(then);
        }
        Ok(())
    }

    fn check_loadable(&self, operand: &Operand) -> Result<()> {
        let types = &self.unit.types;
        self.unit.focus(operand.at, Subject::Type(operand.ty));
        require(!operand.flags.contains(VariableFlags::NON_READABLE), "the value is `writeonly`")?;
        require(
            operand.ty != Ty::VOID && !types.holds(operand.ty, Contents::OPAQUE | Contents::BLOCK),
            "a value of this type cannot be used here",
        )?;
        require(!types.is_unsized(operand.ty), "an array with no length cannot be used whole")
    }

    #[inline]
    pub(super) fn load_top(&mut self) -> Result<()> {
        let top = *self.operands.top();
        self.load(&top, Then::Load)?;
        self.operands.top().is_place = false;
        Ok(())
    }

    /// A call that gives nothing leaves a stand-in.
    pub(super) fn load_top_or_void(&mut self) -> Result<()> {
        if self.operands.top().ty == Ty::VOID { Ok(()) } else { self.load_top() }
    }

    /// Says whether it was one.
    pub(super) fn drop_place(&mut self, operand: &Operand) -> bool {
        if operand.is_place {
            self.unit.code[operand.last].set_then(Then::Drop);
        }
        operand.is_place
    }

    /// Converts a loaded operand, which has `depth` values above it, as an assignment does.
    #[inline]
    pub(super) fn convert(&mut self, operand: &Operand, to: Ty, depth: u16, cause: &'static str) -> Result<()> {
        if self.unit.types.are_same(operand.ty, to) {
            Ok(())
        } else if self.unit.dialect.converts(operand.ty, to) {
            self.convert_to_base(operand, to.base(), depth)
        } else {
            Err(self.unit.invalid(operand.at, Subject::Mismatch(to, operand.ty), cause))
        }
    }

    /// The same for any numeric operand and any base.
    #[inline]
    pub(super) fn convert_to_base(&mut self, operand: &Operand, base: Base, depth: u16) -> Result<()> {
        if operand.ty.base() == base { Ok(()) } else { self.emit(Code::Convert(base, depth)) }
    }

    pub(super) fn check_condition(&self, condition: &Operand) -> Result<()> {
        match condition.ty {
            Ty::BOOL => Ok(()),
            other => Err(self.unit.invalid(
                condition.at,
                Subject::Mismatch(Ty::BOOL, other),
                "the condition has another type",
            )),
        }
    }

    /// Reads a constant int or uint.
    pub(super) fn integer_expression(&mut self) -> Result<i64> {
        self.expression(false).and_then(|()| self.take_integer())
    }

    /// Takes the top operand, and its code, as such a constant.
    pub(super) fn take_integer(&mut self) -> Result<i64> {
        let operand = self.operands.pop_top();
        self.unit.focus(operand.at, Subject::Type(operand.ty));
        require(operand.ty == Ty::INT || operand.ty == Ty::UINT, "expected an integer, and found another type")?;
        self.unit.focus(operand.at, Subject::Nothing);
        require(operand.traits.contains(Traits::CONSTANT), "expected a constant expression")?;
        self.known_integer(&operand, true)?.ok_or(Error::invalid("the constant expression has no defined value"))
    }

    /// The value of the last operand, a constant integer, if that is known. Its code is then taken too. A specialisation
    /// constant that `is_needed` gives up waiting for its value.
    pub(super) fn known_integer(&mut self, operand: &Operand, is_needed: bool) -> Result<Option<i64>> {
        let bits = match *self.unit.code.tail(operand.start as usize) {
            [Code::Literal(_, bits)] => Some(bits),
            _ => {
                let value = self.emitter.evaluate(self.unit, operand.start)?;
                self.unit.focus(operand.at, Subject::Nothing);
                self.emitter.bits(value, is_needed).map(|bits| bits as u32)
            }
        };
        if bits.is_some() {
            self.unit.code.truncate(operand.start as usize);
        }
        Ok(bits.map(|bits| if operand.ty == Ty::INT { (bits as i32).into() } else { bits.into() }))
    }
}
