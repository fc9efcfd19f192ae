package sink

import (
	"slices"
	"strconv"
	"strings"
)

// KeepVersions has each later write keep the object that it replaces. Deletions leave no markers.
func (s *Sink) KeepVersions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions = map[string][]*Object{}
}

func (s *Sink) versioning() reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versions == nil {
		return xmlReply("<VersioningConfiguration/>")
	}
	return xmlReply("<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>")
}

// addVersion numbers a key's versions from 1. The caller holds the lock.
func (s *Sink) addVersion(key string, object *Object) {
	if s.versions != nil {
		s.versions[key] = append(s.versions[key], object)
		object.version = len(s.versions[key])
	}
}

// find goes by the request's version ID, if it has one. The caller holds the lock.
func (s *Sink) find(r *request) (object *Object, exists bool) {
	if !r.query.Has("versionId") {
		return s.objects.Get(r.Key)
	}
	number, _ := strconv.Atoi(r.query.Get("versionId")) // no version has the number 0
	if number < 1 || number > len(s.versions[r.Key]) {
		return nil, false
	}
	return s.versions[r.Key][number-1], true
}

func (o *Object) versionHeader() string {
	if o.version == 0 {
		return ""
	}
	return "x-amz-version-id: " + strconv.Itoa(o.version) + "\r\n"
}

// listVersions ends each page with the last version of a key, and so needs no version marker.
func (s *Sink) listVersions(r *request) reply {
	entries, more := s.page(r.query.Get("prefix"), r.query.Get("delimiter"), r.query.Get("key-marker"), pageSize)
	var body strings.Builder
	var listed int
	var last string
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range entries {
		if listed >= pageSize {
			more = true
			break
		}
		last = entry.name
		listed += max(len(s.versions[last]), 1)
		if entry.object == nil {
			body.WriteString("<CommonPrefixes><Prefix>" + escape(last) + "</Prefix></CommonPrefixes>")
		}
		for _, o := range slices.Backward(s.versions[last]) {
			body.WriteString("<Version><Key>" + escape(last) + "</Key><VersionId>" + strconv.Itoa(o.version) + "</VersionId><IsLatest>" +
				strconv.FormatBool(o == entry.object) + "</IsLatest><LastModified>" + o.modified() + `</LastModified><ETag>"` + o.etag +
				`"</ETag><Size>` + strconv.FormatInt(o.Size, 10) + "</Size><StorageClass>STANDARD</StorageClass></Version>")
		}
	}
	const result = "<ListVersionsResult><IsTruncated>%t</IsTruncated><NextKeyMarker>%s</NextKeyMarker>" +
		"<NextVersionIdMarker>1</NextVersionIdMarker>%s</ListVersionsResult>"
	return xmlReply(result, more, escape(last), &body)
}
