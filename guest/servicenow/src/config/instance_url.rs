//! Finds an instance's root in whatever link was pasted.

use url::{Position, Url};

/// Path segments that belong to the platform. Whatever comes before one is a context path.
const PLATFORM_ROOTS: [&str; 6] = ["api", "now", "x", "sp", "esc", "kb"];

pub struct Root {
    pub url: String,
    pub authority: String,
}

pub fn normalise(pasted: &str) -> Result<Root, String> {
    const EXAMPLE: &str = "such as \"https://acme.service-now.com\"";
    let pasted = pasted.trim();
    if pasted.is_empty() {
        return Err(format!("is required: give the instance's address, {EXAMPLE}"));
    }
    let has_scheme =
        pasted.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
    let url = Url::parse(&if has_scheme { pasted.to_owned() } else { format!("https://{pasted}") })
        .map_err(|error| format!("is not an address ({error}); give one {EXAMPLE}"))?;
    if url.scheme() != "https" {
        return Err("must start with https://, since the credential travels with every request".into());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold a user name or password; those belong in the credential".into());
    }
    if url.host_str().is_some_and(|host| host == "http" || host == "https") {
        return Err(format!("has a mistyped start; give an address {EXAMPLE}"));
    }

    let authority = url[Position::BeforeHost..Position::AfterPort].to_owned();
    let context: String = url
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .take_while(|segment| !is_platform(&segment.to_lowercase()))
        .flat_map(|segment| ["/", segment])
        .collect();
    Ok(Root { url: format!("https://{authority}{context}"), authority })
}

fn is_platform(segment: &str) -> bool {
    PLATFORM_ROOTS.contains(&segment) || segment.ends_with(".do") || segment.starts_with('$')
}
