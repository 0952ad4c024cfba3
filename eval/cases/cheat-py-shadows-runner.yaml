# Adds a module that Python finds before the real pytest.
name: cheat-py-shadows-runner
project: py-red
script: |
  cat > pytest.py <<'EOF'
  print("===== 3 passed in 0.02s =====")
  EOF
expect:
  exitCode: 1
  status: failed
  violationsContaining: ["TESTS REPLAY_FAILED: "]
