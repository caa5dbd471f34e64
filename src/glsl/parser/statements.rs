//! Statements. One that holds others pushes a construct, and the end of the statement inside it carries on from there.

use super::Parser;
use super::qualifiers::Qualifiers;
use super::scopes::Scope;
use crate::error::{Error, Result};
use crate::glsl::code::Code;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::hash_index::mix;
use crate::glsl::lexer::Kind;
use crate::glsl::name_list::place_among;
use crate::glsl::types::{Base, Ty};
use crate::glsl::unit::require;
use crate::glsl::words::Keyword;
use crate::ir::{LoopHints, Stage};

const MAX_NESTING: u32 = 2048;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    #[default]
    Body,
    Block,
    /// Braces that share the scope of the loop whose body they are.
    LoopBlock,
    Then,
    Else,
    Loop,
    Do,
    Switch,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    form: Form,
    outer: Scope,
    /// The place of its last mark.
    mark: u32,
    /// Where a loop's third part starts among the deferred steps; or the place of a switch's first mark.
    start: u32,
    selector: Ty,
    has_default: bool,
    can_break: bool,
    can_continue: bool,
    is_conditional: bool,
}

impl Parser<'_, '_, '_, '_> {
    /// Opens a construct with a scope of its own, whose mark is the next step.
    fn open(&mut self, form: Form) -> Result<()> {
        if self.constructs.len() == MAX_NESTING as usize {
            return Err(Error::limit(MAX_NESTING, "nested statements"));
        }
        let (around, is_loop) =
            (self.constructs.last().copied().unwrap_or_default(), matches!(form, Form::Loop | Form::Do));
        let (can_break, can_continue) =
            (around.can_break || is_loop || form == Form::Switch, around.can_continue || is_loop);
        let outer = if form == Form::LoopBlock { Scope::default() } else { self.scopes.open() };
        self.constructs.push(Construct {
            form,
            outer,
            mark: self.here(),
            can_break,
            can_continue,
            is_conditional: around.is_conditional || !matches!(form, Form::Body | Form::Block),
            ..Construct::default()
        })
    }

    /// Adds the next mark of the innermost construct.
    fn mark(&mut self, code: Code) -> Result<()> {
        let here = self.here();
        let last = core::mem::replace(&mut self.constructs.top().mark, here);
        self.skip_to_here(last);
        self.emit(code)
    }

    pub(super) fn begin_body(&mut self) -> Result<()> {
        self.open(Form::Body)
    }

    /// Whether every invocation gets to the statement in hand, exactly once.
    pub(super) fn is_run_by_all(&self) -> bool {
        let is_plain = self.constructs.last().is_some_and(|top| !top.is_conditional);
        is_plain && self.unit.main == Some(self.function) && !self.has_returned
    }

    /// Reads a simple statement, or the start or the end of one that holds others.
    pub(super) fn statement(&mut self) -> Result<()> {
        let (token, keyword, top) = (self.token, self.keyword(), *self.constructs.top());
        if token.kind == Kind::CloseBrace
            && matches!(top.form, Form::Body | Form::Block | Form::LoopBlock | Form::Switch)
        {
            return self.end_braces(top);
        } else if token.kind == Kind::End {
            return Err(self.missing(Kind::CloseBrace));
        } else if matches!(keyword, Some(Keyword::Case | Keyword::Default)) {
            return self.label(top);
        } else if top.form == Form::Switch && top.mark == top.start {
            return Err(self.unexpected("expected `case` or `default`"));
        }
        self.emit(Code::Statement(token.at))?;
        let hints = if token.kind == Kind::OpenBracket && self.has(Feature::LoopAttributes) {
            self.attributes()?
        } else {
            LoopHints::empty()
        };
        match self.keyword() {
            Some(Keyword::If) => {
                self.advance();
                self.condition_in_parentheses()?;
                return self.open(Form::Then).and_then(|()| self.emit(Code::If(0)));
            }
            Some(Keyword::For | Keyword::While) => return self.begin_loop(hints),
            Some(Keyword::Do) => {
                self.advance();
                return self.open(Form::Do).and_then(|()| self.emit(Code::Loop(hints, 0)));
            }
            Some(Keyword::Switch) => return self.begin_switch(),
            Some(
                jump @ (Keyword::Break | Keyword::Continue | Keyword::Return | Keyword::Discard | Keyword::Demote),
            ) => self.jump(jump, top)?,
            _ if self.eat(Kind::OpenBrace) => {
                return self.open(if top.form == Form::Loop { Form::LoopBlock } else { Form::Block });
            }
            _ => self.simple_statement()?,
        }
        self.end_statement()
    }

    fn simple_statement(&mut self) -> Result<()> {
        if self.is_at_declaration() {
            return self.declaration();
        } else if self.token.kind != Kind::Semicolon {
            self.effect()?;
        }
        self.expect(Kind::Semicolon)
    }

    /// `[[unroll]]` and its kin.
    fn attributes(&mut self) -> Result<LoopHints> {
        let mut hints = LoopHints::empty();
        self.advance();
        self.expect(Kind::OpenBracket)?;
        while !matches!(self.token.kind, Kind::CloseBracket | Kind::End) {
            let known = place_among(self.unit.spelling(self.token), b"unroll dont_unroll loop");
            hints = known.map_or(hints, |place| if place == 0 { LoopHints::UNROLL } else { LoopHints::DONT_UNROLL });
            self.advance();
        }
        self.expect(Kind::CloseBracket).and_then(|()| self.expect(Kind::CloseBracket)).map(|()| hints)
    }

    fn end_braces(&mut self, top: Construct) -> Result<()> {
        let brace = self.advance();
        if top.form == Form::Switch {
            let ends_in_label = matches!(self.unit.code.last(), Some(Code::Label(_) | Code::Default));
            self.unit.focus(brace.at, Subject::Nothing);
            require(
                !ends_in_label || matches!(self.unit.dialect.version, 310 | 440 | 450),
                "the last label has no statement",
            )?;
            self.mark(Code::EndSwitch)?;
        }
        self.constructs.pop();
        if top.form != Form::LoopBlock {
            self.close_scope(top.outer);
        }
        if top.form == Form::Body { self.end_function() } else { self.end_statement() }
    }

    /// Ends each construct whose one statement has just ended.
    fn end_statement(&mut self) -> Result<()> {
        while let top @ Construct { form: Form::Then | Form::Else | Form::Loop | Form::Do, .. } = *self.constructs.top()
        {
            self.close_scope(top.outer);
            match top.form {
                Form::Then if self.eat_keyword(Keyword::Else) => {
                    self.scopes.open();
                    self.constructs.top().form = Form::Else;
                    return self.mark(Code::Else(0));
                }
                Form::Then | Form::Else => self.mark(Code::EndIf)?,
                _ => self.end_loop(top)?,
            }
            self.constructs.pop();
        }
        Ok(())
    }

    fn condition_in_parentheses(&mut self) -> Result<()> {
        self.expect(Kind::OpenParen)?;
        let condition = self.value(true)?;
        self.check_condition(&condition).and_then(|()| self.expect(Kind::CloseParen))
    }

    fn begin_loop(&mut self, hints: LoopHints) -> Result<()> {
        let is_for = self.keyword() == Some(Keyword::For);
        self.advance();
        self.expect(Kind::OpenParen)?;
        self.open(Form::Loop)?;
        if is_for {
            self.simple_statement()?;
        }
        (self.constructs.top().mark, self.constructs.top().start) = (self.here(), self.deferred.len() as u32);
        self.emit(Code::Loop(hints, 0))?;
        if !is_for || self.token.kind != Kind::Semicolon {
            self.loop_condition()?;
        }
        if is_for && self.expect(Kind::Semicolon).map(|()| self.token.kind != Kind::CloseParen)? {
            let start = self.unit.code.len();
            self.emit(Code::Statement(self.token.at))?;
            self.effect()?;
            self.deferred.extend_from_slice(self.unit.code.tail(start))?;
            self.unit.code.truncate(start);
        }
        self.expect(Kind::CloseParen)
    }

    /// It may declare a variable.
    fn loop_condition(&mut self) -> Result<()> {
        let condition = if self.is_at_declaration() {
            let qualifiers = &mut Qualifiers::default();
            self.qualifiers(qualifiers)?;
            let (ty, name) = (self.plain_type()?, self.expect_name()?);
            if self.token.kind != Kind::Assign {
                return Err(self.missing(Kind::Assign));
            }
            self.variable(name, ty, qualifiers)?;
            self.push_name(name)?;
            self.load_top().map(|()| self.operands.pop_top())?
        } else {
            self.value(true)?
        };
        self.check_condition(&condition).and_then(|()| self.emit(Code::BreakUnless))
    }

    fn end_loop(&mut self, top: Construct) -> Result<()> {
        self.mark(Code::Continuing(0))?;
        if top.form == Form::Do {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.unexpected("expected `while`"));
            }
            self.emit(Code::Statement(self.token.at))?;
            self.condition_in_parentheses()?;
            self.emit(Code::BreakUnless).and_then(|()| self.expect(Kind::Semicolon))?;
        } else {
            self.unit.code.extend_from_slice(self.deferred.tail(top.start as usize))?;
            self.deferred.truncate(top.start as usize);
        }
        self.mark(Code::EndLoop)
    }

    fn begin_switch(&mut self) -> Result<()> {
        self.advance();
        self.expect(Kind::OpenParen)?;
        let selector = self.value(true)?;
        self.unit.focus(selector.at, Subject::Type(selector.ty));
        require(selector.ty == Ty::INT || selector.ty == Ty::UINT, "a switch takes an int or a uint")?;
        self.expect(Kind::CloseParen).and_then(|()| self.expect(Kind::OpenBrace))?;
        self.open(Form::Switch)?;
        let top = self.constructs.top();
        (top.selector, top.start) = (selector.ty, top.mark);
        self.emit(Code::Switch(0))
    }

    fn label(&mut self, top: Construct) -> Result<()> {
        let is_default = self.keyword() == Some(Keyword::Default);
        self.focus(self.token);
        require(top.form == Form::Switch, "a label must stand directly in a switch")?;
        self.advance();
        let label = if is_default {
            require(
                !core::mem::replace(&mut self.constructs.top().has_default, true),
                "the switch has this label already",
            )?;
            Code::Default
        } else {
            self.expression(false)?;
            let operand = *self.operands.top();
            let key = [top.start, self.take_integer()? as u32];
            self.unit.focus(operand.at, Subject::Mismatch(top.selector, operand.ty));
            require(
                operand.ty == top.selector || self.unit.dialect.converts(Ty::INT, Ty::vector(Base::Uint, 1)),
                "the value has another type",
            )?;
            self.unit.focus(operand.at, Subject::Nothing);
            let hash = mix(mix(0, key[0]), key[1]);
            require(
                self.label_index.find(hash, |number| self.labels[number] == key)?.is_none(),
                "the switch has this label already",
            )?;
            self.label_index.add(hash, "labels of cases")?;
            self.labels.push(key).map(|()| Code::Label(key[1]))?
        };
        if !matches!(self.unit.code.last(), Some(Code::Label(_) | Code::Default)) {
            self.mark(Code::Case(0))?;
        }
        self.emit(label).and_then(|()| self.expect(Kind::Colon))
    }

    fn jump(&mut self, keyword: Keyword, top: Construct) -> Result<()> {
        self.focus(self.token);
        self.advance();
        let result = self.unit.functions[self.function].result;
        let code = match keyword {
            Keyword::Break => require(top.can_break, "there is no loop or switch to leave").map(|()| Code::Break),
            Keyword::Continue => require(top.can_continue, "there is no loop to go on with").map(|()| Code::Continue),
            Keyword::Return if self.token.kind == Kind::Semicolon => {
                self.has_returned = true;
                require(result == Ty::VOID, "the function must return a value").map(|()| Code::Return(false))
            }
            Keyword::Return => {
                require(result != Ty::VOID, "the function returns no value")?;
                let value = self.value(true)?;
                self.has_returned = true;
                self.convert(&value, result, 0, "the value has another type")?;
                self.unit.focus(value.at, Subject::Mismatch(result, value.ty));
                let is_converted = result.is_numeric() && result != value.ty;
                require(!is_converted || self.has(Feature::Pack420), "the conversion of a result needs GLSL 4.20")
                    .map(|()| Code::Return(true))
            }
            _ => {
                require(self.unit.stage == Stage::Fragment, "only a fragment shader has the statement")?;
                Ok(if keyword == Keyword::Discard { Code::Discard } else { Code::Demote })
            }
        }?;
        self.emit(code).and_then(|()| self.expect(Kind::Semicolon))
    }
}
