//! One HTTPS exchange: no redirects, no cookies, and a cap on the body.

use std::error::Error;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::time::Instant;
use url::{Host, Url};

use super::address::{Guard, Private};
use super::{Pending, Resolver, SystemResolver, Transport};
use crate::contract::{Failure, Request, Response};

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

/// How to reach a source.
#[derive(Clone)]
pub struct Network {
    /// Whether private, loopback and link-local addresses may be reached. The default is no.
    pub allow_private: bool,
    /// PEM certificates to trust in place of the system's.
    pub ca_pem: Option<Vec<u8>>,
    /// An HTTP or HTTPS proxy. The environment's proxy variables are not read.
    pub proxy: Option<String>,
    /// The default is 10 s.
    pub connect_timeout: Duration,
    /// For a whole exchange. The default is 90 s.
    pub timeout: Duration,
    /// Counted after decompression. The default is 32 MiB.
    pub max_response_bytes: usize,
    /// The default is the system's.
    pub resolver: Arc<dyn Resolver>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            allow_private: false,
            ca_pem: None,
            proxy: None,
            connect_timeout: Duration::from_secs(10),
            timeout: Duration::from_secs(90),
            max_response_bytes: 32 << 20,
            resolver: Arc::new(SystemResolver),
        }
    }
}

/// An HTTPS client behind the address guard.
pub struct Wire {
    client: reqwest::Client,
    guard: Guard,
    max_response_bytes: usize,
}

impl Wire {
    /// Fails with a text that starts with the setting at fault.
    pub fn new(network: Network) -> Result<Self, String> {
        let roots = network.ca_pem.as_deref().map_or_else(|| Ok(SYSTEM_ROOTS.clone()), own_roots)?;
        let tls =
            ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
                .with_safe_default_protocol_versions()
                .map_err(|error| error.to_string())?
                .with_root_certificates(roots)
                .with_no_client_auth();
        let mut client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .https_only(true)
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .connect_timeout(network.connect_timeout)
            .timeout(network.timeout)
            .user_agent(concat!("firn/", env!("CARGO_PKG_VERSION")));
        let mut guard =
            Guard { resolver: network.resolver, allow_private: network.allow_private, proxy_host: None };
        if let Some(proxy) = network.proxy {
            // The URL may hold a password, so no error repeats it.
            let bad = || "proxy: must be a URL such as \"http://proxy.example:3128\"".to_owned();
            let url = Url::parse(&proxy)
                .ok()
                .filter(|url| ["http", "https"].contains(&url.scheme()))
                .ok_or_else(bad)?;
            guard.proxy_host = url.host_str().map(String::from);
            client = client.proxy(reqwest::Proxy::all(url).map_err(|_| bad())?);
        }
        let client = client.dns_resolver(guard.clone()).build().map_err(|error| error.to_string())?;
        Ok(Self { client, guard, max_response_bytes: network.max_response_bytes })
    }

    /// Covers the two cases in which the client asks no resolver for the source's address.
    async fn check_address(&self, url: &Url) -> Result<(), Private> {
        let addresses = match url.host() {
            Some(Host::Ipv4(address)) => vec![address.into()],
            Some(Host::Ipv6(address)) => vec![address.into()],
            // Behind a proxy, outside names often do not resolve here at all.
            Some(Host::Domain(name)) if self.guard.proxy_host.is_some() && !self.guard.allow_private => {
                self.guard.resolver.resolve(name).await.unwrap_or_default()
            }
            _ => Vec::new(),
        };
        self.guard.filter(url.host_str().unwrap_or_default(), addresses).map(drop)
    }

    async fn exchange(&self, request: Request) -> Result<Response, Failure> {
        let url = Url::parse(&request.url).map_err(|error| Failure::Denied(error.to_string()))?;
        self.check_address(&url).await.map_err(|private| Failure::Denied(private.to_string()))?;
        let host = url.host_str().unwrap_or_default().to_owned();
        let mut outgoing = self.client.request(super::method(request.method), url);
        for (name, value) in request.headers {
            outgoing = outgoing.header(name, value);
        }
        if !request.body.is_empty() {
            outgoing = outgoing.body(request.body);
        }

        let started = Instant::now();
        let mut incoming = outgoing.send().await.map_err(|error| failure(&host, error))?;
        let headers = (incoming.headers().iter())
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned()))
            .collect();
        let announced = incoming.content_length().unwrap_or(0) as usize;
        let mut body = Vec::with_capacity(announced.min(self.max_response_bytes));
        while let Some(chunk) = incoming.chunk().await.map_err(|error| failure(&host, error))? {
            if body.len() + chunk.len() > self.max_response_bytes {
                return Err(Failure::TooLarge(self.max_response_bytes as u64));
            }

            body.extend_from_slice(&chunk);
        }
        let (status, elapsed_ms) = (incoming.status().as_u16(), started.elapsed().as_millis() as u32);
        tracing::debug!("{host}{}: {status}, {} bytes in {elapsed_ms} ms", incoming.url().path(), body.len());
        Ok(Response { status, headers, body, elapsed_ms })
    }
}

impl Transport for Wire {
    fn send(&self, request: Request) -> Pending<'_, Result<Response, Failure>> {
        Box::pin(self.exchange(request))
    }
}

fn own_roots(pem: &[u8]) -> Result<Arc<RootCertStore>, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
    if roots.is_empty() {
        return Err("ca_file: holds no certificate; it must be PEM, with a BEGIN CERTIFICATE line".into());
    }
    Ok(Arc::new(roots))
}

fn failure(host: &str, error: reqwest::Error) -> Failure {
    let error = error.without_url();
    // An `io::Error` hides what it wraps from `source`.
    let causes = std::iter::successors(Some(&error as &(dyn Error + 'static)), |cause| {
        let wrapped = cause.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
        wrapped.map(|inner| inner as &(dyn Error + 'static)).or((*cause).source())
    });
    let root = causes.last().unwrap_or(&error);
    if root.is::<Private>() {
        Failure::Denied(root.to_string())
    } else if let Some(rustls::Error::InvalidCertificate(_)) = root.downcast_ref() {
        Failure::Denied(format!("{host} is not trusted ({root}); for a private CA, set network.ca_file"))
    } else if error.is_connect() {
        Failure::NotSent(format!(
            "cannot connect to {host} ({root}); check the address, and network.proxy if you need one"
        ))
    } else if error.is_timeout() {
        Failure::OutcomeUnknown(format!("{host} did not answer within network.timeout"))
    } else {
        Failure::OutcomeUnknown(format!("the connection to {host} broke ({root})"))
    }
}
