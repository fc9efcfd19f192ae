package s3

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"sync-agent/state/entry"
)

// configure fills in what the options leave open.
func (b *Bucket) configure(opts Options, config *aws.Config) (err error) {
	if opts.Endpoint == "" && providers[opts.Provider].Endpoint == "" {
		ambient := sdk.NewFromConfig(*config).Options()
		opts.Endpoint = aws.ToString(ambient.BaseEndpoint)
		b.fips = ambient.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled
		b.dualStack = ambient.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled
	}
	if opts.Endpoint, err = normalEndpoint(opts.Endpoint); err != nil {
		return err
	}
	opts.Provider = cmp.Or(opts.Provider, providerAt(opts.Endpoint))
	var known bool
	if b.provider, known = LookupProvider(opts.Provider); !known {
		return entry.Refusal(fmt.Sprintf("provider %q is not known", opts.Provider), "use one of "+strings.Join(ProviderNames(), ", "))
	}
	if err := b.provider.locate(&opts.Remote, config.Region); err != nil {
		return err
	}
	if opts.Provider == "aws" && strings.HasSuffix(opts.Bucket, "--x-s3") {
		return entry.Refusal("directory buckets (S3 Express) are signed in a way of their own, which is not supported", "use a general purpose bucket")
	}
	opts.StorageClass = strings.ToUpper(opts.StorageClass)
	if class, differs := b.provider.StorageClasses[opts.StorageClass]; differs && class == "" {
		return entry.Refusal(b.provider.Title+" has no storage class "+opts.StorageClass, "remove storageClass")
	} else if differs {
		opts.StorageClass = class
	}
	b.opts = opts
	b.provider.overrule(&opts.Remote)
	return nil
}

// providerAt knows the hosted providers by their domains, since most of them
// refuse or mishandle what a generic server takes.
func providerAt(endpoint string) string {
	if endpoint == "" {
		return "aws"
	}
	for name, p := range providers {
		for _, domain := range p.Domains {
			if strings.HasSuffix(endpoint, "."+domain) {
				return name
			}
		}
	}
	return "generic"
}

// locate finds the remote's endpoint from its region, or the reverse.
func (p *Provider) locate(remote *Remote, ambientRegion string) (err error) {
	before, after, regional := strings.Cut(p.Endpoint, "%s")
	var named string
	if rest, ok := strings.CutPrefix(remote.Endpoint, before); regional && ok && strings.HasSuffix(rest, after) {
		named = strings.TrimSuffix(strings.TrimSuffix(rest, after), "-internal")
	}
	remote.Region = strings.TrimPrefix(cmp.Or(remote.Region, named, p.DefaultRegion, ambientRegion), p.RegionPrefix)
	switch {
	case remote.Endpoint != "" || p.Name == "aws":
	case p.Endpoint == "":
		return entry.Refusal("provider "+p.Name+" has no endpoint of its own", "set endpoint, or pass --endpoint URL")
	case remote.Region == "":
		return entry.Refusal(p.Title+" needs a region", "set region, or pass --region NAME")
	case strings.ContainsAny(remote.Region, "./:@#? "):
		return entry.Refusal("the region is not a region's name", "give an address as endpoint, or pass --endpoint URL")
	default:
		remote.Endpoint, err = normalEndpoint(strings.Replace(p.Endpoint, "%s", remote.Region, 1))
	}
	remote.Region = cmp.Or(remote.Region, "us-east-1")
	return err
}

// overrule applies what the user knows better than the profile.
func (p *Provider) overrule(remote *Remote) {
	switch remote.Checksum {
	case ContentMD5:
		p.Checksum = entry.MD5
	case CRC64NVME:
		p.Checksum = entry.CRC64NVME
	}
	switch remote.ConditionalWrites {
	case ConditionsEnforced:
		p.CreateOnly, p.IfMatch = Enforced, Enforced
	case ConditionsUnsupported:
		p.CreateOnly, p.IfMatch = Absent, Absent
	}
	if remote.DisableServerCopy {
		p.NoPinnedCopy, p.NoPartCopy = true, true
	}
}

// normalEndpoint gives each endpoint one spelling, since state belongs to it.
func normalEndpoint(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery != "" {
		// The text is not repeated: it may hold a password.
		return "", entry.Refusal("the endpoint is not a plain http or https address", "write it as https://HOST or https://HOST:PORT")
	}
	defaultPort := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort) + strings.TrimRight(u.Path, "/"), nil
}
