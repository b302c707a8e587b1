//! The zip archive of an .xlsx file: its parts, their types and the relations between them.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufWriter, Cursor, Read, Write},
};

use samovar_runtime::{files::MAX_WHOLE_BYTES, prelude::*};
use zip::{ZipArchive, ZipWriter, result::ZipResult, write::SimpleFileOptions};

use super::part::{Part, elements, escaped};

pub const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const TYPES: &str = "[Content_Types].xml";
const NO_RELATIONS: &str =
    r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>"#;
const NO_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/></Types>"#;
const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

pub struct Package {
    old: Option<ZipArchive<Cursor<Vec<u8>>>>,
    /// The parts that differ from the old ones; none for one that is removed.
    changed: BTreeMap<String, Option<Part>>,
}

pub struct Relation {
    pub id: String,
    pub kind: String,
    /// A part's whole name.
    pub target: String,
}

fn relations_name(part: &str) -> String {
    part.rsplit_once('/').map_or(format!("_rels/{part}.rels"), |(folder, name)| format!("{folder}/_rels/{name}.rels"))
}

fn lacks(part: &str) -> Error {
    Error::new(format_args!("it lacks the part {part}"))
}

impl Package {
    pub fn blank() -> Self {
        Self { old: None, changed: [(TYPES.into(), Some(Part(NO_TYPES.into())))].into() }
    }

    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let old = ZipArchive::new(Cursor::new(bytes)).or_explain(|| "it is damaged, or was not copied whole")?;
        Ok(Self { old: Some(old), changed: BTreeMap::new() })
    }

    /// The file that it was opened from.
    pub fn into_bytes(self) -> Vec<u8> {
        self.old.map(|old| old.into_inner().into_inner()).unwrap_or_default()
    }

    /// Where the old archive has a part. Names match in any letter case, and with either slash.
    fn old_index(&self, name: &str) -> Option<usize> {
        let old = self.old.as_ref()?;
        let is_same = |index: &usize| {
            let other = old.name_for_index(*index).and_then(|other| other.ok());
            other.is_some_and(|other| other.replace('\\', "/").trim_start_matches('/').eq_ignore_ascii_case(name))
        };
        old.index_for_name(name).or_else(|| (0..old.len()).find(is_same))
    }

    pub fn has(&self, name: &str) -> bool {
        self.changed.get(name).map_or_else(|| self.old_index(name).is_some(), Option::is_some)
    }

    /// The bytes of a part as the old archive has it.
    pub fn stream(&mut self, name: &str) -> Result<impl Read> {
        let (index, old) = self.old_index(name).zip(self.old.as_mut()).ok_or_else(|| lacks(name))?;
        old.by_index(index).or_explain(|| format!("its part {name}"))
    }

    pub fn part(&mut self, name: &str) -> Result<&mut Part> {
        if !self.changed.contains_key(name) {
            let text = std::io::read_to_string(self.stream(name)?.take(MAX_WHOLE_BYTES));
            let part = text.map_err(Error::new).and_then(Part::new).or_explain(|| format!("its part {name}"))?;
            self.changed.insert(name.into(), Some(part));
        }
        self.changed.get_mut(name).and_then(Option::as_mut).ok_or_else(|| lacks(name))
    }

    /// Replaces a part, which loses its relations.
    pub fn replace(&mut self, name: &str, part: Part) {
        self.changed.extend([(name.into(), Some(part)), (relations_name(name), None)]);
    }

    /// Adds a part under the first free name that `pattern` gives with a number for its `#`.
    pub fn add(&mut self, pattern: &str, content_type: &str, text: String) -> Result<String> {
        let names = [String::new()]
            .into_iter()
            .filter(|_| !pattern.contains('#'))
            .chain((1..).map(|number: u32| number.to_string()));
        let name = names.map(|number| pattern.replace('#', &number)).find(|name| !self.has(name)).unwrap_or_default();
        self.part(TYPES)?.append(&format!(r#"<Override PartName="/{name}" ContentType="application/vnd.openxmlformats-officedocument.{content_type}"/>"#));
        self.replace(&name, Part(text));
        Ok(name)
    }

    /// Removes the part that `owner` has for this kind of relation.
    pub fn remove(&mut self, owner: &str, kind: &str) -> Result<()> {
        let Some(Relation { id, target, .. }) =
            self.relations(owner)?.into_iter().find(|relation| relation.kind == kind)
        else {
            return Ok(());
        };
        for (part, key, value) in [(relations_name(owner), "Id", id), (TYPES.into(), "PartName", format!("/{target}"))]
        {
            self.part(&part)?.edit(|root| {
                elements(Some(root))
                    .filter(|node| node.attribute(key) == Some(&value))
                    .map(|node| (node.range(), String::new()))
                    .collect()
            })?;
        }
        self.changed.insert(target, None);
        Ok(())
    }

    pub fn relations(&mut self, owner: &str) -> Result<Vec<Relation>> {
        let name = relations_name(owner);
        let folder = owner.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/"));
        if !self.has(&name) {
            return Ok(Vec::new());
        }
        self.part(&name)?.read(|root| {
            let relation = |node: roxmltree::Node| {
                let [id, kind, target] = ["Id", "Type", "Target"].map(|name| node.attribute(name).unwrap_or_default());
                let target = target.strip_prefix('/').map_or(format!("{folder}{target}"), str::to_owned);
                Relation { id: id.into(), kind: kind.rsplit('/').next().unwrap_or_default().into(), target }
            };
            elements(Some(root)).map(relation).collect()
        })
    }

    /// Relates `owner` to a part or, for a link, to an address. Gives the relation's id.
    pub fn relate(&mut self, owner: &str, kind: &str, target: &str) -> Result<String> {
        let name = relations_name(owner);
        if !self.has(&name) {
            self.changed.insert(name.clone(), Some(Part(NO_RELATIONS.into())));
        }
        let part = self.part(&name)?;
        // The part only grows, so its length makes an id that is new.
        let id = (part.0.len()..)
            .map(|number| format!("rIdS{number}"))
            .find(|id| kind == "hyperlink" || !part.0.contains(id))
            .unwrap_or_default();
        let (root, mode) = if kind == "hyperlink" { ("", r#" TargetMode="External""#) } else { ("/", "") };
        let target = owner
            .rsplit_once('/')
            .map_or(Some(target), |(folder, _)| target.strip_prefix(&format!("{folder}/")))
            .map_or(format!("{root}{target}"), str::to_owned);
        part.append(&format!(
            r#"<Relationship Id="{id}" Type="{RELATIONS}/{kind}" Target="{}"{mode}/>"#,
            escaped(&target)
        ));
        Ok(id)
    }

    /// Writes the archive, with `filling` in place of `mark` in the part `filled`.
    pub fn save(&mut self, file: &mut File, (filled, mark): (&str, &str), filling: &mut File) -> ZipResult<()> {
        let mut archive = ZipWriter::new(BufWriter::new(file));
        for (name, part) in self.changed.iter().filter_map(|(name, part)| Some((name, &part.as_ref()?.0))) {
            let is_huge = name == filled && filling.metadata()?.len() > u64::from(u32::MAX / 2);
            archive.start_file(
                name.as_str(),
                SimpleFileOptions::default().compression_level(Some(3)).large_file(is_huge),
            )?;
            let (before, after) = part.split_once(mark).filter(|_| name == filled).unwrap_or((part, ""));
            write!(archive, "{}{before}", if part.starts_with("<?xml") { "" } else { DECLARATION })?;
            (name == filled).then(|| std::io::copy(filling, &mut archive)).transpose()?;
            archive.write_all(after.as_bytes())?;
        }
        let changed: Vec<_> = self.changed.keys().filter_map(|name| self.old_index(name)).collect();
        if let Some(old) = &mut self.old {
            (0..old.len())
                .filter(|index| !changed.contains(index))
                .try_for_each(|index| archive.raw_copy_file(old.by_index_raw(index)?))?;
        }
        Ok(archive.finish()?.flush()?)
    }
}
