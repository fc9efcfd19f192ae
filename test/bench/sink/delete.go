package sink

import (
	"encoding/xml"
	"strings"
)

// removeIf deletes an object unless its ETag is another. A key that is gone counts as deleted.
func (s *Sink) removeIf(key, etag string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if object, exists := s.objects.Get(key); exists && !object.matches(etag) {
		return errPrecondition
	}
	s.remove(key)
	return nil
}

func (s *Sink) deleteObject(r *request) (reply, error) {
	return noContent, s.removeIf(r.Key, r.ifMatch)
}

const maxDeletions = 1000

func (s *Sink) deleteObjects(r *request) (reply, error) {
	var manifest struct {
		Object []struct{ Key, ETag string }
		Quiet  bool
	}
	if xml.Unmarshal(r.document, &manifest) != nil || len(manifest.Object) > maxDeletions {
		return reply{}, errMalformedXML
	}
	var outcomes strings.Builder
	for _, named := range manifest.Object {
		key := "<Key>" + escape(named.Key) + "</Key>"
		if err := s.removeIf(named.Key, named.ETag); err != nil {
			outcomes.WriteString("<Error>" + key + "<Code>" + err.Error() + "</Code></Error>")
		} else if !manifest.Quiet {
			outcomes.WriteString("<Deleted>" + key + "</Deleted>")
		}
	}
	return xmlReply("<DeleteResult>%s</DeleteResult>", &outcomes), nil
}
