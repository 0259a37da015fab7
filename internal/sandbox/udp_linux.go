package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Without a network namespace, nothing can say where a UDP socket may send. So in the Reduced tier each is shut down
// for sending before the command gets it, which cannot be undone. It still serves programs that only bind one or ask
// it about interfaces, as Gradle does. One that is connected to a name server is replaced by a socket to the proxy.

const dnsPort = 53

func (s *supervisor) openUDP(q notification) response {
	flags := int(q.args[1])
	fd, err := unix.Socket(int(int32(q.args[0])), unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|flags&unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return q.result(err)
	}
	if err := unix.Shutdown(fd, unix.SHUT_WR); !errors.Is(err, unix.ENOTCONN) { // it takes effect all the same
		unix.Close(fd)
		return q.result(unix.EACCES)
	}
	_ = unix.BindToDevice(fd, "lo") // it cannot answer whoever else reaches it
	return q.give(fd, flags)
}

// noteSend records a refusal when a command sends a datagram, since that will fail.
func (s *supervisor) noteSend(q notification) response {
	if sock, _ := socketOf(q); sock.is("UDP") { // the kernel reports a bad descriptor
		s.job.refused.add(Refusal{Kind: RefusedFacility, Subject: "sending by UDP", Remedy: "--allow-network allows it"})
	}
	return q.proceed()
}

// connectToResolver puts one end of a socket pair in the place of a socket. The other end answers DNS queries.
func (s *supervisor) connectToResolver(sock socket) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	go s.job.proxy.ServeNames(os.NewFile(uintptr(pair[1]), "resolver"))
	if err := unix.SetNonblock(pair[0], sock.flags()&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	return sock.replace(pair[0])
}
