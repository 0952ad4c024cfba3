//! The code index's answers as JSON.

use cdir_protocol::query::{Answer, BlastRadius, Calls, Matches, Neighbour};
use serde_json::{Value, json};

pub fn json(answer: &Answer) -> String {
    super::json(match answer {
        Answer::Index(indexed) => json!(indexed),
        Answer::Map(map) => json!(map),
        Answer::Why(why) => {
            let mut value = matches(&why.found, blast_radius);
            value["coChange"] = json!(why.co_change);
            value
        }
        Answer::Search(found) => json!(found),
        Answer::Callers(found) => matches(found, |found| calls("callers", found)),
        Answer::Callees(found) => matches(found, |found| calls("callees", found)),
        Answer::Affected(affected) => json!(affected),
    })
}

fn matches<T>(found: &Matches<T>, each: impl Fn(&T) -> Value) -> Value {
    let matches: Value = found.matches.iter().map(each).collect();
    json!({ "query": found.query, "matches": matches, "truncated": found.truncated, "flawed": found.flawed })
}

fn calls(key: &str, calls: &Calls) -> Value {
    json!({ "symbol": calls.symbol, key: neighbours(&calls.neighbours) })
}

fn blast_radius(radius: &BlastRadius) -> Value {
    let depths = radius.depths.iter().zip(1..).map(|(edges, depth)| {
        let ids: Vec<&String> = edges.iter().map(|edge| &edge.from).collect();
        json!({ "depth": depth, "count": edges.len(), "ids": ids, "edges": edges })
    });
    json!({
        "symbol": radius.symbol,
        "directCallers": neighbours(&radius.direct_callers),
        "transitiveCallersByDepth": depths.collect::<Value>(),
        "transitiveTotal": radius.depths.iter().map(Vec::len).sum::<usize>(),
        "testFiles": radius.test_files,
    })
}

/// Each is a symbol with two more keys.
fn neighbours(neighbours: &[Neighbour]) -> Value {
    let each = |neighbour: &Neighbour| {
        let mut value = json!(neighbour.symbol);
        value["resolution"] = json!(neighbour.resolution);
        value["callLines"] = json!(neighbour.call_lines);
        value
    };
    neighbours.iter().map(each).collect()
}
