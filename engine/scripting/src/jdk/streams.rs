//! The streams, readers and writers over local files and over bytes.

use std::{
    cell::{Cell, RefCell},
    fs::{self, OpenOptions},
    io::{BufRead, BufReader, BufWriter, Read, Seek, Write},
};

use samovar_values::Charset;

use super::{Bytes, Call, Class, Java, LINE_END, Object, Try, files::open, heap::Counted, ok};

pub(super) static CLASSES: &[&Class] = &[&INPUT, &OUTPUT, &BYTES_OUTPUT];

struct Input {
    file: RefCell<BufReader<fs::File>>,
    charset: Cell<Charset>,
}

impl Object for Input {
    fn class(&self) -> &'static Class {
        &INPUT
    }
}

struct Output {
    file: RefCell<BufWriter<fs::File>>,
    charset: Cell<Charset>,
}

impl Object for Output {
    fn class(&self) -> &'static Class {
        &OUTPUT
    }
}

/// A stream that wraps another is that one, perhaps with a character set.
fn wrapping(call: &Call, charset: &Cell<Charset>) -> Try<Java> {
    if matches!(call.args.get(1), Some(Java::Str(_))) {
        charset.set(call.charset(1)?);
    }
    call.arg(0).cloned()
}

static INPUT: Class = Class {
    name: "java.io.FileInputStream",
    aliases: &[
        "java.io.BufferedInputStream",
        "java.io.InputStreamReader",
        "java.io.FileReader",
        "java.io.BufferedReader",
    ],
    supertypes: &["InputStream", "Reader"],
    new: Some(new_input),
    methods: &[
        ("available", |call| {
            let mut file = call.own::<Input>()?.file.borrow_mut();
            ok((file.get_ref().metadata()?.len() - file.stream_position()?).min(i32::MAX as u64) as i32)
        }),
        ("read", read),
        ("readLine", |call| {
            let own = call.own::<Input>()?;
            let mut line = Vec::new();
            own.file.borrow_mut().read_until(b'\n', &mut line)?;
            ok((!line.is_empty()).then(|| own.charset.get().decode(&line).trim_end_matches(['\r', '\n']).to_owned()))
        }),
        ("close", |_| ok(())),
    ],
    ..Class::EMPTY
};

pub(super) fn new_input(call: &Call) -> Try<Java> {
    if let Some(inner) = call.arg(0)?.get::<Input>() {
        return wrapping(call, &inner.charset);
    }
    let file = BufReader::new(open(call, OpenOptions::new().read(true))?).into();
    Ok(Java::object(Input { file, charset: call.charset(1)?.into() }))
}

fn read(call: &Call) -> Try<Java> {
    let mut file = call.own::<Input>()?.file.borrow_mut();
    let mut read = Vec::new();
    if call.count() == 0 {
        return ok(file.by_ref().bytes().next().transpose()?.map_or(-1, i32::from));
    }
    let mut buffer = call.object::<Bytes>(0)?.0.borrow_mut();
    let start = (call.int_or(1, 0)?.max(0) as usize).min(buffer.len());
    let wanted = (call.int_or(2, i32::MAX)?.max(0) as usize).min(buffer.len() - start);
    file.by_ref().take(wanted as u64).read_to_end(&mut read)?;
    buffer[start..start + read.len()].copy_from_slice(&read);
    ok(if read.is_empty() && wanted > 0 { -1 } else { read.len() as i32 })
}

static OUTPUT: Class = Class {
    name: "java.io.FileOutputStream",
    aliases: &[
        "java.io.BufferedOutputStream",
        "java.io.OutputStreamWriter",
        "java.io.FileWriter",
        "java.io.BufferedWriter",
        "java.io.PrintWriter",
    ],
    supertypes: &["OutputStream", "Writer"],
    new: Some(new_output),
    methods: &[
        ("write append print println newLine", write),
        ("flush close", |call| ok(call.own::<Output>()?.file.borrow_mut().flush()?)),
    ],
    ..Class::EMPTY
};

pub(super) fn new_output(call: &Call) -> Try<Java> {
    if let Some(inner) = call.arg(0)?.get::<Output>() {
        return wrapping(call, &inner.charset);
    }
    let file = open(call, OpenOptions::new().create(true).write(true).append(call.flag(1)).truncate(!call.flag(1)))?;
    let charset = call.charset(if matches!(call.args.get(1), Some(Java::Str(_))) { 1 } else { 2 })?;
    Ok(Java::object(Output { file: BufWriter::new(file).into(), charset: charset.into() }))
}

fn write(call: &Call) -> Try<Java> {
    let own = call.own::<Output>()?;
    own.file.borrow_mut().write_all(&written(call, own.charset.get())?)?;
    Ok(call.this.clone())
}

/// The bytes that a call to write brings.
fn written(call: &Call, charset: Charset) -> Try<Vec<u8>> {
    Ok(match call.args.first() {
        Some(Java::Int(byte)) if call.name == "write" => vec![*byte as u8],
        Some(first) if first.get::<Bytes>().is_some() => call
            .bytes(0)?
            .into_iter()
            .skip(call.int_or(1, 0)? as usize)
            .take(call.int_or(2, i32::MAX)? as usize)
            .collect(),
        first => {
            let end = if ["println", "newLine"].contains(&call.name) { LINE_END } else { "" };
            let mut bytes = Vec::new();
            charset.encode(&(first.map(|value| value.text(call.env)).unwrap_or_default() + end), &mut bytes);
            bytes
        }
    })
}

#[derive(Default)]
struct BytesOutput(Counted<Vec<u8>>);

impl Object for BytesOutput {
    fn class(&self) -> &'static Class {
        &BYTES_OUTPUT
    }
}

static BYTES_OUTPUT: Class = Class {
    name: "java.io.ByteArrayOutputStream",
    supertypes: &["OutputStream"],
    new: Some(|_| Ok(Java::object(BytesOutput::default()))),
    methods: &[
        ("write", |call| {
            let bytes = &call.own::<BytesOutput>()?.0;
            bytes.borrow_mut().extend(written(call, Charset::UTF_8)?);
            ok(bytes.measure())
        }),
        ("toByteArray", |call| ok(call.own::<BytesOutput>()?.0.borrow().clone())),
        ("toString", |call| ok(&*call.charset(0)?.decode(&call.own::<BytesOutput>()?.0.borrow()))),
        ("size", |call| ok(call.own::<BytesOutput>()?.0.borrow().len())),
        ("reset", |call| ok(call.own::<BytesOutput>()?.0.clear())),
        ("flush close", |_| ok(())),
    ],
    ..Class::EMPTY
};
