package pace

import "context"

type mark int

const (
	urgentMark mark = iota
	impatientMark
)

// Urgent marks requests that go ahead of those waiting: a fresh change's, say.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentMark, true) }

// Impatient marks requests that someone is waiting for. They get a few quick
// tries, never sit out an outage, and pass shut gates.
func Impatient(ctx context.Context) context.Context {
	return context.WithValue(ctx, impatientMark, true)
}

func IsUrgent(ctx context.Context) bool    { return ctx.Value(urgentMark) != nil }
func isImpatient(ctx context.Context) bool { return ctx.Value(impatientMark) != nil }
