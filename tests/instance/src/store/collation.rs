//! The order of text.

use std::cmp::Ordering;

/// Where punctuation sorts, which depends on an instance's database. Both ignore ASCII letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Collation {
    /// All punctuation, then digits, then letters.
    #[default]
    PunctuationFirst,
    /// By the code of the upper-case form: `-` comes before digits, and `_` after letters.
    UnderscoreLast,
}

impl Collation {
    pub(crate) fn compare(self, left: impl AsRef<[u8]>, right: impl AsRef<[u8]>) -> Ordering {
        let (left, right) = (left.as_ref(), right.as_ref());
        match left.iter().zip(right).find(|(left, right)| !left.eq_ignore_ascii_case(right)) {
            Some((&left, &right)) => self.rank(left).cmp(&self.rank(right)),
            None => left.len().cmp(&right.len()),
        }
    }

    /// A fixed-size key that orders texts by their first characters.
    pub(crate) fn prefix_key(self, text: &str) -> u128 {
        let ranks = text.bytes().map(|byte| self.rank(byte)).chain(std::iter::repeat(0));
        ranks.take(8).fold(0, |key, rank| key << 16 | u128::from(rank))
    }

    fn rank(self, byte: u8) -> u16 {
        let is_punctuation = byte.is_ascii() && !byte.is_ascii_alphanumeric();
        let goes_first = is_punctuation && self == Self::PunctuationFirst;
        u16::from(byte.to_ascii_uppercase()) + if goes_first { 0 } else { 256 }
    }
}
