package transfer

import (
	"hash"
	"sync"

	md5simd "github.com/minio/md5-simd"
)

// lanes hash many parts side by side with vector instructions. One MD5 alone cannot be
// sped up, and is slower than a fast link. They are reused and never closed, since the
// library's server goes on polling every lane that it has ever had.
type lanes struct {
	server md5simd.Server
	mu     sync.Mutex
	idle   []hash.Hash
}

var md5Lanes = sync.OnceValue(func() *lanes { return &lanes{server: md5simd.NewServer()} })

func (l *lanes) take() hash.Hash {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return l.server.NewHash()
	}
	last := len(l.idle) - 1
	lane := l.idle[last]
	l.idle = l.idle[:last]
	return lane
}

func (l *lanes) giveBack(lane hash.Hash) {
	// A reset does not wake the server. Without a sum between them, three fill the lane's queue, and the next write hangs.
	lane.Sum(nil)
	lane.Reset()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, lane)
}
