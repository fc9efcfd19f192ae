package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// Volumes returns the source's file systems as they were first seen, by their top directories.
func (r *Reader) Volumes() (map[entry.Path]entry.Volume, error) {
	volumes := map[entry.Path]entry.Volume{}
	_, err := collect(r, func(rows *sql.Rows) (top entry.Path, err error) {
		var volume entry.Volume
		var inode int64
		err = rows.Scan(&top, &volume.FileSystem, &inode, &volume.Mounted)
		volume.Inode = uint64(inode)
		volumes[top] = volume
		return top, err
	}, "SELECT path, file_system, inode, mounted FROM volumes")
	return volumes, err
}

// SaveVolume records what is at top. The zero volume forgets it.
func (db *DB) SaveVolume(top entry.Path, volume entry.Volume) error {
	return db.write(func(t *tx) {
		t.exec("DELETE FROM volumes WHERE path = ?", []byte(top))
		if volume != (entry.Volume{}) {
			t.exec("INSERT INTO volumes VALUES (?, ?, ?, ?)", []byte(top), volume.FileSystem, int64(volume.Inode), volume.Mounted)
		}
	})
}
