//! The HTTP server that plays a script and keeps what it was asked.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::events::stream_of;
use super::step::{Answer, Delivery};
use super::{Request, Step, http};

/// Answers request n with step n of its script. The last step repeats.
pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: Vec<Step>,
    requests: Vec<Request>,
    pages: BTreeMap<String, Value>,
    connections: Vec<TcpStream>,
    stopped: bool,
}

impl Model {
    pub fn start() -> Model {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let model = Model { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::clone(&model.state);
        thread::spawn(move || accept(&listener, &state));
        model
    }

    /// The value for `GITREINS_LLM_BASE_URL`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Starts a new script and forgets the requests so far.
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        let mut state = self.state.lock().unwrap();
        state.script = steps.into_iter().collect();
        state.requests.clear();
    }

    /// Serves `body` to a GET of `path`. A GET is no step of the script, and is not among the requests.
    pub fn page(&self, path: &str, body: Value) {
        self.state.lock().unwrap().pages.insert(path.into(), body);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The request with this index, from 0.
    #[track_caller]
    pub fn request(&self, index: usize) -> Request {
        let request = self.state.lock().unwrap().requests.get(index).cloned();
        request.unwrap_or_else(|| panic!("the model got no request with index {index}"))
    }

    /// Whether any request mentions `text`.
    pub fn saw(&self, text: &str) -> bool {
        self.requests().iter().any(|request| request.mentions(text))
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        let mut state = self.state.lock().unwrap();
        state.stopped = true;
        for connection in state.connections.drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
        // Wakes the accepting thread, which cannot end before the lock is released.
        let _ = TcpStream::connect(self.address);
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Mutex<State>>) {
    for connection in listener.incoming().flatten() {
        let mut state = shared.lock().unwrap();
        if state.stopped {
            return;
        }
        state.connections.extend(connection.try_clone());
        let shared = Arc::clone(shared);
        thread::spawn(move || {
            let connection = HangsUp(connection);
            let _ = serve(&connection.0, &shared);
        });
    }
}

/// Ends a connection when its thread ends, so that a step that panics does not leave the client waiting.
struct HangsUp(TcpStream);

impl Drop for HangsUp {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

fn serve(connection: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection);
    while let Some(mut request) = Request::read(&mut reader) {
        let step = state.lock().unwrap().step_for(&mut request);
        if let Some(mut answer) = step.answer(&request) {
            if answer.streams && request.body["stream"] == true {
                answer.body = stream_of(&serde_json::from_str(&answer.body)?, request.format());
                answer.headers.push(("content-type".into(), "text/event-stream".into()));
            }
            send(connection, &answer)?;
            if answer.delivery == Delivery::HalfThenHangUp {
                break;
            }
        }
    }
    Ok(())
}

impl State {
    fn step_for(&mut self, request: &mut Request) -> Step {
        if request.body.is_null() {
            return self.pages.get(&request.path).map_or_else(|| http(404, ""), |page| http(200, page));
        }
        request.index = self.requests.len();
        self.requests.push(request.clone());
        let refuse = |message| http(400, json!({"error": {"message": message}}));
        if !request.calls_are_paired() {
            return refuse("each tool call needs its own id and exactly one result");
        }
        let step = self.script.get(request.index).or(self.script.last());
        step.cloned().unwrap_or_else(|| refuse("the test gave the model no script"))
    }
}

fn send(mut connection: &TcpStream, answer: &Answer) -> io::Result<()> {
    let Answer { status, headers, body, delivery, .. } = answer;
    let mut bytes = format!("HTTP/1.1 {status} Scripted\r\ncontent-length: {}\r\n", body.len()).into_bytes();
    for (name, value) in headers {
        write!(bytes, "{name}: {value}\r\n")?;
    }
    bytes.extend(b"\r\n");
    bytes.extend(&body.as_bytes()[..if *delivery == Delivery::Whole { body.len() } else { body.len() / 2 }]);
    connection.write_all(&bytes)
}
