VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build test soak lint vet bench demo clean

build:
	go build -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/agent ./cmd/agent

# TEST_S3_SERVER=minio or seaweedfs runs the same tests against that server, found on PATH.
test: bin/versitygw
	go test -race -timeout 15m $(TESTFLAGS) ./...

# The model test, for much longer than in make test.
soak: bin/versitygw
	TEST_SOAK=1 go test -timeout 12h -run Model $(TESTFLAGS) ./test

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...

vet:
	go vet ./...

# For example: make bench BENCHFLAGS="-scenarios small -scale 0.1". BENCHFLAGS=-h lists the rest.
bench: build bin/versitygw
	go build -o bin/bench ./test/bench
	bin/bench $(BENCHFLAGS)

demo: build bin/versitygw
	go run ./test/demo

clean:
	rm -rf bin

bin/versitygw: tools/go.mod
	go build -C tools -o ../$@ github.com/versity/versitygw/cmd/versitygw

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@
