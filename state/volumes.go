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

func volumes[Top ~string](r *Reader, absolute bool) (map[Top]entry.Volume, error) {
	volumes := map[Top]entry.Volume{}
	_, err := collect(r, func(rows *sql.Rows) (top Top, err error) {
		var volume entry.Volume
		var inode int64
		err = rows.Scan(&top, &volume.FileSystem, &inode, &volume.Mounted, &volume.Lineage.Origin, &volume.Lineage.Generation,
			&volume.Name, &volume.Target)
		volume.Inode = uint64(inode)
		volumes[top] = volume
		return top, err
	}, "SELECT path, file_system, inode, mounted, origin, generation, name, target FROM volumes WHERE "+isMountPoint+" = ?", absolute)
	return volumes, err
}

// SaveDestinationVolume is SaveVolume for a mount point. A new file system may fold
// names though the others did not, so that is found out again.
func (db *DB) SaveDestinationVolume(point string, volume entry.Volume) error {
	if err := db.SaveVolume(entry.Path(point), volume); err != nil {
		return err
	}
	var stillTrue entry.Folding
	known := db.Folding()
	if known.Case == entry.Yes {
		stillTrue.Case = entry.Yes
	}
	if known.Unicode == entry.Yes {
		stillTrue.Unicode = entry.Yes
	}
	if stillTrue == known {
		return nil
	}
	return db.SaveFolding(stillTrue)
}

// ForgetDestinationVolumes forgets how they fold names too.
func (db *DB) ForgetDestinationVolumes() error {
	err := db.write(func(t *tx) { t.exec("DELETE FROM volumes WHERE " + isMountPoint) })
	if err != nil {
		return err
	}
	return db.SaveFolding(entry.Folding{})
}

// isMountPoint tells the destination's volumes from the source's, whose paths are relative.
const isMountPoint = "(substr(path, 1, 1) IS CAST('/' AS BLOB))"

// SaveVolume records what is at top. The zero volume forgets it.
func (db *DB) SaveVolume(top entry.Path, volume entry.Volume) error {
	return db.write(func(t *tx) {
		t.exec("DELETE FROM volumes WHERE path = ?", []byte(top))
		if volume != (entry.Volume{}) {
			t.exec("INSERT INTO volumes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
				[]byte(top), volume.FileSystem, int64(volume.Inode), volume.Mounted, volume.Lineage.Origin, volume.Lineage.Generation,
				volume.Name, volume.Target)
		}
	})
}
