//! Combines phrases into the free text of tickets and articles.

use fastrand::Rng;

use super::phrases::{CAUSES, CHANGE_VERBS, FIXES, HOSTS, OBSERVATIONS, PLACES, STEPS, SYMPTOMS, SYSTEMS};

/// About one text in this many has a secret pasted into it.
const SECRET_RARITY: u32 = 60;

pub(super) fn pick(rng: &mut Rng, phrases: &[&'static str]) -> &'static str {
    phrases[rng.usize(..phrases.len())]
}

pub(super) fn complaint(rng: &mut Rng) -> String {
    format!("{} {} in {}", pick(rng, SYSTEMS), pick(rng, SYMPTOMS), pick(rng, PLACES))
}

pub(super) fn change_title(rng: &mut Rng) -> String {
    format!("{} {} ({})", pick(rng, CHANGE_VERBS), pick(rng, HOSTS), pick(rng, SYSTEMS))
}

pub(super) fn article_title(rng: &mut Rng) -> String {
    format!("{} {}: what to do", pick(rng, SYSTEMS), pick(rng, SYMPTOMS))
}

pub(super) fn resolution(rng: &mut Rng) -> String {
    format!("{} {}", pick(rng, CAUSES), pick(rng, FIXES))
}

/// Whole sentences, as many as fit in `length` bytes.
pub(super) fn description(rng: &mut Rng, length: usize) -> String {
    let mut text = String::with_capacity(length + 200);
    if let Some(paste) = rare_paste(rng) {
        text.extend([&paste, "\n"]);
    }
    loop {
        let fitted = text.len();
        match rng.u8(..10) {
            0 => text.extend([&complaint(rng), "."]),
            1 => {
                let (host, code, request) = (pick(rng, HOSTS), rng.u16(1000..9999), rng.u32(..));
                text.push_str(&format!("The log on {host} says \"error {code}, request {request:08x}\"."));
            }
            _ => text.push_str(pick(rng, OBSERVATIONS)),
        }
        if text.len() > length && fitted > 0 {
            text.truncate(text[..fitted].trim_end().len());
            return text;
        }
        text.push_str(if rng.u8(..5) == 0 { "\r\n" } else { " " });
    }
}

pub(super) fn article_html(rng: &mut Rng, title: &str) -> String {
    let mut html = format!("<h1>{title}</h1>\n");
    for _ in 0..rng.u8(1..=4) {
        let (system, cause, symptoms) = (pick(rng, SYSTEMS), pick(rng, CAUSES), description(rng, 400));
        html += &format!("<h2>{system}</h2>\n<p>{}</p>\n", symptoms.replace('\n', "<br />"));
        html += &format!(
            "<p><span style=\"font-size: 12pt;\"><strong>Cause:</strong>&nbsp;{cause}</span></p>\n<ol>"
        );
        for _ in 0..rng.u8(3..=7) {
            html += &format!("<li>{}</li>", pick(rng, STEPS));
        }
        html += "</ol>\n";
    }
    if rng.bool() {
        html += "<table border=\"1\"><tr><th>Site</th><th>Host &amp; port</th></tr>";
        for _ in 0..rng.u8(2..=5) {
            html += &format!("<tr><td>{}</td><td>{}:443</td></tr>", pick(rng, PLACES), pick(rng, HOSTS));
        }
        html += "</table>\n";
    }
    html + "<p>Still stuck? <a href=\"/sp?id=help\">Open a ticket</a>.</p>"
}

fn rare_paste(rng: &mut Rng) -> Option<String> {
    (rng.u32(..SECRET_RARITY) == 0).then(|| {
        let (before, secret, after) = rng.choice(pastes()).expect("there are pastes");
        [before, &secret, after].concat()
    })
}

/// Every fake secret that seeded text can hold, so that a test can check that none gets through.
pub fn fake_secrets() -> Vec<String> {
    pastes().into_iter().map(|(_, secret, _)| secret).collect()
}

/// Secrets with the words around them. They are put together here so that no scanner finds one in the source.
fn pastes() -> [(&'static str, String, &'static str); 5] {
    let jwt_part =
        |json: &str| base64::Engine::encode(&base64::engine::general_purpose::URL_SAFE_NO_PAD, json);
    let jwt =
        [r#"{"alg":"HS256","typ":"JWT"}"#, r#"{"sub":"stand-in"}"#, "this is not a real signature here"];
    [
        ("The upload job uses the key ", ["AK", "IA", &"Q7X2".repeat(4)].concat(), " and gets a 403."),
        ("Cloning with ", ["gh", "p_", &"k3Rv9T".repeat(6)].concat(), " no longer works."),
        ("The request carried ", jwt.map(jwt_part).join("."), " as its token."),
        (
            "It connects to postgres://reports:",
            ["Lantern", "Moss", "82"].concat(),
            "@db.example.com/sales at night.",
        ),
        ("I tried the shared login, password: ", ["Copper", "Heron", "57"].concat(), " and was refused."),
    ]
}
