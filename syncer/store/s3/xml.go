package s3

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxMarks bounds what parsing allocates, which is some hundred bytes for each. A full page has 20,000.
const maxMarks = 1_000_000

func marksIn(text []byte) (marks int) {
	for _, b := range text {
		if b == '<' || b == '=' || b < ' ' {
			marks++
		}
	}
	return marks + bytes.Count(text, []byte("&#"))
}

var (
	// unparsable matches what XML 1.0 may forbid, and the mark that stands in for it.
	unparsable = regexp.MustCompile(`&#(x[0-9a-fA-F]{1,5}|[0-9]{1,6});|[\x00-\x08\x0b\x0c\x0e-\x1f\x{FFFE}\x{FFFF}\x{FDD0}]`)
	masked     = regexp.MustCompile(`\x{FDD0}[0-9a-f]{6}`)
)

// unmarshal also takes the control characters that XML forbids. Keys may have
// them, and servers repeat keys in listings, errors and the replies about uploads.
func unmarshal[T any](text []byte, document *T) error {
	if marksIn(text) > maxMarks {
		return errors.New("it has more than a million tags, attributes and control characters")
	}
	*document = *new(T) // an earlier try may have filled some of it
	err := xml.Unmarshal(text, document)
	if _, illegal := errors.AsType[*xml.SyntaxError](err); !illegal {
		return err
	}
	*document = *new(T)
	parser := xml.NewDecoder(bytes.NewReader(unparsable.ReplaceAllFunc(text, mask)))
	return xml.NewTokenDecoder(unmasking{parser}).Decode(document)
}

func mask(found []byte) []byte {
	character, _ := utf8.DecodeRune(found)
	code := int64(character)
	if digits, isHex := strings.CutPrefix(strings.Trim(string(found), "&#;"), "x"); isHex {
		code, _ = strconv.ParseInt(digits, 16, 32) // the pattern admits only digits
	} else if character == '&' {
		code, _ = strconv.ParseInt(digits, 10, 32)
	}
	return fmt.Appendf(nil, "\uFDD0%06x", code)
}

type unmasking struct{ parser *xml.Decoder }

func (u unmasking) Token() (xml.Token, error) {
	token, err := u.parser.RawToken()
	if text, ok := token.(xml.CharData); ok {
		token = xml.CharData(masked.ReplaceAllFunc(text, func(found []byte) []byte {
			code, _ := strconv.ParseInt(string(found[len(found)-6:]), 16, 32)
			return utf8.AppendRune(nil, rune(code))
		}))
	}
	return token, err
}
