//! What is undefined in the simulator never passes for a right result.

use kiln_emulate::{Case, Outcome, Output, Word};

/// How a masked channel shows, and poison, which as a float clamps to 1.
const UNDEFINED: [Word; 2] =
    [Word { bits: 0, defined: 0, is_float: true }, Word { bits: 0x5EAD_BEEF, defined: 0, is_float: true }];

fn colour(word: Word) -> Outcome {
    let mut outcome = Outcome::default();
    outcome.outputs.push(Output::new(0, 0, vec![word; 4]));
    outcome.is_simulated = true;
    outcome
}

#[test]
fn an_undefined_word_matches_no_reference() {
    for (word, tolerance) in UNDEFINED.into_iter().flat_map(|word| [(word, 0.0), (word, 1e-3)]) {
        let (defined, undefined) = (colour(Word { defined: u32::MAX, ..word }), colour(word));
        assert!(defined.admits(&undefined, tolerance).unwrap_err().contains("undefined"));
        assert_eq!(undefined.admits(&defined, tolerance), Ok(()));
    }
}

#[test]
fn an_undefined_word_meets_no_expectation() {
    for (expected, word) in UNDEFINED.into_iter().enumerate() {
        let json = format!(r#"{{"invocations": [{{"expect": [{expected}, null, null, null]}}]}}"#);
        let case = Case::from_json(json.as_bytes()).unwrap();
        assert_eq!(case.check(&[colour(word.bits.into())]), Ok(()));
        assert!(case.check(&[colour(word)]).unwrap_err().ends_with("got [_, _, _, _]"));
    }
}
