package configs

import (
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/headers"
	"sync-agent/syncer/store"
	"sync-agent/watcher/filter"
)

const redirectHeader = "x-amz-website-redirect-location"

// S3's limits, but for that of metadata, which leaves half of its 2 KB to the agent's own.
const (
	maxHeaderBytes   = 2048
	maxMetadataBytes = 1024
	maxTags          = 10
	maxTagKey        = 128
	maxTagValue      = 256
)

var (
	metaNameSyntax = lazyregexp.New(`^[a-z0-9_.-]+$`)
	tagSyntax      = lazyregexp.New(`^[\pL\pM\pN +=._:/@-]*$`)
	classSyntax    = lazyregexp.New(`^[\w.-]+$`)
	redirectSyntax = lazyregexp.New(`^(/|https?://)`)
)

func checkRule(rule headers.Rule) error {
	metadataBytes := 0
	for name, value := range rule.User {
		metadataBytes += len(store.UserPrefix) + len(name) + len(value)
	}
	switch {
	case !slices.ContainsFunc(rule.Patterns, canMatch):
		return entry.Refusal("this rule of headers has no pattern that can match", `add pattern: "*" for all files`)
	case rule.Stamp() == "":
		return entry.Refusal("this rule of headers gives nothing", "add a header, tags or storageClass, indented as its pattern is")
	case len(rule.Tags) > maxTags:
		return entry.Refusal("an object can have only 10 tags", "remove some")
	case metadataBytes > maxMetadataBytes:
		return entry.Refusal("this rule's metadata has more than 1 KiB", "shorten it")
	}
	return nil
}

func canMatch(pattern filter.Pattern) bool {
	text := strings.TrimSpace(pattern.Text)
	return text != "" && text[0] != '!' && text[0] != '#'
}

func checkMetaName(name string) error {
	switch {
	case !metaNameSyntax.MatchString(name):
		return entry.Refusal(fmt.Sprintf("metadata cannot be named %.64q", name), "use letters a to z, digits, dashes, dots and underscores")
	case store.IsOwnMeta(name):
		return entry.Refusal(fmt.Sprintf("the metadata %.64q is the agent's own", name), "choose another name")
	}
	return nil
}

func checkTag(key, value string) error {
	refuse := func(cure string) error {
		return entry.Refusal(fmt.Sprintf("%.64q: %.64q cannot be a tag", key, value), cure)
	}
	switch {
	case key == "", utf8.RuneCountInString(key) > maxTagKey, utf8.RuneCountInString(value) > maxTagValue:
		return refuse("write a key of 1 to 128 characters, and a value of at most 256")
	case !tagSyntax.MatchString(key + value):
		return refuse("use only letters, digits, spaces and + - = . _ : / @")
	case strings.HasPrefix(key, "aws:"):
		return refuse("keys that start with aws: are Amazon's; choose another")
	}
	return nil
}

// checkHeaderValue lets an empty header pass, which takes back an earlier rule's.
func checkHeaderValue(name, value string) error {
	cure := headerValueCure(name, value)
	if cure == "" || value == "" && name != classKey {
		return nil
	}
	return entry.Refusal(fmt.Sprintf("%s cannot be %.64q", name, value), cure)
}

// headerValueCure is empty for a good value.
func headerValueCure(name, value string) string {
	isASCII := !strings.ContainsFunc(value, func(r rune) bool { return r > unicode.MaxASCII })
	switch {
	case strings.ContainsFunc(value, unicode.IsControl), !utf8.ValidString(value):
		return "write it on one line, in UTF-8, without tabs or other control characters"
	case len(value) > maxHeaderBytes:
		return "shorten it to 2 KiB"
	case !isASCII && !strings.HasPrefix(name, store.UserPrefix):
		return "use ASCII, with plain quotes and spaces; write a file's name as filename*=UTF-8''%C3%A9.pdf"
	case name == classKey && !classSyntax.MatchString(value):
		return "write one of the provider's classes, such as STANDARD_IA"
	case name == "Content-Type" && !isMediaType(value):
		return "write a type such as text/html; charset=utf-8"
	case name == "Content-Encoding" && strings.Contains(strings.ToLower(value), "aws-chunked"):
		return "that is no encoding of an object; write the one that the files have, such as gzip"
	case name == "Expires" && !isHTTPDate(value):
		return "write a date such as Thu, 01 Dec 2044 16:00:00 GMT, or use Cache-Control: max-age=SECONDS"
	case name == redirectHeader && !redirectSyntax.MatchString(value):
		return "start it with /, http:// or https://"
	}
	return ""
}

func isMediaType(text string) bool {
	mediaType, _, err := mime.ParseMediaType(text)
	return err == nil && strings.Contains(mediaType, "/")
}

func isHTTPDate(text string) bool {
	_, err := http.ParseTime(text)
	return err == nil
}
