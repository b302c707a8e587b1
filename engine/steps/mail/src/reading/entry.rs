use std::{io::Write, path::Path};

use mail_parser::MimeHeaders;
use samovar_operators::folders::{Wildcard, replace_file, require_folder};
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use super::{Account, Mail, Mailbox, original_bytes};

const USUAL_PATTERN: &str = "name_{SYS|hhmmss_MMddyyyy|}_#IdFile#.mail";

/// Saves the messages of a mailbox and their attachments, or moves or deletes them. No file is ever replaced: a name
/// that is taken gets a number.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetMails {
    #[serde(rename = ".")]
    account: Account,
    /// For IMAP, what is done with each message.
    actiontype: Action,
    /// For IMAP, what is done with it once it is saved.
    aftergetimap: Action,
    /// The folder that it moves to.
    movetoimapfolder: String,
    /// The folder to move to is made if it is missing.
    createmovetofolder: bool,
    /// For POP3, it is deleted once it is saved.
    delete: bool,
    /// The local folder.
    outputdirectory: String,
    /// The local folders are made if they are missing.
    createlocalfolder: bool,
    /// Each message is saved whole. On when the tag is missing.
    savemessage: OnByDefault,
    /// The name of a message's file, where `#IdFile#` is its count and `{SYS|yyyyMMdd|}` the time.
    filenamepattern: String,
    /// Attachments are saved. On when the tag is missing.
    saveattachment: OnByDefault,
    /// A regular expression that an attachment's whole name must match.
    #[schemars(extend("group" = Group::Attachments))]
    attachmentwildcard: String,
    /// Attachments go to a folder of their own.
    usedifferentfolderforattachment: bool,
    /// The folder for attachments.
    #[schemars(extend("group" = Group::Attachments))]
    attachmentfolder: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    #[serde(alias = "nothing")]
    Get,
    Move,
    Delete,
}

impl Declared for GetMails {
    const ABOUT: About = About::new("GET_POP", Category::Mail);
    const NO_EFFECT: &[&str] = &Account::NO_EFFECT;

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn unsupported(&self) -> Vec<String> {
        self.account.unsupported()
    }
}

impl Entry for GetMails {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let mut mailbox = self.account.log_in(cx)?;
        let (saves, afterwards) = match (&mailbox, self.actiontype) {
            (Mailbox::Pop(_), _) => (true, if self.delete { Action::Delete } else { Action::Get }),
            (_, Action::Get) => (true, self.aftergetimap),
            (_, action) => (false, action),
        };
        let moved_to = match &mut mailbox {
            Mailbox::Imap(imap) if afterwards == Action::Move => {
                imap.require_folder(&cx.resolve(&self.movetoimapfolder), self.createmovetofolder)?
            }
            _ => String::new(),
        };
        let mut count = 0;
        self.account.each(&mut mailbox, &cx.resolve(&self.account.imapfolder), true, cx, |mailbox, folder, mail| {
            count += 1;
            saves.then(|| self.save(&mail, count, cx)).transpose()?;
            if let (Mailbox::Imap(imap), true) = (&mut *mailbox, saves) {
                imap.mark_read(mail.id)?;
            }
            match (mailbox, afterwards) {
                (Mailbox::Pop(pop), Action::Delete) => pop.delete(mail.id)?,
                (Mailbox::Imap(imap), Action::Delete) => imap.delete(mail.id)?,
                (Mailbox::Imap(imap), Action::Move) if folder != moved_to => imap.move_to(mail.id, &moved_to)?,
                _ => {}
            }
            Ok(true)
        })?;
        outcome.files_retrieved = if saves { count } else { 0 };
        mailbox.close().map(|()| true)
    }
}

impl GetMails {
    fn save(&self, mail: &Mail, count: u64, cx: &EntryContext) -> Result<()> {
        let folder = |option: &str| {
            let folder = cx.path(&cx.resolve(option))?;
            require_folder(&folder, self.createlocalfolder).map(|()| folder)
        };
        if self.savemessage.is_on() {
            write_new(&folder(&self.outputdirectory)?, &self.file_name(count, cx)?, &mail.bytes)?;
        }
        let message = mail.parse();
        let pattern = cx.resolve(&self.attachmentwildcard);
        let wildcard = Wildcard::new(&pattern)?;
        for part in message.attachments().filter(|_| self.saveattachment.is_on()) {
            // The sender chooses the name, which must not lead out of the folder.
            let name = part.attachment_name().and_then(|name| name.rsplit(['/', '\\', ':']).next()).unwrap_or_default();
            let is_wanted = !matches!(name, "" | "." | "..") && wildcard.matches(name)?;
            // A wildcard of other letters than ASCII's may be meant for the name that was sent.
            if name.contains(char::REPLACEMENT_CHARACTER) && (is_wanted || !pattern.is_ascii()) {
                mail.refuse_damaged(format_args!("the name of the attachment [{name}]"), cx)?;
            }
            if is_wanted {
                if part.is_encoding_problem {
                    return Err(Error::new(format_args!(
                        "the attachment [{name}] of message {} is damaged",
                        mail.number
                    )));
                }
                let place =
                    if self.usedifferentfolderforattachment { &self.attachmentfolder } else { &self.outputdirectory };
                write_new(&folder(place)?, &name.replace(char::is_control, "_"), &original_bytes(part, &mail.bytes))?;
            }
        }
        Ok(())
    }

    fn file_name(&self, count: u64, cx: &EntryContext) -> Result<String> {
        let pattern = cx.resolve(if self.filenamepattern.is_empty() { USUAL_PATTERN } else { &self.filenamepattern });
        let mut name = pattern.replace("#IdFile#", &count.to_string());
        while let Some((start, (mask, end))) =
            name.split_once("{SYS|").and_then(|(start, rest)| Some((start, rest.split_once("|}")?)))
        {
            name = format!("{start}{}{end}", cx.time_text(mask, Timestamp::now())?);
        }
        Ok(name)
    }
}

fn write_new(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let numbered = (0..).map(|number| folder.join(format!("{name}{number}")));
    let path = [folder.join(name)].into_iter().chain(numbered).find(|path| !path.exists()).unwrap_or_default();
    replace_file(&path, |file| file.write_all(bytes).map_err(Error::new))
}
