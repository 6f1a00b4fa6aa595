//! Stands in for an organisation's own OTLP collector.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

/// A request's head, in lower case, and its body.
type Request = (String, Vec<u8>);

pub struct Collector {
    pub url: String,
    status: Arc<AtomicU16>,
    taken: Arc<Mutex<Vec<Request>>>,
}

impl Collector {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let collector = Self { url, status: Arc::new(200.into()), taken: Arc::default() };
        let (status, taken) = (Arc::clone(&collector.status), Arc::clone(&collector.taken));
        thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                let (is_whole, status) = (reader.read_exact(&mut body).is_ok(), status.load(Ordering::SeqCst));
                if is_whole && status == 200 {
                    taken.lock().unwrap().push((head, body));
                }
                let _ = write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
            }
        });
        collector
    }

    pub fn answer_with(&self, status: u16) {
        self.status.store(status, Ordering::SeqCst);
    }

    /// The requests that were answered with 200.
    pub fn taken(&self) -> Vec<Request> {
        self.taken.lock().unwrap().clone()
    }
}
