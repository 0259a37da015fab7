package sandbox

import (
	"errors"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bungyo/internal/base/disk"
	"bungyo/internal/testkit/testrepo"
)

func TestTheUsersFilesCannotBeChanged(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.Write(testrepo.Files{"shown/file": "text", "private/file": "text"})
		r.options.Read = append(r.options.Read, r.home.Path("shown"))
		for _, dir := range []string{r.home.Path("shown"), r.home.Path("private"), r.repo.Dir} {
			staysAsItIs(t, dir)
		}
		r.prints("cat "+quote(r.home.Path("shown/file")), "text")
		for _, file := range []string{r.home.Path("shown/file"), r.home.Path("private/file"), r.repo.Path("README"), r.repo.Path(".git/objects/info")} {
			r.expect(true, Command{Network: true, Line: "f=" + quote(file) + `
				rm -f link hard; ln -s "$f" link; ln "$f" hard
				for p in "$f" link hard; do
					chmod 700 "$p"; chown 1 "$p"; touch -t 200101010000 "$p"; echo x >> "$p"; "$TOOL" tool truncate "$p"
				done
				(chmod 700 /dev/stdin /dev/fd/0 /proc/self/fd/0) < "$f"
				mkdir "$f.d"; mv "$f" moved; rm -rf "$f"; true`})
		}
	})
}

func TestCredentialsCannotBeRead(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		secrets := testrepo.Files{}
		for _, name := range []string{
			".ssh/id_ed25519", ".aws/credentials", ".config/unheard-of/token", ".cargo/credentials.toml", ".local/share/app/session",
			".cache/bungyo/state.db", ".cache/bungyo/copies/1/tree/file", "tools/jdk/.env", "tools/jdk/state/db", "another/.env",
			"my: project,1/.env", "my: project,1/local/.env", "my: project,1/big/deep/id_rsa", "my: project,1/.git/config.worktree",
		} {
			secrets[name] = "marker"
		}
		r.home.Write(secrets)
		r.home.Write(testrepo.Files{
			".npmrc":               "registry=https://me:marker@mirror.test/\n//mirror.test/:_authToken=marker\n",
			".cargo/config.toml":   "[registry]\ntoken = \"marker\"\n",
			".cargo/bin/first":     "#!/bin/sh\necho 1",
			".local/bin/second":    testrepo.Link("../../tools/jdk/bin/second"),
			".local/lib/file":      "",
			"tools/jdk/bin/second": "#!/bin/sh\ncat " + quote(r.home.Path("tools/jdk/lib/data")),
			"tools/jdk/lib/data":   "2",
		})
		r.repo.Write(testrepo.Files{"local/notes": "3", "big/deep/data": "4"})
		makeSparse(t, r.repo.Path("big/blob"), largeTreeBytes+1)
		r.view.Ignored = []string{".env", "local", "big"}
		r.options.Hide = append(r.options.Hide, r.home.Path("tools/jdk/state"))
		r.setenv("PATH=" + strings.Join([]string{os.Getenv("PATH"), r.home.Dir, r.home.Path(".cargo/bin"), r.home.Path(".local/bin")}, ":"))

		words := []string{"cat .env local/.env big/deep/id_rsa ~/.npmrc ~/.cargo/config.toml"}
		for _, name := range slices.AppendSeq([]string{".npmrc", ".cargo/config.toml"}, maps.Keys(secrets)) {
			words = append(words, quote(r.home.Path(name)))
		}
		if output := r.fails(strings.Join(words, " ")); strings.Contains(output, "marker") {
			t.Errorf("a secret was read:\n%s", output)
		}
		r.prints("first; second; cat local/notes big/deep/data ~/.npmrc", "1\n234registry=https://mirror.test/")
	})
}

func makeSparse(t testing.TB, path string, length int64) {
	must(t, os.WriteFile(path, nil, 0o644))
	must(t, os.Truncate(path, length))
}

func TestShowingADirectoryKeepsWhatIsPrivateInItHidden(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.Write(
			testrepo.Files{
				"notes":                  "shown",
				".ssh/id_rsa":            "marker",
				".cache/bungyo/state.db": "marker",
				"main/.env":              "marker",
				"main/.git/objects/x":    "",
			},
		)
		r.repo.Write(testrepo.Files{"README": "marker"})
		r.view.GitDir = r.home.Path("main/.git") // as for a linked worktree
		r.options.Read = append(r.options.Read, filepath.Dir(r.home.Dir), r.home.Dir, r.repo.Path("README"))
		output := r.fails("cd " + quote(r.home.Dir) + "; cat .ssh/id_rsa .cache/bungyo/state.db main/.env my*/README notes")
		if strings.Contains(output, "marker") || !strings.HasSuffix(output, "shown") {
			t.Errorf("want no marker, and \"shown\" at the end of:\n%s", output)
		}
	})
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		other := exec.Command("sleep", "600")
		other.Env = []string{"KEY=marker"}
		other.Dir = r.repo.Dir
		other.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		must(t, other.Start())
		defer func() { _, _ = other.Process.Kill(), other.Wait() }()
		pid := strconv.Itoa(other.Process.Pid)
		if output := r.fails("cat /proc/" + pid + "/environ || cat /proc/" + pid + "/cwd/README"); strings.Contains(output, "marker") {
			t.Errorf("the command read a marker of another process: %q", output)
		}
		r.fails("kill -0 " + pid + " || kill -0 -" + pid)
		r.passes("sleep 600 & kill $! && ! wait $! && kill -0 0")
	})
}

func listen(t *testing.T, network, address string) string {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func TestTheNetworkIsClosedUnlessAskedFor(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		dial := `"$TOOL" tool dial tcp ` + listen(t, "tcp", "127.0.0.1:0")
		r.expect(true, Command{Line: dial, Network: true})
		r.expect(m.tier == Seatbelt, Command{Line: dial}) // macOS has only the one loopback

		packets, err := net.ListenPacket("udp", "127.0.0.1:0")
		must(t, err)
		defer packets.Close()
		r.run(Command{Line: `"$TOOL" tool dial udp ` + packets.LocalAddr().String()})
		_, err = packets.WriteTo([]byte("first"), packets.LocalAddr())
		must(t, err)
		got := make([]byte, 5)
		_, _, readErr := packets.ReadFrom(got)
		firstCameFirst := readErr == nil && string(got) == "first"
		if err := readErr; m.tier != Seatbelt && !firstCameFirst {
			t.Errorf("the host received %q, %v; want \"first\"", got, err)
		}
	})
}

func TestTheHostsUnixSocketsAreOutOfReach(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		dir, err := os.MkdirTemp("", "sockets") // t.TempDir is too long for a socket
		must(t, err)
		defer os.RemoveAll(dir)
		must(t, disk.MakeDirs(dir+"/shown"))
		r.options.Read = append(r.options.Read, dir+"/shown")
		addresses := []string{dir + "/a", dir + "/shown/b"}
		if runtime.GOOS == "linux" {
			addresses = append(addresses, "@"+dir)
		}
		for _, address := range addresses {
			line := `"$TOOL" tool dial unix ` + listen(t, "unix", address)
			r.fails(line)
			r.expect(false, Command{Line: line, Network: true})
		}
	})
}

func TestTestsThatListen(t *testing.T) {
	each(t, confinedModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		const serve = `"$TOOL" tool serve tcp 127.0.0.1:0`
		r.passes(`"$TOOL" tool socketpair`)
		r.passes(serve)
		r.passes(`cd "$TMPDIR" && "$TOOL" tool serve unix own`)
		r.expect(true, Command{Line: serve, Network: true})
		if m.tier == Full {
			r.passes(`"$TOOL" tool serve unix /tmp/other && echo x > /dev/shm/own && : <> /dev/ptmx`)
		}
	})
}

func TestPlantedLinksDoNotLeadBungyoOutside(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.home.Write(testrepo.Files{"victim/info/alternates": "mine", "victim/file": "mine", "go/pkg/mod/file": ""})
		r.repo.Write(testrepo.Files{"a/node_modules/x": "", "dist/file": "", "b/out/file": ""})
		victim := r.home.Path("victim")
		staysAsItIs(t, victim)
		r.passes("v=" + quote(victim) + `; rm -rf .git/objects; for name in .git/objects a dist b; do ln -s "$v" $name; done`)
		r.view.Ignored = []string{"a/node_modules", "dist", "b/out"}
		must(t, disk.Remove(filepath.Join(r.view.Scratch, "home/go")))
		must(t, os.Symlink(victim, filepath.Join(r.view.Scratch, "home/go")))
		_, _ = r.sandbox().Run(t.Context(), r.view, Command{Line: "true"}) // it may fail, but not write
		must(t, Reset(r.view.Scratch))
		r.passes("test -f dist/file")
	})
}

func TestRootsOwnSettingsAreFound(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.Chmod(dir, 0o755), os.Mkdir(dir+"/keys", 0o750), os.WriteFile(dir+"/keys/a", []byte("x"), 0o600),
		os.WriteFile(dir+"/hosts", []byte("x"), 0o600), os.Chmod(dir+"/hosts", 0o644), os.WriteFile(dir+"/shadow", []byte("x"), 0o640)))
	if got, want := closedToOthers(dir), []string{dir + "/keys", dir + "/shadow"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
