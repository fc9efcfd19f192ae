package entry

// NullVersion is the ID of an object that was written while its bucket kept no versions.
const NullVersion = "null"

// ObjectVersion is what a listing of a bucket's versions tells. Its VersionID is empty only if the bucket has never kept any.
type ObjectVersion struct {
	Object
	// Current is set for the newest of its key.
	Current bool
	// DeleteMarker is set for a version that has no bytes, and says that the key was deleted.
	DeleteMarker bool
}
