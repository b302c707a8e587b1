//! Whatever the keys, constraints and commit size, whole batches leave what single rows do.

use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::server::Server;
use crate::support::{Flow, list, tags};

/// `SAMOVAR_TEST_SEEDS` asks for a longer search.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SAMOVAR_TEST_SEEDS").map_or(12, |count| count.parse().unwrap())
}

/// Random rows, and the random settings that they are written with.
struct Trial {
    /// `k|v|n|flag|day`.
    rows: Vec<String>,
    key_kind: &'static str,
    constraint: &'static str,
    commit: usize,
    rejects: bool,
    option: bool,
    /// Whether the table numbers its rows by itself.
    has_counter: bool,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let has_text_keys = seed.is_multiple_of(2);
        let keys = *[4, 30, 300].choose(&mut random).unwrap();
        // MySQL takes these spellings of a key for the same.
        let spellings = &["k{}", "K{}", "k{} "][..if seed.is_multiple_of(4) { 3 } else { 1 }];
        let mut row = |day| {
            let key = random.random_range(1..=keys).to_string();
            let key = if has_text_keys { spellings.choose(&mut random).unwrap().replace("{}", &key) } else { key };
            let value = ["a", "b", "B", "茶", ""].choose(&mut random).unwrap();
            let flag = ["new", "new", "changed", "deleted", "identical"].choose(&mut random).unwrap();
            format!(
                "{key}|{value}|{}|{flag}|{}",
                random.random_range(0..60),
                2000 + day - random.random_range(0..2) * 5
            )
        };
        Self {
            rows: (0..80).map(&mut row).collect(),
            key_kind: if has_text_keys { "String(8)" } else { "Integer(9)" },
            constraint: ["", "|PRIMARY KEY (k)", "|UNIQUE (n)", "|PRIMARY KEY (k)|CHECK (n < 57)"]
                [seed as usize / 3 % 4],
            commit: *[0, 1, 7, 1000].choose(&mut random).unwrap(),
            rejects: random.random(),
            option: random.random(),
            has_counter: random.random_ratio(1, 3),
        }
    }

    fn flow(&self, server: &Server) -> Flow {
        let kind = self.key_kind.split('(').next().unwrap();
        server.flow().grid("Rows", &format!("k:{kind}|v:String|n:Integer|flag:String|day:Date:yyyy"), &self.rows)
    }

    fn plain_table(&self, server: &Server) -> String {
        let has_serial = server.is_mysql() || server.url.starts_with("jdbc:postgresql");
        let counter = if self.has_counter && has_serial { "id serial|" } else { "" };
        format!("{counter}k:{} NOT NULL|v:String(8)|n:Integer(9){}", self.key_kind, self.constraint)
    }
}

/// `step` gives the type of the step, its options and the columns of its table.
fn compare(may_reject: bool, step: impl Fn(&Server, &Trial) -> (&'static str, String, String)) {
    for server in Server::all() {
        let mut written = 0;
        for seed in seeds() {
            let trial = Trial::new(seed);
            let (kind, options, columns) = step(&server, &trial);
            let [whole, single] = [8192, 1].map(|size| {
                server.table("@t", &columns);
                let flow = trial.flow(&server).batch_rows(size).then("Step", kind, &options);
                let ran = if may_reject && trial.rejects { flow.rejecting("") } else { flow }.run();
                let passed = ran.outcome().is_ok().then(|| (ran.rows("Step"), ran.rows("Rejected")));
                let mut table = server.rows("SELECT * FROM @t");
                table.sort();
                assert!(
                    ran.outcome().error.as_ref().is_none_or(|error| may_reject && !error.message().contains("yntax")),
                    "{}",
                    ran.log()
                );
                (table, passed)
            });
            assert_eq!(whole, single, "seed {seed}");
            written += whole.0.len();
        }
        assert!(written > 50, "only {written} rows were written");
    }
}

#[test]
fn inserts() {
    compare(true, |server, trial| {
        let fields = list("fields/field", &["column_name=k;stream_name=k", "column_name=n;stream_name=n"]);
        let options = server.tags(&format!("table=@t;commit={};specify_fields=Y", trial.commit));
        ("TableOutput", options + &fields, trial.plain_table(server))
    });
}

#[test]
fn upserts() {
    compare(true, |server, trial| {
        let options = server.tags(&format!("commit={}", trial.commit)) + &server.lookup("@t", "k", "k v n");
        ("InsertUpdate", options, trial.plain_table(server))
    });
}

#[test]
fn syncs() {
    compare(true, |server, trial| {
        let flags = "operation_order_field=flag;order_insert=new;order_update=changed;order_delete=deleted";
        let options =
            server.tags(&format!("commit={};perform_lookup={};{flags}", trial.commit, trial.option && trial.rejects));
        ("SynchronizeAfterMerge", options + &server.lookup("@t", "k", "k v n"), trial.plain_table(server))
    });
}

#[test]
fn dimension_updates() {
    compare(false, |server, trial| {
        let (first, second) = if trial.option { ("Insert", "Update") } else { ("Punch through", "Insert") };
        let fields = [
            list("key", &["name=k;lookup=k"]),
            list("date", &["name=day;from=since;to=till"]),
            list(
                "field",
                &[&format!("name=v;lookup=v;update={first}"), &format!("name=flag;lookup=flag;update={second}")],
            ),
            list("return", &["name=tk;version=version"]),
        ];
        let options = server.tags(&format!("table=@t;update=Y;commit={}", trial.commit));
        let columns = format!(
            "tk:Integer(9) PRIMARY KEY|version:Integer(9)|since:Date|till:Date|k:{}|v:String(8)|flag:String(9)",
            trial.key_kind
        );
        ("DimensionLookup", format!("{options}<fields>{}</fields>", fields.concat()), columns)
    });
}

#[test]
fn combinations() {
    compare(false, |server, trial| {
        let fields = list("key", &["name=k;lookup=k", "name=v;lookup=v"]) + &list("return", &["name=tk"]);
        let options = server.tags("table=@t") + &tags(&format!("cache_size={}", if trial.option { 5 } else { -1 }));
        (
            "CombinationLookup",
            format!("{options}<fields>{fields}</fields>"),
            format!("tk:Integer(9) PRIMARY KEY|k:{}|v:String(8)", trial.key_kind),
        )
    });
}
