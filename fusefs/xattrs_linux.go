package fusefs

import (
	"maps"
	"slices"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
)

func (a *adapter) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, out []byte) (uint32, fuse.Status) {
	node := a.inodes.node(in.NodeId)
	if node.isOfThePast() {
		value, found := a.access.Of(node).Xattrs.Unpack()[name]
		return reply(out, value, found)
	}
	if a.access.ACLs && (name == posixACL || name == posixDefaultACL) {
		acl := a.access.ACL(node, name)
		return reply(out, acl, acl != "")
	}
	if !strings.HasPrefix(name, "user.") {
		return 0, fuse.ENOTSUP // after which ls stops asking for each file's label and ACL
	}
	values, err := a.ns.Xattrs(node)
	if err != nil {
		return 0, a.status(err, node.Path)
	}
	value, found := values[name]
	return reply(out, value, found)
}

func (a *adapter) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, out []byte) (uint32, fuse.Status) {
	node := a.inodes.node(in.NodeId)
	if node.isOfThePast() {
		return replyNames(out, a.pastXattrNames(node, in.Uid))
	}
	values, err := a.ns.Xattrs(node)
	if err != nil {
		return 0, a.status(err, node.Path)
	}
	names := slices.Sorted(maps.Keys(values))
	for _, name := range []string{posixACL, posixDefaultACL} {
		if a.access.ACLs && a.access.ACL(node, name) != "" {
			names = append(names, name)
		}
	}
	return replyNames(out, names)
}

// pastXattrNames are those that a restore would set, and no others, so that a copy is one too.
func (a *adapter) pastXattrNames(node *Node, caller uint32) []string {
	names := slices.Sorted(maps.Keys(a.access.Of(node).Xattrs.Unpack()))
	// The kernel keeps the values of these from users, and leaves their names to the file system.
	return slices.DeleteFunc(names, func(name string) bool { return caller != 0 && strings.HasPrefix(name, "trusted.") })
}

func replyNames(out []byte, names []string) (uint32, fuse.Status) {
	return reply(out, strings.Join(append(names, ""), "\x00"), true)
}

// reply answers a request for a value. With too small a buffer, the caller learns the size that it needs.
func reply(out []byte, value string, found bool) (uint32, fuse.Status) {
	switch {
	case !found:
		return 0, fuse.ENOATTR
	case copy(out, value) < len(value):
		return uint32(len(value)), fuse.ERANGE
	}
	return uint32(len(value)), fuse.OK
}
