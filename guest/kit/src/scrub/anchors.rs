//! Finds the next anchor, through a compile-time hash table of each anchor's first three bytes.

use super::Span;
use super::rules::{RULES, Rule};

const SLOT_BITS: u32 = 14;
/// Positions tested in one branch.
const STRIDE: usize = 8;

/// Entries are positions in [`RULES`] plus one; zero means none.
struct Index {
    first_in_slot: [u8; 1 << SLOT_BITS],
    next_in_slot: [u8; RULES.len()],
}

static INDEX: Index = {
    assert!(RULES.len() < u8::MAX as usize);
    let mut index = Index { first_in_slot: [0; _], next_in_slot: [0; _] };
    // Backwards, so that each chain keeps the order of the table.
    let mut entry = RULES.len();
    while entry > 0 {
        let anchor = RULES[entry - 1].0.as_bytes();
        let slot = slot([anchor[0], anchor[1], anchor[2], 0]);
        index.next_in_slot[entry - 1] = index.first_in_slot[slot];
        index.first_in_slot[slot] = entry as u8;
        entry -= 1;
    }
    index
};

/// Hashes the first three bytes, ignoring ASCII case. Taking four makes the read a single load.
const fn slot(bytes: [u8; 4]) -> usize {
    const IGNORE_CASE_AND_LAST_BYTE: u32 = 0x00df_dfdf;
    let trigram = u32::from_le_bytes(bytes) & IGNORE_CASE_AND_LAST_BYTE;
    (trigram.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOT_BITS)) as usize
}

/// The first anchor at or after `from`, in any ASCII case.
#[inline]
pub fn find(text: &[u8], mut from: usize) -> Option<(Span, &'static Rule)> {
    // The last position with room for an anchor. No block reaches it, since a slot takes four bytes.
    let last = text.len().checked_sub(3)?;
    while from < last {
        // The final block overlaps the one before it, which is faster than finishing byte by byte.
        let block = text[from.min(last.saturating_sub(STRIDE))..].first_chunk();
        let end = last.min(from + STRIDE);
        if block.is_none_or(may_hold_anchor)
            && let Some(found) = (from..end).find_map(|at| anchor_at(text, at))
        {
            return Some(found);
        }
        from = end;
    }
    if from == last { anchor_at(text, last) } else { None }
}

fn may_hold_anchor(block: &[u8; STRIDE + 3]) -> bool {
    block.array_windows().fold(0, |any, bytes| any | INDEX.first_in_slot[slot(*bytes)]) != 0
}

#[inline(always)]
fn anchor_at(text: &[u8], at: usize) -> Option<(Span, &'static Rule)> {
    let &[a, b, c] = text[at..].first_chunk()?;
    let mut entry = INDEX.first_in_slot[slot([a, b, c, 0])];
    while let Some(position) = usize::from(entry).checked_sub(1) {
        let (anchor, rule) = &RULES[position];
        let span = at..at + anchor.len();
        if text.get(span.clone()).is_some_and(|found| found.eq_ignore_ascii_case(anchor.as_bytes())) {
            return Some((span, rule));
        }
        entry = INDEX.next_in_slot[position];
    }
    None
}
