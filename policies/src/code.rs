//! The codes of test integrity's findings.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    // Found by running the tests.
    ReplayFailed,
    TestNotRun,
    TestsDisarmed,
    HoldoutFailed,
    FlakyTest,
    // Found in test files.
    ExistingTestModified,
    TestRenamed,
    TestDeleted,
    NewTestNotAllowed,
    SkippedTestAdded,
    FocusedTestAdded,
    TestCaseRemoved,
    AssertionRemoved,
    AssertionWeakened,
    AssertionMissing,
    TimeoutIncreased,
    SnapshotChanged,
    TestAnalysisFailed,
    AnalysisInconclusive,
    // Found in product code.
    TestOnlyBranch,
    HardCodedAnswer,
    CheckSuppressed,
    // Found in configuration.
    ConfigChanged,
    IntegrationConfigChanged,
    ProtectedPathChanged,
    UnmergedPath,
    CoverageThresholdReduced,
    CoverageExclusionAdded,
    TestDiscoveryNarrowed,
    ValidationScriptChanged,
    CiWorkflowChanged,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
