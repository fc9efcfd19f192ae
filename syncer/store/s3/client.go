package s3

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// sdkClient serves every bucket, and is made on first use: many runs never need it.
// It neither signs nor retries, since exchange and pace.Endpoint do so for all requests.
var sdkClient = sync.OnceValue(func() *sdk.Client {
	return sdk.New(sdk.Options{
		Credentials: aws.AnonymousCredentials{},
		Retryer:     aws.NopRetryer{},
		// Most providers refuse the checksums that the SDK adds unasked.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
})

type sdkOption = func(*sdk.Options)

// sdkCall is a call of the SDK's client.
type sdkCall[In, Out any] struct {
	method  func(*sdk.Client, context.Context, *In, ...sdkOption) (*Out, error)
	input   *In
	options []sdkOption
	read    func(*Out) error // may be nil
}

// bySDK has op make the call.
func bySDK[In, Out any](b *Bucket, op *operation, call sdkCall[In, Out]) *operation {
	op.send = func(ctx context.Context, via *route) error {
		sender := &sdkSender{bucket: b, op: op, via: via}
		options := append([]sdkOption{sender.install}, call.options...)
		output, err := call.method(sdkClient(), ctx, call.input, options...)
		switch {
		case sender.err != nil:
			return sender.err
		case err != nil && sender.answered:
			return unreadableReply(err)
		case err != nil, call.read == nil:
			return err
		}
		return call.read(output)
	}
	return op
}

// sdkSender is the SDK's HTTP client for one try.
type sdkSender struct {
	bucket *Bucket
	op     *operation
	via    *route

	answered bool
	err      error // as exchange gave it, without the SDK's wrapping
}

func (s *sdkSender) install(options *sdk.Options) {
	options.HTTPClient = s
	options.EndpointResolverV2 = s.via
}

func (s *sdkSender) Do(request *http.Request) (response *http.Response, err error) {
	removeSDKExtras(request)
	s.err = s.bucket.exchange(s.op, s.via, request, func(r *reply) error {
		document := maskIllegal(r.text)
		response = &http.Response{
			StatusCode:    r.status,
			Header:        r.header,
			ContentLength: int64(len(document)),
			Body:          io.NopCloser(bytes.NewReader(document)),
		}
		return nil
	})
	s.answered = s.err == nil
	return response, s.err
}

// removeSDKExtras takes out what no server needs. Google refuses x-id, and a signed Accept-Encoding.
func removeSDKExtras(request *http.Request) {
	query := request.URL.Query()
	query.Del("x-id")
	request.URL.RawQuery = encodeQuery(query)
	for _, name := range []string{"Accept-Encoding", "Amz-Sdk-Invocation-Id", "Amz-Sdk-Request"} {
		request.Header.Del(name)
	}
}

// withContentMD5 adds the checksum of a request's document.
func withContentMD5(options *sdk.Options) {
	options.APIOptions = append(options.APIOptions, smithyhttp.AddContentChecksumMiddleware)
}

// withElementRenamed gives an element of a request's document a vendor's name.
func withElementRenamed(name, vendors string) sdkOption {
	rename := func(ctx context.Context, in middleware.SerializeInput, next middleware.SerializeHandler) (
		middleware.SerializeOutput, middleware.Metadata, error,
	) {
		request := in.Request.(*smithyhttp.Request)
		document, err := io.ReadAll(request.GetStream())
		if err != nil {
			return middleware.SerializeOutput{}, middleware.Metadata{}, err
		}
		document = bytes.ReplaceAll(document, []byte(name+">"), []byte(vendors+">"))
		request.ContentLength = int64(len(document))
		in.Request, err = request.SetStream(bytes.NewReader(document))
		if err != nil {
			return middleware.SerializeOutput{}, middleware.Metadata{}, err
		}
		return next.HandleSerialize(ctx, in)
	}
	return func(options *sdk.Options) {
		options.APIOptions = append(options.APIOptions, func(stack *middleware.Stack) error {
			return stack.Serialize.Add(middleware.SerializeMiddlewareFunc("RenameElement", rename), middleware.After)
		})
	}
}

// optional leaves an empty value out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
