package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
)

func refusal(d Destination) error { return fmt.Errorf("%s is %w", d, ErrRefused) }

func complain(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, ErrRefused) {
		status = http.StatusForbidden
	}
	http.Error(w, "bungyo's sandbox: "+err.Error(), status)
}

// routeKey is the context key of a forwarded request's route.
type routeKey struct{}

// handle answers a request that a command made of its HTTP proxy.
func (p *Proxy) handle(w http.ResponseWriter, r *http.Request, forward http.Handler) {
	authority := r.URL.Host
	if r.Method != http.MethodConnect {
		authority = r.URL.Scheme + "://" + authority
	}
	d, err := Parse(authority)
	switch {
	case err != nil || d.Port == 0:
		complain(w, errors.New("the request names no host and port"))
	case isReserved(d.Host):
		complain(w, errors.New("no such host: "+d.Host))
	case !p.Admit(d):
		complain(w, refusal(d))
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, target{Destination: d})
	default:
		route, err := p.route(r.Context(), target{Destination: d}, r.URL.Scheme)
		if err != nil {
			complain(w, err)
			return
		}
		forward.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, route)))
	}
}

// dialForRequest connects for a forwarded request: to the user's proxy, or else to the addresses that were checked.
func (*Proxy) dialForRequest(ctx context.Context, _, address string) (net.Conn, error) {
	r := ctx.Value(routeKey{}).(route)
	if r.upstream != nil {
		return dialFirst(ctx, []string{address})
	}
	return dialFirst(ctx, r.addresses)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, to target) {
	server, err := p.dial(r.Context(), to)
	if err != nil {
		complain(w, err)
		return
	}
	defer server.Close()
	command, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		complain(w, err)
		return
	}
	p.sending.Add(1)
	_, _ = command.Write([]byte("HTTP/1.1 200 OK\r\n\r\n")) // the relay meets any error again
	p.relay(command, buffered.Reader, server)
}
