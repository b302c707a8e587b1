//! A server runs many jobs in one process, so a fault in one step must not go beyond its run.

use std::sync::Arc;

use samovar_runtime::{Catalog, Engine, Registration, Request, Source, document::Document, prelude::*};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Faulty {
    panics: bool,
}

impl Declared for Faulty {
    const ABOUT: About = About::new("Faulty", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl TaskStep for Faulty {
    fn plan<'a>(&'a self, _: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, |_| if self.panics { panic!("out of tea") } else { Ok(()) }))
    }
}

#[test]
fn a_panic_in_a_step_fails_that_run_alone() {
    let mut catalog = Catalog::default();
    catalog.add(Registration::task::<Faulty>());
    let engine = Engine::new(catalog);
    let run = |panics: &str| {
        let step = format!("<step><name>a</name><type>Faulty</type><panics>{panics}</panics></step>");
        let document = Document::parse(format!("<transformation>{step}</transformation>").as_bytes()).unwrap();
        let source = Source { document: Arc::new(document), file: "/a.ktr".into(), repository_folder: None };
        engine.start(Request::new(source)).wait().clone()
    };
    assert!(run("Y").error.unwrap().to_string().contains("out of tea"));
    assert!(run("N").is_ok());
}
