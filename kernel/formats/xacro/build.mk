# xacro and PyYAML go beside expand.py with their licences, so that any python3 runs them. PyYAML
# works without its compiled part, which would fit only one version of Python.
XACRO_WHEELS := .deps/xacro-$(shell cksum <kernel/formats/xacro/requirements.txt | cut -d' ' -f1)
kernel: $(LIBEXEC)/xacro/expand.py

$(XACRO_WHEELS): | $(VENV)/bin/pip
	@echo "Downloading xacro into $@"
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-deps --no-compile --upgrade \
	    --target $@.part -r kernel/formats/xacro/requirements.txt && mv -T $@.part $@

$(LIBEXEC)/xacro/expand.py: kernel/formats/xacro/expand.py | $(XACRO_WHEELS)
	$(call say,CP,$@)
	$(Q)for package in xacro yaml; do \
	    install -D -m 644 -t $(@D)/$$package $(XACRO_WHEELS)/$$package/*.py \
	        $$(find $(XACRO_WHEELS)/ -ipath "$(XACRO_WHEELS)/*$$package-*-info/*" -name LICENSE) || exit; done
	$(Q)install -m 644 $< $@
