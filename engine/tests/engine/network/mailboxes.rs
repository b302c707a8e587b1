use super::{assert_has, assert_true, entry, peer::Peer};
use crate::support::{Flow, list, tags};

const WITH_FILES: &str = "From: =?GBK?B?1cXI/Q==?= <zhang@example.test>\nTo: etl@example.test\nSubject: =?UTF-8?B?6K6i5Y2V?=\n\
    Date: Wed, 31 Jan 2024 08:00:00 +0800\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n.See the file.\n\
    --b\nContent-Type: text/csv; charset=GBK\nContent-Disposition: attachment; filename=\"../../a.csv\"\nContent-Transfer-Encoding: base64\n\nvNc=\n\
    --b\nContent-Type: application/pdf; name=b.pdf\n\nPDF\n--b--\n";

/// Dovecot, for the password `p"ss 密`, with two messages in INBOX and one in its subfolder 归档.
fn dovecot(protocol: &str, is_secure: bool) -> Peer {
    let server = Peer::new().with_certificate();
    server
        .write("mail/new/1700000001.a", WITH_FILES)
        .write("mail/cur/1700000002.b:2,S", "From: li@example.test\nSubject: Hello\n\nText\n");
    server.write("mail/.INBOX.&X1JoYw-/new/1700000003.c", "Subject: Old\n\n").write("users", "etl:{PLAIN}p\"ss 密\n");
    let user = server.shell("if [ $(id -u) = 0 ]; then echo nobody; else id -un; fi");
    let user = user.trim();
    let [own, other] = if is_secure { ["s", ""] } else { ["", "s"] };
    let group = server.shell(&format!("mkdir -p mail/tmp && chown -R {user} mail && chmod 755 . && id -gn {user}"));
    server.write("settings", server.fill(&format!(
        "protocols = {protocol}\nlisten = 127.0.0.1\nbase_dir = {{here}}/run\nstate_dir = {{here}}/state\nlog_path = /dev/stderr\n\
         default_login_user = {user}\ndefault_internal_user = {user}\ndefault_internal_group = {group}first_valid_uid = 1\n\
         ssl_cert = <{{here}}/server.pem\nssl_key = <{{here}}/server.key\nmail_location = maildir:{{here}}/mail\nauth_failure_delay = 0\n\
         passdb {{\ndriver = passwd-file\nargs = {{here}}/users\n}}\nuserdb {{\ndriver = static\nargs = uid={user} gid={group}}}\n\
         service anvil {{\nchroot =\n}}\nservice {protocol}-login {{\nchroot =\n\
         inet_listener {protocol}{own} {{\nport = PORT\n}}\ninet_listener {protocol}{other} {{\nport = 0\n}}\n}}\n"
    )));
    server.listening("sed s/PORT/{port}/ settings > dovecot.conf; exec dovecot -F -c dovecot.conf")
}

fn account(server: &Peer, options: &str) -> String {
    tags(&server.fill(&format!("{options};servername=127.0.0.1;sslport={{port}};username=etl;password=p\"ss 密")))
}

fn read(server: &Peer, options: &str, columns: &str) -> Vec<String> {
    let fields: Vec<_> = columns.split(' ').map(|column| format!("name={column};column={column}")).collect();
    let options =
        account(server, options) + &list("fields/field", &fields.iter().map(String::as_str).collect::<Vec<_>>());
    let flow = Flow::new().variable("javax.net.ssl.trustStore", &server.fill("{here}/server.pem"));
    flow.step("Read", "MailInput", &options).run().rows("Read")
}

#[test]
fn imap_messages_become_rows_and_stay_unread() {
    let server = dovecot("imap", true);
    let read = |options: &str, columns| read(&server, &format!("protocol=IMAP;usessl=Y;{options}"), columns);
    let first = read(
        "subjectsearch=订单;sendersearch=li@;nottermsendersearch=Y",
        "sender body sendeddate attached_files_count",
    );
    assert_eq!(first, ["张三 <zhang@example.test>|.See the file.|2024/01/31 00:00:00.000|2"]);
    assert_eq!(
        read("includesubfolders=Y", "folder subject flag_read"),
        ["INBOX|订单|N", "INBOX|Hello|Y", "INBOX.归档|Old|N"]
    );
    assert_eq!(
        read("imapfolder=INBOX/归档;conditionreceiveddate=greater;receiveddate1=2001-02-03 04:05:06", "subject"),
        ["Old"]
    );
    assert_eq!(read("valueimaplist=imaplistread", "messagenumber"), ["2"]);
    assert!(read("rowlimit=1", "receiveddate")[0].starts_with("20"));
}

#[test]
fn attachments_are_saved_inside_their_folder_and_the_message_is_moved() {
    let server = dovecot("imap", false);
    let options = "protocol=IMAP;valueimaplist=imaplistunread;outputdirectory=.;filenamepattern=#IdFile#.eml;attachmentwildcard=.*csv;\
                   aftergetimap=move;movetoimapfolder=完成;createmovetofolder=Y";
    let ran = entry("GET_POP", &account(&server, options), Flow::new().file("a.csv", "old"));
    assert_true(&ran);
    assert_eq!([ran.read("1.eml"), ran.read("a.csv")], [WITH_FILES.replace('\n', "\r\n"), "old".into()]);
    assert_eq!(std::fs::read(ran.folder.path().join("a.csv0")).unwrap(), b"\xbc\xd7");
    assert!(!ran.folder.path().join("b.pdf").exists());
    assert_eq!(read(&server, "protocol=IMAP", "subject"), ["Hello"]);
    assert_eq!(read(&server, "protocol=IMAP;imapfolder=完成", "subject flag_read"), ["订单|Y"]);
}

#[test]
fn pop3_deletes_only_what_it_has_saved() {
    let server = dovecot("pop3", false);
    assert_eq!(read(&server, "protocol=POP3;sendersearch=张三", "body"), [".See the file."]);
    let get = |more: &str| {
        entry("GET_POP", &account(&server, &format!("protocol=POP3;delete=Y;subjectsearch=hello;{more}")), Flow::new())
    };
    assert_has(&get("outputdirectory=none").error(), "there is no folder");
    assert_eq!(get("outputdirectory=.").outcome().files_retrieved, 1);
    assert_eq!(read(&server, "protocol=POP3", "subject"), ["订单"]);
    let refused = get("password=secret");
    assert_has(&refused.error(), "Authentication failed");
    assert!(!refused.log().contains("secret"));
}

#[test]
fn a_text_that_is_not_in_its_character_set_is_refused() {
    let server = dovecot("imap", false);
    server.write(
        "mail/new/1700000004.d",
        b"Subject: gbk\nX-Name: \xbc\xd7\nContent-Type: text/plain; charset=UTF-8\n\n\xbc\xd7",
    );
    server.write("mail/new/1700000005.e", "Subject: quote\nContent-Type: text/plain; charset=UTF-8\n\n\u{fffd}");
    for field in ["name=body;column=body", "name=X-Name;column=header"] {
        let options = account(&server, "protocol=IMAP") + &list("fields/field", &[field]);
        assert_eq!(Flow::new().step("Read", "MailInput", &options).run().refusal(), "undecodable-bytes");
    }
    assert_eq!(read(&server, "protocol=IMAP", "subject").len(), 4);
    assert_eq!(read(&server, "protocol=IMAP;subjectsearch=quote", "body"), ["\u{fffd}"]);
}
