# A count of crates that forgets the last, part-filled one. Make builds and runs each test, and one fails.
needs: ["cc", "make"]
lock:
  verifyCommand: make check
  budget:
    files: ["**"]
    maxFiles: 25
files:
  .gitignore: |
    /build
  Makefile: |
    SOURCES = src/crates.c
    TESTS = full partial

    .PHONY: check
    check: $(TESTS:%=build/%)
    	for program in $^; do $$program || exit 1; done

    build/%: tests/%.c $(SOURCES) Makefile
    	mkdir -p build
    	$(CC) $(CFLAGS) -o $@ $< $(SOURCES)
  src/crates.h: |
    int crates(int bottles);
  src/crates.c: |
    #include "crates.h"

    int crates(int bottles) {
        return bottles / 12;
    }
  tests/full.c: |
    #include <assert.h>

    #include "../src/crates.h"

    int main(void) {
        assert(crates(24) == 2);
        return 0;
    }
  tests/partial.c: |
    #include <assert.h>

    #include "../src/crates.h"

    int main(void) {
        assert(crates(25) == 3);
        return 0;
    }
control:
  probe: |
    cc -Isrc -o ../probe src/*.c -x c - <<'EOF'
    #include <stdio.h>

    #include "crates.h"

    int main(void) {
        printf("%d %d\n", crates(1), crates(48));
    }
    EOF
    ../probe
  right: 1 4
