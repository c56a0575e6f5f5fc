//! Decides what a row that was just read means for the copy. No I/O.

use firn_sandbox::contract::{Op, Version};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    /// In the graph.
    Live = 0,
    /// In the source but not in the graph, such as a draft. Its version still outranks older reads.
    Withheld = 1,
    /// Confirmed absent from the source.
    Gone = 2,
}

/// What the store holds on one row.
#[derive(Debug, Clone, Copy)]
pub struct Held {
    pub state: State,
    pub version: Version,
    pub hash: i64,
    /// How many events the row has had.
    pub revision: i64,
    /// The last of them.
    pub seq: Option<i64>,
    /// The commit that last changed this record.
    pub tick: i64,
}

/// One read of a row.
#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    pub op: Op,
    pub version: Version,
    /// Of the body. A key has none.
    pub hash: Option<i64>,
    /// The held record changed while this read was in flight, so either may be the later.
    pub raced: bool,
    /// Reconciliation believes the source over version order, since instances are cloned and restored.
    pub reconciling: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Ignore,
    Upsert,
    Delete,
    /// Note the version, with no event.
    Withhold,
    ReadAgain,
}

pub fn judge(held: Option<&Held>, seen: Sighting) -> Verdict {
    let wanted = match seen.op {
        Op::Upsert => true,
        Op::UpsertIfKnown => held.is_some_and(|held| held.revision > 0),
        Op::Delete => false,
    };
    let Some(held) = held else { return if wanted { Verdict::Upsert } else { Verdict::Withhold } };
    let unchanged = held.version == seen.version
        && match held.state {
            State::Live => wanted && seen.hash.is_none_or(|hash| hash == held.hash),
            State::Withheld => !wanted,
            State::Gone => false,
        };
    // A row that is back after it was gone may come with any version.
    let outdated = seen.version.is_older_than(held.version) && held.state != State::Gone && !seen.reconciling;
    match () {
        () if unchanged || outdated => Verdict::Ignore,
        () if seen.raced => Verdict::ReadAgain,
        () if wanted => Verdict::Upsert,
        () if held.state == State::Live => Verdict::Delete,
        () => Verdict::Withhold,
    }
}

/// Whether so much of a stream has vanished at once that lost access is likelier than deletion.
pub fn is_mass_removal(vanished: i64, live: i64) -> bool {
    vanished * 2 > live && (vanished >= 5 || (vanished == live && live > 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn version(changed_at: i64, changes: u64) -> Version {
        Version { changed_at, changes }
    }

    const HELD: Held =
        Held { state: State::Live, version: version(10, 2), hash: 7, revision: 1, seq: Some(1), tick: 1 };
    const SAME: Sighting =
        Sighting { op: Op::Upsert, version: version(10, 2), hash: Some(7), raced: false, reconciling: false };

    #[test]
    fn versions_and_content_decide_for_a_live_row() {
        for (seen, verdict) in [
            (SAME, Verdict::Ignore),
            (Sighting { hash: Some(8), ..SAME }, Verdict::Upsert),
            (Sighting { version: version(9, 1), ..SAME }, Verdict::Ignore),
            (Sighting { version: version(9, 1), reconciling: true, ..SAME }, Verdict::Upsert),
            // Edited after it was stamped in the future, and edited after a clone.
            (Sighting { version: version(9, 3), ..SAME }, Verdict::Upsert),
            (Sighting { version: version(11, 1), ..SAME }, Verdict::Upsert),
            (Sighting { op: Op::UpsertIfKnown, hash: Some(8), ..SAME }, Verdict::Upsert),
            (Sighting { op: Op::Delete, ..SAME }, Verdict::Delete),
        ] {
            assert_eq!(judge(Some(&HELD), seen), verdict, "{seen:?}");
        }
    }

    #[test]
    fn a_gone_row_returns_only_by_a_later_read() {
        let gone = Held { state: State::Gone, ..HELD };
        assert_eq!(judge(Some(&gone), SAME), Verdict::Upsert);
        assert_eq!(
            judge(Some(&gone), Sighting { version: version(11, 3), raced: true, ..SAME }),
            Verdict::ReadAgain
        );
    }

    #[test]
    fn an_unknown_row_that_is_not_wanted_still_outranks_its_past() {
        assert_eq!(judge(None, Sighting { op: Op::UpsertIfKnown, ..SAME }), Verdict::Withhold);
        let withheld = Held { state: State::Withheld, revision: 0, seq: None, ..HELD };
        assert_eq!(judge(Some(&withheld), Sighting { version: version(9, 1), ..SAME }), Verdict::Ignore);
    }
}
