//! The table of everything the scrubber looks for.

use super::label::Kind;
use super::vendor::Alphabet::{self, Alphanumeric, Dotted, Path, UrlSafe};
use super::{Span, authorization, label, private_key, url, vendor};
use Rule::{Around, Label, Prefix};

pub enum Rule {
    /// A word that names the value after it.
    Label(Kind),
    /// The case-sensitive start of a key, with the alphabet and least length of the rest.
    Prefix(&'static str, Alphabet, usize),
    /// An AWS key id, whose secret key often follows with no label.
    AwsKeyId,
    /// A function from the anchor to the secret near it.
    Around(fn(&str, Span) -> Option<Span>),
}

impl Rule {
    /// The secret at this anchor. Any further off, past text yet to be searched, go into `distant`.
    pub fn apply(&self, text: &str, anchor: Span, distant: &mut Vec<Span>) -> Option<Span> {
        match *self {
            Label(kind) => label::secret(text, anchor, kind, distant),
            Prefix(prefix, alphabet, least) => vendor::prefixed(text, anchor.start, prefix, alphabet, least),
            Rule::AwsKeyId => vendor::aws_key_id(text, anchor)
                .inspect(|id| distant.extend(vendor::aws_secret_key(text, id.end))),
            Around(find) => find(text, anchor),
        }
    }
}

const fn prefix(prefix: &'static str, alphabet: Alphabet, least: usize) -> (&'static str, Rule) {
    (prefix, Prefix(prefix, alphabet, least))
}

/// Anchors have three bytes or more and match in any ASCII case. The first that matches wins.
///
/// An anchor's first three bytes should be rare in prose, so some labels are given by their ending.
pub const RULES: &[(&str, Rule)] = &[
    ("passwords", Label(Kind::Short)),
    ("password", Label(Kind::Password)),
    ("passwd", Label(Kind::Password)),
    ("passphrase", Label(Kind::Password)),
    ("passcode", Label(Kind::Password)),
    ("pwd", Label(Kind::Password)),
    ("secret", Label(Kind::Password)),
    ("passwort", Label(Kind::Password)),
    ("kennwort", Label(Kind::Password)),
    ("wachtwoord", Label(Kind::Password)),
    ("mot de passe", Label(Kind::Password)),
    ("aseña", Label(Kind::Password)), // contraseña
    ("aseÑa", Label(Kind::Password)),
    ("rasena", Label(Kind::Password)),
    ("nha", Label(Kind::EndOf("senha"))),
    ("ösenord", Label(Kind::Password)), // lösenord
    ("sło", Label(Kind::EndOf("hasło"))),
    ("ароль", Label(Kind::Password)), // пароль
    ("АРОЛЬ", Label(Kind::Password)),
    ("密码", Label(Kind::Password)),
    ("パスワード", Label(Kind::Password)),
    ("비밀번호", Label(Kind::Password)),
    ("pass", Label(Kind::Short)),
    ("credentials", Label(Kind::Short)),
    ("pw:", Label(Kind::Short)),
    ("pw=", Label(Kind::Short)),
    ("pw ", Label(Kind::Short)),
    ("pin:", Label(Kind::Short)),
    ("pin=", Label(Kind::Short)),
    ("token", Label(Kind::Token)),
    ("key", Label(Kind::Key)),
    ("authorization", Around(authorization::header)),
    ("bearer", Around(authorization::bearer)),
    ("basic", Around(authorization::basic)),
    ("-u ", Around(authorization::user_option)),
    ("--user ", Around(authorization::user_option)),
    ("://", Around(url::password)),
    (":thin:", Around(url::oracle_password)),
    ("sig=", Around(url::signature)),
    ("-signature=", Around(url::signature)),
    ("jsessionid=", Around(url::signature)),
    ("-begin ", Around(private_key::armored)),
    ("- begin ", Around(private_key::armored)),
    ("-lines:", Around(private_key::putty)),
    ("akia", Rule::AwsKeyId),
    ("asia", Rule::AwsKeyId),
    ("7q~", Around(vendor::azure_client_secret)),
    ("8q~", Around(vendor::azure_client_secret)),
    // The four ways in which 64 bytes of Base64 can end.
    ("a==", Around(vendor::azure_storage_key)),
    ("q==", Around(vendor::azure_storage_key)),
    ("g==", Around(vendor::azure_storage_key)),
    ("w==", Around(vendor::azure_storage_key)),
    (".slack.com/services/", Around(vendor::webhook_path)),
    (".slack.com/workflows/", Around(vendor::webhook_path)),
    (".slack.com/triggers/", Around(vendor::webhook_path)),
    (".office.com/webhook", Around(vendor::webhook_path)),
    (".com/api/webhooks/", Around(vendor::webhook_path)),
    prefix("eyJ", Dotted, 20),   // JWT
    prefix("AIza", UrlSafe, 30), // Google
    prefix("GOCSPX-", UrlSafe, 20),
    prefix("ya29.", Dotted, 20),
    prefix("1//0", Path, 30),
    prefix("ghp_", Alphanumeric, 20), // GitHub
    prefix("gho_", Alphanumeric, 20),
    prefix("ghu_", Alphanumeric, 20),
    prefix("ghs_", Alphanumeric, 20),
    prefix("ghr_", Alphanumeric, 20),
    prefix("github_pat_", UrlSafe, 20),
    prefix("glpat-", Dotted, 20), // GitLab
    prefix("glptt-", Dotted, 20),
    prefix("glrt-", Dotted, 20),
    prefix("gldt-", Dotted, 20),
    prefix("xoxa-", UrlSafe, 10), // Slack
    prefix("xoxb-", UrlSafe, 10),
    prefix("xoxc-", UrlSafe, 10),
    prefix("xoxe-", UrlSafe, 10),
    prefix("xoxp-", UrlSafe, 10),
    prefix("xoxr-", UrlSafe, 10),
    prefix("xoxs-", UrlSafe, 10),
    prefix("xapp-", UrlSafe, 20),
    prefix("sk_live_", Alphanumeric, 10), // Stripe
    prefix("sk_test_", Alphanumeric, 10),
    prefix("rk_live_", Alphanumeric, 10),
    prefix("rk_test_", Alphanumeric, 10),
    prefix("whsec_", Alphanumeric, 20),
    prefix("sk-", UrlSafe, 20), // OpenAI, Anthropic and others
    prefix("SG.", Dotted, 40),  // SendGrid
    prefix("npm_", Alphanumeric, 30),
    prefix("pypi-AgE", UrlSafe, 30),
    prefix("dckr_pat_", UrlSafe, 20),    // Docker
    prefix("hf_", Alphanumeric, 30),     // Hugging Face
    prefix("hvs.", UrlSafe, 24),         // Vault
    prefix("dop_v1_", Alphanumeric, 40), // DigitalOcean
    prefix("dapi", Alphanumeric, 32),    // Databricks
    prefix("shpat_", Alphanumeric, 30),  // Shopify
    prefix("shpss_", Alphanumeric, 30),
    prefix("sq0atp-", UrlSafe, 20), // Square
    prefix("sq0csp-", UrlSafe, 20),
    prefix("glsa_", UrlSafe, 30), // Grafana
    prefix("ATATT3", Path, 30),   // Atlassian
    prefix("AGE-SECRET-KEY-1", Alphanumeric, 30),
];
