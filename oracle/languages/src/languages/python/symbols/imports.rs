//! Reads an import statement.

use tree_sitter::Node;

use super::calls::Binding;
use super::{Place, Reader};
use crate::symbols::Import;
use crate::symbols::nodes::{field, text};

impl Reader<'_> {
    pub(super) fn import(&mut self, node: Node) {
        let source = self.source;
        let dotted = |node: Node| text(node, source).replace([' ', '\\', '\r', '\n'], "");
        let from = field(node, "module_name").map(dotted);
        let passed_on = self.place == Place::Top;
        let first = self.facts.imports.len();
        let import = |local: &str, module: &str| Import { passed_on, ..Import::new(local, module) };
        if let Some(module) = &from
            && text(node, source).ends_with('*')
        {
            self.facts.imports.push(Import { public: self.is_package, ..import("*", module) });
        }
        let is_future = node.kind() == "future_import_statement";
        for item in node.children_by_field_name("name", &mut node.walk()).filter(|_| !is_future) {
            let name = field(item, "name").unwrap_or(item);
            let alias = field(item, "alias");
            let bound = text(alias.or(name.named_child(0)).unwrap_or(name), source);
            let name = dotted(name);
            let mut local = bound.to_owned();
            if self.is_local() {
                // The name must mean nothing outside its function.
                local = format!("{bound}@{}", self.from.unwrap_or(u32::MAX));
                self.scope.bind(bound, Binding::Alias(local.clone()));
            }
            let public = passed_on && (alias.is_some() && bound == name || self.is_package && from.is_some());
            match &from {
                Some(from) => self.facts.imports.extend([
                    Import { path: vec![name.clone()], public, ..import(&local, from) },
                    // A namespace package has no file of its own in which to look the name up.
                    import(&local, &format!("{from}{}{name}", if from.ends_with('.') { "" } else { "." })),
                ]),
                None if alias.is_none() && bound != name => {
                    self.facts.imports.extend([import(&local, bound), import(&name, &name)]);
                    self.dotted.insert(name);
                }
                None => self.facts.imports.push(Import { public, ..import(&local, &name) }),
            }
        }
        if !self.facts.imports[first..].iter().any(|import| import.public) {
            self.facts.import_statements.push(node.byte_range());
        }
    }
}
