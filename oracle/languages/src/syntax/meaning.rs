//! What a node is, in terms that hold for every language: a name, a call, a literal, a binding.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::successors;

use super::{NAMES, Node};

/// How many names of a chain such as `a.b().c` are looked at.
const LONGEST_PATH: usize = 12;

impl<'a> Node<'a> {
    pub fn is_name(self) -> bool {
        self.is_leaf() && (self.kind().contains("identifier") || matches!(self.kind(), "this" | "self"))
    }

    pub fn is_call(self) -> bool {
        matches!(self.kind(), "call" | "call_expression" | "macro_invocation")
    }

    pub fn is_function(self) -> bool {
        matches!(
            self.kind(),
            "function_declaration"
                | "function_expression"
                | "generator_function"
                | "generator_function_declaration"
                | "arrow_function"
                | "method_definition"
                | "function_definition"
                | "function_item"
                | "closure_expression"
                | "method_declaration"
                | "func_literal"
        ) || (self.is("lambda") && !self.is_leaf())
    }

    pub(crate) fn function_around(self) -> Option<Self> {
        self.ancestors().find(|outer| outer.is_function())
    }

    pub fn is_number(self) -> bool {
        self.is_named() && self.is("number")
    }

    /// A string without any part that is computed.
    pub fn is_string(self) -> bool {
        let kind = self.kind();
        self.is_named()
            && (matches!(kind, "string" | "template_string" | "char_literal" | "rune_literal")
                || kind.ends_with("string_literal"))
            && !self.is_interpolated()
    }

    /// A quote or a piece of a string's text.
    pub fn is_in_string(self) -> bool {
        self.parent().is_some_and(|parent| parent.is_string())
    }

    pub fn is_boolean(self) -> bool {
        self.is_leaf() && matches!(self.kind(), "true" | "false")
    }

    pub fn is_nothing(self) -> bool {
        matches!(self.text(), "nil" | "None" | "null" | "undefined" | "NULL" | "nullptr")
    }

    pub fn is_literal(self) -> bool {
        self.is_number() || self.is_string() || self.is_boolean()
    }

    /// It names no variable and no function, so that no product code has a say in its value.
    pub fn is_constant(self) -> bool {
        let is_fixed = |name: Self| {
            name.is_nothing()
                || NAMES.wrappers.contains(name.text())
                || name.is("type_identifier")
                || name.role() == Some("key")
        };
        self.walk().all(|node| !node.is("macro_invocation") && (!node.is_name() || is_fixed(node)))
    }

    /// A string's text between its quotes.
    pub fn unquoted(self) -> &'a str {
        let is_quote = |c| matches!(c, '"' | '\'' | '`');
        let quoted = self.text().trim_start_matches(|c| !is_quote(c)).trim_end_matches(|c| !is_quote(c));
        let is_triple = quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
        let width = if is_triple && self.dialect().has_triple_quotes { 3 } else { 1 };
        quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default()
    }

    /// A literal's value, the same however it is quoted or spelled.
    pub fn value(self) -> Option<String> {
        if self.is_string() {
            Some(format!("\"{}", self.unquoted().replace('\\', "")))
        } else if self.is_number() {
            let text = self.text().replace('_', "").to_lowercase();
            let digits = text.split(['u', 'i']).next().unwrap_or_default();
            Some(digits.strip_suffix(".0").unwrap_or(digits).into())
        } else {
            self.is_boolean().then(|| self.kind().into())
        }
    }

    /// The same for code that differs only in layout, comments, quotes and brackets.
    pub fn fingerprint(self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for node in self.walk_outside(Self::is_in_string) {
            match node.value() {
                Some(value) => value.hash(&mut hasher),
                None if node.is_leaf() && !matches!(node.text(), "" | ";" | "," | "(" | ")" | "{" | "}") => {
                    node.text().hash(&mut hasher)
                }
                None => {}
            }
        }
        hasher.finish()
    }

    /// Without the brackets and other nodes that only wrap it.
    pub fn bare(self) -> Self {
        let inner = |node: &Self| match node.kind() {
            "parenthesized_expression" | "literal_element" | "boolean_literal" | "expression_list" => {
                node.children().nth(1).is_none().then(|| node.first().or(node.parts().next())).flatten()
            }
            _ => None,
        };
        successors(Some(self), inner).last().unwrap_or(self)
    }

    /// The `x` of `!x`.
    pub fn negated(self) -> Option<Self> {
        (self.is("unary_expression") && matches!(self.parts().next()?.text(), "!" | "not"))
            .then(|| self.first())
            .flatten()
    }

    pub fn binary(self) -> Option<(Self, &'static str, Self)> {
        if !self.is("binary_expression") {
            return None;
        }
        match self.parts().take(4).collect::<Vec<_>>()[..] {
            [left, operator, right] => Some((left, operator.kind(), right)),
            _ => None,
        }
    }

    /// What a call calls, or what a member belongs to.
    pub fn receiver(self) -> Option<Self> {
        match self.kind() {
            "call" | "call_expression" | "generic_function" => self.field("function").or_else(|| self.field("object")),
            "macro_invocation" | "member_expression" | "selector_expression" | "field_expression" => self.first(),
            "attribute" | "decorator" | "attribute_item" | "inner_attribute_item" => self.first(),
            "scoped_identifier" => self.field("path"),
            _ => None,
        }
    }

    /// From the end of a chain to its start.
    pub(crate) fn links(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |link| link.receiver())
    }

    /// The names along a chain: `expect(x).not.toBe(1)` gives `expect`, `not`, `toBe`. Another start is an empty name.
    pub fn path(self) -> Vec<&'a str> {
        let links = self.links().take(2 * LONGEST_PATH);
        let mut names: Vec<&str> = links
            .filter_map(|link| match link.receiver() {
                None => Some(if link.is_name() { link.text() } else { "" }),
                Some(_) => {
                    ["property", "attribute", "field", "name"].iter().find_map(|f| link.field(f)).map(Self::text)
                }
            })
            .collect();
        names.reverse();
        names
    }

    pub fn arguments(self) -> Vec<Self> {
        let all = self.field("arguments").into_iter().flat_map(Self::children);
        all.filter(|argument| argument.role() != Some("name")).collect()
    }

    /// The types that this `catch` names.
    pub fn caught_types(self) -> Vec<&'a str> {
        let names = self.walk_outside(|part| part.role() == Some("body")).filter(|part| part.is_name());
        names
            .filter(|it| it.is("type_identifier") || it.text().starts_with(char::is_uppercase))
            .map(Self::text)
            .collect()
    }

    /// The name of a function, also of one that is only assigned to a variable or a key.
    pub fn function_name(self) -> Option<&'a str> {
        let parent = if self.is_function() { self.parent()? } else { return None };
        let own = self.field("name").or_else(|| self.declared().filter(|_| !self.is("lambda")));
        let key = || parent.first().filter(|first| first.role() == Some("key"));
        own.or_else(|| parent.binding().map(|(name, _)| name)).or_else(key)?.path().pop()
    }

    /// The name at the heart of a declarator in C, such as `*f(int)`.
    pub(crate) fn declared(self) -> Option<Self> {
        let inner =
            |node: &Self| node.field("declarator").or_else(|| node.first().filter(|_| node.is("reference_declarator")));
        successors(self.field("declarator"), inner).last()
    }

    /// The name and the value, if this declares or assigns one variable.
    pub fn binding(self) -> Option<(Self, Self)> {
        let (name, value) = match self.kind() {
            "variable_declarator" | "var_spec" | "const_spec" | "const_item" | "static_item" => ("name", "value"),
            "let_declaration" => ("pattern", "value"),
            "init_declarator" => ("declarator", "value"),
            "assignment" | "short_var_declaration" | "assignment_expression" | "assignment_statement" => {
                ("left", "right")
            }
            _ => return None,
        };
        Some((self.field(name)?.bare(), self.field(value)?.bare()))
    }
}
