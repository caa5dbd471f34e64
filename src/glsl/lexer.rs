//! The kinds of token, and the lexer that finds them. Lines have been [joined](super::files) before it runs.

use logos::Logos;

use super::spelling::Spelling;
use super::symbols::Symbol;

macro_rules! kinds {
    ($($kind:ident $spelling:literal)*) => {
        #[derive(Logos, Clone, Copy, Default, PartialEq, Eq)]
        #[logos(utf8 = false)]
        pub(super) enum Kind {
            $(#[token($spelling)] $kind,)*
            #[regex(br"[a-zA-Z_][a-zA-Z0-9_]*")]
            Name,
            /// With any letters after it, so that a bad suffix is one token.
            #[regex(br"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?[a-zA-Z0-9_]*")]
            Number,
            #[regex(br#""[^"\r\n]*""#)]
            Quoted,
            /// A byte that starts no token. It is an error only if it reaches the parser.
            Other,
            #[regex(br"[\r\n][ \t\r\n]*")]
            Newline,
            #[default]
            End,
            /// In the body of a macro. Its symbol is its number.
            Parameter,
            /// These two mark places among the tokens that are to be scanned again.
            EndOfMacro,
            EndOfArgument,
        }

        impl Kind {
            /// That of an operator or a mark.
            pub(super) fn spelling(self) -> &'static str {
                crate::names::nth_name!(self as usize; $($spelling),*)
            }
        }
    };
}

kinds! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Dot "." Comma "," Semicolon ";" Question "?" Colon ":" Increment "++" Decrement "--" Bang "!" Tilde "~"
    Star "*" Slash "/" Percent "%" Plus "+" Minus "-" ShiftLeft "<<" ShiftRight ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Ampersand "&" Caret "^" Bar "|" And "&&" Xor "^^" Or "||"
    Assign "=" StarAssign "*=" SlashAssign "/=" PercentAssign "%=" PlusAssign "+=" MinusAssign "-="
    ShiftLeftAssign "<<=" ShiftRightAssign ">>=" AmpersandAssign "&=" CaretAssign "^=" BarAssign "|="
    Hash "#" Paste "##" OpenComment "/*"
}

/// How tightly `?:`, assignments and the comma bind, and prefix operators.
pub(super) const CONDITIONAL: u8 = 3;
pub(super) const ASSIGNMENT: u8 = 2;
pub(super) const SEQUENCE: u8 = 1;
pub(super) const PREFIX: u8 = 15;

impl Kind {
    /// Whether it is an operator or a mark that means nothing to the preprocessor, outside a macro's arguments.
    pub(super) fn is_punctuation(self) -> bool {
        (self as u8) < Kind::Hash as u8
    }

    /// Whether its tokens differ in their symbols.
    pub(super) fn has_text(self) -> bool {
        matches!(self, Kind::Name | Kind::Number | Kind::Quoted | Kind::Other)
    }

    /// How tightly it binds between two operands; 0 if it cannot stand there.
    pub(super) fn precedence(self) -> u8 {
        use Kind::*;
        match self {
            Star | Slash | Percent => 14,
            Plus | Minus => 13,
            ShiftLeft | ShiftRight => 12,
            Less | Greater | LessEqual | GreaterEqual => 11,
            Equal | NotEqual => 10,
            Ampersand => 9,
            Caret => 8,
            Bar => 7,
            And => 6,
            Xor => 5,
            Or => 4,
            Question => CONDITIONAL,
            Assign | StarAssign | SlashAssign | PercentAssign | PlusAssign | MinusAssign => ASSIGNMENT,
            ShiftLeftAssign | ShiftRightAssign | AmpersandAssign | CaretAssign | BarAssign => ASSIGNMENT,
            Comma => SEQUENCE,
            _ => 0,
        }
    }

    /// The operator in an assignment such as `+=`.
    pub(super) fn without_assignment(self) -> Kind {
        use Kind::*;
        match self {
            StarAssign => Star,
            SlashAssign => Slash,
            PercentAssign => Percent,
            PlusAssign => Plus,
            MinusAssign => Minus,
            ShiftLeftAssign => ShiftLeft,
            ShiftRightAssign => ShiftRight,
            AmpersandAssign => Ampersand,
            CaretAssign => Caret,
            BarAssign => Bar,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Token {
    pub kind: Kind,
    /// A macro's name that was met inside its own expansion, and so never expands.
    pub is_inert: bool,
    pub symbol: Symbol,
    /// Its position. What a macro's body gives has that of the macro's use.
    pub at: u32,
}

impl Token {
    pub(super) fn name(symbol: Symbol, at: u32) -> Token {
        Token { kind: Kind::Name, is_inert: false, symbol, at }
    }
}

/// Finds the tokens of one text, from some offset on.
///
/// Blanks and comments are passed over here. That leaves the generated matcher with no cycle among its states, so that
/// they can be functions and still not recurse. As a loop over one `match`, it mispredicts a jump in each state.
pub(super) struct Lexer<'s> {
    /// The text from the last token on, and that token's length.
    from_token: &'s [u8],
    length: usize,
    /// The position just after the text.
    end: u32,
}

/// `text` from the first byte that is not blank or in a closed comment.
#[cfg_attr(not(small), inline(always))]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t' | 0x0B | 0x0C, rest @ ..] => rest,
            [b'/', b'/', rest @ ..] => return from_line_break(rest),
            [b'/', b'*', rest @ ..] => match after_comment(rest) {
                Some(after) => after,
                None => return text,
            },
            _ => return text,
        };
    }
}

/// `text` from its first byte that `is_wanted`. Comments are long, so whole runs are tested at once first.
#[cfg_attr(not(small), inline(always))]
fn from_first(mut text: &[u8], is_wanted: impl Fn(u8) -> bool) -> &[u8] {
    while let Some((run, rest)) = text.split_first_chunk::<16>().filter(|_| !cfg!(small))
        && !run.iter().fold(false, |has, &byte| has | is_wanted(byte))
    {
        text = rest;
    }
    while let [first, rest @ ..] = text
        && !is_wanted(*first)
    {
        text = rest;
    }
    text
}

#[inline(never)]
fn from_line_break(text: &[u8]) -> &[u8] {
    from_first(text, |byte| (byte == b'\r') | (byte == b'\n'))
}

#[inline(never)]
fn after_comment(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = match from_first(text, |byte| byte == b'*') {
            [_, b'/', rest @ ..] => return Some(rest),
            star => star.get(1..)?,
        };
    }
}

impl<'s> Lexer<'s> {
    /// `start` is the position of the text's first byte.
    pub(super) fn new(text: &'s [u8], start: u32) -> Self {
        Self { from_token: text, length: 0, end: start + text.len() as u32 }
    }

    #[inline(never)]
    pub(super) fn next(&mut self) -> Kind {
        // No branch could foretell whether a token has one space before it.
        let text = match self.from_token.get(self.length..) {
            Some(rest @ [first, after @ ..]) => {
                skip_blanks(core::hint::select_unpredictable(*first == b' ', after, rest))
            }
            _ => &[],
        };
        let mut matcher = Kind::lexer(text);
        let kind = matcher.next().map_or(Kind::End, |found| found.unwrap_or(Kind::Other));
        (self.from_token, self.length) = (text, matcher.span().end);
        kind
    }

    /// The same, but it may first pass over tokens that neither end the line nor start a comment.
    pub(super) fn skim(&mut self) -> Kind {
        let (rest, _) = self.rest();
        self.from_token = from_first(rest, |byte| (byte == b'\r') | (byte == b'\n') | (byte == b'/') | (byte == b'"'));
        self.length = 0;
        self.next()
    }

    /// The text of the last token.
    pub(super) fn text(&self) -> &'s [u8] {
        self.from_token.get(..self.length).unwrap_or_default()
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn spelling(&self) -> Spelling<'s> {
        Spelling::at_start_of(self.from_token, self.length)
    }

    /// The position of the last token.
    pub(super) fn at(&self) -> u32 {
        self.end - self.from_token.len() as u32
    }

    /// What follows the last token, and its position.
    pub(super) fn rest(&self) -> (&'s [u8], u32) {
        (self.from_token.get(self.length..).unwrap_or_default(), self.at() + self.length as u32)
    }
}
