//! Ranks symbols by their nearness to some anchors: personalized PageRank over the call graph.

use std::ops::Range;

use anyhow::Result;

use crate::{Graph, SymbolRef};

const DAMPING: f64 = 0.85;
const ROUNDS: usize = 50;
/// The weight of a symbol's tie to its whole file, where a call weighs 1.
const SAME_FILE: f64 = 0.15;

/// The anchors, and then every symbol that is connected to one, the nearest first.
pub fn rank(graph: &Graph, anchors: &[SymbolRef]) -> Result<Vec<SymbolRef>> {
    if anchors.is_empty() {
        return Ok(Vec::new());
    }
    let mut symbols = Vec::new();
    let mut files = Vec::new();
    let mut edges = Vec::new();
    for file in graph.paths().filter_map(|path| graph.file(path).transpose()) {
        let file = file?;
        let start = symbols.len();
        symbols.extend(file.symbols().filter(|symbol| *symbol == symbol.first_overload()));
        files.push(start..symbols.len());
        edges.extend(graph.calls_in(&file)?);
    }
    let number = |symbol: &SymbolRef| symbols.binary_search(symbol).ok();
    let calls = edges.iter().filter_map(|edge| number(&edge.from).zip(number(&edge.to)));
    let mut calls: Vec<_> = calls.filter(|(from, to)| from != to).collect();
    calls.sort_unstable();
    calls.dedup();
    let anchors: Vec<usize> = anchors.iter().filter_map(|anchor| number(&anchor.first_overload())).collect();

    let scores = scores(&files, &calls, &anchors);
    let mut order: Vec<usize> = (0..symbols.len()).filter(|node| scores[*node] > 0.0).collect();
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    order.sort_by_cached_key(|node| !anchors.contains(node));
    Ok(order.into_iter().map(|node| symbols[node].clone()).collect())
}

/// Nodes are numbered file by file. A call ties both ways, since callers matter as much as callees.
fn scores(files: &[Range<usize>], calls: &[(usize, usize)], anchors: &[usize]) -> Vec<f64> {
    let nodes = files.last().map_or(0, |file| file.end);
    let mut weights = vec![SAME_FILE; nodes];
    let mut restart = vec![0.0; nodes];
    calls.iter().flat_map(|&(from, to)| [from, to]).for_each(|node| weights[node] += 1.0);
    anchors.iter().for_each(|anchor| restart[*anchor] += (1.0 - DAMPING) / anchors.len() as f64);

    let mut scores: Vec<f64> = restart.iter().map(|score| score / (1.0 - DAMPING)).collect();
    for _ in 0..ROUNDS {
        let shares: Vec<f64> = scores.iter().zip(&weights).map(|(score, weight)| DAMPING * score / weight).collect();
        scores.clone_from(&restart);
        for &(from, to) in calls {
            scores[from] += shares[to];
            scores[to] += shares[from];
        }
        for file in files {
            let each = SAME_FILE * shares[file.clone()].iter().sum::<f64>() / file.len() as f64;
            scores[file.clone()].iter_mut().for_each(|score| *score += each);
        }
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_nearer_than_a_shared_file_and_a_stranger_gets_nothing() {
        let scores = scores(&[0..2, 2..3, 3..3, 3..4], &[(2, 0)], &[0]);
        assert!(scores[0] > scores[2] && scores[2] > scores[1] && scores[1] > 0.0, "{scores:?}");
        assert_eq!(scores[3], 0.0);
        assert!((scores.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}
