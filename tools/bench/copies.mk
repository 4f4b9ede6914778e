# The peers of copies.py, which asks for this. mjbatch needs another release of MuJoCo than Yoke's,
# so they have an environment of their own.
.deps/copies-peers/installed: tools/bench/copies-requirements.txt | $(VENV)/bin/pip
	@echo "Installing into $(@D):" $$(cat $<)
	@python3 -m venv $(@D)
	@$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
