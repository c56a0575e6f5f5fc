//! Keeps a secret from reaching a guest through a source that repeats it.

use memchr::memmem;

use crate::contract::Response;

const IDENTITY_HEADERS: [&str; 4] = ["set-cookie", "set-cookie2", "authorization", "proxy-authorization"];

pub fn redact(response: &mut Response, secrets: &[String]) {
    let mut forms: Vec<String> = Vec::new();
    for secret in secrets.iter().filter(|secret| is_distinctive(secret)) {
        let json = serde_json::Value::from(secret.as_str()).to_string();
        for form in [secret, &json[1..json.len() - 1]] {
            if !forms.iter().any(|listed| listed == form) {
                forms.push(form.into());
            }
        }
    }
    response.headers.retain(|(name, value)| {
        !IDENTITY_HEADERS.contains(&name.as_str()) && !forms.iter().any(|form| value.contains(form))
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
