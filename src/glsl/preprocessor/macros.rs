//! Defines and expands macros, by C's rules and with no recursion.
//!
//! Tokens are *scanned* one at a time. An expansion is pushed on a stack of pending tokens, over a mark that ends it; until
//! that mark is reached, the macro's own name is made inert. A call's arguments are gathered at the end of the output, and
//! are then pushed too, each over a mark of its own. What they expand to lands behind them, and at the last mark both
//! forms are at hand for the body: `##` takes the first, and any other use the second.

use super::Preprocessor;
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::needs_gl4;
use crate::glsl::files::joined;
use crate::glsl::lexer::{Kind, Lexer, Token};
use crate::glsl::name_list::word_enum;
use crate::glsl::symbols::{PREDEFINED, Symbol};

pub(super) const MAX_TOKENS: u32 = 1 << 20;
/// A step is a token that an expansion copies, or a byte that it pastes.
const MAX_STEPS: u32 = 1 << 22;
const MAX_PARAMETERS: u32 = 255;
const MAX_DEFINITIONS: u32 = PREDEFINED as u32 - 1;

word_enum!(Predefined {
    Line "__LINE__" File "__FILE__" Version "__VERSION__"
    Es "GL_ES" HighPrecision "GL_FRAGMENT_PRECISION_HIGH" Core "GL_core_profile" Compatibility "GL_compatibility_profile"
});

/// Whether it is `__LINE__` or one of its kin.
pub(super) fn is_dynamic(name: &[u8]) -> bool {
    name.starts_with(b"__") && Predefined::named(name).is_some()
}

#[derive(Clone, Copy, Default)]
struct Definition {
    first: u32,
    end: u32,
    parameters: u8,
    has_parentheses: bool,
}

/// A use of a macro that has parentheses.
#[derive(Clone, Copy, Default)]
struct Call {
    name: Token,
    definition: Definition,
    /// Its first among the bounds: the start of each argument and the end of the last, and then the end of each expansion.
    first_bound: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Mode {
    #[default]
    Idle,
    /// The innermost call has only its name so far.
    BeforeParenthesis,
    /// Its arguments are being gathered, inside so many more parentheses.
    Gathering(u32),
}

pub(super) struct Macros<'s> {
    definitions: List<'s, Definition>,
    bodies: List<'s, Token>,
    /// The next is the last.
    pending: List<'s, Token>,
    calls: List<'s, Call>,
    /// Places in the output.
    bounds: List<'s, u32>,
    pub mode: Mode,
    /// The line is that of an `#if`; and its last name was `defined`.
    pub is_in_condition: bool,
    is_after_defined: bool,
    steps: u32,
}

impl<'s> Macros<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let (definitions, bodies, pending, calls, bounds) = scratch.lists(&[4, 8, 8, 0, 0])?;
        Ok(Self {
            definitions,
            bodies,
            pending,
            calls,
            bounds,
            mode: Mode::Idle,
            is_in_condition: false,
            is_after_defined: false,
            steps: 0,
        })
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(self.mode, Mode::Idle)
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps as u32);
        if self.steps > MAX_STEPS {
            Err(Error::limit(MAX_STEPS, "tokens copied by the expansion of macros"))
        } else {
            Ok(())
        }
    }

    fn body(&self, definition: Definition) -> &[Token] {
        self.bodies.get(definition.first as usize..definition.end as usize).unwrap_or_default()
    }
}

/// Defining.
impl Preprocessor<'_, '_> {
    /// The rest of a `#define`. One that `is_callers` has `=` before its body, which is 1 by default.
    pub(super) fn define(&mut self, is_callers: bool) -> Result<()> {
        let name = if is_callers { self.expect_name() } else { self.definable_name() }?;
        let (mut definition, parameters) = (Definition::default(), self.out.len());
        if let ([b'(', ..], _) = self.lexer.rest() {
            definition.has_parentheses = true;
            self.read_parameters()?;
            definition.parameters = (self.out.len() - parameters) as u8;
        }
        definition.first = self.macros.bodies.len() as u32;
        if is_callers {
            match self.lexer.rest() {
                ([b'=', body @ ..], at) => self.lexer = Lexer::new(body, at + 1),
                ([], at) => self.lexer = Lexer::new(b"1", at),
                (_, at) => return Err(self.unit.invalid(at, Subject::Nothing, "a definition is NAME or NAME=VALUE")),
            }
        }
        while let Some(mut token) = self.next_in_line()? {
            let is_it = |parameter: &Token| token.kind == Kind::Name && parameter.symbol == token.symbol;
            if let Some(number) = self.out.tail(parameters).iter().position(is_it) {
                (token.kind, token.symbol) = (Kind::Parameter, Symbol(number as u16));
            }
            if token.kind == Kind::Hash && definition.has_parentheses {
                return Err(self.unit.invalid(token.at, Subject::Nothing, "GLSL has no `#` operator"));
            }
            self.macros.bodies.push(token)?;
        }
        self.out.truncate(parameters);
        definition.end = self.macros.bodies.len() as u32;
        self.keep(name, definition, is_callers)
    }

    fn read_parameters(&mut self) -> Result<()> {
        let first = self.out.len();
        self.lexer.next();
        loop {
            let name = self.raw_token()?;
            match name.kind {
                Kind::CloseParen if self.out.len() == first => return Ok(()),
                Kind::Name if self.out.tail(first).iter().any(|earlier| earlier.symbol == name.symbol) => {
                    return Err(self.unit.invalid(name.at, Subject::Token(name), "two parameters have one name"));
                }
                Kind::Name if self.out.len() - first == MAX_PARAMETERS as usize => {
                    return Err(Error::limit(MAX_PARAMETERS, "parameters of a macro"));
                }
                Kind::Name => self.out.push(name)?,
                _ => return Err(self.unit.unexpected(name, "expected a name")),
            }
            match self.raw_token()? {
                Token { kind: Kind::Comma, .. } => {}
                Token { kind: Kind::CloseParen, .. } => return Ok(()),
                other => return Err(self.unit.unexpected(other, "expected `,` or `)`")),
            }
        }
    }

    /// Only the caller may change a macro without `#undef`.
    fn keep(&mut self, name: Token, new: Definition, may_replace: bool) -> Result<()> {
        let (macros, entry) = (&mut self.macros, self.unit.symbols[name.symbol]);
        self.unit.focus(name.at, Subject::Token(name));
        let body = macros.body(new);
        if matches!(body, [Token { kind: Kind::Paste, .. }, ..] | [.., Token { kind: Kind::Paste, .. }]) {
            return Err(Error::invalid("`##` is at an end of the macro"));
        } else if let Some(&old) = macros.definitions.get(usize::from(entry.definition).wrapping_sub(1))
            && !may_replace
        {
            let spelt = |token: &Token| (token.kind, token.symbol);
            let is_same = (old.parameters, old.has_parentheses) == (new.parameters, new.has_parentheses)
                && macros.body(old).iter().map(spelt).eq(body.iter().map(spelt));
            macros.bodies.truncate(new.first as usize);
            return if is_same { Ok(()) } else { Err(Error::invalid("the macro is defined already, in another way")) };
        } else if macros.definitions.len() == MAX_DEFINITIONS as usize {
            return Err(Error::limit(MAX_DEFINITIONS, "definitions of macros"));
        }
        macros.definitions.push(new)?;
        self.unit.symbols[name.symbol].definition = macros.definitions.len() as u16;
        Ok(())
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        match self.unit.symbols[name].definition {
            PREDEFINED => self.predefined(name).is_some(),
            number => number != 0,
        }
    }

    fn predefined(&mut self, name: Symbol) -> Option<u32> {
        let (dialect, text) = (self.unit.dialect, self.unit.symbols[name].text);
        let is_one = match Predefined::named(text) {
            Some(of_place @ (Predefined::Line | Predefined::File)) => {
                let place = self.unit.files.locate(self.lexer.at());
                return Some(if of_place == Predefined::Line { place.line } else { place.number });
            }
            Some(Predefined::Version) => return Some(dialect.version.into()),
            Some(Predefined::Es) => dialect.is_es,
            Some(Predefined::HighPrecision) => dialect.is_es || dialect.version >= 130,
            Some(Predefined::Core) => !dialect.is_es && dialect.version >= 150 && !dialect.is_compatibility,
            Some(Predefined::Compatibility) => dialect.is_compatibility,
            _ => dialect
                .extension(text)
                .is_some_and(|brought| !(self.unit.options.hides_gl4_extensions && needs_gl4(brought))),
        };
        is_one.then_some(1)
    }
}

/// Expanding.
impl Preprocessor<'_, '_> {
    /// Scans one token of the text, and all that it expands to.
    #[inline(never)]
    pub(super) fn scan(&mut self, mut token: Token) -> Result<()> {
        if token.kind == Kind::OpenComment {
            return Err(self.open_comment());
        }
        loop {
            self.scan_one(token)?;
            match self.macros.pending.pop() {
                Some(next) => token = next,
                None if self.out.len() > MAX_TOKENS as usize => return Err(Error::limit(MAX_TOKENS, "tokens")),
                None => return Ok(()),
            }
        }
    }

    /// No more text follows: the file, the line or the argument has ended.
    pub(super) fn end_scan(&mut self) -> Result<()> {
        match core::mem::take(&mut self.macros.mode) {
            Mode::Idle => Ok(()),
            Mode::BeforeParenthesis => self.out.push(self.macros.calls.pop_top().name),
            Mode::Gathering(_) => {
                let name = self.macros.calls.top().name;
                Err(self.unit.invalid(name.at, Subject::Token(name), "the arguments of the macro have no end"))
            }
        }
    }

    fn scan_one(&mut self, mut token: Token) -> Result<()> {
        let entry = &mut self.unit.symbols[token.symbol];
        token.is_inert |= entry.is_expanding;
        match (token.kind, self.macros.mode) {
            (Kind::EndOfMacro, _) => entry.is_expanding = false,
            (Kind::EndOfArgument, _) => self.end_scan().and_then(|()| self.end_argument())?,
            (Kind::OpenParen, Mode::BeforeParenthesis) => {
                self.macros.mode = Mode::Gathering(0);
                self.macros.bounds.push(self.out.len() as u32)?;
            }
            (Kind::Comma, Mode::Gathering(0)) => self.macros.bounds.push(self.out.len() as u32)?,
            (Kind::CloseParen, Mode::Gathering(0)) => self.end_gathering()?,
            (kind, Mode::Gathering(depth)) => {
                let depth = depth + u32::from(kind == Kind::OpenParen) - u32::from(kind == Kind::CloseParen);
                self.macros.mode = Mode::Gathering(depth);
                self.out.push(token)?;
            }
            (Kind::Name, _) => self.end_scan().and_then(|()| self.scan_name(token))?,
            _ => self.end_scan().and_then(|()| self.out.push(token))?,
        }
        Ok(())
    }

    fn scan_name(&mut self, mut name: Token) -> Result<()> {
        let (entry, macros) = (self.unit.symbols[name.symbol], &mut self.macros);
        if macros.is_in_condition {
            name.is_inert |= core::mem::replace(&mut macros.is_after_defined, entry.text == b"defined");
        }
        match macros.definitions.get(usize::from(entry.definition).wrapping_sub(1)) {
            _ if name.is_inert => {}
            Some(&definition) => {
                let call = Call { name, definition, first_bound: macros.bounds.len() as u32 };
                if !definition.has_parentheses {
                    return self.substitute(call, self.out.len());
                }
                macros.mode = Mode::BeforeParenthesis;
                return macros.calls.push(call);
            }
            None if entry.definition == PREDEFINED => {
                if let Some(value) = self.predefined(name.symbol) {
                    let digits = joined(self.scratch, itoa::Buffer::new().format(value).as_bytes(), &[])?;
                    (name.kind, name.symbol) = (Kind::Number, self.unit.symbols.intern(digits)?);
                }
            }
            None => {}
        }
        self.out.push(name)
    }

    /// Pushes the arguments, to be expanded.
    fn end_gathering(&mut self) -> Result<()> {
        let (macros, mut end) = (&mut self.macros, self.out.len());
        let call = *macros.calls.top();
        let (given, start) =
            (macros.bounds.len() - call.first_bound as usize, macros.bounds[call.first_bound] as usize);
        macros.mode = Mode::Idle;
        // Empty parentheses hold one argument or none.
        if given != usize::from(call.definition.parameters) && (given, start, call.definition.parameters) != (1, end, 0)
        {
            let cause = "the macro has another number of parameters";
            return Err(self.unit.invalid(call.name.at, Subject::Token(call.name), cause));
        }
        macros.spend(end - start + given)?;
        for &start in macros.bounds.tail(call.first_bound as usize).iter().rev() {
            macros.pending.push(Token { kind: Kind::EndOfArgument, ..Token::default() })?;
            (start as usize..end).rev().try_for_each(|index| macros.pending.push(self.out[index]))?;
            end = start as usize;
        }
        macros.bounds.push(self.out.len() as u32)
    }

    fn end_argument(&mut self) -> Result<()> {
        let macros = &mut self.macros;
        let call = *macros.calls.top();
        macros.bounds.push(self.out.len() as u32)?;
        if macros.bounds.len() - call.first_bound as usize <= 2 * usize::from(call.definition.parameters.max(1)) {
            return Ok(());
        }
        macros.calls.pop();
        let start = macros.bounds[call.first_bound] as usize;
        self.substitute(call, start).map(|()| self.macros.bounds.truncate(call.first_bound as usize))
    }

    /// Pushes the body with its arguments, and cuts the output back to `start`.
    fn substitute(&mut self, Call { name, definition, first_bound }: Call, start: usize) -> Result<()> {
        // The last operand of `##` starts at `operand`. It may be empty.
        let (first, mut operand, mut is_pasted) = (self.out.len(), self.out.len(), false);
        for index in definition.first..definition.end {
            let (token, before) = (self.macros.bodies[index], self.out.len());
            if token.kind == Kind::Paste {
                is_pasted = true;
                continue;
            }
            let mut copied = 0..0;
            if token.kind == Kind::Parameter {
                let is_raw =
                    is_pasted || (index + 1 < definition.end && self.macros.bodies[index + 1].kind == Kind::Paste);
                let bound =
                    first_bound + u32::from(token.symbol.0) + if is_raw { 0 } else { definition.parameters.into() };
                copied = self.macros.bounds[bound]..self.macros.bounds[bound + 1];
            }
            self.macros.spend(copied.len() + 1)?;
            let mut next = match token.kind {
                Kind::Parameter => copied.next().map(|at| self.out[at]),
                _ => Some(Token { at: name.at, ..token }),
            };
            if let Some(right) = next.take_if(|_| is_pasted && before > operand) {
                let left = self.out.pop_top();
                next = Some(self.paste(left, right)?);
            }
            next.into_iter().try_for_each(|token| self.out.push(token))?;
            copied.try_for_each(|at| self.out.push(self.out[at]))?;
            (operand, is_pasted) = (if is_pasted { operand } else { before }, false);
        }
        self.macros.spend(1)?;
        self.unit.symbols[name.symbol].is_expanding = true;
        self.macros.pending.push(Token { kind: Kind::EndOfMacro, ..name })?;
        self.out.tail(first).iter().rev().try_for_each(|&token| self.macros.pending.push(token))?;
        self.out.truncate(start);
        Ok(())
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Token> {
        let halves = [self.unit.spelling(left), self.unit.spelling(right)];
        self.macros.spend(halves[0].len() + halves[1].len())?;
        let text = joined(self.scratch, halves[0], &[halves[1]])?;
        let mut lexer = Lexer::new(text, 0);
        let kind = lexer.next();
        let is_one_token = lexer.text().len() == text.len() && !matches!(kind, Kind::End | Kind::OpenComment);
        if self.unit.dialect.version == 100 {
            return Err(self.unit.invalid(left.at, Subject::Nothing, "GLSL ES 1.00 has no `##`"));
        } else if !is_one_token {
            return Err(self.unit.invalid(left.at, Subject::Text(text), "`##` does not make one token"));
        }
        let symbol = if kind.has_text() { self.unit.symbols.intern(text)? } else { Symbol::NONE };
        Ok(Token { kind, is_inert: false, symbol, at: left.at })
    }
}
