//! What the work reaches once it is given a network. Every server here is the test's own, on loopback.
//!
//! Clients go to `127.0.0.1` directly, so a server at `127.0.0.2` is the one that they ask the proxy for.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::json;

use crate::scene::{Outcome, Scene, each_setting, each_tier, need};

const CURL: &str = "curl -sS --max-time 20";
const SERVED: &str = "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nserved\n";

/// Answers every request, on kept-alive connections and inside tunnels too, and keeps each line that it heard.
struct Server {
    address: String,
    port: u16,
    heard: Arc<Mutex<String>>,
}

impl Server {
    fn at(host: &str) -> Self {
        Self::answering(host, SERVED)
    }

    fn answering(host: &str, answer: &'static str) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let (address, heard) = (listener.local_addr().unwrap(), Arc::new(Mutex::new(String::new())));
        let log = Arc::clone(&heard);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let log = Arc::clone(&log);
                thread::spawn(move || converse(&stream, answer, &log));
            }
        });
        Self { address: address.to_string(), port: address.port(), heard }
    }

    fn heard(&self) -> String {
        self.heard.lock().unwrap().clone()
    }
}

fn converse(mut stream: &TcpStream, answer: &str, log: &Mutex<String>) {
    let mut head = String::new();
    for line in BufReader::new(stream).lines().map_while(Result::ok) {
        log.lock().unwrap().push_str(&format!("{line}\n"));
        head += &line;
        // A chunked body ends in an empty line too.
        if !line.is_empty() || head.contains("chunked") && !head.ends_with('0') {
            continue;
        }
        let tunnel = head.starts_with("CONNECT") && answer == SERVED;
        let _ = stream.write_all(if tunnel { "HTTP/1.1 200 OK\r\n\r\n" } else { answer }.as_bytes());
        if std::mem::take(&mut head).contains("Connection: close") {
            return;
        }
    }
}

fn granted(scene: &Scene, flags: &str, script: &str) -> Outcome {
    let flags: Vec<&str> = flags.split(' ').collect();
    scene.cdir(&[&["sandbox"], &flags[..], &["--", "sh", "-ec", script]].concat())
}

#[test]
fn only_listed_hosts_are_reached() {
    if !need("curl") {
        return;
    }
    each_setting(|scene| {
        let (listed, other) = (Server::at("127.0.0.2"), Server::at("127.0.0.2"));
        let (yes, no) = (&listed.address, &other.address);
        let script = format!(
            "{CURL} http://{yes}/; {CURL} -p http://{yes}/; {CURL} http://{no}/; {CURL} -p http://{no}/ || echo no tunnel
             {CURL} --noproxy '*' http://{no}/ || echo not directly; {CURL} http://other.invalid/"
        );
        scene.each_kernel(|| {
            granted(scene, &format!("--allow-host {yes}"), &script)
                .exits(0)
                .says("served\nserved\ncdir: the sandbox refused")
                .says("no tunnel\nnot directly")
                .says(&format!("reached {yes}"))
                .says(&format!("to allow it: --allow-host {no}"))
                .says("to allow it: --allow-host other.invalid\n");
        });
        assert_eq!(other.heard(), "");
    });
}

#[test]
fn a_granted_port_and_the_commands_own_server_both_work() {
    if !need("curl") || !need("node") {
        return;
    }
    each_tier(|scene| {
        let (listed, other) = (Server::at("127.0.0.1"), Server::at("127.0.0.1"));
        let (yes, no) = (listed.port, other.port);
        let own = r#"const server = require("http").createServer((_, reply) => reply.end("own")).listen(0, async () => {
            for (const port of [process.argv[2], server.address().port])
                console.log(await (await fetch(`http://localhost:${port}`)).text());
            process.exit(0);
        })"#;
        scene.write("own.js", own);
        let script = format!("node own.js {yes}; {CURL} 127.0.0.1:{yes}; {CURL} --noproxy '' localhost:{no} || true");
        for flag in [format!("--allow-port {yes}"), format!("--allow-host localhost:{yes}")] {
            granted(scene, &flag, &script)
                .exits(0)
                .says("served\n\nown\nserved")
                .says(&format!("reached localhost:{yes}"));
        }
        assert_eq!(other.heard(), "");
    });
}

#[test]
fn the_users_proxy_is_used_and_its_password_is_not_shown() {
    if !need("curl") {
        return;
    }
    each_tier(|scene| {
        let upstream = Server::at("127.0.0.1");
        scene.env("http_proxy", format!("me:hush%21@{}", upstream.address));
        scene.env("HTTPS_PROXY", format!("http://me:hush%21@{}/", upstream.address));
        let script = format!("env; {CURL} a.b.test/x; {CURL} -p a.b.test:443; {CURL} c.test");
        granted(scene, "--allow-host *.b.test", &script).exits(0).says("served\nserved").never_says("hush");
        let heard = upstream.heard();
        assert!(heard.contains("GET http://a.b.test/x ") && heard.contains("CONNECT a.b.test:443 "), "{heard}");
        assert_eq!(heard.matches("Proxy-Authorization: Basic bWU6aHVzaCE=").count(), 2);
        assert!(!heard.contains("c.test"));
        granted(scene, "--network open", "env").exits(0).never_says("hush");

        let strict = Server::answering("127.0.0.1", "HTTP/1.1 407 No\r\nContent-Length: 4\r\n\r\nhush");
        scene.env("http_proxy", &strict.address);
        granted(scene, "--allow-host a.test", &format!("{CURL} a.test")).says("answered 407").never_says("hush");
    });
}

#[test]
fn one_connection_cannot_carry_a_request_for_a_second_host() {
    if !need("python3") {
        return;
    }
    let (scene, upstream) = (Scene::new(), Server::at("127.0.0.1"));
    scene.env("http_proxy", &upstream.address);
    let client = r#"
import os, socket
second = b"GET http://b.test/ HTTP/1.1\r\nHost: b.test\r\n\r\n"
for first in [
    b"GET http://a.test/ HTTP/1.1\r\nHost: b.test\r\nConnection: keep-alive\r\n\r\n",
    b"POST http://a.test/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n",
    b"GET http://a.test/ HTTP/1.1\r\nLong: " + b"x" * 70000,
]:
    proxy = socket.create_connection(("127.0.0.1", os.environ["http_proxy"].split(":")[-1]))
    proxy.sendall(first + second)
    print(proxy.makefile().readline().split()[1])
"#;
    scene.write("client.py", client);
    granted(&scene, "--allow-host a.test", "python3 client.py").exits(0).says("200\n200\n400");
    let heard = upstream.heard();
    assert!(heard.contains("4\nbody\n0\n") && !heard.contains("b.test"), "{heard}");
}

#[test]
fn observing_reports_the_list_to_adopt() {
    if !need("curl") {
        return;
    }
    let (scene, upstream, local) = (Scene::new(), Server::at("127.0.0.1"), Server::at("127.0.0.2"));
    scene.env("http_proxy", &upstream.address);
    scene.commit(&[("a.txt", "a")]);
    scene.lock(&["--budget-files=a.txt"]);
    let script = format!("{CURL} a.test; {CURL} b.test:8080; {CURL} {}", local.address);
    let network = &scene.run_with(&["--network=observe"], &script).json()["sandbox"]["network"];
    assert_eq!(network["reached"], json!(["a.test:80", "b.test:8080"]));
    assert_eq!(network["refused"][0]["allow"], format!("--allow-host {}", local.address));
    let line = r#"allowHosts: ["a.test", "b.test:8080"]"#;
    for format in ["--format=terminal", "--format=md"] {
        scene.cdir(&["report", &scene.id(), format]).says(line).says("it is this machine");
    }
    granted(&scene, "--network observe", &script).says(line);
    assert_eq!(local.heard(), "");
}

#[test]
fn checks_reach_the_ports_that_the_lock_grants_and_no_host() {
    if !need("curl") {
        return;
    }
    each_tier(|scene| {
        let (database, model) = (Server::at("127.0.0.1"), Server::at("127.0.0.1"));
        scene.commit(&[("a.txt", "a")]);
        let check = format!("{CURL} {} && ! {CURL} {}", database.address, model.address);
        let file = scene.draft(&["--budget-files=a.txt", "--verify-command", &check]);
        let key = format!("\nsandbox: {{allowPorts: [{}], allowHosts: ['{}']}}\n", database.port, model.address);
        scene.write(&file, scene.read(&file) + &key);
        scene.cdir(&["lock", "activate", &scene.id()]).exits(0);
        scene.run(&format!("{CURL} {} > a.txt", model.address)).verified();
        assert!(database.heard().contains("GET"));
    });
}

const DIAL: &str = r#"
import socket, sys
for name in sys.argv[1:]:
    print("refused" if socket.socket(socket.AF_UNIX).connect_ex(name.replace("@", "\0")) else "connected", end=" ")
"#;

fn host_socket(scene: &Scene, name: &str) -> (UnixListener, String) {
    let path = scene.dir.join(name);
    let listener = UnixListener::bind(&path).unwrap();
    fs::set_permissions(&path, PermissionsExt::from_mode(0o777)).unwrap();
    (listener, path.to_str().unwrap().into())
}

#[test]
fn a_granted_socket_is_reached_and_its_neighbour_is_not() {
    if !need("python3") {
        return;
    }
    each_setting(|scene| {
        let [(_one, yes), (_other, no)] = ["granted", "neighbour"].map(|name| host_socket(scene, name));
        scene.write("dial.py", DIAL);
        scene.env("SSH_AUTH_SOCK", &yes);
        scene.each_kernel(|| {
            granted(scene, &format!("--allow-socket {yes}"), &format!("python3 dial.py {yes} {no}"))
                .says("connected refused");
        });
        granted(scene, "--allow-socket ssh-agent", "python3 dial.py $SSH_AUTH_SOCK").says("connected").says("log in");
        scene.sh(&format!("ln -s {no} link"));
        granted(scene, "--allow-socket link", "true").refused("symlink");
        granted(scene, "--allow-socket dial.py", "true").refused("no socket there");
    });
}

#[test]
fn an_open_network_has_tcp_and_udp_but_not_the_hosts_unix_sockets() {
    if !need("python3") || !need("curl") {
        return;
    }
    each_setting(|scene| {
        let (tcp, udp) = (Server::at("127.0.0.1"), UdpSocket::bind("127.0.0.1:0").unwrap());
        let (_file, path) = host_socket(scene, "socket");
        let _nameless = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&path).unwrap()).unwrap();
        scene.write("dial.py", DIAL);
        let own = r#"
import os, socket, sys
# As a resolver asks its question.
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.connect(("127.0.0.1", int(sys.argv[1])))
udp.send(b"x")
server = socket.create_server(os.environ["TMPDIR"] + "/own", family=socket.AF_UNIX)
socket.socket(socket.AF_UNIX).connect(server.getsockname())
"#;
        scene.write("own.py", own);
        let port = udp.local_addr().unwrap().port();
        let script = format!("python3 own.py {port}; {CURL} localhost:{}; python3 dial.py {path} @{path}", tcp.port);
        udp.set_nonblocking(true).unwrap();
        scene.each_kernel(|| {
            granted(scene, "--network open", &script).exits(0).says("served\nrefused refused").says("network was open");
            assert_eq!(udp.recv(&mut [0]).unwrap(), 1);
        });
    });
}

#[test]
fn a_published_port_is_reached_from_the_host() {
    if !need("python3") {
        return;
    }
    each_setting(|scene| {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = format!(
            "import socket; server = socket.create_server(('127.0.0.1', {port})); server.settimeout(60)\n\
             print(flush=True); server.accept()[0].sendall(b'from inside')"
        );
        let mut command = scene.command(&scene.binary);
        command.args(["sandbox", "--publish-port", &port.to_string(), "--", "python3", "-c", &server]);
        let mut running = command.stdout(Stdio::piped()).spawn().unwrap();
        running.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let mut answer = String::new();
        TcpStream::connect(("127.0.0.1", port)).unwrap().read_to_string(&mut answer).unwrap();
        assert!(running.wait().unwrap().success());
        assert_eq!(answer, "from inside");
    });
}

#[test]
fn a_host_that_cannot_be_meant_is_refused_with_its_cause() {
    let scene = Scene::new();
    for (host, cause) in [("https://a.test/", "no scheme"), ("localhost", "add the port"), ("127.1:80", "four decimal")]
    {
        granted(&scene, &format!("--allow-host {host}"), "true").refused(cause);
    }
}
