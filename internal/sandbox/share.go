package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"bungyo/internal/sandbox/helper"
)

// sharing is the state of a box whose servers are open to the user.
type sharing struct {
	mu    sync.Mutex
	tell  func(pages []string) // nil while they are not
	pages []string
	// outside maps a port of the box's own network to the address that leads to it.
	outside map[uint16]string
}

func (s *sharing) begin(tell func(pages []string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tell != nil {
		s.tell = tell
	}
}

func (s *sharing) isOn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tell != nil
}

// hasOwnNetwork reports whether the box's ports are its own. Otherwise they are the user's.
func (j *job) hasOwnNetwork() bool { return j.support.Tier == Full && j.filtered() }

// share opens the servers of these processes to the user, if a command has asked for that, and returns their URLs.
func (j *job) share(running []Process) (pages []string) {
	s := &j.sharing
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tell == nil {
		return nil
	}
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
		s.tell(pages)
	}
	return pages
}

// expose returns the address of the user's loopback that leads to a server. It has the same port, if that is free.
func (j *job) expose(server netip.AddrPort) (string, error) {
	same := "127.0.0.1:" + strconv.Itoa(int(server.Port()))
	switch known := j.sharing.outside[server.Port()]; {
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
	j.sharing.outside[server.Port()] = listener.Addr().String()
	j.proxy.Expose(listener, func() (net.Conn, error) {
		port := int(server.Port())
		if conn, err := j.dialInside(helper.Socket4, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}); err == nil {
			return conn, nil
		}
		return j.dialInside(helper.Socket6, &syscall.SockaddrInet6{Addr: netip.IPv6Loopback().As16(), Port: port})
	})
	return listener.Addr().String(), nil
}

// dialInside connects to an address of the box's own network, from a socket that the starter has made there.
func (j *job) dialInside(request byte, address syscall.Sockaddr) (net.Conn, error) {
	reply, err := j.link.ask(request)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	_, descriptors, err := helper.Receive(int(reply.Fd()), 1)
	if len(descriptors) == 0 {
		return nil, errors.Join(errors.New("the box sent no socket"), err)
	}
	socket := os.NewFile(uintptr(descriptors[0]), "socket")
	defer socket.Close()
	if err := syscall.Connect(descriptors[0], address); err != nil {
		return nil, err
	}
	return net.FileConn(socket)
}
