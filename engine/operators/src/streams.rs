//! Small things that steps do with whole streams.

use samovar_runtime::prelude::*;

/// The fields of streams whose rows go out together. Their names and types must agree.
pub fn same_layout(streams: &[Stream]) -> Result<Layout> {
    first_layout(streams, |one, other| one.kind.or(Type::String) == other.kind.or(Type::String))
}

/// Like [`same_layout`], but numbers, or times, may differ in type. A field gets the type that holds them all.
pub fn widest_layout(streams: &[Stream]) -> Result<Layout> {
    const BY_WIDTH: [Type; 5] = [Type::Integer, Type::Number, Type::BigNumber, Type::Date, Type::Timestamp];
    let width = |kind| BY_WIDTH.iter().position(|other| *other == kind);
    let mut layout = first_layout(streams, |one, other| one.kind.is_like(other.kind))?;
    for stream in streams {
        for (field, other) in layout.edit().iter_mut().zip(stream.layout().iter()) {
            if width(other.kind) > width(field.kind) {
                *field = Field { name: field.name.clone(), descending: field.descending, ..other.clone() };
            }
        }
    }
    Ok(layout)
}

/// `batch` with the fields of `layout`, whose types hold all its values.
pub fn widened(batch: Batch, layout: &Layout, conventions: &Conventions) -> Result<Batch> {
    let mut columns = batch.columns().to_vec();
    for (index, own) in batch.layout().iter().enumerate() {
        let field = &layout[index];
        if own.kind.or(Type::String) != field.kind.or(Type::String) {
            columns[index] = Converter::new(own, field, conventions)?.whole_column(&columns[index])?;
        }
    }
    Ok(Batch::new(layout.clone(), columns, batch.len()))
}

/// `layout` with a Timestamp for each Date that one of the streams gives with its microseconds.
fn with_timestamps(mut layout: Layout, streams: &[Stream]) -> Layout {
    for stream in streams {
        for (field, other) in layout.edit().iter_mut().zip(stream.layout().iter()) {
            if field.kind == Type::Date && other.kind == Type::Timestamp && other.stands_for_date {
                *field = other.renamed(&field.name);
            }
        }
    }
    layout
}

fn first_layout(streams: &[Stream], types_agree: impl Fn(&Field, &Field) -> bool) -> Result<Layout> {
    let mut known = streams.iter().filter(|stream| !stream.layout().is_empty());
    let Some(first) = known.next() else { return Ok(Layout::default()) };
    for other in known {
        let ours = first.layout();
        let theirs = other.layout();
        let agree = |index: &usize| {
            let alike = |(one, two): (&Field, &Field)| one.is_named(&two.name) && types_agree(one, two);
            ours.get(*index).zip(theirs.get(*index)).is_some_and(alike)
        };
        if let Some(index) = (0..ours.len().max(theirs.len())).find(|index| !agree(index)) {
            let describe = |layout: &Layout| {
                layout.get(index).map_or("missing".into(), |field| format!("[{}] ({})", field.name, field.kind))
            };
            return Err(Error::new(format_args!(
                "the streams need the same fields in the same order, but field {} is {} from [{}] and {} from [{}]",
                index + 1,
                describe(ours),
                first.name(),
                describe(theirs),
                other.name()
            )));
        }
    }
    Ok(first.layout().clone())
}

/// A task that passes on all rows of each named step before any of the next.
pub fn concatenation<'a>(cx: &'a Context, steps: &[&str]) -> Result<Task<'a>> {
    let streams = steps.iter().map(|step| cx.stream(step)).collect::<Result<Vec<_>>>()?;
    Ok(Task::without_layout(move |io| {
        // Streams that differ are a fault only when both have rows.
        let mut with_rows = Vec::new();
        for stream in &streams {
            let Some(first) = io.read_from(stream)? else { continue };
            with_rows.push(stream.clone());
            let agree =
                |one: &Field, other: &Field| one.kind == other.kind || one.kettles_kind() == other.kettles_kind();
            let layout = with_timestamps(first_layout(&with_rows, agree)?, &streams);
            let mut next = Some(first);
            while let Some(batch) = next {
                io.push(widened(batch, &layout, cx.conventions())?)?;
                next = io.read_from(stream)?;
            }
        }
        let known = streams.iter().map(Stream::layout).find(|layout| !layout.is_empty());
        known.map_or(Ok(()), |layout| io.output.announce(layout))
    }))
}

/// Adds a last field with each row's number, so that rows sorted for a while can get their order back.
pub struct Numbering {
    layout: Layout,
    next: i64,
}

impl Numbering {
    pub fn new(input: &Layout) -> Self {
        Self { layout: input.with([Field::new("row number", Type::Integer)]), next: 0 }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The position of the added field.
    pub fn index(&self) -> usize {
        self.layout.len() - 1
    }

    pub fn number(&mut self, batch: Batch) -> Batch {
        let numbers = self.next..self.next + batch.len() as i64;
        self.next = numbers.end;
        batch.extended(&self.layout, [Column::Integer(numbers.collect())])
    }
}
