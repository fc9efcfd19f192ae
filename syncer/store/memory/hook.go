package memory

import (
	"context"

	"sync-agent/state/entry"
)

// Op names a method of the store's interfaces.
type Op string

const (
	Check       Op = "Check"
	FindFolding Op = "FindFolding"
	List        Op = "List"
	Head        Op = "Head"
	Read        Op = "Read" // also of a content that Open returned
	Put         Op = "Put"
	Copy        Op = "Copy"
	Move        Op = "Move"
	Delete      Op = "Delete"
	Flush       Op = "Flush"
	Finish      Op = "Finish"
	Begin       Op = "Begin"
	PutPart     Op = "PutPart"
	CopyPart    Op = "CopyPart"
	Parts       Op = "Parts"
	Complete    Op = "Complete"
	Abort       Op = "Abort"
	Prune       Op = "Prune"
	Clear       Op = "Clear"
	Respell     Op = "Respell"
	Scan        Op = "Scan"
	Open        Op = "Open"
	HasFolder   Op = "HasFolder"
)

// Call is an operation, as a Hook sees it.
type Call struct {
	Op Op
	// Key is what the operation is about: for Copy the new object, and for Move the old one.
	Key entry.Key
	// Done is false before the operation, and true after it has taken effect.
	Done bool
}

// Hook is called before each operation, and again after it if it succeeded. The operation
// fails with the error that the hook returns. No lock is held, so a hook may use the store.
type Hook func(Call) error

// SetHook replaces the hook. It may be nil.
func (s *Store) SetHook(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// do runs an operation under the store's lock.
func (s *Store) do(ctx context.Context, op Op, key entry.Key, operation func() error) error {
	return s.hooked(ctx, op, key, func() error { return s.locked(operation) })
}

func (s *Store) locked(operation func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return operation()
}

// hooked runs an operation between the two calls of the hook.
func (s *Store) hooked(ctx context.Context, op Op, key entry.Key, operation func() error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := s.callHook(Call{Op: op, Key: key}); err != nil {
		return err
	}
	if err := operation(); err != nil {
		return err
	}
	return s.callHook(Call{Op: op, Key: key, Done: true})
}

func (s *Store) callHook(call Call) error {
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()
	if hook == nil {
		return nil
	}
	return hook(call)
}
