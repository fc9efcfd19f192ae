package catalog

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"sync-agent/state/entry"
)

var compressor = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, // the options are valid
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2*blockBytes), zstd.WithEncoderCRC(false))
	return encoder
})

// segmentWriter takes changes in the order of their places, and the newest of a key first.
type segmentWriter struct {
	to      io.Writer
	blocks  []block
	changes int64

	open, compressed []byte
	last             entry.PackedChange
}

func (w *segmentWriter) add(change entry.PackedChange) error {
	w.open = change.AppendTo(w.open)
	w.last = change
	w.changes++
	if len(w.open) < blockBytes {
		return nil
	}
	return w.endBlock()
}

func (w *segmentWriter) endBlock() error {
	if len(w.open) == 0 {
		return nil
	}
	w.compressed = compressor().EncodeAll(w.open, w.compressed[:0])
	w.open = w.open[:0]
	w.blocks = append(w.blocks, block{Last: entry.Key(w.last.Key()), Size: int64(len(w.compressed)), Sum: xxh3.Hash(w.compressed)})
	_, err := w.to.Write(w.compressed)
	return err
}

func (w *segmentWriter) end(header Header) error {
	if err := w.endBlock(); err != nil {
		return err
	}
	text, err := json.Marshal(index{Header: header, Blocks: w.blocks})
	if err != nil {
		return err
	}
	compressed := compressor().EncodeAll(text, nil)
	tail := binary.BigEndian.AppendUint32(compressed, uint32(len(compressed)))
	tail = binary.BigEndian.AppendUint64(tail, xxh3.Hash(compressed))
	tail = binary.BigEndian.AppendUint32(tail, format)
	_, err = w.to.Write(append(tail, magic...))
	return err
}
