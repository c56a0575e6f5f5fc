//! Finds the passwords below a column heading in a tab-separated table.

use super::Span;
use super::scan::{head, span_of, split_last};
use super::words::{is_hex_id, looks_secret};

const MAX_ROW_BYTES: usize = 1024;

/// Whether the heading that follows `before` has other cells to its left.
pub fn heads_column(before: &str) -> bool {
    row_so_far(before).contains('\t')
}

fn row_so_far(before: &str) -> &str {
    split_last(before, |c| c != '\n').1
}

/// Adds the cells below the heading that ends at `heading_end`, for as long as they look like secrets.
pub fn secrets(text: &str, heading_end: usize, found: &mut Vec<Span>) {
    let (before, mut rest) = text.split_at(heading_end);
    let row = row_so_far(before);
    let column = row.matches('\t').count();
    let heading = row.rsplit('\t').next().unwrap_or(row);
    // A heading that looked secret would not stop the walk from a heading above it: quadratic time.
    if column == 0 && !rest.starts_with('\t')
        || !heading.bytes().all(|b| b.is_ascii_alphabetic() || b == b' ')
        || looks_secret(heading.trim())
    {
        return;
    }
    while let Some(line_end) = head(rest, MAX_ROW_BYTES).find('\n') {
        rest = &rest[line_end + 1..];
        let row = head(rest, MAX_ROW_BYTES).lines().next().filter(|row| row.contains('\t'));
        match row.and_then(|row| row.split('\t').nth(column)).map(str::trim) {
            Some(cell) if !cell.contains(' ') && looks_secret(cell) && !is_hex_id(cell) => {
                found.push(span_of(text, cell))
            }
            _ => return,
        }
    }
}
