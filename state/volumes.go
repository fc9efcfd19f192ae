package state

import (
	"database/sql"

	"sync-agent/state/entry"
)

// Volumes returns the source's file systems as they were first seen, by their top directories.
func (r *Reader) Volumes() (map[entry.Path]entry.Volume, error) { return volumes[entry.Path](r, false) }

// DestinationVolumes returns the file systems of a destination directory, by their mount points.
func (r *Reader) DestinationVolumes() (map[string]entry.Volume, error) {
	return volumes[string](r, true)
}

// volumes tells the two apart by their paths, since only a mount point is absolute.
func volumes[Top ~string](r *Reader, absolute bool) (map[Top]entry.Volume, error) {
	volumes := map[Top]entry.Volume{}
	_, err := collect(r, func(rows *sql.Rows) (top Top, err error) {
		var volume entry.Volume
		var inode int64
		err = rows.Scan(&top, &volume.FileSystem, &inode, &volume.Mounted)
		volume.Inode = uint64(inode)
		volumes[top] = volume
		return top, err
	}, "SELECT path, file_system, inode, mounted FROM volumes WHERE (substr(path, 1, 1) IS CAST('/' AS BLOB)) = ?", absolute)
	return volumes, err
}

func (db *DB) SaveDestinationVolume(point string, volume entry.Volume) error {
	return db.SaveVolume(entry.Path(point), volume)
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
