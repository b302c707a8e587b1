use samovar_operators::{CellReader, Pattern, PatternFlags, ReadField};
use samovar_runtime::prelude::*;
use unicode_normalization::UnicodeNormalization;

/// Tests whether a Java regular expression matches all of a field, and makes fields of its groups.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RegexEval {
    /// The expression.
    script: String,
    /// Variables in it are replaced.
    usevar: bool,
    /// The field to test.
    matcher: String,
    /// A field for whether it matches.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    /// Each group becomes a field.
    allowcapturegroups: bool,
    /// The new fields, one for each group of the expression.
    #[serde(rename = "fields/field")]
    fields: Vec<ReadField>,
    /// A field that exists is replaced, and keeps its value where its group does not match.
    replacefields: bool,
    /// A letter with an accent matches, whether it is one character or two. Groups give the single one.
    canoneq: bool,
    /// ASCII letters match in either case.
    caseinsensitive: bool,
    /// All letters match in either case, and not only ASCII ones.
    unicode: bool,
    /// Blanks and `#` comments in the expression are passed over.
    comment: bool,
    /// `.` matches a line break too.
    dotall: bool,
    /// `^` and `$` match at each line.
    multiline: bool,
    /// Only a line feed ends a line.
    unix: bool,
}

impl Declared for RegexEval {
    const ABOUT: About = About::new("RegexEval", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text).spellings(&[("fields/field/trim_type", "trimtype")]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        let groups = self.fields.iter().filter(|_| self.allowcapturegroups).map(|field| &field.options.name);
        flow.uses([&self.matcher]);
        for name in std::iter::once(&self.resultfieldname).chain(groups) {
            if self.replacefields {
                flow.replaces(name, [&self.matcher]);
            } else {
                flow.adds(name, [&self.matcher]);
            }
        }
    }
}

struct Group {
    /// Its place among the expression's groups, and in the output.
    number: usize,
    place: usize,
    reader: CellReader,
    /// Writes the value of the field that it replaces.
    replaced: Option<Formatter>,
}

struct Evaluator {
    pattern: Pattern,
    composes: bool,
    source: usize,
    formatter: Formatter,
    conventions: Conventions,
    result: Option<usize>,
    groups: Vec<Group>,
    layout: Layout,
}

impl MapStep for RegexEval {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let pattern = self.pattern(cx)?;
        let source = input.index(&self.matcher)?;
        let conventions = cx.conventions().clone();
        let mut layout = input.clone();
        let name = cx.resolve(&self.resultfieldname);
        let result = (!name.is_empty()).then(|| self.place(Field::new(name, Type::Boolean), &mut layout));
        let mut groups = Vec::new();
        for (number, own) in
            self.fields.iter().enumerate().filter(|(_, own)| self.allowcapturegroups && !own.options.name.is_empty())
        {
            let place = self.place(own.options.field(), &mut layout);
            let replaced = input.get(place).map(|old| Formatter::new(old, &conventions)).transpose()?;
            groups.push(Group { number, place, reader: own.reader(&layout[place], &conventions)?, replaced });
        }
        let formatter = Formatter::new(&input[source], &conventions)?;
        let evaluator =
            Evaluator { pattern, composes: self.canoneq, source, formatter, conventions, result, groups, layout };
        Ok(Map::emitting(&evaluator.layout.clone(), move |batch, emit| {
            let (output, rejections) = evaluator.apply(&batch);
            emit.push_rest(&batch, output, rejections);
            Ok(())
        }))
    }
}

impl RegexEval {
    fn pattern(&self, cx: &Context) -> Result<Pattern> {
        let source = if self.usevar { cx.resolve(&self.script) } else { self.script.clone() };
        let flags = PatternFlags {
            ignore_case: self.caseinsensitive,
            unicode_case: self.unicode,
            dot_all: self.dotall,
            multiline: self.multiline,
            comments: self.comment,
            unix_lines: self.unix,
            ..PatternFlags::default()
        };
        let pattern = Pattern::whole(&if self.canoneq { source.nfc().collect() } else { source }, flags)?;
        if self.allowcapturegroups && pattern.groups() != self.fields.len() {
            let groups = pattern.groups();
            let fields = self.fields.len();
            return Err(Error::new(format_args!("the expression has {groups} groups, but {fields} fields are listed")));
        }
        Ok(pattern)
    }

    fn place(&self, field: Field, layout: &mut Layout) -> usize {
        let Some(index) = layout.find(&field.name).filter(|_| self.replacefields) else { return layout.push(field) };
        layout.edit()[index] = field;
        index
    }
}

impl Evaluator {
    fn apply(&self, batch: &Batch) -> (Batch, Vec<Rejection>) {
        let builder = |group: &Group| ColumnBuilder::new(self.layout[group.place].kind, batch.len());
        let mut builders: Vec<_> = self.groups.iter().map(builder).collect();
        let mut rejections = Vec::new();
        let evaluate = |row: Row| {
            self.evaluate(row, &mut builders, |error| rejections.push(Rejection::new(row.index, "REGEX001", error)))
        };
        let results = Column::from_values(Type::Boolean, batch.rows().map(evaluate));
        let mut columns = batch.columns().to_vec();
        columns.resize(self.layout.len(), results.clone());
        if let Some(place) = self.result {
            columns[place] = results;
        }
        for (group, builder) in self.groups.iter().zip(&mut builders) {
            columns[group.place] = builder.finish();
        }
        (Batch::new(self.layout.clone(), columns, batch.len()), rejections)
    }

    /// Appends one value to each builder, and says whether the row matches.
    fn evaluate(&self, row: Row, builders: &mut [ColumnBuilder], mut reject: impl FnMut(Error)) -> bool {
        let value = row.get(self.source);
        let text = self.formatter.cow(&value).filter(|_| !self.conventions.is_null(&value));
        let text = text.map(|text| if self.composes { text.nfc().collect::<String>().into() } else { text });
        let found = text.as_deref().and_then(|text| self.search(text).map_err(&mut reject).ok().flatten());
        for (group, builder) in self.groups.iter().zip(builders) {
            let old = group.replaced.as_ref().and_then(|formatter| formatter.text(&row.get(group.place)));
            let part = found.as_ref().and_then(|parts| parts[group.number]).or(old.as_deref());
            // A null is not searched, so it gets no default either.
            if text.is_none() && old.is_none() {
                builder.push_null();
            } else if let Err(error) = group.reader.append(part, builder) {
                builder.push_null();
                reject(error.into());
            }
        }
        found.is_some()
    }

    fn search<'a>(&self, text: &'a str) -> Result<Option<Vec<Option<&'a str>>>> {
        if self.groups.is_empty() {
            Ok(self.pattern.is_match(text)?.then(Vec::new))
        } else {
            self.pattern.captures(text)
        }
    }
}
