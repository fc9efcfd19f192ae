package entry

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

// A checkpoint travels to another machine as JSON.
func FuzzCheckpoint(f *testing.F) {
	f.Add("caf\xe9", "\"a\xff", int64(-1), uint64(1<<63))
	f.Fuzz(func(t *testing.T, path, key string, number int64, inode uint64) {
		want := Upload{
			Entry: Entry{Path: Path(path), Size: number, Inode: inode, ModTime: Time{Sec: number}, Attrs: Attrs{Xattrs: PackXattrs(map[string]string{path: key})}},
			Key:   Key(key), ID: "id", Algorithm: CRC64NVME, PartSize: number, Began: time.Unix(1, 2).UTC(),
		}
		var got Upload
		text, err := json.Marshal(want)
		if err == nil {
			err = json.Unmarshal(text, &got)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	})
}
