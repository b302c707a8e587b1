use samovar_files::{Location, each_name, replace_file};
use samovar_operators::{archive, folders};
use samovar_runtime::prelude::*;

use crate::named_files::{existing_file, own_path, prepare_target};

/// Copies, moves or deletes the file that each row names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProcessFiles {
    /// What is done with each file.
    operation_type: Operation,
    /// The field with the file's name.
    #[schemars(extend("control" = Control::Field))]
    sourcefilenamefield: String,
    /// The field with its new name.
    #[schemars(extend("control" = Control::Field))]
    targetfilenamefield: String,
    /// An existing target is replaced. Otherwise nothing is done with that row's file.
    overwritetargetfile: bool,
    /// A missing folder is made.
    createparentfolder: bool,
    /// The target is added to the result.
    addresultfilenames: bool,
    /// Nothing is changed.
    simulate: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    #[default]
    Copy,
    Move,
    Delete,
}

impl Declared for ProcessFiles {
    const ABOUT: About = About::new("ProcessFiles", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.sourcefilenamefield, &self.targetfilenamefield]);
    }
}

impl TaskStep for ProcessFiles {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            each_name(&self.sourcefilenamefield, "ProcessFiles001", cx, io, |name, row, io| {
                self.process(&existing_file(name, cx)?, row, cx)?;
                io.push_row(row.values())
            })
        }))
    }
}

impl ProcessFiles {
    fn process(&self, source: &Location, row: Row, cx: &Context) -> Result<()> {
        if self.operation_type == Operation::Delete {
            return if self.simulate { Ok(()) } else { folders::delete_file(own_path(source)?) };
        }
        let target = cx.path(&cx.text(row, &self.targetfilenamefield)?)?;
        let would_make_folder = self.simulate && self.createparentfolder && !folders::parent(&target).exists();
        if !would_make_folder {
            prepare_target(&target, self.createparentfolder)?;
        }
        if self.addresultfilenames {
            cx.add_result_file(&target);
        }
        match self.operation_type {
            _ if self.simulate => Ok(()),
            _ if target.exists() && !self.overwritetargetfile => {
                cx.log().basic(format_args!("[{source}] is left alone, because [{}] exists", target.display()));
                Ok(())
            }
            Operation::Move => folders::move_file(own_path(source)?, &target),
            _ => replace_file(&target, |file| archive::copy(&mut source.open()?, file, cx.stop()).map(drop)),
        }
    }
}
