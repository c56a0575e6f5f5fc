//! The server, over a real connection.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use firn_instance::{Fault, HangUp, Server};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::Fixture;

/// Everything that arrives before the connection closes, however it closes.
fn fetch(server: &Server) -> String {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(server.ca_pem().as_bytes()).unwrap()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = builder.with_root_certificates(roots).with_no_client_auth();
    let tls = ClientConnection::new(Arc::new(config), server.address().ip().into()).unwrap();
    let mut stream = StreamOwned::new(tls, TcpStream::connect(server.address()).unwrap());
    let request = "GET /api/now/table/sys_audit_delete HTTP/1.1\r\nAccept: */*\r\nConnection: close\r\n\r\n";
    stream.write_all(request.as_bytes()).unwrap();
    let mut received = Vec::new();
    let _ = stream.read_to_end(&mut received);
    String::from_utf8(received).unwrap()
}

#[test]
fn the_server_answers_or_hangs_up_as_told() {
    let server = Server::start(Fixture::new().instance).unwrap();
    assert!(fetch(&server).ends_with("\r\n\r\n{\"result\":[]}"));
    server.instance().push_fault(Fault::HangUp(HangUp::MidBody));
    assert!(fetch(&server).ends_with("\r\n\r\n{\"resu"));
    server.instance().push_fault(Fault::HangUp(HangUp::BeforeHead));
    assert_eq!(fetch(&server), "");
}
