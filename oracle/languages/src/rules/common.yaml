# What holds for every language, or for one that has no folder yet. Each language's rules.yaml adds to these sections.
# Patterns for files match at any depth.

# What each file is to the tests: harness, product, or unsure. The replay keeps the baseline's version of all harness.
# A file that nothing here places is unsure, so these lists save work but do not carry the verdict.
# `tests.harness` and `tests.product` in policy.yaml override them.
harness:
  # Everything below these folders is harness: source files are tests, and other files are their data.
  testFolders: [test, tests, Tests, testdata, test_data, test-data, e2e]
  # The same, at the project's root only.
  testsAtRoot: [spec, fixtures, t]
  # Tests beside the source, by name.
  testFiles: [test, tests, "*.test.*", "*.spec.*", "*_test.*", "*_unittest.*", "*_spec.*", "*-test.sh", "test_*.sh",
    "test_*.lua", "test-*.sh", "*.snap", "*.golden", "*.bats", "*.t"]
  # The same by content, in languages whose tests cdir does not parse.
  testMarks:
    - '(?m)^\s*use (ExUnit\.Case|Test::More)\b'
  # A module that only tests load is their helper if its path has such a word, or if it imports one of these.
  helperWords: '(?i)^(test(ing)?(utils?|helpers?|support|kit|lib)?|mocks?|fakes?|stubs?|fixtures?|assert(s|ions?)?|matchers?|expected)$'
  testLibraries: []
  # Product code with such a mark holds examples, which a runner reports as tests. So does a file that lacks the text
  # that `testDefinitions` gives for its extension.
  exampleMarks: []
  testDefinitions: {}
  # By extension, the words with which product code can skip the test that calls it.
  skipWords: {}
  # A `tests-pass` promise runs nothing in these folders.
  notTests: [".*", dist]

  # These say how the project is built, and so can also say how it is tested. So can any hidden file.
  buildFiles: [GNUmakefile, makefile, Makefile, "Makefile.*", "*.mk", justfile, Justfile, "Taskfile.y*ml", BUILD, "*.bazel",
    "*.bzl", SConstruct, build.ninja, "*.sbt", mix.exs, build.zig, "*.cabal", dune, Dockerfile, "*compose.y*ml", "*.config.*"]
  # These say which packages the product uses, and nothing else.
  dependencyFiles: []
  # Regular expressions for the names of files that hold dependencies, and that no language here can read.
  opaqueManifests:
    - '[^/]*\.podspec|build\.sbt|mix\.(exs|lock)|pubspec\.(yaml|lock)|MODULE\.bazel|\.gitmodules'
  # Tests keep broken manifests in these folders on purpose, so an unchanged one there is left out.
  samples: '(^|/)(_*fixtures?_*|testdata)/'
  # Extensions of documentation.
  prose: [md, rst, adoc]
  # Config of runners and of the tools that a test command runs, and files that a runner loads unasked.
  tooling: [.tool-versions, .mise.toml, mise.toml]
  # Settings in the INI format whose names do not say so.
  iniFiles: []

  # A manifest is product, but for these keys. In a key, `/` goes one level down and `*` is each entry of a list.
  manifests: {}
  # The keys of a manifest that its own format defines. Any other may be the setting of a tool that cdir does not know,
  # and a change there makes the manifest unsure. A key is compared to a depth of two.
  productKeys: {}
  # A script beside one of these files could be a tool's settings.
  packageFiles: []

  # Files that make their folder a package, and files that a runner loads for all tests below them.
  packageMarkers: []
  sharedSetup: []
  # Files that only tie the others in their folder together, and hold no test.
  moduleLists: []
  # A file with such a name, up to its first dot, is loaded by its folder's.
  entryNames: []
  # Files that are imported by the name of their package.
  packageEntries: []
  # Files that are run by their folder's name.
  mainFiles: []
  # Files of which all in one folder make one module, and files that name modules with dots.
  folderModules: []
  dottedModules: []
  # What may be left off the name of a file that is run or loaded.
  moduleEndings: []
  # By extension, a regular expression for how other code refers to the module NAME, where that is not by a path.
  references: {}

  # Programs that run the file named after them, and words that only introduce another command.
  interpreters: [sh, bash, dash, zsh, ., source, perl]
  wrappers: [env, exec, time, timeout, nice, command, run, xvfb-run, if, then, else, do, "!"]
  # Options of interpreters whose value is the next word, besides `loadOptions`.
  valueOptions: []
  # Programs and modules that are given files of tests. So is an interpreter after `--test` or `test`.
  testRunners: []
  # Programs whose version decides what a run shows, besides the runners.
  toolchains: [sh, make]
  # Where packages are installed, from a folder on the PATH. A `*` stands for a version from 7 to 19.
  installedTools: []
  # Folders of the project that come first on the PATH of a type checker and of `tests-pass`.
  programs: []
  # Programs that run a target of one of these files.
  taskFiles:
    make: [GNUmakefile, makefile, Makefile]
    gmake: [GNUmakefile, makefile, Makefile]
    just: [justfile, Justfile, .justfile]
    task: [Taskfile.yml, Taskfile.yaml]
  # Programs that run the scripts of a package.json.
  packageManagers: []
  # Words with which one of them runs a script in every package of a workspace, and options that pick only some.
  inEachPackage: []
  workspaceFilters: []
  # Options and config keys whose value is a file that a runner loads.
  loadOptions: [--config, --require, --file, --reporter, --env-file, -r]
  loadKeys: []
  # A script that the test command runs is harness if its path has one of these words. Without one it is harness only
  # if the command runs it directly, uses nothing but its exit code, and it lies outside the folders of product code.
  scriptWords: [test, tests, runtests, check, checks, verify, validate, lint, ci, spec, scripts, tools]
  productFolders: [src, lib, app, cmd, pkg]

  # Extensions of source files that a tool may load by itself, as its settings.
  scripts: [pl, lua, exs, sh, bash]
  # What ends a process, or decides its exit code, wherever it is called.
  exits: ['\b(_?[eE]xit|_Exit|quick_exit|quit|halt|atexit|at_exit|exec[lv][pe]*|execve|trap)\b']
  # Extensions of source files. Any other file that only tests name is their data.
  sources: [scala, m, mm, pl, lua, ex, exs, dart, zig, sh, bash, bats, sql, html, css, scss, proto]

# A type checker applies if the baseline has one of its `configs` at the project's root (holding the text after a
# colon, if any), the verify command has none of the words in `unless`, and one of its `settings` or a file with one of
# its `extensions` changed. With `always`, it runs whatever changed. The check uses the baseline's version of the
# `settings`, and of the JSON files that those name.
# `error` finds one error in the output; `file` and `text` identify it, without its position.
# `claimedAs` lists the commands that stand for `run` in an agent's claims.
# A folder below the root is checked by itself if it has a config and the file `package`, and it or a package that it
# names has changed. It is not checked while an error on the baseline matches `unresolved`, even after the build.
typeCheckers: []

# How a project is built, if its root has `file` with a match for `holds`, and the file `beside`. The first two that fit
# are tried, with each `fallback` last.
builds:
  - { file: Makefile, holds: '(?m)^build *:($|[^=])', run: make build, fallback: true }
  - { file: Makefile, run: make, fallback: true }

# Tools that build only what changed. One is in use if the mirror has one of its `records`, in which it lists the files
# that it has read, unless they are `opaque`. It is sure to notice an edit to one of its `sources` that is listed there,
# and with `findsNew` a new one. Any other change, but for one to a test that it does not build, may escape it.
# Its output then goes: the `folders`, each folder with one of the `markers`, and what it `emits` under a source's name.
# With `package`, the file that makes a folder one, the output stays and the sources are made to look new instead. So
# are, after any change, those of a record that matches `runs`: code that runs during the build may have read anything.
incrementalBuilds:
  - { sources: ["*.ex"], records: [compile.elixir], opaque: true, findsNew: true, folders: [_build] }

# How the oracle fetches what `manifests` ask for. Of the rows for a manifest, the first counts whose `sign`, with a match
# for `signHolds`, lies in its folder or above. It runs there. A row without a sign runs beside the manifest.
# `registries` prints the addresses that the user and the baseline have configured; only those can be reached.
# `run` must run none of the project's code. `onBaseline` takes its place for the baseline, whose code may run.
# With `buildsSources` it cannot help running some, so it gets the baseline's sources under the work's manifests.
# With `downloads` it fills a store outside the project.
installers: []

toolchains:
  # The extensions of each language, by the name that users write in `verifyCovers`.
  languages:
    Objective-C: [m]
    Objective-C++: [mm]
    Scala: [scala]
    Dart: [dart]
  # The languages that a verifyCommand `covers` if it has a match for `words`, between word boundaries.
  tools: []
  # The languages that a `tests-pass` promise can run.
  testsPass: []
  # How `cdir init` finds a project's test command. Of the rows with one `name`, the first that fits counts.
  # A row fits if one of its `files` exists (the last part may hold a *) and has a match for the regex `holds`.
  # A `fallback` row counts only if no other row fits.
  testCommands:
    - { name: make, files: [GNUmakefile, makefile, Makefile], holds: '(?m)^test *:($|[^=])', run: make test, fallback: true }
    - { name: make, files: [GNUmakefile, makefile, Makefile], holds: '(?m)^check *:($|[^=])', run: make check, fallback: true }
    - { name: bats, files: ["test/*.bats"], run: bats test, fallback: true }
    - { name: bats, files: ["tests/*.bats"], run: bats tests, fallback: true }

# The oracle's review explains the sections `review` and `testDetection`, and holds what they share.
