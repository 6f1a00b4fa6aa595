//! A proxy in front of the server that can lose a reply.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::Server;

pub struct Relay {
    pub url: String,
    loses_a_reply: Arc<AtomicBool>,
}

impl Relay {
    pub fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { url: format!("http://{}", listener.local_addr().unwrap()), loses_a_reply: Arc::default() };
        let (target, loses) = (server.url.trim_start_matches("http://").to_owned(), relay.loses_a_reply.clone());
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(&target) else { continue };
                let (mut from, mut to, loses) = (near.try_clone().unwrap(), far.try_clone().unwrap(), loses.clone());
                thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write)));
                thread::spawn(move || (pass_replies(&far, &near, &loses), near.shutdown(Shutdown::Both)));
            }
        });
        relay
    }

    /// The next reply about a request is lost, as if the server had died just after its commit.
    pub fn lose_a_reply(&self) {
        self.loses_a_reply.store(true, Ordering::SeqCst);
    }

    pub fn has_lost_it(&self) -> bool {
        !self.loses_a_reply.load(Ordering::SeqCst)
    }
}

fn pass_replies(mut far: &TcpStream, mut near: &TcpStream, loses: &AtomicBool) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    loop {
        let length = far.read(&mut buffer)?;
        let is_about_a_request = String::from_utf8_lossy(&buffer[..length]).contains("waiting_for");
        if length == 0 || (is_about_a_request && loses.swap(false, Ordering::SeqCst)) {
            return Ok(());
        }
        near.write_all(&buffer[..length])?;
    }
}
