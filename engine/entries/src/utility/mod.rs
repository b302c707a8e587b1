//! The entries of the palette's Utility category.

mod abort;
mod message_box;
mod ping;
mod telnet;
mod write_to_log;

samovar_runtime::register! {
    entry abort::Abort,
    entry message_box::MessageBox,
    entry ping::Ping,
    entry telnet::Telnet,
    entry write_to_log::WriteToLog,
}
