//! Reads a call, and the type of a value where it is plain to see.
//!
//! A scope's calls are held back until all of its local names are known, so that a shadowed name gives no edge.

use std::collections::HashMap;

use tree_sitter::Node;

use super::{Place, Reader};
use crate::symbols::locals::Known;
use crate::symbols::nodes::{field, line, text};
use crate::symbols::{Call, Receiver};

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// A value, with its type.
    Value(Known),
    /// Stands for another name of the file.
    Alias(String),
}

#[derive(Default)]
pub struct Scope<'a> {
    pub names: HashMap<&'a str, Binding>,
    pub calls: Vec<Call>,
}

impl<'a> Scope<'a> {
    /// A name that is bound in two ways has no known type.
    pub fn bind(&mut self, name: &'a str, binding: Binding) {
        let known = self.names.entry(name).or_insert_with(|| binding.clone());
        if *known != binding {
            *known = Binding::Value(None);
        }
    }

    /// The calls as the scope around this one sees them.
    pub fn close(self) -> impl Iterator<Item = Call> {
        let Self { names, calls } = self;
        calls.into_iter().filter_map(move |mut call| {
            let binding = |call: &Call| names.get(call.path.first()?.as_str());
            if call.receiver == Receiver::Named
                && call.path.len() > 1
                && let Some(Binding::Value(Some(path))) = binding(&call)
            {
                call.path.splice(..1, path.iter().cloned());
                call.receiver = Receiver::Typed;
            }
            match binding(&call) {
                _ if call.receiver == Receiver::Unknown => {}
                None => {}
                Some(Binding::Alias(name)) => call.path[0] = name.clone(),
                Some(_) if call.path.len() == 1 => return None,
                Some(_) => forget_receiver(&mut call),
            }
            Some(call)
        })
    }
}

pub fn forget_receiver(call: &mut Call) {
    call.path.drain(..call.path.len().saturating_sub(1));
    call.receiver = Receiver::Unknown;
}

impl Reader<'_> {
    pub(super) fn path(&self, node: Node) -> Known {
        match node.kind() {
            "identifier" => Some(vec![text(node, self.source).into()]),
            "attribute" => {
                let mut path = self.path(field(node, "object")?)?;
                path.push(text(field(node, "attribute")?, self.source).into());
                Some(path)
            }
            _ => None,
        }
    }

    /// The one class that an annotation names, quoted, optional or generic as it may be.
    pub(super) fn type_path(&self, node: Node) -> Known {
        let written = text(node, self.source).replace(['"', '\'', ' '], "");
        let name = written.trim_start_matches("typing.").trim_start_matches("Optional[").trim_start_matches("None|");
        let name = name.trim_end_matches("|None");
        let head = name.split(['[', ']']).next()?;
        let is_dotted = head.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
        (is_dotted && !name.contains('|')).then(|| head.split('.').map(String::from).collect())
    }

    pub(super) fn type_of(&self, value: Node) -> Known {
        if value.kind() == "identifier" {
            let Binding::Value(known) = self.scope.names.get(text(value, self.source))? else { return None };
            return known.clone();
        }
        let path = self.path(field(value, "function")?)?;
        path.last()?.trim_start_matches('_').starts_with(char::is_uppercase).then_some(path)
    }

    pub(super) fn call(&mut self, callee: Node) {
        let (path, receiver) = match (self.path(callee), field(callee, "object")) {
            (Some(path), _) => (path, Receiver::Named),
            (None, Some(object)) => {
                let Some(method) = field(callee, "attribute") else { return };
                let is_super = field(object, "function").is_some_and(|name| text(name, self.source) == "super");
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
