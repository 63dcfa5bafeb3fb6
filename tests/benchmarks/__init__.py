"""Speed and memory, measured against other tools. Run `python -m tests.benchmarks --help`."""
