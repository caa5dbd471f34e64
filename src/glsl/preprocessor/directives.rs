//! The lines that start with `#`. Each function reads its line to the end.

use super::Preprocessor;
use super::macros::is_dynamic;
use crate::error::{Error, Result};
use crate::glsl::Include;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::{Dialect, Feature};
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::name_list::{word_enum, words_of};
use crate::glsl::numbers;
use crate::glsl::symbols::{PREDEFINED, Symbol};
use crate::ir::Stage;

word_enum!(Directive {
    Define "define" EndIf "endif" If "if" IfDefined "ifdef" Else "else" IfNotDefined "ifndef" Version "version" ElseIf "elif"
    Extension "extension" Undefine "undef" Line "line" Pragma "pragma" Inclusion "include" Fail "error"
});

word_enum!(Behaviour { Require "require" Enable "enable" Warn "warn" Disable "disable" });

/// An open `#if`.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub at: u32,
    was_skipping: bool,
    /// One of its branches has been taken, or none may be.
    is_settled: bool,
    has_else: bool,
}

impl<'s> Preprocessor<'_, 's> {
    /// The next token, unexpanded.
    pub(super) fn raw_token(&mut self) -> Result<Token> {
        let kind = self.lexer.next();
        let symbol = match kind {
            Kind::OpenComment => return Err(self.open_comment()),
            _ if kind.has_text() => self.unit.symbols.intern_spelling(self.lexer.spelling())?,
            _ => Symbol::NONE,
        };
        Ok(Token { kind, is_inert: false, symbol, at: self.lexer.at() })
    }

    pub(super) fn next_in_line(&mut self) -> Result<Option<Token>> {
        self.raw_token().map(|token| Some(token).filter(|_| !matches!(token.kind, Kind::Newline | Kind::End)))
    }

    pub(super) fn expect_name(&mut self) -> Result<Token> {
        let token = self.raw_token()?;
        if token.kind == Kind::Name { Ok(token) } else { Err(self.unit.unexpected(token, "expected a name")) }
    }

    fn expect_end(&mut self) -> Result<()> {
        self.next_in_line()?.map_or(Ok(()), |token| Err(self.unit.unexpected(token, "expected the end of the line")))
    }

    fn skip_rest(&mut self) -> Result<()> {
        let kind = self.lexer.next();
        self.skip_line(kind)
    }

    /// Drivers take words after `#endif` and its kin, so on the desktop they are only warned of.
    fn allow_end(&mut self) -> Result<()> {
        match self.next_in_line()? {
            Some(token) if self.unit.dialect.is_es => Err(self.unit.unexpected(token, "expected the end of the line")),
            Some(token) => {
                self.unit.warn(token.at, Subject::Token(token), Error::invalid("the rest of the line is ignored"));
                self.skip_rest()
            }
            None => Ok(()),
        }
    }

    pub(super) fn definable_name(&mut self) -> Result<Token> {
        let name = self.expect_name()?;
        let text = self.unit.symbols[name.symbol].text;
        if text.starts_with(b"GL_") || text == b"defined" || is_dynamic(text) {
            return Err(self.unit.invalid(name.at, Subject::Token(name), "the name is reserved"));
        }
        Ok(name)
    }

    /// The lexer has just found the `#`.
    pub(super) fn directive(&mut self) -> Result<()> {
        use Directive::*;
        let (at, kind) = (self.lexer.at(), self.lexer.next());
        if matches!(kind, Kind::Newline | Kind::End) {
            return Ok(());
        }
        let (name, is_first) =
            (self.lexer.text(), !core::mem::replace(&mut self.has_begun, true) && self.out.is_empty());
        match Directive::named(name) {
            Some(directive @ (If | IfDefined | IfNotDefined)) => self.open_group(directive, at),
            Some(directive @ (ElseIf | Else | EndIf)) => self.continue_group(directive),
            _ if self.is_skipping => self.skip_line(kind),
            Some(Define) => self.define(false),
            Some(Undefine) => self.undefine(),
            Some(Version) if is_first && self.macros.is_idle() => self.version(),
            Some(Version) => Err(Error::invalid("`#version` must come before all but comments")),
            Some(Extension) => self.extension(),
            Some(Line) => self.line(),
            Some(Pragma) => self.pragma(),
            Some(Inclusion) => self.include_directive(at),
            Some(Fail) => {
                let text = self.lexer.rest().0.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
                Err(self.unit.invalid(at, Subject::Text(text.trim_ascii()), "the shader has an `#error`"))
            }
            None => Err(self.unit.invalid(self.lexer.at(), Subject::Text(name), "there is no such directive")),
        }
    }

    fn undefine(&mut self) -> Result<()> {
        let name = if self.unit.dialect.is_es { self.definable_name() } else { self.expect_name() }?;
        let entry = &mut self.unit.symbols[name.symbol];
        if entry.definition == PREDEFINED && is_dynamic(entry.text) {
            return Err(self.unit.invalid(name.at, Subject::Token(name), "the macro cannot be undefined"));
        }
        entry.definition = 0;
        self.allow_end()
    }

    fn open_group(&mut self, directive: Directive, at: u32) -> Result<()> {
        let was_skipping = self.is_skipping;
        let holds = match directive {
            _ if was_skipping => self.skip_rest().map(|()| false)?,
            Directive::If => self.condition()?,
            _ => {
                let name = self.expect_name()?;
                self.allow_end()?;
                self.is_defined(name.symbol) == (directive == Directive::IfDefined)
            }
        };
        self.is_skipping = !holds;
        self.groups.push(Group { at, was_skipping, is_settled: holds || was_skipping, has_else: false })
    }

    fn continue_group(&mut self, directive: Directive) -> Result<()> {
        self.unit.focus(self.lexer.at(), Subject::Text(self.lexer.text()));
        let group = *self.groups.tail(self.outer_groups as usize).last().ok_or(Error::invalid("no `#if` is open"))?;
        if group.has_else && directive != Directive::EndIf {
            return Err(Error::invalid("the `#if` has had its `#else`"));
        }
        let holds = match directive {
            _ if group.was_skipping => self.skip_rest().map(|()| false)?,
            Directive::ElseIf if group.is_settled => self.skip_rest().map(|()| false)?,
            Directive::ElseIf => self.condition()?,
            _ => self.allow_end().map(|()| !group.is_settled || directive == Directive::EndIf)?,
        };
        self.is_skipping = !holds;
        *self.groups.top() =
            Group { is_settled: group.is_settled || holds, has_else: directive == Directive::Else, ..group };
        self.groups.truncate(self.groups.len() - usize::from(directive == Directive::EndIf));
        Ok(())
    }

    /// Expands the rest of the line onto the end of the output, and gives where it starts there. A `Newline` ends it.
    pub(super) fn expand_line(&mut self) -> Result<usize> {
        // The directive may stand among the arguments of a macro.
        let (start, mode) = (self.out.len(), core::mem::take(&mut self.macros.mode));
        while let Some(token) = self.next_in_line()? {
            self.scan(token)?;
        }
        self.end_scan()?;
        self.macros.mode = mode;
        self.out.push(Token { kind: Kind::Newline, at: self.lexer.at(), ..Token::default() }).map(|()| start)
    }

    fn version(&mut self) -> Result<()> {
        self.unit.assumes_version = false;
        let number = self.raw_token()?;
        let value = numbers::integer(self.lexer.text()).ok().filter(|_| number.kind == Kind::Number);
        let value = value.ok_or_else(|| self.unit.unexpected(number, "expected the number of a version"))?;
        let profile = self.next_in_line()?;
        self.unit.focus(number.at, Subject::Token(number));
        let word = profile.map_or(&[][..], |profile| self.unit.spelling(profile));
        self.unit.dialect = Dialect::new(u16::try_from(value).unwrap_or(0), word)?;
        if profile.is_some() { self.expect_end() } else { Ok(()) }
    }

    /// An extension counts for the whole shader, so one that code may have used stays enabled.
    fn extension(&mut self) -> Result<()> {
        use Behaviour::*;
        let (name, colon) = (self.expect_name()?, self.raw_token()?);
        if colon.kind != Kind::Colon {
            return Err(self.unit.unexpected(colon, "expected `:`"));
        }
        let behaviour = self.expect_name()?;
        self.expect_end()?;
        let (text, unit) = (self.unit.symbols[name.symbol].text, &mut *self.unit);
        unit.focus(name.at, Subject::Token(name));
        let is_all = text == b"all";
        match (is_all, Behaviour::named(unit.symbols[behaviour.symbol].text), unit.dialect.extension(text)) {
            _ if unit.dialect.has(Feature::Es300) && !self.out.is_empty() => {
                return Err(Error::invalid("in ES, `#extension` must come before the code"));
            }
            (true, Some(Require | Enable), _) => return Err(Error::invalid("`all` takes only `warn` and `disable`")),
            (true, Some(Warn), _) => unit.dialect.enable_all(),
            (_, Some(Disable), _) if self.out.is_empty() => {
                unit.dialect.disable_all();
                for kept in self.extensions.iter_mut() {
                    *kept = if is_all || *kept == name.symbol { Default::default() } else { *kept };
                    unit.dialect.enable(unit.dialect.extension(unit.symbols[*kept].text).unwrap_or_default());
                }
            }
            (_, Some(Disable), _) => {}
            (_, Some(Require | Enable | Warn), Some(features)) => {
                unit.dialect.enable(features);
                if !self.extensions.contains(&name.symbol) {
                    let free = self.extensions.iter_mut().find(|kept| kept.0 == 0);
                    free.map(|free| *free = name.symbol).map_or_else(|| self.extensions.push(name.symbol), Ok)?;
                }
            }
            (_, Some(Require), None) => return Err(Error::unsupported("the extension")),
            (_, Some(Enable | Warn), None) => {
                unit.warn(name.at, Subject::Token(name), Error::unsupported("the extension"))
            }
            (_, None, _) => return Err(unit.unexpected(behaviour, "expected `require`, `enable`, `warn` or `disable`")),
        }
        Ok(())
    }

    fn line(&mut self) -> Result<()> {
        let start = self.expand_line()?;
        let (mut next, mut name, mut number) = (start, None, None);
        let line = (self.evaluate(&mut next)? as u32).min(i32::MAX as u32);
        match self.out[next].kind {
            Kind::Newline => {}
            Kind::Quoted if self.unit.dialect.has(Feature::LineNames) => {
                let text = unquoted(self.unit.spelling(self.out[next]));
                (name, next) = (text.filter(|text| !text.contains(char::is_control)), next + 1);
            }
            _ => number = Some(self.evaluate(&mut next)? as u32),
        }
        self.end_expanded_line(start, next)?;
        // Before 3.30 the number is that of the directive's own line.
        let is_own = !self.unit.dialect.is_es && self.unit.dialect.version < 330;
        self.unit.files.renumber(self.lexer.at(), line.wrapping_add(is_own.into()), name, number)
    }

    /// Takes the line from `start` on off the output. It must end at `next`.
    pub(super) fn end_expanded_line(&mut self, start: usize, next: usize) -> Result<()> {
        let last = self.out[next];
        self.out.truncate(start);
        if last.kind == Kind::Newline {
            Ok(())
        } else {
            Err(self.unit.unexpected(last, "expected the end of the line"))
        }
    }

    fn pragma(&mut self) -> Result<()> {
        let mut words = [&[][..]; 5];
        let mut free = words.iter_mut();
        while self.next_in_line()?.is_some() {
            free.next().into_iter().for_each(|word| *word = self.lexer.text());
        }
        let dialect = self.unit.dialect;
        if words[0] == b"once" {
            self.unit.files.all[self.file].is_once = true;
        } else if words_of(b"STDGL invariant ( all )").eq(words) && dialect.has(Feature::Invariant) {
            if dialect.has(Feature::Es300) && self.unit.stage == Stage::Fragment {
                return Err(Error::invalid("in ES 3, a fragment shader cannot make all outputs invariant"));
            }
            self.unit.is_all_invariant = true;
        }
        Ok(())
    }

    fn include_directive(&mut self, at: u32) -> Result<()> {
        let first = self.raw_token()?;
        let spelling = match (first.kind, self.lexer.rest()) {
            (Kind::Quoted, _) => self.lexer.text(),
            (Kind::Less, (rest, start)) => {
                let length = rest.iter().position(|byte| matches!(byte, b'>' | b'\r' | b'\n')).unwrap_or(rest.len());
                let Some((path, [b'>', after @ ..])) = rest.split_at_checked(length) else {
                    return Err(Error::invalid("the path has no `>`"));
                };
                self.lexer = crate::glsl::lexer::Lexer::new(after, start + length as u32 + 1);
                path
            }
            _ => return Err(self.unit.unexpected(first, "expected a path in quotes or angle brackets")),
        };
        self.expect_end()?;
        let is_system = first.kind == Kind::Less;
        let (path, from) = (
            if is_system { str::from_utf8(spelling).ok() } else { unquoted(spelling) },
            self.unit.files.all[self.file].name,
        );
        self.unit.focus(at, Subject::Text(path.map_or(spelling, str::as_bytes)));
        let file =
            path.zip(self.unit.options.host).and_then(|(path, host)| host.include(&Include { path, from, is_system }));
        self.include(file.ok_or(Error::invalid("the file to include was not found"))?)
    }
}

fn unquoted(text: &[u8]) -> Option<&str> {
    let [b'"', inside @ .., b'"'] = text else { return None };
    str::from_utf8(inside).ok()
}
