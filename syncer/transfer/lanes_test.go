package transfer

import (
	"bytes"
	"crypto/md5"
	"math/rand/v2"
	"sync"
	"testing"

	md5simd "github.com/minio/md5-simd"
)

func TestReusedLanesGivePlainMD5sAndStayFew(t *testing.T) {
	const hashers = 20
	l := &lanes{server: md5simd.NewServer()}
	defer l.server.Close()
	var group sync.WaitGroup
	for seed := range hashers {
		group.Go(func() {
			random := rand.NewChaCha8([32]byte{byte(seed)})
			for range 10 {
				part := make([]byte, random.Uint64()%200_000)
				_, _ = random.Read(part)
				lane := l.take()
				lane.Write(part)
				if want := md5.Sum(part); !bytes.Equal(lane.Sum(nil), want[:]) {
					t.Errorf("%d bytes have the wrong MD5", len(part))
				}
				l.giveBack(lane)
			}
		})
	}
	group.Wait()
	if len(l.idle) > hashers {
		t.Errorf("%d hashers have made %d lanes", hashers, len(l.idle))
	}
}
