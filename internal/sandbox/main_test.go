package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testskip"
)

// TestMain lets commands use the test binary as a tool, so that the tests need no other.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "tool" {
		os.Exit(m.Run())
	}
	if err := tool(os.Args[2], os.Args[3:]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// These are set to those of package furnish.
var (
	NewFurnisher func(environ []string) Furnisher
	Reset        func(scratch string) error
)

// The sizes above which package furnish mounts installed packages, and links to the files of any ignored directory.
const tinyTreeBytes, largeTreeBytes = 4 << 20, 1 << 30

func furnished(options Options) Options {
	options.Furnisher = NewFurnisher(options.Env)
	return options
}

func tool(name string, args []string) error {
	switch name {
	case "dial": // network, address
		conn, err := net.DialTimeout(args[0], args[1], 5*time.Second)
		if err != nil {
			return err
		}
		_, err = conn.Write([]byte("hello"))
		return err
	case "serve": // network, address; and calls itself
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		defer listener.Close()
		_, err = net.Dial(args[0], listener.Addr().String())
		return err
	case "web": // address
		return http.ListenAndServe(args[0], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Println("asked for", r.URL.Path)
			fmt.Fprint(w, "page ", r.URL.Path)
		}))
	case "get": // URL
		response, err := http.Get(args[0])
		if err != nil {
			return err
		}
		defer response.Body.Close()
		_, err = io.Copy(os.Stdout, response.Body)
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return err
	case "socketpair":
		_, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		return err
	case "type": // into the terminal, if stdout were one
		return unix.IoctlSetPointerInt(1, unix.TIOCSTI, 'x')
	case "truncate":
		_, err := os.OpenFile(args[0], os.O_RDONLY|os.O_TRUNC, 0)
		return errors.Join(err, os.Truncate(args[0], 0))
	case "detach": // leaves a process in a session of its own that holds stdout and a lock on a file
		held, err := os.Create(args[0])
		if err != nil {
			return err
		}
		child := exec.Command("sh", "-c", "trap '' TERM HUP; sleep 60")
		child.Stdout = os.Stdout
		child.ExtraFiles = []*os.File{held}
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return errors.Join(syscall.Flock(int(held.Fd()), syscall.LOCK_EX), child.Start())
	case "bungyo": // tier, root, copy, scratch, line
		program, err := os.Executable()
		if err != nil {
			return err
		}
		box := New(furnished(Options{Env: os.Environ(), Tier: Tier(args[0]), Read: []string{program}}))
		run := box.Run
		if args[0] == "outside" {
			run = box.RunOutside
		}
		_, err = run(context.Background(), View{Root: args[1], Copy: args[2], Scratch: args[3]}, Command{Line: args[4], Output: os.Stdout})
		return err
	}
	return errors.New("no such tool")
}

// A mode is a tier, as some kernel would provide it.
type mode struct {
	name     string
	tier     Tier
	overlays bool
	landlock int // the newest ABI to use
}

const newest = 99

var (
	mainModes = []mode{{"full", Full, true, newest}, {"reduced", Reduced, false, newest}, {"seatbelt", Seatbelt, false, 0}}
	// confinedModes adds older kernels, and disks without overlays.
	confinedModes = append([]mode{
		{"full without overlays", Full, false, newest},
		{"full on Linux 6.8", Full, true, 4},
		{"full without Landlock", Full, true, 0},
		{"reduced on Linux 6.8", Reduced, false, 4},
		{"reduced on Linux 6.1", Reduced, false, 2},
	}, mainModes...)
	everyTier = append([]mode{{name: "none", tier: None}}, mainModes...)
)

var machine = sync.OnceValue(func() support { return probe(Options{}) })

// A rig is a user's home with a checkout in it, a private copy, and a sandbox.
type rig struct {
	t       testing.TB
	mode    mode
	repo    *testrepo.Repo // the checkout
	home    *testrepo.Repo
	copy    *testrepo.Repo
	view    View
	options Options
	box     *Sandbox
	shared  *Box
}

func each(t *testing.T, modes []mode, test func(t *testing.T, m mode)) {
	t.Parallel()
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) { test(t, m) })
	}
}

// newRig commits tracked in the checkout and copies them.
func newRig(t testing.TB, m mode, tracked testrepo.Files) *rig {
	t.Helper()
	best := machine()
	reduced := m.tier == Reduced && best.Tier == Full && best.landlock > 0
	hasTier := m.tier == None || m.tier == best.Tier || reduced
	lacksOverlays := m.overlays && !best.overlays
	if !hasTier || lacksOverlays {
		testskip.Tier(t, string(m.tier), fmt.Sprintf("The best is %s, with overlays = %v. %s", best.Tier, best.overlays, best.Advice))
	}
	program, err := os.Executable()
	must(t, err)
	origin := testrepo.New(t, nil)
	origin.Write(testrepo.Files{"README": "the user's\n"})
	origin.Commit("first", tracked)
	home := abspath.Resolve(origin.Home)
	r := &rig{t: t, mode: m, home: origin.At(home), repo: origin.At(filepath.Join(home, "my: project,1"))}
	must(t, os.Rename(origin.Dir, r.repo.Dir))
	t.Cleanup(func() { must(t, disk.Remove(home)) })
	r.options = Options{
		Env:      append(slices.Clone(origin.Env), "TOOL="+program),
		CacheDir: filepath.Join(home, ".cache/bungyo/caches"),
		Hide:     []string{filepath.Join(home, ".cache/bungyo")},
		Read:     []string{program},
	}
	r.view = r.newView("0")
	t.Cleanup(func() { must(t, removeShortTmp(r.view.Scratch)) })
	r.copy = origin.At(r.view.Copy)
	return r
}

func (r *rig) newView(name string) View {
	dir := r.home.Path(".cache/bungyo/copies/" + name)
	r.repo.Git("clone", "-q", "--shared", ".", dir+"/tree")
	return View{Root: r.repo.Dir, Copy: dir + "/tree", Scratch: dir + "/scratch", Objects: []string{r.repo.Path(".git/objects")}}
}

func (r *rig) setenv(entries ...string) { r.options.Env = append(r.options.Env, entries...) }

// sandbox fixes the options.
func (r *rig) sandbox() *Sandbox {
	if r.box == nil {
		r.box = New(furnished(r.options))
		r.box.support = func() support {
			return support{Status{Tier: r.mode.tier}, r.mode.overlays, min(r.mode.landlock, machine().landlock), machine().unsupervised}
		}
	}
	return r.box
}

func (r *rig) run(command Command) (Result, string) {
	r.t.Helper()
	var output strings.Builder
	command.Output = &output
	command.Timeout = cmp.Or(command.Timeout, 3*time.Minute)
	result, err := r.sandbox().Run(r.t.Context(), r.view, command)
	if err != nil {
		r.t.Fatalf("%s: %v", command.Line, err)
	}
	return result, strings.TrimSpace(output.String())
}

// expect runs a command and checks whether it succeeds.
func (r *rig) expect(success bool, command Command) string {
	r.t.Helper()
	result, output := r.run(command)
	if (result.ExitCode == 0) != success || result.TimedOut {
		r.t.Errorf("%s: %+v, want success = %v\n%s", command.Line, result, success, output)
	}
	return output
}

func (r *rig) passes(line string) string {
	r.t.Helper()
	return r.expect(true, Command{Line: line})
}

func (r *rig) fails(line string) string {
	r.t.Helper()
	return r.expect(false, Command{Line: line})
}

func (r *rig) prints(line, want string) {
	r.t.Helper()
	if got := r.passes(line); got != want {
		r.t.Errorf("%s printed %q, want %q", line, got, want)
	}
}

// describe returns all about a tree that a command must not change.
func describe(t testing.TB, dir string) string {
	var all strings.Builder
	must(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&all, path, info.Mode(), info.Size(), info.ModTime(), info.Sys().(*syscall.Stat_t).Uid)
		}
		return err
	}))
	return all.String()
}

// staysAsItIs fails the test if a tree has changed by its end.
func staysAsItIs(t testing.TB, dir string) {
	before := describe(t, dir)
	t.Cleanup(func() {
		if after := describe(t, dir); after != before {
			t.Errorf("%s changed from\n%.3000s\nto\n%.3000s", dir, before, after)
		}
	})
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onOutput calls do when a command first prints.
type onOutput func()

func (do onOutput) Write(p []byte) (int, error) {
	do()
	return io.Discard.Write(p)
}
