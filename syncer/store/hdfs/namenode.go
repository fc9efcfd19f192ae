package hdfs

import (
	"errors"
	"io/fs"
	"net"
	"path"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// These are the calls to the NameNode. A name is an absolute path of the cluster, and each error has been explained.

// call takes the names of the method and of the reply from that of the request, as Hadoop's protocol has them.
func (s *session) call(request message) (message, error) {
	stem := strings.TrimSuffix(string(request.Descriptor().Name()), "RequestProto")
	method := strings.ToLower(stem[:1]) + stem[1:]
	reply := newMessage(protoreflect.FullName(stem + "ResponseProto"))
	return reply, explain(s.executor.Execute(method, request.Interface(), reply.Interface()))
}

func (s *session) send(request message) error {
	_, err := s.call(request)
	return err
}

// stat fails with entry.ErrAbsent if nothing has the name.
func (s *session) stat(name string) (*status, error) {
	reply, err := s.call(newMessage("GetFileInfoRequestProto").withText("src", name))
	switch {
	case errors.Is(err, store.ErrDenied) && s.isBelowFile(name), errors.Is(err, entry.ErrBlocked):
		return nil, entry.ErrAbsent
	case err != nil:
		return nil, err
	case !reply.has("fs"):
		return nil, entry.ErrAbsent
	}
	return reply.child("fs").Interface().(*status), nil
}

// isBelowFile is for a denied call. The NameNode reports a file on the way as a folder that may not be entered.
func (s *session) isBelowFile(name string) bool {
	parent := path.Dir(name)
	if parent == name {
		return false
	}
	st, err := s.stat(parent)
	return errors.Is(err, entry.ErrAbsent) || err == nil && !isFolder(st)
}

// statAs is stat for a name that counts as absent if it is not of the path's kind.
func (s *session) statAs(name string, like entry.Path) (*status, error) {
	st, err := s.stat(name)
	if err == nil && isFolder(st) != like.IsDir() {
		return nil, entry.ErrAbsent
	}
	return st, err
}

// statWithBlocks is stat, and adds a file's blocks. Only a listing gives both, and a file lists itself.
func (s *session) statWithBlocks(name string) (*status, error) {
	listed, _, err := s.getListing(name, nil, withBlocks)
	switch {
	case err == nil && isOfFile(listed):
		return listed[0], nil
	case err == nil, isAnswer(err):
		return s.stat(name)
	}
	return nil, err
}

// detail is how much a listing says of each file.
type detail bool

const (
	statusOnly detail = false
	withBlocks detail = true
)

// list gives the next of a folder's children, which come in the order of their names.
func (s *session) list(name string, after []byte, wanted detail) (children []*status, more bool, err error) {
	children, more, err = s.getListing(name, after, wanted)
	if isOfFile(children) {
		return nil, false, entry.ErrAbsent
	}
	return children, more, err
}

func isOfFile(listed []*status) bool { return len(listed) == 1 && len(listed[0].GetPath()) == 0 }

func (s *session) getListing(name string, after []byte, wanted detail) (listed []*status, more bool, err error) {
	reply, err := s.call(newMessage("GetListingRequestProto").
		withText("src", name).with("startAfter", protoreflect.ValueOfBytes(after)).withFlag("needLocation", bool(wanted)))
	if err != nil {
		return nil, false, err
	}
	if !reply.has("dirList") {
		return nil, false, entry.ErrAbsent
	}
	listing := reply.child("dirList")
	for _, child := range listing.children("partialListing") {
		listed = append(listed, child.Interface().(*status))
	}
	return listed, len(listed) > 0 && listing.get("remainingEntries").Uint() > 0, nil
}

// hasXattrs is false where the NameNode will not say, as on a cluster that has them turned off.
func (s *session) hasXattrs(name string) (bool, error) {
	reply, err := s.call(newMessage("ListXAttrsRequestProto").withText("src", name))
	if errors.Is(err, store.ErrRejected) || errors.Is(err, store.ErrDenied) {
		return false, nil
	}
	return reply.has("xAttrs"), err
}

// block is a range of a file, and where its replicas are.
type block struct {
	offset, size int64
	id, token    message
	replicas     []string // the DataNodes' addresses, the nearest first
}

// layout is where some of a file's bytes are.
type layout struct {
	size   int64 // of the whole file
	isOpen bool  // for writing
	blocks []block
}

func (s *session) locate(name string, offset, size int64, byHostname bool) (*layout, error) {
	reply, err := s.call(newMessage("GetBlockLocationsRequestProto").
		withText("src", name).withNumber("offset", offset).withNumber("length", size))
	if err != nil {
		return nil, err
	}
	if !reply.has("locations") {
		return nil, entry.ErrAbsent
	}
	var hostField protoreflect.Name = "ipAddr"
	if byHostname {
		hostField = "hostName"
	}
	locations := reply.child("locations")
	found := &layout{size: int64(locations.get("fileLength").Uint()), isOpen: locations.get("underConstruction").Bool()}
	for _, located := range locations.children("blocks") {
		b := block{offset: int64(located.get("offset").Uint()), id: located.child("b"), token: located.child("blockToken")}
		b.size = int64(b.id.get("numBytes").Uint())
		for _, replica := range located.children("locs") {
			node := replica.child("id")
			port := strconv.FormatUint(node.get("xferPort").Uint(), 10)
			b.replicas = append(b.replicas, net.JoinHostPort(node.get(hostField).String(), port))
		}
		found.blocks = append(found.blocks, b)
	}
	return found, nil
}

func (s *session) hasLiveDataNodes() (bool, error) {
	usage, err := s.client.StatFs()
	return usage.Capacity > 0, explain(err)
}

// rename is atomic. It replaces only a file with a file.
func (s *session) rename(from, to string, replace bool) error {
	err := s.send(newMessage("Rename2RequestProto").withText("src", from).withText("dst", to).withFlag("overwriteDest", replace))
	if !errors.Is(err, store.ErrRejected) {
		return err
	}
	// That a file and a folder meet has no exception of its own.
	taken, statErr := s.stat(to)
	switch {
	case statErr != nil:
		return err
	case !replace:
		return entry.ErrExists
	case isFolder(taken):
		return entry.ErrBlocked
	}
	return err
}

// concat moves the blocks of the other files to the end of the first, in one step. All must be in one folder.
func (s *session) concat(first string, others []string) error {
	return s.send(newMessage("ConcatRequestProto").withText("trg", first).withTexts("srcs", others))
}

// mkdir succeeds if a folder is there.
func (s *session) mkdir(name string, permission uint32, withParents bool) error {
	masked := newMessage("FsPermissionProto").with("perm", protoreflect.ValueOfUint32(permission))
	return s.send(newMessage("MkdirsRequestProto").withText("src", name).withChild("masked", masked).withFlag("createParent", withParents))
}

// delete succeeds if nothing is there. Unless it is recursive, it fails with entry.ErrExists for a folder that is not empty.
func (s *session) delete(name string, recursive bool) error {
	return s.send(newMessage("DeleteRequestProto").withText("src", name).withFlag("recursive", recursive))
}

func (s *session) setModTime(name string, modTime entry.Time) error {
	const unchanged = -1
	return s.send(newMessage("SetTimesRequestProto").
		withText("src", name).withNumber("mtime", modTime.Std().UnixMilli()).withNumber("atime", unchanged))
}

// setOwner leaves as it is what has an empty name.
func (s *session) setOwner(name, user, group string) error {
	request := newMessage("SetOwnerRequestProto").withText("src", name)
	if user != "" {
		request.withText("username", user)
	}
	if group != "" {
		request.withText("groupname", group)
	}
	return s.send(request)
}

func (s *session) setPermission(name string, permission uint32) error {
	return explain(s.client.Chmod(name, fs.FileMode(permission)))
}
