//! The steps and job entries that send, read and check mail.

mod entry;
mod letter;
mod reading;
mod server;
mod step;
mod validator;

samovar_runtime::register! {
    task reading::MailInput,
    task step::MailStep,
    map validator::ValidatorStep,
    entry entry::MailEntry,
    entry reading::GetMails,
    entry validator::ValidatorEntry,
}
