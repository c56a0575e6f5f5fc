//! The syntax of encoded queries.

use std::ops::Bound::{Excluded, Included, Unbounded};

use super::literal::{Unusable, raw_value};
use super::term::{Comparer, Term, Test};
use super::{Group, Query, SortKey};
use crate::api::range_denial;
use crate::schema::{Path, Table};
use crate::{Collation, Denial, Settings};

/// What the meaning of a query depends on.
pub(crate) struct Scope<'a> {
    pub table: &'static Table,
    pub settings: &'a Settings,
    pub collation: Collation,
    pub now: i64,
}

/// A query ACL refuses the whole query.
#[derive(Debug)]
pub(crate) struct Refused;

/// Why one piece of a query does not run.
enum Rejection {
    Invalid,
    Denied(Denial),
}

/// Longer operators come before those that they begin with.
const MATCH_OPERATORS: [&str; 8] =
    ["=", "!=", "INSTANCEOF", "IN", "NOT IN", "ISEMPTY", "ISNOTEMPTY", "ANYTHING"];
/// The operators that `query_range` ACLs govern.
const RANGE_OPERATORS: [&str; 9] =
    [">=", "<=", ">", "<", "BETWEEN", "STARTSWITH", "ENDSWITH", "LIKE", "NOT LIKE"];

pub(crate) fn parse(encoded: &str, scope: &Scope) -> Result<Query, Refused> {
    let mut groups = vec![Group::new()];
    let mut sort = Vec::new();
    let mut has_ended = false;
    let mut has_invalid_term = false;
    for piece in split_at_carets(encoded).iter().filter(|piece| !piece.is_empty()) {
        // The UI puts its sort keys after `^EQ`, so only terms end there.
        has_ended |= piece == "EQ";
        let outcome = match piece.strip_prefix("ORDERBY") {
            Some(key) => scope.sort_key(key).map(|key| sort.extend(key)),
            None if has_ended => Ok(()),
            None => scope.add_term(&mut groups, piece),
        };
        match outcome {
            Ok(()) | Err(Rejection::Denied(Denial::Dropped)) => {}
            Err(Rejection::Denied(Denial::Refused)) => return Err(Refused),
            Err(Rejection::Invalid) => has_invalid_term = true,
        }
    }
    groups.iter_mut().for_each(|group| group.retain(|clause| !clause.is_empty()));
    if has_invalid_term && scope.settings.invalid_query_returns_no_rows {
        groups.clear();
    }
    Ok(Query { groups, sort })
}

/// Splits at each `^`, and reads `^^` as a caret.
fn split_at_carets(encoded: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    let mut characters = encoded.chars().peekable();
    while let Some(character) = characters.next() {
        if character == '^' && characters.next_if_eq(&'^').is_none() {
            pieces.push(std::mem::take(&mut piece));
        } else {
            piece.push(character);
        }
    }
    pieces.push(piece);
    pieces
}

impl Scope<'_> {
    fn add_term(&self, groups: &mut Vec<Group>, piece: &str) -> Result<(), Rejection> {
        let text = piece.strip_prefix("NQ").inspect(|_| groups.push(Group::new())).unwrap_or(piece);
        let group = groups.last_mut().expect("there is always a group");
        // The clause opens even if its term is dropped, so that a following `^OR` stays out of the last one.
        let alternative = text.strip_prefix("OR");
        if alternative.is_none() || group.is_empty() {
            group.push(Vec::new());
        }
        let term = self.term(alternative.unwrap_or(text))?;
        group.last_mut().expect("a clause was just opened").push(term);
        Ok(())
    }

    /// `None` for an unknown field, which is ignored.
    fn sort_key(&self, text: &str) -> Result<Option<SortKey>, Rejection> {
        let descending = text.strip_prefix("DESC");
        let Some(path) = Path::resolve(self.table, descending.unwrap_or(text)) else { return Ok(None) };
        self.check_range_acl(&path)?;
        let comparer = Comparer::of(&path, self.collation);
        Ok(Some(SortKey { path, comparer, descending: descending.is_some() }))
    }

    fn term(&self, text: &str) -> Result<Term, Rejection> {
        let rest = text.trim_start_matches(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '.'));
        let path = Path::resolve(self.table, &text[..text.len() - rest.len()]).ok_or(Rejection::Invalid)?;
        let mut operators = MATCH_OPERATORS.into_iter().chain(RANGE_OPERATORS);
        let operator = operators.find(|operator| rest.starts_with(operator)).ok_or(Rejection::Invalid)?;
        if RANGE_OPERATORS.contains(&operator) {
            self.check_range_acl(&path)?;
        }
        let comparer = Comparer::of(&path, self.collation);
        let mut test = match self.test(&path, operator, &rest[operator.len()..]) {
            Ok(test) => test,
            Err(Unusable::BadValue) => Test::NEVER,
            Err(Unusable::BadScript) => return Err(Rejection::Invalid),
        };
        if let Test::OneOf(list) | Test::NoneOf(list) = &mut test {
            list.sort_by(|left, right| comparer.compare(left, right));
        }
        Ok(Term { path, comparer, test })
    }

    fn test(&self, path: &Path, operator: &str, text: &str) -> Result<Test, Unusable> {
        let raw = |text: &str| raw_value(text, path.last.field().kind, self);
        let list = || text.split(',').filter(|item| !item.is_empty()).map(raw).collect::<Result<_, _>>();
        Ok(match operator {
            "=" => Test::OneOf(vec![raw(text)?]),
            "!=" => Test::NoneOf(vec![raw(text)?]),
            "IN" => Test::OneOf(list()?),
            "NOT IN" => Test::NoneOf(list()?),
            "ISEMPTY" => Test::OneOf(vec![String::new()]),
            "ISNOTEMPTY" => Test::NoneOf(vec![String::new()]),
            "ANYTHING" => Test::NoneOf(Vec::new()),
            "INSTANCEOF" => Test::OneOf(subtree(text)),
            ">=" => Test::Within(Included(raw(text)?), Unbounded),
            ">" => Test::Within(Excluded(raw(text)?), Unbounded),
            "<=" => Test::Within(Unbounded, Included(raw(text)?)),
            "<" => Test::Within(Unbounded, Excluded(raw(text)?)),
            "BETWEEN" => {
                let (low, high) = text.split_once('@').ok_or(Unusable::BadValue)?;
                Test::Within(Included(raw(low)?), Included(raw(high)?))
            }
            "STARTSWITH" => Test::StartsWith(text.to_ascii_lowercase()),
            "ENDSWITH" => Test::EndsWith(text.to_ascii_lowercase()),
            "LIKE" => Test::Contains(text.to_ascii_lowercase()),
            "NOT LIKE" => Test::Lacks(text.to_ascii_lowercase()),
            _ => unreachable!("{operator} is in neither list of operators"),
        })
    }

    fn check_range_acl(&self, path: &Path) -> Result<(), Rejection> {
        range_denial(self.settings, path).map_or(Ok(()), |denial| Err(Rejection::Denied(denial)))
    }
}

/// The names of a table and its descendants.
fn subtree(root: &str) -> Vec<String> {
    let tables = Table::all().iter().filter(|table| table.lineage().any(|ancestor| ancestor.name == root));
    tables.map(|table| table.name.to_owned()).collect()
}
