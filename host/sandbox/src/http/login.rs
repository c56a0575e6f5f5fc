//! The state of one account's login: its token, and what to make of the token endpoint's answers.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;
use url::{Url, form_urlencoded};

use super::credential::{Credential, Secret, basic_token};
use crate::contract::{Failure, Method, Pause, Request, Response};
use crate::error::LONGEST_WAIT;
use crate::printable;

const RENEW_EARLY_BY: Duration = Duration::from_secs(60);
const ASSUMED_TOKEN_LIFE: u64 = 1800;

pub struct Login {
    pub credential: Credential,
    token: Option<Token>,
}

struct Token {
    value: String,
    renew_at: Instant,
}

/// What a request carries, and what must not come back in its response.
#[derive(Default)]
pub struct Proof {
    pub header: Option<String>,
    pub secrets: Vec<String>,
    /// Present for a token.
    pub renew_at: Option<Instant>,
}

impl Login {
    pub fn new(credential: Credential) -> Self {
        Self { credential, token: None }
    }

    /// The request that mints a token, if one is needed now.
    pub fn token_request(&self, token_url: Option<&Url>) -> Result<Option<Request>, Failure> {
        let Secret::OAuthClient { id, secret } = &self.credential.0 else { return Ok(None) };
        if self.token.as_ref().is_some_and(|token| Instant::now() < token.renew_at) {
            return Ok(None);
        }
        let url = token_url
            .ok_or(Failure::Credential("this sensor has no OAuth; give a username and password".into()))?;
        let form = [("grant_type", "client_credentials"), ("client_id", id), ("client_secret", secret)];
        let headers = [("content-type", "application/x-www-form-urlencoded"), ("accept", "application/json")];
        Ok(Some(Request {
            method: Method::Post,
            url: url.to_string(),
            headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
            body: form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish().into(),
        }))
    }

    pub fn accept_token(&mut self, response: &Response) -> Result<(), Failure> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: String,
            #[serde(default)]
            expires_in: Value,
        }
        let status = response.status;
        match serde_json::from_slice::<Grant>(&response.body) {
            Ok(Grant { access_token, expires_in }) if status == 200 && !access_token.is_empty() => {
                let life = expires_in.as_u64().or_else(|| expires_in.as_str()?.parse().ok());
                let life = Duration::from_secs(life.unwrap_or(ASSUMED_TOKEN_LIFE)).min(LONGEST_WAIT);
                let renew_at = Instant::now() + life - RENEW_EARLY_BY.min(life / 2);
                self.token = Some(Token { value: access_token, renew_at });
                Ok(())
            }
            _ if matches!(status, 400 | 401 | 403) => Err(Failure::Credential(format!(
                "authentication failed: the token endpoint answered {status}; check client_id and client_secret, \
                 and that the client credentials grant is enabled and has a user"
            ))),
            _ => Err(match page_title(&response.body) {
                Some(title) if status == 200 => {
                    let reason = format!("the token endpoint answered with a web page titled \"{title}\"");
                    Failure::Wait(Pause { seconds: 0, reason })
                }
                _ => Failure::NotSent(format!("the token endpoint answered {status} with no token")),
            }),
        }
    }

    /// Drops a token that was refused, unless another request has replaced it already.
    pub fn forget_token(&mut self, refused: &Proof) {
        self.token.take_if(|token| refused.secrets.contains(&token.value));
    }

    /// For the token request. Its answer may repeat the current token, which must then arrive whole.
    pub fn minting_proof(&self) -> Proof {
        Self::new(self.credential.clone()).proof()
    }

    pub fn proof(&self) -> Proof {
        match (&self.credential.0, &self.token) {
            (Secret::None, _) => Proof::default(),
            (Secret::Basic { username, password }, _) => {
                let token = basic_token(username, password);
                Proof {
                    header: Some(format!("Basic {token}")),
                    secrets: vec![token, password.clone()],
                    renew_at: None,
                }
            }
            (Secret::OAuthClient { secret, .. }, token) => Proof {
                header: token.as_ref().map(|token| format!("Bearer {}", token.value)),
                secrets: token.iter().map(|token| token.value.clone()).chain([secret.clone()]).collect(),
                renew_at: token.as_ref().map(|token| token.renew_at),
            },
        }
    }
}

fn page_title(html: &[u8]) -> Option<String> {
    let html = String::from_utf8_lossy(html);
    Some(printable(html.split_once("<title>")?.1.split_once('<')?.0.trim()))
}
