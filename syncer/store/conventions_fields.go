package store

import (
	"strconv"
	"strings"
	"time"

	"sync-agent/state/entry"
)

// parseID gives UnknownID for text that is no user or group.
func parseID(text string) uint32 {
	if id, err := strconv.ParseUint(text, 10, 32); err == nil {
		return uint32(id)
	}
	return UnknownID
}

// modeIn gives zero unless the text is a number that a mode can be.
func modeIn(text string, base int) uint32 {
	if mode, err := strconv.ParseUint(text, base, 16); err == nil {
		return uint32(mode)
	}
	return 0
}

// ifStorable gives zero for a device, a pipe, a socket, and a mode without a type.
func ifStorable(mode uint32) uint32 {
	switch mode & entry.ModeType {
	case entry.ModeFile, entry.ModeLink, entry.ModeDir:
		return mode
	}
	return 0
}

// parseOwnMode goes by the leading zero, which no other tool writes.
func parseOwnMode(text string, isFolder bool) uint32 {
	if !strings.HasPrefix(text, "0") {
		return 0
	}
	return parseOctalMode(text, isFolder)
}

func parseOctalMode(text string, _ bool) uint32 { return ifStorable(modeIn(text, 8)) }

// parseDecimalMode tells 41471, which is any link, from 41777, which is a sticky folder in octal.
func parseDecimalMode(text string, isFolder bool) uint32 {
	const specialBits = 0o7000
	mode := modeIn(text, 10)
	switch fileType := mode & entry.ModeType; {
	case mode == 0, strings.HasPrefix(text, "0"), fileType == entry.ModeLink && mode&specialBits != 0:
		return 0
	case fileType == 0 && isFolder:
		return entry.ModeDir | mode // s3fs 1.90 leaves the type out until a folder's first chmod
	}
	return ifStorable(mode)
}

// parsePermissions is for octal that may lack a type.
func parsePermissions(text string, isFolder bool) uint32 {
	mode := modeIn(text, 8)
	switch {
	case mode == 0, mode&entry.ModeType != 0:
		return ifStorable(mode)
	case isFolder:
		return entry.ModeDir | mode
	}
	return entry.ModeFile | mode
}

// parseSeconds reads seconds since 1970, with or without a fraction.
func parseSeconds(text string) (entry.Time, bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	sec, secErr := strconv.ParseInt(whole, 10, 64)
	nsec, nsecErr := strconv.ParseUint((fraction + "000000000")[:9], 10, 30)
	if strings.HasPrefix(whole, "-") && nsec > 0 {
		sec, nsec = sec-1, 1e9-nsec
	}
	return entry.Time{Sec: sec, Nsec: int32(nsec)}, secErr == nil && nsecErr == nil
}

// parseMcTime reads SECONDS or SECONDS#NANOSECONDS.
func parseMcTime(text string) (entry.Time, bool) {
	seconds, nanoseconds, _ := strings.Cut(text, "#")
	sec, secErr := strconv.ParseInt(seconds, 10, 64)
	nsec, nsecErr := strconv.ParseUint("0"+nanoseconds, 10, 30)
	return entry.Time{Sec: sec, Nsec: int32(nsec)}, secErr == nil && nsecErr == nil && nsec < 1e9
}

// parseDataSyncTime reads nanoseconds since 1970 if it ends in ns, and else milliseconds.
func parseDataSyncTime(text string) (entry.Time, bool) {
	number, inNanoseconds := strings.CutSuffix(text, "ns")
	count, err := strconv.ParseInt(number, 10, 64)
	if inNanoseconds {
		return entry.TimeOf(time.Unix(0, count)), err == nil
	}
	return entry.TimeOf(time.UnixMilli(count)), err == nil
}
