//! Carte, which serves until a signal or `stopCarte` ends it.

use samovar_carte::server::{self, Listening, Tls};
use samovar_engine::{Error, Level, Log, OrExplain, Result};
use samovar_workers::Workers;

use crate::{
    config::Config,
    follow::{Signals, TICK},
    settings::{EngineSettings, without_flags},
    worker::WorkerSettings,
};

const HELP: &str = "\
usage: carte HOST PORT
       carte CONFIGURATION     a file, or an http: address
Add --stop to stop the server that is there, with -u USER -p PASSWORD unless the configuration has a login.
Add --tls-cert FILE --tls-key FILE to serve HTTPS, with a chain of certificates and its private key in PEM.";

pub fn main(words: &[String], settings: &Config) -> u8 {
    let log = Log::console(Level::Basic).about("Carte");
    let Some(call) = CommandLine::parse(words) else {
        eprintln!("{HELP}");
        return 1;
    };
    call.carry_out(&log, settings).inspect_err(|error| log.error(error)).map_or(1, |()| 0)
}

#[derive(Default)]
struct CommandLine<'a> {
    place: Vec<&'a str>,
    stops: bool,
    user: Option<&'a str>,
    password: Option<&'a str>,
    tls_cert: Option<&'a str>,
    tls_key: Option<&'a str>,
}

impl<'a> CommandLine<'a> {
    fn parse(words: &'a [String]) -> Option<Self> {
        let mut call = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word {
                "-s" | "--stop" => call.stops = true,
                "-u" | "--userName" => call.user = Some(words.next()?),
                "-p" | "--password" => call.password = Some(words.next()?),
                "--tls-cert" => call.tls_cert = Some(words.next()?),
                "--tls-key" => call.tls_key = Some(words.next()?),
                _ if word.starts_with('-') => return None,
                _ => call.place.push(word),
            }
        }
        matches!(call.place.len(), 1 | 2).then_some(call)
    }

    fn tls(&self) -> Result<Option<Tls>> {
        match (self.tls_cert, self.tls_key) {
            (None, None) => Ok(None),
            (Some(chain), Some(key)) => {
                Tls::load(chain.as_ref(), key.as_ref()).map(Some).or_explain(|| "cannot use --tls-cert and --tls-key")
            }
            _ => Err(Error::new("HTTPS needs both --tls-cert and --tls-key")),
        }
    }

    fn carry_out(&self, log: &Log, settings: &Config) -> Result<()> {
        let engine = without_flags::<EngineSettings>(settings)?.engine(settings);
        let mut config = match self.place[..] {
            [host, port] => {
                server::Config::at(host, port.parse().map_err(|_| Error::new(format_args!("[{port}] is not a port")))?)
            }
            _ => server::Config::load(self.place[0], &engine.home().variables()?)?,
        };
        if self.stops {
            config.own.user = self.user.map_or(config.own.user, String::from);
            config.own.password = self.password.map_or(config.own.password, samovar_engine::decrypt_password);
            config.own.uses_tls |= self.tls_cert.is_some();
            return config.own.shut_down();
        }
        config.prints_logs = true;
        config.tls = self.tls()?;
        let workers = Workers::new(&engine, without_flags::<WorkerSettings>(settings)?.options_for_carte());
        workers.prepare().or_explain(|| "cannot start worker processes")?;
        config.workers = Some(workers);
        let signals = Signals::listen();
        let server = Listening::start(config, engine)?;
        log.basic(format_args!(
            "Created listener for webserver @ address : {}:{}",
            server.server().host,
            server.server().port
        ));
        while !signals.has_come() && server.shutdown().sleep(TICK).is_ok() {}
        drop(server);
        log.basic("The server has stopped");
        Ok(())
    }
}
