//! As much of IMAP (RFC 3501) as taking messages needs.

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, general_purpose::NO_PAD},
};
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use super::{Mail, Term, wire::Wire};

const NAME_CODE: GeneralPurpose = GeneralPurpose::new(&alphabet::IMAP_MUTF7, NO_PAD);

pub struct Imap {
    wire: Wire,
    /// Whether the open folder has messages that we have marked as deleted.
    has_deleted: bool,
}

/// One of the server's untagged answers: its text, and the counted piece within it.
struct Answer {
    text: String,
    literal: Option<Vec<u8>>,
}

impl Imap {
    pub fn log_in(mut wire: Wire, user: &str, password: &str) -> Result<Self> {
        wire.line()?;
        let mut imap = Self { wire, has_deleted: false };
        imap.ask(&[("LOGIN", user), ("", password)], "")?;
        // NetEase's servers open no folder for a client without a name; others may not know the command.
        _ = imap.ask(&[], r#"ID ("name" "Samovar")"#);
        Ok(imap)
    }

    /// Sends words, each with a text after it, and then `end`. A text that cannot be quoted goes as a literal.
    fn ask(&mut self, parts: &[(&str, &str)], end: &str) -> Result<Vec<Answer>> {
        let mut line = String::from("a");
        for (words, text) in parts {
            line += format!(" {words}").trim_end();
            if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
                line += &format!(" \"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
                continue;
            }
            self.wire.send_line(&format!("{line} {{{}}}", text.len()))?;
            self.answers("+")?;
            line = (*text).into();
        }
        self.wire.send_line(&(line + format!(" {end}").trim_end()))?;
        self.answers("a OK")
    }

    fn answers(&mut self, until: &str) -> Result<Vec<Answer>> {
        let mut answers = Vec::new();
        loop {
            let mut answer = Answer { text: self.wire.text_line()?, literal: None };
            if answer.text.starts_with(until) {
                return Ok(answers);
            }
            if let Some(refusal) = answer.text.strip_prefix("a ") {
                return Err(Error::new(format_args!("the mail server says {refusal}")));
            }
            let mut last = answer.text.clone();
            while let Some(count) = last.strip_suffix('}').and_then(|text| text.rsplit_once('{')?.1.parse().ok()) {
                answer.literal = Some(self.wire.bytes(count)?);
                last = self.wire.text_line()?;
                answer.text += &last;
            }
            answers.push(answer);
        }
    }

    /// The folders that match a pattern and can be opened.
    fn list(&mut self, pattern: &str) -> Result<Vec<(String, String)>> {
        let folder = |answer: Answer| {
            let (flags, rest) = answer.text.strip_prefix("* LIST ")?.split_once(") ")?;
            let (separator, name) = rest.split_once(' ').filter(|_| !flags.to_lowercase().contains("\\noselect"))?;
            let name =
                answer.literal.as_deref().map_or_else(|| unquoted(name), |bytes| String::from_utf8_lossy(bytes).into());
            Some((decoded(&name), unquoted(separator)))
        };
        Ok(self.ask(&[("LIST", ""), ("", &encoded(pattern))], "")?.into_iter().filter_map(folder).collect())
    }

    /// Users part a folder's name with `/`, whatever the server does.
    fn own_name(&mut self, folder: &str) -> Result<(String, String)> {
        let separator = self.list("INBOX")?.pop().map(|(_, own)| own).filter(|own| own != "NIL").unwrap_or("/".into());
        Ok((folder.replace('/', &separator), separator))
    }

    pub fn folders(&mut self, top: &str, with_subfolders: bool) -> Result<Vec<String>> {
        let (top, separator) = self.own_name(top)?;
        let mut below = if with_subfolders { self.list(&format!("{top}{separator}*"))? } else { Vec::new() };
        below.sort();
        Ok([top].into_iter().chain(below.into_iter().map(|(name, _)| name)).collect())
    }

    /// The server's name for a folder that is there, or that `makes` allows making.
    pub fn require_folder(&mut self, folder: &str, makes: bool) -> Result<String> {
        let (name, _) = self.own_name(folder)?;
        match self.list(&name)?.is_empty() {
            true if makes => self.ask(&[("CREATE", &encoded(&name))], "").map(|_| name),
            true => Err(Error::new(format_args!("the mailbox has no folder [{folder}]"))),
            false => Ok(name),
        }
    }

    /// Opens a folder, and finds its messages.
    pub fn search(&mut self, folder: &str, changes: bool, criteria: &str, terms: &[Term]) -> Result<Vec<u32>> {
        self.close_folder()?;
        self.ask(&[(if changes { "SELECT" } else { "EXAMINE" }, &encoded(folder))], "")
            .or_explain(|| format!("the folder [{folder}]"))?;
        let charset = if terms.iter().all(|term| term.text.is_ascii()) { "" } else { " CHARSET UTF-8" };
        let mut start = format!("UID SEARCH{charset} {criteria} ");
        let words: Vec<_> = terms
            .iter()
            .map(|term| std::mem::take(&mut start) + if term.is_wanted { "" } else { "NOT " } + term.part)
            .collect();
        let parts: Vec<_> = words.iter().zip(terms).map(|(words, term)| (&**words, &*term.text)).collect();
        let answers = self.ask(&parts, &start)?;
        let found =
            answers.iter().filter_map(|answer| answer.text.strip_prefix("* SEARCH")).flat_map(str::split_whitespace);
        let mut ids: Vec<_> = found.filter_map(|id| id.parse().ok()).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// None for a message that another client has removed meanwhile. It does not become read.
    pub fn fetch(&mut self, id: u32) -> Result<Option<Mail>> {
        let answers = self.ask(&[], &format!("UID FETCH {id} (FLAGS INTERNALDATE BODY.PEEK[])"))?;
        Ok(answers.into_iter().find_map(|Answer { text, literal }| {
            let between = |start: &str, end: char| text.split_once(start).and_then(|(_, rest)| rest.split(end).next());
            let received = between("INTERNALDATE \"", '"')
                .and_then(|time| Timestamp::strptime("%e-%b-%Y %H:%M:%S %z", time.trim()).ok());
            Some(Mail {
                id,
                number: between("* ", ' ')?.parse().ok()?,
                bytes: literal?,
                flags: between("FLAGS (", ')').unwrap_or_default().to_lowercase(),
                received: received.map(Timestamp::as_millisecond),
            })
        }))
    }

    pub fn mark_read(&mut self, id: u32) -> Result<()> {
        self.ask(&[], &format!("UID STORE {id} +FLAGS.SILENT (\\Seen)")).map(drop)
    }

    pub fn delete(&mut self, id: u32) -> Result<()> {
        self.has_deleted = true;
        self.ask(&[], &format!("UID STORE {id} +FLAGS.SILENT (\\Deleted)")).map(drop)
    }

    pub fn move_to(&mut self, id: u32, folder: &str) -> Result<()> {
        self.ask(&[(&format!("UID COPY {id}"), &encoded(folder))], "").and_then(|_| self.delete(id))
    }

    fn close_folder(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_deleted) { self.ask(&[], "CLOSE").map(drop) } else { Ok(()) }
    }

    pub fn log_out(mut self) -> Result<()> {
        self.close_folder().map(|()| _ = self.ask(&[], "LOGOUT"))
    }
}

fn unquoted(text: &str) -> String {
    text.strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'))
        .map_or(text.into(), |text| text.replace("\\\"", "\"").replace("\\\\", "\\"))
}

/// A folder's name in IMAP's own UTF-7.
fn encoded(name: &str) -> String {
    let letters = name.chars().collect::<Vec<_>>();
    let is_plain = |letter: &char| (' '..='~').contains(letter);
    let run = |run: &[char]| match String::from_iter(run) {
        text if is_plain(&run[0]) => text.replace('&', "&-"),
        text => format!("&{}-", NAME_CODE.encode(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>())),
    };
    letters.chunk_by(|one, other| is_plain(one) == is_plain(other)).map(run).collect()
}

fn decoded(name: &str) -> String {
    let mut pieces = name.split('&');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |name, piece| {
        let (code, rest) = piece.split_once('-').unwrap_or(("", piece));
        let units: Vec<_> = NAME_CODE
            .decode(code)
            .unwrap_or_default()
            .as_chunks()
            .0
            .iter()
            .map(|pair| u16::from_be_bytes(*pair))
            .collect();
        name + &if code.is_empty() { "&".into() } else { String::from_utf16_lossy(&units) } + rest
    })
}
