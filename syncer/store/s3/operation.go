package s3

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"sync-agent/syncer/store"
)

// operation is one call to the server, over all its tries.
type operation struct {
	key  string // with the prefix; empty for the bucket itself
	size int64  // the bytes of an object that it sends or fetches

	condition store.Condition
	// forced has the condition sent even to a server that is thought not to take it.
	forced bool
	// sendsCondition is settled once for each try. Another request may meanwhile learn that the server takes none.
	sendsCondition bool
	// otherIfMatch has If-Match in the spelling that the profile does not have.
	otherIfMatch bool
	copies       bool
	source       store.Terms // of the bucket that it copies from
	// owner, if set, is expected in place of the remote's. An empty one allows any.
	owner *string

	// completes is set if it ends a multipart upload.
	completes bool

	// roots are set if a good reply is a document. The name of its root element ends in one of them.
	roots []string
	// vet tells whether any other good reply is the store's own.
	vet func(context.Context, *reply) (own bool, err error)
	// streams is set if a good reply's body is an object's bytes.
	streams bool
	// send builds a request, by hand or with the SDK, and passes it to exchange.
	send func(context.Context, *route) error

	text textSigning

	tries int
	// recodedReplies counts those of this try that did not have the object's stored bytes.
	recodedReplies int
	reply          *reply // the last good one
	etag           string // with which the server acknowledged a write
	// mayBeRepeat is set if the server may have acknowledged a completion without doing it.
	mayBeRepeat bool
}

func (op *operation) readsObject(request *http.Request) bool {
	return op.streams || request.Method == http.MethodHead
}

// do runs an operation under the endpoint's limits and retry policy.
func (b *Bucket) do(ctx context.Context, op *operation) error {
	return b.opts.Pace.Do(ctx, op.size, func() error { return b.try(ctx, op) })
}

// try makes one attempt. A request that only serves another's attempt uses it too:
// under do, it would wait for a slot that its own caller holds.
func (b *Bucket) try(ctx context.Context, op *operation) error {
	op.tries++
	op.sendsCondition = op.forced || b.takesCondition(op.condition)
	if err := b.emulateCondition(ctx, op); err != nil {
		return err
	}
	op.otherIfMatch = b.learned.otherIfMatch.Load()
	for op.recodedReplies = 0; ; op.recodedReplies++ {
		err := op.send(ctx, b.route.Load())
		switch {
		case err != nil && b.mayBeMisspelled(op, err):
			return b.tryOtherSpelling(ctx, op, err)
		case !errors.Is(err, errRecoded):
			return err
		}
	}
}

// then has the outcome of each try pass through judge.
func (op *operation) then(judge func(context.Context, error) error) *operation {
	send := op.send
	op.send = func(ctx context.Context, via *route) error { return judge(ctx, send(ctx, via)) }
	return op
}

// exchange signs and sends a request. It calls read only with a good reply that is the store's own.
func (b *Bucket) exchange(op *operation, via *route, request *http.Request, read func(*reply) error) error {
	ctx := request.Context()
	if request.Method != http.MethodGet {
		b.learned.probed.Store(nil)
	}
	if op.sendsCondition {
		b.setCondition(request.Header, op)
	}
	b.addAccountHeaders(op, request.Header)
	b.provider.spellKMS(request.Header)
	unfolded := b.prepareText(&op.text, request.Header)
	if err := b.sign(request, via); err != nil {
		return err
	}
	maps.Copy(request.Header, unfolded)
	b.addUnsignedHeaders(op, request)

	if b.opts.Forecast != nil {
		defer b.countRead(op, request, time.Now())
	}
	// Not through an http.Client: a redirect must never carry a signed request elsewhere.
	response, err := b.transport.RoundTrip(request)
	if err != nil {
		return networkFailure(err)
	}
	defer response.Body.Close()
	r, err := readReply(op, request, response)
	if err != nil {
		return err
	}
	own, err := b.isOwn(ctx, op, r)
	if err != nil {
		return err
	}
	if !own {
		return foreignFailure(op, r)
	}
	b.learnSoftware(r)
	if r.refuses() {
		return b.refusal(ctx, op, via, r)
	}
	if op.readsObject(request) {
		b.learned.readsDenied.Store(false)
		if err := b.provider.checkStoredForm(op, r); err != nil {
			return err
		}
	}
	if r.writtenVersion() != "" {
		b.learned.hasVersions.Store(true)
	}
	op.reply = r
	return read(r)
}

// sign uses the time and the keys of now, so it is done anew for each try.
func (b *Bucket) sign(request *http.Request, via *route) error {
	if b.opts.Anonymous {
		return nil
	}
	ctx := request.Context()
	keys, err := b.credentials.get(ctx)
	if err != nil {
		return err
	}
	// Like the AWS CLI, this leaves the length unsigned. A fifteenth header would make the signer grow its map.
	length := request.ContentLength
	request.ContentLength = 0
	defer func() { request.ContentLength = length }()

	payloadHash := request.Header.Get(payloadHashHeader)
	if err := b.signer.SignHTTP(ctx, keys, request, payloadHash, "s3", via.region, b.serverTime(time.Now())); err != nil {
		return fmt.Errorf("sign the request: %w", err)
	}
	return nil
}

// serverTime is what the server's clock showed at a moment of this machine's.
func (b *Bucket) serverTime(moment time.Time) time.Time {
	return moment.Add(time.Duration(b.learned.clockOffset.Load()))
}

// addUnsignedHeaders adds those that proxies and Google's front end rewrite.
func (b *Bucket) addUnsignedHeaders(op *operation, request *http.Request) {
	request.Header["User-Agent"] = []string{"sync-agent"}
	if encoding := b.provider.acceptedEncoding(op); encoding != "" && op.readsObject(request) {
		request.Header["Accept-Encoding"] = []string{encoding}
	}
	if op.tries > 1 && request.ContentLength > 64*kib {
		// A server that refuses early may hang up on the body before we read why.
		request.Header["Expect"] = []string{"100-continue"}
	}
}
