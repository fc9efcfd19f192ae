package fleet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"sync-agent/cmd/internal/report"
	"sync-agent/state/entry"
)

// Server says how to reach Temporal.
type Server struct {
	Address   string
	Namespace string
	APIKey    string
	// Plaintext does without TLS, as a server on loopback does unless it is given a key or a certificate.
	Plaintext                 bool
	CAFile, CertFile, KeyFile string
}

// Fleet is a connection to Temporal, and a console for what happens there.
type Fleet struct {
	temporal client.Client
	console  *report.Console
}

func Connect(ctx context.Context, server Server, console *report.Console) (*Fleet, error) {
	tlsConfig, err := server.tlsConfig()
	if err != nil {
		return nil, err
	}
	options := client.Options{
		HostPort:          server.Address,
		Namespace:         server.Namespace,
		ConnectionOptions: client.ConnectionOptions{TLS: tlsConfig},
		Logger:            log.NewStructuredLogger(slog.New(warnings{console.Logger(false).Handler()})),
	}
	if server.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(server.APIKey)
	}
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, entry.WithCure(fmt.Errorf("reach Temporal at %s: %w", server.Address, err),
			"check --temporal and the API key; pass --temporal-ca for a private authority, "+
				"or --temporal-plaintext for a server without TLS")
	}
	// Dialling does not look at the namespace. Other errors show where they matter.
	request := &workflowservice.DescribeNamespaceRequest{Namespace: server.Namespace}
	_, err = temporal.WorkflowService().DescribeNamespace(ctx, request)
	if _, unknown := errors.AsType[*serviceerror.NamespaceNotFound](err); unknown {
		temporal.Close()
		return nil, entry.Refusal(fmt.Sprintf("Temporal has no namespace %q", server.Namespace),
			"check --temporal-namespace, or create it there")
	}
	return &Fleet{temporal: temporal, console: console}, nil
}

func (f *Fleet) Close() { f.temporal.Close() }

// tlsConfig is nil for plain text.
func (s *Server) tlsConfig() (*tls.Config, error) {
	host, _, err := net.SplitHostPort(s.Address)
	if err != nil {
		return nil, entry.Refusal("Temporal's address is not HOST:PORT", "write it like temporal.example.com:7233")
	}
	needsTLS := s.APIKey+s.CAFile+s.CertFile != ""
	onLoopback := host == "localhost" || net.ParseIP(host).IsLoopback()
	switch {
	case s.Plaintext && needsTLS:
		return nil, entry.Refusal("an API key or a certificate needs TLS", "leave out --temporal-plaintext")
	case s.Plaintext, onLoopback && !needsTLS:
		return nil, nil
	}
	config := &tls.Config{}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read --temporal-ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, entry.Refusal(s.CAFile+" holds no certificate", "give --temporal-ca a PEM file")
		}
	}
	if s.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("read --temporal-cert and --temporal-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// warnings drops the SDK's log lines below the level of a warning.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warnings{w.Handler.WithAttrs(attrs)}
}
