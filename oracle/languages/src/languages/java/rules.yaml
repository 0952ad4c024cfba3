# What is known about Java as data. rules/common.yaml explains each key.

harness:
  sources: [java]
  testFolders: [androidTest, integrationTest, testFixtures]
  testFiles: ["*Test.java", "*Tests.java"]
  testMarks: ['(?m)^\s*@(org\.junit\.\S*)?(Test|ParameterizedTest)\b']
  testLibraries: ['(?m)^import (static )?org\.(junit|assertj|mockito)\.']
  buildFiles: [pom.xml, build.xml, "*.gradle", "*.gradle.kts", gradle.properties, gradlew, mvnw]
  opaqueManifests: ['pom\.xml|(build|settings)\.gradle(\.kts)?|gradle\.lockfile|libs\.versions\.toml']
  exits: ['\baddShutdownHook\b']

toolchains:
  languages: { Java: [java] }
  tools: [{ words: 'gradle|gradlew|mvn', covers: [Java, Kotlin] }]
