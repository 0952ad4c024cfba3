//! Tells the sandbox's own servers from the host's, by asking the kernel who listens where (see sock_diag(7)).

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::{Mutex, PoisonError};

use nix::Result;
use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket};

use super::sys;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const HEADER: usize = size_of::<libc::nlmsghdr>();
const LISTENING: u32 = 1 << 10;
const SHOW_NAME_AND_FILE: u32 = 0b11;
const ATTRIBUTE_NAME: u16 = 0;
const ATTRIBUTE_FILE: u16 = 1;

/// The kernel's number for a socket, which it never gives to another.
type Cookie = u64;

pub enum Target {
    Tcp(SocketAddr),
    /// The name, with its leading zero.
    Abstract(Vec<u8>),
    File {
        device: u64,
        inode: u64,
    },
}

#[derive(Default)]
pub struct Listeners(Mutex<HashSet<Cookie>>);

impl Listeners {
    pub fn adopt(&self, socket: BorrowedFd) -> Result<()> {
        let cookie = Cookie::from_ne_bytes(sys::socket_option(socket, libc::SO_COOKIE)?);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(cookie);
        Ok(())
    }

    /// Whether something listens at `target`, and all that could answer there is the sandbox's own.
    pub fn would_answer(&self, target: &Target) -> Result<bool> {
        let found = match target {
            Target::Tcp(address) => tcp_listeners(*address)?,
            Target::Abstract(name) => unix_listeners(ATTRIBUTE_NAME, name)?,
            Target::File { device, inode } => {
                // The kernel reports its inner form of the device number, and the low half of the inode number.
                let device = libc::major(*device) << 20 | libc::minor(*device);
                unix_listeners(ATTRIBUTE_FILE, &[(*inode as u32).to_ne_bytes(), device.to_ne_bytes()].concat())?
            }
        };
        let own = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(!found.is_empty() && found.iter().all(|cookie| own.contains(cookie)))
    }
}

fn tcp_listeners(address: SocketAddr) -> Result<Vec<Cookie>> {
    let mut found = Vec::new();
    for family in [libc::AF_INET, libc::AF_INET6] {
        // An `inet_diag_req_v2`, answered by an `inet_diag_msg` for each socket.
        let mut request = [0; 56];
        request[..2].copy_from_slice(&[family as u8, libc::IPPROTO_TCP as u8]);
        request[4..8].copy_from_slice(&LISTENING.to_ne_bytes());
        for socket in dump(&request)? {
            let host = match family {
                libc::AF_INET => IpAddr::from(field::<4>(&socket, 8)?),
                _ => IpAddr::from(field::<16>(&socket, 8)?).to_canonical(),
            };
            if u16::from_be_bytes(field(&socket, 4)?) == address.port()
                && (host.is_unspecified() || host == address.ip())
            {
                found.push(cookie(&socket, 44)?);
            }
        }
    }
    Ok(found)
}

/// The listeners that have `value` as the attribute `kind`.
fn unix_listeners(kind: u16, value: &[u8]) -> Result<Vec<Cookie>> {
    // A `unix_diag_req`, answered by a `unix_diag_msg` and attributes for each socket.
    let mut request = [0; 24];
    request[0] = libc::AF_UNIX as u8;
    request[4..8].copy_from_slice(&LISTENING.to_ne_bytes());
    request[12..16].copy_from_slice(&SHOW_NAME_AND_FILE.to_ne_bytes());
    let mut found = Vec::new();
    for socket in dump(&request)? {
        let mut at = 16;
        while at < socket.len() {
            let length = usize::from(u16::from_ne_bytes(field(&socket, at)?));
            let content = socket.get(at + 4..at + length).ok_or(Errno::EPROTO)?;
            if u16::from_ne_bytes(field(&socket, at + 2)?) == kind && content == value {
                found.push(cookie(&socket, 8)?);
            }
            at += length.next_multiple_of(4);
        }
    }
    Ok(found)
}

/// Sends one request, and returns the body of each reply.
fn dump(request: &[u8]) -> Result<Vec<Vec<u8>>> {
    let kernel = socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkSockDiag)?;
    let length = ((HEADER + request.len()) as u32).to_ne_bytes();
    let flags = ((libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16).to_ne_bytes();
    let message = [&length[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &flags, &[0; 8], request].concat();
    send(kernel.as_raw_fd(), &message, MsgFlags::empty())?;
    let mut bodies = Vec::new();
    let mut buffer = vec![0; 32 << 10];
    loop {
        let received = recv(kernel.as_raw_fd(), &mut buffer, MsgFlags::empty())?;
        let mut rest = &buffer[..received];
        while !rest.is_empty() {
            let length = u32::from_ne_bytes(field(rest, 0)?) as usize;
            let body = rest.get(HEADER..length).ok_or(Errno::EPROTO)?;
            if u16::from_ne_bytes(field(rest, 4)?) != SOCK_DIAG_BY_FAMILY {
                // Both the end of the list and an error carry a status.
                return match i32::from_ne_bytes(field(body, 0)?) {
                    0 => Ok(bodies),
                    error => Err(Errno::from_raw(-error)),
                };
            }
            bodies.push(body.to_vec());
            rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
        }
    }
}

fn cookie(socket: &[u8], at: usize) -> Result<Cookie> {
    let half = |at| field(socket, at).map(|half| Cookie::from(u32::from_ne_bytes(half)));
    Ok(half(at)? | half(at + 4)? << 32)
}

/// The `N` bytes at `at` in one of the kernel's structures.
pub fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or(Errno::EINVAL)
}
