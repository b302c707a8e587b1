use std::io::{Read, Write};

use samovar_files::{Location, each_name_blaming, replace_file};
use samovar_runtime::{prelude::*, values::Charset};

use crate::named_files::{existing_file, prepare_target};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Writes the file that each row names again in another character set.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChangeFileEncoding {
    /// The field with the file's name.
    #[schemars(extend("control" = Control::Field))]
    filenamefield: String,
    /// The file's character set.
    #[schemars(extend("control" = Control::Encoding))]
    sourceencoding: String,
    /// The field with the new file's name, which may be the same.
    #[schemars(extend("control" = Control::Field))]
    targetfilenamefield: String,
    /// The new character set.
    #[schemars(extend("control" = Control::Encoding))]
    targetencoding: String,
    /// A missing folder is made.
    createparentfolder: bool,
    /// The file is added to the result.
    addsourceresultfilenames: bool,
    /// The new file is added to the result.
    addtargetresultfilenames: bool,
}

impl Declared for ChangeFileEncoding {
    const ABOUT: About = About::new("ChangeFileEncoding", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.filenamefield, &self.targetfilenamefield]);
    }
}

impl TaskStep for ChangeFileEncoding {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            each_name_blaming(
                &self.filenamefield,
                "ChangeFileEncoding001",
                Some(&self.filenamefield),
                cx,
                io,
                |name, row, io| {
                    let source = existing_file(name, cx)?;
                    let target = cx.path(&cx.text(row, &self.targetfilenamefield)?)?;
                    prepare_target(&target, self.createparentfolder)?;
                    replace_file(&target, |file| self.convert(&source, file, cx))?;
                    let files =
                        [(self.addsourceresultfilenames, source.path()), (self.addtargetresultfilenames, &target)];
                    for (_, path) in files.into_iter().filter(|(is_added, _)| *is_added) {
                        cx.add_result_file(path);
                    }
                    io.push_row(row.values())
                },
            )
        }))
    }
}

impl ChangeFileEncoding {
    fn convert(&self, source: &Location, target: &mut impl Write, cx: &Context) -> Result<()> {
        let from = cx.charset(&self.sourceencoding)?;
        let to = cx.charset(&self.targetencoding)?;
        let mut decoder = from.decoder();
        let mut input = source.open()?;
        let mut block = vec![0; 64 << 10];
        let mut bytes = to.mark().to_vec();
        let mut is_first = true;
        loop {
            cx.stop().check()?;
            let read = input.read(&mut block).or_explain(|| source.reading())?;
            let mut text = String::new();
            if decoder.decode(&block[..read], read == 0, &mut text) {
                let error = Error::new(format_args!("[{source}] is not all {}", from.name()));
                cx.refuse(&departures::UNDECODABLE_BYTES, error)?;
            }
            if is_first && text.starts_with(BYTE_ORDER_MARK) && drops_mark(to, source, cx) {
                text.remove(0);
            }
            is_first = false;
            if to.encode(&text, &mut bytes) {
                let error = Error::new(format_args!("[{source}] cannot be written in {}", to.name()));
                cx.refuse(&departures::UNENCODABLE_CHARACTER, error)?;
            }
            target.write_all(&bytes).map_err(Error::new)?;
            bytes.clear();
            if read == 0 {
                return Ok(());
            }
        }
    }
}

/// A byte order mark is no part of the text, so a character set that lacks it loses nothing.
fn drops_mark(to: Charset, source: &Location, cx: &Context) -> bool {
    let lacks_mark = to.encode(BYTE_ORDER_MARK, &mut Vec::new());
    lacks_mark && !cx.accepts(&departures::UNENCODABLE_CHARACTER, format_args!("[{source}] has a byte order mark"))
}
