use mail_parser::{Message, MessagePart, MimeHeaders};
use samovar_runtime::{prelude::*, values::Charset};

use super::{Account, Mail, Mailbox, addresses, original_bytes};

/// Makes a row of each message in a mailbox, and changes nothing there.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MailInput {
    #[serde(rename = ".")]
    account: Account,
    /// Each incoming row names a folder.
    usedynamicfolder: bool,
    /// The field with the folder's name.
    #[schemars(extend("control" = Control::Field))]
    folderfield: String,
    /// The most rows; 0 for all.
    rowlimit: String,
    /// Only the messages in a range of numbers are read.
    #[serde(rename = "useBatch")]
    has_range: bool,
    /// The number of the first.
    #[serde(rename = "startMsg")]
    first: String,
    /// The number of the last.
    #[serde(rename = "endMsg")]
    last: String,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<MailField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MailField {
    /// The field's name; for `header`, also the header's.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// What it holds.
    column: Part,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Part {
    #[default]
    Messagenumber,
    Subject,
    Sender,
    Replyto,
    Recipients,
    Description,
    Body,
    Receiveddate,
    Sendeddate,
    Contenttype,
    Folder,
    Size,
    FlagNew,
    FlagRead,
    FlagFlagged,
    FlagDraft,
    FlagDeleted,
    AttachedFilesCount,
    Header,
    BodyContenttype,
}

impl Declared for MailInput {
    const ABOUT: About = About::new("MailInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Mail);
    const NO_EFFECT: &[&str] = &[Account::NO_EFFECT[0], Account::NO_EFFECT[1], "batchSize", "delete", "stopOnError"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.usedynamicfolder {
            flow.uses([&self.folderfield]);
        } else {
            flow.drops_all();
        }
        flow.creates(self.fields.iter().map(|field| &field.name));
    }

    fn unsupported(&self) -> Vec<String> {
        self.account.unsupported()
    }
}

impl TaskStep for MailInput {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let kept = if self.usedynamicfolder { input.clone() } else { Layout::default() };
        Ok(Task::new(&kept.with(self.fields.iter().map(|own| own.field(cx))), move |io| {
            let mut mailbox = self.account.log_in(cx)?;
            let mut left =
                cx.resolve_setting("the limit", &self.rowlimit)?.filter(|limit| *limit > 0).unwrap_or(i64::MAX);
            if !self.usedynamicfolder {
                self.read(&mut mailbox, &cx.resolve(&self.account.imapfolder), &[], &mut left, cx, io)?;
            }
            while let Some(batch) = self.usedynamicfolder.then(|| io.read()).transpose()?.flatten() {
                for row in batch.rows() {
                    self.read(&mut mailbox, &cx.text(row, &self.folderfield)?, &row.to_vec(), &mut left, cx, io)?;
                }
            }
            mailbox.close()
        }))
    }
}

impl MailInput {
    fn read(
        &self,
        mailbox: &mut Mailbox,
        folder: &str,
        before: &[Value],
        left: &mut i64,
        cx: &Context,
        io: &mut Io,
    ) -> Result<()> {
        let border =
            |text| cx.resolve_setting("a message's number", text).map(|number| number.filter(|_| self.has_range));
        let numbers = border(&self.first)?.unwrap_or(1)..=border(&self.last)?.unwrap_or(i64::MAX);
        self.account.each(mailbox, folder, false, cx, |_, folder, mail| {
            if *left > 0 && numbers.contains(&mail.number.into()) {
                let message = mail.parse();
                let mut row = before.to_vec();
                for field in &self.fields {
                    let value = field.value(&mail, &message, folder);
                    if field.is_damaged(&value, &mail, &message) {
                        mail.refuse_damaged(format_args!("the field [{}]", field.name), cx)?;
                    }
                    row.push(value);
                }
                io.push_row(row)?;
                cx.counters().input.add(1);
                *left -= 1;
            }
            Ok(*left > 0)
        })
    }
}

impl MailField {
    fn field(&self, cx: &Context) -> Field {
        let name = cx.resolve(&self.name);
        match self.column {
            Part::Messagenumber | Part::Size | Part::AttachedFilesCount => {
                Field::new(name, Type::Integer).with_size(10, 0)
            }
            Part::Receiveddate | Part::Sendeddate => Field::new(name, Type::Date),
            Part::FlagNew | Part::FlagRead | Part::FlagFlagged | Part::FlagDraft | Part::FlagDeleted => {
                Field::new(name, Type::Boolean)
            }
            _ => Field::new(name, Type::String).with_size(250, -1),
        }
    }

    /// Whether bytes were lost in reading it. A body may also quote a text that was damaged before it was sent.
    fn is_damaged(&self, value: &Value, mail: &Mail, message: &Message) -> bool {
        if !matches!(value, Value::String(text) if text.contains(char::REPLACEMENT_CHARACTER)) {
            return false;
        }
        let (Part::Body, Some(body)) = (self.column, body(message)) else { return true };
        let charset = body.content_type().and_then(|media_type| media_type.attribute("charset")).unwrap_or("UTF-8");
        Charset::named(charset).map_or(true, |charset| charset.decode_checked(&original_bytes(body, &mail.bytes)).1)
    }

    fn value(&self, mail: &Mail, message: &Message, folder: &str) -> Value<'static> {
        let has = |flag| Value::Boolean(mail.flags.split(' ').any(|own| own == flag));
        let header = |name: &str| {
            let named = message.headers().iter().filter(|header| header.name().eq_ignore_ascii_case(name));
            let bytes =
                named.filter_map(|header| mail.bytes.get(header.offset_start as usize..header.offset_end as usize));
            bytes.map(|bytes| String::from_utf8_lossy(bytes.trim_ascii())).collect::<Vec<_>>().join(";")
        };
        let body = body(message);
        match self.column {
            Part::Messagenumber => i64::from(mail.number).into(),
            Part::Subject => message.subject().map(String::from).into(),
            Part::Sender => addresses([message.from()]).into(),
            Part::Replyto => addresses([message.reply_to().or(message.from())]).into(),
            Part::Recipients => addresses([message.to(), message.cc(), message.bcc()]).into(),
            Part::Description => {
                message.parts.first().and_then(MessagePart::content_description).map(String::from).into()
            }
            Part::Body => body.and_then(MessagePart::text_contents).map(String::from).into(),
            Part::Receiveddate => mail.received.map(Value::Date).into(),
            Part::Sendeddate => message.date().map(|date| Value::Date(date.to_timestamp() * 1000)).into(),
            Part::Contenttype => {
                Some(header("Content-Type")).filter(|own| !own.is_empty()).unwrap_or("text/plain".into()).into()
            }
            Part::Folder => folder.to_owned().into(),
            Part::Size => (mail.bytes.len() as i64).into(),
            Part::FlagNew => has("\\recent"),
            Part::FlagRead => has("\\seen"),
            Part::FlagFlagged => has("\\flagged"),
            Part::FlagDraft => has("\\draft"),
            Part::FlagDeleted => has("\\deleted"),
            Part::AttachedFilesCount => {
                (message.attachments().filter_map(MessagePart::attachment_name).count() as i64).into()
            }
            Part::Header => header(&self.name).into(),
            Part::BodyContenttype => {
                body.map(|body| if body.is_text_html() { "text/html" } else { "text/plain" }).into()
            }
        }
    }
}

/// As in Kettle, HTML wins over plain text.
fn body<'a>(message: &'a Message) -> Option<&'a MessagePart<'a>> {
    message.html_part(0).or(message.text_part(0))
}
