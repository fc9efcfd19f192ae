package entry

// Quirks are what a server has been found to need, beyond its profile. Each spares a request that it would refuse.
type Quirks struct {
	Region        string `json:"region,omitempty"`
	ListV1        bool   `json:"list_v1,omitempty"`
	PlainListings bool   `json:"plain_listings,omitempty"`
	NoCreateOnly  bool   `json:"no_create_only,omitempty"`
	NoIfMatch     bool   `json:"no_if_match,omitempty"`
	// OtherIfMatch says that If-Match holds only in the spelling that the profile does not have.
	OtherIfMatch bool `json:"other_if_match,omitempty"`
	// LargestBody is zero unless a gateway has refused a body for its size.
	LargestBody int64 `json:"largest_body,omitempty"`
}
