package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// stallTime is how long Drain waits for a server that takes nothing.
	stallTime = 10 * time.Second
	// orphanTime is how long such a server can still take it afterwards.
	orphanTime = 2 * time.Minute
	// lastWordsTime is how long one side has to read what the other sent before it stopped listening.
	lastWordsTime = 2 * time.Second
)

// Drain waits until the servers have been given all that the box sent, as the kernel would see to after its end.
// Call it when its processes have ended.
func (p *Proxy) Drain(ctx context.Context) {
	sent, progressed := p.sent.Load(), time.Now()
	for p.sending.Load() > 0 && ctx.Err() == nil && time.Since(progressed) < stallTime {
		time.Sleep(time.Millisecond)
		if now := p.sent.Load(); now != sent {
			sent, progressed = now, time.Now()
		}
	}
}

// relay passes bytes, ends and resets both ways, and then closes both connections. unread is what the command sends.
// The caller has counted the connection in p.sending.
func (p *Proxy) relay(commandConn net.Conn, unread io.Reader, serverConn net.Conn) {
	command := &end{Conn: commandConn, reader: unread, written: new(atomic.Int64)}
	server := &end{Conn: serverConn, reader: serverConn, written: &p.sent}
	closeBoth := func() {
		command.Close()
		server.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(p.ctx, func() { time.AfterFunc(orphanTime, closeBoth) })()
	var receiving sync.WaitGroup
	receiving.Go(func() { pass(command, server) })
	pass(server, command)
	p.sending.Add(-1)
	defer context.AfterFunc(p.ctx, closeBoth)()
	receiving.Wait()
}

// pass copies one way. What a failure means for the other way, that one finds out by reading.
func pass(to, from *end) {
	_, err := io.Copy(to, from)
	half, canHalfClose := to.Conn.(interface{ CloseWrite() error })
	switch {
	case err == nil && canHalfClose:
		_ = half.CloseWrite()
	case err == nil:
		to.Close()
	case to.writeError() != nil:
		_ = from.SetWriteDeadline(time.Now().Add(lastWordsTime))
	default:
		reset(to.Conn)
	}
}

func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // it may be closed already
	}
	conn.Close()
}

// An end is one side of a relay. The kernel reports a reset only once, and if a write is told, a read sees a clean
// end. An end tells both.
type end struct {
	net.Conn
	reader  io.Reader
	written *atomic.Int64

	writing sync.Mutex
	failure error // of a write
}

func (e *end) Write(p []byte) (n int, err error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	n, e.failure = e.Conn.Write(p)
	e.written.Add(int64(n))
	return n, e.failure
}

// writeError waits for a write that is under way.
func (e *end) writeError() error {
	e.writing.Lock()
	defer e.writing.Unlock()
	return e.failure
}

func (e *end) Read(p []byte) (int, error) {
	n, err := e.reader.Read(p)
	if errors.Is(err, io.EOF) && e.hasLostPeer() && errors.Is(e.writeError(), syscall.ECONNRESET) {
		return n, syscall.ECONNRESET
	}
	return n, err
}

// hasLostPeer reports whether the connection is over both ways, so that no write can be waiting.
func (e *end) hasLostPeer() (lost bool) {
	if tcp, ok := e.Conn.(*net.TCPConn); ok {
		raw, _ := tcp.SyscallConn() // it fails only for a nil connection
		_ = raw.Control(func(fd uintptr) {
			_, err := syscall.Getpeername(int(fd))
			lost = err != nil
		})
	}
	return lost
}
