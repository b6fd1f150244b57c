//! Extra headers, proxies and a company's own certificate authority.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::error;
use crate::support::*;

/// No such host can exist, so only a proxy can answer for it.
const HOST: &str = "model.invalid";

#[test]
fn extra_headers_reach_the_server_and_nothing_else() {
    let (mut world, secret) = (World::new(), "wrkspc_01Zq7Zq7Zq7");
    world.set_env(
        "GITREINS_LLM_HEADERS",
        format!("anthropic-workspace-id: {secret}\r\n\r\nX-Title: subtract(a, b)\r\n"),
    );
    world.write("notes.txt", format!("It was {secret} all along.\n"));
    world.judge([shell("echo \"<$GITREINS_LLM_HEADERS>\""), passing()]).exits(0);
    let request = world.model.request(1);
    assert_eq!([&request.headers["anthropic-workspace-id"], &request.headers["x-title"]], [secret, "subtract(a, b)"]);
    assert!(request.mentions("<>") && request.mentions("subtract(a, b)") && !request.mentions(secret));

    world.judge([error(401, &format!("{secret} is unknown"))]).exits(3).says("is unknown").never_says(secret);
    world.run(&["doctor", "--offline"]).exits(0).says("anthropic-workspace-id").never_says(secret);
    world.set_env("GITREINS_LLM_HEADERS", secret);
    world.judge([passing()]).exits(2).says("line 1 of GITREINS_LLM_HEADERS").never_says(secret);
}

#[test]
fn a_request_goes_through_the_proxy_with_its_password() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_BASE_URL", format!("http://{HOST}/v1"));
    world.set_env("http_proxy", world.model.url().replace("//", "//me:pw@").replace("/v1", ""));
    world.judge([passing()]).exits(0);
    let request = world.model.request(0);
    assert_eq!(request.path, format!("http://{HOST}/v1/chat/completions"));
    assert_eq!(request.headers["proxy-authorization"], "Basic bWU6cHc=");
    world.judge([http(407, "")]).exits(3).says("password in http_proxy");
}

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

#[cfg(target_os = "linux")]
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
