use samovar_remote::Ftp;
use samovar_runtime::{files::FileSystem, prelude::*};

use super::ftp_server::FtpServer;
use crate::shared::{AtLimit, SuccessRule};

/// Deletes files on an FTP, FTPS or SFTP server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtpDelete {
    /// The kind of server.
    protocol: Protocol,
    #[serde(rename = ".")]
    server: FtpServer,
    /// The proxy is used; for SFTP it is an HTTP proxy.
    useproxy: bool,
    /// For SFTP, log in with a private key.
    publicpublickey: bool,
    /// The private key's file.
    keyfilename: String,
    /// The private key's passphrase.
    #[schemars(extend("control" = Control::Password))]
    keyfilepass: String,
    /// The server's folder.
    ftpdirectory: String,
    /// A regular expression that a file's whole name must match. As in Kettle, an empty one matches no file.
    wildcard: String,
    /// The first field of each result row names a file instead.
    copyprevious: bool,
    #[serde(rename = "./.")]
    success: SuccessRule,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Protocol {
    #[default]
    Ftp,
    Ftps,
    #[serde(alias = "SSH")]
    Sftp,
}

impl Declared for FtpDelete {
    const ABOUT: About = About::new("FTP_DELETE", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter((self.protocol == Protocol::Sftp && !cfg!(feature = "ssh")).then(|| "protocol=SFTP".into()))
    }
}

impl Entry for FtpDelete {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if self.copyprevious && outcome.row_count() == 0 {
            return Ok(true);
        }
        let server = self.connect(cx)?;
        let folder = cx.resolve(&self.ftpdirectory).replace('\\', "/");
        let mut names = super::chosen(cx, &*server, &folder, &self.wildcard, self.copyprevious.then_some(outcome))?;
        if !self.copyprevious && cx.resolve(&self.wildcard).is_empty() {
            cx.note(&departures::NOTHING_DELETED, Error::new("the wildcard is empty, so no file is deleted"))?;
            names.clear();
        }
        self.success.apply(cx, outcome, AtLimit::Succeeds, |tally| {
            tally.each(names, |tally, name| super::delete(&*server, &folder, &name).map(|()| tally.done += 1))
        })
    }
}

impl FtpDelete {
    fn connect(&self, cx: &EntryContext) -> Result<Box<dyn FileSystem>> {
        Ok(match self.protocol {
            #[cfg(feature = "ssh")]
            Protocol::Sftp => Box::new(self.sftp(cx)?),
            _ if self.useproxy => Box::new(self.server.connect(true, cx)?),
            _ => Box::new(Ftp::connect(self.server.login(true, cx)?, cx)?),
        })
    }

    #[cfg(feature = "ssh")]
    fn sftp(&self, cx: &EntryContext) -> Result<samovar_remote::Sftp> {
        use samovar_remote::{
            Sftp, SshLogin, port,
            tcp::{Proxy, ProxyKind},
        };
        let server = &self.server;
        let own = self.server.login(true, cx)?;
        let mut login = SshLogin::new(&own.host, port(&server.port, 22, cx)?, &own.user, &own.password, cx)?;
        let proxy = [&server.proxy_host, &server.proxy_port, &server.proxy_username, &server.proxy_password];
        login.proxy = Proxy::of(ProxyKind::Http, proxy.map(String::as_str), cx)?.filter(|_| self.useproxy);
        if self.publicpublickey {
            login = login.with_key(&self.keyfilename, &self.keyfilepass, cx)?;
        }
        Sftp::connect(login, cx.stop())
    }
}
