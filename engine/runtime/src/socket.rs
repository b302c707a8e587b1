//! Rows from one member of a cluster to another.
//!
//! The writer listens. The reader connects, and sends a greeting with the run's token. Then comes one Arrow IPC stream,
//! with the fields in its metadata, and a closing word: without that a writer that died would look like one that ended.

use std::{
    fmt::Display,
    io::{self, BufReader, BufWriter, Read, Write},
    net::{Shutdown, TcpListener, TcpStream, ToSocketAddrs},
    sync::Arc,
    time::{Duration, Instant},
};

use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use samovar_document::Element;
use samovar_values::{Batch, Layout};
use subtle::ConstantTimeEq;

use crate::{Error, OrExplain, Result, Scope, Stop, StopGuard, arrow, read_row_meta, write_row_meta};

/// The variable whose value is the token.
pub const CLUSTER_RUN_ID: &str = "Internal.Cluster.Run.ID";
const CLOSING: &[u8; 8] = b"all sent";
const FIELDS_KEY: &str = "row-meta";
/// The members are started one after another.
const WAIT_FOR_READER: Duration = Duration::from_secs(300);
const WAIT_FOR_WRITER: Duration = Duration::from_secs(30);
const WAIT_FOR_AN_ANSWER: Duration = Duration::from_secs(2);
const TRY_EVERY: Duration = Duration::from_millis(10);
const BUFFER_BYTES: std::ops::RangeInclusive<usize> = 8 << 10..=16 << 20;

/// What the two ends of a socket agree on.
#[derive(Clone, Debug)]
pub struct RowSocket {
    /// The writer's. When a writer does not know it, it is empty.
    host: String,
    port: u16,
    buffer_bytes: usize,
    is_compressed: bool,
    greeting: Vec<u8>,
}

impl RowSocket {
    /// The texts may hold variables.
    pub fn new(scope: &Scope, host: &str, port: &str, buffer_size: &str, is_compressed: bool) -> Result<Self> {
        let token = scope.variables().get(CLUSTER_RUN_ID).filter(|token| !token.is_empty()).ok_or_else(|| {
            Error::new(format_args!("both ends of a socket need the same secret in the variable {CLUSTER_RUN_ID}"))
        })?;
        let port = scope.resolve(port);
        let buffer_bytes = scope.resolve_number("the buffer size", buffer_size)?.unwrap_or(0).max(0) as usize;
        Ok(Self {
            host: scope.resolve(host),
            port: port.trim().parse().map_err(|_| Error::new(format_args!("[{port}] is not a port")))?,
            buffer_bytes: buffer_bytes.clamp(*BUFFER_BYTES.start(), *BUFFER_BYTES.end()),
            is_compressed,
            greeting: format!("samovar-rows-1 {token}\n").into(),
        })
    }

    /// On loopback if the reader looks there, and otherwise on all interfaces: the name may be that of a router.
    pub fn listen(self) -> Result<RowWriter> {
        let named = (self.host.as_str(), self.port).to_socket_addrs().ok().and_then(|mut found| found.next());
        let address = named.filter(|named| named.ip().is_loopback()).unwrap_or(([0; 4], self.port).into());
        let listener = TcpListener::bind(address).and_then(|it| it.set_nonblocking(true).map(|()| it));
        Ok(RowWriter { listener: listener.or_explain(|| format!("cannot listen on {address}"))?, socket: self })
    }

    /// Gives `sink` a batch without rows that names the fields, if the writer knows them, and then the rows.
    pub fn read(&self, stop: &Stop, sink: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        let read = || {
            let mut stream = retrying(WAIT_FOR_WRITER, stop, || self.connect())?;
            let _wake_on_stop = shut_on_stop(&stream, stop)?;
            stream.write_all(&self.greeting).map_err(broken)?;
            let bytes = BufReader::with_capacity(self.buffer_bytes, stream);
            if self.is_compressed { receive(GzDecoder::new(bytes), sink) } else { receive(bytes, sink) }
        };
        let result = read().or_explain(|| format!("cannot read rows from {}:{}", self.host, self.port));
        result.or_else(|error| stop.check().and(Err(error)))
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let mut last = Err(io::ErrorKind::NotFound.into());
        for address in (self.host.as_str(), self.port).to_socket_addrs()? {
            last = last.or_else(|_: io::Error| TcpStream::connect_timeout(&address, WAIT_FOR_AN_ANSWER));
        }
        last
    }
}

/// A port that waits for its one reader.
pub struct RowWriter {
    socket: RowSocket,
    listener: TcpListener,
}

impl RowWriter {
    /// Sends each batch as soon as `next` gives it. `layout` has no fields when they are unknown.
    pub fn write(self, layout: &Layout, stop: &Stop, next: impl FnMut() -> Result<Option<Batch>>) -> Result<()> {
        let Self { socket, listener } = self;
        let write = || {
            let stream = retrying(WAIT_FOR_READER, stop, || accept(&listener, &socket.greeting))?;
            drop(listener);
            let _wake_on_stop = shut_on_stop(&stream, stop)?;
            let bytes = BufWriter::with_capacity(socket.buffer_bytes, stream);
            let mut bytes = match socket.is_compressed {
                true => send(GzEncoder::new(bytes, Compression::fast()), layout, next)?.finish().map_err(broken)?,
                false => send(bytes, layout, next)?,
            };
            bytes.flush().map_err(broken)
        };
        let result = write().or_explain(|| format!("cannot send rows through port {}", socket.port));
        result.or_else(|error| stop.check().and(Err(error)))
    }
}

fn accept(listener: &TcpListener, greeting: &[u8]) -> io::Result<TcpStream> {
    let (mut stream, _) = listener.accept().map_err(|_| io::Error::other("no reader has come"))?;
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(WAIT_FOR_AN_ANSWER))?;
    let mut heard = vec![0; greeting.len()];
    if stream.read_exact(&mut heard).is_err() || !bool::from(heard.ct_eq(greeting)) {
        return Err(io::Error::other("no reader has come with this run's token"));
    }
    stream.set_nodelay(true).map(|()| stream)
}

fn retrying<T>(time_limit: Duration, stop: &Stop, mut attempt: impl FnMut() -> io::Result<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match attempt() {
            Err(_) if began.elapsed() < time_limit => stop.sleep(TRY_EVERY)?,
            result => return result.or_explain(|| format!("after {} s", time_limit.as_secs())),
        }
    }
}

fn shut_on_stop(stream: &TcpStream, stop: &Stop) -> Result<StopGuard> {
    let stream = stream.try_clone().map_err(broken)?;
    Ok(stop.on_stop(move || _ = stream.shutdown(Shutdown::Both)))
}

/// A batch with its fields, as bytes that stand alone.
pub fn encode_batch(batch: &Batch) -> Result<Vec<u8>> {
    let mut rows = Some(batch.clone());
    send(Vec::new(), batch.layout(), || Ok(rows.take()))
}

pub fn decode_batch(bytes: &[u8]) -> Result<Batch> {
    let mut last = None;
    receive(bytes, |batch| {
        last = Some(batch);
        Ok(())
    })?;
    last.ok_or_else(|| Error::new("the bytes hold no batch"))
}

fn send<W: Write>(bytes: W, layout: &Layout, mut next: impl FnMut() -> Result<Option<Batch>>) -> Result<W> {
    let fields = std::collections::HashMap::from([(FIELDS_KEY.to_owned(), write_row_meta(layout).to_xml())]);
    let schema = Arc::new(arrow::schema(layout).with_metadata(fields));
    let mut stream = StreamWriter::try_new(bytes, &schema).map_err(broken)?;
    stream.flush().map_err(broken)?;
    while let Some(batch) = next()? {
        stream.write(&arrow::to_record(&batch, &schema).map_err(Error::new)?).map_err(broken)?;
        stream.flush().map_err(broken)?;
    }
    let mut bytes = stream.into_inner().map_err(broken)?;
    bytes.write_all(CLOSING).map_err(broken).map(|()| bytes)
}

fn receive(mut bytes: impl Read, mut sink: impl FnMut(Batch) -> Result<()>) -> Result<()> {
    let stream = StreamReader::try_new(&mut bytes, None).map_err(broken)?;
    let schema = stream.schema();
    let fields = schema.metadata().get(FIELDS_KEY).and_then(|xml| Element::parse(xml.as_bytes()).ok());
    let layout = read_row_meta(&fields.unwrap_or_default())?;
    if arrow::schema(&layout).fields() != schema.fields() {
        return Err(Error::new("the rows do not fit their fields; run the same release on every member"));
    }
    if !layout.is_empty() {
        sink(Batch::nulls(&layout, 0))?;
    }
    for record in stream {
        sink(arrow::from_record(&record.map_err(broken)?, &layout))?;
    }
    let mut closing = [0; CLOSING.len()];
    bytes.read_exact(&mut closing).map_err(broken)?;
    if &closing == CLOSING { Ok(()) } else { Err(broken("it sent something else")) }
}

fn broken(cause: impl Display) -> Error {
    Error::new(format_args!("the other end has failed or gone ({cause})"))
}
