use samovar_files::each_row;
use samovar_remote::{
    Said, Ssh, SshLogin, password, port,
    tcp::{Proxy, ProxyKind},
};
use samovar_runtime::prelude::*;

/// Runs commands on an SSH server, once or for each row, and gives what they wrote. An error fails the row only when
/// there is no field for it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SshCommands {
    /// The server's name.
    servername: String,
    /// The server's port; 22 by default.
    #[schemars(extend("group" = Group::Server))]
    port: String,
    /// The seconds to wait for the login; 0 for five minutes.
    #[serde(rename = "timeOut")]
    timeout: String,
    /// The user.
    #[serde(rename = "userName")]
    user: String,
    /// The password.
    #[schemars(extend("control" = Control::Password))]
    password: String,
    /// Log in with a private key.
    #[serde(rename = "usePrivateKey")]
    has_key: bool,
    /// The private key's file.
    #[serde(rename = "keyFileName")]
    key_file: String,
    /// The private key's passphrase.
    #[serde(rename = "passPhrase")]
    #[schemars(extend("control" = Control::Password))]
    passphrase: String,
    /// An HTTP proxy's name.
    #[serde(rename = "proxyHost")]
    proxy_host: String,
    /// The proxy's port.
    #[serde(rename = "proxyPort")]
    proxy_port: String,
    /// The proxy's user.
    #[serde(rename = "proxyUsername")]
    proxy_user: String,
    /// The password of the proxy's user.
    #[serde(rename = "proxyPassword")]
    #[schemars(extend("control" = Control::Password))]
    proxy_password: String,
    /// The commands, which run once.
    command: String,
    /// A field has them instead, for each row.
    #[serde(rename = "dynamicCommandField")]
    command_in_field: bool,
    /// The field with the commands.
    #[schemars(extend("control" = Control::Field))]
    commandfieldname: String,
    /// The new field for their output, followed by their error output.
    #[serde(rename = "stdOutFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    output_field: String,
    /// The new field for whether there was error output.
    #[serde(rename = "stdErrFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    errors_field: String,
}

impl Declared for SshCommands {
    const ABOUT: About = About::new("SSH", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Process]
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.command_in_field {
            flow.uses([&self.commandfieldname]);
        } else {
            flow.drops_all();
        }
        flow.creates([&self.output_field, &self.errors_field]);
    }
}

impl TaskStep for SshCommands {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let kept = if self.command_in_field { input.clone() } else { Layout::default() };
        let errors = (!self.errors_field.is_empty()).then(|| Field::new(cx.resolve(&self.errors_field), Type::Boolean));
        Ok(Task::new(&kept.with([Field::new(cx.resolve(&self.output_field), Type::String)]).with(errors), move |io| {
            let ssh = Ssh::connect(&self.login(cx)?, cx.stop())?;
            if self.command_in_field {
                return each_row("SSH001", cx, io, |row| {
                    self.execute(&ssh, &cx.text(row, &self.commandfieldname)?, cx)
                });
            }
            cx.counters().read.add(1);
            io.push_row(self.execute(&ssh, &cx.resolve(&self.command), cx)?)
        }))
    }
}

impl SshCommands {
    fn login(&self, cx: &Context) -> Result<SshLogin> {
        let host = cx.resolve(&self.servername);
        let user = cx.resolve(&self.user);
        let mut login = SshLogin::new(&host, port(&self.port, 22, cx)?, &user, &password(&self.password, cx), cx)?;
        let proxy = [&self.proxy_host, &self.proxy_port, &self.proxy_user, &self.proxy_password];
        login.proxy = Proxy::of(ProxyKind::Http, proxy.map(String::as_str), cx)?;
        let seconds = cx.resolve_setting("the time-out", &self.timeout)?.filter(|seconds| *seconds > 0);
        login.timeout = seconds.map(|seconds| std::time::Duration::from_secs(seconds as u64));
        if self.has_key { login.with_key(&self.key_file, &self.passphrase, cx) } else { Ok(login) }
    }

    fn execute(&self, ssh: &Ssh, command: &str, cx: &Context) -> Result<Vec<Value<'static>>> {
        if command.trim().is_empty() {
            return Err(Error::new("the command is empty"));
        }
        let Said { output, errors, has_failed } = ssh.execute(command)?;
        let charset = cx.charset("")?;
        let text = |bytes: &[u8]| -> Result<String> {
            Ok(cx.decode(charset, bytes, "the command's output")?.lines().collect::<Vec<_>>().join("\n"))
        };
        let output = text(&output)?;
        let errors = text(&errors)?;
        // A status alone may be an answer, as that of grep is.
        if has_failed && !errors.is_empty() && self.errors_field.is_empty() {
            cx.refuse(&departures::UNSEEN_STATUS, Error::new(format_args!("the command has failed: {errors:.500}")))?;
        }
        let has_errors = (!self.errors_field.is_empty()).then_some(Value::Boolean(!errors.is_empty()));
        Ok([(output + &errors).into()].into_iter().chain(has_errors).collect())
    }
}
