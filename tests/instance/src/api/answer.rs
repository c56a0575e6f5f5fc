//! A response in the making, and the fixed ones.

use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, LOCATION, RETRY_AFTER};
use http::{HeaderName, HeaderValue, Response, StatusCode};
use serde_json::json;

use crate::{Fault, HangUp, Interstitial};

pub(super) struct Answer {
    pub response: Response<Bytes>,
    pub rows: usize,
    /// What the cost model charges on top of its price for a request.
    pub work: Duration,
    pub hang_up: Option<HangUp>,
}

impl From<Response<Bytes>> for Answer {
    fn from(response: Response<Bytes>) -> Self {
        Self { response, rows: 0, work: Duration::ZERO, hang_up: None }
    }
}

impl Answer {
    fn new(status: u16, body: impl Into<Bytes>) -> Self {
        let mut response = Response::new(body.into());
        *response.status_mut() = StatusCode::from_u16(status).expect("a status has three digits");
        response.into()
    }

    pub fn json(status: u16, body: impl Into<Bytes>) -> Self {
        Self::new(status, body).with(CONTENT_TYPE, "application/json;charset=UTF-8")
    }

    /// The platform's error envelope.
    pub fn error(status: u16, message: &str, detail: Option<&str>) -> Self {
        let envelope = json!({"error": {"message": message, "detail": detail}, "status": "failure"});
        Self::json(status, envelope.to_string())
    }

    pub fn html(status: u16, title: &str, body: &str) -> Self {
        let page =
            format!("<!DOCTYPE html>\n<html><head><title>{title}</title></head><body>{body}</body></html>");
        Self::new(status, page).with(CONTENT_TYPE, "text/html;charset=UTF-8")
    }

    pub fn interstitial(page: Interstitial) -> Self {
        match page {
            Interstitial::Hibernation => Self::html(
                200,
                "Instance Hibernating page",
                "<p>This instance is asleep. Sign in to wake it.</p>",
            ),
            Interstitial::Login => Self::html(
                200,
                "Log in | ServiceNow",
                r#"<form action="login.do" method="post"><input name="user_name">
                <input name="user_password" type="password"><button>Log in</button></form>"#,
            ),
        }
    }

    /// The answer for a fault that keeps the request from being served at all.
    pub fn in_place_of_serving(fault: &Fault) -> Option<Self> {
        Some(match fault {
            Fault::Accepted => Self::new(202, ""),
            Fault::Null => Self::json(200, "null"),
            Fault::BareArray => Self::json(200, "[]"),
            Fault::Status { status, retry_after } => {
                let reason = StatusCode::from_u16(*status).ok().and_then(|status| status.canonical_reason());
                Self::error(*status, reason.unwrap_or("Error"), None).with_some(RETRY_AFTER, *retry_after)
            }
            Fault::Redirect(location) => Self::new(302, "").with(LOCATION, location),
            Fault::Page(page) => Self::interstitial(*page),
            Fault::Canned(response) => response.clone().into(),
            Fault::Break(_) | Fault::HangUp(_) | Fault::Delay(_) => return None,
        })
    }

    /// Adds a header, unless the answer has it already.
    pub fn with(mut self, name: HeaderName, value: impl ToString) -> Self {
        let value =
            HeaderValue::try_from(value.to_string()).expect("header values hold no control characters");
        self.response.headers_mut().entry(name).or_insert(value);
        self
    }

    pub fn with_some(self, name: HeaderName, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }
}
