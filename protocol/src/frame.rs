//! Length-prefixed, bounded frames. No other module knows that they hold bincode.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use bincode::config::Config;
use serde::Serialize;
use serde::de::DeserializeOwned;

const LIMIT: usize = 128 << 20;
const LONGEST_HELLO: usize = 256;
/// Raise the last number when a message changes shape.
const HELLO: &str = concat!("cdir ", env!("CARGO_PKG_VERSION"), " protocol 2");

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("the other process has gone")]
    Closed,
    #[error("a message is larger than the limit of {} MiB", LIMIT >> 20)]
    TooLarge,
    #[error("a message is malformed: {0}")]
    Malformed(String),
    #[error("the other process speaks {0:?}, not {HELLO:?}")]
    Version(String),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for FrameError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) {
            Self::Closed
        } else {
            Self::Io(error)
        }
    }
}

pub struct Channel<S>(S);

impl<S: Read + Write> Channel<S> {
    /// Both ends state their version before anything else is decoded.
    pub fn open(stream: S) -> Result<Self, FrameError> {
        let mut channel = Self(stream);
        channel.send(&HELLO)?;
        match channel.receive_within::<String>(LONGEST_HELLO)? {
            theirs if theirs == HELLO => Ok(channel),
            theirs => Err(FrameError::Version(theirs)),
        }
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<(), FrameError> {
        let body =
            bincode::serde::encode_to_vec(message, config()).map_err(|e| FrameError::Malformed(e.to_string()))?;
        if body.len() > LIMIT {
            return Err(FrameError::TooLarge);
        }
        self.0.write_all(&(body.len() as u32).to_le_bytes())?;
        Ok(self.0.write_all(&body)?)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, FrameError> {
        self.receive_within(LIMIT)
    }

    /// For a peer that is not trusted with the whole limit.
    pub fn receive_within<T: DeserializeOwned>(&mut self, limit: usize) -> Result<T, FrameError> {
        let mut length = [0; 4];
        self.0.read_exact(&mut length)?;
        let length = u32::from_le_bytes(length) as usize;
        if length > limit {
            return Err(FrameError::TooLarge);
        }
        let mut body = vec![0; length];
        self.0.read_exact(&mut body)?;
        match bincode::serde::decode_from_slice(&body, config()) {
            Ok((message, used)) if used == length => Ok(message),
            Ok(_) => Err(FrameError::Malformed("bytes are left over".into())),
            Err(error) => Err(FrameError::Malformed(error.to_string())),
        }
    }
}

impl Channel<UnixStream> {
    /// A second handle, for use while the first is idle.
    pub fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }
}

fn config() -> impl Config {
    bincode::config::standard().with_limit::<LIMIT>()
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;
    use std::os::unix::net::UnixStream;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Request;

    #[test]
    fn another_version_is_refused() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let mut theirs = Channel(theirs);
        theirs.send(&"cdir 0.1.0 protocol 0").unwrap();
        assert!(matches!(Channel::open(ours), Err(FrameError::Version(_))));
    }

    #[test]
    fn an_oversized_frame_is_refused_before_it_is_read() {
        let received = Channel(Cursor::new(u32::MAX.to_le_bytes().to_vec())).receive::<Request>();
        assert!(matches!(received, Err(FrameError::TooLarge)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_message_arrives_whole_or_not_at_all(message: Vec<String>, cut: prop::sample::Index) {
            let mut sent = Channel(Cursor::new(Vec::new()));
            sent.send(&message).unwrap();
            let bytes = sent.0.into_inner();
            let receive = |bytes: &[u8]| Channel(Cursor::new(bytes.to_vec())).receive::<Vec<String>>();
            prop_assert_eq!(receive(&bytes).unwrap(), message);
            prop_assert!(matches!(receive(&bytes[..cut.index(bytes.len())]), Err(FrameError::Closed)));
        }
    }
}
