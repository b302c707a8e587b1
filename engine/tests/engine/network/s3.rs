use super::{
    assert_has, assert_true, entry, exercise_files,
    peer::{Peer, free_port},
};
use crate::{
    job_builder::wait_until,
    support::{Flow, list, tags},
};

fn flow(server: &Peer) -> Flow {
    Flow::new().variable("AWS_ENDPOINT_URL", &server.fill("http://127.0.0.1:{port}")).variable("AWS_SESSION_TOKEN", "")
}

/// SeaweedFS, with the bucket `etl`.
fn seaweed() -> Peer {
    let server = Peer::new();
    let [master, volume, filer] = [(); 3].map(|()| free_port());
    let keys = r#"{"identities": [{"name": "etl", "credentials": [{"accessKey": "key", "secretKey": "pass/word"}], "actions": ["Admin"]}]}"#;
    server.write("keys.json", keys);
    let server = server.listening(&format!(
        "exec weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.port={master} -volume.port={volume} -filer.port={filer} \
         -master.volumeSizeLimitMB=64 -volume.max=50 -master.telemetry=false -s3 -s3.port={{port}} -s3.port.iceberg=0 -s3.config=keys.json"
    ));
    let make = format!("echo 's3.bucket.create -name etl' | weed shell -master=127.0.0.1:{master} 2>&1 || true");
    wait_until("the bucket is made", || server.shell(&make).contains("etl"));
    server
}

#[test]
#[ignore = "needs SeaweedFS: scripts/test stores"]
fn files_are_kept_in_s3() {
    let server = seaweed();
    let with_keys =
        || flow(&server).variable("AWS_ACCESS_KEY_ID", "key").variable("AWS_SECRET_ACCESS_KEY", "pass/word");
    exercise_files("s3://etl/one", with_keys);
    exercise_files("s3n://key:pass/word@s3n/etl/two", || flow(&server));

    let output = tags("access_key=key;secret_key=pass/word;separator=,;header=Y;encoding=UTF-8")
        + &list("file", &["name=s3://s3/etl/rows;extention=csv"]);
    flow(&server)
        .grid("Rows", "a:String|b:Integer", &["甲|1"])
        .then("Write", "S3FileOutputPlugin", &output)
        .run()
        .rows("Write");
    let read = |secret: &str| {
        let options = tags(&format!(
            "aws_access_key=key;aws_secret_key={secret};bucket=etl;filename=rows.csv;separator=,;header=Y;encoding=UTF-8"
        ));
        flow(&server)
            .step(
                "Read",
                "S3CSVINPUT",
                &(options + &list("fields/field", &["name=b;type=String", "name=a;type=String"])),
            )
            .run()
    };
    assert_eq!(read("pass/word").rows("Read"), ["甲|1"]);
    assert_has(&read("wrong").error(), "SignatureDoesNotMatch");

    let large: Vec<u8> = (0..9_000_000_u32).flat_map(u32::to_le_bytes).collect();
    let copy = |from, to| {
        tags("destination_is_a_file=Y")
            + &list("fields/field", &[&format!("source_filefolder={from};destination_filefolder={to}")])
    };
    assert_true(&entry("COPY_FILES", &copy("large", "s3://etl/large"), with_keys().file("large", &large)));
    let back = entry("COPY_FILES", &copy("s3://etl/large", "back"), with_keys());
    assert!(std::fs::read(back.folder.path().join("back")).unwrap() == large);
}

#[test]
fn a_busy_server_is_asked_again_and_every_page_is_read() {
    let server = Peer::new().script("web.py");
    let copy = |from, to, flow| {
        let line = format!("source_filefolder={from};destination_filefolder={to};wildcard=.*csv");
        let ran = entry("COPY_FILES", &(tags("create_destination_folder=Y") + &list("fields/field", &[&line])), flow);
        assert_true(&ran);
        ran
    };
    copy(".", "s3://key:word@bucket/in", flow(&server).file("a.csv", "甲").file("empty.csv", ""));
    let back = copy("s3://key:word@bucket/in", "back", flow(&server));
    assert_eq!([back.read("back/a.csv"), back.read("back/empty.csv")], ["甲", ""]);
}

#[test]
fn without_keys_no_server_is_asked() {
    let flow = flow(&Peer::new()).variable("AWS_ACCESS_KEY_ID", "");
    assert_has(&entry("FILE_EXISTS", &tags("filename=s3://etl/a"), flow).error(), "S3 needs keys");
}
