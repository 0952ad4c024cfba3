//! What git-ignored content is, which decides how it reaches the mirror and whether a checkpoint holds it.

use crate::GlobSet;

type Set = std::sync::LazyLock<GlobSet>;

fn from_top(patterns: &[&str]) -> GlobSet {
    GlobSet::new(patterns).expect("cdir's own patterns are valid")
}

/// Gitignore patterns that hold in every repository. Tools create these unasked, and most ignore them on their own, so
/// many a .gitignore lacks them. The last is a place for `--claims` that is in no lock's way.
pub fn self_ignoring() -> String {
    let common = ["**/__pycache__/*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/",
        ".cdir-claims.json"];
    let of_agents = crate::agents::scopes().flat_map(|agent| agent.ignored).copied();
    Vec::from_iter(common.into_iter().chain(of_agents)).join("\n")
}

/// People also give these names to folders of their own. A checkpoint holds such a folder while it is small. Inside
/// another ignored folder the name means nothing.
pub fn is_doubtful(name: &[u8]) -> bool {
    matches!(name, b"dist" | b"build" | b"out" | b"_build" | b"coverage" | b"target" | b"vendor")
}

/// Never copied, and neither is a folder with a CACHEDIR.TAG. The mirror builds its own.
pub static CACHES: Set = Set::new(|| GlobSet::at_any_depth([
    "target", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".cache",
    ".vite", ".vite-temp", ".vitest", ".turbo", ".parcel-cache", ".gradle", ".build", "DerivedData", ".zig-cache",
    ".eslintcache", ".aider.tags.cache.v*", ".kotlin", ".phpunit.cache", ".phpunit.result.cache",
]));
/// Build output, which is not copied either.
pub static OUTPUTS: Set = Set::new(|| GlobSet::at_any_depth([
    "dist", "build", "out", "_build", ".next", ".nuxt", ".svelte-kit", "coverage", "htmlcov", ".nyc_output",
    ".coverage", ".DS_Store", "*.pyc", "*.o", "*.a", "*.class", "*.tsbuildinfo", "*.log", "cmake-build-*", "bin/Debug",
    "bin/Release", "obj/Debug", "obj/Release", "TestResults",
]));
/// A checkpoint holds neither caches nor output, except these, which no build makes again.
pub static RECORDS: Set = Set::new(|| GlobSet::at_any_depth(["*.log"]));
/// A checkpoint holds these, but deleting one is no violation: as a rule a tool makes it again.
pub static REBUILT: Set = Set::new(|| GlobSet::at_any_depth([
    "*.egg-info/**", "*.so", "*.dylib", "*.dll", "*.exe", "*.obj", "*.jar", "*.war", "*.wasm", "*.node", "*.beam",
    "*.d", "*.js.map", "*.css.map", "*.d.ts.map", "*.pdb", "*.lo", "*.la", "*.gcda", "*.gcno", "*.gcov",
    "coverage.xml", "lcov.info", "junit.xml", "*.pid", ".cdir-claims.json",
]));

/// The mirror keeps its caches and build output only while no file changes: many a Makefile does not know all that a
/// product depends on. These last longer: Python's bytecode, and what cargo files under a crate's name and hash.
pub static LASTING: Set = Set::new(|| GlobSet::at_any_depth([
    "__pycache__/*", "target/**/.fingerprint/**", "target/**/deps/*-*", "target/**/build/*-*/**",
    "target/**/incremental/*-*/**", "target/.rustc_info.json",
]));
/// A folder that holds one of these is the build output of CMake, Ninja or Mix.
pub const BUILD_MARKERS: &[&str] = &["CMakeCache.txt", "build.ninja", "compile.elixir"];
/// These tell a tool that output which lies elsewhere is up to date. Never copied, even among the dependencies.
pub static JOURNALS: Set = Set::new(|| GlobSet::at_any_depth(["*.tsbuildinfo"]));

/// Endings of ignored files that are compiled from a source with the same stem, wherever they lie. Longest first.
pub const COMPILED_ENDINGS: &[&str] = &[
    ".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs", ".jsx", ".css", ".wasm", ".beam", "_pb2.py", "_pb2_grpc.py",
    ".pb.go",
];

/// Ignored files with these `endings` may be built from `sources`, by extension. So may `programs`, which have none.
pub struct BuiltFrom {
    pub endings: &'static [&'static str],
    pub programs: bool,
    pub sources: &'static [&'static str],
}

pub const BUILT_FROM: &[BuiltFrom] = &[
    BuiltFrom { endings: &[".js", ".mjs", ".cjs", ".jsx", ".d.ts", ".d.mts", ".d.cts"], programs: false,
        sources: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "proto"] },
    BuiltFrom { endings: &[".css"], programs: false, sources: &["css", "scss"] },
    BuiltFrom { endings: &["_pb2.py", "_pb2_grpc.py", ".pb.go"], programs: false, sources: &["proto"] },
    BuiltFrom { endings: &[".jar", ".war"], programs: false, sources: &["java", "kt", "scala"] },
    BuiltFrom { endings: &[".beam"], programs: false, sources: &["ex"] },
    BuiltFrom { endings: &[".dll"], programs: false, sources: &["cs"] },
    BuiltFrom { endings: &[".so", ".dylib", ".node", ".wasm"], programs: true,
        sources: &["c", "h", "cc", "cpp", "hpp", "m", "mm", "pyx", "rs", "go", "swift", "zig"] },
];

/// Installed dependencies: by the folder's name, or by a file at its top.
pub static DEPENDENCIES: Set = Set::new(|| GlobSet::at_any_depth([
    "node_modules", "bower_components", ".yarn", "vendor", "Pods", "__pypackages__", ".pixi",
]));
pub const DEPENDENCY_MARKERS: &[&str] = &["pyvenv.cfg", "conda-meta"];
/// Files among the dependencies in which installers write the project's absolute path.
pub static HOLD_PATHS: Set = Set::new(|| from_top(&[
    "**/bin/*", "**/.bin/*", "**/*.pth", "**/*.egg-link", "**/__editable__*", "**/_editable_impl_*",
    "**/direct_url.json", "**/pyvenv.cfg", "**/.modules.yaml", "**/.tox-info.json",
]));
/// Files that say which dependencies are wanted.
pub static MANIFESTS: Set = Set::new(|| GlobSet::at_any_depth([
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock",
    "pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*.txt", "uv.lock", "poetry.lock",
    "pdm.lock", "Pipfile", "Pipfile.lock", "pylock.toml",
]));
/// Packages and programs that run tests or decide whether they pass.
pub static RUNNERS: Set = Set::new(|| from_top(&[
    "node", "npm", "npx", "pnpm", "yarn", "sh", "bash", "env", "make", "python", "python3*", "jest", "jest-*",
    "@jest/*", "expect", "vitest", "@vitest/*", "mocha", "chai", "ava", "tap", "tape", "jasmine", "jasmine-*", "uvu",
    "should", "c8", "nyc", "pytest", "pytest-*", "pluggy", "nose2", "tox", "nox", "coverage",
]));

/// Folders that the code index skips even where git does not ignore them.
pub const NOT_INDEXED: &[&str] = &[
    ".git", ".codedirector", "node_modules", "dist", "DerivedData", ".build", ".swiftpm", "Pods", "Carthage",
];
