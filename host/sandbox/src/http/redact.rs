//! Keeps a secret from reaching a guest through a source that repeats it.

use memchr::memmem;

use crate::contract::Response;

/// A header whose name holds one of these may carry a session.
const IDENTITY_WORDS: [&str; 5] = ["cookie", "auth", "session", "csrf", "usertoken"];

pub fn redact(response: &mut Response, secrets: &[String]) {
    let mut forms: Vec<String> = Vec::new();
    for secret in secrets.iter().filter(|secret| is_distinctive(secret)) {
        let json = serde_json::Value::from(secret.as_str()).to_string();
        let escaped = &json[1..json.len() - 1];
        for form in [secret, escaped, &escaped.replace('/', r"\/")] {
            if !forms.iter().any(|listed| listed == form) {
                forms.push(form.into());
            }
        }
    }
    response.headers.retain(|(name, value)| {
        !IDENTITY_WORDS.iter().any(|word| name.contains(word))
            && !forms.iter().any(|form| value.contains(form))
    });
    for form in &forms {
        let finder = memmem::Finder::new(form);
        let mut from = 0;
        while let Some(found) = finder.find(&response.body[from..]) {
            from += found + form.len();
            response.body[from - form.len()..from].fill(b'*');
        }
    }
}

/// Masking a password such as `admin` would damage data, and the gaps would spell it out.
fn is_distinctive(secret: &str) -> bool {
    let wordlike = secret.chars().all(char::is_alphabetic) || secret.chars().all(|c| c.is_ascii_hexdigit());
    secret.len() >= if wordlike { 16 } else { 8 }
}
