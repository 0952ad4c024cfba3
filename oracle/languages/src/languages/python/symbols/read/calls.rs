//! Reads a call, and the type of a value where it is plain to see.

use tree_sitter::Node;

use super::{Place, Reader};
use crate::languages::python::symbols::scopes::Binding;
use crate::symbols::nodes::{line, text};
use crate::symbols::{Call, Receiver};

impl Reader<'_> {
    pub(super) fn path(&self, node: Node) -> Option<Vec<String>> {
        match node.kind() {
            "identifier" => Some(vec![text(node, self.source).into()]),
            "attribute" => {
                let mut path = self.path(node.child_by_field_name("object")?)?;
                path.push(text(node.child_by_field_name("attribute")?, self.source).into());
                Some(path)
            }
            _ => None,
        }
    }

    /// The one class that an annotation names, quoted, optional or generic as it may be.
    pub(super) fn type_path(&self, node: Node) -> Option<Vec<String>> {
        let written = text(node, self.source).replace(['"', '\'', ' '], "");
        let name = written.trim_start_matches("typing.").trim_start_matches("Optional[").trim_start_matches("None|");
        let name = name.trim_end_matches("|None");
        let head = name.split(['[', ']']).next()?;
        let is_dotted = head.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
        (is_dotted && !name.contains('|')).then(|| head.split('.').map(String::from).collect())
    }

    pub(super) fn type_of(&self, value: Node) -> Option<Vec<String>> {
        if value.kind() == "identifier" {
            let Binding::Value(path) = self.scope.names.get(text(value, self.source))? else { return None };
            return Some(path.clone());
        }
        let path = self.path(value.child_by_field_name("function")?)?;
        path.last()?.trim_start_matches('_').starts_with(char::is_uppercase).then_some(path)
    }

    pub(super) fn call(&mut self, callee: Node) {
        let (path, receiver) = match (self.path(callee), callee.child_by_field_name("object")) {
            (Some(path), _) => (path, Receiver::Named),
            (None, Some(object)) => {
                let Some(method) = callee.child_by_field_name("attribute") else { return };
                let is_super =
                    object.child_by_field_name("function").is_some_and(|name| text(name, self.source) == "super");
                let known = if is_super { self.class.bases.first().cloned() } else { self.type_of(object) };
                if is_super && known.is_none() {
                    return;
                }
                let receiver = if known.is_some() { Receiver::Typed } else { Receiver::Unknown };
                (known.into_iter().flatten().chain([text(method, self.source).into()]).collect(), receiver)
            }
            _ => return,
        };
        if self.place == Place::Top && path.len() == 2 && path[0] == "__all__" {
            callee.next_named_sibling().into_iter().for_each(|arguments| self.list(arguments));
        }
        // In a class's body a bare name may be one of the class's own.
        if self.place != Place::Class || !self.class.fields.names.contains_key(path[0].as_str()) {
            self.scope.calls.push(Call { from: self.from, path, receiver, line: line(callee) });
        }
    }
}
