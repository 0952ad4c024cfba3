//! Frames. The input's first byte chooses the kind of message, and the rest is a frame's body.

#![no_main]

use std::fmt::Debug;
use std::io::{self, Read, Write};
use std::sync::LazyLock;

use cdir_protocol::{Channel, FrameError, Open, Question, Reply, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;

const LIMIT: usize = 1 << 20;

static HELLO: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut silent = Peer::default();
    assert!(matches!(Channel::open(&mut silent), Err(FrameError::Closed)));
    silent.heard
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((kind, body)) = input.split_first() else { return };
    match kind % 4 {
        0 => check::<Question>(body),
        1 => check::<Request>(body),
        2 => check::<Reply>(body),
        _ => check::<Open>(body),
    }
});

fn check<T: Serialize + DeserializeOwned + Debug>(body: &[u8]) {
    // Here the input also chooses the length.
    _ = receive::<T>(body);

    let frame = [&u32::try_from(body.len()).unwrap().to_le_bytes(), body].concat();
    assert!(matches!(receive::<T>(&frame[..frame.len() - 1]).0, Err(FrameError::Closed)), "a cut frame was read");
    let (message, unread) = receive::<T>(&[&frame[..], b"next"].concat());
    assert_eq!(unread, b"next", "a frame is read to its end and no further");

    let Ok(message) = message else { return };
    let sent = send(&message);
    let again = receive::<T>(&sent).0.expect("what was sent can be received");
    assert_eq!(format!("{again:?}"), format!("{message:?}"));
    assert_eq!(send(&again), sent);
}

/// Also the bytes that were left unread.
fn receive<T: DeserializeOwned>(bytes: &[u8]) -> (Result<T, FrameError>, Vec<u8>) {
    let said = [&HELLO, bytes].concat();
    let mut peer = Peer { says: &said, heard: Vec::new() };
    let message = Channel::open(&mut peer).unwrap().receive_within(LIMIT);
    (message, peer.says.into())
}

fn send(message: &impl Serialize) -> Vec<u8> {
    let mut peer = Peer { says: &HELLO, heard: Vec::new() };
    Channel::open(&mut peer).unwrap().send(message).expect("what was received can be sent");
    peer.heard.split_off(HELLO.len())
}

#[derive(Default)]
struct Peer<'a> {
    says: &'a [u8],
    heard: Vec<u8>,
}

impl Read for Peer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.says.read(buffer)
    }
}

impl Write for Peer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.heard.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
