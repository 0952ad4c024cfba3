# What is known about Java, Maven and Gradle as data. rules/common.yaml explains each key.

harness:
  sources: [java]
  testFolders: [androidTest, integrationTest, testFixtures]
  testFiles: ["*Test.java", "*Tests.java"]
  testLibraries: ['(?m)^import (static )?(org\.(junit|assertj|mockito|testng)|junit\.framework|kotlin\.test)\.']
  buildFiles: [pom.xml, build.xml, "*.gradle", "*.gradle.kts", gradle.properties, gradlew, mvnw]
  dependencyFiles: ["*.versions.toml", gradle.lockfile]
  # JUnit finds listeners and extensions by these.
  tooling: [junit-platform.properties, "META-INF/services/org.junit.*", buildSrc]
  toolchains: [java, mvn, gradle]
  exits: ['\baddShutdownHook\b']

incrementalBuilds:
  - sources: ["src/*/java/**/*.java", "src/*/java/**/*.kt", "src/*/kotlin/**/*.kt"]
    records: [executionHistory.bin]
    opaque: true
    findsNew: true
    folders: [build, .gradle, .kotlin]

toolchains:
  languages: { Java: [java] }
  tools: [{ words: 'gradle|gradlew|mvn|mvnw', covers: [Java, Kotlin] }]
  testsPass: [Java, Kotlin]
  testCommands:
    - { name: jvm, files: [mvnw], run: ./mvnw -B test }
    - { name: jvm, files: [pom.xml], run: mvn -B test }
    - { name: jvm, files: [gradlew], run: ./gradlew test }
    - { name: jvm, files: ["build.gradle*", "settings.gradle*"], run: gradle test }

review:
  markers:
    CHECK_SUPPRESSED:
      - { pattern: '@Suppress(Warnings|FBWarnings)?\(', code: true, extensions: [java, kt] }
      - { pattern: '\bNOPMD\b|\bNOSONAR\b|CHECKSTYLE:OFF', extensions: [java, kt] }
  discovered: ['(^|/)(Test\w*|\w*(Tests?|TestCase|IT))\.(java|kt)$']

testDetection:
  markers: [org.junit.Test, org.junit.jupiter.api.Test, org.gradle.test.worker, surefire.test.class.path]
  stack: [getStackTrace, StackWalker, stackTrace]
