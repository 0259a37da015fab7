package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bungyo/internal/event"
)

var (
	kills = flag.Int("kills", 4, "how often the crash test kills bungyo in each sandbox tier")
	seed  = flag.Uint64("seed", 1, "the first seed of the tests that are random")
)

// jobEvents is about how many events the whole job prints.
const jobEvents = 160

// A point is a moment in a job: a delay after an event, or a phase of a landing.
type point struct {
	event   int // counted over all the job's processes
	journal string
	delay   time.Duration
}

var journals = []string{"landing.before", "landing.swapping", "landing.after"}

// randomPoints returns points in the order in which a job reaches them.
func randomPoints(random *rand.Rand, n int) (points []point) {
	for range n {
		p := point{event: random.IntN(jobEvents), delay: time.Duration(random.IntN(20_000)) * time.Microsecond}
		switch random.IntN(10) {
		case 0:
			p.event = random.IntN(2)
			p.delay *= time.Duration(random.IntN(5))
		case 1, 2, 3:
			p = point{event: jobEvents, journal: journals[random.IntN(len(journals))], delay: p.delay / 20 * time.Duration(random.IntN(2))}
		}
		points = append(points, p)
	}
	slices.SortStableFunc(points, func(a, b point) int { return a.event - b.event })
	return points
}

// A driver takes a job through as many processes as it needs, as its user would.
type driver struct {
	*job
	flags []string
	// wrap, if set, changes how bungyo is started.
	wrap func(*exec.Cmd)

	next    []string // the command that goes on with the job
	printed int
	replies map[string]int // printed, by conversation
}

func newDriver(t *testing.T, flags ...string) *driver {
	return &driver{job: newJob(t), flags: flags, next: []string{"run", "make the change"}, replies: map[string]int{}}
}

func (d *driver) command(args ...string) *exec.Cmd {
	cmd := d.job.command(args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if d.wrap != nil {
		d.wrap(cmd)
	}
	return cmd
}

func (d *driver) bungyo(args ...string) outcome { return d.start(d.command(args...))() }

// until runs a command to its end, and calls strike if it reaches the point, which may be nil.
func (d *driver) until(at *point, strike func(pid int), args ...string) (o outcome, struck bool) {
	cmd := d.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		d.t.Fatal(err)
	}
	var striker sync.WaitGroup
	ended := make(chan struct{})
	arm := sync.OnceFunc(func() {
		striker.Go(func() {
			if struck = d.reach(*at, ended); struck {
				strike(cmd.Process.Pid)
			}
		})
	})
	o.t = d.t
	earlier, landing := len(d.requests(orchestrator)), args[0] == "undo"
	for lines := bufio.NewReader(stdout); ; d.printed++ {
		landing = landing || d.had("main", 0) == len(jobScript()["main"])
		if at != nil {
			atEvent := at.journal == "" && d.printed >= at.event
			atLanding := at.journal != "" && landing
			if atEvent || atLanding {
				arm()
			}
		}
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var e event.Event
		o.stdout += string(line)
		if json.Unmarshal(line, &e) == nil {
			o.events = append(o.events, e)
			o.Result, _ = e.Body.(event.Result)
		}
		if m, ok := e.Body.(event.Message); ok && m.From == event.Assistant {
			d.replies[m.Conversation]++
			d.had(m.Conversation, d.replies[m.Conversation])
		}
		if step, ok := e.Body.(event.Step); ok && step.Text == "waiting for its batch" { // it must be collected, not sent again
			d.had("main", d.requests(orchestrator)[earlier].Turns+1)
			earlier++
		}
	}
	close(ended)
	striker.Wait() // before the process is reaped, so that its id is still its own
	_ = cmd.Wait()
	o.exit = cmd.ProcessState.ExitCode()
	o.stderr = stderr.String()
	return o, struck
}

// reach waits out what is left until the point, and reports whether the process lived so long.
func (d *driver) reach(at point, ended <-chan struct{}) bool {
	for at.journal != "" && d.journal() < slices.Index(journals, at.journal) {
		select {
		case <-ended:
			return false
		case <-time.After(100 * time.Microsecond):
		}
	}
	select {
	case <-ended:
		return false
	case <-time.After(at.delay):
		return true
	}
}

// journal returns the phase of the landing under way, or -1.
func (d *driver) journal() int {
	repos, _ := filepath.Glob(filepath.Join(d.root+d.stateDir(), "repos", "*"))
	return slices.IndexFunc(journals, func(name string) bool {
		_, err := os.Stat(filepath.Join(strings.Join(repos, ""), name))
		return err == nil
	})
}

// advance runs the job's next process.
func (d *driver) advance(at *point, strike func(pid int)) (o outcome, struck bool) {
	o, struck = d.until(at, strike, slices.Concat(d.next, []string{"--json", "--verbose"}, d.flags)...)
	d.next = []string{"resume"}
	switch {
	case o.Status == event.Asked:
		d.next = append(d.next, "the usual word")
	case strings.Contains(o.stderr, "no session yet"):
		d.next = []string{"run", "make the change"}
		o.exit = 3
		o.Status = event.Asked // it asks for the request
	}
	return o, struck
}

// finish lets the job run to its end, and checks all that it left.
func (d *driver) finish() {
	d.t.Helper()
	o, _ := d.advance(nil, nil)
	for tries := 0; o.Status == event.Asked && tries < 2; tries++ {
		o, _ = d.advance(nil, nil)
	}
	o.exits(0)
	if o.Answer != reply || d.landed() != 2 {
		d.t.Fatalf("the job ended with %d changes landed and the answer %q", d.landed(), o.Answer)
	}
	d.billed(o.Result)
	if listed := d.bungyo("sessions").exits(0).stdout; strings.Count(listed, "\n") != 2 {
		d.t.Errorf("want one session:\n%s", listed)
	}
}

// undoAll takes back each change that the user's files hold.
func (d *driver) undoAll() {
	d.t.Helper()
	for n := d.landed(); n > 0; n-- {
		d.bungyo("undo").exits(0)
		if d.landed() != n-1 {
			d.t.Fatalf("undo left %d of %d changes", d.landed(), n)
		}
	}
	contains(d.t, "one undo too many", d.bungyo("undo").exits(1).stderr, "no landed change")
}

// reopen starts a command that opens the repository and does nothing else.
func (d *driver) reopen() {
	contains(d.t, "undo", d.bungyo("undo", "ffff").exits(2).stderr, "no such session")
}

func TestNothingIsLostToAKillAtAnyPoint(t *testing.T) {
	t.Parallel()
	for i, tier := range []string{"full", "reduced"} {
		t.Run(tier, func(t *testing.T) {
			tally := map[string]int{}
			for n := *seed; tally["kills"] < *kills; n++ {
				tally["jobs"]++
				if !t.Run(fmt.Sprint("seed=", n), func(t *testing.T) { crash(t, rand.New(rand.NewPCG(n, uint64(i))), tier, tally) }) ||
					n > *seed+10*uint64(*kills) {
					break
				}
			}
			t.Log(tally)
		})
	}
}

// crash cuts one job short a few times, and counts how in tally.
func crash(t *testing.T, random *rand.Rand, tier string, tally map[string]int) {
	d := newDriver(t, "--sandbox-tier", tier, fmt.Sprint("--batch=", random.IntN(5) == 0))
	kill := func(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) }
	landed := 0
	for _, at := range randomPoints(random, 1+random.IntN(6)) {
		how, strike := "SIGKILL", kill
		switch random.IntN(10) {
		case 0, 1: // as a terminal sends it, to the children too
			how, strike = "SIGINT", func(pid int) { _ = syscall.Kill(-pid, syscall.SIGINT) }
		case 2:
			how, strike = "dropped connections", func(int) { d.drop.Store(true) }
		}
		o, struck := d.advance(&at, strike)
		for tries := 0; !struck && o.Status == event.Asked && tries < 2; tries++ {
			o, struck = d.advance(&at, strike)
		}
		t.Logf("%s at %+v: struck %v, exit status %d after %d events", how, at, struck, o.exit, d.printed)
		if o.Status == event.Done || o.Status == event.Asked {
			continue
		}
		if o.exit != -1 && (how != "SIGINT" || o.exit != 130) {
			o.exits(0)
		}
		tally["kills"]++
		tally[how]++
		if phase := d.journal(); phase >= 0 {
			tally["in "+journals[phase]]++
		}
		d.noneLeft()
		d.reopen()
		if now := d.landed(); now < landed {
			t.Fatalf("%d changes had landed, and now %d", landed, now)
		} else if landed = now; landed > 0 && random.IntN(3) == 0 {
			tally["undone without resuming"]++
			d.undoAll()
			return
		}
	}
	d.finish()
	if random.IntN(3) == 0 {
		if o, _ := d.until(&point{journal: journals[random.IntN(len(journals))]}, kill, "undo"); o.exit == -1 {
			tally["undos killed"]++
			d.reopen()
			d.landed()
			d.bungyo("undo").exits(0)
		}
	}
	d.undoAll()
	d.noneLeft()
	if index := d.Git("ls-files", "--stage"); index != d.index {
		t.Errorf("the index has changed to\n%s", index)
	}
}

func TestUndoFindsALandingThatWasNeverRecorded(t *testing.T) {
	t.Parallel()
	d := newDriver(t)
	d.advance(nil, nil)
	d.advance(&point{journal: "landing.after"}, func(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) })
	d.reopen()
	if d.landed() == 0 {
		t.Fatal("nothing had landed at the kill")
	}
	// An edit since then must not hide that it landed.
	d.Shell("echo mine >> untracked.txt; sed s/^3/three/ notes.txt > build/notes; mv build/notes notes.txt")
	d.before["untracked.txt"] = "mine\nmine\n"
	d.before["notes.txt"] = strings.Replace(notes, "3", "three", 1)
	d.undoAll()
}
