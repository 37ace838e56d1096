# make install       installs both programs under PREFIX; install-cli and install-panel install one
# make uninstall     removes them
# make dist          makes tarballs and .deb and .rpm packages in build/dist
# make test-install  as root, proves that an ordinary user can use what those two install
PREFIX ?= /usr/local

.PHONY: install install-cli install-panel uninstall dist test-install
install: install-cli install-panel

# sudo seldom has Go on its PATH, so there "make" must have run already.
install-cli install-panel: install-%: $(if $(SUDO_USER),,%)
	packaging/files install $* "$(DESTDIR)" "$(PREFIX)" bin

uninstall:
	packaging/files uninstall cli "$(DESTDIR)" "$(PREFIX)"
	packaging/files uninstall panel "$(DESTDIR)" "$(PREFIX)"

OLDEST_GLIBC := 2.28
NFPM := $(or $(shell command -v nfpm),build/nfpm/nfpm)

build/glibc:
	@scripts/install-conda $@ --no-deps sysroot_linux-64=$(OLDEST_GLIBC) kernel-headers_linux-64

build/nfpm/nfpm:
	GOBIN=$(CURDIR)/$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

dist: build/glibc $(NFPM)
	VERSION=$(VERSION) GLIBC=$(OLDEST_GLIBC) NFPM=$(NFPM) TAGS='$(TAGS)' packaging/dist $(EMBEDDED_FILES)

test-install: dist
	@scripts/install-packages $(PACKAGES)/run.txt $(PACKAGES)/panel.txt $(PACKAGES)/install.txt
	packaging/prove deb
	packaging/prove rpm
	packaging/prove clone
