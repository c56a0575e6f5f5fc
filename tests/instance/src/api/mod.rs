//! The path of a request through the instance.

mod acl;
mod answer;
mod cost;
mod gauge;
mod labels;
mod login;
mod page;
mod paging;
mod rate;
mod render;
mod table;

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

pub(crate) use acl::{can_read, range_denial};
use answer::Answer;
use bytes::Bytes;
pub use cost::CostModel;
pub(crate) use cost::Workers;
use flate2::Compression;
use flate2::write::GzEncoder;
pub(crate) use gauge::Gauge;
use gauge::OpenRequest;
use http::header::{CONTENT_ENCODING, DATE, SET_COOKIE};
use http::{Request, Response};
pub(crate) use labels::Labels;
pub(crate) use login::Logins;
pub(crate) use rate::RateCounter;
pub use rate::RateRule;
use table::TableRequest;

use crate::call::{Route, TableRoute};
use crate::{Breakage, Call, Exchange, Fault, HangUp, Instance, Settings};

const LONGEST_URL: usize = 8192;

/// A response, and how to deliver it.
#[derive(Debug)]
pub struct Reply {
    /// The whole response, even if `hang_up` says that not all of it is to arrive.
    pub response: Response<Bytes>,
    /// How long after the request arrived the response is due. Time spent making it counts towards this.
    pub delay: Duration,
    /// Whether, and when, to cut the connection.
    pub hang_up: Option<HangUp>,
    _open: OpenRequest,
}

impl Instance {
    /// Answers a request at once, and leaves any waiting or hanging up to the caller.
    pub fn handle(&self, request: &Request<Bytes>) -> Reply {
        let open = self.state.in_flight.enter();
        // The queue runs on the bare clock, so that a change of offset cannot stall it.
        let arrival = since_epoch((self.state.clock)());
        let call = Call::decode(request, &self.settings().context_path, self.now_ms());
        let fault = self.fault_for(&call);
        let settings = self.settings();

        let mut answer = self.route(request, &call, fault.as_ref(), &settings);
        let mut delay = Duration::ZERO;
        if let Some(model) = &settings.cost_model {
            match self.state.workers.lock().book(model, arrival, answer.work) {
                Some(until_done) => delay = until_done,
                None => answer = Answer::error(429, "Too Many Requests", Some("The request queue is full")),
            }
        }
        match fault {
            Some(Fault::Delay(extra)) => delay += extra,
            Some(Fault::HangUp(when)) => answer.hang_up = Some(when),
            _ => {}
        }
        if !matches!(fault, Some(Fault::Canned(_))) {
            answer = compress(start_session(answer, &call), &call, &settings);
        }
        let Answer { response, rows, hang_up, .. } =
            answer.with(DATE, httpdate::fmt_http_date(UNIX_EPOCH + since_epoch(call.at_ms)));

        if settings.log_requests {
            self.state.log.lock().push(Exchange { call, status: response.status().as_u16(), rows });
        }
        Reply { response, delay, hang_up, _open: open }
    }

    fn route(
        &self,
        request: &Request<Bytes>,
        call: &Call,
        fault: Option<&Fault>,
        settings: &Settings,
    ) -> Answer {
        if let Some(answer) = fault.and_then(Answer::in_place_of_serving) {
            return answer;
        }
        if request.uri().path_and_query().is_some_and(|target| target.as_str().len() > LONGEST_URL) {
            return Answer::html(414, "414 Request-URI Too Large", "<h1>414 Request-URI Too Large</h1>");
        }
        if let Some(page) = settings.interstitial {
            return Answer::interstitial(page);
        }
        let breakage = if let Some(Fault::Break(breakage)) = fault { Some(*breakage) } else { None };
        match &call.route {
            Route::Token => self.state.logins.lock().grant(call, request.body(), settings),
            Route::Table(route) => self.serve_table(call, route, breakage, settings),
            Route::Unknown => Answer::error(400, "Requested URI does not represent any resource", None),
        }
    }

    fn serve_table(
        &self,
        call: &Call,
        route: &TableRoute,
        fault: Option<Breakage>,
        settings: &Settings,
    ) -> Answer {
        if settings.login_required
            && let Some(refusal) = self.state.logins.lock().refusal(call, settings)
        {
            return refusal;
        }
        let serve =
            || TableRequest { store: &self.state.store.read(), settings, call, route, fault }.answer();
        let standing = settings.rate_rule.map(|rule| self.state.rate_counter.lock().count(rule, call.now()));
        standing.map_or_else(serve, |standing| standing.answer(serve))
    }
}

fn since_epoch(unix_ms: i64) -> Duration {
    Duration::from_millis(unix_ms.try_into().unwrap_or(0))
}

fn start_session(answer: Answer, call: &Call) -> Answer {
    let is_new = !call.header("cookie").contains("JSESSIONID=");
    answer.with_some(
        SET_COOKIE,
        is_new.then(|| format!("JSESSIONID={:032X}; Path=/; HttpOnly; Secure", call.at_ms)),
    )
}

fn compress(mut answer: Answer, call: &Call, settings: &Settings) -> Answer {
    let body = answer.response.body_mut();
    if !settings.gzip || !call.header("accept-encoding").contains("gzip") || body.is_empty() {
        return answer;
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    *body = encoder
        .write_all(body)
        .and_then(|()| encoder.finish())
        .expect("writing to memory cannot fail")
        .into();
    answer.with(CONTENT_ENCODING, "gzip")
}
