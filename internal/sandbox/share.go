package sandbox

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"bungyo/internal/sandbox/helper"
)

// sharing is the state of a box whose servers are open to the user.
type sharing struct {
	tell atomic.Pointer[func(pages []string)] // nil while they are not

	mu    sync.Mutex
	pages []string
	// outside maps a port of the box's own network to the address that leads to it.
	outside map[uint16]string
}

// hasOwnNetwork reports whether the box's ports are its own. Otherwise they are the user's.
func (j *job) hasOwnNetwork() bool { return j.support.Tier == Full && j.filtered() }

// share opens the servers of these processes to the user, if a command has asked for that, and returns their URLs.
func (j *job) share(running []Process) (pages []string) {
	s := &j.sharing
	tell := s.tell.Load()
	if tell == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range running {
		for _, address := range p.Listens {
			if outside, err := j.expose(address); err == nil { // the next look tries again
				pages = append(pages, "http://"+outside)
			}
		}
	}
	pages = slices.Compact(slices.Sorted(slices.Values(pages)))
	if !slices.Equal(pages, s.pages) {
		s.pages = pages
		(*tell)(pages)
	}
	return pages
}

// expose returns the address of the user's loopback that leads to a server. It has the same port, if that is free.
func (j *job) expose(server netip.AddrPort) (string, error) {
	port := server.Port()
	same := "127.0.0.1:" + strconv.Itoa(int(port))
	switch known := j.sharing.outside[port]; {
	case known != "":
		return known, nil
	case j.hasOwnNetwork():
	case server.Addr().IsUnspecified():
		return same, nil
	default:
		return server.String(), nil
	}
	listener, err := net.Listen("tcp4", same)
	if err != nil {
		if listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
			return "", err
		}
	}
	j.sharing.outside[port] = listener.Addr().String()
	j.proxy.Expose(listener, func() (net.Conn, error) {
		if conn, err := j.dialInside(helper.TCP4, loopback(port)); err == nil {
			return conn, nil
		}
		return j.dialInside(helper.TCP6, &syscall.SockaddrInet6{Addr: netip.IPv6Loopback().As16(), Port: int(port)})
	})
	return listener.Addr().String(), nil
}

// dialInside connects to an address of the box's own network.
func (j *job) dialInside(kind byte, address syscall.Sockaddr) (net.Conn, error) {
	connect := func(fd int) error { return syscall.Connect(fd, address) }
	return socketInside(j.link, kind, connect, net.FileConn)
}

func loopback(port uint16) *syscall.SockaddrInet4 {
	return &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)}
}
