use wasm_bindgen_test::wasm_bindgen_test;

use fastrand::Rng;

use super::fixtures::{INNOCENT, armor, jumble, pick, planted};
use super::rules::RULES;
use super::{REDACTED, scrub};

const ROUNDS: usize = 3000;

#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    " ", " ", ": ", "=", "\"", "'", "\\", "{", "}", "<", ">", "</", ";", "&", "@", ":", "/", "\n", "\t", "-",
    "\u{a0}", "“", " is ", " to ", "é", "hunter", "Xy7!abc", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ", "password", REDACTED,
];

fn prose(rng: &mut Rng) -> String {
    (0..rng.usize(..4)).map(|_| format!("{}\nNothing else to add.\n", pick(rng, INNOCENT))).collect()
}

#[wasm_bindgen_test(unsupported = test)]
fn planted_secrets_never_survive() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..ROUNDS {
        let (setting, secret) = planted(rng);
        let text = format!("{}{}{setting} {}", prose(rng), " ".repeat(rng.usize(..9)), prose(rng));
        let scrubbed = scrub(&text);
        for part in [&secret[..10], &secret[secret.len() - 8..]] {
            assert!(part.starts_with("-----") || !scrubbed.contains(part), "{text:?} became {scrubbed:?}");
        }
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn innocent_text_is_unchanged() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..ROUNDS {
        let text = prose(rng);
        assert_eq!(scrub(&text), text);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn any_text_settles_in_one_call() {
    let rng = &mut Rng::with_seed(5);
    let (begin, end) = (armor("BEGIN", "*"), armor("END", "*"));
    for _ in 0..ROUNDS * 3 {
        let anchors = [0; 4].map(|_| RULES[rng.usize(..RULES.len())].0);
        let text = format!("Note\n{}", jumble(rng, &[SYNTAX, &anchors, &[&begin, &end]].concat()));
        let once = scrub(&text);
        assert!(once.starts_with("Note"), "{text:?} never settled");
        assert_eq!(scrub(&once), once, "from {text:?}");
    }
}
