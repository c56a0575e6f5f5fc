//! Lays text out in lines and cells, collapsing white space as a browser would.

/// The separator owed before the next word. A later variant outranks an earlier one.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Line,
    /// Outranks a line, because editors wrap each cell's text in a paragraph.
    Cell,
    Row,
}

#[derive(Default)]
pub struct Layout {
    written: Vec<u8>,
    gap: Gap,
    /// One for each cell begun since the last word, so that empty cells keep the columns aligned.
    tabs_owed: usize,
    row_has_cell: bool,
    is_preformatted: bool,
}

impl Layout {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { written: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// Adds UTF-8 text.
    pub fn text(&mut self, mut text: &[u8]) {
        loop {
            text = match text {
                [] => return,
                [space @ (b' ' | b'\t' | b'\n'), rest @ ..] if self.is_preformatted => {
                    self.preformatted_space(*space);
                    rest
                }
                // The second is a no-break space.
                [b' ' | b'\t'..=b'\r', rest @ ..] | [0xc2, 0xa0, rest @ ..] => {
                    self.widen_gap(Gap::Space);
                    rest
                }
                // Control characters, soft hyphens and zero-width spaces would split a key unseen.
                [..b' ', rest @ ..]
                | [0xc2, 0xad, rest @ ..]
                | [0xe2, 0x80, 0x8b, rest @ ..]
                | [0xef, 0xbb, 0xbf, rest @ ..] => rest,
                _ => {
                    let (words, rest) = text.split_at(verbatim_len(text));
                    self.write(words);
                    rest
                }
            };
        }
    }

    pub fn end_line(&mut self) {
        self.widen_gap(Gap::Line);
    }

    pub fn start_cell(&mut self) {
        if self.row_has_cell {
            self.tabs_owed += 1;
            self.widen_gap(Gap::Cell);
        }
        self.row_has_cell = true;
    }

    pub fn end_row(&mut self) {
        self.gap = Gap::Row;
        self.tabs_owed = 0;
        self.row_has_cell = false;
    }

    pub fn set_preformatted(&mut self, is_preformatted: bool) {
        self.is_preformatted = is_preformatted;
        self.end_line();
    }

    pub fn finish(mut self) -> String {
        self.written.truncate(self.written.trim_ascii_end().len());
        String::from_utf8(self.written)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    fn widen_gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    fn preformatted_space(&mut self, space: u8) {
        if space == b'\n' { self.end_line() } else { self.write(&[space]) }
    }

    fn write(&mut self, words: &[u8]) {
        match std::mem::take(&mut self.gap) {
            _ if self.written.is_empty() => {}
            Gap::None | Gap::Cell => {}
            Gap::Space => self.written.push(b' '),
            Gap::Line | Gap::Row => self.written.push(b'\n'),
        }
        self.written.extend(std::iter::repeat_n(b'\t', std::mem::take(&mut self.tabs_owed)));
        self.written.extend_from_slice(words);
    }
}

/// How much can be copied as it is: the first byte, then ASCII words with single spaces between them.
fn verbatim_len(text: &[u8]) -> usize {
    let is_visible = |byte: &u8| (b'!'..0xc2).contains(byte);
    let mut len = 1;
    while let Some(byte) = text.get(len)
        && (is_visible(byte) || *byte == b' ' && text.get(len + 1).is_some_and(is_visible))
    {
        len += 1;
    }
    len
}
