//! A scripted web server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

/// A status with any header lines, and a body.
pub type Reply = (String, Vec<u8>);

pub struct Server {
    pub address: String,
    /// The head of each request.
    pub heads: Arc<Mutex<Vec<String>>>,
}

pub fn serve(answer: impl Fn(&str) -> Reply + Send + 'static) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server { address: listener.local_addr().unwrap().to_string(), heads: Arc::default() };
    let heads = server.heads.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n");
            let (status, body) = answer(&head);
            heads.lock().unwrap().push(head);
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    server
}

pub fn ok(body: impl Into<Vec<u8>>) -> Reply {
    ("200 OK".into(), body.into())
}
