package sink

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"strings"
	"time"
)

// Object is what is kept of an object or a part. It never changes once stored.
type Object struct {
	Content
	Arrived time.Time

	etag     string // without quotes
	metadata string // header lines
	parts    []Content
	version  int    // zero unless versions are kept
	body     []byte // only of a catalog's object
}

// Lookup returns the object under a key, or nil.
func (s *Sink) Lookup(key string) *Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	object, _ := s.objects.Get(key)
	return object
}

// Files returns the number of objects other than directory markers and the agent's own.
func (s *Sink) Files() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files
}

func isFile(key string) bool { return !strings.HasSuffix(key, "/") && !liesIn(key, ".sync-agent/") }

func keepsBody(key string) bool { return liesIn(key, ".sync-agent/catalog/") }

// liesIn looks for the folder at any depth.
func liesIn(key, folder string) bool {
	return strings.HasPrefix(key, folder) || strings.Contains(key, "/"+folder)
}

// set and remove keep the count of files. The caller holds the lock.
func (s *Sink) set(key string, object *Object) {
	s.addVersion(key, object)
	if _, replaced := s.objects.Set(key, object); !replaced && isFile(key) {
		s.files++
	}
}

func (s *Sink) remove(key string) {
	if _, removed := s.objects.Delete(key); removed && isFile(key) {
		s.files--
	}
}

// Keys returns every key, in order.
func (s *Sink) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects.Keys()
}

// headers are those of the answer to a write.
func (o *Object) headers() string { return o.identityHeaders() + o.checksumHeaders() }

func (o *Object) identityHeaders() string { return `ETag: "` + o.etag + "\"\r\n" + o.versionHeader() }

func (o *Object) checksumHeaders() string {
	return "x-amz-checksum-crc64nvme: " + o.checksum() + "\r\nx-amz-checksum-type: FULL_OBJECT\r\n"
}

func (o *Object) modified() string { return o.Arrived.UTC().Format(xmlTime) }

// matches reports whether an If-Match condition, if any, holds. The object may be nil.
func (o *Object) matches(etag string) bool {
	if etag == "" {
		return true
	}
	return o != nil && (etag == "*" || strings.Trim(etag, `"`) == o.etag)
}

func newObject(content Content, md5 []byte) *Object {
	if len(md5) == 0 {
		md5 = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, content.CRC), uint64(content.Size))
	}
	return &Object{Content: content, Arrived: time.Now(), etag: hex.EncodeToString(md5)}
}

// receive checks the body of an object or a part.
func (s *Sink) receive(r *request) (*Object, error) {
	s.received.Add(r.content.Size)
	md5, err := base64.StdEncoding.DecodeString(r.md5)
	if err != nil || !r.crcMatches(r.content) {
		return nil, errBadDigest
	}
	if r.md5 == "" {
		s.withoutMD5.Add(r.content.Size)
	}
	if r.trueMD5 != nil {
		md5 = r.trueMD5.Sum(nil)
	}
	object := newObject(r.content, md5)
	object.body = r.kept.Bytes()
	return object, nil
}

// store writes an object if the request's conditions hold.
func (s *Sink) store(r *request, object *Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.ifMatch != "" || r.ifNoneMatch != "" {
		old, exists := s.objects.Get(r.Key)
		switch {
		case r.ifMatch != "" && !exists:
			return errNoSuchKey
		case r.ifNoneMatch != "" && exists, !old.matches(r.ifMatch):
			return errPrecondition
		}
	}
	s.set(r.Key, object)
	return nil
}

func (s *Sink) put(r *request) (reply, error) {
	object, err := s.receive(r)
	if err != nil {
		return reply{}, err
	}
	object.metadata = string(r.metadata)
	if err := s.store(r, object); err != nil {
		return reply{}, err
	}
	return reply{headers: object.headers()}, nil
}

func (s *Sink) copySource(r *request) (*Object, error) {
	path, err := url.PathUnescape(strings.TrimPrefix(r.copySource, "/"))
	_, key, _ := strings.Cut(path, "/")
	source := s.Lookup(key)
	switch {
	case err != nil || source == nil:
		return nil, errNoSuchKey
	case !source.matches(r.copyIfMatch):
		return nil, errPrecondition
	}
	return source, nil
}

func (s *Sink) copyObject(r *request) (reply, error) {
	source, err := s.copySource(r)
	if err != nil {
		return reply{}, err
	}
	object := *source
	object.Arrived = time.Now()
	if r.replacesMetadata {
		object.metadata = string(r.metadata)
	}
	return xmlReply("<CopyObjectResult>%s</CopyObjectResult>", object.describe()), s.store(r, &object)
}

// describe gives the elements that the results of copies and listings of parts share.
func (o *Object) describe() string {
	return `<ETag>"` + o.etag + `"</ETag><LastModified>` + o.modified() + "</LastModified>" +
		"<ChecksumCRC64NVME>" + o.checksum() + "</ChecksumCRC64NVME>"
}
