package s3

import (
	"cmp"
	"net/http"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

const (
	classHeader  = "X-Amz-Storage-Class"
	kmsKeyHeader = encryptionHeader + "-Aws-Kms-Key-Id"

	standardClass = "STANDARD"
)

// storageOf leaves out what every object has without being asked.
func (b *Bucket) storageOf(header http.Header) store.Storage {
	storage := store.Storage{Class: header.Get(classHeader), Encryption: header.Get(encryptionHeader), KMSKeyID: header.Get(kmsKeyHeader)}
	if storage.Class == standardClass {
		storage.Class = ""
	}
	if b.provider.isAmazon() && !storage.UsesKMS() {
		storage.Encryption = "" // to ask for it would overrule a bucket's key
	}
	return storage
}

// CheckStorageClass fails if the provider is known not to have the class.
func (b *Bucket) CheckStorageClass(class string) error {
	_, err := b.provider.storageClass(class)
	return err
}

// settleStorage leaves in the metadata only what the write asks for in place of the job's settings.
// A rule's class beats those, and they beat what the object had, unless it is being set aside.
func (b *Bucket) settleStorage(key entry.Key, meta *store.Meta) error {
	storage := &meta.Storage
	if *storage == (store.Storage{}) {
		return nil
	}
	isSetAside := key.Reserved() && !storage.Imported
	if b.opts.ServerSideEncryption != "" && !isSetAside {
		*storage = store.Storage{Class: storage.Class, Imported: storage.Imported}
	}
	own, err := b.provider.storageClass(storage.Class)
	switch {
	case key.InCatalog():
		storage.Class = ""
	case storage.Class == "", isSetAside:
	case meta.IsGiven(store.ClassName):
		storage.Class = own
		return err
	case b.opts.StorageClass != "":
		storage.Class = ""
	case !storage.Imported:
	case err != nil, isArchiveClass(storage.Class): // whoever thaws an object to copy it means to read the copy
		removeClass(meta)
	default:
		storage.Class = own
	}
	return nil
}

// storageFor is what a write asks for. A catalog stays in the standard class, where it can be read at once.
func (b *Bucket) storageFor(target store.Target) store.Storage {
	storage := target.Meta.Storage
	if !target.Key.InCatalog() {
		storage.Class = cmp.Or(storage.Class, b.opts.StorageClass)
	}
	if storage.Encryption == "" {
		storage.Encryption = b.opts.ServerSideEncryption
		storage.KMSKeyID = b.opts.KMSKeyID
	}
	return storage
}
