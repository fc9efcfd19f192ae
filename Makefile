VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PREFIX ?= /usr/local
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)
NFPM_VERSION := v2.48.0
NFPM := bin/nfpm-$(NFPM_VERSION)

# Every target builds with the same flags, and so from the same cache: SQLite alone takes a minute.
# The tags keep out what glibc loads at run time, without which the packages' binary could not be static.
TAGS := sqlite_omit_load_extension
ifeq ($(shell uname),Linux)
TAGS := $(TAGS),netgo,osusergo
endif
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath -tags=$(TAGS)
export CGO_CFLAGS ?= -O2
LDFLAGS := -X main.version=$(VERSION)

# Temporal's libraries are large, so they are built only once: not for the race detector or other systems.
WITHOUT_FLEET = go list -f '{{.Dir}}' $(1) | grep -Ev '/cmd/(agent-fleet|internal/fleet)$$'

.PHONY: build install uninstall package windows cross tools
.PHONY: test test-unit test-servers test-fleet test-hdfs test-page test-packages test-upgrade test-foreign soak endurance fuzz lint vet bench demo clean

PROGRAMS := agent agent-fleet
BINARIES := $(addprefix bin/,$(PROGRAMS))

build:
	go build -ldflags "$(LDFLAGS)" -o bin/ ./cmd/...
	touch $(BINARIES)

# Up to date after make, so that sudo make install needs no Go.
$(BINARIES): bin/%: go.mod $(shell find cmd configs fusefs state syncer watcher -type f 2>/dev/null)
	go build -ldflags "$(LDFLAGS)" -o $@ ./cmd/$*
	touch $@

# Installing -----------------------------------------------------------------

# Where the binaries to install are. The man page and the completions come from bin/agent, which is sure to run here.
BUILT := bin
ROOT := $(DESTDIR)$(PREFIX)
UNIT := lib/systemd/system/sync-agent.service
MAN := share/man/man1/agent.1
BASH := share/bash-completion/completions/agent
ZSH := share/zsh/site-functions/_agent
FISH := share/fish/vendor_completions.d/agent.fish

install: $(BINARIES)
	umask 022 && mkdir -p "$(ROOT)" && cd "$(ROOT)" && \
		mkdir -p bin share/sync-agent share/doc/sync-agent $(dir $(UNIT) $(MAN) $(BASH) $(ZSH) $(FISH))
	install -m 755 $(addprefix $(BUILT)/,$(PROGRAMS)) "$(ROOT)/bin"
	install -m 644 configs/example.yaml configs/service/alerts.yaml "$(ROOT)/share/sync-agent"
	cp -R docs/. "$(ROOT)/share/doc/sync-agent" && chmod -R u=rwX,go=rX "$(ROOT)/share/doc/sync-agent"
	umask 022 && sed 's|/usr/bin/agent|$(PREFIX)/bin/agent|' configs/service/sync-agent.service >"$(ROOT)/$(UNIT)"
	umask 022 && bin/agent man >"$(ROOT)/$(MAN)"
	umask 022 && bin/agent completion bash >"$(ROOT)/$(BASH)"
	umask 022 && bin/agent completion zsh >"$(ROOT)/$(ZSH)"
	umask 022 && bin/agent completion fish >"$(ROOT)/$(FISH)"

# The config and the state stay.
uninstall:
	cd "$(ROOT)" && rm -rf $(BINARIES) share/sync-agent share/doc/sync-agent $(UNIT) $(MAN) $(BASH) $(ZSH) $(FISH)

# A package's version must begin with a digit, and rise with every commit.
PACKAGE_VERSION ?= $(shell (git describe --tags --match 'v[0-9]*' 2>/dev/null || \
	echo v0.0.0-$$(git rev-list --count HEAD)-g$$(git rev-parse --short HEAD)) | sed 's/^v//; s/-\([0-9]*\)-g/+\1.g/; s/-/~/g')
ARCH = $(shell go env GOARCH)
TARBALL = sync-agent-$(PACKAGE_VERSION)-linux-$(ARCH)

package: $(BINARIES) $(NFPM)
	rm -rf dist
	go build -ldflags "$(LDFLAGS) -s -linkmode external -extldflags -static" -o dist/stage/ ./cmd/...
	$(MAKE) -s install BUILT=dist/stage DESTDIR=dist/stage PREFIX=/usr
	$(MAKE) -s install BUILT=dist/stage DESTDIR=dist/stage/tar PREFIX=/usr/local
	gzip -9n dist/stage/usr/$(MAN)
	for format in deb rpm; do \
		VERSION=$(PACKAGE_VERSION) ARCH=$(ARCH) $(NFPM) package -f configs/service/nfpm.yaml -p $$format -t dist/ || exit; \
	done
	mv dist/stage/tar/usr/local dist/stage/$(TARBALL)
	tar -czf dist/$(TARBALL).tar.gz --owner=0 --group=0 -C dist/stage $(TARBALL)
	rm -rf dist/stage
	cd dist && sha256sum sync-agent* >SHA256SUMS

# Other systems --------------------------------------------------------------

# Their own resolvers know of VPNs and the like, so netgo is left out.
PORTABLE := GOFLAGS="$(GOFLAGS) -tags=sqlite_omit_load_extension"
WINDOWS := $(PORTABLE) GOOS=windows GOARCH=amd64 CGO_ENABLED=1 CC=x86_64-w64-mingw32-gcc
MACOS := $(PORTABLE) GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 GOWORK="$(CURDIR)/test/tools/macos/go.work"
VET_PRODUCT := $(GOLANGCI_LINT) run --allow-parallel-runners --tests=false --enable-only govet \
	$$($(call WITHOUT_FLEET,./cmd/...)) ./configs/... ./fusefs/... ./state/... ./syncer/... ./watcher/...

windows:
	$(WINDOWS) go build -ldflags "$(LDFLAGS)" -o bin/agent.exe ./cmd/agent

cross: windows $(GOLANGCI_LINT)
	$(WINDOWS) $(VET_PRODUCT)
	$(MACOS) go build -o /dev/null ./cmd/agent
	$(MACOS) $(VET_PRODUCT)

# Testing --------------------------------------------------------------------

# make vet has vetted all of it.
# The agent is built from inside the tests, so a cached result could be stale.
# Go runs a package on each core. Many tests mostly wait, so each package runs several.
GO_TEST := go test -vet=off -timeout 15m -count=1 -parallel 4
# The packages under test/ with a line that matches. Naming only those spares linking the others.
PACKAGES_WITH = $$(grep -rlE --include='*_test.go' '$(1)' ./test | xargs -n 1 dirname | sort -u)

# TEST_S3_SERVER=minio, seaweedfs, ceph, garage or moto runs the same tests against that server, found on PATH.
# Those are slow to start, so all packages share them.
WITH_SERVERS = $(if $(TEST_S3_SERVER),go run ./test/rig/withservers)
RACE ?= false
PACKAGES ?= $$($(call WITHOUT_FLEET,./...) $(if $(LACKING),| grep -Ev '$(SYSTEM_PACKAGES)'))
# Outside CI, a machine that lacks what these tests need still runs all the others.
SYSTEM_TESTS := ^Test(Mount|DaemonSaysThatAFUSE|CopiesADirectoryToADirectory|Restore(BringsBack|Resumes|Model)|PastModel|AReplacedDisk|VerifyRepairsAFolder|AgreesWithGit)
LACKING = $(if $(CI),,$(strip $(if $(filter 0,$(shell id -u)),,root) $(if $(wildcard /dev/fuse),,/dev/fuse) \
	$(foreach program,fusermount3 git rsync setfacl setfattr mkfs.xfs mkfs.btrfs sqlite3 mkfs.exfat mount.exfat-fuse,$(if $(shell command -v $(program)),,$(program)))))
# Few machines have Samba, so its lack leaves out only its own tests.
LACKING_SAMBA = $(if $(CI),,$(strip $(foreach program,smbd smbclient,$(if $(shell command -v $(program)),,$(program)))))
# So it is with a container, whose cgroups are read-only.
LACKING_CGROUP = $(if $(CI),,$(shell test -w /sys/fs/cgroup/memory || test -w /sys/fs/cgroup/cgroup.procs || echo 'a cgroup that can be written'))
SKIP_LACKING = -skip '$(if $(LACKING),$(SYSTEM_TESTS)|)$(if $(LACKING_SAMBA),^TestSamba|)$(if $(LACKING_CGROUP),^TestCgroup|)^$$'
SYSTEM_PACKAGES := /test/(blocking|brake|busy|catalog|catalogview|endurance|foreign|history|links|memory|past|pastview|process|prune|snapshot|sources)$$
test: bin/versitygw
	$(WITH_SERVERS) $(GO_TEST) -race=$(RACE) $(SKIP_LACKING) $(TESTFLAGS) $(PACKAGES)
	@$(if $(LACKING),echo "Left out the tests of mounts and whole restores for lack of: $(LACKING)")
	@$(if $(LACKING_SAMBA),echo "Left out the tests of Previous Versions for lack of: $(LACKING_SAMBA)")
	@$(if $(LACKING_CGROUP),echo "Left out the tests of memory limits for lack of $(LACKING_CGROUP)")

# The packages whose tests do without the rig, and so without a server and the built agent.
test-unit:
	$(GO_TEST) $(SKIP_LACKING) $(TESTFLAGS) $$($(call WITHOUT_FLEET,./...) | \
		xargs go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' | grep -v '[[ ]sync-agent/test/rig[] ]' | cut -d ' ' -f 1)

# Needs root, rsync, mkfs.xfs, minio, weed, garage, moto_server, nginx, and Ceph with radosgw.
test-servers: bin/versitygw
	$(GO_TEST) -tags=$(TAGS),servers -run '^TestEveryServer' $(TESTFLAGS) ./test/conformance
	$(GO_TEST) -tags=$(TAGS),servers $(TESTFLAGS) ./test/servers

# Needs temporal. Its tests wait a lot, so more run at once; but they share one server, which must answer within a worker's 15 s.
test-fleet: bin/versitygw
	$(GO_TEST) -tags=$(TAGS),fleet -parallel 8 $(TESTFLAGS) ./cmd/internal/fleet $(call PACKAGES_WITH,^//go:build fleet)

# Needs temporal, and Java and Hadoop's jars where .ci/run puts them.
test-hdfs: bin/versitygw
	$(GO_TEST) -tags=$(TAGS),fleet,hdfs -run '^TestHDFS' $(TESTFLAGS) $(call PACKAGES_WITH,^//go:build .*hdfs)

# Needs chromium. SCREENSHOTS=DIR keeps pictures of the page.
test-page: bin/versitygw
	TEST_SCREENSHOTS="$(abspath $(SCREENSHOTS))" $(GO_TEST) -tags=$(TAGS),browser -run '^TestPage' $(TESTFLAGS) \
		$(call PACKAGES_WITH,^//go:build browser)

# Needs root, dpkg, rpm, man, systemd-analyze and promtool. What it installs, only it can see.
test-packages: package bin/versitygw
	$(GO_TEST) -tags=$(TAGS),packages -parallel 6 -run '^TestPackage' $(TESTFLAGS) $(call PACKAGES_WITH,^//go:build packages)

# Needs git with the history, from which it builds the released agent, and rsync and setfattr.
test-upgrade: bin/versitygw
	$(GO_TEST) -tags=$(TAGS),upgrade $(TESTFLAGS) ./test/upgrade

# Needs root, s3fs, s3cmd, mc, rclone, rsync, minio, Ceph and nginx. make test runs the rest of these packages.
test-foreign:
	$(GO_TEST) -tags=$(TAGS),foreign -run '^TestReal' $(TESTFLAGS) ./test/foreign ./configs/compat

# The model tests, for much longer than in make test. Their seeds mostly wait.
soak: bin/versitygw
	TEST_SOAK=1 go test -v -count=1 -parallel 10 -timeout 2h -run Model $(TESTFLAGS) $(call PACKAGES_WITH,^func Test.*Model)

# One daemon under mixed work and faults. It prints its figures after a sixth of LENGTH and at the end. Needs root and rsync.
LENGTH ?= 1h
endurance: bin/versitygw
	TEST_ENDURANCE=$(LENGTH) go test -vet=off -v -count=1 -timeout 0 ./test/endurance

# Each fuzz target in turn; make test runs only their seeds. FUZZTIME is a number of inputs, or a time such as 5m.
FUZZTIME ?= 20000x
fuzz:
	grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z]+' . | while IFS=': ' read -r file _ name; do \
		echo "== $$name" && go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x "$$(dirname "$$file")" || exit; \
	done

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run --build-tags $(TAGS),browser,packages,fleet,hdfs,upgrade,foreign,servers ./...

vet:
	go vet ./...

# For example: make bench BENCHFLAGS="-scenarios small -scale 0.1". BENCHFLAGS=-h lists the rest.
bench: build bin/versitygw
	go build -o bin/ ./test/bench ./test/bench/floor
	PATH="$(CURDIR)/bin:$$PATH" bin/bench $(BENCHFLAGS)

demo: build bin/versitygw
	go run ./test/demo

clean:
	rm -rf bin dist

tools: bin/versitygw $(GOLANGCI_LINT) $(NFPM)

bin/versitygw: test/tools/go.mod
	go build -C test/tools -ldflags -s -o "$(CURDIR)/$@" github.com/versity/versitygw/cmd/versitygw

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin" go install -ldflags -s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@

$(NFPM):
	GOBIN="$(CURDIR)/bin" go install -ldflags -s github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
	mv bin/nfpm $@
