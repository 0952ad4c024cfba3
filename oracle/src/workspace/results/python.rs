//! pytest and unittest, through a module that every Python process loads first.

use super::{Runner, records};

pub const RUNNER: Runner = Runner {
    name: "python",
    plugins: &[
        ("bin/cdir-python", include_str!("plugins/python.sh")),
        ("python/sitecustomize.py", include_str!("plugins/sitecustomize.py")),
        ("python/cdir_channel.py", include_str!("plugins/cdir_channel.py")),
        ("python/cdir_loading.py", include_str!("plugins/cdir_loading.py")),
        ("python/cdir_subprocess.py", include_str!("plugins/cdir_subprocess.py")),
        ("python/cdir_pytest.py", include_str!("plugins/cdir_pytest.py")),
        ("python/cdir_unittest.py", include_str!("plugins/cdir_unittest.py")),
    ],
    programs: &["python", "python3", "pytest", "py.test", "coverage", "uv", "poetry"],
    environment: |plugins, variables| variables.prepend("PYTHONPATH", plugins.join("python"), ":"),
    selection: records::selection,
    read: records::read,
};

/// Written to each virtual environment in the tree. It reaches a command that both sets `PYTHONPATH` itself and names
/// its interpreter by a path.
pub const HOOK: &str = "import os, sys; 'CDIR_PLUGINS' in os.environ and \
    (sys.path.append(os.environ['CDIR_PLUGINS'] + '/python'), __import__('cdir_channel').install())\n";
pub const HOOK_FILE: &str = "cdir-results.pth";
