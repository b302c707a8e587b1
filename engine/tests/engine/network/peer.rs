//! Starting a server in a folder of its own, and ending it with the test.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    net::{TcpListener, TcpStream},
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
};

use tempfile::TempDir;

use crate::job_builder::wait_until;

pub struct Peer {
    pub port: u16,
    folder: TempDir,
    processes: Arc<Mutex<Vec<Child>>>,
}

impl Peer {
    pub fn new() -> Self {
        Self { port: 0, folder: tempfile::tempdir().unwrap(), processes: Arc::default() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `text` with `{here}` for the folder and `{port}` for the port.
    pub fn fill(&self, text: &str) -> String {
        text.replace("{here}", &self.folder.path().to_string_lossy()).replace("{port}", &self.port.to_string())
    }

    /// Runs a shell command in the folder, and gives its output.
    pub fn shell(&self, script: &str) -> String {
        let done = command(&self.fill(script), self.folder.path()).stderr(Stdio::piped()).output().unwrap();
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    /// Makes `server.pem` and `server.key`, which sign themselves.
    pub fn with_certificate(self) -> Self {
        self.shell(
            "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -keyout server.key -out server.pem",
        );
        self
    }

    /// Starts a server whose first line of output ends in its port.
    pub fn announcing(mut self, script: &str) -> Self {
        let mut process =
            command(&self.fill(&format!("exec {script}")), self.folder.path()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        self.processes.lock().unwrap().push(process);
        let port = line.trim().rsplit(':').next().and_then(|port| port.parse().ok());
        self.port = port.unwrap_or_else(|| panic!("{script} did not start: {line}{}", self.read("peer.log")));
        self
    }

    /// One of the servers in `tests/peers`, with Debian's Python and its packages.
    pub fn script(self, words: &str) -> Self {
        self.announcing(&format!("/usr/bin/python3 {}/../tests/peers/{words}", env!("CARGO_MANIFEST_DIR")))
    }

    /// Starts the server once for each connection, as inetd does, so that no other test can take its port.
    pub fn for_each_connection(mut self, script: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        self.port = listener.local_addr().unwrap().port();
        let script = self.fill(&format!("exec {script}"));
        let folder = self.path("");
        let processes = self.processes.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().map(|socket| OwnedFd::from(socket.unwrap())) {
                let process = command(&script, &folder).stdin(socket.try_clone().unwrap()).stdout(socket).spawn();
                processes.lock().unwrap().push(process.unwrap());
            }
        });
        self
    }

    /// Starts a server on a port that was free a moment ago, and on another if it ends at once.
    pub fn listening(mut self, script: &str) -> Self {
        for _ in 0..5 {
            self.port = free_port();
            self.processes.lock().unwrap().push(command(&self.fill(script), self.folder.path()).spawn().unwrap());
            let has_ended = || self.processes.lock().unwrap().last_mut().unwrap().try_wait().unwrap().is_some();
            wait_until("the server listens", || has_ended() || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
            if !has_ended() {
                return self;
            }
        }
        panic!("{script} did not start: {}", self.read("peer.log"));
    }
}

/// Below the range that the system hands out, so that no other test's connection takes it.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| rand::random_range(10_000..22_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

fn command(script: &str, folder: &Path) -> Command {
    let mut command = Command::new("sh");
    let log = File::options().create(true).append(true).open(folder.join("peer.log")).unwrap();
    command.args(["-c", &format!("PATH=$PATH:/usr/sbin; {script}")]).current_dir(folder);
    command.stdin(Stdio::null()).stderr(log.try_clone().unwrap()).stdout(if script.contains("exec ") {
        log.into()
    } else {
        Stdio::piped()
    });
    command
}

impl Drop for Peer {
    fn drop(&mut self) {
        for process in self.processes.lock().unwrap().iter_mut() {
            _ = process.kill();
            _ = process.wait();
        }
        if std::thread::panicking() {
            eprintln!("{}", std::fs::read_to_string(self.path("peer.log")).unwrap_or_default());
        }
    }
}

/// Tinyproxy, for the user `etl` with the password `word`.
pub fn http_proxy() -> Peer {
    Peer::new()
        .listening("printf 'Port {port}\\nListen 127.0.0.1\\nBasicAuth etl word\\n' > conf; exec tinyproxy -d -c conf")
}

/// MicroSocks, with the same login.
pub fn socks_proxy() -> Peer {
    Peer::new().listening("exec microsocks -i 127.0.0.1 -p {port} -u etl -P word")
}
