package pace

import "context"

type mark int

const (
	urgentMark mark = iota
	impatientMark
	receivingMark
	oneTryMark
	relayedMark
)

// Urgent marks requests that go ahead of those waiting: a fresh change's, say.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentMark, true) }

// Impatient marks requests that someone is waiting for. They get a few quick
// tries, never sit out an outage, and pass shut gates.
func Impatient(ctx context.Context) context.Context {
	return context.WithValue(ctx, impatientMark, true)
}

// Receiving marks requests that fetch bytes, also from an endpoint whose Flow is the other way.
func Receiving(ctx context.Context) context.Context {
	return context.WithValue(ctx, receivingMark, true)
}

// OneTry marks a request that is not repeated, since its caller has another way.
func OneTry(ctx context.Context) context.Context { return context.WithValue(ctx, oneTryMark, true) }

// Relayed marks a request whose body is arriving from another endpoint, and so can neither
// be sent again nor be kept waiting. It passes shut gates, and fails at once in an outage.
func Relayed(ctx context.Context) context.Context {
	return context.WithValue(OneTry(ctx), relayedMark, true)
}

func isOneTry(ctx context.Context) bool    { return ctx.Value(oneTryMark) != nil }
func isRelayed(ctx context.Context) bool   { return ctx.Value(relayedMark) != nil }
func isReceiving(ctx context.Context) bool { return ctx.Value(receivingMark) != nil }
func IsUrgent(ctx context.Context) bool    { return ctx.Value(urgentMark) != nil }
func isImpatient(ctx context.Context) bool { return ctx.Value(impatientMark) != nil }
