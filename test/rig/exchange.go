package rig

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"sync-agent/test/rig/s3server"
)

// Action is what a rule does to a request. It may pass the request on with x.Next, and returns the reply
// for the client, or nil to cut the connection.
type Action func(x *Exchange) *Reply

// Exchange is a request on its way through a proxy.
type Exchange struct {
	Request

	proxy   *Proxy
	entry   *Request
	http    *http.Request
	actions []Action
}

// Reply is an answer on its way to the client.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	interrupt func() // if set, runs after half of the body, and the rest is never sent
}

// Next runs the remaining actions and then asks the server. It returns nil if there is no reply.
func (x *Exchange) Next() *Reply {
	if len(x.actions) == 0 {
		return x.forward()
	}
	action := x.actions[0]
	x.actions = x.actions[1:]
	return action(x)
}

// editBody passes the request's body through edit, and reports whether all of it came.
func (x *Exchange) editBody(edit func([]byte)) bool {
	body, err := io.ReadAll(x.http.Body)
	if err != nil {
		return false
	}
	edit(body)
	x.http.Body = io.NopCloser(bytes.NewReader(body))
	x.http.ContentLength = int64(len(body))
	return true
}

// Body is that of the request, which can still be passed on. It is nil unless all of it came.
func (x *Exchange) Body() (content []byte) {
	x.editBody(func(body []byte) { content = body })
	return content
}

func (x *Exchange) receiveBody() bool { return x.editBody(func([]byte) {}) }

// seaweedFSTries allows for its 500 to a new bucket's first writes, when a busy machine takes over 10 s to make the volumes.
// No test has asked for that fault, and the client's retry would upset each rule and check that counts requests.
const seaweedFSTries = 4

// forward delivers a request even if its sender has died meanwhile, like a real network.
func (x *Exchange) forward() *Reply {
	body, err := io.ReadAll(x.http.Body)
	if err != nil {
		return nil
	}
	isSeaweedFS := x.proxy.Provider() == s3server.SeaweedFS.Provider()
	for try := 1; ; try++ {
		reply := x.askServer(body)
		if reply == nil || reply.Status != http.StatusInternalServerError || !isSeaweedFS || try == seaweedFSTries {
			return reply
		}
	}
}

// askServer keeps the Host header and the path's spelling, which are signed.
func (x *Exchange) askServer(content []byte) *Reply {
	out := x.http.Clone(x.proxy.t.Context())
	out.RequestURI = ""
	out.URL.Scheme, out.URL.Host, _ = strings.Cut(x.proxy.upstream.Endpoint(), "://")
	out.Header.Del("Expect")
	out.Body = io.NopCloser(bytes.NewReader(content))
	out.ContentLength = int64(len(content))
	if out.ContentLength == 0 {
		out.Body = http.NoBody
	}
	response, err := x.proxy.transport.RoundTrip(out)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil
	}
	x.proxy.mu.Lock()
	x.entry.ServerStatus = response.StatusCode
	x.proxy.mu.Unlock()
	response.Header.Del("Connection")
	return &Reply{Status: response.StatusCode, Header: response.Header, Body: body}
}

// testEnded is closed just before the test's cleanup.
func (x *Exchange) testEnded() <-chan struct{} { return x.proxy.t.Context().Done() }

func (r *Reply) send(w http.ResponseWriter, method string) {
	maps.Copy(w.Header(), r.Header)
	if method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.Body)))
	}
	w.WriteHeader(r.Status)
	// A failed write means that the client has gone, as tests often arrange.
	if r.interrupt == nil {
		_, _ = w.Write(r.Body)
		return
	}
	_, _ = w.Write(r.Body[:len(r.Body)/2])
	_ = http.NewResponseController(w).Flush()
	r.interrupt()
	panic(http.ErrAbortHandler)
}
