//! How the runner's messages become bytes. serde refuses a path that is not UTF-8, so paths travel as OS strings.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Far above what the kernel allows for arguments and environment together.
pub const MAX_MESSAGE: usize = 64 << 20;

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    bincode::serde::encode_to_vec(message, bincode::config::standard()).map_err(io::Error::other)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    let config = bincode::config::standard().with_limit::<MAX_MESSAGE>();
    bincode::serde::decode_from_slice(bytes, config).map(|(message, _)| message).map_err(io::Error::other)
}

pub mod path {
    use super::*;

    pub fn serialize<S: Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(out)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(input).map(PathBuf::from)
    }
}

pub mod paths {
    use super::*;

    pub fn serialize<S: Serializer>(paths: &[PathBuf], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(paths.iter().map(|path| path.as_os_str()))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::<OsString>::deserialize(input)?.into_iter().map(PathBuf::from).collect())
    }
}

pub mod by_path {
    use super::*;

    pub fn serialize<S: Serializer, V: Serialize>(map: &BTreeMap<PathBuf, V>, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(map.iter().map(|(path, value)| (path.as_os_str(), value)))
    }

    pub fn deserialize<'a, D: Deserializer<'a>, V: Deserialize<'a>>(
        input: D,
    ) -> Result<BTreeMap<PathBuf, V>, D::Error> {
        Ok(Vec::<(OsString, V)>::deserialize(input)?.into_iter().map(|(path, value)| (path.into(), value)).collect())
    }
}
