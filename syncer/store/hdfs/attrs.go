package hdfs

import (
	"errors"

	"sync-agent/state/entry"
	"sync-agent/syncer/store"
)

// applyAttrs never gives more access than attrs do. What cannot be set narrows the mode instead. St is the name's status now.
func (s *session) applyAttrs(name string, st *status, attrs entry.Attrs) error {
	permission, err := s.applyOwners(name, st, attrs)
	if err != nil || permission == permissionOf(st) {
		return err
	}
	return s.setPermission(name, permission)
}

// applyOwners returns the permission that goes with the owners that it could set.
func (s *session) applyOwners(name string, st *status, attrs entry.Attrs) (permission uint32, err error) {
	user, group := attrs.Owners.Names()
	hasUser := user == "" || user == st.GetOwner()
	hasGroup := group == "" || group == st.GetGroup()
	if !hasUser {
		err = s.setOwner(name, user, group)
		hasGroup = hasGroup || err == nil
	}
	// Only the superuser can give a file away, but its owner may choose among their own groups.
	if !hasGroup && (err == nil || errors.Is(err, store.ErrDenied)) {
		err = s.setOwner(name, "", group)
		hasGroup = err == nil
	}
	if errors.Is(err, store.ErrDenied) {
		err = nil
	}
	applied := entry.Applied{Group: hasGroup && group != "", ACLs: attrs.Xattrs.ACLs() == ""}
	return attrs.ModeGiven(applied) & permissionBits, err
}
