package localfs

import (
	"bytes"
	"encoding/hex"
	"io"
	"os"
)

// bootSectors says how each kind of boot sector is known, and where it has the volume's serial number.
var bootSectors = []struct {
	signature                         string
	signatureAt, serialAt, serialSize int
}{
	{"EXFAT   ", 3, 100, 4},
	{"NTFS    ", 3, 72, 8},
	{"FAT32   ", 82, 67, 4},
	{"FAT1", 54, 39, 4},
}

// serialNumber is the one that a disk got when it was formatted. It is empty if it cannot be read.
func serialNumber(device string) string {
	if device == "/dev/fuse" {
		return ""
	}
	disk, err := os.Open(device)
	if err != nil {
		return ""
	}
	defer disk.Close()
	sector := make([]byte, 512)
	if _, err := io.ReadFull(disk, sector); err != nil {
		return ""
	}
	for _, kind := range bootSectors {
		if bytes.HasPrefix(sector[kind.signatureAt:], []byte(kind.signature)) {
			return hex.EncodeToString(sector[kind.serialAt:][:kind.serialSize])
		}
	}
	return ""
}
