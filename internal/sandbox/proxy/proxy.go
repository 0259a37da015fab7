// Package proxy carries one box's connections to the destinations that the user allows, and notes each other
// one that the command tried.
//
// A connection arrives in one of two ways: as a request to an HTTP proxy, or redirected by the sandbox, which says
// where it was going. The package answers the command's name lookups too, so that a redirected address has a name.
package proxy

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"bungyo/internal/base/host"
)

// Options configure a Proxy.
type Options struct {
	Policy Policy
	// Upstream returns the user's own proxy for a URL, or nil. It may be nil.
	Upstream func(*url.URL) (*url.URL, error)
	// Resolve stands in for the system's resolver, unless it is nil.
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
}

// A Use is what was done through a Proxy.
type Use struct {
	Downloaded bool          // a registry was reached, or any host but this machine
	Connected  bool          // a connection was let through to anything but a registry
	Refused    []Destination // those that were tried in vain, in order
}

// A Proxy serves one box. It is safe for concurrent use.
type Proxy struct {
	options   Options
	transport *http.Transport
	ctx       context.Context // ends every connection
	stop      context.CancelFunc
	sending   atomic.Int64 // the connections on which the box may have more to send
	sent      atomic.Int64 // bytes

	mu        sync.Mutex
	use       Use
	listeners []net.Listener
	mayBegin  func(host string) bool // nil once it has agreed
	names     map[netip.Addr]string  // by their stand-in addresses

	redirectMu sync.Mutex
	redirected map[uint16]net.Conn // to servers, by the port that the command's connection comes from
}

// New returns a Proxy that is not yet listening.
func New(options Options) *Proxy {
	p := &Proxy{options: options, transport: newTransport(), names: map[netip.Addr]string{}, redirected: map[uint16]net.Conn{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

// Close closes the listeners, and ends each connection once it has delivered what the command sent.
func (p *Proxy) Close() {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, listener := range p.listeners { // at once, so that the next box can have the port
		listener.Close()
	}
}

// Begin says that a command starts. mayBegin, unless it is nil, is asked before its first connection to an allowed host
// that is no registry. If it says no, that connection is not made.
func (p *Proxy) Begin(mayBegin func(host string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mayBegin = mayBegin
}

// Admit reports whether the box may connect to a destination, and notes it if not.
func (p *Proxy) Admit(d Destination) bool {
	const most = 100
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.options.Policy.Allows(d) {
		if len(p.use.Refused) < most && !isReserved(d.Host) && !slices.Contains(p.use.Refused, d) {
			p.use.Refused = append(p.use.Refused, d)
		}
		return false
	}
	isConnection := d.Port != 0 // and not the lookup of a name
	isRemote := isConnection && d.Host != host.Local
	isRegistry := p.options.Policy.IsRegistry(d)
	if isConnection && !isRegistry {
		if p.mayBegin != nil && !p.mayBegin(d.String()) {
			return false
		}
		p.mayBegin = nil
		p.use.Connected = true
	}
	p.use.Downloaded = p.use.Downloaded || isRemote || isRegistry
	return true
}

// TakeUse returns what was done since the last call.
func (p *Proxy) TakeUse() Use {
	p.mu.Lock()
	defer p.mu.Unlock()
	use, tried := p.use, p.use.Refused
	p.use = Use{}
	// A resolver also tries each name with the machine's search domains after it.
	use.Refused = slices.DeleteFunc(slices.Clone(tried), func(d Destination) bool {
		return slices.ContainsFunc(tried, func(shorter Destination) bool { return strings.HasPrefix(d.Host, shorter.Host+".") })
	})
	return use
}

// ErrRefused is wrapped by the error for a destination that is not allowed.
var ErrRefused = errors.New("not in allow_hosts")

// Dial connects to what the command knows by an address, if it may.
func (p *Proxy) Dial(address netip.AddrPort) (net.Conn, error) {
	to := target{Destination: At(address), address: address.Addr()}
	p.mu.Lock()
	if name, found := p.names[address.Addr().Unmap()]; found {
		to = target{Destination: Destination{name, address.Port()}}
	}
	p.mu.Unlock()
	if !p.Admit(to.Destination) {
		return nil, refusal(to.Destination)
	}
	return p.dial(p.ctx, to)
}

// Redirect joins one of the command's sockets to a connection from [Proxy.Dial]. connect must connect the socket to
// the proxy's listener, and return the socket's own port, or 0 if it failed.
func (p *Proxy) Redirect(server net.Conn, connect func() (port uint16)) {
	p.redirectMu.Lock() // the connection can be accepted before connect returns
	defer p.redirectMu.Unlock()
	port := connect()
	if port == 0 {
		server.Close()
		return
	}
	p.sending.Add(1)
	p.redirected[port] = server
}

// Forward carries the box's connections to the same port of the user's loopback.
func (p *Proxy) Forward(listener net.Listener) {
	dial := func() (net.Conn, error) { return p.Dial(listener.Addr().(*net.TCPAddr).AddrPort()) }
	p.carry(listener, dial, func(command, server net.Conn) { p.relay(command, command, server) })
}

// Expose carries the user's connections to a server in the box.
func (p *Proxy) Expose(listener net.Listener, dial func() (net.Conn, error)) {
	p.carry(listener, dial, func(user, server net.Conn) { p.relay(server, server, user) })
}

// carry dials for each of a listener's connections and relays the two, in the background until [Proxy.Close].
func (p *Proxy) carry(listener net.Listener, dial func() (net.Conn, error), relay func(accepted, dialled net.Conn)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listeners = append(p.listeners, listener)
	join := func(accepted net.Conn) {
		dialled, err := dial()
		if err != nil {
			reset(accepted)
			return
		}
		p.sending.Add(1)
		relay(accepted, dialled)
	}
	go func() {
		for accepted, err := listener.Accept(); err == nil; accepted, err = listener.Accept() {
			go join(accepted)
		}
	}()
}

// A requestListener gives the HTTP server only the connections that were not redirected.
type requestListener struct {
	net.Listener
	proxy *Proxy
}

func (l requestListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		server, redirected := l.proxy.takeRedirect(conn.RemoteAddr().(*net.TCPAddr).AddrPort().Port())
		if !redirected {
			return conn, nil
		}
		go l.proxy.relay(conn, conn, server)
	}
}

func (p *Proxy) takeRedirect(port uint16) (server net.Conn, found bool) {
	p.redirectMu.Lock()
	defer p.redirectMu.Unlock()
	server, found = p.redirected[port]
	delete(p.redirected, port)
	return server, found
}
