package s3

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	smithyxml "github.com/aws/smithy-go/encoding/xml"

	"sync-agent/state/entry/lazyregexp"
)

// maxTokens bounds what parsing allocates, which is some hundred bytes for each. A full page has 20,000.
const maxTokens = 1_000_000

// maxTokenBytes bounds a text, of which the parser makes several copies. The longest of S3's is a key.
const maxTokenBytes = 1 << 20

func checkComplexity(text []byte) error {
	if len(text) <= maxTokens {
		return nil
	}
	tokens := bytes.Count(text, []byte("&#"))
	for _, b := range text {
		if b == '<' || b == '=' || b < ' ' {
			tokens++
		}
	}
	if tokens > maxTokens {
		return errors.New("it has more than a million tags, attributes and control characters")
	}
	for token := range bytes.SplitSeq(text, []byte("<")) {
		if len(token) > maxTokenBytes {
			return errors.New("it has a text of more than 1 MiB")
		}
	}
	return nil
}

// rootElement is empty unless the text begins as XML does.
func rootElement(text []byte) string {
	root, err := smithyxml.FetchRootElement(xml.NewDecoder(bytes.NewReader(text)))
	if err != nil {
		return ""
	}
	return root.Name.Local
}

// Keys may have control characters that XML forbids, and servers repeat keys in listings, errors
// and the replies about uploads. For the parser's sake, each is masked as maskStart and six hex digits.
const maskStart = '\uFDD0'

var (
	// maybeIllegal matches character references, what XML forbids, and maskStart itself.
	maybeIllegal = lazyregexp.New(`&#(x[0-9a-fA-F]{1,5}|[0-9]{1,6});|[\x00-\x08\x0b\x0c\x0e-\x1f\x{FFFE}\x{FFFF}\x{FDD0}]`)
	masked       = lazyregexp.New(`\x{FDD0}[0-9a-f]{6}`)
)

func isIllegalInXML(r rune) bool {
	if r < ' ' {
		return r != '\t' && r != '\n' && r != '\r'
	}
	return r == '\uFFFE' || r == '\uFFFF'
}

// mayHaveIllegal spares a document that is only malformed a second pass, and a copy.
func mayHaveIllegal(text []byte) bool {
	return bytes.Contains(text, []byte("&#")) || bytes.ContainsFunc(text, isIllegalInXML)
}

func maskIllegal(text []byte) []byte {
	return maybeIllegal.ReplaceAllFunc(text, func(found []byte) []byte {
		character := characterOf(string(found))
		if !isIllegalInXML(character) && character != maskStart {
			return found
		}
		return fmt.Appendf(nil, "%c%06x", maskStart, character)
	})
}

// characterOf reads a match of maybeIllegal, which admits only digits in a reference.
func characterOf(found string) rune {
	digits, isReference := strings.CutPrefix(strings.TrimSuffix(found, ";"), "&#")
	if !isReference {
		character, _ := utf8.DecodeRuneInString(found)
		return character
	}
	base := 10
	if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
		digits = hex
		base = 16
	}
	code, _ := strconv.ParseInt(digits, base, 32)
	return rune(code)
}

func unmask(text string) string {
	return masked.ReplaceAllStringFunc(text, func(found string) string {
		code, _ := strconv.ParseInt(found[utf8.RuneLen(maskStart):], 16, 32) // the pattern admits only digits
		return string(rune(code))
	})
}

// unmarshal is xml.Unmarshal that also takes the characters that XML forbids.
func unmarshal[T any](text []byte, document *T) error {
	err := xml.Unmarshal(text, document)
	if _, malformed := errors.AsType[*xml.SyntaxError](err); !malformed || !mayHaveIllegal(text) {
		return err
	}
	*document = *new(T) // the first pass has filled some of it
	parser := xml.NewDecoder(bytes.NewReader(maskIllegal(text)))
	return xml.NewTokenDecoder(unmasker{parser}).Decode(document)
}

type unmasker struct{ parser *xml.Decoder }

func (u unmasker) Token() (xml.Token, error) {
	token, err := u.parser.RawToken()
	if text, ok := token.(xml.CharData); ok {
		token = xml.CharData(unmask(string(text)))
	}
	return token, err
}
