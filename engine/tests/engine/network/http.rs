use super::{
    assert_has, assert_true, entry, exercise_files,
    peer::{Peer, http_proxy},
};
use crate::{
    job_builder::wait_until,
    support::{Flow, Ran, list, tags},
};

fn web() -> Peer {
    Peer::new().script("web.py")
}

fn calling(kind: &str, url: &str, options: &str) -> Flow {
    let options = tags(&format!("url={url}")) + options + &list("result", &["name=body;code=code"]);
    Flow::new().grid("Rows", "text:String|key:String", &["甲 &=+|k1"]).then("Call", kind, &options)
}

/// The reply's text and status.
fn reply(ran: &Ran) -> String {
    ran.rows("Call")[0].splitn(3, '|').last().unwrap().into()
}

fn call(kind: &str, server: &Peer, path: &str, options: &str) -> Ran {
    calling(kind, &server.fill(&format!("http://127.0.0.1:{{port}}/{path}")), options).run()
}

#[test]
fn each_step_sends_its_parameters_headers_and_body() {
    let server = web();
    let rest = tags("method=PUT;bodyField=text;applicationType=JSON")
        + &list("headers/header", &["field=key;name=X-Key"])
        + &list("parameters/parameter", &["field=text;name=q"])
        + &list("matrixParameters/matrixParameter", &["field=key;name=m"]);
    let get = format!(
        "<lookup>{}{}</lookup>",
        list("arg", &["name=text;parameter=q"]),
        list("header", &["name=key;parameter=X-Key"])
    );
    let post = tags("encoding=GBK")
        + &list("lookup/arg", &["name=text;parameter=q", "name=key;parameter=Content-Type;header=Y"]);
    for (kind, options, expected) in [
        ("Rest", rest, "PUT /echo;m=k1?a=1&q=%E7%94%B2%20%26%3D%2B application/json k1 - 甲 &=+|200"),
        ("HTTP", get, "GET /echo?a=1&q=%E7%94%B2+%26%3D%2B - k1 - |200"),
        ("HTTPPOST", post, "POST /echo?a=1 k1 - - q=%BC%D7+%26%3D%2B|200"),
        ("HTTPPOST", tags("requestEntity=text"), "POST /echo?a=1 text/xml; charset=UTF-8 - - 甲 &=+|200"),
    ] {
        assert_eq!(reply(&call(kind, &server, "echo?a=1", &options)), expected);
    }
}

#[test]
fn replies_are_unpacked_decoded_and_followed_as_in_kettle() {
    let server = web();
    for (method, path, expected) in [
        ("GET", "gbk", "中文|200"),
        ("GET", "status/500", "no|500"),
        ("GET", "status/302", "GET /echo - - - |200"),
        ("POST", "status/302", "moved|302"),
        ("GET", "private", "who?|401"),
    ] {
        assert_eq!(reply(&call("Rest", &server, path, &tags(&format!("method={method}")))), expected);
    }
    let options =
        tags(&server.fill("url=http://127.0.0.1:{port}/echo")) + &list("result", &["response_header=headers"]);
    let ran = Flow::new().grid("Rows", "n:Integer", &["1"]).then("Call", "HTTP", &options).run();
    assert_has(&ran.rows("Call")[0], r#""Set-Cookie":["a=1","b=2"]"#);
}

#[test]
fn logins_and_proxies_are_used_and_no_secret_is_logged() {
    let server = web();
    let proxy = http_proxy();
    for kind in ["Rest", "HTTP", "HTTPPOST"] {
        assert_eq!(
            reply(&call(kind, &server, "private", &tags("method=GET;httpLogin=etl;httpPassword=密码"))),
            "welcome|200"
        );
    }
    let refused = call("HTTP", &server, "private?token=secret", &tags("httpLogin=etl;httpPassword=secret"));
    assert_has(&refused.error(), "401 Unauthorized; check the user and the password");
    assert!(!refused.log().contains("secret"));
    let options = proxy.fill("method=GET;proxyHost=127.0.0.1;proxyPort={port};httpLogin=etl;httpPassword=word");
    assert_has(&reply(&call("Rest", &server, "echo", &tags(&options))), "tinyproxy");
}

#[test]
fn a_field_cannot_add_a_header() {
    let server = web();
    let options = tags(&server.fill("method=GET;url=http://127.0.0.1:{port}/echo"))
        + &list("headers/header", &["field=key;name=X-Key"]);
    let ran =
        Flow::new().grid("Rows", "key:String", &["a\nX-Other: b"]).then("Call", "Rest", &options).rejecting("").run();
    assert_eq!(ran.rows("Rejected").len(), 1);
    let ran = Flow::new().grid("Rows", "key:String", &["a\nX-Other: b"]).then("Call", "Rest", &options).run();
    assert_has(&ran.error(), "the header X-Key has a line break");
}

#[test]
fn a_certificate_must_be_trusted() {
    let server = Peer::new().with_certificate().script("web.py server.pem server.key");
    server.shell("openssl x509 -in server.pem -outform der -out server.der");
    let der = std::fs::read(server.path("server.der")).unwrap();
    let head = b"\xfe\xed\xfe\xed\0\0\0\x02\0\0\0\x01\0\0\0\x02\0\x01a\0\0\0\0\0\0\0\0\0\x05X.509";
    server.write("store.jks", [&head[..], &(der.len() as u32).to_be_bytes(), &der].concat());
    let run = |options: &str| {
        calling("Rest", &server.fill("https://127.0.0.1:{port}/status/200"), &tags(&server.fill(options))).run()
    };
    assert_has(&run("method=GET").error(), "invalid peer certificate");
    for trust in ["trustStoreFile={here}/server.pem", "trustStoreFile={here}/store.jks", "ignoreSsl=Y"] {
        assert_eq!(reply(&run(&format!("method=GET;{trust}"))), "no|200");
    }
    assert_has(&run("method=GET;trustStoreFile={here}/server.der").error(), "has no certificates as JKS or PEM");
}

#[test]
fn a_silent_server_is_left_at_a_time_out_or_a_stop() {
    let server = web();
    let waiting = calling("Rest", &server.fill("http://127.0.0.1:{port}/silent"), &tags("method=GET")).start();
    wait_until("the request arrives", || server.path("asked").exists());
    waiting.run.stop();
    assert!(waiting.ended().outcome().stopped);
    assert_has(&call("HTTP", &server, "silent", &tags("socketTimeout=200")).error(), "no answer came in 200 ms");
}

#[test]
fn the_entry_saves_a_reply_and_keeps_the_old_file_on_a_failure() {
    let server = web();
    let run = |options: &str| {
        let options = tags(&server.fill(&format!("targetfilename=out.txt;url=http://127.0.0.1:{{port}}/{options}")));
        entry(
            "HTTP",
            &(options + &list("headers/header", &["header_name=X-Key;header_value=k"])),
            Flow::new().file("out.txt", "old ").file("up", "sent"),
        )
    };
    assert_eq!(run("private;username=etl;password=密码").read("out.txt"), "welcome");
    let posted = run("echo;uploadfilename=up;file_appended=Y");
    assert_eq!(posted.read("out.txt"), "old POST /echo application/x-www-form-urlencoded k - sent");
    assert_eq!(posted.outcome().files.len(), 1);
    let failed = run("status/404");
    assert_has(&failed.error(), "404 Not Found");
    assert_eq!(failed.read("out.txt"), "old ");
}

#[test]
fn services_and_hosts_are_checked() {
    let server = web();
    let urls = ["echo", "status/503", "silent"].map(|path| server.fill(&format!("http://127.0.0.1:{{port}}/{path}")));
    let check = |url: &String, time_limit| {
        let options = tags(&format!("urlField=url;resultfieldname=up;readTimeOut={time_limit}"));
        Flow::new()
            .grid("Rows", "url:String", &[url])
            .then("Check", "WebServiceAvailable", &options)
            .run()
            .rows("Check")[0]
            .ends_with('Y')
    };
    assert_eq!([check(&urls[0], 0), check(&urls[1], 0), check(&urls[2], 100)], [true, false, false]);
    assert_true(&entry("WEBSERVICE_AVAILABLE", &tags(&format!("url={}", urls[0])), Flow::new()));
    assert_has(&entry("WEBSERVICE_AVAILABLE", &tags(&format!("url={}", urls[1])), Flow::new()).error(), "503");
    assert_true(&entry("TELNET", &tags(&server.fill("hostname=127.0.0.1;port={port};timeout=0")), Flow::new()));
    assert_true(&entry("PING", &tags("hostname=127.0.0.1;nbr_packets=1"), Flow::new()));
    assert_has(&entry("PING", &tags("hostname=-f"), Flow::new()).error(), "is not the name of a host");
}

#[test]
fn input_steps_read_web_addresses() {
    let server = web();
    server.write("a.json", r#"{"v": "甲"}"#);
    let options =
        tags("IsInFields=Y;readurl=Y;valueField=url") + &list("fields/field", &["name=v;path=$.v;type=String"]);
    let read = |name: &str| {
        let url = server.fill(&format!("http://127.0.0.1:{{port}}/file/{name}?token=secret"));
        Flow::new().grid("Rows", "url:String", &[url]).then("Read", "JsonInput", &options).run()
    };
    assert!(read("a.json").rows("Read")[0].ends_with("|甲"));
    let missing = read("b.json");
    assert_has(&missing.error(), "404");
    assert!(!missing.log().contains("secret"));
}

#[test]
fn files_are_kept_in_webhdfs() {
    let server = web();
    let flow = || Flow::new().variable("SAMOVAR_WEBHDFS_URL", &server.fill("http://127.0.0.1:{port}"));
    exercise_files("hdfs://etl@127.0.0.1:8020/data", flow);
    assert_eq!(server.read("data/新 folder/other.txt"), "丁\n");
    let stranger = tags(&server.fill("filename=webhdfs://other@127.0.0.1:{port}/data"));
    assert_has(&entry("FILE_EXISTS", &stranger, Flow::new()).error(), "Permission denied");
}

#[test]
fn workbooks_parquet_and_archives_travel_too() {
    let server = web();
    let flow = || Flow::new().variable("SAMOVAR_PATH_MAP", &server.fill("hc://cluster=webhdfs://etl@127.0.0.1:{port}"));
    let write = |kind: &str, options: String| {
        flow().grid("Rows", "v:String", &["甲"]).then("Write", kind, &options).run().rows("Write")
    };
    write("ParquetOutput", tags("filename=hc://cluster/a.parquet"));
    write("TypeExitExcelWriterStep", list("file", &["name=hc://cluster/a;extention=xlsx"]));
    write(
        "HadoopFileOutputPlugin",
        tags("compression=Zip;encoding=UTF-8;format=UNIX") + &list("file", &["name=hc://cluster/a;extention=csv"]),
    );
    let fields = list("fields/field", &["name=v;path=v;type=String"]);
    for (kind, options) in [
        ("ParquetInput", tags("filename=hc://cluster/a.parquet")),
        ("ExcelInput", list("file", &["name=hc://cluster/a.xlsx"]) + &tags("spreadsheet_type=POI")),
        (
            "HadoopFileInputPlugin",
            list("file", &["name=zip:hc://cluster/a.zip!/a.csv"]) + &tags("separator=,;encoding=UTF-8;format=mixed"),
        ),
    ] {
        assert_eq!(flow().step("Read", kind, &(options + &fields)).run().rows("Read"), ["甲"], "{kind}");
    }
}

#[test]
fn an_error_status_needs_a_field() {
    let server = web();
    let options = tags(&server.fill("url=http://127.0.0.1:{port}/status/500")) + &list("result", &["name=body"]);
    for kind in ["Rest", "HTTP", "HTTPPOST"] {
        let call = |flow: Flow| flow.grid("Rows", "n:Integer", &["1"]).then("Call", kind, &options).run();
        assert_eq!(call(Flow::new()).refusal(), "unseen-status");
        assert_eq!(call(Flow::new().accepting("unseen-status")).rows("Call"), ["1|no"]);
    }
}

#[test]
fn no_character_of_a_body_or_a_reply_is_lost() {
    let server = web();
    server.write("gbk.txt", b"\xbc\xd7");
    assert_eq!(call("HTTP", &server, "file/gbk.txt", "").refusal(), "undecodable-bytes");
    assert_eq!(reply(&call("HTTP", &server, "file/gbk.txt", &tags("encoding=GBK"))), "甲|200");
    let unread = tags(&server.fill("url=http://127.0.0.1:{port}/file/gbk.txt")) + &list("result", &["code=code"]);
    assert_eq!(
        Flow::new().grid("Rows", "n:Integer", &["1"]).then("Call", "HTTP", &unread).run().rows("Call"),
        ["1|200"]
    );
    for body in [tags("requestEntity=text"), list("lookup/arg", &["name=text;parameter=q"])] {
        let refused = call("HTTPPOST", &server, "echo", &(tags("encoding=ISO-8859-1") + &body));
        assert_eq!(refused.refusal(), "unencodable-character");
    }
}

#[test]
fn a_reply_that_is_cut_short_is_an_error() {
    let server = web();
    assert_has(&call("HTTP", &server, "half", "").error(), "cannot read the reply");
    let options = tags(&server.fill("url=http://127.0.0.1:{port}/half;targetfilename=out.txt"));
    let ran = entry("HTTP", &options, Flow::new());
    assert_has(&ran.error(), "cannot read the reply");
    assert!(!ran.folder.path().join("out.txt").exists());
}
