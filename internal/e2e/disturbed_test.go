package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

var disturbedRuns = flag.Int("disturbed", 4, "how many jobs the test of a disturbing user makes")

// A user at the terminal steers, refuses, interrupts, kills, resumes, compacts and edits at random, while the models
// make changes and act outside the sandbox. No act may happen twice or unapproved, and each of the user's words must
// reach the orchestrator before the next landing or act.
//
// Every request of a model, and every act, waits for the user's move. So a seed gives the same order of events
// on any machine, and "before" is never a matter of timing.
func TestDisturbedJobActsOnceWithApprovalAndHearsTheUserFirst(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	for n := range uint64(*disturbedRuns) {
		t.Run(fmt.Sprint("seed", *seed+n), func(t *testing.T) {
			t.Parallel()
			newDisturber(t, *seed+n).play()
		})
	}
}

// stopped is what the input says after a run was cut short.
const stopped = "› Press enter to go on"

// A disturber is that user. Only the test's own goroutine touches it and its job.
type disturber struct {
	*plannedJob
	random *rand.Rand
	flags  []string
	term   terminal
	// moves is how many more disturbances the user may make, so that the job can end.
	moves int
	// notes is what the user has written in their own file.
	notes string
}

func newDisturber(t *testing.T, seed uint64) *disturber {
	random := rand.New(rand.NewPCG(seed, 0))
	d := &disturber{plannedJob: planJob(t, random), random: random, moves: 4 + random.IntN(6)}
	d.flags = append(d.allowingFlags(), noScoutAhead, fmt.Sprint("--confirm=", random.IntN(3) == 0))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("what happened:\n%s\nthe last terminal:\n%s", strings.Join(d.story, "\n"), d.term.Text())
		}
	})
	return d
}

func (d *disturber) start(args ...string) {
	d.term = d.w.terminal(slices.Concat(d.flags, args)...)
	d.term.Resize(160, 40) // so that no name is wrapped
}

// play takes the job to its end.
func (d *disturber) play() {
	const patience = time.Minute
	d.start("do the " + d.newWord())
	lastEvent := time.Now()
	for time.Since(lastEvent) < patience {
		select {
		case m := <-d.moments:
			d.meet(m)
		case <-time.After(10 * time.Millisecond):
			switch screen := d.term.Text(); {
			case strings.Contains(screen, choosing):
				d.answer()
			case strings.Contains(screen, stopped):
				d.goOn()
			case strings.Contains(screen, idle) && d.answered && len(d.unheard) == 0:
				d.checkEnd()
				d.w.holds("notes.txt", d.notes)
				return
			default:
				continue
			}
		}
		if len(d.story) > 500 {
			break
		}
		lastEvent = time.Now()
	}
	d.t.Fatalf("the job does not end; the orchestrator has not heard %q", d.unheard)
}

// meet makes the user's moves while a model or an act waits, and then lets that go on.
func (d *disturber) meet(m moment) {
	turn := fakellm.Turn{Status: http.StatusInternalServerError} // nobody is left to read it
	defer func() { m.reply <- turn }()
	d.observe(m)
	if d.mayMove(30) {
		d.steer()
		if m.act == nil || m.act.kind == connectionAct { // the pause has ended the request or the command
			return
		}
	}
	if d.mayMove(10) {
		d.edit()
	}
	switch {
	case d.mayMove(m.chanceOfAStop()):
		d.kill()
	case d.mayMove(m.chanceOfAStop() / 2):
		d.interrupt()
	case m.canCompact() && d.mayMove(20):
		d.tell("the provider says that the conversation is too long")
		turn = fakellm.Turn{Status: http.StatusBadRequest, Message: "prompt is too long: 300000 tokens > 200000 maximum"}
	case m.request != nil:
		turn = d.turnFor(m.request)
	}
}

// chanceOfAStop is in percent. It is highest where a repeat is most likely: in the middle of an act.
func (m moment) chanceOfAStop() int {
	if m.act != nil {
		return 35
	}
	return 10
}

func (m moment) canCompact() bool {
	return m.request != nil && m.request.Offers(orchestrator) && m.request.Turns > 0
}

// mayMove draws whether the user makes a move that has this chance, in percent.
func (d *disturber) mayMove(chance int) bool {
	if d.random.IntN(100) >= chance || d.moves == 0 {
		return false
	}
	d.moves--
	return true
}

// steer types a message, and waits until the screen shows that bungyo has it.
func (d *disturber) steer() {
	word := d.newWord()
	d.term.Type(word + "\r")
	waitsOrSent := regexp.MustCompile(`(?s)↳ ` + word + `|` + word + `\b.*› Type to steer`)
	d.term.Until("the message "+word, func() bool { return waitsOrSent.MatchString(d.term.Text()) })
}

// edit writes to the user's own file, and throws away any change that has landed.
func (d *disturber) edit() {
	d.tell("the user edits the checkout")
	d.notes += "mine\n"
	d.w.Write(testrepo.Files{"notes.txt": d.notes})
	for _, s := range d.steps {
		if s.landed && !s.thrownAway {
			d.w.Remove(s.file)
			s.thrownAway = true
		}
	}
}

func (d *disturber) kill() {
	d.tell("the user kills bungyo, and starts it again")
	d.disturb()
	if err := d.term.cmd.Process.Kill(); err != nil {
		d.t.Fatal(err)
	}
	_ = d.term.cmd.Wait() // it was killed
	d.start("--continue")
	d.term.Expect(stopped)
}

func (d *disturber) interrupt() {
	d.tell("the user presses esc")
	d.disturb()
	d.term.Type("\x1b")
	d.term.Expect(stopped)
}

var compactionEnds = regexp.MustCompile(`✓ compacted|before compacting|nothing to compact`)

// goOn resumes stopped work, perhaps after a compaction and perhaps with a message.
func (d *disturber) goOn() {
	if d.mayMove(30) {
		d.tell("the user compacts")
		ends := func() int { return len(compactionEnds.FindAllString(d.term.Text(), -1)) }
		before := ends()
		d.term.Type("/compact\r")
		d.term.Until("the end of the compaction", func() bool { return ends() > before })
		d.term.Type("\x15") // ctrl+u, since a command that is refused stays in the input
		d.term.Expect(stopped)
	}
	message := ""
	if d.mayMove(30) {
		message = d.newWord()
	}
	d.tell("the user goes on")
	d.press(message+"\r", stopped)
}

// answer answers the prompt that is open. The user may type a message first.
func (d *disturber) answer() {
	screen := d.term.Text()
	if d.mayMove(20) {
		d.steer() // which withdraws the prompt
		return
	}
	if strings.Contains(screen, "1. Yes, land it") {
		d.answerLanding()
		return
	}
	a := d.lastNamedIn(screen)
	mayBeARepeat := a.consent == allowedAhead && strings.Contains(screen, "may repeat what was interrupted")
	wanted := a.consent == saysYes || mayBeARepeat
	if !wanted || a.times > 0 {
		d.tell("the user refuses " + a.name)
		d.press("n", choosing)
		return
	}
	d.tell("the user approves " + a.name)
	a.approved = true
	d.press("y", choosing)
}

func (d *disturber) answerLanding() {
	if !d.mayMove(50) {
		d.tell("the user approves a landing")
		d.press("y", choosing)
		return
	}
	d.tell("the user refuses a landing, and says why")
	d.term.Type("3")
	d.term.Expect("› Type what should change")
	d.term.Type(d.newWord() + "\r")
}

// press types keys, and waits until the screen has stopped asking for them. If it seems not to, it has asked anew.
func (d *disturber) press(keys, asking string) {
	d.term.Type(keys)
	pressed := time.Now()
	d.term.Until("an answer to the keys", func() bool {
		return !strings.Contains(d.term.Text(), asking) || time.Since(pressed) > 10*time.Second
	})
}
