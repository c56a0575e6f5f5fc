//! One account on one source: attaches the credential, paces requests, and retries 429 and 503.

#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use url::Url;

use super::login::{Login, Proof};
use super::rate::{Rate, retry_after};
use super::redact::redact;
use super::{Credential, Lanes, Pending, Transport, lock};
use crate::contract::{Failure, Pause, Request, Response};

const BACKOFF_SECONDS: [u64; 3] = [1, 2, 4];
const LONGEST_WAIT_IN_A_CALL: Duration = Duration::from_secs(30);
/// A few failed logins lock an account, so a refused credential rests this long unless it changes.
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(3600);
const MOST_TOKENS_FOR_A_REQUEST: usize = 3;

type Reload = Box<dyn Fn() -> Option<Credential> + Send + Sync>;

/// One account on one source. Share it among the sensors that use both, so that a wrong password costs
/// one failed login between them.
pub struct Connection {
    wire: Arc<dyn Transport>,
    account: Arc<Account>,
}

struct Account {
    lanes: Arc<Lanes>,
    token_url: Option<Url>,
    reload: OnceLock<Reload>,
    /// Held across a request for as long as the credential is unproven.
    login: tokio::sync::Mutex<Login>,
    proven: AtomicBool,
    refusal: Mutex<Option<(Instant, String)>>,
    rate: Mutex<Rate>,
}

impl Connection {
    /// `wire` is usually a [`Wire`](super::Wire), and `token_url` is the [sensor's](crate::Sensor::token_url).
    pub fn new(
        wire: Arc<dyn Transport>,
        lanes: Arc<Lanes>,
        credential: Credential,
        token_url: Option<&Url>,
    ) -> Self {
        let (reload, proven, refusal, rate) = Default::default();
        let (token_url, login) = (token_url.cloned(), Login::new(credential).into());
        Self { wire, account: Arc::new(Account { lanes, token_url, reload, login, proven, refusal, rate }) }
    }

    /// Reads the credential again at the start of each poll, so that it can be rotated. `None` keeps the
    /// current one.
    pub fn reloading(self, reload: impl Fn() -> Option<Credential> + Send + Sync + 'static) -> Self {
        self.account.reload.get_or_init(|| Box::new(reload));
        self
    }

    /// The same account, reached another way.
    pub fn through(&self, wire: Arc<dyn Transport>) -> Self {
        Self { wire, account: self.account.clone() }
    }
}

impl Account {
    async fn send(&self, wire: &dyn Transport, request: Request) -> Result<Response, Failure> {
        let mut refused_token: Option<Proof> = None;
        for _ in 0..MOST_TOKENS_FOR_A_REQUEST {
            let mut login = self.login.lock().await;
            let alone = !self.proven.load(Ordering::Acquire);
            let rotated = self.reload.get().filter(|_| alone).and_then(|reload| reload());
            if let Some(credential) = rotated.filter(|credential| *credential != login.credential) {
                *login = Login::new(credential);
                *lock(&self.refusal) = None;
            }
            if let Some(refused) = &refused_token {
                login.forget_token(refused);
            }
            if let Some(minting) = login.token_request(self.token_url.as_ref())? {
                let response = self.exchange(wire, &minting, &login.minting_proof(), false).await?;
                login.accept_token(&response).map_err(|failure| self.remember(failure))?;
            }

            let proof = login.proof();
            let _others_wait = alone.then_some(login);
            let may_renew = proof.renew_at.is_some() && refused_token.is_none();
            let response = self.exchange(wire, &request, &proof, !may_renew).await?;
            if response.status != 401 {
                self.proven.fetch_or(response.status < 500, Ordering::AcqRel);
                return Ok(response);
            }
            refused_token = Some(proof);
        }
        Err(Failure::NotSent("each token expires before it can be used; give tokens a longer life".into()))
    }

    /// One request, with its retries. With `final_401`, that status stops every later request too.
    async fn exchange(
        &self,
        wire: &dyn Transport,
        request: &Request,
        proof: &Proof,
        final_401: bool,
    ) -> Result<Response, Failure> {
        let mut backoffs = BACKOFF_SECONDS.map(Duration::from_secs).into_iter();
        loop {
            let lane = self.lanes.enter().await;
            if let Some((_, why)) =
                lock(&self.refusal).as_ref().filter(|(at, _)| at.elapsed() < REST_AFTER_REFUSAL)
            {
                return Err(Failure::Credential(why.clone()));
            }
            let turn = lock(&self.rate).take_turn();
            if let Err(wait) = turn {
                drop(lane);
                if wait > LONGEST_WAIT_IN_A_CALL {
                    return Err(pause(wait, "the source's rate limit is used up"));
                }
                sleep(wait).await;
                continue;
            }

            let mut request = request.clone();
            request.headers.extend(proof.header.clone().map(|value| ("authorization".into(), value)));
            let mut response = wire.send(request).await?;
            lock(&self.rate).observe(&response);
            match response.status {
                // A token can grow old while its request waits for a turn.
                401 if final_401 && proof.renew_at.is_none_or(|at| Instant::now() < at) => {
                    return Err(self.remember(refused(&response, proof)));
                }
                429 => lane.overloaded(),
                503 => {}
                _ => lane.succeeded(),
            }
            drop(lane);

            let asked = retry_after(&response);
            let why = match response.status {
                429 => "the source answered 429: its rate limit is exceeded",
                _ => "the source answered 503: it is unavailable",
            };
            match (response.status, asked, backoffs.next()) {
                (429 | 503, Some(wait), backoff) => {
                    lock(&self.rate).hold(wait);
                    if backoff.is_none() || wait > LONGEST_WAIT_IN_A_CALL {
                        return Err(pause(wait, why));
                    }
                }
                (429 | 503, None, Some(backoff)) => sleep(backoff).await,
                (429, None, None) => return Err(pause(Duration::ZERO, why)),
                // A 503 that lasts may be about this one request, which only the guest can tell.
                _ => {
                    redact(&mut response, &proof.secrets);
                    return Ok(response);
                }
            }
        }
    }

    fn remember(&self, failure: Failure) -> Failure {
        if let Failure::Credential(why) = &failure {
            *lock(&self.refusal) = Some((Instant::now(), why.clone()));
            self.proven.store(false, Ordering::Release);
        }
        failure
    }
}

impl Transport for Connection {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        Box::pin(self.account.send(&*self.wire, request))
    }

    fn begin_poll(&self) {
        self.account.proven.store(false, Ordering::Release);
        lock(&self.account.rate).begin_poll();
    }

    fn rest(&self) -> Duration {
        lock(&self.account.rate).rest()
    }
}

fn pause(wait: Duration, why: &str) -> Failure {
    let seconds = wait.as_secs_f64().ceil() as u32;
    let when = match seconds {
        0 => "later".into(),
        1..120 => format!("in {seconds} s"),
        _ => format!("in {} minutes", seconds.div_ceil(60)),
    };
    Failure::Wait(Pause { seconds, reason: format!("{why}; progress is kept, so try again {when}") })
}

fn refused(response: &Response, proof: &Proof) -> Failure {
    let remedy = if proof.header.is_none() {
        "give the sensor a credential"
    } else if proof.renew_at.is_some() {
        "a fresh token was refused; check that the OAuth client's user is active"
    } else if response.headers.iter().any(|(name, _)| name.starts_with("x-mfa")) {
        "the account needs a second factor; use one that is exempt, or OAuth"
    } else {
        "check the username and password, that the account is not locked, and that it may use Basic authentication"
    };
    Failure::Credential(format!("authentication failed (401): {remedy}"))
}
