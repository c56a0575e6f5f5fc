use wasm_bindgen_test::wasm_bindgen_test;

use std::borrow::Cow;

use fastrand::Rng;

use super::{MAX_BYTES, clean, html_to_text};
use crate::scrub::REDACTED;
use crate::scrub::fixtures::{jumble, planted};

#[wasm_bindgen_test(unsupported = test)]
fn html_becomes_lines_and_cells() {
    for (html, text) in [
        ("", ""),
        ("<h1>Title</h1>\n<p>One\n  two</p><p>&nbsp;</p><P>Three<BR>four", "Title\nOne two\nThree\nfour"),
        ("<ul><li>a<ol><li>b</ol><li>c</ul>", "a\nb\nc"),
        ("un<b>broken</b> <a href='https://example.com'>link</a><img alt=x>", "unbroken link"),
        ("&lt;a&gt; &amp; &#34;caf&eacute;&#x22;&nbsp;☕ 1 < 2", "<a> & \"café\" ☕ 1 < 2"),
        ("a<script>if (1<2) '</p>'</script><style>p{}</STYLE><!-- c -->b<script/>c", "abc"),
        ("<table><tr><th>A<th>B<th>C<tr><td><p>1</p><td><td><p>3</p></table>end", "A\tB\tC\n1\t\t3\nend"),
        ("a<pre>if x:\r\n  y\n</pre>b  c", "a\nif x:\n  y\nb c"),
        ("so&shy;ft\u{200b}\0ly", "softly"),
    ] {
        assert_eq!(html_to_text(html), text);
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn markup_does_not_hide_secrets() {
    for (html, text) in [
        ("<b>password:</b>&nbsp;<i>hunter</i>", "password: %"),
        ("pass<span>word</span>&#61;hun<wbr>ter", "password=%"),
        ("<tr><td><p>Password</p></td>\n<td><p>hunter</p></td></tr>", "Password\t%"),
        ("<tr><th>User<th>Password<tr><td>ada<td>Hunter2!", "User\tPassword\nada\t%"),
        ("<dl><dt>API key:<dd>hunter</dl>", "API key:\n%"),
    ] {
        assert_eq!(clean(&html_to_text(html)), text.replace('%', REDACTED));
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn hostile_html_still_yields_its_text() {
    let nested = ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<svg>", "<a>", "</p>", "<!---->"];
    let others = [
        format!("<img src='data:image/png;base64,{}'>", "AAAA".repeat(500_000)),
        format!("<p {}>", (0..30_000).map(|n| format!("a{n}='&amp;' ")).collect::<String>()),
        format!("<script>{}</script>", "<!--<</s-->".repeat(30_000)),
        "<tr><td colspan=999999999 rowspan=999999999>".repeat(1000),
    ];
    for markup in nested.map(|tag| tag.repeat(30_000)).iter().chain(&others) {
        assert_eq!(html_to_text(&format!("<p>before</p>{markup}after")), "before\nafter");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn random_html_yields_tidy_text() {
    #[rustfmt::skip]
    let pieces = [
        "<", ">", "</", "/>", "<p>", "<td>", "<tr>", "<pre>", "</pre>", "<script>", "</script>", "<!--", "-->",
        "<![CDATA[", "<?", "<!DOCTYPE", "<a b=", "\"", "'", "&", "&#x", "&amp", ";", " ", "\r\n", "é", "word",
    ];
    let rng = &mut Rng::with_seed(6);
    for _ in 0..5000 {
        let html = jumble(rng, &pieces);
        let text = html_to_text(&html);
        assert!(!text.contains("\n\n") && !text.ends_with([' ', '\n']), "{html:?} became {text:?}");
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn text_is_cut_on_a_character_boundary() {
    let full = "x".repeat(MAX_BYTES);
    assert!(matches!(clean(&full), Cow::Borrowed(text) if text == full));
    assert_eq!(clean(&format!("{}☕", &full[1..])), &full[1..]);
    assert_eq!(clean(&format!("pwd=x {full}")).len(), MAX_BYTES);
}

#[wasm_bindgen_test(unsupported = test)]
fn a_secret_across_the_cut_does_not_leak() {
    let rng = &mut Rng::with_seed(7);
    for _ in 0..100 {
        let (setting, secret) = planted(rng);
        let padding = " ".repeat(MAX_BYTES - rng.usize(1..setting.len()));
        let expected = padding.clone() + &setting.replace(&secret, REDACTED);
        let expected = &expected[..expected.floor_char_boundary(MAX_BYTES)];
        assert_eq!(clean(&(padding + &setting)).trim_start(), expected.trim_start());
    }
}

#[wasm_bindgen_test(unsupported = test)]
fn colour_codes_hide_no_secret() {
    assert_eq!(super::clean("\x1b[1;32mpw:\x1b[0m Hunter2xyz! \x1b[2J"), "pw: [REDACTED] \x1b[2J");
}
