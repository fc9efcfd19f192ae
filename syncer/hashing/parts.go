package hashing

const MiB = 1 << 20

// DefaultPartSize is the part size of all but very large files.
const DefaultPartSize = 8 * MiB

// AutomaticPartSize grows with the file, up to 64 MiB, to keep its record short.
func AutomaticPartSize(fileSize int64) int64 {
	return min(RoundUp(CountParts(fileSize, 1024), DefaultPartSize), 64*MiB)
}

// SmallestPartSize is the least whole number of MiB that fits the size into so many parts.
func SmallestPartSize(size, parts int64) int64 { return RoundUp(CountParts(size, parts), MiB) }

func CountParts(size, partSize int64) int64 { return (size + partSize - 1) / partSize }

func RoundUp(n, to int64) int64 { return CountParts(n, to) * to }
