package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/testkit/testrepo"
)

func TestACommandWorksOnTheCopy(t *testing.T) {
	each(t, append(everyTier[:1:1], confinedModes...), func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"sub/file": "old"})
		r.copy.Write(testrepo.Files{"sub/file": "new"})
		staysAsItIs(t, r.repo.Path("sub"))
		result, output := r.run(Command{Line: "cd sub; cat file; echo ' out' >/dev/stdout; echo err >&2; echo made > made; exit 7"})
		if result.ExitCode != 7 || result.TimedOut {
			t.Errorf("result = %+v, want exit code 7 and no timeout", result)
		}
		if want := "new out\nerr"; output != want {
			t.Errorf("output = %q, want %q", output, want)
		}
		if got := r.copy.Read("sub/made"); got != "made\n" {
			t.Errorf("sub/made holds %q, want what the command wrote", got)
		}
		r.passes(
			`chmod +x sub/made && touch -t 200101010000 sub/made && mkdir d && mv sub/made d && ln d/made "linked" && ln -s nowhere link && cp -pR d link "$TMPDIR"`,
		)
		r.prints(`git add -A && git commit -qm second && git log --format=%s && test -x "$TMPDIR/d/made"`, "second\nfirst")
		if result, _ := r.run(Command{Line: "kill -9 $$"}); result.ExitCode != 137 || result.TimedOut {
			t.Errorf("a killed shell gave %+v, want exit code 137 and no timeout", result)
		}
		if m.tier == Full {
			r.prints("pwd", r.repo.Dir)
		}
	})
}

func TestBadCommandsAreRefused(t *testing.T) {
	r := newRig(t, everyTier[0], nil)
	for want, command := range map[string]Command{
		"NUL":                {Line: "echo \x00"},
		"put it in a script": {Line: strings.Repeat(" ", 1<<20)},
	} {
		if _, err := r.sandbox().Run(t.Context(), r.view, command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestNothingWaitsForAPerson(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, testrepo.Files{"watch": "#!/bin/sh\n[ -n \"$CI\" ] || sleep 600"})
		r.setenv("EDITOR=sleep 600 #", "VISUAL=sleep 600 #", "GIT_EDITOR=sleep 600 #", "PAGER=sleep 600 #")
		r.fails("git commit --allow-empty")
		r.passes("git --paginate log && $PAGER README && ./watch && cat && ! read answer")
		r.fails("test -t 0 || test -t 1 || : < /dev/tty")
		hasSeccomp := m.tier == Full || m.tier == Reduced
		if output := r.fails(`"$TOOL" tool type`); hasSeccomp && output != "operation not permitted" {
			t.Errorf("typing into a terminal is not filtered: %s", output)
		}
	})
}

// assertReleased checks that no process holds the lock that the detach tool took.
func assertReleased(t *testing.T, path string, patience time.Duration) {
	t.Helper()
	if !disk.Exists(path) {
		t.Fatal("the child never started")
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	held, err := flock.Wait(ctx, path, flock.Exclusive)
	if err != nil {
		t.Fatalf("a child is still alive: %v", err)
	}
	held.Release()
}

func TestNoChildOutlivesItsCommand(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can follow a process out of its session")
	}
	const detach = `"$TOOL" tool detach held; echo started; `
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		if result, _ := r.run(Command{Line: detach + "(trap '' TERM; sleep 600) & exit 3"}); result.ExitCode != 3 || result.TimedOut {
			t.Errorf("after an exit: %+v, want exit code 3 and no timeout", result)
		}
		assertReleased(t, r.copy.Path("held"), time.Second)

		ctx, cancel := context.WithCancel(t.Context())
		_, err := r.sandbox().Run(ctx, r.view, Command{Line: detach + "sleep 600", Output: onOutput(cancel)})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("after an interrupt: %v", err)
		}
		assertReleased(t, r.copy.Path("held"), time.Second)

		parent := exec.Command(r.options.Read[0], "tool", "bungyo", string(m.tier), r.view.Root, r.view.Copy, r.view.Scratch, detach+"sleep 600")
		output, err := parent.StdoutPipe()
		parent.Env = r.options.Env
		must(t, errors.Join(err, parent.Start()))
		_, err = output.Read(make([]byte, 1))
		must(t, errors.Join(err, parent.Process.Kill()))
		_ = parent.Wait() // killed
		assertReleased(t, r.copy.Path("held"), 20*time.Second)
	})
}

func TestATimeoutKeepsTheOutputSoFar(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		for limit := time.Millisecond; ; limit *= 4 { // the first few strike while the helper starts
			result, output := r.run(Command{Line: "trap '' TERM; echo so far; sleep 600", Timeout: limit})
			if !result.TimedOut || result.ExitCode == 0 || limit > time.Minute {
				t.Fatalf("after %v: %+v with output %q; want a timeout and a nonzero exit code within a minute", limit, result, output)
			}
			if output == "so far" {
				return
			}
		}
	})
}

func TestCommandsInheritNoCredentials(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.setenv("ANTHROPIC_API_KEY=sk-marker-1", "DATABASE_URL=postgres://me:marker-2@db/x", "SSH_AUTH_SOCK=/marker", "GIT_DIR=/marker",
			"GIT_INDEX_FILE=/marker", "CARGO_TARGET_DIR=/marker", "LANG=C", "TEST_TOKEN=wanted", "FIXTURES="+r.repo.Path("README"))
		r.options.PassEnv = []string{"TEST_TOKEN"}
		if output := r.passes("env"); strings.Contains(output, "marker") {
			t.Errorf("env printed\n%s", output)
		}
		r.copy.Write(testrepo.Files{"README": "copied"})
		r.prints(`echo $LANG $TEST_TOKEN; cat "$FIXTURES"`, "C wanted\ncopied")
	})
}

func TestCommandsInheritNoDescriptors(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		leaked, err := os.Create(r.home.Path("leaked"))
		must(t, err)
		defer leaked.Close()
		parent := exec.Command(r.options.Read[0], "tool", "bungyo", string(m.tier), r.view.Root, r.view.Copy, r.view.Scratch,
			"for n in 3 4 5 6 7 8 9; do (: >&$n) 2>/dev/null && echo $n is open; done")
		parent.Env = r.options.Env
		parent.ExtraFiles = []*os.File{6: leaked}
		if output, err := parent.CombinedOutput(); err != nil || len(output) > 0 {
			t.Errorf("%v: %s", err, output)
		}
	})
}

func TestOneViewRunsOneCommandAtATimeAndViewsRunTogether(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		box, other := r.sandbox(), r.newView("1")
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() { r.passes(`mkdir busy && echo x >> count && echo x > "$GOCACHE/entry" && rmdir busy`) })
		}
		group.Wait()
		r.prints("cat count", "x\nx\nx\nx")

		ctx, cancel := context.WithCancel(t.Context())
		_, _ = box.Run(ctx, other, Command{Line: "echo started; sleep 600", Output: onOutput(func() { // it is interrupted
			defer cancel()
			r.passes(`echo x > "$GOCACHE/entry"`)
		})})
	})
}

func BenchmarkProbe(b *testing.B) {
	for _, tier := range []Tier{Full, Reduced} {
		b.Run(string(tier), func(b *testing.B) {
			options := Options{Tier: tier, CacheDir: b.TempDir()}
			for b.Loop() {
				if got := New(options).Probe().Tier; got != tier {
					b.Skipf("this machine gives the tier %s", got)
				}
			}
		})
	}
}

func BenchmarkCommand(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			must(b, exec.Command("/bin/sh", "-c", "true").Run())
		}
	})
	for _, m := range everyTier {
		b.Run(m.name, func(b *testing.B) {
			r := newRig(b, m, nil)
			r.repo.Write(testrepo.Files{"node_modules/a/index.js": "", ".venv/pyvenv.cfg": "", "dist/a.js": ""})
			r.home.Write(
				testrepo.Files{"go/pkg/mod/a": "", ".cache/go-build/a": "", ".cargo/registry/a": "", ".npm/_cacache/a": "", ".m2/repository/a": ""},
			)
			makeSparse(b, r.repo.Path("node_modules/bulk"), tinyTreeBytes+1)
			makeSparse(b, r.repo.Path(".venv/bulk"), tinyTreeBytes+1)
			r.view.Ignored = []string{"node_modules", ".venv", "dist"}
			r.passes("true")
			repeat := func(command Command) func(*testing.B) {
				return func(b *testing.B) {
					for b.Loop() {
						r.expect(true, command)
					}
				}
			}
			b.Run("fresh", repeat(Command{Line: "true"}))
			r.inBox("true")
			b.Run("later", repeat(Command{Line: "true", Box: r.shared}))
			r.inBox(`"$TOOL" tool web 127.0.0.1:0 &`)
			b.Run("beside a server", repeat(Command{Line: "true", Box: r.shared}))
		})
	}
}
