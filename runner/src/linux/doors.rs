//! The ways through a sandbox's wall: the proxy's listener, granted ports and sockets, and published ports.
//!
//! A socket stays in the network namespace where it was made. So listeners are made inside and handed to the keeper,
//! which carries their connections across. Without a namespace, the broker asks [`Doors`] what to let through.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use nix::sys::stat::fstat;
use serde::{Deserialize, Serialize};

use super::enter::Progress;
use super::listeners::Target;
use super::plan::Plan;
use super::sys;
use crate::channel::Channel;
use crate::error::Step;
use crate::helper::quit;
use crate::layout::Layout;
use crate::{Error, Network, Reach, Result};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// Each takes two threads and two descriptors. More wait their turn.
const MAX_RELAYS: usize = 256;
/// How long a command's last bytes have to get across once it has ended.
const DRAIN: Duration = Duration::from_millis(500);

/// What a descriptor from inside is for.
#[derive(Serialize, Deserialize)]
pub enum Door {
    Proxy,
    HostPort(u16),
    /// A channel to the process that connects to published ports.
    Dialler,
}

/// Run by the sandbox's first process. Returns the proxy's address, if there is one.
pub fn make(network: &Network, plan: Plan, keeper: &Channel) -> Result<Option<SocketAddr>> {
    let hand_out = |door, listener: &TcpListener| {
        keeper.send_with(&Progress::Door(door), &[listener.as_fd()]).step("hand a listener to the keeper")
    };
    for &port in network.host_ports.iter().filter(|_| plan.private_network()) {
        for listener in listen(port).step(format_args!("stand in for the host's port {port}"))? {
            hand_out(Door::HostPort(port), &listener)?;
        }
    }
    if network.reach != Reach::Proxy {
        return Ok(None);
    }
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).step("listen for the proxy")?;
    hand_out(Door::Proxy, &listener)?;
    listener.local_addr().map(Some).step("listen for the proxy")
}

/// The dialler's whole life: it answers each port with a connection to it, or with none.
pub fn be_dialler(keeper: &Channel) -> ! {
    while let Ok(port) = keeper.receive() {
        let stream = dial(port).ok();
        if keeper.send_with(&(), stream.as_ref().map(AsFd::as_fd).as_slice()).is_err() {
            break;
        }
    }
    quit(0)
}

/// The keeper's side.
pub struct Doors {
    network: Network,
    /// Held open, so that no other file can take their inode numbers.
    sockets: Vec<OwnedFd>,
    reached: Mutex<BTreeSet<u16>>,
    relays: Mutex<usize>,
    relay_ended: Condvar,
}

impl Doors {
    pub fn new(network: &Network, layout: &Layout) -> Result<Arc<Self>> {
        if let Some(port) = network.published_ports.iter().find(|port| network.host_ports.contains(port)) {
            return Err(Error::Refused(format!("port {port} cannot be both the host's and published; drop one")));
        }
        let open = |path| sys::open_exactly(path).step(format_args!("grant the socket {path:?}"));
        Ok(Arc::new(Self {
            network: network.clone(),
            sockets: layout.sockets.iter().map(|path| open(path)).collect::<Result<_>>()?,
            reached: Mutex::default(),
            relays: Mutex::default(),
            relay_ended: Condvar::new(),
        }))
    }

    pub fn is_open(&self) -> bool {
        self.network.reach == Reach::Open
    }

    /// Whether `target` is a port or socket of the host that was granted. Such a port is noted as reached.
    pub fn admit(&self, target: &Target) -> bool {
        match *target {
            Target::Tcp(address) => {
                let granted = LOOPBACK.contains(&address.ip()) && self.network.host_ports.contains(&address.port());
                if granted {
                    self.note(address.port());
                }
                granted
            }
            Target::File { device, inode } => {
                self.sockets.iter().flat_map(fstat).any(|file| (file.st_dev, file.st_ino) == (device, inode))
            }
            Target::Abstract(_) => false,
        }
    }

    pub fn lead_to_host(self: &Arc<Self>, port: u16, inside: OwnedFd) -> Result<()> {
        let doors = Arc::clone(self);
        self.relay(inside.into(), move || {
            doors.note(port);
            dial(port).ok()
        })
    }

    pub fn publish(self: &Arc<Self>, listeners: Vec<(u16, TcpListener)>, dialler: Channel) -> Result<()> {
        let dialler = Arc::new(Mutex::new(dialler));
        listeners.into_iter().try_for_each(|(port, listener)| {
            let dialler = Arc::clone(&dialler);
            self.relay(listener, move || {
                let dialler = dialler.lock().unwrap_or_else(PoisonError::into_inner);
                dialler.send(&port).ok()?;
                dialler.receive_with::<()>().ok()?.1.pop().map(TcpStream::from)
            })
        })
    }

    /// Call this once the sandbox is empty. Returns the host's ports that the command connected to.
    pub fn close(&self) -> Vec<u16> {
        let relays = self.relays.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.relay_ended.wait_timeout_while(relays, DRAIN, |relays| *relays > 0));
        self.reached.lock().unwrap_or_else(PoisonError::into_inner).iter().copied().collect()
    }

    fn note(&self, port: u16) {
        self.reached.lock().unwrap_or_else(PoisonError::into_inner).insert(port);
    }

    /// Joins each connection at `listener` to a new one from `connect`.
    fn relay(
        self: &Arc<Self>,
        listener: TcpListener,
        connect: impl Fn() -> Option<TcpStream> + Send + 'static,
    ) -> Result<()> {
        let doors = Arc::clone(self);
        let serve = move || {
            for near in listener.incoming() {
                let Ok(near) = near else {
                    // Out of descriptors, most likely, until a relay ends.
                    thread::sleep(Duration::from_millis(50));
                    continue;
                };
                let turn = Turn::wait(&doors);
                if let Some(far) = connect() {
                    // With no thread to be had, both ends close.
                    let _ = thread::Builder::new().spawn(move || join(&near, &far, turn));
                }
            }
        };
        thread::Builder::new().spawn(serve).map(drop).step("start relaying a port")
    }
}

/// One of the [`MAX_RELAYS`].
struct Turn(Arc<Doors>);

impl Turn {
    fn wait(doors: &Arc<Doors>) -> Self {
        let relays = doors.relays.lock().unwrap_or_else(PoisonError::into_inner);
        let free = doors.relay_ended.wait_while(relays, |relays| *relays >= MAX_RELAYS);
        *free.unwrap_or_else(PoisonError::into_inner) += 1;
        Self(Arc::clone(doors))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *self.0.relays.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        self.0.relay_ended.notify_all();
    }
}

fn join(near: &TcpStream, far: &TcpStream, _turn: Turn) {
    let carry = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let how = if io::copy(&mut from, &mut to).is_ok() { Shutdown::Write } else { Shutdown::Both };
        let _ = to.shutdown(how);
    };
    thread::scope(|scope| {
        if thread::Builder::new().spawn_scoped(scope, || carry(far, near)).is_ok() {
            carry(near, far);
        }
    });
}

/// Takes the published ports on the host, before anything runs.
pub fn reserve(network: &Network, plan: Plan) -> Result<Vec<(u16, TcpListener)>> {
    let mut reserved = Vec::new();
    for &port in network.published_ports.iter().filter(|_| plan.private_network()) {
        let listeners = listen(port).step(format_args!("publish port {port}"))?;
        reserved.extend(listeners.into_iter().map(|listener| (port, listener)));
    }
    Ok(reserved)
}

/// Listens on both loopback addresses, or on one where there is no IPv6.
fn listen(port: u16) -> io::Result<Vec<TcpListener>> {
    let [first, second] = LOOPBACK.map(|address| TcpListener::bind((address, port)));
    Ok([first?].into_iter().chain(second.ok()).collect())
}

fn dial(port: u16) -> io::Result<TcpStream> {
    TcpStream::connect(&LOOPBACK.map(|address| SocketAddr::new(address, port))[..])
}
