package s3

import (
	"encoding/base64"
	"net/http"
	"strings"
	"unicode/utf8"

	"sync-agent/syncer/store"
)

// Servers disagree on how white space in a header is signed. MinIO makes one space of any run of it, Ceph and Versity
// Gateway only of plain spaces, and Garage of none. Each stores the header as it was sent, so only the signature has to follow.

// textSigning is how an operation's headers are signed if they are not plain text.
type textSigning struct {
	isOdd   bool
	attempt signingAttempt
}

type signingAttempt uint8

const (
	asExpected signingAttempt = iota
	theOtherWay
	// asEncodedWords sends user metadata as RFC 2047 has it, which leaves nothing to disagree on.
	asEncodedWords
)

// signsAnew moves on to the next attempt, if the refusal may be about odd text. Garage's has only its words to say so.
func (s *textSigning) signsAnew(refused *Error) bool {
	isAboutSignature := strings.Contains(strings.ToLower(refused.Code+refused.Message), "signature")
	if !s.isOdd || !isAboutSignature || s.attempt == asEncodedWords {
		return false
	}
	s.attempt++
	return true
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isPlainText(text string) bool { return isPrintableASCII(text) && !strings.Contains(text, "  ") }

// prepareText gives the headers the values that are to be signed. It returns those that are to be sent in their place.
func (b *Bucket) prepareText(signing *textSigning, header http.Header) (toSend http.Header) {
	for name, values := range header {
		if len(values) != 1 || isPlainText(values[0]) {
			continue
		}
		signing.isOdd = true
		if toSend == nil {
			toSend = http.Header{}
		}
		signed, sent := b.spellText(signing.attempt, name, values[0])
		header[name] = []string{signed}
		toSend[name] = []string{sent}
	}
	return toSend
}

func (b *Bucket) spellText(attempt signingAttempt, name, value string) (signed, sent string) {
	isUserMeta := strings.HasPrefix(strings.ToLower(name), store.UserPrefix)
	// Amazon would take the bytes for Latin-1. It decodes encoded words, and returns such text as one.
	needsEncoding := attempt == asEncodedWords || b.provider.isAmazon() && !isPrintableASCII(value)
	serverFolds := b.runs(minio) || b.provider.Software == minio || b.isSeaweedFS() || b.provider.isHosted()
	folded := strings.Join(strings.Fields(value), " ")
	switch {
	case isUserMeta && needsEncoding:
		return encodedWord(value), encodedWord(value)
	case attempt == asEncodedWords:
		return folded, folded
	case serverFolds == (attempt == asExpected):
		return folded, value
	}
	return value, value
}

// encodedWord also encodes a text whose only odd character is a tab, which package mime would leave.
func encodedWord(text string) string {
	charset := "UTF-8"
	if !utf8.ValidString(text) {
		charset = "ISO-8859-1"
	}
	return "=?" + charset + "?B?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

// sameText takes a text and its encoded words for one.
func sameText(a, b string) bool {
	return a == b || store.HeaderText(a) == store.HeaderText(b) || a == encodedWord(b)
}
