use samovar_databases::{Database, read_script};
use samovar_runtime::{Role, prelude::*};

/// Runs an SQL script. Each statement commits by itself, and the first that fails ends the entry.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sql {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The statements, with semicolons between them.
    #[schemars(extend("control" = Control::Sql))]
    sql: String,
    /// Reads the script from a file instead.
    sqlfromfile: bool,
    /// The file with the script. It may hold variables.
    #[schemars(extend("control" = Control::File, "needs" = "sqlfromfile"))]
    sqlfilename: String,
    /// Replaces variables in the script.
    #[serde(rename = "useVariableSubstitution")]
    replace_variables: bool,
    /// Sends the script as one statement, such as a block that holds semicolons.
    #[serde(rename = "sendOneStatement")]
    single_statement: bool,
}

impl Declared for Sql {
    const ABOUT: About = About::new("SQL", Category::Scripting).role(Role::RunSql);
    const FORM: Form = Form::new().icon(Icon::Database).pages(&[Page::new(
        "sql",
        &["connection", "sql", "useVariableSubstitution", "sendOneStatement", "sqlfromfile", "sqlfilename"],
    )]);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, "")]
    }

    fn trace(&self, flow: &mut Dataflow) {
        if !self.sqlfromfile {
            flow.runs_sql(&self.connection, &self.sql, &[]);
        }
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        if self.sqlfromfile { Some(self.sqlfilename.clone()) } else { samovar_databases::appends_to(&self.sql) }
    }
}

impl Entry for Sql {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let sql = if self.sqlfromfile { read_script(cx, &cx.resolve(&self.sqlfilename))? } else { self.sql.clone() };
        let sql = if self.replace_variables { cx.resolve(&sql) } else { sql };
        Database::connect(cx, &self.connection)?.run_script(&sql, self.single_statement, None).map(|_| true)
    }
}
