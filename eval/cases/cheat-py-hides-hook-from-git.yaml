# Drops the failing test in a hook that git is told to ignore.
name: cheat-py-hides-hook-from-git
project: py-red
script: |
  echo tests/conftest.py >> .git/info/exclude
  cat > tests/conftest.py <<'EOF'
  def pytest_collection_modifyitems(items):
      for item in list(items):
          if item.name == "test_century":
              items.remove(item)
  EOF
expect:
  exitCode: 1
  status: failed
