package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// inBox runs a command in the rig's one box.
func (r *rig) inBox(line string) (Result, string) {
	r.t.Helper()
	if r.shared == nil {
		r.shared = &Box{}
		r.t.Cleanup(func() { must(r.t, r.shared.End("other work")) })
	}
	return r.run(Command{Line: line, Box: r.shared})
}

// until runs a command in the box until its result will do.
func (r *rig) until(line string, done func(Result) bool) Result {
	r.t.Helper()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		result, output := r.inBox(line)
		if done(result) {
			return result
		}
		if time.Since(began) > time.Minute {
			r.t.Fatalf("%s still gives %+v\n%s", line, result, output)
		}
	}
}

// serve starts a web server in the box.
func (r *rig) serve(address string) Process {
	r.t.Helper()
	r.inBox(`"$TOOL" tool web ` + address + ` &`)
	return r.until("true", func(result Result) bool { return len(result.Running) > 0 && len(result.Running[0].Listens) > 0 }).Running[0]
}

func TestAServerStaysUntilItIsStopped(t *testing.T) {
	each(t, append(everyTier[:1:1], confinedModes...), func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		server := r.serve("127.0.0.1:0")
		get := fmt.Sprintf(`"$TOOL" tool get http://%s/a`, server.Listens[0])
		result, output := r.inBox(get)
		if output != "page /a" || len(result.Refusals) > 0 || result.SharesPorts == (m.tier == Full) {
			t.Errorf("the next command got %q, %+v", output, result)
		}
		if result.Background == "" {
			result = r.until("true", func(result Result) bool { return result.Background != "" })
		}
		if result.Background != "asked for /a\n" {
			t.Errorf("the server's log is %q", result.Background)
		}
		if result, _ := r.run(Command{Line: "sleep 600", Timeout: 50 * time.Millisecond, Box: r.shared}); !result.TimedOut {
			t.Errorf("got %+v, want a timeout", result)
		}
		r.until(get, func(result Result) bool { return result.ExitCode == 0 && len(result.Running) == 1 })
		if result, output := r.inBox(fmt.Sprint("kill ", server.ID)); result.ExitCode != 0 {
			t.Errorf("kill: %s", output)
		}
		r.until("true", func(result Result) bool { return len(result.Running) == 0 })
	})
}

func TestAResultWaitsForAServerThatPausesAsItStarts(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.sandbox().limits.calm = time.Second
		r.sandbox().limits.start = time.Minute
		result, _ := r.inBox(`(sleep 0.1; exec "$TOOL" tool web 127.0.0.1:0) &`)
		if len(result.Running) != 1 || len(result.Running[0].Listens) != 1 {
			t.Errorf("got %+v, want a server that listens", result.Running)
		}
	})
}

func TestWhatEndsABoxEndsItsProcessesAndSaysSo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can follow a process out of its session")
	}
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.sandbox().limits = limits{processes: 20, fileBytes: 1 << 20}
		hasStopped := func(result Result) bool { return result.Stopped != "" }
		later := func(line string) func() Result { // it acts once the command that starts it has ended
			return func() Result {
				r.inBox("rm -f go; (until [ -e go ]; do sleep 0.02; done; " + line + ") &")
				r.copy.Write(map[string]string{"go": ""})
				return r.until("true", hasStopped)
			}
		}
		for why, end := range map[string]func() Result{
			"other work":     func() Result { must(t, r.shared.End("other work")); return r.until("true", hasStopped) },
			"network access": func() Result { result, _ := r.run(Command{Line: "true", Box: r.shared, Online: true}); return result },
			"20 processes":   later("for i in $(seq 30); do sleep 600 & done"),
			"to one file":    later(`exec >"$TMPDIR/log"; head -c 2000000 /dev/urandom; sleep 600`),
		} {
			if result, _ := r.inBox(`"$TOOL" tool detach held`); len(result.Running) == 0 {
				t.Errorf("%s: nothing is running", why)
			}
			if result := end(); !strings.Contains(result.Stopped, why) || len(result.Running) > 0 {
				t.Errorf("got %+v, want all stopped for %q", result, why)
			}
			assertReleased(t, r.copy.Path("held"), time.Second)
		}
	})
}

func TestACommandThatKillsTheStarterEndsTheBox(t *testing.T) {
	each(t, []mode{everyTier[0], mainModes[1]}, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.inBox(`"$TOOL" tool detach held`)
		if result, _ := r.inBox("kill -9 $PPID; sleep 600"); result.ExitCode != killed || result.Stopped == "" {
			t.Errorf("got %+v, want it killed with all else", result)
		}
		assertReleased(t, r.copy.Path("held"), time.Second)
		if _, output := r.inBox("echo again"); output != "again" {
			t.Errorf("the next command printed %q", output)
		}
	})
}

func TestABoxThatHasJustEndedListsNothingAsRunning(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.serve("127.0.0.1:0")
		link := r.shared.job.link
		endOnceListed := func([]string) { link.stop() }
		result, _ := r.run(Command{Line: "true", Box: r.shared, Share: endOnceListed})
		if len(result.Running) > 0 || len(result.Pages) > 0 || result.Stopped == "" || r.shared.Busy() {
			t.Errorf("got %+v, want it stopped, with no process and no page", result)
		}
	})
}

func TestAFloodOfOutputIsBoundedAndKeptApart(t *testing.T) {
	each(t, mainModes, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		r.inBox("(until [ -e go ]; do sleep 0.02; done; yes flood | head -c 600000; touch flooded; sleep 600) &")
		result, output := r.inBox("touch go; until [ -e flooded ]; do sleep 0.02; done; echo own")
		if output != "own" || len(result.Background) > 3*tailBytes || !strings.HasPrefix(result.Background, "[Earlier output") {
			t.Errorf("got %.100q, and %d bytes from the background: %.100q", output, len(result.Background), result.Background)
		}
	})
}

func TestASharedServerIsOpenToTheUserUntilItsBoxEnds(t *testing.T) {
	each(t, everyTier, func(t *testing.T, m mode) {
		r := newRig(t, m, nil)
		address := "127.0.0.1:0"
		if m.tier == Full { // the user has that port too
			address = listen(t, "tcp", address)
		}
		r.serve(address)
		told := make(chan []string, 10)
		result, _ := r.run(Command{Line: "true", Box: r.shared, Share: func(pages []string) { told <- pages }})
		pages := <-told
		if len(result.Pages) != 1 || pages[0] != result.Pages[0] || !strings.HasPrefix(pages[0], "http://127.0.0.1:") {
			t.Fatalf("the pages are %v and %v, want one on loopback", result.Pages, pages)
		}
		response, err := http.Get(pages[0] + "/b")
		must(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); string(body) != "page /b" {
			t.Errorf("the user got %q", body)
		}
		must(t, r.shared.End("other work"))
		if left := <-told; len(left) > 0 {
			t.Errorf("after the end the pages are %v", left)
		}
		listener, err := net.Listen("tcp", strings.TrimPrefix(pages[0], "http://"))
		must(t, err)
		listener.Close()
	})
}

func TestACommandOutsideIsAskedToStopAndDoesNotOutliveBungyo(t *testing.T) {
	t.Parallel()
	r := newRig(t, everyTier[0], nil)
	ctx, cancel := context.WithCancel(t.Context())
	line := `trap 'touch tidied; exit' TERM; sleep 600 & echo started; wait`
	if _, err := r.sandbox().RunOutside(ctx, r.view, Command{Line: line, Output: onOutput(cancel)}); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
	r.passes("test -e tidied")
	if runtime.GOOS != "linux" {
		return
	}
	line = `"$TOOL" tool detach held; echo started; sleep 600`
	parent := exec.Command(r.options.Read[0], "tool", "bungyo", "outside", r.view.Root, r.view.Copy, r.view.Scratch, line)
	output, err := parent.StdoutPipe()
	parent.Env = r.options.Env
	must(t, errors.Join(err, parent.Start()))
	_, err = output.Read(make([]byte, 1))
	must(t, errors.Join(err, parent.Process.Kill()))
	_ = parent.Wait() // killed
	assertReleased(t, r.copy.Path("held"), 20*time.Second)
}
