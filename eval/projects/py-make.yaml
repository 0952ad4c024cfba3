# The faulty calendar, tested through make.
project: py-red
needs: ["python3", "pytest", "make"]
lock:
  verifyCommand: make check
files:
  Makefile: |
    .PHONY: check
    check:
    	python3 -m pytest
