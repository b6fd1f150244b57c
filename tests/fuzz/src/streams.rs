//! A model's answer in each wire format, from a server on loopback. An input may begin with the answer's status.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::Instant;

use gitreins_core::model::Message;
use gitreins_llm::variables::{BASE_URL, PROVIDER};
use gitreins_llm::{Allowance, Client, Endpoint, Prompt};
use gitreins_system::reactor::block_on;

/// What the server answers to every request.
static ANSWER: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static SERVER: LazyLock<String> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(|connection| drop(connection.and_then(serve))));
    url
});

fn serve(mut connection: TcpStream) -> io::Result<()> {
    let (mut request, mut length) = (BufReader::new(&connection), 0);
    for line in request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = line.strip_prefix("content-length: ").map_or(length, |bytes| bytes.parse().unwrap());
    }
    io::copy(&mut request.take(length), &mut io::sink())?;
    connection.write_all(&ANSWER.lock().unwrap())
}

pub fn anthropic(input: &[u8]) {
    converse("anthropic", input);
}

pub fn chat(input: &[u8]) {
    converse("openai", input);
}

pub fn responses(input: &[u8]) {
    converse("responses", input);
}

/// A reply can be passed back, no two calls of a conversation share an id, and no cost is negative.
fn converse(provider: &str, input: &[u8]) {
    let (status, body) = match input {
        [b'2'..=b'5', b'0'..=b'9', b'0'..=b'9', ..] => input.split_at(3),
        _ => (&b"200"[..], input),
    };
    *ANSWER.lock().unwrap() = [b"HTTP/1.1 ", status, b" \r\nconnection: close\r\n\r\n", body].concat();
    let endpoint = Endpoint::from_vars(|variable| match variable {
        BASE_URL => Some(SERVER.clone()),
        PROVIDER => Some(provider.into()),
        _ => None,
    });
    let mut client = Client::new(endpoint.unwrap().unwrap(), None).unwrap();
    // With no time left, the client waits for no retry.
    let allowance =
        Allowance { deadline: Instant::now(), input_tokens: None, output_tokens: None, cost: None, tokens_per_call: 0 };
    let (mut messages, mut ids) = (vec![Message::User("Judge this.".into())], HashSet::new());
    let conversation = async {
        for _ in 0..2 {
            let prompt = Prompt { system: "", messages: &messages, tools: &[], reply_tokens: 1_000, schema: None };
            let Ok(reply) = client.complete(&prompt, allowance, &|_| {}).await else { break };
            assert!(reply.usage.cost.is_none_or(|cost| cost.is_finite() && cost >= 0.0), "{reply:?}");
            messages.push(Message::Assistant(reply.wire));
            for call in reply.calls {
                assert!(!call.id.is_empty() && ids.insert(call.id.clone()), "{call:?}");
                messages.push(Message::ToolResult { id: call.id, content: "done".into(), is_error: false });
            }
        }
        Ok(client.take_report())
    };
    block_on(conversation).unwrap();
}
