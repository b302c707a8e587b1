//! `Cipher` and its parameters.

use std::cell::RefCell;

use super::{
    blocks::{Algorithm, GCM_TAG_BYTES, Setup},
    keys::Key,
};
use crate::jdk::{Call, Class, Java, Object, Thrown, Try, ok, throw};

const ENCRYPT_MODE: i32 = 1;
const DECRYPT_MODE: i32 = 2;
const GCM_IV_BYTES: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

struct Cipher {
    algorithm: Algorithm,
    mode: Mode,
    pads: bool,
    setup: RefCell<Option<Setup>>,
    /// What GCM protects without encrypting it.
    associated: RefCell<Vec<u8>>,
}

impl Object for Cipher {
    fn class(&self) -> &'static Class {
        &CIPHER
    }
}

pub(super) static CIPHER: Class = Class {
    name: "javax.crypto.Cipher",
    constants: &[("ENCRYPT_MODE", |_| ok(ENCRYPT_MODE)), ("DECRYPT_MODE", |_| ok(DECRYPT_MODE))],
    statics: &[("getInstance", new_cipher)],
    methods: &[
        ("init", init),
        ("doFinal", finish),
        ("updateAAD", |call| ok(own(call)?.associated.borrow_mut().extend(call.byte_range()?))),
        ("getBlockSize", |call| ok(own(call)?.algorithm.block_bytes())),
        ("getIV", |call| ok(own(call)?.setup.borrow().as_ref().map(|own| own.iv.clone()).filter(|iv| !iv.is_empty()))),
    ],
    ..Class::EMPTY
};

struct Iv(Vec<u8>);

impl Object for Iv {
    fn class(&self) -> &'static Class {
        &IV_PARAMETERS
    }
}

pub(super) static IV_PARAMETERS: Class = Class {
    name: "javax.crypto.spec.IvParameterSpec",
    supertypes: &["AlgorithmParameterSpec", "GCMParameterSpec"],
    new: Some(|call| Ok(Java::object(Iv(call.byte_range()?)))),
    methods: &[("getIV", |call| ok(call.own::<Iv>()?.0.clone()))],
    ..Class::EMPTY
};

pub(super) static GCM_PARAMETERS: Class = Class {
    name: "javax.crypto.spec.GCMParameterSpec",
    new: Some(|call| match call.int(0)? {
        bits if bits as usize == 8 * GCM_TAG_BYTES => {
            Ok(Java::object(Iv(Call { args: &call.args[1..], ..*call }.byte_range()?)))
        }
        bits => Err(Thrown::unsupported(format_args!("GCM with a tag of {bits} bits"))),
    }),
    ..Class::EMPTY
};

fn own<'a>(call: &Call<'a>) -> Try<&'a Cipher> {
    call.own()
}

/// The algorithm, the mode, and whether it pads, from a name such as `AES/CBC/PKCS5Padding`.
pub(super) fn transformation(name: &str) -> Option<(Algorithm, Mode, bool)> {
    let name = name.to_uppercase();
    let parts: Vec<_> = name.split('/').map(str::trim).collect();
    let algorithm = Algorithm::named(parts[0])?;
    match parts[1..] {
        [] | ["ECB", "PKCS5PADDING"] => Some((algorithm, Mode::Ecb, true)),
        ["ECB", "NOPADDING"] => Some((algorithm, Mode::Ecb, false)),
        ["CBC", "PKCS5PADDING"] => Some((algorithm, Mode::Cbc, true)),
        ["CBC", "NOPADDING"] => Some((algorithm, Mode::Cbc, false)),
        ["GCM", "NOPADDING" | "PKCS5PADDING"] if algorithm == Algorithm::Aes => Some((algorithm, Mode::Gcm, false)),
        _ => None,
    }
}

fn new_cipher(call: &Call) -> Try<Java> {
    let name = call.text(0)?;
    let (algorithm, mode, pads) =
        transformation(&name).ok_or_else(|| Thrown::unsupported(format_args!("the cipher {name}")))?;
    Ok(Java::object(Cipher { algorithm, mode, pads, setup: RefCell::default(), associated: RefCell::default() }))
}

fn init(call: &Call) -> Try<Java> {
    let own = own(call)?;
    let encrypts = match call.int(0)? {
        ENCRYPT_MODE => true,
        DECRYPT_MODE => false,
        other => return Err(Thrown::unsupported(format_args!("the mode {other} of a Cipher"))),
    };
    let key = call.object::<Key>(1)?;
    if Algorithm::named(&key.algorithm) != Some(own.algorithm) || !own.algorithm.key_bytes().contains(&key.bytes.len())
    {
        let name = &key.algorithm;
        let length = key.bytes.len();
        return throw("InvalidKeyException", format_args!("a {name} key of {length} bytes does not fit this cipher"));
    }
    let block = own.algorithm.block_bytes();
    let random_bytes = |count| std::iter::repeat_with(rand::random).take(count).collect();
    let iv = match (own.mode, call.args.get(2).and_then(Java::get::<Iv>)) {
        (Mode::Ecb, None) => Vec::new(),
        (Mode::Cbc, None) if encrypts => random_bytes(block),
        (Mode::Gcm, None) if encrypts => random_bytes(GCM_IV_BYTES),
        (_, None) => return throw("InvalidKeyException", "decrypting needs the IV"),
        (Mode::Ecb, Some(_)) => return throw("InvalidAlgorithmParameterException", "ECB takes no IV"),
        (Mode::Cbc, Some(iv)) if iv.0.len() != block => {
            return throw("InvalidAlgorithmParameterException", format_args!("the IV must have {block} bytes"));
        }
        (_, Some(iv)) => iv.0.clone(),
    };
    own.associated.take();
    own.setup.replace(Some(Setup { algorithm: own.algorithm, encrypts, key: key.bytes.clone(), iv }));
    ok(())
}

fn finish(call: &Call) -> Try<Java> {
    let own = own(call)?;
    let mut data = call.byte_range()?;
    let mut slot = own.setup.borrow_mut();
    let Some(setup) = slot.as_ref() else { return throw("IllegalStateException", "call the Cipher's init first") };
    if own.mode == Mode::Gcm {
        setup.apply_gcm(&own.associated.take(), &mut data)?;
        // A second message under the same key and IV would give the key stream away.
        slot.take_if(|setup| setup.encrypts);
        return ok(data);
    }
    let block = own.algorithm.block_bytes();
    if own.pads && setup.encrypts {
        let missing = block - data.len() % block;
        data.resize(data.len() + missing, missing as u8);
    }
    if !data.len().is_multiple_of(block) {
        return throw("IllegalBlockSizeException", format_args!("{} bytes are no multiple of {block}", data.len()));
    }
    setup.apply(&mut data)?;
    if own.pads && !setup.encrypts {
        remove_padding(&mut data, block)?;
    }
    ok(data)
}

/// Each byte of the padding is its length.
fn remove_padding(data: &mut Vec<u8>, block: usize) -> Try<()> {
    let Some(&last) = data.last() else { return Ok(()) };
    let length = usize::from(last);
    if !(1..=block).contains(&length) || !data.ends_with(&vec![last; length]) {
        return throw("BadPaddingException", "the data was changed, or the key is another");
    }
    data.truncate(data.len() - length);
    Ok(())
}
