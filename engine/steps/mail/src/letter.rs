//! Writing a message: its addresses, headers, text and attachments.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
};

use lettre::{
    Message,
    message::{
        Attachment, Body, Mailbox, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType, HeaderName, HeaderValue},
    },
};
use samovar_operators::{archive::Packing, folders::file_name};
use samovar_runtime::{Scope, prelude::*, values::jiff::Timestamp};

/// A message is built in memory, and no server takes one this large.
const MAX_ATTACHED_BYTES: u64 = 256 << 20;

/// Turns an option into its text: in the entry by its variables, and in the step by the field that it names.
pub type Lookup<'a> = dyn Fn(&str) -> Result<String> + 'a;

/// What a message says. In the step, each address and text names a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Letter {
    /// The recipients, with spaces, commas or semicolons between them.
    destination: String,
    /// The recipients of a copy.
    #[serde(rename = "destinationCc")]
    copies: String,
    /// The recipients of a blind copy.
    #[serde(rename = "destinationBCc")]
    blind_copies: String,
    /// The sender's address.
    replyto: String,
    /// The sender's name.
    #[schemars(extend("control" = Control::Field))]
    replytoname: String,
    /// Where replies go.
    #[serde(rename = "replyToAddresses")]
    reply_addresses: String,
    /// The subject.
    #[schemars(extend("control" = Control::Field))]
    subject: String,
    /// The text.
    #[schemars(extend("control" = Control::Lines))]
    comment: String,
    /// Adds the time to the text.
    include_date: bool,
    /// Adds neither a report nor the contact.
    pub only_comment: bool,
    /// A person to contact.
    contact_person: String,
    /// The contact's telephone number.
    contact_phone: String,
    /// The text is HTML.
    #[serde(rename = "use_HTML")]
    is_html: bool,
    /// Sends the headers for priority, importance and sensitivity.
    #[serde(rename = "use_Priority")]
    has_priority: bool,
    /// `low`, `normal` or `high`.
    #[schemars(extend("start" = "high"))]
    priority: Priority,
    /// The Importance header.
    importance: String,
    /// The Sensitivity header.
    sensitivity: String,
    #[serde(rename = "embeddedimages/embeddedimage")]
    images: Vec<Image>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Image {
    /// The file of an image in an HTML text.
    #[schemars(extend("control" = Control::Field))]
    image_name: String,
    /// The image's name after `cid:` in the text.
    content_id: String,
}

/// Each is its number in the X-Priority header.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Priority {
    #[serde(rename = "normal")]
    Normal = 2,
    #[serde(rename = "low")]
    Low = 3,
    #[default]
    #[serde(rename = "high", other)]
    High = 1,
}

impl Letter {
    /// `report` is plain text that follows the user's own.
    pub fn write(&self, report: &str, attachments: Vec<SinglePart>, lookup: &Lookup, scope: &Scope) -> Result<Message> {
        let name = Some(lookup(&self.replytoname)?).filter(|name| !name.is_empty());
        let sender =
            addresses(&lookup(&self.replyto)?)?.pop().ok_or_else(|| Error::new("the sender's address is empty"))?;
        let mut message = Message::builder().from(Mailbox::new(name.map(one_line), sender.email)).message_id(None);
        message = addresses(&lookup(&self.destination)?)?.into_iter().fold(message, |message, to| message.to(to));
        message = addresses(&lookup(&self.copies)?)?.into_iter().fold(message, |message, to| message.cc(to));
        message = addresses(&lookup(&self.blind_copies)?)?.into_iter().fold(message, |message, to| message.bcc(to));
        message =
            addresses(&lookup(&self.reply_addresses)?)?.into_iter().fold(message, |message, to| message.reply_to(to));
        message = self.priority_headers().fold(message, |message, header| message.raw_header(header));
        let body =
            attachments.into_iter().fold(self.body(self.text(report, lookup, scope)?, scope)?, MultiPart::singlepart);
        message.subject(one_line(lookup(&self.subject)?)).multipart(body).or_explain(|| "cannot write the message")
    }

    fn priority_headers(&self) -> impl Iterator<Item = HeaderValue> {
        let rank = self.priority as u8;
        let headers = [
            ("X-Priority", rank.to_string()),
            ("Importance", self.importance.clone()),
            ("Sensitivity", self.sensitivity.clone()),
        ];
        let wanted = headers.into_iter().filter(|(_, value)| self.has_priority && !value.is_empty());
        wanted.map(|(name, value)| HeaderValue::new(HeaderName::new_from_ascii_str(name), one_line(value)))
    }

    fn text(&self, report: &str, lookup: &Lookup, scope: &Scope) -> Result<String> {
        let now = Timestamp::now().to_zoned_datetime(scope.conventions().zone.clone());
        let date = self.include_date.then(|| format!("Sent: {}", now.strftime("%Y/%m/%d %H:%M:%S")));
        let contact = format!("{} {}", lookup(&self.contact_person)?, lookup(&self.contact_phone)?).trim().to_owned();
        let contact = (!contact.is_empty() && !self.only_comment).then(|| format!("Contact: {contact}"));
        let added = [date, Some(report.to_owned()).filter(|report| !report.is_empty()), contact].into_iter().flatten();
        let shown = |text: String| {
            if self.is_html { format!("<pre>{}</pre>", text.replace('&', "&amp;").replace('<', "&lt;")) } else { text }
        };
        Ok([lookup(&self.comment)?].into_iter().chain(added.map(shown)).collect::<Vec<_>>().join("\n\n"))
    }

    fn body(&self, text: String, scope: &Scope) -> Result<MultiPart> {
        if !self.is_html {
            return Ok(MultiPart::mixed().singlepart(SinglePart::plain(text)));
        }
        let mut related = MultiPart::related().singlepart(SinglePart::html(text.clone()));
        for image in &self.images {
            let id = scope.resolve(&image.content_id);
            if text.contains(&format!("cid:{id}")) {
                let path = scope.path(&scope.resolve(&image.image_name))?;
                related = related.singlepart(
                    Attachment::new_inline(one_line(id)).body(in_base64(read(&path)?), content_type(&file_name(&path))),
                );
            }
        }
        Ok(MultiPart::mixed().multipart(related))
    }

    /// In the step, each of these names a field.
    pub fn settings(&self) -> [&String; 10] {
        [
            &self.destination,
            &self.copies,
            &self.blind_copies,
            &self.replyto,
            &self.replytoname,
            &self.reply_addresses,
            &self.subject,
            &self.comment,
            &self.contact_person,
            &self.contact_phone,
        ]
    }
}

fn one_line(text: String) -> String {
    text.replace(['\r', '\n'], " ")
}

fn addresses(list: &str) -> Result<Vec<Mailbox>> {
    let parse = |text: &str| text.parse().map_err(|_| Error::new(format_args!("[{text}] is not a mail address")));
    list.split(|letter: char| letter.is_whitespace() || ",;，；".contains(letter))
        .filter(|text| !text.is_empty())
        .map(parse)
        .collect()
}

pub fn attachment(name: &str, bytes: Vec<u8>) -> SinglePart {
    Attachment::new(one_line(name.to_owned())).body(in_base64(bytes), content_type(name))
}

/// The library would send an ASCII file as it is, and servers refuse or change lines that end without CR.
fn in_base64(bytes: Vec<u8>) -> Body {
    Body::new_with_encoding(bytes, ContentTransferEncoding::Base64).expect("base64 suits any bytes")
}

/// One attachment for each file, or one archive of them all.
pub fn attach_files(files: &[PathBuf], archive: Option<&str>, scope: &Scope) -> Result<Vec<SinglePart>> {
    let Some(name) = archive.filter(|_| !files.is_empty()) else {
        require_small(total_bytes(files))?;
        return files.iter().map(|file| Ok(attachment(&file_name(file), read(file)?))).collect();
    };
    let files: Vec<_> = files.iter().map(|file| (file_name(file), file.clone())).collect();
    let mut packed = Cursor::new(Vec::new());
    Packing { files: &files, ..Packing::default() }.write(&mut packed, scope)?;
    require_small(packed.get_ref().len() as u64)?;
    Ok(vec![attachment(if name.is_empty() { "files.zip" } else { name }, packed.into_inner())])
}

pub fn total_bytes(files: &[PathBuf]) -> u64 {
    files.iter().filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum()
}

fn require_small(bytes: u64) -> Result<()> {
    if bytes > MAX_ATTACHED_BYTES {
        return Err(Error::new(format_args!(
            "the attachments have {} MiB; at most {} can be sent",
            bytes >> 20,
            MAX_ATTACHED_BYTES >> 20
        )));
    }
    Ok(())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).or_explain(|| format!("cannot attach {}", path.display()))
}

fn content_type(name: &str) -> ContentType {
    ContentType::parse(mime_guess::from_path(name).first_or_octet_stream().as_ref()).unwrap_or(ContentType::TEXT_PLAIN)
}
