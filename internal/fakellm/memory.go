package fakellm

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
)

// Memory returns a transport that takes every request to a handler without a socket. It serves as an
// [llm.Endpoint]'s Transport.
func Memory(h http.Handler) http.RoundTripper {
	// A pipe has no buffer, so a handler that answered before the request was read would break the client's write.
	whole := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			h.ServeHTTP(w, r)
		}
	})
	return &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go func() { _ = http.Serve(&pipeListener{Conn: server}, whole) }() // it returns once the connection is being served
		return client, nil
	}}
}

// A pipeListener accepts one connection, and leaves it open.
type pipeListener struct {
	net.Conn
	accepted bool
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.Conn, nil
}

func (l *pipeListener) Addr() net.Addr { return l.LocalAddr() }

func (l *pipeListener) Close() error { return nil }
