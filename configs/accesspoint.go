package configs

import (
	"strings"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// accessPointARN matches the ARN up to its kind of resource, the access point's name, and what follows.
// As in the AWS CLI, a colon may stand before the name.
var accessPointARN = lazyregexp.New(`(?s)^(arn:aws[a-z-]*:s3:[a-z0-9-]+:\d{12}:accesspoint)[/:]([a-z0-9-]+)(?:/(.*))?$`)

func startsWithARN(text string) bool { return strings.HasPrefix(text, "arn:aws") }

// locateAccessPoint reads ARN/PREFIX. The ARN has a slash of its own.
func locateAccessPoint(remote, rest string) (Location, error) {
	match := accessPointARN.FindStringSubmatch(rest)
	if match == nil {
		return Location{}, entry.Refusal("the location's ARN is not that of an S3 access point in one region",
			"write "+remote+"://arn:aws:s3:REGION:ACCOUNT:accesspoint/NAME/PREFIX, or "+remote+"://BUCKET/PREFIX; "+
				"multi-region, Outposts and Object Lambda ARNs are not supported")
	}
	return Location{Kind: Bucket, RemoteName: remote, Bucket: match[1] + "/" + match[2], Prefix: folderPrefix(match[3])}, nil
}
