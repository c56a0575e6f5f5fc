use wasm_bindgen_test::wasm_bindgen_test;

use std::borrow::Cow;

use fastrand::Rng;

use super::fixtures::{INNOCENT, alphanumeric, armor, aws_key_id, keys};
use super::{REDACTED, scrub};

/// In each case, exactly the parts between `⟦` and `⟧` must be replaced.
fn check(cases: &[&str]) {
    let mut failures = Vec::new();
    for case in cases {
        let input = case.replace(['⟦', '⟧'], "");
        let expected = case.split(['⟦', '⟧']).step_by(2).collect::<Vec<_>>().join(REDACTED);
        let actual = scrub(&input);
        if actual != expected {
            failures.push(format!("{case:?} became {actual:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[wasm_bindgen_test(unsupported = test)]
fn innocent_text_is_borrowed() {
    check(INNOCENT);
    assert!(INNOCENT.iter().all(|text| matches!(scrub(text), Cow::Borrowed(_))));
}

#[wasm_bindgen_test(unsupported = test)]
fn values_after_labels() {
    check(&[
        "password: ⟦hunter⟧",
        "password:⟦x⟧",
        "password=⟦letmein⟧",
        "password: ⟦hunter⟧ and then restart",
        "password: ⟦correct horse battery staple⟧\nuser: ada",
        "password: ⟦a;b&c,d⟧ user: ada",
        "PaSsWoRd\u{a0}:\u{a0}⟦Hunter2!⟧",
        "Password = \"⟦two words⟧\" next",
        "password: '⟦it''s⟧', user: 'ada'",
        "password: “⟦two words⟧”",
        "password: \"⟦never closed⟧\nnext line",
        r#"{"client_secret":"⟦a\"b⟧","id":7}"#,
        r#"{\"password\":\"⟦hunter⟧\"}"#,
        r#"{"password":⟦1234⟧,"id":7}"#,
        r#"{"name":"password","value":"⟦hunter⟧"}"#,
        r#"<add key="DbPassword" value="⟦hunter⟧"/>"#,
        "'password' => '⟦hunter⟧'",
        "**Password:** ⟦hunter⟧",
        "DB_PASSWORD=⟦x⟧ PGPASSWORD=⟦y⟧ DB_PASS=⟦z⟧",
        "PASSWORD_PROD=⟦Hunter2⟧",
        "api key: ⟦x⟧",
        "X-Api-Key: ⟦9d385017c611228701d22104cc95c371⟧",
        "accessToken=⟦abc⟧&state=1",
        "token: Bearer ⟦abc⟧",
        "pw: ⟦Hunter2⟧, PIN: ⟦4821⟧",
        "login --password ⟦hunter⟧ --verbose",
        "<password>⟦two words⟧</password>",
        "<ws:Password Type=\"text\">⟦hunter⟧</ws:Password>",
        "Password:\nToken: ⟦abc123⟧",
    ]);
}

#[wasm_bindgen_test(unsupported = test)]
fn values_in_sentences() {
    check(&[
        "the password is ⟦Hunter2!⟧",
        "The password is \"⟦hunter⟧\".",
        "Your password is: ⟦hunter⟧",
        "password reset to ⟦Xy7!abc⟧, please change it",
        "I reset her password to ⟦Winter2026⟧.",
        "The password for the guest network is ⟦p@ssword⟧",
        "Password for admin: ⟦hunter⟧",
        "Credentials: ⟦ada/Hunter2!⟧",
        "Password (temporary): ⟦Xy7!abc⟧",
        "Log in with password ⟦Hunter2!⟧ today",
        "Forgot password: ⟦Hunter2!⟧ no longer works",
        "the API key is ⟦9d385017c611228701d22104cc95c371⟧",
    ]);
}

#[wasm_bindgen_test(unsupported = test)]
fn labels_in_other_languages() {
    check(&[
        "Passwort: ⟦geheim⟧",
        "Das Kennwort lautet ⟦Geheim7⟧",
        "Mot de passe\u{202f}: ⟦bonjour⟧",
        "CONTRASEÑA: ⟦hola⟧",
        "Senha: ⟦segredo⟧",
        "Hasło: ⟦tajne⟧",
        "Пароль: ⟦привет⟧",
        "密码：⟦abc123⟧，谢谢",
    ]);
}

#[wasm_bindgen_test(unsupported = test)]
fn values_in_cells_and_lines() {
    check(&[
        "Password\t⟦hunter⟧\nUser\tada",
        "Password:\t⟦Hunter⟧",
        "User\tada\tPassword\t⟦hunter⟧",
        "| Password | ⟦Hunter2!⟧ |",
        "Password:\r\n⟦hunter⟧\r\nThanks",
        "Password\n⟦Hunter2!⟧",
        "User\tPassword\nsrv01\t⟦Hunter2!⟧\nada\t⟦Xy7!abc⟧\nThe end",
    ]);
}

#[wasm_bindgen_test(unsupported = test)]
fn urls_and_connection_strings() {
    check(&[
        "postgres://app:⟦hunter⟧@db:5432/crm",
        "https://app:⟦hunter⟧@example.com/@scope/name,amqp://app:⟦other⟧@mq",
        "redis://:⟦hunter⟧@cache",
        "https://ada@example.com:⟦p@s/s#1⟧@example.com/a?to=bo@example.com",
        "amqp://app:⟦p@ss@1⟧@mq?owner=ada@example.com",
        "jdbc:mysql://db/crm?user=app&password=⟦hunter⟧&ssl=true",
        "jdbc:sqlserver://db:1433;user=app@crm;password=⟦hunter⟧;encrypt=true",
        "jdbc:oracle:thin:app/⟦hunter⟧@db:1521:crm",
        "Driver={SQL};Pwd={⟦a;b}}c d⟧};Uid=app",
        "Server=db;Password=⟦two words⟧;User Id=app",
        "Server=db;Pwd=⟦hunter⟧;User Id=app",
        "curl -u ada:⟦hunter⟧ https://example.com",
    ]);
}

#[wasm_bindgen_test(unsupported = test)]
fn keys_and_credentials() {
    let rng = &mut Rng::with_seed(1);
    for key in keys(rng) {
        check(&[&format!("⟦{key}⟧"), &format!("Use (⟦{key}⟧) today"), &format!("api_key: ⟦{key}⟧\nThanks")]);
    }
    let (id, random) = (aws_key_id(rng), alphanumeric(rng, 40));
    let login = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, "ada:hunter");
    check(&[
        &format!("ada,⟦{id}⟧,⟦{random}⟧"),
        &format!("aws_secret_access_key = ⟦{random}⟧"),
        &format!("AccountName=a;AccountKey=⟦{random}==⟧;EndpointSuffix=example.com"),
        &format!("https://example.com/a?sv=2026&sig=⟦{random}%3D⟧&sp=r"),
        &format!("https://hooks.{}.com/services/⟦T01/B02/{random}⟧", "slack"),
        &format!("send bearer ⟦{random}⟧."),
        &format!("send Basic ⟦{login}⟧ instead"),
        "-H \"Authorization: Bearer ⟦abc⟧\" -v",
    ]);
}

#[wasm_bindgen_test(unsupported = test)]
fn private_keys() {
    let line = alphanumeric(&mut Rng::with_seed(2), 64);
    for kind in ["*", "EC *", "OPENSSH *", "ENCRYPTED *", "PGP * BLOCK"] {
        let (begin, end) = (armor("BEGIN", kind), armor("END", kind));
        for gap in ["\n", "\r\n", " ", "\\n", ""] {
            check(&[
                &format!("See ⟦{begin}{gap}{line}{gap}Ab1={gap}{end}⟧ for more"),
                &format!("See ⟦{begin}{gap}Version: 2{gap}{line}{gap}{line}{gap}Ab1=⟧\nThanks, Ada"),
            ]);
        }
    }
    check(&[&format!("Private-Lines: 2\n⟦{line}\n{line}⟧\nThanks")]);
}
