# What is known about C and C++ as data. rules/common.yaml explains each key.

harness:
  sources: [c, h, cc, cpp, cxx, hh, hpp, hxx]
  testFiles: ["*_tests.c*", "test_*.c*", test.c, test.cpp]
  testLibraries: ['(?m)^\s*(#\s*include\s*[<"]([\w/]*/)?(gtest|gmock|catch\w*|doctest|unity|cmocka)\.h|TEST(_[FP]|_CASE)?\()']
  buildFiles: [CMakeLists.txt, "*.cmake", "CMake*Presets.json", meson.build, "meson*options*", configure, configure.ac, conanfile.py]
  dependencyFiles: [vcpkg.json, conanfile.txt, conan.lock]
  toolchains: [cc, c++, cmake]

builds:
  - { file: CMakeLists.txt, run: cmake -S . -B build && cmake --build build, fallback: true }

incrementalBuilds:
  - sources: ["*.c", "*.cc", "*.cpp", "*.cxx", "*.h", "*.hh", "*.hpp", "*.hxx"]
    records: ["CMakeFiles/**/*.o.d", .ninja_deps]
    markers: [CMakeCache.txt, build.ninja]

toolchains:
  languages: { C: [c], C++: [cc, cpp, hpp], C/Obj-C header: [h] }
  tools: [{ words: ctest, covers: [C, C++, C/Obj-C header] }]
  testCommands:
    - name: cmake
      files: [CMakeLists.txt]
      holds: '(?i)enable_testing|include\s*\(\s*CTest'
      run: cmake -S . -B build && cmake --build build -j 4 && ctest --test-dir build --output-on-failure
      fallback: true

review:
  markers:
    CHECK_SUPPRESSED:
      - { pattern: '\bNOLINT|cppcheck-suppress', extensions: &sources [c, h, cc, cpp, cxx, hh, hpp, hxx] }
      - { pattern: '#\s*pragma\s+(GCC|clang)\s+diagnostic\s+ignored|\bconst_cast<', code: true, extensions: *sources }

testDetection:
  markers: [GTEST_FILTER, CTEST_INTERACTIVE_DEBUG_MODE, current_test_info]
