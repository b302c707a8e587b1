//! Every type of step and entry with its form and its texts, as the designer loads it.

use serde::Serialize;
use utoipa::ToSchema;

use super::texts::Texts;
use crate::{
    CallTags, Catalog, Control, Declaration, FileFormat, Fill, Form, HopRole, Icon, ItemCount, ListShape, OptionInfo,
    OptionKind, Page, Role, TableMapping, Tags, TextUse, Words,
};

/// The types of steps and of job entries.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Palette {
    pub transformation: Vec<PaletteType>,
    pub job: Vec<PaletteType>,
}

/// A type of step or entry. Its paths are as Kettle spells them for this type.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteType {
    /// The `<type>` in Kettle's files.
    pub id: &'static str,
    /// Other `<type>`s that mean the same.
    pub aliases: &'static [&'static str],
    /// The designer offers it for new files.
    pub in_palette: bool,
    pub names: Words,
    pub category: Words,
    pub description: String,
    pub options: Vec<PaletteOption>,
    #[schema(required)]
    pub role: Option<Role>,
    pub icon: Icon,
    pub lists: Vec<PaletteList>,
    /// The pages that are laid out by hand. They need not hold all options.
    pub pages: Vec<PalettePage>,
    /// What a new step has in the tags that are no options, and that only Kettle reads.
    pub other_tags: Vec<PaletteTag>,
    /// If there are any, the palette offers these in the type's place.
    pub variants: Vec<PaletteVariant>,
    /// The paths of the tags that name other steps.
    pub step_tags: Vec<String>,
    /// The kind of file from which "Get fields" proposes the fields.
    #[schema(required)]
    pub file_format: Option<FileFormat>,
    #[schema(required)]
    pub table: Option<TableMapping>,
    #[schema(required)]
    pub call: Option<CallTags>,
    #[schema(required)]
    pub count: Option<ItemCount>,
}

/// One tag of a step or entry.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteOption {
    /// The path of the list that it is in.
    #[schema(required)]
    pub list: Option<String>,
    /// Its path in the step, or in an item of the list; empty for an item that is just a text.
    pub tag: String,
    pub kind: PaletteKind,
    pub choices: Vec<String>,
    pub description: String,
    pub label: Words,
    /// A label for each of the choices.
    pub choice_labels: Vec<Words>,
    /// What a file that lacks the tag means. Empty where the description has to say that.
    pub default: String,
    /// What a new step or item has in it.
    pub start: String,
    pub control: Control,
    /// The title of its page, in a form that has too many options for one.
    #[schema(required)]
    pub group: Option<Words>,
    /// The tag of a flag without which it is hidden.
    #[schema(required)]
    pub needs: Option<String>,
    /// The tag that names the step whose fields it is chosen from, where that is not the main input.
    #[schema(required)]
    pub stream: Option<String>,
    #[schema(required)]
    pub hop: Option<PaletteHop>,
    /// The title of the list inside an item that it belongs to.
    #[schema(required)]
    pub inner_list: Option<Words>,
}

/// What a tag holds. A tree is nested elements, such as a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PaletteKind {
    Text,
    Flag,
    Number,
    Choice,
    Tree,
}

/// The meaning of a hop to or from the step that an option names.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteHop {
    pub role: HopRole,
    pub label: Words,
}

/// A list of items, whose columns are among the options.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteList {
    pub path: String,
    pub label: Words,
    pub shape: ListShape,
    #[schema(required)]
    pub fill: Option<Fill>,
    /// The tags of the item that a new step has in the list.
    #[schema(required)]
    pub first_item: Option<Vec<PaletteTag>>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PalettePage {
    pub title: Words,
    pub items: Vec<PaletteItem>,
}

/// An option or a list on a page.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteItem {
    pub path: String,
    /// The tags of a list's first columns.
    pub columns: Vec<String>,
}

/// A path with its text.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteTag {
    pub path: &'static str,
    pub text: &'static str,
}

/// One of the palette's items for a type that has several.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PaletteVariant {
    pub names: Words,
    /// The starting values that set it apart.
    pub tags: Vec<PaletteTag>,
}

impl Catalog {
    /// It parses the texts and walks every schema, so a server keeps the result.
    pub fn palette(&self) -> Palette {
        self.palette_in(&Texts::new(&self.texts))
    }

    /// Which texts the palette takes, and which it lacks.
    pub fn text_use(&self) -> TextUse {
        let texts = Texts::new(&self.texts);
        self.palette_in(&texts);
        texts.keys.into_inner()
    }

    fn palette_in(&self, texts: &Texts) -> Palette {
        Palette {
            transformation: self.steps().map(|step| PaletteType::of(step, texts)).collect(),
            job: self.entries().map(|entry| PaletteType::of(entry, texts)).collect(),
        }
    }
}

impl PaletteType {
    fn of(declaration: &Declaration, texts: &Texts) -> Self {
        let about = declaration.about;
        let form = &declaration.form;
        let options: Vec<OptionInfo> = declaration.options().into_iter().map(|option| in_form(option, form)).collect();
        let is_option = |path: &str| options.iter().any(|option| option.path() == path);
        let named_steps = options.iter().filter(|option| option.control == Control::Step).map(OptionInfo::path);
        let variant = |(name, tags): &(&str, Tags)| PaletteVariant {
            names: texts.named(declaration, "variant", name),
            tags: palette_tags(tags),
        };
        Self {
            id: about.id,
            aliases: about.aliases,
            in_palette: about.is_in_palette,
            names: texts.name(declaration),
            category: texts.named(declaration, "category", &format!("{:?}", about.category)),
            description: declaration.description(),
            options: options.iter().map(|option| PaletteOption::of(option, declaration, texts)).collect(),
            role: about.role,
            icon: form.icon,
            lists: lists(&options, declaration, texts),
            pages: form.pages.iter().map(|page| PalettePage::of(page, &options, declaration, texts)).collect(),
            other_tags: palette_tags(form.start).into_iter().filter(|tag| !is_option(tag.path)).collect(),
            variants: form.variants.iter().map(variant).collect(),
            step_tags: named_steps.chain(form.step_tags.iter().map(ToString::to_string)).collect(),
            file_format: form.file_format,
            table: form.table,
            call: form.call,
            count: form.count,
        }
    }
}

/// An option as this type's form has it.
fn in_form(mut option: OptionInfo, form: &Form) -> OptionInfo {
    let spelled = |path: &str| find(form.spellings, path).map(str::to_owned);
    if let Some(tag) = spelled(&option.path()).filter(|_| !option.tag.is_empty()) {
        option.tag = tag;
    }
    if let Some(list) = option.list.as_deref().and_then(spelled) {
        option.list = Some(list);
    }
    // The engine reads the one tag of each item as a list of its own, where a form needs the items.
    if option.tag.is_empty()
        && let Some((item, tag)) = option.path().rsplit_once('/')
        && (item.contains('/') || option.shape == ListShape::SideBySide)
    {
        option.list = Some(item.to_owned());
        option.tag = tag.to_owned();
    }
    let path = option.path();
    if let Some(start) = find(form.start, &path) {
        option.start = start.to_owned();
    }
    if let Some(control) = find(form.controls, &path) {
        option.control = control;
    }
    option
}

fn find<T: Copy>(pairs: &[(&str, T)], path: &str) -> Option<T> {
    pairs.iter().find(|(own, _)| *own == path).map(|(_, value)| *value)
}

fn palette_tags(tags: Tags) -> Vec<PaletteTag> {
    tags.iter().map(|(path, text)| PaletteTag { path, text }).collect()
}

fn lists(options: &[OptionInfo], declaration: &Declaration, texts: &Texts) -> Vec<PaletteList> {
    let form = &declaration.form;
    let mut lists: Vec<PaletteList> = Vec::new();
    for option in options {
        let Some(path) = &option.list else { continue };
        if lists.iter().any(|list| list.path == *path) {
            continue;
        }
        lists.push(PaletteList {
            path: path.clone(),
            label: texts.label(declaration, "list", path),
            shape: option.shape,
            fill: form.fills.iter().find(|fill| fill.list == path).copied(),
            first_item: form.first_item.filter(|(list, _)| list == path).map(|(_, tags)| palette_tags(tags)),
        });
    }
    lists
}

impl PaletteOption {
    fn of(option: &OptionInfo, owner: &Declaration, texts: &Texts) -> Self {
        let path = option.path();
        let (kind, choices) = match &option.kind {
            OptionKind::Text => (PaletteKind::Text, Vec::new()),
            OptionKind::Flag => (PaletteKind::Flag, Vec::new()),
            OptionKind::Number => (PaletteKind::Number, Vec::new()),
            OptionKind::Tree => (PaletteKind::Tree, Vec::new()),
            OptionKind::Choice(choices) => (PaletteKind::Choice, choices.clone()),
        };
        let inner_list = option.tag.split('/').next().filter(|_| option.is_in_inner_list);
        Self {
            list: option.list.clone(),
            tag: option.tag.clone(),
            kind,
            description: option.description.clone(),
            label: texts.label(owner, "option", &path),
            choice_labels: choices.iter().map(|code| texts.choice(owner, &path, code)).collect(),
            choices,
            default: option.default.clone(),
            start: option.start.clone(),
            control: option.control,
            group: option.group.map(|group| texts.named(owner, "group", &format!("{group:?}"))),
            needs: option.needs.clone(),
            stream: option.stream.clone(),
            hop: option.hop.map(|role| PaletteHop { role, label: texts.label(owner, "hop", &path) }),
            inner_list: inner_list.map(|list| texts.label(owner, "list", list)),
        }
    }
}

impl PalettePage {
    fn of(page: &Page, options: &[OptionInfo], owner: &Declaration, texts: &Texts) -> Self {
        let mut items: Vec<PaletteItem> = Vec::new();
        for &path in page.paths {
            let column = options.iter().find(|option| option.path() == path && !option.tag.is_empty());
            let Some(OptionInfo { list: Some(list), tag, .. }) = column else {
                items.push(PaletteItem { path: path.to_owned(), columns: Vec::new() });
                continue;
            };
            match items.last_mut() {
                Some(item) if item.path == *list => item.columns.push(tag.clone()),
                _ => items.push(PaletteItem { path: list.clone(), columns: vec![tag.clone()] }),
            }
        }
        Self { title: texts.named(owner, "page", page.title), items }
    }
}
