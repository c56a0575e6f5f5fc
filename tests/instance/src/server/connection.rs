//! Carries requests and replies over one connection.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::CONTENT_LENGTH;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_rustls::TlsAcceptor;

use crate::{HangUp, Instance};

type Body = UnsyncBoxBody<Bytes, io::Error>;

/// Long enough for the first half of a body to leave before the connection is cut.
const FLUSH_TIME: Duration = Duration::from_millis(20);

pub(super) async fn serve(socket: TcpStream, tls: TlsAcceptor, instance: Instance) -> anyhow::Result<()> {
    socket.set_nodelay(true)?;
    let socket = TokioIo::new(tls.accept(socket).await?);
    let service = service_fn(|request| respond(instance.clone(), request));
    Ok(http1::Builder::new().serve_connection(socket, service).await?)
}

/// An error makes hyper close the connection.
async fn respond(instance: Instance, request: Request<Incoming>) -> anyhow::Result<Response<Body>> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect().await?.to_bytes());
    let arrival = Instant::now();
    // Large pages take a while, and a test's hook may block.
    let reply = tokio::task::spawn_blocking(move || instance.handle(&request)).await?;
    if !reply.delay.is_zero() {
        sleep_until(arrival + reply.delay).await;
    }
    match reply.hang_up {
        None => Ok(reply.response.map(|body| Full::new(body).map_err(|never| match never {}).boxed_unsync())),
        Some(HangUp::MidBody) => Ok(cut_short(reply.response)),
        Some(HangUp::BeforeHead) => anyhow::bail!("hanging up"),
    }
}

fn cut_short(mut response: Response<Bytes>) -> Response<Body> {
    // Even an empty body must promise a byte, or the cut would go unnoticed.
    let promised = response.body().len().max(1);
    response.headers_mut().insert(CONTENT_LENGTH, promised.into());
    response.map(|body| {
        let first_half = stream::iter([Ok(Frame::data(body.slice(..body.len() / 2)))]);
        let cut = stream::once(async {
            sleep(FLUSH_TIME).await;
            Err(io::ErrorKind::ConnectionAborted.into())
        });
        StreamBody::new(first_half.chain(cut)).boxed_unsync()
    })
}
