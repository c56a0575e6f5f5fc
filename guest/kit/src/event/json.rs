//! Writes a body as JSON.
//!
//! Serde's writer tests each byte for escaping in turn, which in a component costs a sixth of a row's
//! time. This one tests eight at once.

use super::{Body, Edge, Entity, Link, Property, Text};
use crate::text;

/// Enough for all but a body's content, nearly always.
const USUAL_BYTES: usize = 2048;

struct Json(Vec<u8>);

impl Body<'_> {
    pub fn to_json(&self) -> Vec<u8> {
        let mut json = Json(Vec::with_capacity(self.content.0.len().min(text::MAX_BYTES) + USUAL_BYTES));
        json.raw(r#"{"signal":"#).string(self.signal);
        if let Some(time) = &self.occurred_at {
            json.raw(r#","occurred_at":"#).string(time);
        }
        json.raw(r#","title":"#).text(&self.title).raw(r#","content":"#).text(&self.content);
        json.raw(r#","url":"#).string(&self.url).raw(r#","entity":"#).entity(&self.entity);
        json.raw(r#","related":["#).each(&self.related, Json::entity);
        json.raw(r#"],"edges":["#).each(&self.edges, |json, edge| json.edge(self, edge)).raw("]}");
        json.0.shrink_to_fit();
        json.0
    }
}

impl Json {
    #[inline(always)]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    fn string(&mut self, string: &str) -> &mut Self {
        self.raw("\"");
        let mut rest = string.as_bytes();
        while let Some(at) = find_escape(rest) {
            self.0.extend_from_slice(&rest[..at]);
            match rest[at] {
                b'\n' => self.raw(r"\n"),
                b'\r' => self.raw(r"\r"),
                b'\t' => self.raw(r"\t"),
                b'"' => self.raw(r#"\""#),
                b'\\' => self.raw(r"\\"),
                control => self.raw(&format!(r"\u{control:04x}")),
            };
            rest = &rest[at + 1..];
        }
        self.0.extend_from_slice(rest);
        self.raw("\"")
    }

    fn text(&mut self, Text(text): &Text) -> &mut Self {
        self.string(&text::clean(text))
    }

    fn each<T>(
        &mut self,
        items: &[T],
        write: impl for<'j> Fn(&'j mut Self, &T) -> &'j mut Self,
    ) -> &mut Self {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.raw(",");
            }
            write(self, item);
        }
        self
    }

    fn entity(&mut self, entity: &Entity) -> &mut Self {
        self.raw(r#"{"id":"#).string(&entity.id).raw(r#","type":"#).string(entity.r#type);
        self.raw(r#","name":"#).text(&entity.name);
        self.raw(r#","properties":{"#).each(&entity.properties, Self::property).raw("}}")
    }

    fn property(&mut self, (name, value): &(&str, Property)) -> &mut Self {
        self.string(name).raw(":");
        match value {
            Property::Text(text) => self.text(text),
            Property::Flag(flag) => self.raw(if *flag { "true" } else { "false" }),
        }
    }

    fn edge(&mut self, body: &Body, &Edge { link, other }: &Edge) -> &mut Self {
        let (own, other) = (&body.entity.id, &body.related[other].id);
        let (from, r#type, to) = match link {
            Link::Inward(r#type) => (other, r#type, own),
            Link::Outward(r#type) => (own, r#type, other),
        };
        self.raw(r#"{"from":"#)
            .string(from)
            .raw(r#","type":"#)
            .string(r#type)
            .raw(r#","to":"#)
            .string(to)
            .raw("}")
    }
}

fn find_escape(bytes: &[u8]) -> Option<usize> {
    const EACH: u64 = u64::MAX / 255;
    // Subtracting sets the high bit of each byte that is less than what was taken from it.
    let is_plain = |block: &[u8; 8]| {
        let word = u64::from_le_bytes(*block);
        let below = |word: u64, limit: u8| word.wrapping_sub(EACH * u64::from(limit));
        let found = below(word, b' ')
            | below(word ^ (EACH * u64::from(b'"')), 1)
            | below(word ^ (EACH * u64::from(b'\\')), 1);
        found & !word & (EACH << 7) == 0
    };
    let (blocks, _) = bytes.as_chunks();
    let start = 8 * blocks.iter().take_while(|block| is_plain(block)).count();
    if start + 8 > bytes.len() && bytes.last_chunk().is_some_and(is_plain) {
        return None;
    }
    bytes[start..].iter().position(|byte| matches!(byte, ..b' ' | b'"' | b'\\')).map(|at| start + at)
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    #[wasm_bindgen_test(unsupported = test)]
    fn serde_reads_back_any_string() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let string: String = (0..rng.usize(..80))
                .map(|_| if rng.u8(..20) == 0 { rng.char('\0'..'\u{100}') } else { 'a' })
                .collect();
            assert_eq!(
                serde_json::from_slice::<String>(&Json(Vec::new()).string(&string).0).unwrap(),
                string
            );
        }
    }
}
