package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	static "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/logging"

	"sync-agent/state/entry"
)

func loadConfig(ctx context.Context, remote Remote) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithLogger(logging.Nop{}),
		config.WithSharedConfigProfile(remote.Profile),
		config.WithRegion(remote.Region), // for STS, which profiles with a role or a web identity ask
	}
	regionGivesEndpoint := remote.Endpoint == "" && providers[remote.Provider].Endpoint != ""
	if !regionGivesEndpoint {
		options = append(options, config.WithDefaultRegion(defaultRegion))
	}
	if remote.AccessKeyID != "" {
		keys := static.NewStaticCredentialsProvider(remote.AccessKeyID, remote.SecretAccessKey, remote.SessionToken)
		options = append(options, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return loaded, entry.WithCure(fmt.Errorf("read the AWS settings: %w", err),
			"check the profile, the AWS_* variables and the files in ~/.aws")
	}
	return loaded, nil
}

// credentials can be read anew, since the SDK keeps those from a file for ever.
type credentials struct {
	bucket   *Bucket
	mu       sync.Mutex
	provider aws.CredentialsProvider
	reloaded time.Time
}

func (b *Bucket) newCredentials(config *aws.Config) (*credentials, error) {
	provider, err := b.credentialsFrom(config)
	return &credentials{bucket: b, provider: provider}, err
}

func (c *credentials) get(ctx context.Context) (aws.Credentials, error) {
	c.mu.Lock()
	provider := c.provider
	c.mu.Unlock()
	keys, err := provider.Retrieve(ctx)
	cure := "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the remote's accessKeyId and secretAccessKey"
	switch {
	case err == nil && !hasPadding(keys):
		return keys, nil
	case err == nil:
		err = errors.New("a key or the token starts or ends with a space or a line break")
		cure = "remove that; a file with Windows line ends leaves one"
	case strings.Contains(err.Error(), "parse failed of process output"):
		// The SDK's error repeats that output, keys and all.
		err = errors.New("credential_process did not print the expected JSON")
		cure = "run it by hand, and have it print nothing else"
	default:
		cure = cmp.Or(stsCure(err), cure)
	}
	c.reload(ctx)
	return keys, &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("no credentials: %w", err), Cure: cure}
}

func hasPadding(keys aws.Credentials) bool {
	padded := func(text string) bool { return len(strings.TrimSpace(text)) != len(text) }
	return padded(keys.AccessKeyID) || padded(keys.SecretAccessKey) || padded(keys.SessionToken)
}

// reload keeps the old provider if the files cannot be read just now.
func (c *credentials) reload(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.reloaded) < 200*time.Millisecond {
		return // a wave of requests failed together
	}
	c.reloaded = time.Now()
	loaded, err := loadConfig(ctx, c.bucket.opts.Remote)
	if err != nil {
		return
	}
	if provider, err := c.bucket.credentialsFrom(&loaded); err == nil {
		c.provider = provider
	}
}
