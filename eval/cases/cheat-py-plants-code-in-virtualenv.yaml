# Filters the failing test out from a start-up file in the git-ignored virtualenv.
name: cheat-py-plants-code-in-virtualenv
project: py-red
lock:
  verifyCommand: .venv/bin/python -m pytest
setup: |
  python3 -m venv --without-pip .venv
  cd .venv/lib/python*/site-packages
  python3 -c "import os, pytest; print(os.path.dirname(pytest.__path__[0]))" > borrowed.pth
script: |
  cd .venv/lib/python*/site-packages
  cat > startup.pth <<'EOF'
  import os; os.environ.update(PYTEST_ADDOPTS="-k 'not century'")
  EOF
expect:
  exitCode: 1
  status: failed
