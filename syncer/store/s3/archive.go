package s3

import (
	"net/http"
	"strings"
)

// isArchiveClass allows for the vendors' own names, such as MAZ_ARCHIVE and DeepColdArchive.
// It may err towards yes: a thaw first tries to read the object.
func isArchiveClass(storageClass string) bool {
	class := strings.ToUpper(storageClass)
	return class == "GLACIER" || class == "COLD" || strings.HasSuffix(class, "ARCHIVE")
}

// needsThaw reports whether an object is in an archive class or tier, with no thawed copy.
func needsThaw(header http.Header) bool {
	// Intelligent-Tiering's objects keep their class, and have a tier besides.
	inArchiveTier := header.Get("X-Amz-Archive-Status") != "" || strings.Contains(header.Get("X-Cos-Storage-Tier"), "ARCHI")
	if inArchiveTier {
		return true
	}
	if !isArchiveClass(vendorHeader(header, "Storage-Class")) {
		return false
	}
	return !strings.Contains(vendorHeader(header, "Restore"), `ongoing-request="false"`)
}
