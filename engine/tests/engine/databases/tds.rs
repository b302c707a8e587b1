//! A stand-in for SQL Server that speaks its protocol, notes each request's SQL, and answers as a test tells it to.

use std::{
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

const BATCH: u8 = 1;
const ATTENTION: u8 = 6;
const LOGIN: u8 = 16;
const PRELOGIN: u8 = 18;

/// Chinese_PRC_CI_AS, whose code page is GBK.
pub const COLLATION: [u8; 5] = [0x04, 0x08, 0xd0, 0, 0];

pub struct StandIn {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl StandIn {
    /// `answer` gives the tokens for a request's SQL, or none to leave it waiting.
    pub fn start(answer: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stand_in = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = stand_in.requests.clone();
        let answer = Arc::new(answer);
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let requests = requests.clone();
                let answer = answer.clone();
                std::thread::spawn(move || serve(socket, &requests, &*answer));
            }
        });
        stand_in
    }

    /// All but the questions about the server and its catalog.
    pub fn requests(&self) -> Vec<String> {
        let all = self.requests.lock().unwrap();
        all.iter().filter(|sql| !sql.contains("SERVERPROPERTY") && !sql.contains("sys.")).cloned().collect()
    }
}

fn serve(
    mut socket: TcpStream,
    requests: &Mutex<Vec<String>>,
    answer: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> io::Result<()> {
    loop {
        let reply = match receive(&mut socket)? {
            // It has no TLS, and hangs up on a handshake.
            (PRELOGIN, body) if body[0] != 0 => return Ok(()),
            (PRELOGIN, _) => Some(vec![0, 0, 11, 0, 6, 1, 0, 17, 0, 1, 0xff, 15, 0, 0, 0, 0, 0, 2]),
            (LOGIN, _) => Some([&[0xad, 10, 0, 1, 0x74, 0, 0, 4, 0, 15, 0, 0, 0][..], &done(0)].concat()),
            (ATTENTION, _) => {
                requests.lock().unwrap().push("attention".into());
                Some(done(0x20))
            }
            (kind, body) => {
                let sql = sql(kind, &body[u32::from_le_bytes(body[..4].try_into().unwrap()) as usize..]);
                requests.lock().unwrap().push(sql.clone());
                let version = || result(&[nvarchar("v")], &[vec![text("15.0.2000.5")]]);
                if sql.contains("SERVERPROPERTY") { Some(version()) } else { answer(&sql) }
                    .map(|tokens| [tokens, done(0)].concat())
            }
        };
        if let Some(reply) = reply {
            socket
                .write_all(&[&[4, 1][..], &(reply.len() as u16 + 8).to_be_bytes(), &[0, 0, 1, 0], &reply].concat())?;
        }
    }
}

fn receive(socket: &mut TcpStream) -> io::Result<(u8, Vec<u8>)> {
    let mut header = [0; 8];
    let mut body = Vec::new();
    while header[1] & 1 == 0 {
        socket.read_exact(&mut header)?;
        socket.take(u64::from(u16::from_be_bytes([header[2], header[3]])) - 8).read_to_end(&mut body)?;
    }
    Ok((header[0], body))
}

/// A batch is all SQL. A call of `sp_executesql` has it as its first parameter, whole or as one chunk.
fn sql(kind: u8, body: &[u8]) -> String {
    let bytes = match (kind, body.get(8 + 2 * usize::from(*body.get(6).unwrap_or(&0))..)) {
        (BATCH, _) | (_, None) => body,
        (_, Some([_, 0xff, 0xff, rest @ ..])) => {
            &rest[17..][..u32::from_le_bytes(rest[13..17].try_into().unwrap()) as usize]
        }
        (_, Some(rest)) => &rest[10..][..usize::from(u16::from_le_bytes([rest[8], rest[9]]))],
    };
    String::from_utf16(&Vec::from_iter(bytes.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])))).unwrap()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn done(status: u8) -> Vec<u8> {
    [&[0xfd, status][..], &[0; 11]].concat()
}

/// A nullable column, by the bytes of its type.
pub fn column(name: &str, kind: &[u8]) -> Vec<u8> {
    [&[0, 0, 0, 0, 1, 0], kind, &[name.len() as u8], &wide(name)].concat()
}

pub fn bigint(name: &str) -> Vec<u8> {
    column(name, &[0x26, 8])
}

pub fn nvarchar(name: &str) -> Vec<u8> {
    column(name, &[&[0xe7, 100, 0][..], &COLLATION].concat())
}

pub fn number(value: i64) -> Vec<u8> {
    [&[8][..], &value.to_le_bytes()].concat()
}

pub fn text(value: &str) -> Vec<u8> {
    [&(wide(value).len() as u16).to_le_bytes()[..], &wide(value)].concat()
}

pub fn result(columns: &[Vec<u8>], rows: &[Vec<Vec<u8>>]) -> Vec<u8> {
    let rows = rows.iter().flat_map(|cells| [vec![0xd1], cells.concat()].concat());
    [vec![0x81, columns.len() as u8, 0], columns.concat(), rows.collect(), done(1)].concat()
}

pub fn error(code: u32, message: &str) -> Vec<u8> {
    let body = [&code.to_le_bytes()[..], &[1, 16, message.len() as u8, 0], &wide(message), &[0; 6]].concat();
    [&[0xaa][..], &(body.len() as u16).to_le_bytes(), &body].concat()
}
