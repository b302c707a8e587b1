use serde_json::json;

use super::Edit;
use crate::Error;
use crate::consent::Consent;
use crate::testing::{Site, input, path, texts};

#[tokio::test]
async fn a_folder_lists_its_own_files_and_subfolders_in_their_exact_letter_case() {
    let site = Site::new().await;
    for file in ["/销售/a.sql", "/销售/日报/b.sql", "/销售部/c.sql", "/Sales/d.sql", "/sales/e.sql"] {
        site.publish(file, "SELECT 1").await;
    }
    let repository = site.admin.repository();
    repository.make_folder(&path("/销售/空/深")).await.unwrap();
    let listing = repository.list(&path("/销售")).await.unwrap();
    assert_eq!(texts(&listing.folders), ["/销售/日报", "/销售/空"]);
    assert_eq!(texts(listing.files.iter().map(|file| &file.path)), ["/销售/a.sql"]);
    let listing = repository.list(&path("/sales")).await.unwrap();
    assert_eq!(texts(listing.files.iter().map(|file| &file.path)), ["/sales/e.sql"]);
}

#[tokio::test]
async fn search_takes_wildcards_and_quotes_as_text() {
    let site = Site::new().await;
    site.publish("/a.sql", "Rate 100% of it's a_b!").await;
    site.publish("/b.sql", "rate 1000 of its axb").await;
    for wanted in ["100%", "A_B!", "it's"] {
        let hits = site.admin.repository().search(wanted).await.unwrap();
        assert_eq!(texts(hits.iter().map(|hit| &hit.path)), ["/a.sql"], "{wanted}");
    }
}

#[tokio::test]
async fn a_change_to_an_earlier_version_is_a_conflict() {
    let site = Site::new().await;
    site.publish("/a.sql", "1").await;
    site.publish("/a.sql", "2").await;
    let edit = Edit { path: path("/a.sql"), base_version: 1, message: "with\0nul".into(), publish: false };
    let repository = site.admin.repository();
    let refusal = repository.save_file(&edit, "3".into()).await.unwrap_err();
    assert!(matches!(refusal, Error::Conflict { latest: 2, .. }), "{refusal}");
    repository.save_file(&Edit { base_version: 2, ..edit }, "3".into()).await.unwrap();
    let stored = repository.document(&path("/a.sql")).await.unwrap();
    assert_eq!((stored.latest_version, stored.published_version), (3, Some(2)));
    assert_eq!(repository.versions(&stored.path).await.unwrap()[0].message, "with\u{fffd}nul");
}

#[tokio::test]
async fn a_moved_folder_takes_its_variables_and_grants_along() {
    let site = Site::new().await;
    site.publish_job("/old/a.kjb").await;
    site.user("viewer", "/old").await;
    let variable = json!({ "folder": "/old", "name": "DAY", "value": "1" });
    site.admin.variables().save_variable(input(variable)).await.unwrap();
    let repository = site.admin.repository();
    repository.move_path(&path("/old"), &path("/新"), &Consent::given()).await.unwrap();
    assert_eq!(repository.document(&path("/新/a.kjb")).await.unwrap().published_version, Some(1));
    assert_eq!(site.admin.variables().variables().await.unwrap()[0].folder, path("/新"));
    let grants = site.admin.accounts().grants().await.unwrap();
    assert_eq!(texts(grants.iter().map(|grant| &grant.path)), ["/", "/新"]);
}

#[tokio::test]
async fn a_deleted_folder_comes_back_published_and_with_its_schedules_off() {
    let site = Site::new().await;
    site.publish_job("/f/a.kjb").await;
    site.publish("/f/b.sql", "1").await;
    let schedules = site.admin.schedules();
    let id = schedules.add_schedule(input(json!({ "path": "/f/a.kjb", "every_seconds": 60 }))).await.unwrap();
    let repository = site.admin.repository();
    assert_eq!(repository.delete_path(&path("/f"), &Consent::given()).await.unwrap(), 2);
    assert_eq!(repository.documents().await.unwrap(), []);
    let bin = repository.bin().await.unwrap();
    repository.restore_from_bin(bin.folders[0].id, true, &Consent::given()).await.unwrap();
    let published: Vec<_> = repository.documents().await.unwrap().iter().map(|file| file.published_version).collect();
    assert_eq!(published, [Some(1), Some(1)]);
    assert!(!schedules.schedule(id).await.unwrap().enabled);
}
