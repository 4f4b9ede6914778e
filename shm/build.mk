SONAME := libyoke.so.0
UTIL := $(BUILD)/obj/libutil.a
LIBYOKE := $(BUILD)/lib/libyoke.a
HEADERS := $(patsubst shm/%,$(BUILD)/include/%,$(wildcard shm/yoke*.h))
LIBYOKE_OBJECTS := $(call objects,shm/client/*.c shm/layout/*.c \
                     $(addprefix shm/base/,text.c number.c report.c output.c))

.PHONY: libyoke
all: libyoke
libyoke: $(BUILD)/lib/libyoke.so $(LIBYOKE) $(HEADERS) $(BUILD)/lib/pkgconfig/yoke.pc

$(UTIL): $(call objects,shm/base/*.c)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/lib/$(SONAME): $(LIBYOKE_OBJECTS) shm/yoke.map
	$(call say,LD,$@)
	$(Q)$(LINK) -shared -pthread -Wl,-soname,$(SONAME),--version-script=shm/yoke.map \
	    -Wl,-Bsymbolic-functions $(LIBYOKE_OBJECTS) -o $@

$(BUILD)/lib/libyoke.so: $(BUILD)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# One object with only yoke_* left global, so that no internal name can clash with a user's.
$(LIBYOKE): $(LIBYOKE_OBJECTS)
	$(call say,AR,$@)
	$(Q)$(CC) -r -nostdlib $^ -o $(BUILD)/obj/libyoke.o
	$(Q)objcopy --wildcard --keep-global-symbol='yoke_*' $(BUILD)/obj/libyoke.o
	$(Q)rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libyoke.o

$(HEADERS): $(BUILD)/include/%: shm/%
	$(Q)install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/yoke.pc: shm/yoke.pc.in shm/yoke.h
	$(call say,GEN,$@)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@
