//! Rewrites the work tree's path to the mirror's, wherever it would lead a probe back to the work tree.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use cdir_languages::dependencies::installed;
use cdir_policies::worktree::relocated;

pub struct Relocation {
    tree: PathBuf,
    copy: PathBuf,
    /// The folders of packages outside the tree that a probe may use.
    pub packages: Vec<PathBuf>,
}

impl Relocation {
    pub fn new(tree: &Path, copy: &Path) -> Self {
        let packages = installed().flat_map(|kind| (kind.outside)(tree)).collect();
        Self { tree: tree.into(), copy: copy.into(), packages }
    }

    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        relocated(text, &self.tree, &self.copy)
    }

    pub fn redirect(&self, command: &mut OsString, variables: &mut Vec<(OsString, OsString)>) {
        installed().for_each(|kind| (kind.import_project)(&self.packages, &self.tree, variables));
        for text in variables.iter_mut().map(|(_, value)| value).chain([command]) {
            *text = OsString::from_vec(self.apply(text.as_bytes()));
        }
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    #[test]
    fn only_the_whole_path_is_rewritten() {
        let relocation = Relocation { tree: "/w/app".into(), copy: "/m".into(), packages: Vec::new() };
        let rewritten = relocation.apply(b"#!/w/app/bin:/w/app2:/x/w/app:file:///w/app");
        assert_eq!(rewritten.as_bstr(), "#!/m/bin:/w/app2:/x/w/app:file:///m");
        assert_eq!(relocation.apply(b"\0/w/app"), b"\0/w/app");
    }
}
