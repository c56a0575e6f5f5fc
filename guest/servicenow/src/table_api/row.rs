//! One row of a response, borrowed from its text. A value is unescaped only if it is used.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Debug, Default)]
pub struct Row<'a> {
    cells: Vec<(&'a str, Cell<'a>)>,
}

/// A field in any display mode.
#[derive(Debug)]
enum Cell<'a> {
    Plain(Cow<'a, str>),
    Parts { value: Option<&'a RawValue>, display: Option<&'a RawValue> },
}

impl<'a> Row<'a> {
    pub fn from_json(json: &'a [u8]) -> Result<Self, String> {
        let mut row = Self::default();
        let mut parser = serde_json::Deserializer::from_slice(json);
        (&mut row).deserialize(&mut parser).and_then(|()| parser.end()).map_err(|error| error.to_string())?;
        Ok(row)
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn has(&self, field: &str) -> bool {
        self.cell(field).is_some()
    }

    /// The raw value; empty if the field is absent.
    pub fn value(&self, field: &str) -> Cow<'_, str> {
        self.cell(field).map(Cell::value).unwrap_or_default()
    }

    /// The display value alone; empty if there is none.
    pub fn display(&self, field: &str) -> Cow<'_, str> {
        self.cell(field).map(Cell::display).unwrap_or_default()
    }

    /// What a user sees: the display value, or else the raw one.
    pub fn label(&self, field: &str) -> Cow<'_, str> {
        let Some(cell) = self.cell(field) else { return Cow::default() };
        Some(cell.display()).filter(|display| !display.is_empty()).unwrap_or_else(|| cell.value())
    }

    /// A field that came with a display value and no raw one.
    pub fn display_only_field(&self) -> Option<&str> {
        let display_only = |cell: &Cell| matches!(cell, Cell::Parts { value: None, display: Some(_) });
        self.cells.iter().find(|(_, cell)| display_only(cell)).map(|(field, _)| *field)
    }

    fn cell(&self, field: &str) -> Option<&Cell<'a>> {
        self.cells.iter().find(|(name, _)| *name == field).map(|(_, cell)| cell)
    }
}

impl Cell<'_> {
    fn value(&self) -> Cow<'_, str> {
        match self {
            Self::Plain(text) => Cow::Borrowed(text),
            Self::Parts { value, .. } => value.map(unescape).unwrap_or_default(),
        }
    }

    fn display(&self) -> Cow<'_, str> {
        match self {
            Self::Plain(_) => Cow::default(),
            Self::Parts { display, .. } => display.map(unescape).unwrap_or_default(),
        }
    }
}

fn unescape(json: &RawValue) -> Cow<'_, str> {
    let json = json.get();
    match json.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(text) if memchr::memchr(b'\\', text.as_bytes()).is_none() => text.into(),
        Some(_) => {
            serde_json::Deserializer::from_str(json).deserialize_bytes(Unescaped).unwrap_or_default().into()
        }
        None if json == "null" => Cow::default(),
        None => json.into(),
    }
}

/// Reads a string as bytes, since text cut to a field's length can end in half a surrogate pair.
struct Unescaped;

impl Visitor<'_> for Unescaped {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(bstr::ByteSlice::to_str_lossy(bytes).into_owned())
    }
}

/// Refills a row, so that a page reuses one allocation.
impl<'de> DeserializeSeed<'de> for &mut Row<'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut Row<'de> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a row")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        self.cells.clear();
        while let Some(entry) = fields.next_entry()? {
            self.cells.push(entry);
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Cell<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CellVisitor)
    }
}

struct CellVisitor;

impl<'de> Visitor<'de> for CellVisitor {
    type Value = Cell<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a field's value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Cell<'de>, E> {
        Ok(Cell::Plain(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Cell<'de>, E> {
        Ok(Cell::Plain(text.to_owned().into()))
    }

    fn visit_unit<E>(self) -> Result<Cell<'de>, E> {
        Ok(Cell::Plain(Cow::default()))
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Cell<'de>, E> {
        self.visit_str(&flag.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Cell<'de>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Cell<'de>, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut parts: A) -> Result<Cell<'de>, A::Error> {
        let (mut value, mut display) = (None, None);
        while let Some(part) = parts.next_key::<&str>()? {
            match part {
                "value" => value = Some(parts.next_value()?),
                "display_value" => display = Some(parts.next_value()?),
                _ => drop(parts.next_value::<IgnoredAny>()?),
            }
        }
        Ok(Cell::Parts { value, display })
    }
}
