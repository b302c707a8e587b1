//! Which file each line goes to, and the headers and footers between the lines.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
};

use samovar_files::{Compression, Draft, Names, Sink};
use samovar_operators::Lines;
use samovar_runtime::{Destination, InDoubt, prelude::*};

use super::TextFileOutput;

/// With more files open, the oldest is closed until it is needed again. A process may often open only 1,024.
const OPEN_FILES: usize = 256;

struct Target {
    draft: Draft,
    destination: Destination,
    /// The rows that it gets from the current batch.
    rows: u64,
    entry: String,
    sink: Option<Sink>,
    wants_header: bool,
    is_claimed: bool,
}

pub struct Writer {
    names: Names,
    name_field: Option<String>,
    part: u64,
    /// In all files, with headers and footers.
    lines: u64,
    has_rows: bool,
    targets: Vec<Target>,
    by_path: HashMap<PathBuf, usize>,
    /// Saves asking a server each time that rows come back to a file.
    by_name: HashMap<String, usize>,
    open: VecDeque<usize>,
    current: Option<usize>,
    /// The targets that have got rows of the current batch.
    unflushed: Vec<(usize, InDoubt)>,
    settings: Settings,
}

struct Settings {
    compression: Compression,
    append: bool,
    makes_folders: bool,
    adds_to_result: bool,
    header: bool,
    footer: bool,
    mark: &'static [u8],
    ending: Vec<u8>,
    open_files: usize,
    /// Takes the place of every file.
    reply: Option<PathBuf>,
}

impl Settings {
    fn new(step: &TextFileOutput, cx: &Context) -> Result<Self> {
        let charset = cx.charset(&step.encoding)?;
        let mut ending = Vec::new();
        if !step.ending.trim().is_empty() {
            charset.encode(&cx.resolve(&step.ending), &mut ending);
        }
        let never_header =
            step.file.append && cx.variables().is_on("KETTLE_COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER");
        let open_files = cx.variables().get("KETTLE_FILE_OUTPUT_MAX_STREAM_COUNT").and_then(|count| count.parse().ok());
        Ok(Self {
            compression: step.compression(),
            append: step.file.append,
            makes_folders: step.create_parent_folder.is_on(),
            adds_to_result: step.file.add_to_result_filenames.is_on() && !step.file.servlet_output,
            header: step.header && !never_header,
            footer: step.footer,
            reply: step.file.servlet_output.then(|| cx.reply_file().map(PathBuf::from)).transpose()?,
            mark: charset.mark(),
            ending,
            open_files: open_files.filter(|count| *count > 0).unwrap_or(OPEN_FILES),
        })
    }
}

impl Writer {
    pub fn new(step: &TextFileOutput, cx: &Context) -> Result<Self> {
        Ok(Self {
            names: Names::with_any_partition(&step.file.name, cx)?,
            name_field: step.file_name_in_field.then(|| step.file_name_field.clone()),
            part: 0,
            lines: 0,
            has_rows: false,
            targets: Vec::new(),
            by_path: HashMap::new(),
            by_name: HashMap::new(),
            open: VecDeque::new(),
            current: None,
            unflushed: Vec::new(),
            settings: Settings::new(step, cx)?,
        })
    }

    /// Kettle takes a file that it has just made for one that it appends to, and so gives it no header.
    pub fn open_at_start(&mut self, cx: &Context) -> Result<()> {
        self.open_own_file(cx)?;
        if self.settings.append && std::mem::take(&mut self.targets[0].wants_header) {
            let advice =
                "the new file gets no header, because it is appended to; tick \"do not create file at start\" for one";
            cx.note(&departures::APPEND_WITHOUT_HEADER, Error::new(advice))?;
        }
        Ok(())
    }

    fn open_own_file(&mut self, cx: &Context) -> Result<()> {
        self.choose(&self.names.stem.clone(), cx)
    }

    pub fn write(&mut self, batch: &Batch, lines: &Lines, header: &[u8], cx: &Context) -> Result<()> {
        self.has_rows = true;
        match &self.name_field {
            Some(field) => self.write_by_field(batch.layout().index(field)?, batch, lines, header, cx)?,
            None => self.write_in_parts(batch.len(), lines, header, cx)?,
        }
        for index in self.open.clone() {
            self.targets[index].with_sink(Sink::flush)?;
        }
        for (index, write) in self.unflushed.drain(..) {
            write.settle(std::mem::take(&mut self.targets[index].rows));
        }
        Ok(())
    }

    fn write_by_field(
        &mut self,
        index: usize,
        batch: &Batch,
        lines: &Lines,
        header: &[u8],
        cx: &Context,
    ) -> Result<()> {
        let formatter = Formatter::new(&batch.layout()[index], cx.conventions())?;
        let column = batch.column(index);
        let mut row = 0;
        while row < batch.len() {
            let name = column.get(row);
            let end = (row + 1..batch.len()).find(|&next| column.get(next) != name).unwrap_or(batch.len());
            self.choose(&cx.resolve(&formatter.cow(&name).unwrap_or_default()), cx)
                .map_err(|error| error.at_row(row))?;
            self.put_header(header, cx)?;
            self.put_rows(lines.of(row..end), end - row, cx)?;
            row = end;
        }
        Ok(())
    }

    fn write_in_parts(&mut self, rows: usize, lines: &Lines, header: &[u8], cx: &Context) -> Result<()> {
        if self.current.is_none() {
            self.open_own_file(cx)?;
        }
        self.put_header(header, cx)?;
        let mut row = 0;
        while row < rows {
            if self.lines > 0 && self.room() == self.names.split {
                self.start_next_part(header, cx)?;
            }
            let end = row + self.room().min((rows - row) as u64) as usize;
            self.put_rows(lines.of(row..end), end - row, cx)?;
            row = end;
        }
        Ok(())
    }

    /// The lines until the next multiple of the split, less one for a footer.
    fn room(&self) -> u64 {
        let footer = self.settings.footer && self.names.split > 1 + u64::from(self.settings.header);
        (self.lines + u64::from(footer)).checked_rem(self.names.split).map_or(u64::MAX, |used| self.names.split - used)
    }

    fn start_next_part(&mut self, header: &[u8], cx: &Context) -> Result<()> {
        if self.settings.footer {
            self.put(header, 1, cx)?;
        }
        self.close_oldest()?;
        self.part += 1;
        self.open_own_file(cx)?;
        self.put_header(header, cx)
    }

    /// The footer and the ending line go to the file that was written last.
    pub fn finish(mut self, header: &[u8], cx: &Context) -> Result<()> {
        if self.settings.footer && self.has_rows {
            self.put(header, 1, cx)?;
        }
        let ending = std::mem::take(&mut self.settings.ending);
        if !ending.is_empty() {
            if self.current.is_none() && self.name_field.is_none() {
                self.open_own_file(cx)?;
            }
            self.put(&ending, 1, cx)?;
        }
        (0..self.open.len()).try_for_each(|_| self.close_oldest())
    }

    fn put_header(&mut self, header: &[u8], cx: &Context) -> Result<()> {
        let is_wanted = self.current.is_some_and(|index| std::mem::take(&mut self.targets[index].wants_header));
        if is_wanted { self.put(header, 1, cx) } else { Ok(()) }
    }

    fn put_rows(&mut self, bytes: &[u8], rows: usize, cx: &Context) -> Result<()> {
        if let Some(index) = self.current {
            let target = &mut self.targets[index];
            if target.rows == 0 {
                self.unflushed.push((index, target.destination.begin()));
            }
            target.rows += rows as u64;
        }
        self.put(bytes, rows, cx)
    }

    fn put(&mut self, bytes: &[u8], lines: usize, cx: &Context) -> Result<()> {
        let Some(index) = self.current else { return Ok(()) };
        // Not on opening, because only one of two steps that name a file may get rows.
        if !std::mem::replace(&mut self.targets[index].is_claimed, true) {
            samovar_files::claim(self.targets[index].draft.target(), cx)?;
        }
        self.lines += lines as u64;
        cx.counters().output.add(lines);
        self.targets[index].with_sink(|sink| sink.write(bytes))
    }

    /// Makes the file with this stem the current one.
    fn choose(&mut self, stem: &str, cx: &Context) -> Result<()> {
        let (name, entry) = match &self.settings.reply {
            Some(reply) => (samovar_runtime::files::address(reply), String::new()),
            None => self.settings.compression.names(&self.names.bare(stem, self.part)?, &self.names.extension),
        };
        let known = self.targets.len();
        let index = self.by_name.get(&name).copied().map_or_else(|| self.add_target(name, entry, cx), Ok)?;
        let is_new = index == known;
        if self.targets[index].sink.is_none() {
            // An archive cannot be opened again.
            if self.open.len() >= self.settings.open_files && self.settings.compression != Compression::Zip {
                self.close_oldest()?;
            }
            self.targets[index].open(&self.settings, is_new, cx)?;
            self.open.push_back(index);
        }
        self.current = Some(index);
        Ok(())
    }

    /// Two names may lead to one file.
    fn add_target(&mut self, name: String, entry: String, cx: &Context) -> Result<usize> {
        let file = cx.locate(&name)?;
        let index = *self.by_path.entry(file.path().into()).or_insert(self.targets.len());
        if index == self.targets.len() {
            self.targets.push(Target {
                destination: cx.commits().to_file(&file, self.settings.append),
                rows: 0,
                draft: Draft::new(file, self.settings.append)?,
                entry,
                sink: None,
                wants_header: false,
                is_claimed: self.settings.append || self.settings.reply.is_some(),
            });
        }
        self.by_name.insert(name, index);
        Ok(index)
    }

    fn close_oldest(&mut self) -> Result<()> {
        let Some(target) = self.open.pop_front().map(|index| &mut self.targets[index]) else { return Ok(()) };
        target.sink.take().map_or(Ok(()), Sink::close).or_explain(|| target.writing())?;
        target.draft.deliver()
    }
}

impl Target {
    fn open(&mut self, settings: &Settings, is_new: bool, cx: &Context) -> Result<()> {
        let append = settings.append || !is_new;
        let is_fresh = !append || self.draft.path().metadata().map_or(true, |about| about.len() == 0);
        if settings.makes_folders {
            self.draft.target().parent().make_folder().or_explain(|| self.writing())?;
        }
        self.sink = Some(
            Sink::open(self.draft.path(), &self.entry, settings.compression, append || settings.reply.is_some())
                .or_explain(|| self.writing())?,
        );
        if is_new && settings.adds_to_result {
            cx.add_result_file(self.draft.target().path());
        }
        self.wants_header = is_new && is_fresh && settings.header;
        if is_fresh { self.with_sink(|sink| sink.write(settings.mark)) } else { Ok(()) }
    }

    fn with_sink(&mut self, work: impl FnOnce(&mut Sink) -> std::io::Result<()>) -> Result<()> {
        self.sink.as_mut().map_or(Ok(()), work).or_explain(|| self.writing())
    }

    fn writing(&self) -> String {
        format!("cannot write [{}]", self.draft.target())
    }
}
