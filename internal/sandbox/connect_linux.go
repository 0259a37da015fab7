package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/host"
	"bungyo/internal/sandbox/proxy"
)

// This file decides the calls by which a command reaches the network. bungyo makes each connection that leaves the
// sandbox itself, from its own copy of the address, so a command cannot change the address once it has been checked.

// isolated reports whether the command has a network namespace, in which any call is safe to let through.
func (s *supervisor) isolated() bool { return s.job.support.Tier == Full }

func (s *supervisor) connect(q notification) response {
	sock, socketErr := socketOf(q)
	address, addressErr := addressOf(q)
	err := errors.Join(socketErr, addressErr)
	switch {
	case err != nil:
		return s.decline(q, err)
	case sock.is("TCP") && address.ip().IsValid():
		return s.connectTCP(sock, address)
	case sock.is("UNIX") && address.family() == unix.AF_UNIX:
		return s.connectUnix(sock, address)
	case s.isolated():
		return q.proceed()
	case sock.is("UDP") && address.ip().Port() == dnsPort:
		return q.result(s.connectToResolver(sock))
	case !sock.is("UDP") && address.family() != unix.AF_NETLINK && address.family() != unix.AF_UNSPEC:
		return q.result(unix.EAFNOSUPPORT)
	}
	fd, err := sock.duplicate() // what is left reaches nobody
	if err != nil {
		return q.result(unix.ENETUNREACH)
	}
	defer unix.Close(fd)
	return q.result(address.connectFrom(fd))
}

// decline fails a call that bungyo will not make, unless the command's namespace can safely judge it.
func (s *supervisor) decline(q notification, err error) response {
	if s.isolated() {
		return q.proceed()
	}
	return q.result(err)
}

func (s *supervisor) connectTCP(sock socket, address socketAddress) response {
	q, to := sock.call, address.ip()
	if to.Addr().IsLinkLocalUnicast() && !s.job.policy.Allows(proxy.At(to)) {
		return q.result(unix.ENETUNREACH) // cloud libraries probe for a metadata service, which is never offered to the user
	}
	if proxy.At(to).Host != host.Local {
		return q.result(s.redirect(sock, address, unix.ENETUNREACH))
	}
	if s.isolated() {
		_, own := s.job.ownPorts.Load(to.Port())
		if own || to.Port() == s.job.proxyPort || len(outsideListeners(to.Port())) == 0 {
			return q.proceed()
		}
		return q.result(s.redirect(sock, address, unix.ECONNREFUSED))
	}
	isForeign := func(inode uint64) bool {
		_, own := s.ownListeners.Load(inode)
		return !own
	}
	// With no listener the connection is still made, so that it fails, or a second call on it ends, as it would outside.
	if to.Port() != s.job.proxyPort && slices.ContainsFunc(outsideListeners(to.Port()), isForeign) && !s.job.proxy.Admit(proxy.At(to)) {
		return q.result(unix.ECONNREFUSED)
	}
	return q.result(s.use(sock, address.family(), address.connectFrom))
}

// connectPatience is how long a connect that should not block waits for the server's answer all the same.
const connectPatience = 300 * time.Millisecond

// redirect connects a socket to the proxy in place of an address, once the proxy has reached that. So the call fails
// as a direct one would, or with the given error if the address is not allowed.
func (s *supervisor) redirect(sock socket, address socketAddress, refusal unix.Errno) error {
	return s.use(sock, address.family(), func(fd int) error {
		connect := func() error { return s.connectToProxy(fd, address.family()) }
		if !isUnconnected(fd) { // the command is asking how an earlier call went
			return connect()
		}
		answer := make(chan dialled, 1)
		go func() {
			server, err := s.job.proxy.Dial(address.ip())
			answer <- dialled{server, err}
		}()
		var impatient <-chan time.Time
		if sock.flags()&unix.O_NONBLOCK != 0 {
			impatient = time.After(connectPatience)
		}
		select {
		case <-impatient:
			return s.connectLater(fd, connect, answer)
		case d := <-answer:
			if d.err != nil {
				return connectError(d.err, refusal)
			}
			var err error
			s.job.proxy.Redirect(d.server, func() uint16 {
				if err = connect(); err != nil && !errors.Is(err, unix.EINPROGRESS) {
					return 0
				}
				return localPort(fd)
			})
			return err
		}
	})
}

// dialled is the outcome of the proxy's attempt to reach a server.
type dialled struct {
	server net.Conn
	err    error
}

// connectLater keeps a socket connecting until the server has answered, by dropping the packets that come to it.
func (s *supervisor) connectLater(fd int, connect func() error, answer <-chan dialled) error {
	held, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	const beyondReach = 255 // no packet of loopback has that many hops left. A socket filter would take a privilege.
	err = unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_MINTTL, beyondReach)
	if err == nil {
		err = connect()
	}
	go func() {
		defer unix.Close(held)
		if d := <-answer; d.err != nil {
			_ = unix.Shutdown(held, unix.SHUT_RDWR) // which fails the connecting
		} else {
			s.job.proxy.Redirect(d.server, func() uint16 { return localPort(held) })
		}
		_ = unix.SetsockoptInt(held, unix.IPPROTO_IP, unix.IP_MINTTL, 0) // the kernel sends the packet again
	}()
	return err
}

func (s *supervisor) connectToProxy(fd, family int) error {
	proxy := loopback(s.job.proxyPort)
	if family == unix.AF_INET {
		return syscall.Connect(fd, proxy)
	}
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0) // if it stays on, connect says so
	return unix.Connect(fd, &unix.SockaddrInet6{Addr: netip.AddrFrom4(proxy.Addr).As16(), Port: proxy.Port})
}

func isUnconnected(fd int) bool {
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err != nil || info.State == unix.BPF_TCP_CLOSE
}

// connectError returns what connect says when a server could not be reached.
func connectError(err error, refusal unix.Errno) unix.Errno {
	errno, isErrno := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, proxy.ErrRefused):
		return refusal
	case isErrno:
		return errno
	case os.IsTimeout(err):
		return unix.ETIMEDOUT
	}
	return unix.EHOSTUNREACH
}

// use gives connect a descriptor for a command's socket. Docker's own filter forbids duplicating another process's
// descriptor. There, a new socket takes the place of the command's, without the options that were set on it.
func (s *supervisor) use(sock socket, family int, connect func(fd int) error) error {
	fd, err := sock.duplicate()
	if err == nil {
		defer unix.Close(fd)
		return connect(fd)
	}
	unavailable := errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS)
	if s.isolated() || !unavailable {
		return err
	}
	fd, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|sock.flags()&unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	err = connect(fd)
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return err
	}
	return errors.Join(sock.replace(fd), err)
}

// listen notes the command's own servers. Without a namespace it also keeps them to loopback.
func (s *supervisor) listen(q notification) response {
	sock, err := socketOf(q)
	if err != nil {
		return q.proceed()
	}
	s.ownListeners.Store(sock.inode, true)
	fd, err := sock.duplicate()
	if err != nil {
		return q.proceed()
	}
	defer unix.Close(fd)
	if sock.is("TCP") {
		s.job.ownPorts.Store(localPort(fd), true)
	}
	if sock.is("TCP") && !s.isolated() {
		_ = unix.BindToDevice(fd, "lo") // it may be bound already
	}
	return q.proceed()
}
