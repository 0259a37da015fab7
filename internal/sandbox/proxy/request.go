package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
)

func refusal(d Destination) error { return fmt.Errorf("%s is %w", d, ErrRefused) }

// quiet is the log of the HTTP server. The command is told of each failure.
var quiet = log.New(io.Discard, "", 0)

// Serve makes the proxy a box's HTTP proxy. It takes the listener's connections in the background, until [Proxy.Close].
func (p *Proxy) Serve(listener net.Listener) {
	p.transport.DisableCompression = true // a command gets what it asked for
	p.transport.DisableKeepAlives = false
	server := &http.Server{ErrorLog: quiet, Handler: p.handler()}
	context.AfterFunc(p.ctx, func() {
		_ = server.Close() // nobody is left to tell
		p.transport.CloseIdleConnections()
	})
	go server.Serve(requestListener{listener, p}) //nolint:errcheck // it ends with Close
}

func (p *Proxy) handler() http.HandlerFunc {
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     p,
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  complain,
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			forward.ServeHTTP(w, r)
		} else if err := p.tunnel(w, r); err != nil {
			complain(w, r, err)
		}
	}
}

func complain(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, ErrRefused) {
		status = http.StatusForbidden
	}
	http.Error(w, "bungyo's sandbox: "+err.Error(), status)
}

// admitted returns the target that a request names, if that may be connected to.
func (p *Proxy) admitted(authority string) (target, error) {
	d, err := Parse(authority)
	switch {
	case err != nil || d.Port == 0:
		return target{}, fmt.Errorf("%q is not a host and a port", authority)
	case !p.Admit(d):
		return target{}, refusal(d)
	}
	return target{Destination: d}, nil
}

// routeKey is the context key of a request's route.
type routeKey struct{}

// RoundTrip makes a request, a command's or bungyo's own, if its host is allowed. It follows no redirect.
func (p *Proxy) RoundTrip(r *http.Request) (*http.Response, error) {
	to, err := p.admitted(r.URL.Scheme + "://" + r.URL.Host)
	if err != nil {
		return nil, err
	}
	route, err := p.route(r.Context(), to, r.URL.Scheme)
	if err != nil {
		return nil, err
	}
	return p.transport.RoundTrip(r.WithContext(context.WithValue(r.Context(), routeKey{}, route)))
}

// newTransport returns one that follows a request's route: to the user's proxy, or else to the addresses that were checked.
func newTransport() *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true,
		Proxy:             func(r *http.Request) (*url.URL, error) { return r.Context().Value(routeKey{}).(route).upstream, nil },
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			if r := ctx.Value(routeKey{}).(route); r.upstream == nil {
				return dialFirst(ctx, r.addresses)
			}
			return dialFirst(ctx, []string{address})
		},
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) error {
	to, err := p.admitted(r.URL.Host)
	if err != nil {
		return err
	}
	server, err := p.dial(r.Context(), to)
	if err != nil {
		return err
	}
	defer server.Close()
	command, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	p.sending.Add(1)
	_, _ = command.Write([]byte("HTTP/1.1 200 OK\r\n\r\n")) // the relay meets any error again
	p.relay(command, buffered.Reader, server)
	return nil
}
