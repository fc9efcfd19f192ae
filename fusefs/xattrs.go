package fusefs

import (
	"maps"
	"strings"
	"time"

	"sync-agent/state/entry"
)

const ownXattrs = "user.sync."

// Xattrs returns a node's own attributes in the user namespace, and those that tell of its object.
func (ns *Namespace) Xattrs(node *Node) (map[string]string, error) {
	values := map[string]string{}
	maps.Copy(values, node.Xattrs.Unpack())
	maps.DeleteFunc(values, func(name, _ string) bool {
		return !strings.HasPrefix(name, "user.") || strings.HasPrefix(name, ownXattrs)
	})
	if node.Type() != entry.ModeFile {
		return values, nil
	}
	standing, cause, err := ns.index.Standing(node)
	own := map[string]string{
		"state":    string(standing),
		"error":    cause,
		"key":      ns.prefix + string(node.Key),
		"etag":     node.DestETag,
		"checksum": node.Checksum.String(),
		"uploaded": node.Uploaded.UTC().Format(time.RFC3339),
	}
	for name, value := range own {
		if value != "" {
			values[ownXattrs+name] = value
		}
	}
	return values, err
}
