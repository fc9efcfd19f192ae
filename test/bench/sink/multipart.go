package sink

import (
	"crypto/md5"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

type upload struct {
	key, metadata string
	begun         time.Time
	parts         map[int]*Object
}

func (s *Sink) createUpload(r *request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	id := strconv.Itoa(s.lastID)
	s.uploads[id] = &upload{key: r.Key, metadata: string(r.metadata), begun: time.Now(), parts: map[int]*Object{}}
	const result = "<InitiateMultipartUploadResult><Bucket>%s</Bucket><Key>%s</Key>" +
		"<UploadId>%s</UploadId></InitiateMultipartUploadResult>"
	return xmlReply(result, escape(r.Bucket), escape(r.Key), id)
}

// withUpload runs f on the request's upload, under the lock.
func (s *Sink) withUpload(r *request, f func(*upload) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := s.uploads[r.UploadID]
	if u == nil || u.key != r.Key {
		return errNoSuchUpload
	}
	return f(u)
}

func (s *Sink) putPart(r *request) (reply, error) {
	part, err := s.receive(r)
	if err != nil {
		return reply{}, err
	}
	return reply{headers: part.headers()}, s.withUpload(r, func(u *upload) error {
		if q := s.quota; q != nil {
			if q.left <= 0 {
				return errStalled
			}
			q.left -= part.Size
			if q.left <= 0 {
				close(q.reached)
			}
		}
		if s.ackedParts[part.Content] {
			s.repeated += part.Size
		}
		s.ackedParts[part.Content] = true
		u.parts[r.Part] = part
		return nil
	})
}

func (s *Sink) copyPart(r *request) (reply, error) {
	source, err := s.copySource(r)
	if err != nil {
		return reply{}, err
	}
	content, err := source.section(r.copyRange)
	if err != nil {
		return reply{}, err
	}
	part := newObject(content, nil)
	return xmlReply("<CopyPartResult>%s</CopyPartResult>", part.describe()), s.withUpload(r, func(u *upload) error {
		u.parts[r.Part] = part
		return nil
	})
}

// section returns the content of a range. With the bytes gone, that is known only for runs of whole parts.
func (o *Object) section(byteRange string) (Content, error) {
	if byteRange == "" {
		return o.Content, nil
	}
	offset, length, err := parseRange(byteRange, o.Size)
	if err != nil || length == o.Size {
		return o.Content, err
	}
	var section Content
	for _, part := range o.parts {
		if offset != 0 {
			offset -= part.Size
			continue
		}
		section = section.followedBy(part)
		if section.Size == length {
			return section, nil
		}
	}
	return Content{}, fmt.Errorf("copy of a range that splits a part: %w", errNotImplemented)
}

func (s *Sink) completeUpload(r *request) (reply, error) {
	var manifest struct {
		Part []struct {
			PartNumber int
			ETag       string
		}
	}
	if xml.Unmarshal(r.document, &manifest) != nil || len(manifest.Part) == 0 {
		return reply{}, errMalformedXML
	}
	var object *Object
	err := s.withUpload(r, func(u *upload) error {
		var parts []*Object
		for _, named := range manifest.Part {
			part := u.parts[named.PartNumber]
			if part == nil || !part.matches(named.ETag) {
				return errInvalidPart
			}
			parts = append(parts, part)
		}
		object = assemble(parts)
		object.metadata = u.metadata
		if !r.crcMatches(object.Content) {
			return errBadDigest
		}
		return nil
	})
	if err != nil {
		return reply{}, err
	}
	if err := s.store(r, object); err != nil {
		return reply{}, err
	}
	const result = "<CompleteMultipartUploadResult><Bucket>%s</Bucket><Key>%s</Key>%s" +
		"<ChecksumType>FULL_OBJECT</ChecksumType></CompleteMultipartUploadResult>"
	return xmlReply(result, escape(r.Bucket), escape(r.Key), object.describe()), s.endUpload(r)
}

func assemble(parts []*Object) *Object {
	object := &Object{Arrived: time.Now()}
	var etags []byte
	for _, part := range parts {
		object.Content = object.followedBy(part.Content)
		object.parts = append(object.parts, part.Content)
		object.body = append(object.body, part.body...)
		etags, _ = hex.AppendDecode(etags, []byte(part.etag))
	}
	object.etag = fmt.Sprintf("%x-%d", md5.Sum(etags), len(parts))
	return object
}

func (s *Sink) abortUpload(r *request) (reply, error) {
	return noContent, s.endUpload(r)
}

func (s *Sink) endUpload(r *request) error {
	return s.withUpload(r, func(*upload) error {
		delete(s.uploads, r.UploadID)
		return nil
	})
}

// listParts answers in one page, as does listUploads.
func (s *Sink) listParts(r *request) (reply, error) {
	var parts strings.Builder
	err := s.withUpload(r, func(u *upload) error {
		for _, number := range slices.Sorted(maps.Keys(u.parts)) {
			part := u.parts[number]
			fmt.Fprintf(&parts, "<Part><PartNumber>%d</PartNumber><Size>%d</Size>%s</Part>", number, part.Size, part.describe())
		}
		return nil
	})
	return xmlReply("<ListPartsResult><IsTruncated>false</IsTruncated>%s</ListPartsResult>", &parts), err
}

func (s *Sink) listUploads(r *request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	var uploads strings.Builder
	for id, u := range s.uploads {
		if strings.HasPrefix(u.key, r.query.Get("prefix")) {
			fmt.Fprintf(&uploads, "<Upload><Key>%s</Key><UploadId>%s</UploadId><Initiated>%s</Initiated></Upload>",
				escape(u.key), id, u.begun.UTC().Format(xmlTime))
		}
	}
	return xmlReply("<ListMultipartUploadsResult><IsTruncated>false</IsTruncated>%s</ListMultipartUploadsResult>", &uploads)
}
