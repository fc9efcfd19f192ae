package configs

// ListSettings are for a source that is a list.
type ListSettings struct{}
