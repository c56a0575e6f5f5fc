//! Random keys and text for tests. Keys are assembled here so that none appears in the source.

use fastrand::Rng;

const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const MIXED: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

pub const INNOCENT: &[&str] = &[
    "Password reset requested",
    "my password is expired",
    "the token is invalid",
    "Forgot password: cannot log in",
    "Forgot password: Outlook keeps prompting",
    "Password: expired",
    "Password: ********",
    "Password reset: INC0010001",
    "Password reset for server01 is done",
    "password was sent to ada1@example.com",
    "The password to Office365 is not working",
    "The password is 12-character minimum",
    "Password is case-sensitive!",
    "Password last changed: 2026-03-04T05:06:07Z",
    "password error: 0x8007052e",
    "Reset your password: https://example.com/reset?step=2",
    "Fill in the \"Password:\" box, then save",
    "User name:\nPassword:\nDate of birth:\nThanks",
    "Name\tPassword\tOwner",
    "Passwords must be changed every 90 days",
    "password_policy=strict token_url=https://example.com/oauth2 max_tokens=4096",
    "Server=db;Pwd=;Database=crm",
    "Unexpected token: identifier",
    "RSA token 000123456789 was returned",
    "Primary key: 9d385017c611228701d22104cc95c371",
    "key=123e4567-e89b-12d3-a456-426614174000",
    "password ticket is 9d385017c611228701d22104cc95c371",
    "Fixed in da39a3ee5e6b4b0d3255bfef95601890afd80709",
    "The Windows key is stuck; bypass=on; boarding pass: lost",
    "Basic troubleshooting for the bearer of bad news",
    "Authorization: pending approval",
    "https://example.com:8443/people/@ada?mail=ada@example.com",
    "ssh://git@example.com:22/repo and http://[::1]:80/@me",
    "task-management-for-the-2026-rollout on sk-printer-floor-2-east-wing",
    "ASIAPACIFICSERVER001 uses npm_config_registry",
    "docker run -u 1000:1000 image",
    "-----BEGIN CERTIFICATE-----",
    "Café ☕ 日本語のチケット",
];

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn drawn_from(rng: &mut Rng, alphabet: &str, len: usize) -> String {
    (0..len).map(|_| char::from(pick(rng, alphabet.as_bytes()))).collect()
}

pub fn alphanumeric(rng: &mut Rng, len: usize) -> String {
    drawn_from(rng, MIXED, len)
}

pub fn aws_key_id(rng: &mut Rng) -> String {
    format!("{}{}", pick(rng, &["AKIA", "ASIA"]), drawn_from(rng, UPPER, 16))
}

pub fn armor(edge: &str, kind: &str) -> String {
    format!("-----{edge} {}-----", kind.replace('*', "PRIVATE KEY"))
}

/// One of each kind of key that needs no label.
pub fn keys(rng: &mut Rng) -> Vec<String> {
    #[rustfmt::skip]
    let prefixed = [
        ("AIza", 35), ("GOCSPX-", 28), ("ya29.", 60), ("ghp_", 36), ("ghs_", 36), ("github_pat_", 82),
        ("glpat-", 20), ("xoxb-12-34-", 24), ("sk_live_", 24), ("whsec_", 32), ("sk-", 48), ("sk-proj-", 90),
        ("sk-ant-api03-", 95), ("SG.", 66), ("npm_", 36), ("hf_", 34), ("hvs.", 90), ("abc8Q~", 34),
    ];
    let mut keys: Vec<_> = prefixed.map(|(prefix, len)| prefix.to_owned() + &alphanumeric(rng, len)).into();
    let [a, b, c] = [17, 64, 43].map(|len| alphanumeric(rng, len));
    keys.push(format!("eyJ{a}.eyJ{b}.{c}"));
    keys.push(format!("{}Q==", alphanumeric(rng, 85)));
    keys.push(format!("{}\n{b}\n{c}=\n{}", armor("BEGIN", "RSA *"), armor("END", "RSA *")));
    keys.push(aws_key_id(rng));
    keys
}

/// A secret in its setting, and the part that must not survive.
pub fn planted(rng: &mut Rng) -> (String, String) {
    if rng.bool() {
        let mut keys = keys(rng);
        let key = keys.swap_remove(rng.usize(..keys.len()));
        return (key.clone(), key);
    }
    #[rustfmt::skip]
    let setting = pick(rng, &[
        "password: %", "PASSWORD=%", "the password is %", "password reset to %", "{\"client_secret\":\"%\"}",
        "api key: %", "--password %", "<password>%</password>", "Password\t%", "Pwd={%};", "token: %",
        "postgres://app:%@db/crm", "Authorization: Bearer %", "Kennwort:\u{a0}%",
    ]);
    let secret = format!("{}7q{}", alphanumeric(rng, 6), alphanumeric(rng, 8));
    (setting.replace('%', &secret), secret)
}

/// A jumble of `pieces` and arbitrary characters.
pub fn jumble(rng: &mut Rng, pieces: &[&str]) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(..30) {
        match rng.u8(..10) {
            0 => text.push(rng.char(..)),
            1 => text.push(rng.char(..='\u{ff}')),
            _ => text.push_str(pick(rng, pieces)),
        }
    }
    text
}
