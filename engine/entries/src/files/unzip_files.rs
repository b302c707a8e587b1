use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Component, Path, PathBuf},
    time::UNIX_EPOCH,
};

use samovar_operators::{
    archive,
    folders::{self, Wildcard, file_name},
};
use samovar_runtime::{
    files,
    prelude::*,
    values::{
        Charset,
        jiff::{Timestamp, civil::DateTime},
    },
};
use zip::{ZipArchive, read::ZipFile};

use super::disposal::{Afterwards, Disposal};
use crate::shared::{self, AtLimit, Stamp, SuccessRule, Tally, stamped};

/// Unpacks zip archives. Nothing is written outside the target folder.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UnzipFiles {
    /// An archive, or a folder of them.
    #[schemars(extend("control" = Control::File))]
    zipfilename: String,
    /// For a folder, a regular expression that an archive's whole name must match.
    #[serde(rename = "wildcardSource")]
    archive_wildcard: String,
    /// The first two fields of each result row take the place of those two.
    isfromprevious: bool,
    /// The folder to unpack into.
    targetdirectory: String,
    /// The target folder is made if it is missing.
    createfolder: bool,
    /// Each archive gets a subfolder with its name.
    rootzip: bool,
    /// A regular expression that an entry's name, or its whole address, must match.
    wildcard: String,
    /// A regular expression that an entry's name, or its whole address, must not match.
    wildcardexclude: String,
    #[serde(rename = ".")]
    stamp: Stamp,
    /// The date in a name is the entry's own, and not the present.
    #[serde(rename = "addOriginalTimestamp")]
    stamps_own_time: bool,
    /// A file's time of change is the entry's own.
    #[serde(rename = "setOriginalModificationDate")]
    keeps_time: bool,
    /// What happens when a file is there already. The last six compare the entry's size with the file's.
    iffileexists: Clash,
    /// What becomes of an archive that was unpacked with no error: 0 nothing, 1 deleted, 2 moved.
    afterunzip: Afterwards,
    /// Where it is moved.
    movetodirectory: String,
    /// The folder to move to is made if it is missing.
    create_move_to_directory: bool,
    /// The unpacked files are added to the result files.
    addfiletoresult: bool,
    #[serde(rename = "./.")]
    rule: SuccessRule,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Clash {
    #[default]
    Skip,
    Overwrite,
    Uniq,
    Fail,
    OverwriteDiffSize,
    OverwriteEqualSize,
    OverwriteZipBig,
    OverwriteZipBigEqual,
    OverwriteZipBigSmall,
    OverwriteZipBigSmallEqual,
}

impl Declared for UnzipFiles {
    const ABOUT: About = About::new("UNZIP", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::Archive).start(&[("nr_limit", "10")]).spellings(&[
        ("add_date", "adddate"),
        ("add_time", "addtime"),
        ("nr_errors_less_than", "nr_limit"),
    ]);

    fn effects(&self) -> Vec<Effect> {
        if self.isfromprevious {
            return vec![Effect::Other];
        }
        let mut effects = vec![Effect::Folder(self.targetdirectory.clone())];
        effects.extend(self.afterunzip.effects(&self.zipfilename, &self.movetodirectory));
        effects
    }
}

impl Entry for UnzipFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if self.isfromprevious && outcome.each_row().next().is_none() {
            return Err(Error::new("it is set to take the archives from the result rows, and there are none"));
        }
        let target = shared::path(cx, &self.targetdirectory)?;
        folders::require_folder(&target, self.createfolder)?;
        let disposal = Disposal::new(cx, self.afterunzip, &self.movetodirectory, self.create_move_to_directory)?;
        let lines =
            shared::lines(cx, self.isfromprevious.then_some(outcome), [[&self.zipfilename, &self.archive_wildcard]])?;
        self.rule.apply(cx, outcome, AtLimit::Succeeds, |tally| {
            tally.each(&lines, |tally, [name, wildcard]| {
                let archives = Wildcard::new(wildcard)?.files(&shared::given_path(cx, name)?, false)?;
                tally.each(&archives, |tally, archive| {
                    let folder = if self.rootzip {
                        target.join(archive.file_stem().unwrap_or_default())
                    } else {
                        target.clone()
                    };
                    self.unpack(cx, archive, &folder, tally)
                        .or_explain(|| format!("cannot unpack {}", archive.display()))?;
                    disposal.apply(archive).map(|()| tally.done += 1)
                })
            })
        })
    }
}

impl UnzipFiles {
    fn unpack(&self, cx: &EntryContext, path: &Path, folder: &Path, tally: &mut Tally) -> Result<()> {
        let mut archive = ZipArchive::new(BufReader::new(File::open(path).map_err(Error::new)?)).map_err(Error::new)?;
        let include = cx.resolve(&self.wildcard);
        let exclude = cx.resolve(&self.wildcardexclude);
        let include = Wildcard::new(&include)?;
        let exclude = Wildcard::excluding("", &exclude)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(Error::new)?;
            let name = entry_name(entry.name_raw(), cx)?;
            let address = format!("zip:{}!/{name}", files::address(path));
            let place = folder.join(&name);
            if entry.is_dir() {
                folders::make_folder(&place)?;
            } else if (include.matches(&address)? || include.matches(&name)?)
                && exclude.matches(&address)?
                && exclude.matches(&name)?
            {
                let written = self.write(cx, &mut entry, &place)?;
                for file in written.into_iter().filter(|_| self.addfiletoresult) {
                    tally.add_result_file(file);
                }
            }
        }
        Ok(())
    }

    /// Gives the file's path, unless the entry is skipped.
    fn write(&self, cx: &EntryContext, entry: &mut ZipFile<impl Read>, place: &Path) -> Result<Option<PathBuf>> {
        let own_time = own_time(entry.last_modified(), cx);
        let size = entry.size();
        let stamp = self.stamp.text(cx, own_time.filter(|_| self.stamps_own_time).unwrap_or_else(Timestamp::now))?;
        let Some(path) = self.settle_clash(cx, place.with_file_name(stamped(&file_name(place), &stamp, true)), size)?
        else {
            return Ok(None);
        };
        folders::replace_file(&path, |file| {
            // An entry cannot fill the disk by holding more than it says.
            if archive::copy(&mut entry.take(size.saturating_add(1)), file, cx.stop())? != size {
                return Err(Error::new("its size is not what the archive says"));
            }
            own_time.filter(|_| self.keeps_time).map_or(Ok(()), |time| {
                file.set_modified(UNIX_EPOCH + time.as_duration().unsigned_abs()).map_err(Error::new)
            })
        })?;
        Ok(Some(path))
    }

    fn settle_clash(&self, cx: &EntryContext, path: PathBuf, size: u64) -> Result<Option<PathBuf>> {
        let Ok(old) = path.metadata().map(|found| found.len()) else { return Ok(Some(path)) };
        let overwrites = match self.iffileexists {
            Clash::Fail => return Err(Error::new(format_args!("{} is there already", path.display()))),
            Clash::Uniq => {
                let stamp = cx.time_text("yyyyMMdd'_'HHmmssSSS", Timestamp::now())?;
                return self.settle_clash(cx, path.with_file_name(stamped(&file_name(&path), &stamp, true)), size);
            }
            Clash::Skip => false,
            Clash::Overwrite => true,
            Clash::OverwriteDiffSize => size != old,
            Clash::OverwriteEqualSize => size == old,
            Clash::OverwriteZipBig => size > old,
            Clash::OverwriteZipBigEqual => size >= old,
            Clash::OverwriteZipBigSmall => size < old,
            Clash::OverwriteZipBigSmallEqual => size <= old,
        };
        Ok(overwrites.then_some(path))
    }
}

/// A path that stays inside the folder. Windows packs names in its own code page, which `file.encoding` can name.
fn entry_name(raw: &[u8], cx: &EntryContext) -> Result<String> {
    let charset =
        if str::from_utf8(raw).is_ok() { Charset::UTF_8 } else { cx.conventions().charset("").map_err(Error::new)? };
    let (name, is_damaged) = charset.decode_checked(raw);
    let name = name.replace('\\', "/").trim_start_matches('/').to_owned();
    if is_damaged {
        return Err(Error::new(format_args!(
            "the name [{name}] is not UTF-8; set the variable file.encoding, for example to GBK"
        )));
    }
    if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(Error::new(format_args!("the entry [{name}] would be written outside the target folder")));
    }
    Ok(name)
}

fn own_time(time: Option<zip::DateTime>, cx: &EntryContext) -> Option<Timestamp> {
    let time = time?;
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| part as i8);
    cx.conventions()
        .zone
        .to_timestamp(DateTime::new(time.year() as i16, month, day, hour, minute, second, 0).ok()?)
        .ok()
}
