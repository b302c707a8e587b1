use samovar_databases::{Database, Object, ObjectKind, values};
use samovar_runtime::prelude::*;

use crate::shared::texts;

/// Lists a database's tables, views and other objects, one a row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetTableNames {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTIONNAME", "control" = Control::Connection))]
    connection: String,
    /// The schema; empty for the usual ones. It may hold variables.
    #[schemars(extend("inject" = "SCHEMANAME", "control" = Control::Schema))]
    schemaname: String,
    /// Lists the schema that each incoming row names.
    #[serde(rename = "dynamicSchema")]
    #[schemars(extend("inject" = "DYNAMICSCHEMA"))]
    schema_in_field: bool,
    /// The field that names the schema.
    #[serde(rename = "schemaNameField", alias = "schenameNameField")]
    #[schemars(extend("inject" = "SCHEMANAMEFIELD", "control" = Control::Field))]
    schema_field: String,
    /// Lists catalogs.
    #[serde(rename = "includeCatalog")]
    #[schemars(extend("inject" = "INCLUDECATALOG"))]
    catalogs: bool,
    /// Lists schemas.
    #[serde(rename = "includeSchema")]
    #[schemars(extend("inject" = "INCLUDESCHEMA"))]
    schemas: bool,
    /// Lists tables.
    #[serde(rename = "includeTable")]
    #[schemars(extend("inject" = "INCLUDETABLE"))]
    tables: bool,
    /// Lists views.
    #[serde(rename = "includeView")]
    #[schemars(extend("inject" = "INCLUDEVIEW"))]
    views: bool,
    /// Lists procedures and functions.
    #[serde(rename = "includeProcedure")]
    #[schemars(extend("inject" = "INCLUDEPROCEDURE"))]
    procedures: bool,
    /// Lists synonyms.
    #[serde(rename = "includeSynonym")]
    #[schemars(extend("inject" = "INCLUDESYNONYM"))]
    synonyms: bool,
    /// Puts the schema before each name.
    #[serde(rename = "addSchemaInOutput")]
    #[schemars(extend("inject" = "ADDSCHEMAINOUTPUT"))]
    with_schema: bool,
    /// The new field for the name.
    #[schemars(extend("inject" = "TABLENAMEFIELDNAME", "control" = Control::Field))]
    tablenamefieldname: String,
    /// A new field for the kind of object.
    #[schemars(extend("inject" = "OBJECTTYPEFIELDNAME", "control" = Control::Field))]
    objecttypefieldname: String,
    /// A new field that says whether it belongs to the system.
    #[schemars(extend("inject" = "ISSYSTEMOBJECTFIELDNAME", "control" = Control::Field))]
    issystemobjectfieldname: String,
    /// A new field for the statement that would create a table.
    #[schemars(extend("inject" = "SQLCREATIONFIELDNAME", "control" = Control::Field))]
    sqlcreationfieldname: String,
}

impl Declared for GetTableNames {
    const ABOUT: About = About::new("GetTableNames", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.schema_in_field, &self.schema_field);
        if !self.schema_in_field {
            flow.drops_all();
        }
        flow.creates([
            &self.tablenamefieldname,
            &self.objecttypefieldname,
            &self.issystemobjectfieldname,
            &self.sqlcreationfieldname,
        ]);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for GetTableNames {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        if self.tablenamefieldname.is_empty() || self.kinds().next().is_none() {
            return Err(Error::new("name the new field, and choose at least one kind of object"));
        }
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        let input = if self.schema_in_field { input.clone() } else { Layout::default() };
        Ok(Some(input.with(self.fields(cx).into_iter().filter(|field| !field.name.is_empty()))))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        if !self.schema_in_field {
            return self.list(&database, cx, io, values::row([]).row(0), &cx.resolve(&self.schemaname));
        }
        while let Some(batch) = io.read()? {
            let schemas = texts(cx, &batch, &self.schema_field)?;
            for row in batch.rows() {
                self.list(&database, cx, io, row, schemas.get(row.index))?;
            }
        }
        Ok(())
    }
}

impl GetTableNames {
    fn fields(&self, cx: &Context) -> [Field; 4] {
        let text = |name| Field::new(cx.resolve(name), Type::String).with_size(500, -1);
        let flag = Field::new(cx.resolve(&self.issystemobjectfieldname), Type::Boolean);
        [text(&self.tablenamefieldname), text(&self.objecttypefieldname), flag, text(&self.sqlcreationfieldname)]
    }

    fn kinds(&self) -> impl Iterator<Item = (ObjectKind, &'static str)> {
        let all = [
            (self.catalogs, ObjectKind::Catalog, "CATALOG"),
            (self.schemas, ObjectKind::Schema, "SCHEMA"),
            (self.tables, ObjectKind::Table, "TABLE"),
            (self.views, ObjectKind::View, "VIEW"),
            (self.procedures, ObjectKind::Procedure, "PROCEDURE"),
            (self.synonyms, ObjectKind::Synonym, "SYNONYM"),
        ];
        all.into_iter().filter(|kind| kind.0).map(|(_, kind, label)| (kind, label))
    }

    fn list(&self, database: &Database, cx: &Context, io: &mut Io, row: Row, schema: &str) -> Result<()> {
        let wanted = self.fields(cx).map(|field| !field.name.is_empty());
        for (kind, label) in self.kinds() {
            let objects = match kind {
                ObjectKind::Schema if !schema.is_empty() => vec![Object { schema: String::new(), name: schema.into() }],
                _ => database.list(kind, schema)?,
            };
            for object in objects {
                let name = match kind {
                    ObjectKind::Catalog | ObjectKind::Schema | ObjectKind::Procedure => object.name.clone(),
                    _ => database.names().qualified(if self.with_schema { &object.schema } else { "" }, &object.name),
                };
                let create = || database.listed_table(&object).create_statement(&name).map(|sql| sql + "\n;");
                let sql = (wanted[3] && kind == ObjectKind::Table).then(create).transpose()?;
                let added = [name.into(), label.into(), database.is_system_table(&object.name).into(), sql.into()];
                io.push_row(
                    row.values().chain(added.into_iter().zip(wanted).filter(|pair| pair.1).map(|pair| pair.0)),
                )?;
            }
        }
        Ok(())
    }
}
