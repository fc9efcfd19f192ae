package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v4"

	"sync-agent/cmd/internal/hook"
	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const (
	commandTimeout = time.Minute
	postTimeout    = 10 * time.Second
	postRetries    = 3
)

func runCommand(ctx context.Context, argv []string, input []byte) error {
	command := hook.Command{
		Argv:        argv,
		Stdin:       bytes.NewReader(input),
		Timeout:     commandTimeout,
		TimeoutCure: "have it do long work in the background",
	}
	return command.Run(ctx)
}

// post returns no error that holds the URL, which may be a secret.
func post(ctx context.Context, webhook configs.Webhook, body []byte) error {
	delays := backoff.WithMaxRetries(pace.Backoff(500*time.Millisecond, 5*time.Second), postRetries)
	err := backoff.Retry(func() error { return postOnce(ctx, webhook, body) }, backoff.WithContext(delays, ctx))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

func postOnce(ctx context.Context, webhook configs.Webhook, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(webhook), bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "sync-agent")
	client := http.Client{
		Timeout: postTimeout,
		// A redirect would turn the POST into a GET, and hand the address on as the referrer.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	err = fmt.Errorf("%s answered %d %s", request.URL.Host, reply.StatusCode, http.StatusText(reply.StatusCode))
	transient := reply.StatusCode >= http.StatusInternalServerError || reply.StatusCode == http.StatusTooManyRequests
	if transient {
		return err
	}
	return backoff.Permanent(entry.WithCure(err, "check the URL"))
}
