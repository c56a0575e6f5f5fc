use tokio::task::JoinSet;

use super::*;
use crate::contract::Method;

const BASIC: &str = r#"{"username": "ada", "password": "correct horse"}"#;
const OAUTH: &str = r#"{"client_id": "id", "client_secret": "battery staple"}"#;

type Script = Box<dyn Fn(usize, &Request) -> Response + Send + Sync>;

/// Answers after 100 ms, and notes the second at which each request came.
struct Source {
    script: Script,
    seen: Mutex<Vec<(u64, Request)>>,
    started: Instant,
}

impl Transport for Source {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        let mut seen = lock(&self.seen);
        let response = (self.script)(seen.len(), &request);
        seen.push((self.started.elapsed().as_secs(), request));
        Box::pin(async {
            sleep(Duration::from_millis(100)).await;
            Ok(response)
        })
    }
}

impl Source {
    fn seconds(&self) -> Vec<u64> {
        lock(&self.seen).iter().map(|(second, _)| *second).collect()
    }

    fn mints(&self) -> usize {
        lock(&self.seen).iter().filter(|(_, request)| request.method == Method::Post).count()
    }
}

fn connect(
    secret: &str,
    script: impl Fn(usize, &Request) -> Response + Send + Sync + 'static,
) -> (Connection, Arc<Source>) {
    let source =
        Arc::new(Source { script: Box::new(script), seen: Mutex::default(), started: Instant::now() });
    let token_url = Url::parse("https://source.invalid/token").unwrap();
    let credential = Credential::from_json(secret).unwrap();
    (Connection::new(source.clone(), Arc::new(Lanes::new(4)), credential, Some(&token_url)), source)
}

fn reply(status: u16, headers: &[(&str, &str)], body: &str) -> Response {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Response { status, headers, body: body.into(), elapsed_ms: 0 }
}

fn token(number: usize) -> Response {
    reply(200, &[], &format!(r#"{{"access_token": "token-number-{number}", "expires_in": 1799}}"#))
}

async fn get(connection: &Connection) -> Result<Response, Failure> {
    let url = "https://source.invalid/rows".into();
    connection.send(Request { method: Method::Get, url, headers: Vec::new(), body: Vec::new() }).await
}

#[tokio::test(start_paused = true)]
async fn a_429_is_retried_three_times_with_backoff() {
    let (connection, source) = connect(BASIC, |_, _| reply(429, &[], ""));
    assert!(matches!(get(&connection).await, Err(Failure::Wait(Pause { seconds: 0, .. }))));
    assert_eq!(source.seconds(), [0, 1, 3, 7]);
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_waited_out_up_to_thirty_seconds() {
    let (connection, source) = connect(BASIC, |number, _| match number {
        0 => reply(503, &[("retry-after", "30")], ""),
        1 => reply(
            429,
            &[("date", "Thu, 01 Jan 2015 00:00:00 GMT"), ("retry-after", "Thu, 01 Jan 2015 00:00:31 GMT")],
            "",
        ),
        _ => reply(200, &[], ""),
    });
    assert!(matches!(get(&connection).await, Err(Failure::Wait(Pause { seconds: 31, .. }))));
    assert!(get(&connection).await.is_err());
    sleep(connection.rest()).await;
    assert!(get(&connection).await.is_ok());
    assert_eq!(source.seconds(), [0, 30, 61]);
}

#[tokio::test(start_paused = true)]
async fn a_quota_is_spread_over_its_window_and_never_overdrawn() {
    let date = ("date", "Thu, 01 Jan 2015 00:00:00 GMT");
    let headers = [date, ("x-ratelimit-limit", "11"), ("x-ratelimit-reset", "1420073400")];
    let (connection, source) = connect(BASIC, move |_, _| reply(200, &headers, ""));
    for _ in 0..2 {
        connection.begin_poll();
        get(&connection).await.unwrap();
    }
    assert_eq!(connection.rest().as_secs(), 3000 / 9);
    while get(&connection).await.is_ok() {}
    assert_eq!((source.seconds().len(), connection.rest().as_secs()), (11, 3000));
}

#[tokio::test(start_paused = true)]
async fn a_wrong_password_costs_one_login_an_hour_unless_it_changes() {
    let secret = Arc::new(Mutex::new(BASIC));
    let (connection, source) = connect(BASIC, |_, _| reply(401, &[], ""));
    let current = secret.clone();
    let connection = Arc::new(connection.reloading(move || Credential::from_json(&lock(&current)).ok()));
    let logins_after_a_burst = async || {
        let burst: JoinSet<_> =
            (0..6).map(|_| connection.clone()).map(|own| async move { get(&own).await }).collect();
        assert!(burst.join_all().await.iter().all(|outcome| matches!(outcome, Err(Failure::Credential(_)))));
        source.seconds().len()
    };
    assert_eq!(logins_after_a_burst().await, 1);
    sleep(Duration::from_secs(3590)).await;
    assert_eq!(logins_after_a_burst().await, 1);
    sleep(Duration::from_secs(20)).await;
    assert_eq!(logins_after_a_burst().await, 2);
    *lock(&secret) = r#"{"username": "ada", "password": "another"}"#;
    assert_eq!(logins_after_a_burst().await, 3);
}

#[tokio::test(start_paused = true)]
async fn a_token_is_reused_and_renewed_before_it_expires() {
    let (connection, source) = connect(OAUTH, |_, _| token(1));
    for (wait, mints) in [(0, 1), (1700, 1), (50, 2)] {
        sleep(Duration::from_secs(wait)).await;
        get(&connection).await.unwrap();
        assert_eq!(source.mints(), mints);
        assert_eq!(lock(&source.seen).last().unwrap().1.headers[0].1, "Bearer token-number-1");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_token_is_renewed_once() {
    let (connection, source) =
        connect(
            OAUTH,
            |number, request| {
                if request.method == Method::Post { token(number) } else { reply(401, &[], "") }
            },
        );
    assert!(matches!(get(&connection).await, Err(Failure::Credential(_))));
    assert!(get(&connection).await.is_err());
    assert_eq!((source.mints(), source.seconds().len()), (2, 4));
}

#[tokio::test(start_paused = true)]
async fn a_source_that_repeats_the_secret_does_not_reveal_it() {
    let (connection, _) = connect(BASIC, |_, request| {
        let sent = &request.headers[0].1;
        reply(
            200,
            &[("x-echo", sent), ("set-cookie", "a=b"), ("x-kept", "1")],
            &format!("{sent}, correct horse"),
        )
    });
    let response = get(&connection).await.unwrap();
    assert_eq!(response.headers, [("x-kept".to_owned(), "1".to_owned())]);
    assert_eq!(String::from_utf8(response.body).unwrap().replace('*', ""), "Basic , ");
}
