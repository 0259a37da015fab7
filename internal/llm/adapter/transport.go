package adapter

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/llm"
)

// IdleTimeout is how long a provider may stay silent. Models reason for minutes
// without sending a byte.
const IdleTimeout = 5 * time.Minute

// maxDocument bounds a response that is not a stream.
const maxDocument = 32 << 20

// HTTPClient returns the client for an SDK to use. It follows no redirect away from the endpoint, gives up when
// nothing has arrived for the length of the timeout, and turns every form of error response into a [*Failure].
func HTTPClient(e llm.Endpoint, timeout time.Duration) *http.Client {
	next := cmp.Or(e.Transport, http.DefaultTransport)
	return &http.Client{Transport: transport{next, timeout}, CheckRedirect: sameOrigin}
}

func sameOrigin(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; req.URL.Scheme != first.Scheme || req.URL.Host != first.Host || len(via) > 5 {
		return &Failure{
			Code:    wrongAddress,
			Message: fmt.Sprintf("it redirects to %s://%s, where the key is not sent", req.URL.Scheme, req.URL.Host),
		}
	}
	return nil
}

type transport struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &watchedBody{ctx: ctx, cancel: cancel, timeout: t.timeout}
	body.timer = time.AfterFunc(t.timeout, func() { cancel(fmt.Errorf("nothing arrived for %s", t.timeout)) })
	res, err := t.next.RoundTrip(req.WithContext(ctx))
	body.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, body.explain(err)
	}
	body.ReadCloser = res.Body
	res.Body = body
	if err := inspect(res); err != nil {
		return nil, err
	}
	return res, nil
}

// inspect returns the failure that a response holds, whatever its status says.
func inspect(res *http.Response) error {
	kind := res.Header.Get("Content-Type")
	page := strings.HasPrefix(kind, "text/html") && res.StatusCode == http.StatusOK
	document := strings.HasPrefix(kind, "application/json") && !strings.HasPrefix(kind, "application/jsonl")
	if res.StatusCode < http.StatusBadRequest && !page && !document {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(res.Body, maxDocument))
	res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(data))
	switch {
	case page:
		return &Failure{Code: wrongAddress, Message: "it answers with a web page"}
	case res.StatusCode < http.StatusBadRequest && !HoldsError(gjson.ParseBytes(data)):
		return err
	}
	f := ParseFailure(string(data))
	if res.StatusCode >= http.StatusBadRequest {
		f.Status = res.StatusCode
	}
	f.RetryAfter = retryAfter(res.Header)
	return f
}

func retryAfter(h http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return max(0, time.Duration(ms*float64(time.Millisecond)))
	}
	if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return max(0, time.Duration(s*float64(time.Second)))
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// A watchedBody cancels its request when a read waits too long. The time that
// the reader spends between reads does not count.
type watchedBody struct {
	io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	n, err := b.ReadCloser.Read(p)
	b.timer.Stop()
	return n, b.explain(err)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

func (b *watchedBody) explain(err error) error {
	if err != nil && b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return err
}
