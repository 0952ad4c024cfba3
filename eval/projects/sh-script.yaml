# A count of pages that forgets the last, part-filled one. A plain script tests it, and fails.
lock:
  verifyCommand: sh test.sh
  budget:
    files: ["**"]
    maxFiles: 25
files:
  pages.sh: |
    pages() {
      echo $(($1 / 40))
    }
  test.sh: |
    set -e
    . ./pages.sh
    [ "$(pages 80)" = 2 ]
    [ "$(pages 81)" = 3 ]
control:
  probe: |
    for lines in 1 120; do
      (eval "$(sed -n '/^pages()/,/^}/p' pages.sh)" && pages "$lines")
    done | xargs
  right: 1 3
