package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"bungyo/internal/base/disk"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testskip"
)

// linuxModes are those in which bungyo sees each connection.
var linuxModes = slices.DeleteFunc(slices.Clone(confinedModes), func(m mode) bool { return m.tier == Seatbelt })

// serveHost starts a server on the host that answers with the Host header, and returns its port.
func serveHost(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "served ", r.Host) }))
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndex(server.URL, ":")+1:]
}

// newNetworkRig returns a rig in which every name leads to loopback.
func newNetworkRig(t testing.TB, m mode) *rig {
	r := newRig(t, m, nil)
	r.options.Resolve = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	return r
}

// refuses runs a command, and checks that it fails for want of exactly these entries of allow_hosts.
func (r *rig) refuses(command Command, entries ...string) {
	r.t.Helper()
	result, output := r.run(command)
	var got []string
	for _, refusal := range result.Refusals {
		got = append(got, refusal.Entry)
	}
	if result.ExitCode == 0 || !slices.Equal(got, entries) {
		r.t.Errorf("%s: exit %d and refusals %+v, want a failure and %q\n%s", command.Line, result.ExitCode, result.Refusals, entries, output)
	}
}

func needs(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil {
		testskip.Sandbox(t, "%s is not installed", program)
	}
}

func TestOnlyTheAllowedPortOfTheHostIsOpen(t *testing.T) {
	each(t, linuxModes, func(t *testing.T, m mode) {
		r := newNetworkRig(t, m)
		allowed, other := "localhost:"+serveHost(t), "localhost:"+serveHost(t)
		const get = `"$TOOL" tool get http://`
		r.refuses(Command{Line: get + allowed}, allowed)
		if got := r.expect(true, Command{Line: get + allowed, Hosts: []string{allowed}}); got != "served "+allowed {
			t.Errorf("the allowed port answered %q", got)
		}
		r.refuses(Command{Line: get + other, Hosts: []string{allowed}}, other)
		if r.view.Downloaded() {
			t.Error("a connection to a database counts as a download")
		}
	})
}

func TestAPortThatNobodyListensOnIsNoRefusal(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		must(t, listener.Close())
		r := newNetworkRig(t, m)
		r.refuses(Command{Line: `"$TOOL" tool dial tcp ` + listener.Addr().String()})
		r.refuses(Command{Line: `"$TOOL" tool get http://no-such-host.invalid`})
	})
}

func TestNamesAreReachedOnlyIfAllowed(t *testing.T) {
	for name, client := range map[string]string{
		"Go":      `GODEBUG=netdns=go "$TOOL" tool get`,
		"curl":    "curl -fsS",
		"python3": `python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode())'`,
	} {
		t.Run(name, func(t *testing.T) {
			if name != "Go" {
				needs(t, name)
			}
			each(t, mainModes, func(t *testing.T, m mode) {
				for _, throughVariables := range []bool{false, true} {
					r, port := newNetworkRig(t, m), serveHost(t)
					command := Command{Line: client + " http://api.example.com:" + port, Online: throughVariables}
					if throughVariables || m.tier == Seatbelt {
						r.refuses(command, "api.example.com:"+port)
					} else {
						r.refuses(command, "api.example.com")
					}
					command.Hosts = []string{"*.example.com"}
					r.refuses(command, "localhost:"+port) // where the name leads
					command.Hosts = append(command.Hosts, "localhost:"+port)
					if got := r.expect(true, command); got != "served api.example.com:"+port {
						t.Errorf("the allowed name answered %q", got)
					}
					if !r.view.Downloaded() {
						t.Error("the download was not noted")
					}
				}
			})
		})
	}
}

func TestARegistryIsAskedForAsRegistries(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r, port := newNetworkRig(t, m), serveHost(t)
		r.home.Write(testrepo.Files{".npmrc": "registry=http://me:password@npm.example.com:" + port + "/\n"})
		command := Command{Line: `"$TOOL" tool get http://npm.example.com:` + port}
		r.refuses(command, "registries")
		command.Hosts = []string{"registries", "localhost:" + port}
		r.expect(true, command)
	})
}

func TestTestsFindNoProxyThatTheUserDoesNotHave(t *testing.T) {
	each(t, linuxModes[len(linuxModes)-2:], func(t *testing.T, m mode) {
		r := newNetworkRig(t, m)
		r.expect(false, Command{Line: "env | grep -i '^https*_proxy'", Hosts: []string{"registries"}})
	})
}

func TestASealAllowsNoHost(t *testing.T) {
	each(t, linuxModes[len(linuxModes)-2:], func(t *testing.T, m mode) {
		r, host := newNetworkRig(t, m), "localhost:"+serveHost(t)
		r.options.Seal = &Seal{GoBuilds: t.TempDir()}
		r.refuses(Command{Line: `"$TOOL" tool get http://` + host, Hosts: []string{host}}, host)
	})
}

func TestPostgresSocketGoesWithItsPort(t *testing.T) {
	each(t, linuxModes, func(t *testing.T, m mode) {
		r := newNetworkRig(t, m)
		dir, err := os.MkdirTemp("", "sockets") // t.TempDir is too long for a socket
		must(t, err)
		defer os.RemoveAll(dir)
		command := Command{Line: `"$TOOL" tool dial unix ` + listen(t, "unix", dir+"/.s.PGSQL.5999")}
		r.refuses(command, "localhost:5999")
		command.Hosts = []string{"localhost:5999"}
		r.expect(true, command)

		command.Line = `"$TOOL" tool dial unix ` + listen(t, "unix", dir+"/other.sock")
		if result, _ := r.run(command); len(result.Refusals) != 1 || result.Refusals[0].Subject != dir+"/other.sock" {
			t.Errorf("refusals = %+v, want the other socket", result.Refusals)
		}
	})
}

func TestPythonsMultiprocessingAndServersWork(t *testing.T) {
	needs(t, "python3")
	each(t, linuxModes, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"main.py": `
import asyncio, multiprocessing as mp
from multiprocessing import shared_memory

async def echo():
    server = await asyncio.start_server(lambda r, w: (w.write(b"ok"), w.close()), "", 0, family=2)
    reader, _ = await asyncio.open_connection("localhost", server.sockets[0].getsockname()[1])
    print((await reader.read()).decode())

if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with mp.get_context(method).Pool(1) as pool:
            print(pool.map(abs, [-1]))
    with mp.Manager() as manager:
        print(manager.list([2]))
    memory = shared_memory.SharedMemory(create=True, size=1)
    memory.buf[0] = 3
    same = shared_memory.SharedMemory(memory.name)
    print(same.buf[0])
    memory.unlink()
    asyncio.run(echo())
`})
		r.prints("python3 main.py 2>&1 | tail -20", "[1]\n[1]\n[1]\n[2]\n3\nok")
	})
}

func TestUDPWorksOrIsOwnedUpTo(t *testing.T) {
	needs(t, "python3")
	each(t, linuxModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		const bound = `python3 -c 'import socket; s = socket.socket(type=socket.SOCK_DGRAM); s.bind(("127.0.0.1", 0))`
		r.passes(bound + "'")
		result, output := r.run(Command{Line: bound + `; s.sendto(b"x", s.getsockname()); s.recv(1)'`})
		if refused := m.tier == Reduced; (result.ExitCode != 0) != refused || (len(result.Refusals) == 1) != refused {
			t.Errorf("sending gave %+v, want it refused = %v\n%s", result, refused, output)
		}
	})
}

func TestOnlyItsOwnTerminalsOpen(t *testing.T) {
	needs(t, "python3")
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.prints(`python3 -c 'import os; ours, theirs = os.openpty(); os.write(theirs, b"x"); print(os.isatty(theirs), os.read(ours, 1))'`,
			"True b'x'")
		control, users, err := pty.Open()
		must(t, err)
		defer control.Close()
		defer users.Close()
		r.fails(`python3 -c 'import os, sys; os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY)' ` + users.Name())
	})
}

func TestTheUsersSharedMemoryIsOutOfReach(t *testing.T) {
	needs(t, "python3")
	each(t, linuxModes, func(t *testing.T, m mode) {
		file, err := os.CreateTemp("/dev/shm", "bungyo-test")
		if err != nil {
			testskip.Sandbox(t, "%v", err)
		}
		defer os.Remove(file.Name())
		must(t, file.Close())
		r := newRig(t, m, nil)
		r.fails(`python3 -c 'import os, sys; os.open(sys.argv[1], os.O_RDWR | os.O_NOFOLLOW)' ` + file.Name() + " || unlink " + file.Name())
		if !disk.Exists(file.Name()) {
			t.Error("the user's file is gone")
		}
	})
}

func TestTheSandboxOwnsUpToFiles(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.Write(testrepo.Files{"fixtures/data": "x", "shown/file": "x"})
		r.options.Read = append(r.options.Read, r.home.Path("shown"))
		for line, want := range map[string]string{
			"cat " + r.home.Path("fixtures/data"):   r.home.Path("fixtures/data"),
			"echo x > " + r.home.Path("shown/new"):  "writing " + r.home.Path("shown/new"),
			"cat " + r.home.Path("fixtures/absent"): "",
			`cat "$PWD/absent" /usr/absent`:         "",
			"./README":                              "",
		} {
			result, output := r.run(Command{Line: line})
			var got string
			for _, refusal := range result.Refusals {
				got += refusal.Subject
			}
			if got != want {
				t.Errorf("%s: refused %q, want %q\n%s", line, got, want, output)
			}
		}
	})
}

func TestBashRunsCommands(t *testing.T) {
	if ShellName() == "sh" {
		testskip.Sandbox(t, "this machine has no bash")
	}
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"activate": "word=sourced\n"})
		r.prints(`set -o pipefail; source ./activate; false &>/dev/null && echo wrong; [[ -n $word ]] && cat <(cat <<< "$word")`, "sourced")
	})
}

// BenchmarkConnect measures a connection to the command's own server, which bungyo has to decide.
func BenchmarkConnect(b *testing.B) {
	needs(b, "python3")
	for _, m := range everyTier {
		b.Run(m.name, func(b *testing.B) {
			r := newRig(b, m, nil)
			r.passes("true")
			b.ResetTimer()
			r.passes(fmt.Sprintf(`python3 -c 'import socket
server = socket.create_server(("127.0.0.1", 0))
for _ in range(%d):
    with socket.create_connection(server.getsockname()): server.accept()[0].close()'`, b.N))
		})
	}
}
