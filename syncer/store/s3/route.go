package s3

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"
	endpoints "github.com/aws/smithy-go/endpoints"

	"sync-agent/state/entry"
)

// route is where requests go, and for which region they are signed.
type route struct {
	base   url.URL // of the bucket, without a final slash
	region string
}

// ResolveEndpoint sends the SDK's client where the hand-built requests go.
func (r *route) ResolveEndpoint(context.Context, sdk.EndpointParameters) (endpoints.Endpoint, error) {
	return endpoints.Endpoint{URI: r.base}, nil
}

// setRegion asks the SDK for the bucket's address in that region.
func (b *Bucket) setRegion(ctx context.Context, region string) error {
	params := sdk.EndpointParameters{Region: &region}
	if b.opts.Addressing != BucketDomain {
		params.Bucket = &b.opts.Bucket
		params.ForcePathStyle = new(b.usesPathStyle())
	}
	if b.opts.Endpoint != "" {
		params.Endpoint = &b.opts.Endpoint
	} else {
		params.UseFIPS = &b.fips
		params.UseDualStack = &b.dualStack
	}
	resolved, err := sdk.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, params)
	if err != nil {
		return entry.WithCure(fmt.Errorf("find the endpoint: %w", err), "check the bucket's name, the region and the endpoint")
	}
	base := resolved.URI
	base.Path = strings.TrimSuffix(base.Path, "/")
	base.RawPath = httpbinding.EscapePath(base.Path, false) // as it is signed: Ceph's tenant:bucket has a colon
	b.route.Store(&route{base: base, region: region})
	return nil
}

func (b *Bucket) usesPathStyle() bool {
	if b.opts.Addressing == "" {
		return !b.provider.VirtualHosts && !arn.IsARN(b.opts.Bucket)
	}
	return b.opts.Addressing == PathStyle
}
