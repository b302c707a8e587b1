//! The setting that leads the Windows paths in a team's files to folders of this machine.

use std::borrow::Cow;

use crate::Variables;

/// A variable, or else a setting, such as `D:\etl=/srv/etl;\\nas\in=/mnt/in`.
pub const PATH_MAP: &str = "SAMOVAR_PATH_MAP";

/// `name` with the longest prefix that [`PATH_MAP`] lists replaced, whatever its slashes and letter case.
pub fn mapped<'a>(name: &'a str, variables: &Variables) -> Cow<'a, str> {
    let Some(map) = variables.get(PATH_MAP) else { return name.into() };
    let (layer, path) = name
        .split_at(["zip:", "jar:", "gz:"].iter().find(|layer| name.starts_with(*layer)).map_or(0, |layer| layer.len()));
    let address = path.strip_prefix("file:").map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy());
    let path = address.as_deref().unwrap_or(path).replace('\\', "/");
    let replaced = |(prefix, folder): (&str, &str)| {
        let prefix = prefix.trim().replace('\\', "/");
        let folder = folder.trim();
        let (start, rest) = path.trim_start_matches('/').split_at_checked(prefix.trim_matches('/').len())?;
        let is_rooted = path.starts_with('/') || !prefix.starts_with('/');
        let fits = is_rooted && !start.is_empty() && start.to_lowercase() == prefix.trim_matches('/').to_lowercase();
        (fits && (rest.is_empty() || rest.starts_with('/'))).then(|| (start.len(), format!("{layer}{folder}{rest}")))
    };
    let longest = map.split(';').filter_map(|pair| pair.split_once('=')).filter_map(replaced).max();
    longest.map_or(name.into(), |(_, path)| path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_prefix_wins() {
        let variables = Variables::from_iter([(PATH_MAP, r"D:\=/d; d:/etl=/srv/etl;\\nas\in=/mnt")]);
        for (name, expected) in [
            (r"D:\ETL\甲.csv", "/srv/etl/甲.csv"),
            (r"D:\etl2\a", "/d/etl2/a"),
            ("zip:file:///D:/etl/a%20b.zip!/c", "zip:/srv/etl/a b.zip!/c"),
            (r"\\nas\in\a", "/mnt/a"),
            ("nas/in/a", "nas/in/a"),
            (r"E:\a", r"E:\a"),
        ] {
            assert_eq!(mapped(name, &variables), expected);
        }
    }
}
