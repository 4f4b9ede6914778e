# make          build into build/            make run     build and show the arm at work
# make test     build and run every test     make bench   measure speed against baselines
# make stress   the long fault tests         make fuzz    fuzz every reader for ten minutes
# make lint     formatter, linters, types    make format  rewrite the source in the house style
# make clean    remove what was built        make deb     pack a Debian package
# make wheel, make test-wheel                pack everything for pip; try that on a bare Debian
# make install, make uninstall               under PREFIX (/usr/local), below DESTDIR
# make test-sanitized                        the tests of C code, under ASan and UBSan
# make test-install                          install a fresh clone, and use it as a user would
# make accuracy                              compare the physics with closed-form answers
# make docs                                  build the manual as a site with search
#
# BUILD=DIR builds elsewhere. SANITIZE=address,undefined and WERROR=1 do what they say.
# JOBS=N runs N tests at once. MUJOCO_DIR=DIR uses your own MuJoCo. SETUP=no installs nothing,
# and SETUP=local no system packages.

BUILD ?= build
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^\#define YOKE_VERSION "\(.*\)"/\1/p' shm/yoke.h)
LIBEXEC := $(BUILD)/libexec/yoke

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# Fused multiply-add would give other bits on other processors.
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -ffp-contract=off
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
            -Wformat=2 -Wno-format-truncation -Wvla -Wundef $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) -fPIC $(INCLUDES) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
includes = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))
libraries = $(shell pkg-config --libs $(1))
say = @mkdir -p $(@D) && printf '  %-4s %s\n' $(1) $(2)
Q := $(if $(V),,@)

$(BUILD)/obj/%.o: %.c | need-compiler
	$(call say,CC,$<)
	$(Q)$(COMPILE) -MMD -MP -c $< -o $@

# Each part adds what it builds to `all`, and what `yoke help` lists to COMMAND_PROGRAMS.
include tools/setup/build.mk shm/build.mk shm/python/build.mk kernel/build.mk tools/build.mk
include $(wildcard adapters/*/build.mk) examples/build.mk
include tools/install/build.mk tools/bench/build.mk tools/accuracy/build.mk tools/docs/build.mk
include tests/build.mk tests/fuzz/build.mk tools/lint.mk

.PHONY: all clean
clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
