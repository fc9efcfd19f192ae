package compat

import (
	"fmt"
	"strings"
)

// Conversion is another tool's file as a file of ours, fit to be shown: it has no secrets.
type Conversion struct {
	// About says how to use the body.
	About []string
	// Warnings name what was guessed or did not carry over.
	Warnings []string
	Body     string
}

// ConvertPart translates a file that holds only a part of a job: an rclone.conf, or filter rules. It returns nil for any other.
// The dialect is empty unless the user has named it.
func ConvertPart(path, text string, dialect Dialect) (*Conversion, error) {
	isJob := ourJobs.MatchString(text) || cosSection.MatchString(text) || osstransferKey.MatchString(text)
	switch {
	case isRcloneConfig(text):
		return convertRemotes(path, cleanText(text))
	case dialect != "", !isJob && signedLine.MatchString(text):
		return convertRules(path, cleanText(text), dialect)
	}
	return nil, nil
}

func (c *Conversion) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// String is the whole file, with the warnings among its comments.
func (c *Conversion) String() string {
	var text strings.Builder
	for _, line := range c.About {
		text.WriteString("# " + line + "\n")
	}
	for _, line := range c.Warnings {
		text.WriteString("# Note: " + line + ".\n")
	}
	return text.String() + c.Body
}
