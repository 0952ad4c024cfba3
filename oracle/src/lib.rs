//! The process that holds cdir's baselines and decides its verdicts.
