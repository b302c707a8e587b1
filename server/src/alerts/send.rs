//! One alert in the form, and with the signature, that each kind of receiver asks for.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use lettre::message::{Mailbox, header::ContentType};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use parking_lot::Mutex;
use samovar_texts::Language;
use serde_json::{Value, json};

use super::{Alert, ChannelKind, Event, Receiver};
use crate::secrets::hmac_sha256;
use crate::texts::say;
use crate::{Error, RepoPath, Result, Time, http_client, http_failure};

const MAIL_TIMEOUT: Duration = Duration::from_secs(30);
/// WeCom takes no longer text.
const WECOM_BYTES: usize = 2048;
/// What a robot of DingTalk or WeCom may send. Beyond that, DingTalk shuts it out for ten minutes.
const MOST_A_MINUTE: usize = 20;
/// With room for a request that is slow to arrive.
const MINUTE: Duration = Duration::from_secs(61);

pub(super) struct Message {
    /// The same at each try, so that a receiver can tell a repeat.
    id: String,
    title: String,
    body: String,
    /// For a webhook.
    facts: Value,
}

impl Message {
    pub fn test(language: Language) -> Self {
        let title = title(language, "alert-test", &RepoPath::root());
        Self { id: format!("test-{}", Time::now().0), title, body: String::new(), facts: json!({ "event": "test" }) }
    }

    pub fn of(alert: &Alert, language: Language, public_url: &str) -> Self {
        let Alert { id, path, run_id, event, detail, occurrences, created_at, .. } = alert;
        let key = match event {
            Event::Failure => "alert-failure",
            Event::Timeout => "alert-timeout",
            Event::Late => "alert-late",
            Event::NoDaemon => "alert-no-daemon",
            Event::Recovery if *path == RepoPath::root() => "alert-daemon-recovery",
            Event::Recovery => "alert-recovery",
        };
        let title = title(language, key, path);
        let page = run_id.map(|id| format!("runs/{id}")).unwrap_or_default();
        let url = (!public_url.is_empty()).then(|| format!("{}/{page}", public_url.trim_end_matches('/')));
        let link = url.clone().or(run_id.map(|id| format!("#{id}"))).unwrap_or_default();
        let body = format!("{detail}\n{link}").trim().into();
        let facts = json!({
            "event": event,
            "path": path,
            "run_id": run_id,
            "detail": detail,
            "occurrences": occurrences,
            "at": created_at,
            "url": url,
        });
        Self { id: format!("alert-{id}"), title, body, facts }
    }

    fn text(&self) -> String {
        format!("{}\n{}", self.title, self.body).trim().into()
    }
}

fn title(language: Language, key: &str, path: &RepoPath) -> String {
    let what = say(language, key, &[("path", path)]);
    say(language, "alert-title", &[("what", &what)])
}

/// Cuts the text before its last line, which is the link.
fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let link = text.rsplit_once('\n').map(|(_, link)| link).filter(|link| link.len() < bytes / 2);
    let end = format!("…\n{}", link.unwrap_or_default());
    format!("{}{end}", &text[..text.floor_char_boundary(bytes - end.len())])
}

/// Counts a message for a robot, unless this process has sent it as many as it may.
pub(super) fn take_turn(receiver: &Receiver) -> Result<()> {
    static SENT: Mutex<Vec<(String, Instant)>> = Mutex::new(Vec::new());
    if !matches!(receiver.kind, ChannelKind::DingTalk | ChannelKind::WeCom) {
        return Ok(());
    }
    let mut sent = SENT.lock();
    sent.retain(|(_, at)| at.elapsed() < MINUTE);
    if sent.iter().filter(|(to, _)| *to == receiver.url).count() >= MOST_A_MINUTE {
        return Err(Error::Remote(format!("the robot takes only {MOST_A_MINUTE} messages a minute")));
    }
    sent.push((receiver.url.clone(), Instant::now()));
    Ok(())
}

fn signature(key: &[u8], message: &str) -> String {
    BASE64_STANDARD.encode(hmac_sha256(key, message.as_bytes()))
}

/// Call [`take_turn`] first.
pub(super) async fn send(receiver: &Receiver, message: &Message) -> Result<()> {
    let secret = &receiver.secret;
    let now = Time::now().0;
    let text = message.text();
    // These services read tags in a text, such as a call to everyone.
    let without_tags = text.replace('<', "＜");
    let post = || http_client().map(|client| client.post(&receiver.url));
    let request = match receiver.kind {
        ChannelKind::Mail => return mail(receiver, message).await,
        ChannelKind::Webhook => webhook(post()?, secret, message),
        ChannelKind::Slack => post()?.json(
            &json!({ "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), "mrkdwn": false }),
        ),
        ChannelKind::WeCom => {
            post()?.json(&json!({ "msgtype": "text", "text": { "content": shortened(&without_tags, WECOM_BYTES) } }))
        }
        ChannelKind::DingTalk => {
            let signed =
                [("timestamp", now.to_string()), ("sign", signature(secret.as_bytes(), &format!("{now}\n{secret}")))];
            let request = if secret.is_empty() { post()? } else { post()?.query(&signed) };
            request.json(&json!({ "msgtype": "text", "text": { "content": text } }))
        }
        ChannelKind::Feishu => {
            let seconds = now / 1000;
            let mut body = json!({ "msg_type": "text", "content": { "text": without_tags } });
            if !secret.is_empty() {
                body["timestamp"] = seconds.to_string().into();
                body["sign"] = signature(format!("{seconds}\n{secret}").as_bytes(), "").into();
            }
            post()?.json(&body)
        }
    };
    accepted(request, receiver.kind).await
}

/// Signed as the Standard Webhooks specification has it.
fn webhook(request: reqwest::RequestBuilder, secret: &str, message: &Message) -> reqwest::RequestBuilder {
    let mut facts = message.facts.clone();
    facts["text"] = message.text().into();
    let id = &message.id;
    let seconds = Time::now().0 / 1000;
    let body = facts.to_string();
    let key = secret.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok()).unwrap_or(secret.into());
    let signed = format!("v1,{}", signature(&key, &format!("{id}.{seconds}.{body}")));
    let request = if secret.is_empty() { request } else { request.header("webhook-signature", signed) };
    request
        .header("webhook-id", id)
        .header("webhook-timestamp", seconds)
        .header("content-type", "application/json")
        .body(body)
}

/// The Chinese services refuse with the status 200, and a code in the body.
async fn accepted(request: reqwest::RequestBuilder, kind: ChannelKind) -> Result<()> {
    let response = request.send().await.map_err(|error| Error::Remote(http_failure(error)))?;
    if !response.status().is_success() {
        return Err(Error::Remote(format!("the receiver answered {}", response.status())));
    }
    let (code, cause) = match kind {
        ChannelKind::DingTalk | ChannelKind::WeCom => ("errcode", "errmsg"),
        ChannelKind::Feishu => ("code", "msg"),
        _ => return Ok(()),
    };
    let reply: Value = response.json().await.map_err(|error| Error::Remote(http_failure(error)))?;
    match reply[code].as_i64() {
        Some(0) => Ok(()),
        // Feishu's older reply.
        None if reply["StatusCode"] == 0 => Ok(()),
        None => Err(Error::Remote("the receiver did not confirm the message".into())),
        Some(code) => Err(Error::Remote(format!("the receiver answered {code}: {:.200}", reply[cause].to_string()))),
    }
}

fn mailbox(field: &'static str, address: &str) -> Result<Mailbox> {
    address.trim().parse().map_err(|_| Error::invalid(field, format!("{address:?} is not a mail address")))
}

fn letter(receiver: &Receiver, message: &Message) -> Result<(AsyncSmtpTransport<Tokio1Executor>, lettre::Message)> {
    let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(&receiver.url);
    let transport = transport.map_err(|_| Error::invalid("url", "it must begin with smtps:// or smtp://"))?.build();
    // Gmail refuses a message without an id.
    let letter = lettre::Message::builder().message_id(None);
    let mut letter = letter.from(mailbox("from", &receiver.from)?).subject(&message.title);
    for address in &receiver.to {
        letter = letter.to(mailbox("to", address)?);
    }
    Ok((
        transport,
        letter.header(ContentType::TEXT_PLAIN).body(message.text()).map_err(|error| Error::invalid("to", error))?,
    ))
}

pub(super) fn check_mail(receiver: &Receiver) -> Result<()> {
    letter(receiver, &Message::test(receiver.language)).map(drop)
}

async fn mail(receiver: &Receiver, message: &Message) -> Result<()> {
    let (transport, letter) = letter(receiver, message)?;
    let sent = tokio::time::timeout(MAIL_TIMEOUT, transport.send(letter)).await;
    let sent = sent.map_err(|_| Error::Remote("the mail server does not answer".into()))?;
    sent.map(drop).map_err(|error| Error::Remote(error.to_string()))
}
