# make install       installs both programs under PREFIX; install-cli and install-panel install one
# make uninstall     removes them
# make dist          makes tarballs and .deb and .rpm packages in build/dist
# make test-install  as root, proves that an ordinary user can use what those two install
PREFIX ?= /usr/local

.PHONY: install install-cli install-panel uninstall dist test-install
install: install-cli install-panel

# sudo seldom has Go on its PATH, so there "make" must have run already.
install-cli install-panel: install-%: $(if $(SUDO_USER),,%)
	tools/packaging/files install $* "$(DESTDIR)" "$(PREFIX)" bin

uninstall:
	tools/packaging/files uninstall cli "$(DESTDIR)" "$(PREFIX)"
	tools/packaging/files uninstall panel "$(DESTDIR)" "$(PREFIX)"

OLDEST_GLIBC := 2.28
NFPM := $(or $(shell command -v nfpm),build/nfpm/nfpm)

build/glibc:
	@tools/setup/install-conda $@ --no-deps sysroot_linux-64=$(OLDEST_GLIBC) kernel-headers_linux-64

build/nfpm/nfpm:
	GOBIN=$(CURDIR)/$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

dist: build/glibc $(NFPM)
	VERSION=$(VERSION) GLIBC=$(OLDEST_GLIBC) NFPM=$(NFPM) TAGS='$(TAGS)' tools/packaging/dist $(EMBEDDED_FILES)

test-install: dist
	@tools/setup/install-packages $(PACKAGES)/run.txt $(PACKAGES)/panel.txt $(PACKAGES)/install.txt
	tools/packaging/prove deb
	tools/packaging/prove rpm
	tools/packaging/prove clone
