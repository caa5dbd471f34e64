//! The integer expressions of `#if` and `#line`.

use super::Preprocessor;
use crate::arena::{List, Scratch};
use crate::arithmetic::divide_signed;
use crate::error::Result;
use crate::glsl::diagnostic::Subject;
use crate::glsl::lexer::{CONDITIONAL, Kind, PREFIX, Token};
use crate::glsl::numbers;

/// A value, or the token that leaves it without one. That is an error unless `&&` or `||` passes over it.
#[derive(Clone, Copy, Default)]
struct Term {
    value: i64,
    fault: Option<Token>,
}

pub(super) struct Stacks<'s> {
    terms: List<'s, Term>,
    /// With their precedences. An open parenthesis has 0.
    operators: List<'s, (Token, u8)>,
}

impl<'s> Stacks<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let (terms, operators) = scratch.lists(&[2, 2])?;
        Ok(Self { terms, operators })
    }

    /// Applies the operators that bind at least as tightly as `least`.
    fn reduce(&mut self, least: u8) {
        while let Some(&(operator, precedence)) = self.operators.last().filter(|(_, precedence)| *precedence >= least) {
            self.operators.pop();
            let right = if precedence == PREFIX { *self.terms.top() } else { self.terms.pop_top() };
            let left = self.terms.top();
            *left = match (operator.kind, precedence) {
                (Kind::Minus, PREFIX) => Term { value: right.value.wrapping_neg(), ..right },
                (Kind::Tilde, PREFIX) => Term { value: !right.value, ..right },
                (Kind::Bang, PREFIX) => Term { value: (right.value == 0).into(), ..right },
                (_, PREFIX) => right,
                (Kind::And, _) if left.value == 0 => *left,
                (Kind::Or, _) if left.value != 0 => Term { value: 1, ..*left },
                (kind, _) => {
                    let value = apply(kind, left.value, right.value);
                    Term {
                        value: value.unwrap_or(0),
                        fault: left.fault.or(right.fault).or(value.is_none().then_some(operator)),
                    }
                }
            };
        }
    }
}

/// Nothing for a division by zero.
fn apply(operator: Kind, a: i64, b: i64) -> Option<i64> {
    use Kind::*;
    Some(match operator {
        Star => a.wrapping_mul(b),
        Slash | Percent => divide_signed(a, b)?[usize::from(operator == Percent)] as i64,
        Plus => a.wrapping_add(b),
        Minus => a.wrapping_sub(b),
        ShiftLeft => a.wrapping_shl(b as u32),
        ShiftRight => a.wrapping_shr(b as u32),
        Less => (a < b).into(),
        Greater => (a > b).into(),
        LessEqual => (a <= b).into(),
        GreaterEqual => (a >= b).into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Ampersand => a & b,
        Caret => a ^ b,
        Bar => a | b,
        _ => (b != 0).into(),
    })
}

impl Preprocessor<'_, '_> {
    /// The rest of an `#if` or `#elif`.
    pub(super) fn condition(&mut self) -> Result<bool> {
        self.macros.is_in_condition = true;
        let start = self.expand_line()?;
        self.macros.is_in_condition = false;
        let mut next = start;
        let value = self.evaluate(&mut next)?;
        self.end_expanded_line(start, next).map(|()| value != 0)
    }

    /// The expression that starts at `next` in the output. It leaves `next` just after it.
    pub(super) fn evaluate(&mut self, next: &mut usize) -> Result<i64> {
        let mut open = 0u32;
        loop {
            let token = self.take_from(next);
            match token.kind {
                Kind::OpenParen | Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang => {
                    open += u32::from(token.kind == Kind::OpenParen);
                    self.stacks.operators.push((token, if token.kind == Kind::OpenParen { 0 } else { PREFIX }))?;
                    continue;
                }
                _ => self.term(token, next).and_then(|term| self.stacks.terms.push(term))?,
            }
            while open != 0 && self.out[*next].kind == Kind::CloseParen {
                self.stacks.reduce(1);
                self.stacks.operators.pop();
                (open, *next) = (open - 1, *next + 1);
            }
            let operator = self.out[*next];
            let precedence = operator.kind.precedence();
            if precedence > CONDITIONAL && operator.kind != Kind::Xor {
                self.stacks.reduce(precedence);
                self.stacks.operators.push((operator, precedence))?;
                *next += 1;
                continue;
            } else if open != 0 {
                return Err(self.unit.unexpected(operator, "expected `)`"));
            }
            self.stacks.reduce(1);
            return match self.stacks.terms.pop_top() {
                Term { value, fault: None } => Ok(value),
                Term { fault: Some(name @ Token { kind: Kind::Name, .. }), .. } => Err(self.unit.invalid(
                    name.at,
                    Subject::Token(name),
                    "in ES, a name in a condition must be a macro",
                )),
                Term { fault: Some(operator), .. } => {
                    Err(self.unit.invalid(operator.at, Subject::Nothing, "the divisor is zero"))
                }
            };
        }
    }

    /// It stays at the end of the line.
    fn take_from(&self, next: &mut usize) -> Token {
        let token = self.out[*next];
        *next += usize::from(token.kind != Kind::Newline);
        token
    }

    fn term(&mut self, token: Token, next: &mut usize) -> Result<Term> {
        let value = match (token.kind, self.unit.spelling(token)) {
            (Kind::Number, [digits @ .., b'u' | b'U'] | digits) => {
                self.unit.focus(token.at, Subject::Token(token));
                numbers::integer(digits)? as i64
            }
            (Kind::Name, b"defined") => {
                let first = self.take_from(next);
                let has_parentheses = first.kind == Kind::OpenParen;
                let name = if has_parentheses { self.take_from(next) } else { first };
                if name.kind != Kind::Name {
                    return Err(self.unit.unexpected(name, "expected a name"));
                } else if has_parentheses
                    && let close = self.take_from(next)
                    && close.kind != Kind::CloseParen
                {
                    return Err(self.unit.unexpected(close, "expected `)`"));
                }
                self.is_defined(name.symbol).into()
            }
            (Kind::Name, _) => return Ok(Term { value: 0, fault: self.unit.dialect.is_es.then_some(token) }),
            _ => return Err(self.unit.unexpected(token, "expected an expression")),
        };
        Ok(Term { value, fault: None })
    }
}
