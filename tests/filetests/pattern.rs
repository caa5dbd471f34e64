//! Matches patterns against printed IR, word by word, so that spacing and line breaks do not matter.

use std::collections::HashMap;

type Captures<'t> = HashMap<&'t str, &'t str>;

pub struct Matcher<'t> {
    text: &'t str,
    /// The words after the last match.
    rest: Vec<&'t str>,
    captures: Captures<'t>,
}

/// Words, and the punctuation between them.
fn words(text: &str) -> Vec<&str> {
    const MARKS: [char; 5] = [',', '=', '[', ']', ':'];
    let pieces = text.split_whitespace().flat_map(|word| word.split_inclusive(MARKS));
    let halves = pieces.flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches(MARKS).len())));
    halves.filter(|word| !word.is_empty()).collect()
}

impl<'t> Matcher<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, rest: words(text), captures: Captures::new() }
    }

    /// Where `pattern` first ends in `text`, and the captures with its own. `$_` matches any word.
    fn search(&self, pattern: &'t str, text: &[&'t str]) -> Option<(usize, Captures<'t>)> {
        let pattern = words(pattern);
        text.windows(pattern.len()).enumerate().find_map(|(start, window)| {
            let mut captures = self.captures.clone();
            let matches = pattern.iter().zip(window).all(|(&wanted, &word)| match wanted.strip_prefix('$') {
                Some(name) => name == "_" || *captures.entry(name).or_insert(word) == word,
                None => wanted == word,
            });
            matches.then_some((start + pattern.len(), captures))
        })
    }

    /// Moves past the next match.
    pub fn find(&mut self, pattern: &'t str) -> bool {
        let Some((end, captures)) = self.search(pattern, &self.rest) else { return false };
        self.captures = captures;
        self.rest.drain(..end);
        true
    }

    /// How many lines of the whole text match.
    pub fn count(&self, pattern: &'t str) -> usize {
        self.text.lines().filter(|line| self.search(pattern, &words(line)).is_some()).count()
    }
}

#[test]
fn a_capture_stands_for_one_word_throughout() {
    let mut matcher = Matcher::new("%1 = add %9, 1\n%2 = add %1, 10\n%3 = mul %2, %2");
    assert_eq!([matcher.count("add $_, 1"), matcher.count("$x, $x")], [1, 1]);
    assert!(matcher.find("$sum = add $_, 10"));
    assert!(!matcher.find("add"), "matches come in order");
    assert!(!matcher.find("$sum = mul"));
    assert!(matcher.find("mul $sum, $sum"));
}
