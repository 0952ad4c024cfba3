//! The way that the kernel takes to a path. Whoever can write a step of it decides where the path leads.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// The kernel's own limit on symlinks in one path.
const MAX_LINKS: usize = 40;

/// Every path here is real but for its last part. What does not exist is kept as written.
#[derive(Default)]
pub struct Route {
    /// Each folder, symlink and file on the way.
    pub steps: Vec<PathBuf>,
    /// The symlinks among them.
    pub links: Vec<PathBuf>,
    pub real: PathBuf,
}

impl Route {
    /// `None` for a relative path, and for a loop of symlinks.
    pub fn to(path: &Path) -> Option<Self> {
        let mut route = Self::default();
        (path.is_absolute() && route.follow(path)).then_some(route)
    }

    fn follow(&mut self, path: &Path) -> bool {
        for part in path.components() {
            match part {
                Component::Prefix(_) | Component::RootDir => self.real.push(part),
                Component::CurDir => {}
                Component::ParentDir => _ = self.real.pop(),
                Component::Normal(name) => {
                    self.real.push(name);
                    self.steps.push(self.real.clone());
                    let Ok(target) = fs::read_link(&self.real) else { continue };
                    self.links.push(self.real.clone());
                    self.real.pop();
                    if self.links.len() > MAX_LINKS || !self.follow(&target) {
                        return false;
                    }
                }
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_route_holds_what_it_only_passes_through() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("tree/deep")).unwrap();
        symlink("tree/deep", top.join("in")).unwrap();
        symlink(top.join("tools"), top.join("tree/out")).unwrap();
        symlink("loop", top.join("loop")).unwrap();

        let route = Route::to(&top.join("in/../out/bin")).unwrap();
        assert_eq!(route.real, top.join("tools/bin"));
        assert_eq!(route.links, [top.join("in"), top.join("tree/out")]);
        assert!(route.steps.contains(&top.join("tree")));
        assert!(Route::to(&top.join("loop/x")).is_none() && Route::to(Path::new("in")).is_none());
    }
}
