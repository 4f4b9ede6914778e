# PyBullet comes from the benchmark's requirements, so that `make test` does without it.
.PHONY: accuracy
accuracy: all $(VENV)/test.installed $(VENV)/python-bench.installed
	@PYTHONPATH=tools:$(BUILD)/python $(VENV)/bin/python -m accuracy $(PARTS)
