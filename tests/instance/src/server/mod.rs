//! The instance behind HTTPS on loopback.

mod connection;
mod tls;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;

use crate::Instance;

/// Serves an instance on threads of its own, until it is dropped.
pub struct Server {
    instance: Instance,
    address: SocketAddr,
    ca_pem: String,
    stop: Arc<Notify>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Listens on a free port of 127.0.0.1, with a certificate from a fresh authority.
    pub fn start(instance: Instance) -> anyhow::Result<Self> {
        let (config, ca_pem) = tls::fresh_identity()?;
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, Arc::new(config).into(), instance.clone()));

        let stop = Arc::new(Notify::new());
        let stopped = stop.clone();
        let thread = thread::Builder::new().name("firn-instance".into()).spawn(move || {
            runtime.block_on(stopped.notified());
            // A hook that is still blocked must not hold up the test's end.
            runtime.shutdown_background();
        })?;
        Ok(Self { instance, address, ca_pem, stop, thread: Some(thread) })
    }

    /// The instance's base URL, context path included, with no slash at the end.
    pub fn url(&self) -> String {
        format!("https://{}{}", self.address, self.instance.settings().context_path)
    }

    /// Where the server listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The certificate that a client must trust.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    /// The instance being served.
    pub fn instance(&self) -> &Instance {
        &self.instance
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.notify_one();
        if let Some(thread) = self.thread.take() {
            // A panic there has been printed already.
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, tls: TlsAcceptor, instance: Instance) {
    loop {
        match listener.accept().await {
            // Failed connections are routine: tests kill clients and ask for hang-ups.
            Ok((socket, _)) => drop(tokio::spawn(connection::serve(socket, tls.clone(), instance.clone()))),
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}
