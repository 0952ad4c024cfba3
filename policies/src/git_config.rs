//! Reads one of the user's git settings. gix's own ways to load them start `git` to ask where it is installed.

use std::env;
use std::path::{Path, PathBuf};

use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source};

use crate::Project;

/// From the system's, the user's and the repository's config, with their includes. What cannot be read is not set.
pub fn git_setting(project: &Project, key: &str) -> Option<String> {
    setting(Some(project), key)
}

/// The same, outside any repository.
pub fn user_git_setting(key: &str) -> Option<String> {
    setting(None, key)
}

/// `core.fileMode = false`, which git itself writes in the repository's config where the disk keeps no modes.
pub fn git_ignores_modes(common_dir: &Path) -> bool {
    let file = Some(common_dir.join("config")).filter(|file| file.is_file());
    let config = file.and_then(|file| File::from_path_no_includes(file, Source::Local).ok());
    config.is_some_and(|config| matches!(config.boolean("core.fileMode"), Ok(Some(false))))
}

fn setting(project: Option<&Project>, key: &str) -> Option<String> {
    let system =
        env::var_os("GIT_CONFIG_NOSYSTEM").is_none().then(|| (Source::System, PathBuf::from("/etc/gitconfig")));
    let users = [Source::Git, Source::User]
        .map(|source| Some((source, source.storage_location(&mut |name| env::var_os(name))?)));
    let local = project.map(|project| (Source::Local, project.common_dir.join("config")));
    let files = [system].into_iter().chain(users).chain([local]).flatten();
    let home = env::home_dir();
    let includes = includes::Options::follow(
        gix_config::path::interpolate::Context { home_dir: home.as_deref(), ..Default::default() },
        includes::conditional::Context { git_dir: project.map(|project| project.git_dir.as_path()), branch_name: None },
    );
    let files = files.filter(|(_, path)| path.is_file()).map(|(source, path)| Metadata::from(source).at(path));
    let config = File::from_paths_metadata(files, init::Options { includes, ..Default::default() }).ok()??;
    Some(config.string(key)?.to_string())
}
