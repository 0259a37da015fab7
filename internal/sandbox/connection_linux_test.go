package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"bungyo/internal/sandbox/helper"
	"bungyo/internal/testkit/testskip"
)

// serveOnce handles one connection, and returns its port.
func serveOnce(t *testing.T, handle func(*net.TCPConn)) string {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.AcceptTCP(); err == nil {
			defer conn.Close()
			handle(conn)
		}
	}()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// talk runs Python with s connected to a server, and returns what it printed, or the name of its error.
func (r *rig) talk(host, port, timeout, code string) string {
	r.t.Helper()
	script := fmt.Sprintf("import socket, sys\ntry:\n step = 'connect'; s = socket.create_connection((%q, %s), %s)\n"+
		" step = 'use'; s.settimeout(60); %s\nexcept OSError as e: print(step, type(e).__name__)", host, port, timeout, code)
	return r.expect(true, Command{Line: "python3 -c " + quote(script), Hosts: []string{"localhost:" + port, "db.example.com"}})
}

func TestAnAllowedConnectionBehavesAsADirectOne(t *testing.T) {
	needs(t, "python3")
	each(t, mainModes[:2], func(t *testing.T, m mode) {
		r := newNetworkRig(t, m)
		for _, host := range []string{"127.0.0.1", "db.example.com"} {
			received := make(chan int64, 1)
			slow := serveOnce(t, func(conn *net.TCPConn) {
				var total int64
				for err := error(nil); err == nil; time.Sleep(10 * time.Millisecond) {
					var n int64
					n, err = io.CopyN(io.Discard, conn, 256<<10)
					total += n
				}
				received <- total
			})
			r.talk(host, slow, "None", "s.sendall(bytes(16 << 20))")
			if got := <-received; got != 16<<20 {
				t.Errorf("%s: a slow server got %d bytes of 16 MB", host, got)
			}
			for _, tt := range []struct {
				name, code, want string
				server           func(*net.TCPConn)
			}{
				{"half-close", "s.sendall(b'abc'); s.shutdown(socket.SHUT_WR); print(s.makefile().read())", "3", func(c *net.TCPConn) {
					n, _ := io.Copy(io.Discard, c)
					fmt.Fprint(c, n)
				}},
				{"reset", "s.sendall(b'a'); print(s.recv(1))", "use ConnectionResetError", func(c *net.TCPConn) {
					_, _ = c.Read(make([]byte, 1))
					_ = c.SetLinger(0)
				}},
				{"an answer before the upload has ended", "s.send(bytes(1 << 20)); print(s.recv(3))", "b'413'", func(c *net.TCPConn) {
					_, _ = c.Read(make([]byte, 1))
					fmt.Fprint(c, "413")
				}},
				{"connecting twice", fmt.Sprintf("print(s.connect_ex(('db.example.com', 1)) in (0, %d), s.recv(1))", unix.EISCONN), "True b'x'",
					func(c *net.TCPConn) {
						fmt.Fprint(c, "x")
						_, _ = io.Copy(io.Discard, c)
					}},
			} {
				if got := r.talk(host, serveOnce(t, tt.server), "60", tt.code); got != tt.want {
					t.Errorf("%s: %s gave %q, want %q", host, tt.name, got, tt.want)
				}
			}
			ended := make(chan error, 1)
			r.talk(host, serveOnce(t, func(conn *net.TCPConn) {
				fmt.Fprint(conn, "xy")
				_, err := io.Copy(io.Discard, conn)
				ended <- err
			}), "None", "s.recv(1)") // closing with a byte unread resets
			if err := <-ended; err == nil {
				t.Errorf("%s: the server took the command's reset for a clean end", host)
			}
			closed, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			must(t, closed.Close())
			_, port, _ := net.SplitHostPort(closed.Addr().String())
			if got := r.talk(host, port, "None", "print('connected')"); got != "connect ConnectionRefusedError" {
				t.Errorf("%s: a closed port gave %q, want it refused", host, got)
			}
		}
	})
}

func TestAConnectionIsNotMadeBeforeTheServerAnswers(t *testing.T) {
	needs(t, "python3")
	each(t, mainModes[:2], func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		delays := make(chan time.Duration, 1)
		r.options.Resolve = func(ctx context.Context, _ string) ([]netip.Addr, error) {
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case <-time.After(<-delays):
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			}
		}
		greet := func(conn *net.TCPConn) { fmt.Fprint(conn, "x") }
		delays <- 2 * connectPatience
		if got := r.talk("db.example.com", serveOnce(t, greet), "60", "print(s.recv(1))"); got != "b'x'" {
			t.Errorf("a far server gave %q", got)
		}
		delays <- time.Hour
		if got := r.talk("db.example.com", serveOnce(t, greet), "0.2", "print('connected')"); got != "connect TimeoutError" {
			t.Errorf("a server that never answers gave %q, want the command's own time limit", got)
		}
	})
}

func TestOtherProcessesArgumentsAreOutOfReach(t *testing.T) {
	other := exec.Command("sh", "-c", "read line", "-pMadeUpPassword")
	input, err := other.StdinPipe()
	must(t, err)
	must(t, other.Start())
	t.Cleanup(func() { input.Close(); _ = other.Wait() })
	each(t, linuxModes, func(t *testing.T, m mode) {
		r, pid := newRig(t, m, nil), strconv.Itoa(other.Process.Pid)
		line := `P=` + pid + `; ps -ww -o args -p $P; cat /proc/$P/cmdline /proc/$P/task/*/cmdline; cd /proc/$P && cat cmdline`
		if _, output := r.run(Command{Line: line}); strings.Contains(output, "MadeUp") {
			t.Errorf("the password is in:\n%s", output)
		}
		r.prints(`sh -c 'cat /proc/$$/cmdline /proc/self/cmdline; :' own | tr '\0' '\n' | grep -cx 'own\|cat'`, "2")
	})
}

// WSL2 with mirrored networking, and some containers, already listen to every process.
func TestUnderAnotherSeccompListener(t *testing.T) {
	if os.Getenv("LISTENED_TO") == "" {
		t.Parallel()
		program, err := os.Executable()
		must(t, err)
		child := exec.Command(program)
		child.Env = append(os.Environ(), "LISTENED_TO=1")
		rerun(t, child, "AnotherSeccompListener")
		return
	}
	needs(t, "python3")
	filter := allow()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	const flags = unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH | unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: 1, Filter: &filter[0]})))
	if errno != 0 {
		testskip.Sandbox(t, "no listener can be installed: %v", errno)
	}
	r := newNetworkRig(t, mainModes[0])
	for _, tier := range []Tier{Full, Reduced} {
		if status := New(Options{Tier: tier}).Probe(); status.Tier != tier || !strings.Contains(status.Advice, "seccomp listener") {
			t.Errorf("got %+v, want %s with what is lost", status, tier)
		}
	}
	port, other := serveHost(t), serveHost(t)
	hosts := []string{"localhost:" + port, "api.example.com"}
	for _, host := range []string{"localhost:" + port, "api.example.com:" + port} {
		if got := r.expect(true, Command{Line: `"$TOOL" tool get http://` + host, Hosts: hosts}); got != "served "+host {
			t.Errorf("%s answered %q", host, got)
		}
	}
	r.expect(false, Command{Line: `"$TOOL" tool get http://localhost:` + other, Hosts: hosts})
	newRig(t, mainModes[1], nil).fails("ls /proc")
}

func TestMissingDescriptorsAreAnError(t *testing.T) {
	ours, theirs, err := socketPair()
	must(t, err)
	defer ours.Close()
	defer theirs.Close()
	send(ours, 0, slices.Repeat([]*os.File{ours}, 8)...) // the kernel drops some, as it does at the limit on open files
	if _, descriptors, err := helper.Receive(int(theirs.Fd())); err == nil {
		t.Errorf("got %d descriptors of 8, and no error", len(descriptors))
	}
}

// BenchmarkOpen measures opening a file, which bungyo looks at in the Reduced tier.
func BenchmarkOpen(b *testing.B) {
	needs(b, "python3")
	for _, m := range mainModes[:2] {
		b.Run(m.name, func(b *testing.B) {
			r := newRig(b, m, nil)
			r.passes("true")
			b.ResetTimer()
			r.passes(fmt.Sprintf(`python3 -c 'import os
for _ in range(%d): os.close(os.open("README", os.O_RDONLY))'`, b.N))
		})
	}
}
