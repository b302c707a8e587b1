use std::process::Command;

use samovar_files::each_row;
use samovar_operators::process::Process;
use samovar_runtime::prelude::*;

/// Runs a program for each row, and adds what it wrote. No shell reads the command, so quotes, `|` and `*` are plain
/// letters. A stop ends the program, and all that it started.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecuteProcess {
    /// The field with the program and its arguments, between spaces.
    #[schemars(extend("control" = Control::Field))]
    processfield: String,
    /// The program's field has only the program, and other fields have its arguments.
    #[serde(rename = "argumentsInFields")]
    arguments_in_fields: bool,
    /// The fields with the arguments.
    #[serde(rename = "argumentFields/argumentField/argumentFieldName")]
    #[schemars(extend("control" = Control::Field))]
    argument_fields: Vec<String>,
    /// An exit status other than 0 is an error.
    failwhennotsuccess: bool,
    /// What joins the lines of the output.
    outputlinedelimiter: String,
    /// The new field for the output.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    /// The new field for the error output.
    #[schemars(extend("control" = Control::Field))]
    errorfieldname: String,
    /// The new field for the exit status.
    #[schemars(extend("control" = Control::Field))]
    exitvaluefieldname: String,
}

impl Declared for ExecuteProcess {
    const ABOUT: About = About::new("ExecProcess", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Process]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.processfield]);
        flow.uses(self.argument_fields.iter().filter(|_| self.arguments_in_fields));
        flow.creates([&self.resultfieldname, &self.errorfieldname, &self.exitvaluefieldname]);
    }
}

impl TaskStep for ExecuteProcess {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let fields = [
            Field::new(cx.resolve(&self.resultfieldname), Type::String).with_size(100, -1),
            Field::new(cx.resolve(&self.errorfieldname), Type::String).with_size(100, -1),
            Field::new(cx.resolve(&self.exitvaluefieldname), Type::Integer).with_size(10, 0),
        ];
        let is_named = fields.each_ref().map(|field| !field.name.is_empty());
        Ok(Task::new(&input.with(fields.into_iter().filter(|field| !field.name.is_empty())), move |io| {
            if !cx.execution().engine().starts_processes() {
                return Err(Error::new("starting programs is switched off here (--no-shell)"));
            }
            each_row("ExecProcess001", cx, io, |row| {
                let (output, errors, status) = self.execute(&self.words(row, cx)?, cx)?;
                self.judge(status, output.as_deref().unwrap_or_default(), &errors, cx)?;
                let values = [output.into(), errors.into(), i64::from(status).into()].into_iter().zip(is_named);
                Ok(values.filter_map(|(value, is_named)| is_named.then_some(value)).collect())
            })
        }))
    }
}

impl ExecuteProcess {
    fn words(&self, row: Row, cx: &Context) -> Result<Vec<String>> {
        let command = cx.text(row, &self.processfield)?;
        match self.arguments_in_fields {
            _ if command.trim().is_empty() => Err(Error::new("the command is empty")),
            true => {
                [Ok(command)].into_iter().chain(self.argument_fields.iter().map(|field| cx.text(row, field))).collect()
            }
            false => Ok(command.split_ascii_whitespace().map(String::from).collect()),
        }
    }

    /// A program that cannot be started has no output.
    fn execute(&self, words: &[String], cx: &Context) -> Result<(Option<String>, String, i32)> {
        const NOT_STARTED: i32 = 1;
        let started = Process::start(Command::new(&words[0]).args(&words[1..]).current_dir(cx.working_folder()), cx);
        let ended = match started {
            Ok(process) => process.output(cx)?,
            Err(error) => return Ok((None, format!("cannot run {}: {error}", words[0]), NOT_STARTED)),
        };
        let output = self.text(&ended.output, &self.resultfieldname, cx)?;
        let errors = self.text(&ended.errors, &self.errorfieldname, cx)?;
        Ok((Some(output), errors, ended.status))
    }

    /// The lines from the first that is not empty, joined. Bytes that reach no field may be of any encoding.
    fn text(&self, bytes: &[u8], field: &str, cx: &Context) -> Result<String> {
        let charset = cx.charset("")?;
        let text = if field.is_empty() {
            charset.decode(bytes)
        } else {
            cx.decode(charset, bytes, "the program's output, which is read by the variable file.encoding,")?
        };
        let lines = text.lines().map(|line| line.trim_end_matches('\r')).skip_while(|line| line.is_empty());
        Ok(lines.collect::<Vec<_>>().join(&cx.resolve(&self.outputlinedelimiter)))
    }

    fn judge(&self, status: i32, output: &str, errors: &str, cx: &Context) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let said = if errors.is_empty() { output } else { errors };
        let error = Error::new(format_args!("the program ended with exit status {status}: {said}"));
        if self.failwhennotsuccess {
            return Err(error);
        }
        // A status alone may be an answer, as that of grep is.
        if !errors.is_empty() && self.errorfieldname.is_empty() && self.exitvaluefieldname.is_empty() {
            cx.refuse(&departures::UNSEEN_STATUS, error)?;
        }
        Ok(())
    }
}
