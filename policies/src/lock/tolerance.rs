//! How much slower a `not-slower` promise lets a command get.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// In hundredths of a percent. Written `15%`, or as the fraction `0.15`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tolerance(u32);

impl Default for Tolerance {
    fn default() -> Self {
        Self(1000)
    }
}

impl Tolerance {
    pub fn percent(self) -> f64 {
        f64::from(self.0) / 100.0
    }
}

impl Serialize for Tolerance {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}%", self.percent()))
    }
}

impl<'de> Deserialize<'de> for Tolerance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = serde_json::Value::deserialize(deserializer)?;
        let percent = match &written {
            serde_json::Value::String(text) => {
                text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok())
            }
            // Is a bare 10 ten percent, or ten times?
            number => number.as_f64().filter(|fraction| *fraction <= 1.0).map(|fraction| fraction * 100.0),
        };
        let percent: Option<f64> = percent.filter(|percent| (0.0..=100_000.0).contains(percent));
        let refusal =
            || de::Error::custom(format!("the tolerance {written} is unclear; write a percentage, such as 15%"));
        percent.map(|percent| Self((percent * 100.0).round() as u32)).ok_or_else(refusal)
    }
}
