//! A company's own certificate authority, named by `SSL_CERT_FILE`. macOS takes its authorities from the keychain instead.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::network::HOST;
use crate::support::*;

/// Writes `ca.pem`, and `host.pem` and `host.key` under it, to the home folder.
fn make_certificates(world: &World) -> bool {
    let new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let host = format!("-addext subjectAltName=DNS:{HOST} -addext basicConstraints=critical,CA:FALSE");
    let commands = [
        format!("{new} -subj /CN=Company -keyout ca.key -out ca.pem"),
        format!("{new} -subj /CN={HOST} -keyout host.key -out host.pem -CA ca.pem -CAkey ca.key {host}"),
    ];
    commands.iter().all(|arguments| {
        let made = world.program("openssl").args(arguments.split(' ')).current_dir(&world.home).output();
        made.is_ok_and(|made| made.status.success())
    })
}

/// A proxy that opens each tunnel itself, as a company's does, and answers with a passing verdict. Gives its URL.
fn inspecting_proxy(world: &World) -> String {
    let chain = vec![CertificateDer::from_pem_file(world.home.join("host.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(world.home.join("host.key")).unwrap();
    #[expect(deprecated, reason = "it takes the one provider that is compiled in")]
    let config = Arc::new(ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let body = json!({"choices": [{"message": {"content": passing_text()}}]}).to_string();
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            assert!(head[0].starts_with(&format!("CONNECT {HOST}:443 ")) && !head.concat().contains(KEY));
            connection.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let mut tunnel =
                BufReader::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), connection));
            if Request::read(&mut tunnel).is_some() {
                write!(tunnel.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
                tunnel.get_mut().flush().unwrap();
            }
        }
    });
    url
}

#[test]
fn a_companys_authority_is_trusted_only_once_it_is_named() {
    let mut world = World::new();
    if !make_certificates(&world) {
        return skip_for_lack_of("openssl 3");
    }
    world.set_env("GITREINS_LLM_BASE_URL", format!("https://{HOST}/v1"));
    world.set_env("HTTPS_PROXY", inspecting_proxy(&world));
    world.run(&["judge", "T"]).exits(3).says("SSL_CERT_FILE").never_says("attempts");
    world.set_env("SSL_CERT_FILE", world.home.join("ca.pem"));
    world.run(&["judge", "T"]).exits(0);
}
