//! Holds a scope's calls back until all of its local names are known, so that a shadowed name gives no edge.

use std::collections::HashMap;

use crate::symbols::{Call, Receiver};

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    Unknown,
    /// A value of the type with this path.
    Value(Vec<String>),
    /// Stands for another name of the file.
    Alias(String),
}

impl From<Option<Vec<String>>> for Binding {
    fn from(path: Option<Vec<String>>) -> Self {
        path.map_or(Self::Unknown, Self::Value)
    }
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
            *known = Binding::Unknown;
        }
    }

    /// The calls as the scope around this one sees them.
    pub fn close(self) -> impl Iterator<Item = Call> {
        let Self { names, calls } = self;
        calls.into_iter().filter_map(move |mut call| {
            let binding = |call: &Call| names.get(call.path.first()?.as_str());
            if call.receiver == Receiver::Named
                && call.path.len() > 1
                && let Some(Binding::Value(path)) = binding(&call)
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
