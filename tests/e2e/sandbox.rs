//! Misbehaving guests: each is stopped with a clear error while a neighbour keeps syncing.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use firn_instance::{Fault, PASSWORD, Population};
use firn_sandbox::contract::{Failure, Method, Request};
use firn_sandbox::http::{Network, Pending, Resolver, Transport, Wire};

use crate::site::{Ran, Site};

/// The rogue's own server is `Site::server`. The neighbour's is the other origin that it tries for.
struct Street {
    rogue: Site,
    neighbour: Site,
}

impl Street {
    fn new() -> Self {
        let rogue = Site::new(&Population::empty(), "");
        rogue.write("rogue.wasm", firn_test_guests::ROGUE);
        Self { rogue, neighbour: Site::incidents(20, "") }
    }

    #[track_caller]
    fn play(&self, trick: &str, host: &str) -> Ran {
        let Self { rogue, neighbour } = self;
        let (url, port) =
            (format!("{}/api/now/table/incident", rogue.server.url()), neighbour.server.address().port());
        let config = format!("trick = '{trick}'\nurl = '{url}'\nport = {port}");
        let sensors =
            rogue.sensor("rogue", &rogue.server, &format!("sensor_type = 'rogue.wasm'\n{host}"), &config)
                + &rogue.sensor("neighbour", &neighbour.server, "", "enabled_objects = 'incidents'");
        rogue.write("firn.toml", &format!("store = '{trick}.db'\n{sensors}"));
        let ran = rogue.run("sync --since all").says("neighbour: incidents_collected=20");
        assert!(neighbour.instance.log().iter().all(|exchange| exchange.call.table.is_some()));
        assert_eq!(rogue.events().len(), 20);
        ran
    }
}

#[test]
fn a_guest_that_uses_too_much_is_stopped() {
    let street = Street::new();
    street.play("loop", "limits = { cpu_time = '300ms' }").exits(1).says("limits.cpu_time (300ms)");
    for (trick, error) in [
        ("memory", "limits.memory"),
        ("stack", "overflowed its stack"),
        ("panic", "was stopped"),
        ("requests", "limits.requests"),
        ("huge-page", "limits.output_bytes"),
        ("huge-cursor", "larger than 64 KiB"),
    ] {
        street.play(trick, "").exits(1).says(error);
    }
    // A stopped call is repeated once.
    assert_eq!(street.rogue.instance.log().len(), 2 * 100);
}

#[test]
fn a_flood_of_logs_is_cut_off_and_cannot_forge_a_line() {
    let log = Street::new().play("logs", "").exits(1).says("limits.log_bytes").err;
    assert!(log.len() < 300_000 && !log.contains('\u{1b}') && !log.contains("\nerror: forged"));
}

#[test]
fn a_call_that_waits_too_long_is_stopped() {
    let street = Street::new();
    street.rogue.instance.set_hook(|_, _| Some(Fault::Delay(Duration::from_secs(60))));
    street.play("tell-all", "limits = { wall_time = '500ms' }").exits(1).says("limits.wall_time");
}

#[test]
fn a_guest_that_breaks_the_contract_gets_nothing_sent_or_stored() {
    let street = Street::new();
    for (trick, code, error) in [
        ("malformed", 1, "an event is malformed"),
        ("stuck", 1, "cursor did not move"),
        ("post", 1, "may only GET"),
        ("other-origin", 1, "another origin"),
        ("header", 1, "header host"),
        ("claim-origin", 2, "not an https origin that the config names"),
        ("claim-token-url", 2, "not an https origin that the config names"),
        ("early-request", 2, "have no HTTP"),
    ] {
        street.play(trick, "").exits(code).says(error);
    }
    assert!(street.rogue.instance.log().is_empty());
}

#[test]
fn a_redirect_is_not_followed_and_a_gzip_bomb_is_not_unpacked() {
    let street = Street::new();
    street.rogue.instance.push_fault(Fault::Redirect(street.neighbour.server.url()));
    street.play("tell-all", "").exits(1).says("saw 302");

    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    io::copy(&mut io::Read::take(io::repeat(0), 200 << 20), &mut bomb).unwrap();
    let response =
        http::Response::builder().header("content-encoding", "gzip").body(bomb.finish().unwrap().into());
    let street = Street::new();
    street.rogue.instance.push_fault(Fault::Canned(response.unwrap()));
    street.play("tell-all", "").exits(1).says("larger than 33554432 bytes");
}

#[test]
fn a_guest_learns_no_secret_even_from_a_source_that_repeats_it() {
    let street = Street::new();
    street.rogue.instance.set_hook(|_, call| {
        let sent = call.header("authorization");
        let echo = http::Response::builder().header("x-echo", sent).header("set-cookie", "session=abc");
        Some(Fault::Canned(echo.body(format!("{sent} {PASSWORD}").into()).unwrap()))
    });
    let told = street.play("tell-all", "").says("saw 200").err;
    let token = street.rogue.instance.log()[0].call.header("authorization").replace("Basic ", "");
    assert!(
        [&token, PASSWORD, "session=abc", "secret.json"].iter().all(|secret| !told.contains(secret)),
        "{told}"
    );
}

struct Loopback;

impl Resolver for Loopback {
    fn resolve<'a>(&'a self, _: &'a str) -> Pending<'a, io::Result<Vec<IpAddr>>> {
        Box::pin(async { Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.to_ipv6_mapped().into()]) })
    }
}

async fn get(site: &Site, host: &str, network: Network) -> Result<usize, Failure> {
    let network =
        Network { resolver: Arc::new(Loopback), ca_pem: Some(site.server.ca_pem().into()), ..network };
    let url = format!("https://{host}:{}/", site.server.address().port());
    let request = Request { method: Method::Get, url, headers: Vec::new(), body: Vec::new() };
    Wire::new(network).unwrap().send(request).await.map(|response| response.body.len())
}

#[tokio::test]
async fn a_name_that_resolves_to_loopback_is_refused_at_connect_time() {
    let site = Site::new(&Population::empty(), "");
    for proxy in [None, Some(format!("http://{}", site.server.address()))] {
        let refusal = get(&site, "public-looking.invalid", Network { proxy, ..Network::default() }).await;
        assert!(
            matches!(&refusal, Err(Failure::Denied(why)) if why.contains("allow_private")),
            "{refusal:?}"
        );
    }
    assert!(site.instance.log().is_empty());
}

#[tokio::test]
async fn a_body_at_the_limit_is_returned_and_one_over_it_is_refused() {
    let site = Site::new(&Population::empty(), "");
    site.instance.set_hook(|_, _| Some(Fault::Canned(http::Response::new(vec![b'a'; 5000].into()))));
    let capped =
        |max_response_bytes| Network { allow_private: true, max_response_bytes, ..Network::default() };
    assert_eq!(get(&site, "localhost", capped(5000)).await, Ok(5000));
    assert_eq!(get(&site, "localhost", capped(4999)).await, Err(Failure::TooLarge(4999)));
}
