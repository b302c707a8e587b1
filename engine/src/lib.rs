//! The engine, with every step and job entry that it knows.

pub use samovar_runtime::*;

/// An engine with the whole palette.
pub fn engine() -> Engine {
    Engine::new(catalog())
}

/// Every step and entry, in the palette's order.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    samovar_steps_input::register(&mut catalog);
    samovar_steps_output::register(&mut catalog);
    samovar_steps_transform::register(&mut catalog);
    samovar_steps_utility::register(&mut catalog);
    samovar_steps_flow::register(&mut catalog);
    samovar_steps_lookup::register(&mut catalog);
    samovar_steps_joins::register(&mut catalog);
    samovar_steps_validation::register(&mut catalog);
    samovar_steps_statistics::register(&mut catalog);
    samovar_steps_job::register(&mut catalog);
    samovar_steps_database::register(&mut catalog);
    samovar_steps_excel::register(&mut catalog);
    samovar_steps_json::register(&mut catalog);
    #[cfg(feature = "kafka")]
    samovar_steps_kafka::register(&mut catalog);
    #[cfg(feature = "mongodb")]
    samovar_steps_mongodb::register(&mut catalog);
    samovar_steps_network::register(&mut catalog);
    samovar_steps_parquet::register(&mut catalog);
    samovar_steps_xml::register(&mut catalog);
    samovar_entries::register(&mut catalog);
    samovar_steps_mail::register(&mut catalog);
    samovar_steps_scripting::register(&mut catalog);
    catalog.add_texts(TextFiles {
        english: include_str!("../locales/en.ftl"),
        chinese: include_str!("../locales/zh-CN.ftl"),
    });
    catalog.add_observer(samovar_databases::Databases);
    catalog.add_observer(samovar_log_tables::LogTables);
    catalog.add_observer(samovar_kettle_repository::UnplacedAttributes);
    catalog.set_remote_files(samovar_remote::Clients);
    catalog
}
