//! Setting options in a transformation's XML, by what each step declares.

use std::collections::BTreeMap;

use samovar_runtime::{
    KeyCounts, OptionInfo, OptionKind,
    document::{Document, Element},
    prelude::*,
    values::is_true,
};

/// Kettle's numbers for its types, which Step metastructure gives.
const TYPE_NAMES: [&str; 10] =
    ["None", "Number", "String", "Date", "Boolean", "Integer", "BigNumber", "Serializable", "Binary", "Timestamp"];

/// Kettle's keys for buffers, temporary files and other tuning that Samovar does by itself, and for what Kettle never reads.
const KEYS_WITHOUT_EFFECT: &[&str] = &[
    "ACCEPT_FILE_STEP",
    "AUTO_INC",
    "BATCH_UPDATE",
    "BIND_SIZE",
    "BUFFERSIZE",
    "COMPRESS_TEMP_FILES",
    "CONTROL_FILE",
    "CREATE_PARENT_FOLDER",
    "DATA_FILE",
    "DIRECT_PATH",
    "DISCARD_FILE",
    "ERASE_FILES",
    "ESCAPE_CHAR",
    "FIFO_FILE",
    "FREE_MEMORY_TRESHOLD",
    "INPUT_IF_NULL",
    "INPUT_IGNORE",
    "INPUT_NULL_STRING",
    "INPUT_POSITION",
    "INPUT_REPEAT",
    "INTEGER_PAIR",
    "LAZY_CONVERSION",
    "LAZY_CONVERSION_ACTIVE",
    "LINE_WIDTH",
    "MAX_CACHE_SIZE",
    "MAX_LINE_SIZE",
    "NIO_BUFFER_SIZE",
    "ORACLE_CHARSET_NAME",
    "OUTPUT_NULL",
    "PRELOAD_CACHE",
    "READ_SIZE",
    "RECORD_TERMINATOR",
    "SORT_DIRECTORY",
    "SORT_FILE_PREFIX",
    "SORT_SIZE_ROWS",
    "SOURCE_OUTPUT_LENGTH",
    "SOURCE_OUTPUT_NAME",
    "SOURCE_OUTPUT_PRECISION",
    "SOURCE_OUTPUT_TYPE",
    "SPREADSHEET_TYPE",
    "SQLLDR_PATH",
    "STOPONERROR",
    "TARGET_CURRENCY",
    "TEMPDIR",
    "TEMPLATE_APPEND",
    "TEMP_DIR",
    "TEMP_FILE_PREFIX",
    "TYPE_OF_RETURN_FIELD",
    "USE_TEMPFILES",
    "WARNING_FILES_EXTENTION",
    "WARNING_FILES_TARGET_DIR",
];

pub(super) enum Injected<'a> {
    Constant(&'a str),
    /// Rows, and the field in them.
    Field(&'a Batch, usize),
}

pub(super) struct Template<'a> {
    root: Element,
    /// What was set, by the step's name in lower case.
    counts: BTreeMap<String, KeyCounts>,
    cx: &'a Context,
}

impl<'a> Template<'a> {
    pub fn new(document: &Document, cx: &'a Context) -> Self {
        Self { root: document.root().clone(), counts: BTreeMap::new(), cx }
    }

    pub fn has_step(&self, step: &str) -> bool {
        self.root.elements().any(|own| is_step(own, step))
    }

    /// Does nothing for a step that the template lacks.
    pub fn set(&mut self, step: &str, key: &str, injected: Injected) -> Result<()> {
        let Some(element) = self.root.elements_mut().find(|own| is_step(own, step)) else { return Ok(()) };
        let Some(option) = find_option(element.text_at("type"), key, self.cx)? else { return Ok(()) };
        let texts = match injected {
            Injected::Constant(text) => {
                vec![text.to_owned(); option.list.as_ref().map_or(1, |list| element.children(list).len())]
            }
            Injected::Field(rows, index) => texts(rows, index, &option, self.cx)?,
        };
        let counts = option.keys.iter().map(|key| (key.clone(), texts.len()));
        self.counts.entry(step.to_lowercase()).or_default().extend(counts);
        match &option.list {
            None => write(element, &option, &texts[0]),
            Some(list) => texts
                .iter()
                .enumerate()
                .try_for_each(|(index, text)| write(element.item_or_new(list, index), &option, text)),
        }
    }

    pub fn finish(mut self) -> Result<Document> {
        let catalog = self.cx.execution().engine().catalog();
        for (step, counts) in &self.counts {
            if let Some(element) = self.root.elements_mut().find(|own| is_step(own, step))
                && let Some(declaration) = catalog.step_declaration(element.text_at("type"))
            {
                (declaration.after_injection)(element, counts);
            }
        }
        Document::from_root(self.root).or_explain(|| "the filled-in template")
    }
}

fn is_step(element: &Element, name: &str) -> bool {
    element.is_named("step") && element.text_at("name").to_lowercase() == name.to_lowercase()
}

/// None for the key of an option that changes no result.
fn find_option(kind: &str, key: &str, cx: &Context) -> Result<Option<OptionInfo>> {
    let declaration =
        cx.execution().engine().catalog().step_declaration(kind).ok_or_else(|| Error::unsupported(kind))?;
    let options = declaration.options();
    let is_key = |own: &str| own.eq_ignore_ascii_case(key);
    let by_key = options.iter().find(|option| option.keys.iter().any(|own| is_key(own)));
    match by_key.or_else(|| options.iter().find(|option| is_key(&option.path()))) {
        None if !KEYS_WITHOUT_EFFECT.iter().chain(declaration.no_effect).any(|own| is_key(own)) => {
            let known = options.iter().map(|option| option.keys.first().cloned().unwrap_or_else(|| option.path()));
            Err(Error::unsupported(format_args!(
                "that key for {kind}; it knows {}",
                known.collect::<Vec<_>>().join(", ")
            )))
        }
        found => Ok(found.cloned()),
    }
}

fn texts(rows: &Batch, index: usize, option: &OptionInfo, cx: &Context) -> Result<Vec<String>> {
    let mask = Formatter::new(&rows.layout()[index], cx.conventions())?;
    let is_type =
        matches!(&option.kind, OptionKind::Choice(choices) if choices.iter().any(|choice| choice == "BigNumber"));
    let text = |value: Value| match value {
        Value::Integer(number @ 0..10) if is_type => TYPE_NAMES[number as usize].to_owned(),
        Value::Integer(number) if option.kind != OptionKind::Text => number.to_string(),
        Value::Number(number) if option.kind != OptionKind::Text => number.to_string(),
        value => mask.text(&value).unwrap_or_default(),
    };
    Ok(rows.column(index).values().map(text).collect())
}

fn write(parent: &mut Element, option: &OptionInfo, text: &str) -> Result<()> {
    let element = if option.tag.is_empty() { parent } else { parent.child_or_new(&option.tag) };
    match option.kind {
        OptionKind::Flag if !text.is_empty() => element.set_text(if is_true(text) { "Y" } else { "N" }),
        OptionKind::Tree => *element = Element::parse(text.as_bytes()).or_explain(|| "its value must be XML")?,
        _ => element.set_text(text),
    }
    Ok(())
}
