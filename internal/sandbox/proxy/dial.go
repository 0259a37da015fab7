package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

	"bungyo/internal/base/host"
)

const dialTimeout = 30 * time.Second

// A target is an allowed destination that a command is connecting to.
type target struct {
	Destination
	address netip.Addr // if the command gave one
}

// A route is the way to a target.
type route struct {
	upstream  *url.URL // the user's proxy, or nil
	addresses []string // those that may be connected to
}

// route resolves a name once, so that the address that is checked is the one that is used.
func (p *Proxy) route(ctx context.Context, to target, scheme string) (r route, err error) {
	if p.options.Upstream != nil {
		if r.upstream, err = p.options.Upstream(&url.URL{Scheme: scheme, Host: to.String()}); err != nil {
			return route{}, err
		}
	}
	addresses, err := p.resolve(ctx, to)
	if err != nil && r.upstream == nil { // behind a proxy, only the proxy may know outside names
		return route{}, err
	}
	own := ownAddresses()
	for _, address := range addresses {
		if p.options.Policy.allowsResolved(to.Destination, address, own) {
			r.addresses = append(r.addresses, netip.AddrPortFrom(address.Unmap(), to.Port).String())
		}
	}
	if len(addresses) > 0 && len(r.addresses) == 0 {
		local := At(netip.AddrPortFrom(addresses[0], to.Port))
		p.Admit(local) // to note it
		return route{}, refusal(local)
	}
	return r, nil
}

func (p *Proxy) resolve(ctx context.Context, to target) ([]netip.Addr, error) {
	switch {
	case to.address.IsValid():
		return []netip.Addr{to.address}, nil
	case to.Host == host.Local:
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case p.options.Resolve != nil:
		return p.options.Resolve(ctx, to.Host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", to.Host)
}

func ownAddresses() (own []netip.Addr) {
	networks, _ := net.InterfaceAddrs() // without them, this machine's public addresses count as any others
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network.String()); err == nil {
			own = append(own, prefix.Addr())
		}
	}
	return own
}

// dial connects to a target, through the user's proxy if their own tools would.
func (p *Proxy) dial(ctx context.Context, to target) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	scheme := "https"
	if to.Port == 80 {
		scheme = "http"
	}
	r, err := p.route(ctx, to, scheme)
	if err != nil {
		return nil, err
	}
	if r.upstream == nil {
		return dialFirst(ctx, r.addresses)
	}
	conn, err := dialThrough(ctx, r.upstream, to.String())
	if err != nil && to.Port != 80 && to.Port != 443 && len(r.addresses) > 0 {
		return dialFirst(ctx, r.addresses) // a database's client would not have used the proxy
	}
	return conn, err
}

// dialFirst connects to the first address that answers. Each gets a share of the time.
func dialFirst(ctx context.Context, addresses []string) (conn net.Conn, err error) {
	err = net.UnknownNetworkError("no address")
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: dialTimeout / time.Duration(len(addresses))}
		conn, err = dialer.DialContext(ctx, "tcp", address)
		if err == nil {
			break
		}
	}
	return conn, err
}

// dialThrough opens a tunnel through the user's proxy.
func dialThrough(ctx context.Context, upstream *url.URL, authority string) (net.Conn, error) {
	if strings.HasPrefix(upstream.Scheme, "socks") {
		dialer, err := socks.FromURL(upstream, nil)
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", authority)
	}
	conn, err := dialFirst(ctx, []string{net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), upstream.Scheme))})
	if err != nil {
		return nil, err
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := requestTunnel(conn, upstream.User, authority); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the user's proxy: %w", err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, authority string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: authority}, Host: authority, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteReader{conn}), request)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return err
}

// A byteReader reads a byte at a time, so that no buffer takes what a server that speaks first has sent.
type byteReader struct{ conn net.Conn }

func (r byteReader) Read(p []byte) (int, error) { return r.conn.Read(p[:min(len(p), 1)]) }
