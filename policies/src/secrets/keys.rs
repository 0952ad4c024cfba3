//! The values in `.env` files that are surely credentials, and a search for copies of them.

use std::collections::{BTreeSet, HashMap};

use super::mask::Search;
use super::{TABLE, credentials, dotenv};

pub struct Keys {
    search: Search,
    names: HashMap<Vec<u8>, String>,
}

impl Keys {
    pub fn of(env_files: &[Vec<u8>]) -> Self {
        let is_public = |name: &str| name.split('_').any(|word| TABLE.public_words.contains(&word.to_uppercase()));
        let mut names = HashMap::new();
        for (name, value) in env_files.iter().flat_map(|it| dotenv::assignments(it)).filter(|it| !is_public(&it.0)) {
            let line = format!("{name}=\"{value}\"").into_bytes();
            names.extend(credentials(&line).into_iter().map(|(key, _)| (line[key].to_vec(), name.clone())));
        }
        Self { search: Search::new(names.keys()), names }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The name and value of each that `content` holds. Two files may give one name different values.
    pub fn found_in(&self, content: &[u8]) -> BTreeSet<(&str, &[u8])> {
        let found = self.search.longest_in(content).filter_map(|span| self.names.get_key_value(&content[span]));
        found.map(|(value, name)| (&**name, &**value)).collect()
    }
}

#[test]
fn settings_and_placeholders_are_no_keys() {
    let random = "q7Zp2Lm9Xc4Vb8Nw3Rt6";
    let env = format!(
        "API_KEY=a_{random}\r\nexport DB='pg://app:b{random}@db/app' # ours\nNEXT_PUBLIC_API_KEY=c{random}
        JWT_SECRET=change-me-in-production-123\nGOOGLE_APPLICATION_CREDENTIALS=shop-x7k2m-9f3a1c5e7b.json
        CACHE_KEY_PREFIX=shop_sessions_v2\nAUTH0_DOMAIN=dev-x7k2m9qp4w1z.example\nTOKEN_ADDRESS=0x{random}\n"
    );
    let keys = Keys::of(&[env.clone().into()]);
    assert_eq!(Vec::from_iter(keys.found_in(env.as_bytes()).into_iter().map(|(name, _)| name)), ["API_KEY", "DB"]);
}
