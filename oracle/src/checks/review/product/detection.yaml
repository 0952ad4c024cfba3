# Signs that product code asks whether it is under test. Each language adds its own, under `testDetection` in its rules.yaml.

# Names that only a test runner sets.
markers: []
# Code that looks for one of the words in one of the places asks for the mode that it runs in, or for a runner.
modes: { places: [APP_ENV, MODE], words: [test, testing] }
runners: { places: [argv, args], words: [] }
# Globals that runners define, as operands of `typeof` or members of the global object.
globals: []
# Ways to learn who is calling. They count where the same function mentions a test.
stack: [stack]
# Calls that read a file, and regular expressions for the name of a test file.
readers: [open, Path, join]
testFiles: []
