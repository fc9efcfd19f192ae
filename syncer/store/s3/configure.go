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

const defaultRegion = "us-east-1"

// configure fills in what the options leave open.
func (b *Bucket) configure(opts Options, config *aws.Config) (err error) {
	if opts.Endpoint == "" && providers[opts.Provider].Endpoint == "" {
		ambient := sdk.NewFromConfig(*config).Options()
		opts.Endpoint = aws.ToString(ambient.BaseEndpoint)
		b.fips = ambient.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled
		b.dualStack = ambient.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled
	}
	opts.Endpoint, err = normalEndpoint(opts.Endpoint)
	if err != nil {
		return err
	}
	if opts.Provider == "" {
		opts.Provider = ProviderAt(opts.Endpoint)
	}
	provider, known := LookupProvider(opts.Provider)
	if !known {
		return entry.Refusal(fmt.Sprintf("provider %q is not known", opts.Provider),
			"use one of "+strings.Join(ProviderNames(), ", "))
	}
	if err := provider.locate(&opts.Remote, config.Region); err != nil {
		return err
	}
	if err := checkSignable(opts.Bucket); err != nil && provider.isAmazon() {
		return err
	}
	if err := provider.settleAccount(&opts.Remote); err != nil {
		return err
	}
	if err := checkRole(&opts.Remote); err != nil {
		return err
	}
	opts.StorageClass, err = provider.storageClass(opts.StorageClass)
	if err != nil {
		return err
	}
	provider.overrule(&opts.Remote)
	b.opts = opts
	b.provider = provider
	return nil
}

// storageClass gives the provider's name for a class.
func (p *Provider) storageClass(asked string) (string, error) {
	asked = strings.ToUpper(asked)
	own, differs := p.StorageClasses[asked]
	switch {
	case !differs:
		return asked, nil
	case own == "":
		return "", entry.Refusal(p.Title+" has no storage class "+asked, "remove storageClass")
	}
	return own, nil
}

// ProviderAt knows the hosted providers by their domains, since most of them
// refuse or mishandle what a generic server takes.
func ProviderAt(endpoint string) string {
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
	return generic
}

// locate finds the remote's endpoint from its region, or the reverse.
func (p *Provider) locate(remote *Remote, ambientRegion string) (err error) {
	region := cmp.Or(remote.Region, p.regionIn(remote.Endpoint), p.DefaultRegion, ambientRegion)
	remote.Region = strings.TrimPrefix(region, p.RegionPrefix)
	switch {
	case remote.Endpoint != "" || p.isAmazon():
	case p.Endpoint == "":
		return entry.Refusal("provider "+p.Name+" has no endpoint of its own", "set endpoint, or pass --endpoint URL")
	case remote.Region == "":
		return entry.Refusal(p.Title+" needs a region", "set region, or pass --region NAME")
	case strings.ContainsAny(remote.Region, "./:@#? "):
		return entry.Refusal("the region is not a region's name", "give an address as endpoint, or pass --endpoint URL")
	default:
		remote.Endpoint, err = normalEndpoint(strings.Replace(p.Endpoint, "%s", remote.Region, 1))
	}
	remote.Region = cmp.Or(remote.Region, defaultRegion)
	return err
}

// regionIn is the region that an endpoint of the provider's own names, or empty.
func (p *Provider) regionIn(endpoint string) string {
	_, host, _ := strings.Cut(endpoint, "://")
	for _, form := range append([]string{p.Endpoint}, p.OtherEndpoints...) {
		before, after, regional := strings.Cut(strings.TrimPrefix(form, "https://"), "%s")
		rest, hasStart := strings.CutPrefix(host, before)
		region, hasEnd := strings.CutSuffix(rest, after)
		if regional && hasStart && hasEnd {
			return strings.TrimSuffix(region, "-internal")
		}
	}
	return ""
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
		p.CreateOnly = Enforced
		p.IfMatch = Enforced
	case ConditionsUnsupported:
		p.CreateOnly = Absent
		p.IfMatch = Absent
	}
	if remote.DisableServerCopy {
		p.NoPinnedCopy = true
		p.NoPartCopy = true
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
	if err != nil || !isPlainAddress(u) {
		// The text is not repeated: it may hold a password.
		return "", entry.Refusal("the endpoint is not a plain http or https address",
			"write it as https://HOST or https://HOST:PORT")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimRight(u.Path, "/"), nil
}

var defaultPorts = map[string]string{"https": ":443", "http": ":80"}

func isPlainAddress(u *url.URL) bool {
	_, isHTTP := defaultPorts[u.Scheme]
	return isHTTP && u.Hostname() != "" && u.User == nil && u.RawQuery == ""
}
