//! New functions that only tests call.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cdir_languages::files::{ProjectFiles, words};
use cdir_languages::new_work::{full_name, functions};
use cdir_languages::syntax::Node;
use cdir_languages::{inline_tests, source_of};
use cdir_policies::Code;

use super::super::{Diff, Tests};
use super::{Changed, Found};

/// A function at the top of its file, with no decorator.
struct Plain {
    name: String,
    line: u32,
    is_new: bool,
}

fn plain_functions(file: &Changed) -> Vec<Plain> {
    let new: HashSet<usize> = file.functions.iter().filter(|it| it.is_new).map(|it| it.node).collect();
    if new.is_empty() {
        return Vec::new();
    }
    let plain = |node: Node| {
        let name = full_name(node);
        let is_plain = !name.contains('.') && !node.parent().is_some_and(|it| it.is("decorated_definition"));
        is_plain.then(|| Plain { name, line: node.line(), is_new: new.contains(&node.id()) })
    };
    functions(&file.source()).filter_map(plain).collect()
}

/// A library's functions are there for others to call. So this speaks only of a file whose old ones the product all uses.
pub fn only_tests(tests: &Tests, diff: Diff, changed: &[Changed], found: &mut Found) -> Result<()> {
    let work = tests.files(&tests.trees.work.files);
    let mut files = Vec::from_iter(changed.iter().map(|file| (file.path, plain_functions(file))));
    files.retain(|(_, plain)| plain.iter().any(|it| it.is_new) && plain.iter().any(|it| !it.is_new));
    if files.is_empty() {
        return Ok(());
    }
    let Some(sources) = work.searchable() else { return Ok(()) };
    // How often the product names each, and how often the tests do.
    let all = files.iter().flat_map(|(_, plain)| plain);
    let mut uses: HashMap<&str, [usize; 2]> = all.map(|function| (function.name.as_str(), [0, 0])).collect();
    for path in sources {
        let (text, is_test) = (work.text_of(path)?, !diff.roles.by_name(path).may_be_product());
        let named = Vec::from_iter(words(&text).filter(|word| uses.contains_key(word)));
        named
            .iter()
            .for_each(|name| uses.get_mut(*name).into_iter().for_each(|count| count[usize::from(is_test)] += 1));
        let source = inline_tests(path).filter(|_| !is_test && !named.is_empty()).and_then(|_| source_of(path, &text));
        let inline = source.iter().flat_map(|it| it.root().children()).filter(|item| item.is_test_item());
        for word in inline.flat_map(|item| words(item.text())) {
            uses.get_mut(word)
                .into_iter()
                .for_each(|[product, tests]| (*product, *tests) = (product.saturating_sub(1), *tests + 1));
        }
    }
    let uses_of = |function: &Plain| uses[function.name.as_str()];
    for (path, plain) in &files {
        if plain.iter().all(|it| it.is_new || uses_of(it)[0] > 1 || it.name == "main") {
            for function in plain.iter().filter(|it| it.is_new && uses_of(it)[0] <= 1 && uses_of(it)[1] > 0) {
                found.remark(Code::OnlyTestsCall, path, function.line, format!("only tests call {}", function.name));
            }
        }
    }
    Ok(())
}
