package state

import (
	"sync"

	"sync-agent/state/entry"
)

// intents gathers the notes of many workers into one commit.
type intents struct {
	mu      sync.Mutex
	open    *intentBatch
	writing sync.Mutex
}

type intentBatch struct {
	keys    map[int64]entry.Key // by task ID
	written bool
	err     error
}

// Intend notes, before a write, which key a task is about to write. If the write
// lands and is never recorded, the task's next worker knows to look there.
func (db *DB) Intend(task *Task, key entry.Key) error {
	in := &db.intents
	in.mu.Lock()
	if in.open == nil {
		in.open = &intentBatch{keys: map[int64]entry.Key{}}
	}
	batch := in.open
	batch.keys[task.ID] = key
	in.mu.Unlock()

	in.writing.Lock()
	defer in.writing.Unlock()
	if !batch.written {
		in.mu.Lock()
		in.open = nil
		in.mu.Unlock()
		batch.written, batch.err = true, db.write(func(t *tx) {
			for id, key := range batch.keys {
				t.exec("UPDATE queue SET tried = ? WHERE id = ?", []byte(key), id)
			}
		})
	}
	return batch.err
}
