package state

import (
	"database/sql"
	"sync/atomic"
)

// Batches is a scratch table of byte strings. It is much cheaper to fill than Groups, and cannot be searched.
type Batches struct {
	scratch *Reader
	count   atomic.Int64
}

func NewBatches() (*Batches, error) {
	scratch, err := newScratch("batches (number INTEGER PRIMARY KEY, bytes BLOB)")
	if err != nil {
		return nil, err
	}
	return &Batches{scratch: scratch}, nil
}

func (b *Batches) Close() error { return b.scratch.Close() }

func (b *Batches) Add(batch []byte) error {
	_, err := b.scratch.insertInto("batches", "(?, ?)", []any{b.count.Add(1), batch})
	return err
}

// Each holds one batch at a time.
func (b *Batches) Each(visit func(batch []byte) error) error {
	scan := func(rows *sql.Rows) (batch []byte, err error) {
		err = rows.Scan(&batch)
		return batch, err
	}
	for number := range b.count.Load() {
		batch, err := first(b.scratch, scan, "SELECT bytes FROM batches WHERE number = ?", number+1)
		if batch == nil {
			return err
		}
		if err := visit(*batch); err != nil {
			return err
		}
	}
	return nil
}
