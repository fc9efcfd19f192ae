package configs

import "testing"

func TestATenantsBucketIsToldFromALoginOrAPort(t *testing.T) {
	for text, want := range map[string]string{
		"acme:files/p":                          "acme:files",
		":files":                                ":files",
		"acme:2024-logs/joe@example.com":        "acme:2024-logs",
		"localhost:9000/files":                  "",
		"acme:":                                 "",
		"key:secret@files/p":                    "",
		"AKIAIOSFODNN7EXAMPLE:se/cret@files/p":  "",
		"GK7e577e577e577e577e577e57:5e/c@files": "",
	} {
		location, err := locateBucket("s3", text)
		if location.Bucket != want || (err == nil) != (want != "") {
			t.Errorf("%s has the bucket %q, %v", text, location.Bucket, err)
		}
	}
}
