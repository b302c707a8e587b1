//! Calculations on the file that field A names.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use md5::Digest;
use samovar_operators::is_well_formed_xml;
use samovar_runtime::{Scope, Stop, files::mapped, prelude::*, values::Charset};

use super::{
    function::Function,
    operation::{Operand, Operation},
};

/// A larger file is not loaded into a field.
const MAX_CONTENT_BYTES: u64 = 256 << 20;
/// How much of a file its encoding is guessed from.
const SAMPLE_BYTES: u64 = 4096;

type Work = Box<dyn Fn(File, &Stop) -> io::Result<Value<'static>> + Send + Sync>;

/// Unless `fail_if_missing`, a file that cannot be opened gives 0, false or null where Kettle has such an answer.
pub fn operation(function: Function, fail_if_missing: bool, scope: &Scope) -> Option<Operation> {
    let usual_encoding = scope.conventions().encoding.clone();
    let (work, if_missing): (Work, _) = match function {
        Function::Crc32 => (Box::new(crc32), Some(0.into())),
        Function::Adler32 => (Box::new(adler32), Some(0.into())),
        Function::Md5 => (Box::new(digest::<md5::Md5>), Some(Value::Null)),
        Function::Sha1 => (Box::new(digest::<sha1::Sha1>), Some(Value::Null)),
        Function::CheckXmlFileWellFormed => {
            (Box::new(|file, _| Ok(is_well_formed_xml(BufReader::new(file)).into())), Some(false.into()))
        }
        Function::GetFileEncoding => (Box::new(move |file, _| Ok(guess_encoding(file, &usual_encoding)?.into())), None),
        Function::LoadFileContentBinary => (Box::new(content), None),
        _ => return None,
    };
    let variables = scope.variables().clone();
    let folder = scope.working_folder().to_owned();
    let stop = scope.stop().clone();
    let execution = scope.execution().clone();
    Some(Operation::with_nulls([Operand::Printed], function.default_type(), move |[name]| {
        let Some(name) = name.as_str() else { return Ok(if_missing.clone().unwrap_or_default()) };
        match (File::open(execution.path(&mapped(name, &variables), &folder)?), &if_missing) {
            (Err(_), Some(answer)) if !fail_if_missing => Ok(answer.clone()),
            (file, _) => file.and_then(|file| work(file, &stop)).or_explain(|| format!("cannot read [{name}]")),
        }
    }))
}

fn each_block(file: File, stop: &Stop, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, file);
    while !reader.fill_buf()?.is_empty() {
        stop.check().map_err(io::Error::other)?;
        take(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    Ok(())
}

fn crc32(file: File, stop: &Stop) -> io::Result<Value<'static>> {
    let mut sum = crc32fast::Hasher::new();
    each_block(file, stop, |block| sum.update(block))?;
    Ok(i64::from(sum.finalize()).into())
}

fn adler32(file: File, stop: &Stop) -> io::Result<Value<'static>> {
    let mut sum = adler2::Adler32::new();
    each_block(file, stop, |block| sum.write_slice(block))?;
    Ok(i64::from(sum.checksum()).into())
}

fn digest<D: Digest>(file: File, stop: &Stop) -> io::Result<Value<'static>> {
    let mut digest = D::new();
    each_block(file, stop, |block| digest.update(block))?;
    Ok(hex::encode(digest.finalize()).into())
}

fn content(file: File, _: &Stop) -> io::Result<Value<'static>> {
    if file.metadata()?.len() > MAX_CONTENT_BYTES {
        return Err(io::Error::other(format!("a field holds at most {} MiB", MAX_CONTENT_BYTES >> 20)));
    }
    Ok(Value::Binary(first_bytes(file, MAX_CONTENT_BYTES)?.into()))
}

fn first_bytes(file: File, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn guess_encoding(file: File, usual: &str) -> io::Result<String> {
    let sample = first_bytes(file, SAMPLE_BYTES)?;
    let is_utf8 = std::str::from_utf8(&sample).err().is_none_or(|error| error.error_len().is_none());
    let unmarked = if sample.is_ascii() {
        "US-ASCII"
    } else if is_utf8 {
        "UTF-8"
    } else {
        usual
    };
    Ok(Charset::of_mark(&sample).map_or(unmarked, |(charset, _)| charset.name()).into())
}
