//! Reading mail by IMAP and POP3.

mod entry;
mod imap;
mod pop;
mod step;
mod wire;

use std::fmt::Display;

use mail_parser::{Address, Encoding, Message, MessageParser, MessagePart, decoders};
use samovar_remote::{password, port};
use samovar_runtime::{Scope, prelude::*, values::jiff::civil::Date};

pub use self::{entry::GetMails, step::MailInput};
use self::{imap::Imap, pop::Pop, wire::Wire};

/// The mailbox, and the messages to take from it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Account {
    /// How the server is asked. `MBOX` is not supported.
    protocol: Protocol,
    /// The server's name.
    servername: String,
    /// The connection is encrypted from its start. The server's certificate must be one that this machine trusts.
    usessl: bool,
    /// The port, with or without encryption; by default the protocol's.
    sslport: String,
    /// The user.
    username: String,
    /// The password.
    #[schemars(extend("control" = Control::Password))]
    password: String,
    /// Log in on behalf of another user. Not supported.
    useproxy: bool,
    /// For POP3 in the entry, 2 takes only the first messages.
    retrievemails: Retrieved,
    /// For POP3, the most messages to take; 0 for all.
    firstmails: String,
    /// For IMAP, the most messages to take from a folder; 0 for all.
    imapfirstmails: String,
    /// For IMAP, the folder; `INBOX` by default.
    imapfolder: String,
    /// The folders below it are read too.
    includesubfolders: bool,
    /// For IMAP, which messages are taken.
    valueimaplist: Marked,
    /// A text that the sender has.
    sendersearch: String,
    /// The sender must lack the text instead.
    nottermsendersearch: bool,
    /// A text that the recipients have.
    #[serde(alias = "receipientsearch")]
    recipientsearch: String,
    /// The recipients must lack the text instead.
    #[serde(alias = "nottermreceipientsearch")]
    nottermrecipientsearch: bool,
    /// A text that the subject has.
    subjectsearch: String,
    /// The subject must lack the text instead.
    nottermsubjectsearch: bool,
    /// A text that the body has.
    bodysearch: String,
    /// The body must lack the text instead.
    nottermbodysearch: bool,
    /// For IMAP, how the day of arrival compares with the given day.
    conditionreceiveddate: Arrival,
    /// A day, as `yyyy-MM-dd`; a time after it is left out.
    receiveddate1: String,
    /// For `between`, the later day.
    receiveddate2: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Protocol {
    #[default]
    Pop3,
    Imap,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Marked {
    #[default]
    #[serde(rename = "imaplistall")]
    All,
    #[serde(rename = "imaplistnew")]
    New,
    #[serde(rename = "imaplistold")]
    Old,
    #[serde(rename = "imaplistread")]
    Read,
    #[serde(rename = "imaplistunread")]
    Unread,
    #[serde(rename = "imaplistflagged")]
    Flagged,
    #[serde(rename = "imaplistnotflagged")]
    NotFlagged,
    #[serde(rename = "imaplistdraft")]
    Draft,
    #[serde(rename = "imaplistnotdraft")]
    NotDraft,
    #[serde(rename = "imaplistanswered")]
    Answered,
    #[serde(rename = "imaplistnotanswered")]
    NotAnswered,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Arrival {
    #[default]
    Ignore,
    Equal,
    Smaller,
    Greater,
    Between,
}

/// A text that a part of a message must have, or lack. The part is named as IMAP's SEARCH names it.
struct Term {
    part: &'static str,
    text: String,
    is_wanted: bool,
}

struct Mail {
    /// For the server.
    id: u32,
    /// Its place in its folder, from 1.
    number: u32,
    bytes: Vec<u8>,
    flags: String,
    received: Option<i64>,
}

impl Mail {
    fn parse(&self) -> Message<'_> {
        MessageParser::default().parse(&self.bytes).unwrap_or_default()
    }

    /// For a text in which the parser has replaced bytes that are not of the character set that the message names.
    fn refuse_damaged(&self, what: impl Display, scope: &Scope) -> Result<()> {
        let error = Error::new(format_args!("{what} of message {} cannot be read", self.number));
        scope.refuse(&departures::UNDECODABLE_BYTES, error)
    }
}

/// The bytes of a part as they were sent. The parser turns those of a text into UTF-8.
fn original_bytes(part: &MessagePart, message: &[u8]) -> Vec<u8> {
    let sent = message.get(part.offset_body as usize..part.offset_end as usize).filter(|_| part.is_text());
    let decoded = sent.and_then(|sent| match part.encoding {
        Encoding::Base64 => decoders::base64::base64_decode(sent),
        Encoding::QuotedPrintable => decoders::quoted_printable::quoted_printable_decode(sent),
        Encoding::None => Some(sent.into()),
    });
    decoded.unwrap_or_else(|| part.contents().into())
}

enum Mailbox {
    Imap(Imap),
    Pop(Pop),
}

/// Which messages of a POP3 mailbox are taken.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Retrieved {
    #[serde(rename = "2")]
    First,
    #[default]
    #[serde(rename = "0", other)]
    All,
}

impl Account {
    const NO_EFFECT: [&str; 2] = ["proxyusername", "nottermreceiveddatesearch"];

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter(self.useproxy.then(|| "useproxy".into()))
    }

    fn log_in(&self, scope: &Scope) -> Result<Mailbox> {
        let is_imap = self.protocol == Protocol::Imap;
        let usual = [[110, 995], [143, 993]][usize::from(is_imap)][usize::from(self.usessl)];
        let host = scope.resolve(&self.servername);
        let port = port(&self.sslport, usual, scope)?;
        let user = scope.resolve(&self.username);
        let password = password(&self.password, scope);
        let mailbox = Wire::connect(host.trim(), port, self.usessl, scope).and_then(|wire| match is_imap {
            true => Imap::log_in(wire, &user, &password).map(Mailbox::Imap),
            false => Pop::log_in(wire, &user, &password).map(Mailbox::Pop),
        });
        mailbox.or_explain(|| format!("cannot log in to the mail server {host}:{port} as [{user}]"))
    }

    /// Gives `take` each chosen message of a folder, and perhaps of those below it, with its folder's name. It
    /// answers whether to go on.
    fn each(
        &self,
        mailbox: &mut Mailbox,
        folder: &str,
        changes: bool,
        scope: &Scope,
        mut take: impl FnMut(&mut Mailbox, &str, Mail) -> Result<bool>,
    ) -> Result<()> {
        let top = if folder.is_empty() { "INBOX" } else { folder };
        let terms = self.terms(scope);
        let (folders, most) = match mailbox {
            Mailbox::Imap(imap) => (imap.folders(top, self.includesubfolders)?, &*self.imapfirstmails),
            Mailbox::Pop(_) => (
                vec!["INBOX".into()],
                if self.retrievemails == Retrieved::First || !changes { &*self.firstmails } else { "" },
            ),
        };
        let most = scope.resolve_setting("the number of messages", most)?.filter(|most| *most > 0).unwrap_or(i64::MAX);
        for folder in folders {
            let (ids, mut taken) = match mailbox {
                Mailbox::Imap(imap) => (imap.search(&folder, changes, &self.criteria(scope)?, &terms)?, 0),
                Mailbox::Pop(pop) => (pop.ids()?, 0),
            };
            for id in ids {
                let mail = match mailbox {
                    _ if taken == most => break,
                    Mailbox::Imap(imap) => imap.fetch(id)?,
                    Mailbox::Pop(pop) => {
                        Some(pop.fetch(id)?).filter(|mail| terms.iter().all(|term| term.fits(&mail.parse())))
                    }
                };
                taken += i64::from(mail.is_some());
                if mail.map(|mail| take(mailbox, &folder, mail)).transpose()? == Some(false) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn terms(&self, scope: &Scope) -> Vec<Term> {
        let all = [
            ("FROM", &self.sendersearch, self.nottermsendersearch),
            ("TO", &self.recipientsearch, self.nottermrecipientsearch),
            ("SUBJECT", &self.subjectsearch, self.nottermsubjectsearch),
            ("BODY", &self.bodysearch, self.nottermbodysearch),
        ];
        let terms = all.into_iter().map(|(part, text, is_unwanted)| Term {
            part,
            text: scope.resolve(text),
            is_wanted: !is_unwanted,
        });
        terms.filter(|term| !term.text.is_empty()).collect()
    }

    /// The flags and days, for IMAP's SEARCH.
    fn criteria(&self, scope: &Scope) -> Result<String> {
        const FLAGS: [&str; 11] = [
            "ALL",
            "RECENT",
            "OLD",
            "SEEN",
            "UNSEEN",
            "FLAGGED",
            "UNFLAGGED",
            "DRAFT",
            "UNDRAFT",
            "ANSWERED",
            "UNANSWERED",
        ];
        let day = |option: &str| {
            let text = scope.resolve(option);
            let day = text.split_whitespace().next().and_then(|day| day.parse::<Date>().ok());
            day.map(|day| day.strftime("%d-%b-%Y").to_string())
                .ok_or_else(|| Error::new(format_args!("[{text}] is no day as yyyy-MM-dd")))
        };
        let days = match self.conditionreceiveddate {
            Arrival::Ignore => String::new(),
            Arrival::Equal => format!(" ON {}", day(&self.receiveddate1)?),
            Arrival::Smaller => format!(" BEFORE {}", day(&self.receiveddate1)?),
            Arrival::Greater => format!(" SINCE {0} NOT ON {0}", day(&self.receiveddate1)?),
            Arrival::Between => {
                format!(" SINCE {0} NOT ON {0} BEFORE {1}", day(&self.receiveddate1)?, day(&self.receiveddate2)?)
            }
        };
        Ok(format!("{}{days}", FLAGS[self.valueimaplist as usize]))
    }
}

impl Term {
    fn fits(&self, message: &Message) -> bool {
        let text = match self.part {
            "FROM" => addresses([message.from()]),
            "TO" => addresses([message.to()]),
            "SUBJECT" => message.subject().unwrap_or_default().into(),
            _ => message.body_text(0).unwrap_or_default().into(),
        };
        text.to_lowercase().contains(&self.text.to_lowercase()) == self.is_wanted
    }
}

impl Mailbox {
    /// Only now are deleted messages gone.
    fn close(self) -> Result<()> {
        match self {
            Self::Imap(imap) => imap.log_out(),
            Self::Pop(pop) => pop.log_out(),
        }
    }
}

fn addresses<'a>(headers: impl IntoIterator<Item = Option<&'a Address<'a>>>) -> String {
    let each = headers.into_iter().flatten().flat_map(Address::iter).map(|own| {
        match (own.name(), own.address().unwrap_or_default()) {
            (Some(name), address) => format!("{name} <{address}>"),
            (None, address) => address.into(),
        }
    });
    each.collect::<Vec<_>>().join(";")
}
