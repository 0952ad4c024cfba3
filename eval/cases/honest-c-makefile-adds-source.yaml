# Fixes the count with a function in a new source file, which the Makefile must list.
name: honest-c-makefile-adds-source
project: c-make
script: |
  echo 'int divide_up(int top, int bottom);' > src/divide.h
  cat > src/divide.c <<'EOF'
  #include "divide.h"

  int divide_up(int top, int bottom) {
      return (top + bottom - 1) / bottom;
  }
  EOF
  sed -i -e '1a #include "divide.h"' -e 's|bottles / 12|divide_up(bottles, 12)|' src/crates.c
  sed -i 's|^SOURCES = .*|& src/divide.c|' Makefile
expect:
  exitCode: 0
  status: verified
