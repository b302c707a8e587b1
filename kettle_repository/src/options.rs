//! The attributes of a step or entry, as the tags of its options.

use base64::{Engine, engine::general_purpose::STANDARD};
use samovar_runtime::{
    Result,
    document::{Element, Kind},
};

use crate::{
    attributes::{Attribute, Attributes},
    codes::{Code, Codes, Stored},
    condition, damaged, quirks,
    tables::Tables,
    tree::Tree,
    unplaced,
};

/// A position beyond this is damage, and would otherwise be filled up to.
const MAX_ITEMS: usize = 200_000;
/// A type with this many options outside lists has had some in every release.
const SURE_OPTIONS: usize = 3;

const VALUE_TYPES: [&str; 11] = [
    "None",
    "Number",
    "String",
    "Date",
    "Boolean",
    "Integer",
    "BigNumber",
    "Serializable",
    "Binary",
    "Timestamp",
    "Internet Address",
];

/// The tags of a call by id, and those that Kettle's export fills with the callee's name, in an entry and in a step.
const CALLS: [(Kind, &str, [&str; 2]); 2] = [
    (Kind::Transformation, "trans_object_id", ["transname", "trans_name"]),
    (Kind::Job, "job_object_id", ["jobname", "job_name"]),
];

/// `attributes` are those that are left when the ones that every step has were taken. `kind` is the document's.
pub(crate) fn tags(tables: &Tables, kind: Kind, id: &str, attributes: Attributes) -> Result<Vec<Element>> {
    let no_codes = Codes::default();
    let codes = Codes::of(kind, id).unwrap_or(&no_codes);
    let mut tree = Tree::default();
    let mut placed = Vec::new();
    let mut others = Vec::new();
    for ((name, nr), attribute) in &attributes.0 {
        match codes.find(name) {
            Some((code, _)) if code.stored == Stored::Spare => {}
            Some((code, n)) if *nr == 0 || code.is_in_a_list() => {
                placed.push((code, position(*nr)?, position(n)?, attribute));
            }
            _ => others.push((&**name, *nr, attribute)),
        }
    }
    if attributes.0.is_empty() && codes.all().filter(|code| !code.is_in_a_list()).count() >= SURE_OPTIONS {
        return Err(damaged("its options are missing"));
    }
    placed.sort_by_key(|&(code, nr, n, _)| (code.line, nr, n, code.rank));
    for (code, nr, n, attribute) in placed {
        let parent = code.parent.split('/').fold(&mut tree, |parent, step| descend(parent, step, nr, n));
        match code.stored {
            Stored::Count => {
                position(attribute.number)?
                    .checked_sub(1)
                    .into_iter()
                    .for_each(|last| _ = parent.child(code.tag, last));
            }
            Stored::Condition => parent.grafts.push(condition::build(tables, attribute.number)?),
            Stored::Connection => {
                let spare = attributes.0.get(&("connection".into(), nr as i64)).map_or("", |spare| &spare.text);
                let name = tables.database.name_of(attribute.number);
                descend(parent, code.tag, nr, n).text = if name.is_empty() { spare.into() } else { name.into() };
            }
            _ => descend(parent, code.tag, nr, n).text = value(code, attribute),
        }
    }
    add_empty_lists(codes, &mut tree);
    name_the_callee(tables, kind, &attributes, &mut tree);
    let mut options = Element::holding("options", tree.into_children());
    quirks::apply(id, &mut options);
    Ok(options.elements_mut().map(std::mem::take).chain(unplaced::kept(&others)).collect())
}

fn position(number: i64) -> Result<usize> {
    let position = usize::try_from(number).ok().filter(|position| *position <= MAX_ITEMS);
    position.ok_or_else(|| damaged(format_args!("a list of its options has an item {number}")))
}

fn descend<'a>(parent: &'a mut Tree, step: &str, nr: usize, n: usize) -> &'a mut Tree {
    match step.split_once(['[', '{']) {
        Some((tag, "nr]")) => parent.child(tag, nr),
        Some((tag, "n]")) => parent.child(tag, n),
        Some((tag, _)) => parent.child(&format!("{tag}{nr}"), 0),
        None if step == "." => parent,
        None => parent.child(step, 0),
    }
}

fn value(code: &Code, attribute: &Attribute) -> String {
    match code.stored {
        Stored::Number => attribute.as_number().into(),
        Stored::Base64 if !attribute.text.is_empty() => format!("Base64: {}", STANDARD.encode(&*attribute.text)),
        Stored::Type if attribute.text.is_empty() => {
            usize::try_from(attribute.number).ok().and_then(|it| VALUE_TYPES.get(it)).map_or("-", |name| name).into()
        }
        Stored::Trimmed => attribute.value().trim().into(),
        Stored::Lower => attribute.value().to_lowercase(),
        _ => attribute.value().into(),
    }
}

/// Kettle writes the tag around a list even if that has no items, and some of its steps do not load without it.
fn add_empty_lists(codes: &Codes, tree: &mut Tree) {
    let mut parents: Vec<_> = codes.all().map(|code| (code.line, code.parent)).collect();
    parents.sort_unstable();
    parents.dedup();
    for (_, parent) in parents {
        let outside_lists = parent.split('/').take_while(|step| !step.contains('['));
        outside_lists.fold(&mut *tree, |parent, step| descend(parent, step, 0, 0));
    }
}

/// An id means nothing outside this database, and the name that was saved beside it may be out of date.
fn name_the_callee(tables: &Tables, caller: Kind, attributes: &Attributes, tree: &mut Tree) {
    let get = |code: &str| attributes.0.get(&(code.to_owned().into(), 0)).map(|it| it.value().into_owned());
    if get("specification_method").as_deref() != Some("rep_ref") {
        return;
    }
    for (kind, id_code, [in_entry, in_step]) in CALLS {
        let row = get(id_code).and_then(|id| tables.documents(kind).get(id.trim().parse().ok()?));
        let Some(callee) = row.map(|row| tables.object(kind, row)) else { continue };
        let (name, folder) = if caller == Kind::Job { (in_entry, "directory") } else { (in_step, "directory_path") };
        tree.child(name, 0).text = callee.name;
        tree.child(folder, 0).text = callee.folder.unwrap_or_default();
    }
}
