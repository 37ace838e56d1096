# The tests of --host start their own sshd. It comes from conda-forge, because Debian's package would start a server
# for the whole machine.
TEST_SETUP += build/openssh
BENCHES += bench-merge

.PHONY: bench-merge

build/openssh:
	@tools/setup/install-conda $@ openssh

bench-merge: cli
	go run $(TAGS) ./tools/bench/merge bin/tracedeck
