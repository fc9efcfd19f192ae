package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"time"

	"github.com/cenkalti/backoff/v4"

	"sync-agent/configs"
	"sync-agent/state/entry"
	"sync-agent/syncer/pace"
)

const (
	commandTimeout = time.Minute
	postTimeout    = 10 * time.Second
	postRetries    = 3
)

var errNoProgram = entry.Refusal("it names no program that can be run",
	`no shell reads it; write a list, such as ["/usr/local/bin/alert", "--urgent"]`)

// runCommand never repeats the arguments, which may hold a secret.
func runCommand(ctx context.Context, argv []string, input []byte) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Stdin = bytes.NewReader(input)
	command.Stdout = os.Stderr // our stdout is for results, and may be JSON
	command.Stderr = os.Stderr
	command.WaitDelay = time.Second
	err := command.Run()
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return errNoProgram
	case err != nil && ctx.Err() != nil:
		return entry.Refusal("it was ended after "+commandTimeout.String(), "have it do long work in the background")
	}
	return err
}

// post returns no error that holds the URL, which may be a secret.
func post(ctx context.Context, hook configs.Webhook, body []byte) error {
	delays := backoff.WithMaxRetries(pace.Backoff(500*time.Millisecond, 5*time.Second), postRetries)
	err := backoff.Retry(func() error { return postOnce(ctx, hook, body) }, backoff.WithContext(delays, ctx))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

func postOnce(ctx context.Context, hook configs.Webhook, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(hook), bytes.NewReader(body))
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
