use std::net::TcpListener;

use super::{
    assert_has, assert_true, entry, exercise_files,
    peer::{Peer, socks_proxy},
};
use crate::{
    job_builder::Job,
    support::{Flow, Ran, tags},
};

const TLS: &str = "ssl_enable=YES allow_anon_ssl=YES force_anon_logins_ssl=YES force_anon_data_ssl=YES \
                   rsa_cert_file={here}/server.pem rsa_private_key_file={here}/server.key";

/// vsftpd, for the user `ftp` with the password `word`.
fn vsftpd(settings: &str) -> Peer {
    let server = Peer::new().with_certificate();
    let usual = "listen=NO run_as_launching_user=YES seccomp_sandbox=NO anonymous_enable=YES anon_root={here}/home \
                 secure_email_list_enable=YES email_password_file={here}/passwords write_enable=YES anon_upload_enable=YES \
                 anon_mkdir_write_enable=YES anon_other_write_enable=YES anon_world_readable_only=NO delay_failed_login=0";
    server.write("passwords", "word\n").write("home/in/.keep", "");
    server.write(
        "vsftpd.conf",
        server.fill(&format!("{usual} {settings}").split_whitespace().collect::<Vec<_>>().join("\n")),
    );
    server.for_each_connection("vsftpd vsftpd.conf")
}

fn run(kind: &str, server: &Peer, options: &str, flow: Flow) -> Ran {
    entry(
        kind,
        &tags(&server.fill(&format!("{options};servername=127.0.0.1;port={{port}};username=ftp;password=word"))),
        flow,
    )
}

#[test]
fn files_are_fetched_and_then_moved_away() {
    let server = vsftpd("");
    server.write("home/in/订单 1.csv", "a\r\nb\r").write("home/in/skip.txt", "").write("home/in/folder.csv/x", "");
    server.shell("mkfifo home/in/pipe.csv");
    let options =
        "ftpdirectory=in;wildcard=.*csv;targetdirectory=.;movefiles=Y;movetodirectory=done/today;createmovefolder=Y";
    let ran = run("FTP", &server, &format!("{options};binary=Y"), Flow::new());
    assert_true(&ran);
    assert_eq!([ran.read("订单 1.csv"), server.read("home/in/done/today/订单 1.csv")], ["a\r\nb\r"; 2]);
    assert_eq!((ran.outcome().files_retrieved, ran.outcome().files.len()), (1, 1));

    let again = "ftpdirectory=in/done/today;targetdirectory=.;active=Y;only_new=Y";
    let there = || Flow::new().file("订单 1.csv", "old");
    assert_eq!(run("FTP", &server, again, there()).read("订单 1.csv"), "old");
    assert_has(
        &run("FTP", &server, &format!("{again};ifFileExists=ifFileExistsFail"), there()).error(),
        "is there already",
    );
    assert_eq!(run("FTP", &server, &format!("{again};remove=Y"), Flow::new()).read("订单 1.csv"), "a\nb\r");
    assert!(!server.path("home/in/done/today/订单 1.csv").exists());
}

#[test]
fn files_are_sent_and_deleted_through_a_socks_proxy() {
    let server = vsftpd("");
    let proxy = socks_proxy();
    server.write("home/in/old.csv", "old");
    let socks =
        proxy.fill("socksproxy_host=127.0.0.1;socksproxy_port={port};socksproxy_username=etl;socksproxy_password=word");
    let options =
        format!("{socks};localDirectory=.;remoteDirectory=in;wildcard=.*csv;only_new=Y;remove=Y;control_encoding=GBK");
    let ran = run("FTP_PUT", &server, &options, Flow::new().file("甲.csv", "a\nb\r\n").file("old.csv", "new"));
    assert_true(&ran);
    assert_eq!(server.shell("cat home/in/$(printf '\\274\\327').csv home/in/old.csv"), "a\r\nb\r\nold");
    assert!(!ran.folder.path().join("甲.csv").exists() && ran.read("old.csv") == "new");
    assert_true(&run("FTP_DELETE", &server, "ftpdirectory=in", Flow::new()));
    assert!(server.path("home/in/old.csv").exists());
    assert_true(&run("FTP_DELETE", &server, &format!("{socks};ftpdirectory=in;wildcard=old.*"), Flow::new()));
    assert!(!server.path("home/in/old.csv").exists());
}

#[test]
fn ftps_needs_a_trusted_certificate() {
    for (settings, kind) in [("", "AUTH_TLS_FTP_CONNECTION"), ("implicit_ssl=YES", "IMPLICIT_TLS_FTP_CONNECTION")] {
        let server = vsftpd(&format!("{TLS} {settings}"));
        let content = "x\n".repeat(500_000);
        let trusting = || Flow::new().variable("javax.net.ssl.trustStore", &server.fill("{here}/server.pem"));
        let options = format!("connection_type={kind};binary=Y;wildcard=a.csv;localDirectory=.;targetdirectory=.");
        assert_has(&run("FTPS_GET", &server, &options, Flow::new()).error(), "invalid peer certificate");
        assert_true(&run("FTPS_PUT", &server, &options, trusting().file("a.csv", &content)));
        let fetched = run("FTPS_GET", &server, &options, trusting());
        assert_true(&fetched);
        assert!(fetched.read("a.csv") == content);
    }
}

#[test]
fn faults_are_named_without_the_password() {
    let server = vsftpd("");
    let refused = run("FTP", &server, "password=secret;targetdirectory=.", Flow::new());
    assert_has(&refused.error(), "Login incorrect");
    assert!(!refused.log().contains("secret"));
    assert_has(
        &run("FTP", &server, "ftpdirectory=none;targetdirectory=.", Flow::new()).error(),
        "has no folder [none]",
    );
    let sneaky = run("FTP", &server, "ftpdirectory=in\nDELE in/.keep;targetdirectory=.", Flow::new());
    assert!(!sneaky.outcome().success && server.path("home/in/.keep").exists());
}

#[test]
fn a_stop_ends_the_wait_for_a_silent_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let options = format!("servername=127.0.0.1;port={};targetdirectory=.", listener.local_addr().unwrap().port());
    let waiting = Job::new().then("Get", "FTP", &tags(&options)).start_in(Flow::new());
    let _connection = listener.accept().unwrap();
    waiting.run.stop();
    assert!(waiting.ended().outcome().stopped);
}

#[test]
fn files_are_kept_at_ftp_addresses() {
    let server = vsftpd("");
    exercise_files(&server.fill("ftp://ftp:word@127.0.0.1:{port}/in"), Flow::new);
    assert_eq!(server.read("home/in/新 folder/other.txt"), "丁\n");
}

#[test]
fn a_missing_folder_is_not_sent_with_success() {
    let server = vsftpd("");
    assert_eq!(run("FTP_PUT", &server, "localDirectory=none", Flow::new()).refusal(), "missing-source");
    assert_true(&run("FTP_PUT", &server, "localDirectory=none", Flow::new().accepting("missing-source")));
}

#[test]
fn text_mode_changes_only_texts() {
    let server = vsftpd("ascii_upload_enable=YES ascii_download_enable=YES");
    let archive = "PK\r\n\n\r\0\n";
    let options = "localDirectory=.;targetdirectory=.;wildcard=a.*";
    assert_true(&run("FTP_PUT", &server, options, Flow::new().file("a.txt", "a\r\nb\n").file("a.zip", archive)));
    assert_eq!([server.read("home/a.txt"), server.read("home/a.zip")], ["a\nb\n", archive]);
    let fetched = run("FTP", &server, options, Flow::new());
    assert_eq!([fetched.read("a.txt"), fetched.read("a.zip")], ["a\nb\n", archive]);
}

#[test]
fn a_wildcard_does_not_miss_a_name_in_another_encoding() {
    let server = vsftpd("");
    server.shell("echo 1 > home/$(printf '\\274\\327').csv");
    let get = |options: &str| run("FTP", &server, &format!("targetdirectory=.;{options}"), Flow::new());
    assert_eq!(get("wildcard=甲.*;control_encoding=UTF-8").refusal(), "undecodable-bytes");
    assert_eq!(get("wildcard=甲.*;control_encoding=ISO-8859-1").refusal(), "unencodable-character");
    assert_eq!(get("wildcard=甲.*;control_encoding=GBK").read("甲.csv"), "1\n");
    assert_true(&get("wildcard=other.*;control_encoding=UTF-8"));
}

#[test]
fn half_a_file_is_kept_on_neither_side() {
    let server = Peer::new().script("lossy_ftp.py");
    let options = "binary=Y;localDirectory=.;targetdirectory=.;wildcard=.*csv;remove=Y";
    let fetched = run("FTP", &server, options, Flow::new());
    assert_has(&fetched.error(), "only 4 of the 8 bytes");
    assert!(!fetched.folder.path().join("a.csv").exists() && !server.path("deleted").exists());
    let sent = run("FTP_PUT", &server, options, Flow::new().file("b.csv", "whole"));
    assert_has(&sent.error(), "552");
    assert_eq!([server.read("deleted"), sent.read("b.csv")], ["b.csv", "whole"]);
}
