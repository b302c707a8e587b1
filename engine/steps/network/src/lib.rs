//! The steps that use HTTP and SSH, one a file.

mod calling;
mod http_get;
mod http_post;
mod rest;
#[cfg(feature = "ssh")]
mod sftp_put;
#[cfg(feature = "ssh")]
mod ssh;
mod web_service_available;

samovar_runtime::register! {
    task http_get::HttpGet,
    task http_post::HttpPost,
    task rest::Rest,
    task web_service_available::WebServiceAvailable,
    #[cfg(feature = "ssh")]
    task sftp_put::SftpPut,
    #[cfg(feature = "ssh")]
    task ssh::SshCommands,
}
