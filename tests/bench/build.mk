# `make bench BENCH_FLAGS=smoke` runs only the experiments whose names hold that word.
.PHONY: bench
bench: all
	SIMD_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/bench/run.py $(BENCH_FLAGS)
