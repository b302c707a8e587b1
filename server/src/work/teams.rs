//! Who edits which folder. A job acts for all who can edit it, so it gets only the rights that they all have.

use std::collections::BTreeMap;

use super::Reach;
use super::reach::Rights;
use crate::accounts::user_roles;
use crate::db::prelude::*;
use crate::{RepoPath, Result, Role};

type Roles = Vec<(RepoPath, Role)>;

/// The roles of each user who may edit anything.
#[derive(Default)]
pub(crate) struct Teams(Vec<Roles>);

impl Teams {
    pub async fn load(on: &impl ConnectionTrait) -> Result<Self> {
        let mut users: BTreeMap<i64, Roles> = BTreeMap::new();
        for held in user_roles(Condition::all(), on).await? {
            users.entry(held.user_id).or_default().push((held.path, held.role));
        }
        Ok(Self::of(users.into_values().collect()))
    }

    fn of(mut users: Vec<Roles>) -> Self {
        users.retain(|roles| roles.iter().any(|(_, role)| role.includes(Role::Editor)));
        Self(users)
    }

    /// For a run of the document at `path`, whose rules name the folders in `uses`.
    pub fn reach_of_job(&self, path: &RepoPath, uses: &[RepoPath]) -> Reach {
        let home = self.home_of(path);
        let editors: Vec<&[_]> = self.0.iter().map(Vec::as_slice).filter(|it| may(it, Role::Editor, &home)).collect();
        Reach::new(None, home, uses.to_vec(), common_rights(&editors))
    }

    /// For what one user tries out at `path`.
    pub fn reach_of_user(&self, path: &RepoPath, uses: &[RepoPath], name: &str, roles: &[(RepoPath, Role)]) -> Reach {
        Reach::new(Some(name.into()), self.home_of(path), uses.to_vec(), common_rights(&[roles]))
    }

    /// The folder at the top of the repository that holds `path`, or a deeper one that has editors of its own.
    fn home_of(&self, path: &RepoPath) -> RepoPath {
        let has_own_editors = |folder: &RepoPath| {
            self.0.iter().flatten().any(|(granted, role)| granted == folder && role.includes(Role::Editor))
        };
        let is_home = |folder: &RepoPath| folder.folder() == RepoPath::root() || has_own_editors(folder);
        path.ancestors().find(is_home).unwrap_or_else(RepoPath::root)
    }
}

fn may(roles: &[(RepoPath, Role)], wanted: Role, path: &RepoPath) -> bool {
    roles.iter().any(|(folder, role)| role.includes(wanted) && path.is_within(folder))
}

/// With no users, nobody is there to be kept out.
fn common_rights(users: &[&[(RepoPath, Role)]]) -> Rights {
    let mut candidates: Vec<RepoPath> = users.iter().copied().flatten().map(|(path, _)| path.clone()).collect();
    candidates.push(RepoPath::root());
    candidates.sort();
    candidates.dedup();
    let common = |role| {
        let is_common = |path: &&RepoPath| users.iter().all(|roles| may(roles, role, path));
        candidates.iter().filter(is_common).cloned().collect()
    };
    Rights { edit: common(Role::Editor), view: common(Role::Viewer), connect: common(Role::Connect) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> RepoPath {
        RepoPath::new(text).unwrap()
    }

    fn teams() -> Teams {
        let roles = |all: &[(&str, Role)]| all.iter().map(|(folder, role)| (path(folder), *role)).collect();
        Teams::of(vec![
            roles(&[("/", Role::Admin)]),
            roles(&[("/teams/sales", Role::Editor), ("/common", Role::Editor), ("/", Role::Viewer)]),
            roles(&[("/teams/sales", Role::Editor), ("/common/sql", Role::Editor), ("/dw.kdb", Role::Connect)]),
            roles(&[("/teams/sales/daily", Role::Operator)]),
        ])
    }

    #[test]
    fn a_home_is_the_top_folder_or_one_with_editors_of_its_own() {
        let home = |file| teams().home_of(&path(file)).to_string();
        assert_eq!(home("/a.kjb"), "/");
        assert_eq!(home("/teams/staff/daily/a.kjb"), "/teams");
        assert_eq!(home("/teams/sales/daily/a.kjb"), "/teams/sales");
    }

    #[test]
    fn a_job_has_the_rights_that_all_its_editors_have() {
        let sales = teams().reach_of_job(&path("/teams/sales/a.kjb"), &[]);
        assert!(sales.may_view(&path("/common/sql/a.sql")));
        assert!(!sales.may_view(&path("/common/a.ktr")));
        assert!(!sales.may_connect(&path("/dw.kdb")));
        let staff = teams().reach_of_job(&path("/teams/staff/a.kjb"), &[]);
        assert!(staff.may_view(&path("/common/a.ktr")));
        assert!(staff.may_connect(&path("/dw.kdb")));
    }
}
