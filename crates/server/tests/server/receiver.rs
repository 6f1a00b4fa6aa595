//! A webhook's receiver on loopback.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::support::{Server, eventually};

/// In place of a status: the receiver takes the request and never answers.
pub const SILENCE: &str = "";

#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
    statuses: Arc<Mutex<VecDeque<String>>>,
}

#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Receiver {
    /// It answers with these statuses, which may have headers after them, and then with 200.
    pub fn answering(statuses: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let statuses = Arc::new(Mutex::new(statuses.iter().map(|status| (*status).to_owned()).collect()));
        let receiver =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default(), statuses };
        let serving = receiver.clone();
        thread::spawn(move || {
            let _unanswered: Vec<_> = listener.incoming().filter_map(|stream| serving.take(stream.ok()?)).collect();
        });
        receiver
    }

    /// Adds this receiver as a destination, and gives the answer.
    pub fn add_to(&self, server: &Server, mut destination: Value) -> Value {
        for (key, usual) in [("name", json!(self.url)), ("url", json!(self.url)), ("format", json!("json"))] {
            destination.as_object_mut().unwrap().entry(key).or_insert(usual);
        }
        server.admin().post_json("/api/v1/destinations", &destination).json()
    }

    fn take(&self, mut stream: TcpStream) -> Option<TcpStream> {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers: BTreeMap<_, _> = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
        reader.read_exact(&mut body).ok()?;
        self.received.lock().unwrap().push(Received { path: head[0].split(' ').nth(1)?.to_owned(), headers, body });
        let status = self.statuses.lock().unwrap().pop_front().unwrap_or_else(|| "200 OK".to_owned());
        if status == SILENCE {
            return Some(stream);
        }
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").ok().and(None)
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// Waits until this many requests have come.
    #[track_caller]
    pub fn awaited(&self, count: usize) -> Vec<Received> {
        eventually(|| self.received().len() >= count);
        self.received()
    }
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}
