use super::{
    assert_has, assert_true, entry, exercise_files,
    peer::{Peer, http_proxy, socks_proxy},
};
use crate::{
    job_builder::{Job, beside, wait_until},
    support::{Flow, Ran, tags},
};

/// OpenSSH, for this user with the keys `plain` (Ed25519) and `locked` (RSA as PEM, with the passphrase `open sesame`).
fn sshd() -> Peer {
    let server = Peer::new();
    server.shell(
        "ssh-keygen -qt ed25519 -N '' -f host && ssh-keygen -qt ed25519 -N '' -f plain && \
         ssh-keygen -qt rsa -b 2048 -m PEM -N 'open sesame' -f locked && cat plain.pub locked.pub > allowed && mkdir home && \
         { [ $(id -u) != 0 ] || mkdir -p /run/sshd; }",
    );
    let settings = "HostKey {here}/host\nAuthorizedKeysFile {here}/allowed\nStrictModes no\nPasswordAuthentication no\n\
                    Subsystem sftp internal-sftp -d {here}/home\n";
    server.write("sshd.conf", server.fill(settings));
    server.for_each_connection("/usr/sbin/sshd -i -e -f sshd.conf")
}

fn login(server: &Peer, options: &str) -> String {
    let usual =
        "servername=127.0.0.1;serverport={port};port={port};usekeyfilename=Y;usePrivateKey=Y;keyfilename={here}/plain";
    let all = server.fill(&format!("{options};{usual};username={}", server.shell("id -un").trim()));
    tags(&all)
}

fn flow(server: &Peer) -> Flow {
    Flow::new().variable("vfs.sftp.KnownHosts", &server.fill("{here}/known_hosts"))
}

fn run(kind: &str, server: &Peer, options: &str, flow: Flow) -> Ran {
    entry(kind, &login(server, options), flow)
}

#[test]
fn files_go_there_and_back_through_proxies() {
    let server = sshd();
    let http = http_proxy();
    let socks = socks_proxy();
    let content = "甲\r\n".repeat(300_000);
    let proxy = |peer: &Peer, kind| {
        peer.fill(&format!(
            "proxyType={kind};proxyHost=127.0.0.1;proxyPort={{port}};proxyUsername=etl;proxyPassword=word"
        ))
    };
    let put = "localdirectory=.;wildcard=.*csv;sftpdirectory=in/deep;aftersftpput=move;destinationfolder=sent;createdestinationfolder=Y";
    let files = || flow(&server).file("订单.csv", &content).file("b.csv", "").file("c.txt", "");
    assert_has(&run("SFTPPUT", &server, put, files()).error(), "has no folder [in/deep]");
    let sent = run(
        "SFTPPUT",
        &server,
        &format!("{put};createRemoteFolder=Y;compression=zlib;{}", proxy(&http, "HTTP")),
        files(),
    );
    assert_true(&sent);
    assert!(server.read("home/in/deep/订单.csv") == content && sent.read("sent/订单.csv") == content);

    let get = "keyfilename={here}/locked;keyfilepass=open sesame;sftpdirectory=in/deep;wildcard=订.*;targetdirectory=new;createtargetfolder=Y;remove=Y";
    let fetched = run("SFTP", &server, &format!("{get};{}", proxy(&socks, "SOCKS5")), flow(&server));
    assert_true(&fetched);
    assert!(fetched.read("new/订单.csv") == content);
    assert_eq!(server.shell("ls home/in/deep"), "b.csv\n");
    assert_true(&run(
        "FTP_DELETE",
        &server,
        "protocol=SFTP;publicpublickey=Y;ftpdirectory=in/deep;wildcard=.*",
        flow(&server),
    ));
    assert_eq!(server.shell("ls home/in/deep"), "");
}

#[test]
fn the_step_sends_files_and_fields_and_rejects_what_is_missing() {
    let server = sshd();
    let put = |options: &str| {
        let options = login(
            &server,
            &format!("{options};sourceFileFieldName=source;remoteDirectoryFieldName=folder;createRemoteFolder=Y"),
        );
        let rows = flow(&server).file("a.csv", "1").grid(
            "Rows",
            "source:String|folder:String|name:String",
            &["a.csv|x|one", "none|y|two"],
        );
        rows.then("Put", "SFTPPut", &options).rejecting("").run()
    };
    let files = put("aftersftpput=delete");
    assert_eq!((files.rows("Rejected"), server.read("home/x/a.csv")), (vec!["none|y|two".into()], "1".into()));
    assert!(!files.folder.path().join("a.csv").exists());
    assert_eq!(put("inputIsStream=Y;remoteFilenameFieldName=name").rows("Put").len(), 2);
    assert_eq!(server.read("home/y/two"), "none");
}

#[test]
fn commands_give_their_output_and_end_with_a_stop() {
    let server = sshd();
    let options = |more: &str| login(&server, &format!("{more};stdOutFieldName=out;stdErrFieldName=err"));
    let once = flow(&server).step("Run", "SSH", &options("command=echo a && echo b")).run();
    assert!(once.rows("Run")[0].starts_with("a\nb"), "{:?}", once.rows("Run"));
    let rows = flow(&server).grid("Rows", "command:String", &["printf 甲 >&2"]);
    assert!(
        rows.then("Run", "SSH", &options("dynamicCommandField=Y;commandfieldname=command")).run().rows("Run")[0]
            .ends_with("甲|Y")
    );
    let waiting = flow(&server)
        .step("Run", "SSH", &options("command=touch {here}/started && while [ -e {here}/started ]\ndo sleep 0.2\ndone"))
        .start();
    wait_until("the command starts", || server.path("started").exists());
    waiting.run.stop();
    assert!(waiting.ended().outcome().stopped);
}

#[test]
fn a_server_that_known_hosts_has_must_show_that_key() {
    let server = sshd();
    let get = |flow: Flow| run("SFTP", &server, "targetdirectory=.", flow);
    let strict = || flow(&server).variable("vfs.sftp.StrictHostKeyChecking", "yes");
    assert_has(&get(strict()).error(), "known_hosts does not have the key");
    server.shell("echo \"[127.0.0.1]:{port} $(cat plain.pub)\" > known_hosts");
    assert_has(&get(flow(&server)).error(), "known_hosts does not have the key");
    server.shell("echo \"[127.0.0.1]:{port} $(cat host.pub)\" > known_hosts");
    assert_true(&get(strict()));
    assert_has(
        &run("SFTP", &server, "targetdirectory=.;keyfilename={here}/host", flow(&server)).error(),
        "it refuses the key",
    );
}

#[test]
fn a_socket_is_no_folder() {
    let server = sshd();
    let _socket = std::os::unix::net::UnixListener::bind(server.path("home/socket")).unwrap();
    assert_has(
        &run("SFTPPUT", &server, "localdirectory=.;sftpdirectory=socket", flow(&server)).error(),
        "has no folder",
    );
}

#[test]
fn files_are_kept_at_sftp_addresses() {
    let server = Peer::new().script("sftp.py");
    exercise_files(&server.fill("sftp://etl:p%40ss/word@127.0.0.1:{port}/in"), || flow(&server));
    assert_eq!(server.read("in/新 folder/other.txt"), "丁\n");
    let refused =
        entry("FILE_EXISTS", &tags(&server.fill("filename=sftp://etl:secret@127.0.0.1:{port}/in")), flow(&server));
    assert_has(&refused.error(), "it refuses the password");
    assert!(!refused.log().contains("secret"));
}

#[test]
fn a_commands_error_and_its_bytes_are_not_taken_for_output() {
    let server = sshd();
    let run = |command: &str| {
        flow(&server).step("Run", "SSH", &login(&server, &format!("command={command};stdOutFieldName=out"))).run()
    };
    assert_eq!(run("cat none").refusal(), "unseen-status");
    assert_eq!(run("printf '\\274\\327'").refusal(), "undecodable-bytes");
    assert!(run("echo 0").rows("Run")[0].starts_with('0'));
}

#[test]
fn a_file_that_a_row_names_must_be_there() {
    let server = sshd();
    server.write("home/a.csv", "1");
    let names = Flow::new().grid("Rows", "name:String", &["a.csv", "none.csv"]).then("Keep", "RowsToResult", "");
    for kind in ["SFTP", "SFTPPUT"] {
        let job = Job::new().then("Names", "TRANS", &beside("names.ktr"));
        let job = job.then("Move", kind, &login(&server, "copyprevious=Y;targetdirectory=."));
        let run = |flow: Flow| job.run_in(flow.file("names.ktr", names.to_xml()).file("a.csv", "1"));
        assert_eq!(run(flow(&server)).refusal(), "missing-source");
        let accepted = run(flow(&server).accepting("missing-source"));
        assert_true(&accepted);
        assert!(accepted.counted().contains(&"missing-source=1".into()));
    }
}
