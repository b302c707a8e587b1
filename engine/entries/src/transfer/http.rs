use std::{
    fs::File,
    io::{Seek, copy},
};

use reqwest::Method;
use samovar_files::Draft;
use samovar_operators::folders;
use samovar_remote::http::{Client, Request, Settings, parse_url};
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use crate::shared;

/// Saves the reply of a URL in a file, and can post a file to it. A status other than success is an error, and leaves
/// the file as it was.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Http {
    /// The URL.
    url: String,
    /// A file to post.
    uploadfilename: String,
    /// The file for the reply.
    targetfilename: String,
    /// The reply is added to its end.
    file_appended: bool,
    /// `_yyyyMMdd_HHmmss` is added to its name.
    date_time_added: bool,
    /// The extension that then follows.
    #[serde(alias = "targetfilename_extention")]
    targetfilename_extension: String,
    /// The file with the reply is added to the result; on by default.
    addfilenameresult: OnByDefault,
    /// Each result row gives a URL and the files.
    run_every_row: bool,
    /// The field with the URL; `URL` by default.
    url_fieldname: String,
    /// The field with the file to post; `UPLOAD` by default.
    upload_fieldname: String,
    /// The field with the file for the reply; `DESTINATION` by default.
    dest_fieldname: String,
    /// The user, for Basic authentication.
    username: String,
    /// The password.
    #[schemars(extend("control" = Control::Password))]
    password: String,
    /// An HTTP proxy's name.
    proxy_host: String,
    /// The proxy's port.
    proxy_port: String,
    /// The servers to reach without it, between `|`.
    non_proxy_hosts: String,
    /// Any certificate is trusted.
    #[serde(rename = "ignore_ssl")]
    trusts_any: bool,
    #[serde(rename = "headers/header")]
    headers: Vec<Header>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Header {
    /// A header's name.
    header_name: String,
    /// The header's value. An empty one is not sent.
    header_value: String,
}

impl Declared for Http {
    const ABOUT: About = About::new("HTTP", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn appends_to(&self) -> Option<String> {
        self.file_appended.then(|| self.targetfilename.clone())
    }
}

impl Entry for Http {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let settings = Settings {
            user: &self.username,
            password: &self.password,
            proxy_host: &self.proxy_host,
            proxy_port: &self.proxy_port,
            non_proxy_hosts: &self.non_proxy_hosts,
            trusts_any: self.trusts_any,
            ..Settings::default()
        };
        let client = Client::new(&settings, cx)?;
        let calls = self.calls(cx, outcome)?;
        for [url, upload, target] in &calls {
            let draft = Draft::new(shared::locate(cx, &self.stamped(target, cx)?)?, self.file_appended)?;
            let reply = client.send(self.request(url, upload, cx)?)?.successful()?;
            draft.target().parent().make_folder()?;
            if self.file_appended {
                let mut whole = tempfile::tempfile().map_err(Error::new)?;
                reply.copy_to(&mut whole)?;
                cx.commits().to_file(draft.target(), true).write_uncounted();
                let file = whole.rewind().and_then(|()| File::options().create(true).append(true).open(draft.path()));
                file.and_then(|mut file| copy(&mut whole, &mut file))
                    .or_explain(|| format!("cannot write {}", draft.target()))?;
            } else {
                folders::replace_file(draft.path(), |file| reply.copy_to(file))?;
            }
            draft.deliver()?;
            if self.addfilenameresult.is_on() {
                shared::add_result_file(cx, outcome, draft.target().path().into());
            }
        }
        Ok(!calls.is_empty())
    }
}

impl Http {
    /// The URL, the file to post and the file for the reply, of each call.
    fn calls(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<[String; 3]>> {
        if !self.run_every_row {
            return Ok(vec![[&self.url, &self.uploadfilename, &self.targetfilename].map(String::clone)]);
        }
        let fields =
            [(&self.url_fieldname, "URL"), (&self.upload_fieldname, "UPLOAD"), (&self.dest_fieldname, "DESTINATION")];
        let [url, upload, target] = fields.map(|(name, usual)| if name.is_empty() { usual } else { name });
        let call = |row: Row| {
            let or_own = |field, own: &String| {
                row.batch.layout().find(field).map_or(Ok(own.clone()), |index| cx.text_at(row, index))
            };
            Ok([cx.text(row, url)?, or_own(upload, &self.uploadfilename)?, or_own(target, &self.targetfilename)?])
        };
        outcome.each_row().map(call).collect()
    }

    fn stamped(&self, target: &str, cx: &EntryContext) -> Result<String> {
        if !self.date_time_added {
            return Ok(target.into());
        }
        let dot = if self.targetfilename_extension.is_empty() { "" } else { "." };
        let now = cx.time_text("'_'yyyyMMdd'_'HHmmss", Timestamp::now())?;
        Ok(format!("{target}{now}{dot}{}", self.targetfilename_extension))
    }

    fn request(&self, url: &str, upload: &str, cx: &EntryContext) -> Result<Request> {
        let mut request = Request::new(Method::GET, parse_url(&cx.resolve(url))?);
        for header in self.headers.iter().filter(|header| !header.header_value.is_empty()) {
            request.add_header(&cx.resolve(&header.header_name), &cx.resolve(&header.header_value))?;
        }
        if cx.resolve(upload).is_empty() {
            return Ok(request);
        }
        request.default_type("application/x-www-form-urlencoded")?;
        Ok(Request { method: Method::POST, ..request }.with_body(shared::locate(cx, upload)?.read()?))
    }
}
