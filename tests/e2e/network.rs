//! The way to the instance: addresses, trust, proxies, compression and rate limits.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use firn_instance::{CostModel, Fault, Population};

use crate::site::Site;

#[test]
fn loopback_is_refused_by_default_in_every_spelling() {
    let site = Site::incidents(1, "");
    let port = site.server.address().port();
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433", "0x7f.1"] {
        site.configure(
            "network = { ca_file = 'acme.pem' }",
            &format!("instance_url = 'https://{host}:{port}'"),
        );
        site.run("sync").exits(1).says("allow_private");
    }
    assert!(site.instance.log().is_empty());
}

#[test]
fn an_unknown_certificate_is_refused_with_the_remedy() {
    let site = Site::incidents(1, "");
    site.configure("network = { allow_private = true }", "");
    site.run("test").exits(1).says("network.ca_file");
    assert!(site.instance.log().is_empty());
}

#[test]
fn a_sensor_sends_only_gets_with_no_cookie_and_follows_no_redirect() {
    let (site, elsewhere) = (Site::incidents(300, ""), Site::incidents(0, ""));
    site.instance.configure(|settings| settings.gzip = true);
    site.sync_exactly();
    for call in site.instance.log().into_iter().map(|exchange| exchange.call) {
        assert_eq!(
            (call.method.as_str(), call.header("cookie"), call.header("accept-encoding")),
            ("GET", "", "gzip")
        );
    }
    site.instance.push_fault(Fault::Redirect(elsewhere.server.url()));
    site.run("sync").exits(1).says("redirects to");
    assert!(elsewhere.instance.log().is_empty());
}

#[test]
fn requests_go_through_the_configured_proxy() {
    let site = Site::incidents(20, "");
    let (proxy, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), site.server.address());
    let network = format!(
        "network = {{ allow_private = true, ca_file = 'acme.pem', proxy = 'http://{}' }}",
        proxy.local_addr().unwrap()
    );
    let (asked, tunnels) = mpsc::channel();
    thread::spawn(move || {
        for mut client in proxy.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            asked.send(head[0].clone()).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(target).unwrap();
            for (mut from, mut to) in
                [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
            {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    site.configure(&network, "");
    site.sync_exactly();
    assert_eq!(tunnels.try_recv().unwrap(), format!("CONNECT {target} HTTP/1.1"));
}

#[test]
fn a_request_that_times_out_is_tried_again() {
    let site = Site::incidents(5, "");
    site.configure(
        "network = { allow_private = true, ca_file = 'acme.pem', timeout = '2s' }",
        "enabled_objects = 'incidents'",
    );
    site.instance.push_fault(Fault::Delay(Duration::from_secs(600)));
    site.ok("sync --since all -v").says("network.timeout");
    site.assert_exact();
}

#[test]
fn after_three_retries_a_poll_stops_with_its_cursor_unmoved() {
    for status in [429, 503] {
        let site = Site::incidents(5, "");
        site.sync_exactly();
        let cursor = || site.ok("status --json").lines()[0]["streams"][0]["cursor"].clone();
        let before = cursor();
        site.instance.insert("incident", &[]);
        site.instance.set_hook(move |_, _| Some(Fault::Status { status, retry_after: Some(0) }));
        assert_eq!(site.requests("sync"), 4);
        site.run("sync").exits(1).says(&status.to_string());
        assert_eq!(cursor(), before);
        site.instance.clear_hook();
        site.sync_exactly();
    }
}

#[test]
fn max_in_flight_is_one_limit_for_all_sensors_on_an_instance() {
    let site = Site::new(&Population::default(), "");
    let cost = CostModel { per_request: Duration::from_millis(40), concurrency: 50, ..CostModel::default() };
    site.instance.configure(|settings| settings.cost_model = Some(cost));
    let sensors = [("a", "max_in_flight = 8"), ("b", "max_in_flight = 3")];
    site.write("firn.toml", &sensors.map(|(name, host)| site.sensor(name, &site.server, host, "")).concat());
    site.ok("sync --since all");
    assert_eq!(site.instance.peak_concurrency(), 3);
}
