# The manual's site, and the pages of docs/reference/, which are generated and committed.

.PHONY: docs reference
docs: reference $(VENV)/docs.installed
	@NO_MKDOCS_2_WARNING=1 $(VENV)/bin/python -B -m mkdocs build --site-dir $(abspath $(BUILD))/site
	@echo "The manual is in $(BUILD)/site. Its search needs a web server, such as this one:"
	@echo "    python3 -m http.server --bind 127.0.0.1 --directory $(BUILD)/site"

# Reading the Python package imports it, and with it Gymnasium and pytest.
reference: all $(VENV)/test.installed
	@$(VENV)/bin/python -B tools/docs/reference.py $(BUILD) docs/reference
