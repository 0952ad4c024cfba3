//! Reads an assignment: a constant, a field, a local variable or `__all__`.

use tree_sitter::Node;

use super::calls::Binding;
use super::surface::{is_public, spell, variable};
use super::{OWN, Place, Reader};
use crate::symbols::Kind;
use crate::symbols::nodes::{Visitor, field, parts, text};

const LONGEST_SHARED_VALUE: usize = 200;

impl Reader<'_> {
    pub(super) fn assignment(&mut self, node: Node) {
        let (Some(left), right) = (field(node, "left"), field(node, "right")) else { return };
        let from = self.from;
        if self.place == Place::Top && text(left, self.source) == "__all__" {
            right.into_iter().for_each(|names| self.list(names));
        }
        if node.kind() == "assignment" {
            let known = match field(node, "type") {
                Some(annotation) => self.type_path(annotation),
                None => right.and_then(|value| self.type_of(value)),
            };
            self.assign(left, node, right, known);
        }
        self.visit(left);
        right.into_iter().for_each(|value| self.visit(value));
        self.from = from;
    }

    fn assign(&mut self, target: Node, node: Node, value: Option<Node>, known: Option<Vec<String>>) {
        let name = text(target, self.source);
        let source = self.source;
        let is_annotated = field(node, "type").is_some();
        let is_placeholder = !is_annotated && value.is_some_and(|value| value.kind() == "none");
        match (target.kind(), self.place) {
            ("subscript", _) => {}
            ("attribute", _) => {
                let Some((owner, name)) = name.split_once('.').filter(|(_, name)| !name.contains(['.', '[', '(']))
                else {
                    return;
                };
                if !matches!(self.scope.names.get(owner), Some(Binding::Alias(alias)) if alias == OWN) {
                    return;
                }
                if self.place == Place::Constructor && is_public(name) {
                    let annotation = field(node, "type").map(|node| format!(": {}", spell(node, source)));
                    self.class.members.insert(format!("self.{name}{}", annotation.unwrap_or_default()));
                }
                if !is_placeholder {
                    self.class.fields.bind(name, Binding::Value(known));
                }
            }
            ("identifier", Place::Top) => {
                let Some(index) = self.declare(name, Kind::Const, node, variable(name, node, value, false, source))
                else {
                    return;
                };
                self.facts.symbols[index].inherits = known.or_else(|| self.path(value?)).into_iter().collect();
                self.from = Some(index as u32);
            }
            ("identifier", Place::Class) => {
                let declared = variable(name, node, value, self.class.is_enum, source);
                if is_annotated && (is_public(name) || self.class.is_record) || self.class.is_enum && is_public(name) {
                    self.class.ordered.push(declared);
                } else if is_public(name) && name != "__slots__" {
                    self.class.members.insert(declared);
                }
                if !is_placeholder {
                    self.class.fields.bind(name, Binding::Value(known));
                }
            }
            ("identifier", _) => self.scope.bind(name, Binding::Value(known)),
            _ => {
                let targets = parts(target);
                let is_list = |value: &Node| matches!(value.kind(), "expression_list" | "tuple" | "list");
                let values = value.filter(is_list).map(parts).filter(|values| values.len() == targets.len());
                for (place, part) in targets.into_iter().enumerate() {
                    // To spell a long value for each of many names would take too long, so the first stands for them.
                    let whole = value.filter(|value| place == 0 || value.byte_range().len() <= LONGEST_SHARED_VALUE);
                    self.assign(part, node, values.as_ref().map_or(whole, |values| Some(values[place])), None);
                }
            }
        }
    }

    /// Adds the names in `node` to those of `__all__`.
    pub(super) fn list(&mut self, node: Node) {
        let listed = self.listed.get_or_insert_default();
        match node.kind() {
            "string" => drop(listed.insert(text(node, self.source).trim_matches(['"', '\'']))),
            "list" | "tuple" | "expression_list" | "binary_operator" | "argument_list" | "parenthesized_expression" => {
                parts(node).into_iter().for_each(|part| self.list(part));
            }
            _ => self.list_is_open = true,
        }
    }
}
