use md5::Digest;
use samovar_operators::text::JavaText;
use samovar_runtime::{Origin, prelude::*, values::Charset};

/// Adds a checksum of some fields, whose values are joined without their formats.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CheckSum {
    /// The algorithm. CRC32 and ADLER32 give an Integer.
    #[serde(rename = "checksumtype")]
    #[schemars(extend("inject" = "TYPE"))]
    algorithm: Algorithm,
    /// The new field.
    #[serde(rename = "resultfieldName")]
    #[schemars(extend("inject" = "RESULT_FIELD_NAME", "control" = Control::Field))]
    result_field: String,
    /// How a digest is written.
    #[schemars(extend("inject" = "RESULT_TYPE"))]
    result_type: Notation,
    /// Hexadecimal as before Kettle 4.2, which loses the bytes that are not text. On when the tag is missing.
    #[schemars(extend("inject" = "COMPATIBILITY_MODE"))]
    compatibility_mode: OnByDefault,
    /// Null counts as the word `null`, and not as nothing. On when the tag is missing.
    #[schemars(extend("inject" = "OLD_CHECKSUM_BEHAVIOR"))]
    old_checksum_behaviour: OnByDefault,
    /// What stands between the values.
    #[schemars(extend("inject" = "FIELD_SEPARATOR_STRING"))]
    field_separator_string: String,
    /// How Kettle 9 turns values into bytes. Only `NATIVE_STRINGS` is supported, in which null counts as `null`.
    evaluation_method: String,
    /// The fields; all when there are none.
    #[serde(rename = "fields/field/name")]
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    fields: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Algorithm {
    #[default]
    Crc32,
    Adler32,
    Md5,
    #[serde(rename = "SHA-1")]
    Sha1,
    #[serde(rename = "SHA-256")]
    Sha256,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Notation {
    /// The bytes in decimal, with `-` between them.
    #[default]
    String,
    Hexadecimal,
    Binary,
}

impl Declared for CheckSum {
    const ABOUT: About = About::new("CheckSum", Category::Transform);
    const FORM: Form = Form::new().fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds_from(&self.result_field, Origin::inputs_or_all(&self.fields));
    }

    fn unsupported(&self) -> Vec<String> {
        let method = &self.evaluation_method;
        let is_supported = method.is_empty() || method.eq_ignore_ascii_case("NATIVE_STRINGS");
        Vec::from_iter((!is_supported).then(|| format!("evaluationMethod={method}")))
    }
}

impl MapStep for CheckSum {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let indexes = if self.fields.is_empty() { (0..input.len()).collect() } else { input.indexes(&self.fields)? };
        let part = |index: usize| Ok((index, JavaText::new(&input[index], cx.conventions())?));
        let parts = indexes.into_iter().map(part).collect::<Result<Vec<_>>>()?;
        let null = if self.old_checksum_behaviour.is_on() { "null" } else { "" };
        let charset = cx.charset("")?;
        let separator = cx.resolve(&self.field_separator_string);
        let lossy = self.compatibility_mode.is_on().then_some(charset);
        let algorithm = self.algorithm;
        let notation = self.result_type;
        let kind = self.kind();
        let layout = input.with([Field::new(cx.resolve(&self.result_field), kind)]);
        Ok(Map::new(&layout.clone(), move |batch| {
            let mut bytes = Vec::new();
            let sums = batch.rows().map(|row| {
                bytes.clear();
                for (place, (index, printer)) in parts.iter().enumerate() {
                    if place > 0 && !separator.is_empty() {
                        charset.encode(&separator, &mut bytes);
                    }
                    match row.get(*index) {
                        Value::Binary(value) => bytes.extend_from_slice(&value),
                        value => _ = charset.encode(printer.text(&value).as_deref().unwrap_or(null), &mut bytes),
                    }
                }
                algorithm.sum(&bytes, |digest| notation.write(digest, lossy))
            });
            let sums = Column::from_values(kind, sums);
            Ok(batch.extended(&layout, [sums]))
        }))
    }
}

impl CheckSum {
    fn kind(&self) -> Type {
        match (self.algorithm, self.result_type) {
            (Algorithm::Crc32 | Algorithm::Adler32, _) => Type::Integer,
            (_, Notation::Binary) => Type::Binary,
            _ => Type::String,
        }
    }
}

impl Algorithm {
    fn sum(self, bytes: &[u8], write: impl Fn(&[u8]) -> Value<'static>) -> Value<'static> {
        match self {
            Self::Crc32 => i64::from(crc32fast::hash(bytes)).into(),
            Self::Adler32 => i64::from(adler2::adler32_slice(bytes)).into(),
            Self::Md5 => write(&md5::Md5::digest(bytes)),
            Self::Sha1 => write(&sha1::Sha1::digest(bytes)),
            Self::Sha256 => write(&sha2::Sha256::digest(bytes)),
        }
    }
}

impl Notation {
    fn write(self, digest: &[u8], lossy: Option<Charset>) -> Value<'static> {
        match (self, lossy) {
            (Self::Binary, _) => Value::Binary(digest.to_vec().into()),
            (Self::String, _) => digest.iter().map(u8::to_string).collect::<Vec<_>>().join("-").into(),
            (Self::Hexadecimal, None) => hex::encode(digest).into(),
            (Self::Hexadecimal, Some(charset)) => {
                let bytes = if charset == Charset::UTF_8 { without_surrogates(digest) } else { digest.to_vec() };
                let low_bytes: Vec<_> = charset.decode(&bytes).encode_utf16().map(|unit| unit as u8).collect();
                hex::encode_upper(low_bytes).into()
            }
        }
    }
}

/// Java reads the UTF-8 of a surrogate as one bad character, and Rust as one for each byte.
fn without_surrogates(mut bytes: &[u8]) -> Vec<u8> {
    const BAD: u8 = 0xff;
    let mut kept = Vec::new();
    loop {
        let (byte, rest) = match bytes {
            [] => return kept,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..] | [0xed, 0xa0..=0xbf, rest @ ..] => (BAD, rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        kept.push(byte);
        bytes = rest;
    }
}
