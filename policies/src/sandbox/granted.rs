//! The paths that settings name: which may be granted, and what they change for the work and for probes.

use std::env;
use std::path::{Path, PathBuf};

use super::places::Places;
use super::route::Route;
use super::{Grants, SettingError, Settings, Source, UserConfig};
use crate::{Project, RepoPath};

/// Where `path` leads. What does not exist is kept as written.
pub fn real(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let known = path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
    known.map_or_else(|| path.into(), |(above, rest)| above.join(rest).components().collect())
}

/// `path` from the top of the tree. Symlinks in the tree are not followed, since they are the work's to aim.
pub fn in_tree(project: &Project, path: impl AsRef<Path>) -> Option<RepoPath> {
    let path = path.as_ref();
    let entrance = path.ancestors().filter(|above| real(above).starts_with(&project.tree)).last()?;
    project.in_tree(&real(entrance).join(path.strip_prefix(entrance).ok()?).components().collect::<PathBuf>())
}

/// Whether the way to `path` takes a symlink that lies in one of `folders`, or cannot be told.
pub fn takes_link_in(path: &Path, folders: &[PathBuf]) -> bool {
    let is_inside = |link: &PathBuf| folders.iter().any(|folder| link.starts_with(folder) && link != folder);
    Route::to(path).is_none_or(|route| route.links.iter().any(is_inside))
}

/// Refuses what `by` may not ask for. `written` is every path that any source lets the work write.
pub(super) fn vet(project: &Project, by: Source, settings: &Settings, written: &[String]) -> Result<(), SettingError> {
    let lists = [
        ("allow-read", &settings.allow_read),
        ("allow-write", &settings.allow_write),
        ("allow-socket", &settings.allow_sockets),
        ("hide", &settings.hide),
    ];
    if lists.iter().all(|(_, list)| list.is_empty()) {
        return Ok(());
    }
    let places = Places::of(project);
    let writable = writable(project, written);
    let state = Project::state_home_as_given().unwrap_or_else(|_| project.state_home.clone());
    let config = UserConfig::path();
    let own = [Some((&*state, "cdir's state")), config.as_deref().map(|file| (file, "your cdir config"))];
    let from_repository = matches!(by, Source::Policy | Source::Lock);
    let agent = env::var_os("SSH_AUTH_SOCK").map(real);

    let objection = |flag: &str, text: &str| -> Option<String> {
        let (path, leads_to) = (Path::new(text), real(text));
        let is_credential = text == Settings::SSH_AGENT
            || agent.as_ref() == Some(&leads_to)
            || places.credentials.iter().any(|store| leads_to.starts_with(store));
        if flag != "hide" && from_repository && is_credential {
            return Some(format!("a file in the repository cannot grant credentials; pass --{flag} yourself"));
        }
        if text == Settings::SSH_AGENT {
            return None;
        }
        if takes_link_in(path, &writable) {
            return Some(format!("it takes a symlink that the work can change; name its target, {leads_to:?}"));
        }
        if flag == "hide" {
            let needed = [&project.root, &project.common_dir].iter().any(|folder| folder.starts_with(&leads_to));
            let mistyped = by == Source::Flags && !path.exists();
            return match () {
                _ if needed => Some("the work needs that folder; name what to hide inside it".into()),
                _ if text.contains('*') && !path.exists() => Some("patterns are not supported; name each path".into()),
                _ => mistyped.then(|| "nothing is there".into()),
            };
        }
        for (place, name) in own.into_iter().flatten() {
            let covers = real(place).starts_with(&leads_to) || takes_link_in(place, std::slice::from_ref(&leads_to));
            if leads_to.starts_with(real(place)) || flag == "allow-write" && covers {
                return Some(format!("that would open {name}, {place:?}; name a path apart from it"));
            }
        }
        // The user's config serves every project, and a server may make its socket later.
        let is_optional = by == Source::UserConfig || flag == "allow-socket";
        (!is_optional && !path.exists()).then(|| "nothing is there; create it first".into())
    };
    for (flag, text) in lists.into_iter().flat_map(|(flag, list)| list.iter().map(move |text| (flag, text))) {
        if let Some(cause) = objection(flag, text) {
            return Err(SettingError { by, setting: format!("{flag} {text}"), cause });
        }
    }
    Ok(())
}

/// By now the work may have run, and left symlinks where plain paths were.
pub(super) fn vet_for_probes(
    project: &Project,
    by: Source,
    settings: &Settings,
    written: &[String],
) -> Result<(), SettingError> {
    let outside =
        |paths: &[String]| Vec::from_iter(paths.iter().filter(|path| in_tree(project, path).is_none()).cloned());
    let (allow_read, allow_sockets) = (outside(&settings.allow_read), settings.allow_sockets.clone());
    vet(project, by, &Settings { allow_read, allow_sockets, ..Settings::default() }, written)?;
    let writable = writable(project, written);
    for (flag, paths) in [("allow-write", &settings.allow_write), ("hide", &settings.hide)] {
        if let Some(path) = outside(paths).iter().find(|path| takes_link_in(Path::new(path), &writable)) {
            let cause = "it now takes a symlink that the work can change; remove that link".into();
            return Err(SettingError { by, setting: format!("{flag} {path}"), cause });
        }
    }
    Ok(())
}

fn writable(project: &Project, written: &[String]) -> Vec<PathBuf> {
    written.iter().map(real).chain([project.tree.clone(), project.common_dir.clone()]).collect()
}

pub fn is_credential_store(project: &Project, path: &Path) -> bool {
    Places::of(project).credentials.iter().any(|store| path.starts_with(store))
}

impl Grants {
    /// Applies the paths of merged settings, for the work.
    pub fn apply(&mut self, project: &Project, settings: &Settings) {
        // Only the user gets this far with a credential store, and only by naming it.
        let named: Vec<_> = settings.allow_read.iter().chain(&settings.allow_write).map(real).collect();
        self.hide.retain(|hidden| !named.contains(hidden) || *hidden == project.state_home);
        self.read.extend(settings.allow_read.iter().map(PathBuf::from));
        self.write.extend(settings.allow_write.iter().map(PathBuf::from));
        self.withdraw(settings.hide.iter().map(real).filter(|path| path.exists()));
    }

    /// Applies an approved contract, for probes. They read nothing that the work may write.
    ///
    /// Paths in the tree are left to the mirror.
    pub fn apply_to_probes(&mut self, project: &Project, settings: &Settings) {
        let outside = |path: &&String| in_tree(project, path).is_none() && !real(path).starts_with(&project.common_dir);
        self.read.extend(settings.allow_read.iter().filter(outside).map(PathBuf::from));
        for path in settings.allow_write.iter().filter(outside).map(real) {
            let folders = std::slice::from_ref(&path);
            let overlaps = |read: &PathBuf| {
                real(read).starts_with(&path) || path.starts_with(real(read)) || takes_link_in(read, folders)
            };
            if self.read.iter().any(overlaps) {
                self.notes.push(format!("the work was allowed to write {path:?}, so the checks could not read it"));
                self.read.retain(|read| !takes_link_in(read, folders));
                self.withdraw([path]);
            }
        }
        self.withdraw(settings.hide.iter().filter(outside).map(real));
    }

    /// Hides these paths, along with the grants beneath them.
    fn withdraw(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for hidden in paths {
            self.read.retain(|path| !real(path).starts_with(&hidden));
            self.write.retain(|path| !real(path).starts_with(&hidden));
            self.hide.push(hidden);
        }
    }
}
